#include <cmath>

#include "checks.hpp"
#include "elementwise.hpp"
#include "minihalide/imgproc/box.hpp"
#include "minihalide/imgproc/derivatives.hpp"
#include "minihalide/imgproc/features.hpp"

namespace mh {
namespace {

using namespace imgproc;

// Up to here a block is summed tap by tap, and the sums of squared 3x3 derivatives of bytes fit an int32.
constexpr int kLargestDirectBlock = 11;

Image block_sums(const Image& src, int size, int border, SourceLocation where) {
    if (size > kLargestDirectBlock) return boxFilter(src, -1, {size, size}, {-1, -1}, false, border, where);
    const auto pass = [&](const Image& image, int dx, int dy) {
        const Image bordered = image.border(border, 0, where);
        const auto formula = [&](const Expr& x, const Expr& y) {
            Pixel sum = bordered(x, y);
            for (int i = -size / 2; i < size - size / 2; ++i) {
                if (i != 0) sum += bordered(dx != 0 ? x + i : x, dy != 0 ? y + i : y);
            }
            return sum;
        };
        return per_pixel(src.size(), formula, where);
    };
    return pass(pass(src, 0, 1), 1, 0);
}

// The channels are xx, xy and yy. The matrix (xx, xy; xy, yy) times `scale` is OpenCV's.
struct Moments {
    Image sums;
    double scale;
};

Moments moments_of(const Call& call, const Image& src, int block, int ksize, int border) {
    call.check_depth("src", src, {DEPTH_8U, DEPTH_32F});
    call.check_channels("src", src, {1});
    call.check(block >= 1, "blockSize", block, "at least 1");
    call.check(ksize < 0 || (ksize % 2 == 1 && ksize <= 31), "ksize", ksize, "odd and at most 31, or FILTER_SCHARR");
    call.check_filter_border(border);

    const bool is_byte = src.depth() == DEPTH_8U, is_whole = is_byte && ksize <= 3 && block <= kLargestDirectBlock;
    const double scale = 1 / (std::ldexp(block, ksize < 0 ? 3 : ksize - 1) * (is_byte ? 255 : 1));
    const auto derivative = [&](int dx) {
        return Sobel(src, is_whole ? DEPTH_16S : DEPTH_32F, dx, 1 - dx, ksize, is_whole ? 1 : scale, 0, border,
                     call.where);
    };
    // As channels of one image, values that have their inputs in common are computed in one loop.
    const Image dx = derivative(1), dy = derivative(0);
    const Image gradient = per_pixel(
        src.size(),
        [&](const Expr& x, const Expr& y) {
            return Pixel{dx(x, y), dy(x, y)};
        },
        call.where);
    const Image products = map_pixels(gradient, call.where, [](const Pixel& g) {
        return Pixel{g[0] * g[0], g[0] * g[1], g[1] * g[1]};
    });
    return {block_sums(products, block, border, call.where), is_whole ? scale * scale : 1};
}

}  // namespace

Image cornerHarris(const Image& src, int blockSize, int ksize, const Scalar& k, int borderType, SourceLocation where) {
    const Moments m = moments_of({"cornerHarris", where}, src, blockSize, ksize, borderType);
    const Pixel weight = -cast<float>(k.for_channels(1, where));
    const auto response = [&](const Expr& x, const Expr& y) {
        const Pixel sums = cast<float>(m.sums(x, y)), a = sums[0], b = sums[1], c = sums[2];
        return fma(weight, (a + c) * (a + c), a * c - b * b) * static_cast<float>(m.scale * m.scale);
    };
    return per_pixel(src.size(), response, where);
}

Image cornerMinEigenVal(const Image& src, int blockSize, int ksize, int borderType, SourceLocation where) {
    const Moments m = moments_of({"cornerMinEigenVal", where}, src, blockSize, ksize, borderType);
    const auto eigenvalue = [&](const Expr& x, const Expr& y) {
        const Pixel sums = cast<float>(m.sums(x, y)), a = sums[0], b = sums[1] * 2, c = sums[2];
        return (a + c - sqrt(fma(a - c, a - c, b * b))) * static_cast<float>(m.scale / 2);
    };
    return per_pixel(src.size(), eigenvalue, where);
}

}  // namespace mh
