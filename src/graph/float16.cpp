#include "minihalide/float16.hpp"

#include <algorithm>
#include <cmath>

namespace mh::detail {
namespace {

struct Layout {
    explicit Layout(Type type)
        : mantissa_bits(type.is_bfloat() ? bfloat16_t::mantissa_bits : float16_t::mantissa_bits),
          infinity(type.is_bfloat() ? bfloat16_t::exponent_mask : float16_t::exponent_mask),
          lowest_exponent(1 - (infinity >> mantissa_bits) / 2) {}

    int mantissa_bits, infinity, lowest_exponent;
};

constexpr int kSign = float16_t::sign_mask;

}  // namespace

uint16_t to_short_float(Type type, double value) {
    const Layout layout(type);
    const int sign = std::signbit(value) ? kSign : 0;
    if (std::isnan(value)) return static_cast<uint16_t>(sign | (kSign - 1));
    const double size = std::min(std::fabs(value), 0x1p200);
    const int exponent = std::max(std::ilogb(size), layout.lowest_exponent);
    // The leading one of a normal number, and any carry out of the mantissa, add to the exponent's field.
    const auto units = static_cast<int>(std::nearbyint(std::ldexp(size, layout.mantissa_bits - exponent)));
    const int bits = ((exponent - layout.lowest_exponent) << layout.mantissa_bits) + units;
    return static_cast<uint16_t>(sign | std::min(bits, layout.infinity));
}

float from_short_float(Type type, uint16_t bits) {
    const Layout layout(type);
    const int magnitude = bits & (kSign - 1);
    const int octaves = std::max((magnitude >> layout.mantissa_bits) - 1, 0);
    float size = std::ldexp(static_cast<float>(magnitude - (octaves << layout.mantissa_bits)),
                            octaves + layout.lowest_exponent - layout.mantissa_bits);
    if (magnitude >= layout.infinity) size = magnitude == layout.infinity ? INFINITY : NAN;
    return (bits & kSign) != 0 ? -size : size;
}

}  // namespace mh::detail
