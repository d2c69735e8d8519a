#include "minihalide/imgproc/derivatives.hpp"

#include "correlation.hpp"

namespace mh {
namespace {

using namespace imgproc;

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

Image derivative(const Call& call, const Image& src, int dx, int dy, int ksize, const FilterResult& result,
                 int border_type) {
    call.check(dx >= 0, "dx", dx, "at least 0");
    call.check(dy >= 0, "dy", dy, "at least 0");
    call.check(dx > 0 || dy > 0, "dx + dy", 0, "at least 1");
    call.check(ksize % 2 != 0 && ksize <= 31, "ksize", ksize, "odd and at most 31, or FILTER_SCHARR");
    const Weights horizontal = sobel_weights(call, "dx", dx, ksize), vertical = sobel_weights(call, "dy", dy, ksize);
    if (ksize == FILTER_SCHARR && dx != 1 - dy) call.fail("with Scharr's weights, (dx, dy) must be (1, 0) or (0, 1).");
    return correlate_separably(call, src, horizontal, vertical, result, border_type);
}

}  // namespace

Image Sobel(const Image& src, int ddepth, int dx, int dy, int ksize, const Scalar& scale, const Scalar& delta,
            int borderType, SourceLocation where) {
    const Call call{"Sobel", where};
    return derivative(call, src, dx, dy, ksize <= 0 ? FILTER_SCHARR : ksize, {call, src, ddepth, scale, delta},
                      borderType);
}

Image Scharr(const Image& src, int ddepth, int dx, int dy, const Scalar& scale, const Scalar& delta, int borderType,
             SourceLocation where) {
    const Call call{"Scharr", where};
    return derivative(call, src, dx, dy, FILTER_SCHARR, {call, src, ddepth, scale, delta}, borderType);
}

Image Laplacian(const Image& src, int ddepth, int ksize, const Scalar& scale, const Scalar& delta, int borderType,
                SourceLocation where) {
    const Call call{"Laplacian", where};
    const FilterResult result(call, src, ddepth, scale, delta);
    call.check(ksize > 0 && ksize % 2 == 1 && ksize <= 31, "ksize", ksize, "odd, and from 1 to 31");
    if (ksize == 1) return correlate(call, src, {{0, 1, 0}, {1, -4, 1}, {0, 1, 0}}, {}, result, borderType);
    if (ksize == 3) return correlate(call, src, {{2, 0, 2}, {0, -8, 0}, {2, 0, 2}}, {}, result, borderType);

    call.check_filter_border(borderType);
    const Weights second = sobel_weights(call, "ksize", 2, ksize), smooth = sobel_weights(call, "ksize", 0, ksize);
    const auto sums = [&](const Weights& horizontal, const Weights& vertical) {
        if (has_exact_sums(src.element_type(), second, smooth))
            return integer_sums(src, horizontal, vertical, borderType, where);
        return float_sums(src, result.real, horizontal, vertical, borderType, where);
    };
    const Image in_x = sums(second, smooth), in_y = sums(smooth, second);
    return per_pixel(
        src.size(), [&](const Expr& x, const Expr& y) { return result(in_x(x, y) + in_y(x, y), 0, where); }, where);
}

}  // namespace mh
