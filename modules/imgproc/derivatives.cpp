#include "minihalide/imgproc/derivatives.hpp"

#include "checks.hpp"
#include "elementwise.hpp"
#include "separable.hpp"

namespace mh {
namespace {

using namespace imgproc;

// A float holds every integer up to here, so below it OpenCV's float sums are the integer sums.
constexpr double kExactInFloat = 1 << 24;

// The binomial weights, with `order` of their factors (1, 1) replaced by the difference (-1, 1).
Weights sobel_weights(const Call& call, const char* argument, int order, int ksize) {
    if (ksize == FILTER_SCHARR) return order == 0 ? Weights{3, 10, 3} : Weights{-1, 0, 1};
    if (ksize == 1 && order > 0) ksize = 3;
    call.check(order < ksize, argument, order, "less than the window's size");
    Weights weights = {1};
    for (int factor = 0; factor < ksize - 1; ++factor) {
        const double sign = factor < order ? -1 : 1;
        weights.push_back(0);
        for (size_t i = weights.size(); i-- > 0;) weights[i] = sign * weights[i] + (i > 0 ? weights[i - 1] : 0);
    }
    return weights;
}

}  // namespace

Image Sobel(const Image& src, int ddepth, int dx, int dy, int ksize, const Scalar& scale, const Scalar& delta,
            int borderType, SourceLocation where) {
    const Call call{"Sobel", where};
    call.check_depth("src", src, kFilterDepths);
    if (ddepth < 0) ddepth = src.depth();
    call.check_depth("ddepth", ddepth, kFilterDepths);
    if (src.depth() == DEPTH_64F && ddepth == DEPTH_32F) call.fail("ddepth cannot be CV_32F when src is CV_64F.");
    call.check(dx >= 0, "dx", dx, "at least 0");
    call.check(dy >= 0, "dy", dy, "at least 0");
    call.check(dx > 0 || dy > 0, "dx + dy", 0, "at least 1");
    if (ksize <= 0) ksize = FILTER_SCHARR;
    call.check(ksize % 2 != 0 && ksize <= 31, "ksize", ksize, "odd and at most 31, or FILTER_SCHARR");
    const Weights horizontal = sobel_weights(call, "dx", dx, ksize), vertical = sobel_weights(call, "dy", dy, ksize);
    if (ksize == FILTER_SCHARR && dx != 1 - dy) call.fail("with FILTER_SCHARR, (dx, dy) must be (1, 0) or (0, 1).");
    call.check_filter_border(borderType);

    const Type source = src.element_type();
    const Type real = Float(src.depth() == DEPTH_64F || ddepth == DEPTH_64F ? 64 : 32);
    const bool is_exact = !source.is_float() && largest_sum(source, horizontal, vertical) <= kExactInFloat;
    const Image sums = is_exact ? integer_sums(src, horizontal, vertical, borderType, where)
                                : float_sums(src, real, horizontal, vertical, borderType, where);
    return map_pixels(sums, where, [&](const Pixel& sum) {
        if (scale.is(1) && delta.is(0)) return saturate_cast(ddepth, sum);
        return saturate_cast(ddepth, scale_and_offset(cast(real, sum), scale, delta, where));
    });
}

}  // namespace mh
