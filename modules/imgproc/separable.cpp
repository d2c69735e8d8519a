#include "separable.hpp"

#include <cmath>
#include <cstdint>

namespace mh::imgproc {
namespace {

// Taps of equal or opposite weight are paired, from the centre outwards. That halves the multiplications, and is
// the order in which OpenCV rounds.
Pixel weighted_sum(const Taps& taps, const Weights& weights) {
    const int count = static_cast<int>(weights.size()), centre = count / 2;
    Pixel sum = add_weighted({}, weights[centre], taps[0]);
    for (int distance = 1; distance <= centre; ++distance) {
        const double before = weights[centre - distance];
        const double after = centre + distance < count ? weights[centre + distance] : 0;
        if (before == after) {
            sum = add_weighted(sum, after, taps[-distance] + taps[distance]);
        } else if (before == -after) {
            sum = add_weighted(sum, after, taps[distance] - taps[-distance]);
        } else {
            sum = add_weighted(add_weighted(sum, before, taps[-distance]), after, taps[distance]);
        }
    }
    return sum.defined() ? sum : taps[0] * 0;
}

struct Pass {
    Axis axis;
    const Weights& weights;
    Type type;
};

Image two_passes(const Image& src, const Pass& first, const Pass& second, int border_type, SourceLocation where) {
    const auto formula = [](const Image& image, const Pass& pass) {
        return [image, &pass](const Expr& x, const Expr& y) {
            return weighted_sum({image, pass.axis, pass.type, x, y}, pass.weights);
        };
    };
    const Image bordered = src.border(border_type, 0, where);
    // The second pass reads the first beyond a region of interest, wherever the source's parent has pixels.
    const Image half = per_pixel_with_parent(bordered, formula(bordered, first), where);
    return per_pixel(src.size(), formula(half.border(border_type, 0, where), second), where);
}

double gain(const Weights& weights) {
    double sum = 0;
    for (const double weight : weights) sum += std::abs(weight);
    return sum;
}

}  // namespace

Pixel Taps::operator[](int offset) const {
    if (offset == 0) return cast(type, image(x, y));
    return cast(type, axis == Axis::Horizontal ? image(x + offset, y) : image(x, y + offset));
}

Pixel add_weighted(const Pixel& sum, double weight, const Pixel& value) {
    if (weight == 0) return sum;
    if (weight == 1) return sum.defined() ? sum + value : value;
    if (weight == -1 && sum.defined()) return sum - value;
    const Pixel factor = cast(value.type(), Pixel(weight));
    if (!sum.defined()) return value * factor;
    return value.type().is_float() ? fma(value, factor, sum) : sum + value * factor;
}

Type integer_type_for(double magnitude) { return Int(magnitude <= INT32_MAX ? 32 : 64); }

double largest_sum(Type type, const Weights& horizontal, const Weights& vertical) {
    const double element = type.is_int() ? std::ldexp(1, type.bits() - 1) : std::ldexp(1, type.bits()) - 1;
    return element * gain(horizontal) * gain(vertical);
}

Image integer_sums(const Image& src, const Weights& horizontal, const Weights& vertical, int border_type,
                   SourceLocation where) {
    const Type half = integer_type_for(largest_sum(src.element_type(), {1}, vertical));
    const Type whole = integer_type_for(largest_sum(src.element_type(), horizontal, vertical));
    // Columns first: that pass needs no border in x, so it reads the source where it lies.
    return two_passes(src, {Axis::Vertical, vertical, half}, {Axis::Horizontal, horizontal, whole}, border_type, where);
}

Image float_sums(const Image& src, Type type, const Weights& horizontal, const Weights& vertical, int border_type,
                 SourceLocation where) {
    return two_passes(src, {Axis::Horizontal, horizontal, type}, {Axis::Vertical, vertical, type}, border_type, where);
}

}  // namespace mh::imgproc
