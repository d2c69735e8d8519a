#include "ir/evaluate.hpp"

#include <cmath>

#include "support/error.hpp"
#include "support/rounded.hpp"

namespace mh::ir {
namespace {

int64_t truncate_real(double value, int bits) {
    const double limit = std::ldexp(1.0, bits - 1);
    const double whole = std::trunc(value);
    return static_cast<int64_t>(whole >= -limit && whole < limit ? whole : -limit);
}

int64_t convert(Type to, Type from, int64_t word) {
    if (from.is_float()) {
        const double value = word_to_real(from, word);
        if (to.is_float()) return real_to_word(to, value);
        if (to == UInt(64) && !(value < 0x1p63)) return truncate_real(value - 0x1p63, 64) ^ INT64_MIN;
        return truncate_real(value, to.bits() > 32 || to == UInt(32) ? 64 : 32);
    }
    const Wide value = word_to_integer(from, word);
    // Straight to float: by way of double it would round twice.
    if (to == Float(32)) return bit_cast<uint32_t>(static_cast<float>(value));
    return to.is_float() ? real_to_word(to, static_cast<double>(value)) : word;
}

template <typename Real, typename Bits>
int64_t evaluate_real(Op op, const int64_t* words) {
    const auto operand = [&](int i) { return bit_cast<Real>(static_cast<Bits>(words[i])); };
    const auto word = [](Real value) { return static_cast<int64_t>(bit_cast<Bits>(value)); };
    const Real a = operand(0), b = operand(1);
    switch (op) {
        case Op::Add: return word(a + b);
        case Op::Sub: return word(a - b);
        case Op::Mul: return word(a * b);
        case Op::Div: return word(a / b);
        case Op::Min: return word(a < b ? a : b);
        case Op::Max: return word(a > b ? a : b);
        case Op::Abs: return word(std::fabs(a));
        case Op::Sqrt: return word(square_root(a));
        case Op::Floor: return word(std::floor(a));
        case Op::Ceil: return word(std::ceil(a));
        case Op::Trunc: return word(std::trunc(a));
        case Op::Round: return word(std::nearbyint(a));
        case Op::Fma: return word(fused_multiply_add(a, b, operand(2)));
        case Op::Eq: return a == b;
        case Op::Lt: return a < b;
        case Op::Le: return a <= b;
        default: MH_UNREACHABLE();
    }
}

int64_t wrap(Border border, int64_t x, int64_t first, int64_t extent) {
    if (extent <= 1) return first;
    const int64_t offset = x - first;
    if (border == Border::Clamp) return first + std::clamp<int64_t>(offset, 0, extent - 1);
    if (border == Border::Repeat) return first + floor_mod(offset, extent);
    const int64_t period = border == Border::Reflect ? 2 * extent : 2 * extent - 2;
    const int64_t phase = floor_mod(offset, period);
    return first + (phase < extent ? phase : period - phase - (border == Border::Reflect ? 1 : 0));
}

Wide euclidean_mod(Wide a, Wide b) {
    const Wide remainder = a % b;
    return remainder < 0 ? remainder + (b < 0 ? -b : b) : remainder;
}

Wide evaluate_integer(Op op, Type type, const int64_t* words) {
    const Wide a = word_to_integer(type, words[0]), b = word_to_integer(type, words[1]);
    const auto x = static_cast<uint64_t>(words[0]), y = static_cast<uint64_t>(words[1]);
    const int bits = width_of(type);
    const auto low = static_cast<uint64_t>(extend(words[0], bits, false));
    switch (op) {
        case Op::Add: return a + b;
        case Op::Sub: return a - b;
        case Op::Mul: return x * y;
        case Op::MulHigh: {
            __extension__ using Product = unsigned __int128;
            return static_cast<Wide>(static_cast<Product>(a) * static_cast<Product>(b) >> bits);
        }
        case Op::Div: return b == 0 ? 0 : (a - euclidean_mod(a, b)) / b;
        case Op::Mod: return b == 0 ? 0 : euclidean_mod(a, b);
        case Op::Min: return std::min(a, b);
        case Op::Max: return std::max(a, b);
        case Op::Absd: return a < b ? b - a : a - b;
        case Op::And: return a & b;
        case Op::Or: return a | b;
        case Op::Xor: return a ^ b;
        case Op::Shl: return x << (y & (bits - 1));
        case Op::Shr: return a >> (y & (bits - 1));
        case Op::Popcount: return __builtin_popcountll(low);
        case Op::Clz: return low == 0 ? bits : bits - 1 - floor_log2(low);
        case Op::Eq: return a == b;
        case Op::Lt: return a < b;
        case Op::Le: return a <= b;
        default: MH_UNREACHABLE();
    }
}

}  // namespace

double word_to_real(Type type, int64_t word) {
    return type.bits() == 32 ? bit_cast<float>(static_cast<uint32_t>(word)) : bit_cast<double>(word);
}

int64_t real_to_word(Type type, double value) {
    return type.bits() == 32 ? bit_cast<uint32_t>(static_cast<float>(value)) : bit_cast<int64_t>(value);
}

int64_t evaluate(Op op, Type type, Type operand, int64_t value, const int64_t* words) {
    switch (op) {
        case Op::Cast: return normalize(type, convert(type, operand, words[0]));
        case Op::Reinterpret: return normalize(type, words[0]);
        case Op::Select: return words[0] ? words[1] : words[2];
        case Op::Wrap: return normalize(type, wrap(static_cast<Border>(value), words[0], words[1], words[2]));
        default: break;
    }
    if (operand == Float(32)) return evaluate_real<float, uint32_t>(op, words);
    if (operand == Float(64)) return evaluate_real<double, uint64_t>(op, words);
    return normalize(type, static_cast<int64_t>(evaluate_integer(op, operand, words)));
}

}  // namespace mh::ir
