#include "api/half.hpp"

#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"

namespace mh::api {
namespace {

constexpr int kDroppedBits = 13;
constexpr int kHalfSign = 0x8000, kHalfInfinity = 0x7C00, kHalfNan = 0x7E00, kHalfSmallestNormal = 0x0400;
// What turns a half's exponent into a float's, in place.
constexpr int kRebias = (127 - 15) << 23;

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

}  // namespace mh::api
