#include "support/words.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <limits>
#include <map>

namespace mh::test {
namespace {

Words integer_edges(Type type) {
    Words words;
    for (int small : {0, 1, 2, 3, 7, 10, 100, -1, -2, -3, -7, -100}) words.push_back(word_from_wide(type, small));
    for (int bit : {7, 8, 15, 16, 24, 31, 32, 53, 63}) {
        if (bit >= type.bits()) break;
        for (int step : {-1, 0, 1}) {
            words.push_back(word_from_wide(type, (Wide{1} << bit) + step));
            words.push_back(word_from_wide(type, -(Wide{1} << bit) + step));
        }
    }
    return words;
}

template <typename Real>
Words float_edges() {
    using Limits = std::numeric_limits<Real>;
    std::vector<Real> values = {0, 1, 0.5, 1.5, 2.5, 3, Real(0.1), std::nextafter(Real(0.5), Real(0))};
    values.insert(values.end(), {127.5, 128.5, 254.5, 255.5, 32767.5, 32768.5, 65535.5, 3e9});
    values.insert(values.end(), {Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity()});
    for (int bit : {Limits::digits - 1, 31, 32, 63, 64}) {
        const Real power = std::ldexp(Real(1), bit);
        values.insert(values.end(), {std::nextafter(power, Real(0)), power});
    }
    values.push_back(Limits::quiet_NaN());
    Words words;
    for (Real value : values) {
        words.push_back(word_from_real(type_of<Real>(), value));
        words.push_back(word_from_real(type_of<Real>(), -value));
    }
    return words;
}

Words find_edges(Type type) {
    Words words = !type.is_float()    ? integer_edges(type)
                  : type.bits() == 32 ? float_edges<float>()
                                      : float_edges<double>();
    std::sort(words.begin(), words.end());
    words.erase(std::unique(words.begin(), words.end()), words.end());
    return words;
}

/// Calls `use` with the word as a value of its C++ type.
template <typename Use>
Expr with_value(Type type, int64_t word, Use use) {
    if (type.is_bool()) return use(word != 0);
    if (type == Float(32)) return use(bit_cast<float>(static_cast<uint32_t>(word)));
    if (type == Float(64)) return use(bit_cast<double>(word));
    switch (type.bits()) {
        case 8: return type.is_int() ? use(static_cast<int8_t>(word)) : use(static_cast<uint8_t>(word));
        case 16: return type.is_int() ? use(static_cast<int16_t>(word)) : use(static_cast<uint16_t>(word));
        case 32: return type.is_int() ? use(static_cast<int32_t>(word)) : use(static_cast<uint32_t>(word));
        default: return type.is_int() ? use(word) : use(static_cast<uint64_t>(word));
    }
}

}  // namespace

const std::vector<Type>& integer_types() {
    static const std::vector<Type> types = {UInt(8), Int(8), UInt(16), Int(16), UInt(32), Int(32), UInt(64), Int(64)};
    return types;
}

const std::vector<Type>& float_types() {
    static const std::vector<Type> types = {Float(32), Float(64)};
    return types;
}

const std::vector<Type>& all_types() {
    static const std::vector<Type> types = [] {
        std::vector<Type> all = integer_types();
        all.insert(all.end(), {Float(32), Float(64), Bool()});
        return all;
    }();
    return types;
}

Wide lowest_of(Type type) { return type.is_int() ? -(Wide{1} << (type.bits() - 1)) : 0; }

Wide highest_of(Type type) { return lowest_of(type) + (Wide{1} << type.bits()) - 1; }

Wide wide_of(Type type, int64_t word) { return type.is_int() ? Wide{word} : Wide{static_cast<uint64_t>(word)}; }

double real_of(Type type, int64_t word) {
    return type.bits() == 32 ? bit_cast<float>(static_cast<uint32_t>(word)) : bit_cast<double>(word);
}

int64_t word_from_wide(Type type, Wide value) {
    if (type == Float(32)) return word_from_real(type, static_cast<float>(value));
    if (type == Float(64)) return word_from_real(type, static_cast<double>(value));
    return extend(static_cast<int64_t>(value), type.bits(), type.is_int());
}

int64_t word_from_real(Type type, double value) {
    return type.bits() == 32 ? bit_cast<uint32_t>(static_cast<float>(value)) : bit_cast<int64_t>(value);
}

bool same_word(Type type, int64_t a, int64_t b) {
    return a == b || (type.is_float() && std::isnan(real_of(type, a)) && std::isnan(real_of(type, b)));
}

std::string show(Type type, int64_t word) {
    if (type.is_int()) return std::to_string(word);
    if (type.is_uint()) return std::to_string(static_cast<uint64_t>(word));
    char text[32];
    std::snprintf(text, sizeof text, "%.*g", type.bits() == 32 ? 9 : 17, real_of(type, word));
    return text;
}

const Words& edge_words(Type type) {
    static std::map<int, Words> edges;
    Words& words = edges[4 * type.bits() + type.code()];
    if (words.empty()) words = find_edges(type);
    return words;
}

int64_t random_word(Type type, Rng& rng) {
    // Infinities and NaNs spread through a stencil, so floats get few edge values.
    if (rng.below(type.is_float() ? 40 : 6) == 0) {
        const Words& edges = edge_words(type);
        return edges[rng.below(static_cast<int>(edges.size()))];
    }
    const auto bits = static_cast<int64_t>(rng.next());
    if (!type.is_float()) return word_from_wide(type, rng.below(3) == 0 ? bits >> rng.below(64) : bits);
    if (rng.below(3) == 0) return word_from_real(type, (rng.below(1400) - 300) / 4.0);
    return word_from_real(type, std::ldexp(static_cast<double>(bits), rng.below(22) - 66));
}

Expr constant(Type type, int64_t word) {
    return with_value(type, word, [](auto value) { return Expr(value); });
}

Expr scalar(Type type, int64_t word) {
    return with_value(type, word, [](auto value) {
        Param<decltype(value)> parameter;
        parameter.set(value);
        return Expr(parameter);
    });
}

}  // namespace mh::test
