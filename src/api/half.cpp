#include "api/half.hpp"

#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"

namespace mh::api {
namespace {

constexpr int kDroppedBits = 13;
constexpr int kHalfSign = 0x8000, kHalfInfinity = 0x7C00, kHalfNan = 0x7E00, kHalfSmallestNormal = 0x0400;
// What turns a half's exponent into a float's, in place.
constexpr int kRebias = (127 - 15) << 23;

Expr float_to_bfloat(const Expr& value) {
    const Expr word = reinterpret<uint32_t>(value);
    return cast<uint16_t>(select(is_nan(value), word | 0x400000, word + 0x7FFF + ((word >> 16) & 1)) >> 16);
}

/// A float32 that is odd if it is inexact, so that rounding it again gives what rounding once would.
Expr round_to_odd(const Expr& value) {
    if (Float(32).can_represent(value.type())) return cast<float>(value);
    const Expr exact = cast<double>(value), nearest = cast<float>(exact), word = reinterpret<int>(nearest);
    const Expr truncated = word - cast<int>(abs(nearest) > abs(exact));
    return reinterpret<float>(truncated | cast<int>(nearest != exact));
}

}  // namespace

Expr half_to_float(const Expr& bits) {
    const Expr word = cast<int>(bits), magnitude = word & (kHalfSign - 1);
    const Expr normal = (magnitude << kDroppedBits) + select(magnitude >= kHalfInfinity, 2 * kRebias, kRebias);
    const Expr subnormal = reinterpret<int>(cast<float>(magnitude) * 0x1p-24F);
    return reinterpret<float>(select(magnitude < kHalfSmallestNormal, subnormal, normal) | ((word & kHalfSign) << 16));
}

Expr float_to_half(const Expr& value) {
    const Expr magnitude = abs(value), word = reinterpret<int>(magnitude);
    const Expr is_odd = (word >> kDroppedBits) & 1;
    const Expr normal = min((word - kRebias + ((1 << (kDroppedBits - 1)) - 1) + is_odd) >> kDroppedBits, kHalfInfinity);
    const Expr subnormal = cast<int>(round(magnitude * 0x1p24F));
    const Expr result = select(is_nan(value), kHalfNan, select(magnitude < 0x1p-14F, subnormal, normal));
    return cast<uint16_t>(result | ((reinterpret<int>(value) >> 16) & kHalfSign));
}

Expr widen_short_float(const Expr& value) {
    const Expr bits = reinterpret<uint16_t>(value);
    return value.type().is_bfloat() ? reinterpret<float>(cast<uint32_t>(bits) << 16) : half_to_float(bits);
}

Expr round_to_short_float(Type type, const Expr& value) {
    const Expr single = round_to_odd(value);
    return reinterpret(type, type.is_bfloat() ? float_to_bfloat(single) : float_to_half(single));
}

}  // namespace mh::api
