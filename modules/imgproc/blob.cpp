#include "minihalide/imgproc/blob.hpp"

#include "checks.hpp"
#include "minihalide/imgproc/geometry.hpp"
#include "minihalide/imgproc/layout.hpp"

namespace mh {
namespace {

using namespace imgproc;

Image fitted(const Call& call, const Image& image, const Size& size, bool keeps_ratio) {
    if (Scalar(size.width).is(0) && Scalar(size.height).is(0)) return image;
    require(
        size.width > 0 && size.height > 0,
        {"blobFromImage: size is ", size.width, "x", size.height, ", but must be positive, or the constant {0, 0}."},
        call.where);
    if (!keeps_ratio) return resize(image, size, 0, 0, INTER_LINEAR, call.where);
    const Pixel factor =
        max(cast<float>(Pixel(size.width)) / image.cols(), cast<float>(Pixel(size.height)) / image.rows());
    const Image covering = resize(image, {0, 0}, factor, factor, INTER_LINEAR, call.where);
    return crop(covering,
                {(covering.cols() - size.width) / 2, (covering.rows() - size.height) / 2, size.width, size.height},
                call.where);
}

}  // namespace

Image blobFromImage(const Image& image, const Scalar& scalefactor, const Size& size, const Scalar& mean, bool swapRB,
                    bool crop, int ddepth, SourceLocation where) {
    const Call call{"blobFromImage", where};
    call.check_depth("ddepth", ddepth, {DEPTH_8U, DEPTH_32F});
    call.check_depth("image", image, {DEPTH_8U, DEPTH_32F});
    call.check_channels("image", image, {1, 3, 4});
    if (ddepth == DEPTH_8U && !(image.depth() == DEPTH_8U && scalefactor.is(1) && mean.is(0))) {
        call.fail("a ddepth of CV_8U needs a CV_8U image, a scalefactor of 1 and a mean of 0.");
    }
    const int channels = image.channels();
    const Image source = fitted(call, image, size, crop).border(BORDER_REPLICATE | BORDER_ISOLATED);
    const auto for_plane = [&](const Scalar& scalar, int plane) {
        const Pixel values = cast<float>(scalar.for_channels(channels, where));
        return values[values.channels() == 1 ? 0 : plane];
    };
    const auto formula = [&](const Expr& x, const Expr& y) {
        Pixel result;
        for (int plane = 0; plane < channels; ++plane) {
            const Expr top = plane * source.rows();
            Pixel value = source(x, y - top)[swapRB && channels > 1 && plane < 3 ? 2 - plane : plane];
            if (!mean.is(0)) value -= for_plane(mean, plane);
            if (!scalefactor.is(1)) value *= for_plane(scalefactor, plane);
            value = saturate_cast(ddepth, value);
            result = plane == 0 ? value : select(y < top, result, value);
        }
        return result;
    };
    return per_pixel({source.cols(), channels * source.rows()}, formula, where);
}

}  // namespace mh
