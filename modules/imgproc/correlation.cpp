#include "correlation.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "elementwise.hpp"
#include "windows.hpp"

namespace mh::imgproc {
namespace {

bool are_whole(const Weights& weights) {
    return std::all_of(weights.begin(), weights.end(), [](double weight) { return weight == std::trunc(weight); });
}

// Doubles the weights until they are whole, but only so often as could leave their sums exact. Returns how often.
int make_whole(Weights& weights) {
    int bits = 0;
    for (; bits < 16 && !are_whole(weights); ++bits) {
        for (double& weight : weights) weight *= 2;
    }
    return bits;
}

}  // namespace

FilterResult::FilterResult(const Call& call, const Image& src, int ddepth, const Scalar& factor, const Scalar& offset)
    : depth(ddepth), scale(factor), delta(offset) {
    call.check_depth("src", src, kFilterDepths);
    if (depth < 0) depth = src.depth();
    call.check_depth("ddepth", depth, kFilterDepths);
    real = Float(src.depth() == DEPTH_64F || depth == DEPTH_64F ? 64 : 32);
}

Pixel FilterResult::operator()(const Pixel& sum, int bits, SourceLocation where) const {
    if (bits == 0 && scale.is(1) && delta.is(0)) return saturate_cast(depth, sum);
    Pixel value = cast(real, sum);
    if (bits > 0) value *= cast(real, Pixel(std::ldexp(1, -bits)));
    return saturate_cast(depth, scale_and_offset(value, scale, delta, where));
}

bool has_exact_sums(Type type, const Weights& horizontal, const Weights& vertical) {
    return !type.is_float() && are_whole(horizontal) && are_whole(vertical) &&
           largest_sum(type, horizontal, vertical) <= 1 << 24;
}

Image correlate(const Call& call, const Image& src, const FilterKernel& kernel, Anchor anchor,
                const FilterResult& result, int border_type) {
    if (result.depth != src.depth() && src.depth() != DEPTH_8U &&
        (result.depth < DEPTH_32F || src.element_type().is_float())) {
        call.fail("ddepth cannot be " + depth_name(result.depth) + " when src is " + depth_name(src.depth()) + ".");
    }
    anchor = checked_window(call, {kernel.cols(), kernel.rows()}, anchor).anchor;
    call.check_filter_border(border_type);

    Weights whole = kernel.values();
    const int bits = make_whole(whole);
    const bool is_exact = has_exact_sums(src.element_type(), whole, {1});
    const Weights& weights = is_exact ? whole : kernel.values();
    const Image bordered = src.border(border_type, 0, call.where);
    const auto formula = [&](const Expr& x, const Expr& y) {
        // Integers of one weight are added first. Floats keep OpenCV's order.
        std::map<double, Pixel> by_weight;
        Pixel sum;
        for (int i = 0; i < static_cast<int>(weights.size()); ++i) {
            if (weights[i] == 0) continue;
            const Pixel tap = bordered(x + (i % kernel.cols() - anchor.x), y + (i / kernel.cols() - anchor.y));
            if (is_exact) {
                Pixel& group = by_weight[-weights[i]];
                group = add_weighted(group, 1, cast<int>(tap));
            } else {
                sum = add_weighted(sum, weights[i], cast(result.real, tap));
            }
        }
        for (const auto& [negated, group] : by_weight) sum = add_weighted(sum, -negated, group);
        return result(sum.defined() ? sum : cast<int>(bordered(x, y)) * 0, is_exact ? bits : 0, call.where);
    };
    return per_pixel(src.size(), formula, call.where);
}

Image correlate_separably(const Call& call, const Image& src, const Weights& horizontal, const Weights& vertical,
                          const FilterResult& result, int border_type) {
    if (src.depth() == DEPTH_64F && result.depth == DEPTH_32F) call.fail("ddepth cannot be CV_32F when src is CV_64F.");
    call.check_filter_border(border_type);
    Weights across = horizontal, down = vertical;
    const int bits = make_whole(across) + make_whole(down);
    const bool is_exact = has_exact_sums(src.element_type(), across, down);
    const Image sums = is_exact ? integer_sums(src, across, down, border_type, call.where)
                                : float_sums(src, result.real, horizontal, vertical, border_type, call.where);
    return map_pixels(sums, call.where, [&](const Pixel& sum) { return result(sum, is_exact ? bits : 0, call.where); });
}

}  // namespace mh::imgproc
