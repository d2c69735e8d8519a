// Small integer helpers.
#pragma once

#include <cstdint>
#include <cstring>

namespace mh {

constexpr int64_t kCacheLine = 64;

template <typename To, typename From>
To bit_cast(From from) {
    static_assert(sizeof(To) == sizeof(From));
    To to;
    std::memcpy(&to, &from, sizeof to);
    return to;
}

constexpr bool is_power_of_two(int64_t n) { return n > 0 && (n & (n - 1)) == 0; }
constexpr int floor_log2(uint64_t n) { return 63 - __builtin_clzll(n); }
constexpr int64_t next_power_of_two(int64_t n) { return n <= 1 ? 1 : int64_t{2} << floor_log2(n - 1); }

/// A mask of the lowest `count` bits.
constexpr uint64_t low_bits(int64_t count) { return count >= 64 ? ~uint64_t{0} : (uint64_t{1} << count) - 1; }

/// Division that rounds down, for a positive divisor.
constexpr int64_t floor_div(int64_t a, int64_t b) { return a / b - (a % b < 0 ? 1 : 0); }
constexpr int64_t floor_mod(int64_t a, int64_t b) { return a % b + (a % b < 0 ? b : 0); }
constexpr int64_t ceil_div(int64_t a, int64_t b) { return floor_div(a + b - 1, b); }
constexpr int64_t round_up(int64_t a, int64_t b) { return ceil_div(a, b) * b; }

/// The low `bits` bits of a value, sign- or zero-extended.
constexpr int64_t extend(int64_t value, int bits, bool is_signed) {
    const uint64_t high = static_cast<uint64_t>(value) << (64 - bits);
    return is_signed ? static_cast<int64_t>(high) >> (64 - bits) : static_cast<int64_t>(high >> (64 - bits));
}

constexpr uint64_t hash_combine(uint64_t seed, uint64_t value) {
    const uint64_t mixed = (seed ^ value) * 0x9E3779B97F4A7C15ULL;
    return mixed ^ (mixed >> 29);
}

}  // namespace mh
