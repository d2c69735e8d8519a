#include "minihalide/imgproc/blob.hpp"

#include "checks.hpp"
#include "elementwise.hpp"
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
    const Image source = fitted(call, image, size, crop);
    const Image planes = map_pixels(source, where, [&](Pixel value) {
        if (swapRB && channels > 1)
            value = channels == 3 ? Pixel{value[2], value[1], value[0]} : Pixel{value[2], value[1], value[0], value[3]};
        if (!mean.is(0)) value -= cast<float>(mean.for_channels(channels, where));
        if (!scalefactor.is(1)) value *= cast<float>(scalefactor.for_channels(channels, where));
        return saturate_cast(ddepth, value);
    });
    if (channels == 1) return planes;
    const Expr rows = planes.rows();
    return per_pixel(
        {planes.cols(), channels * rows}, [&](const Expr& x, const Expr& y) { return planes(x, y % rows)[y / rows]; },
        where);
}

}  // namespace mh
