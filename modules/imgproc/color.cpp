#include "minihalide/imgproc/color.hpp"

#include "checks.hpp"
#include "elementwise.hpp"

namespace mh {
namespace {

using namespace imgproc;

enum class Order : uint8_t { Bgr, Rgb };

// Red, green and blue, with the alpha that the result needs: the source's if it has one, else opaque.
Pixel with_alpha(const Pixel& colour, const Pixel& source, int channels) {
    if (channels == 3) return colour;
    if (source.channels() == 4) return {colour, source[3]};
    const Type type = source.type();
    return {colour, cast(type, Pixel(type.is_float() ? 1 : (1 << type.bits()) - 1))};
}

Image reorder(const Call& call, const Image& src, Order order, int channels) {
    call.check_channels("src", src, {1, 3, 4});
    call.check(channels == 3 || channels == 4, "dstCn", channels, "3 or 4");
    const int first = order == Order::Bgr ? 0 : 2;
    return map_pixels(src, call.where, [&](const Pixel& p) {
        return with_alpha(p.channels() == 1 ? Pixel{p, p, p} : Pixel{p[first], p[1], p[2 - first]}, p, channels);
    });
}

Image from_gray(const Call& call, const Image& src, int channels) {
    call.check_channels("src", src, {1});
    return reorder(call, src, Order::Bgr, channels);
}

Image to_gray(const Call& call, const Image& src, Order order, int channels) {
    call.check_channels("src", src, {3, 4});
    call.check(channels == 1, "dstCn", channels, "1");
    const bool blue_first = order == Order::Bgr;
    return map_pixels(src, call.where, [&](const Pixel& p) {
        if (p.type().is_float()) {
            const float first = blue_first ? 0.114F : 0.299F, last = blue_first ? 0.299F : 0.114F;
            return fma(p[2], last, fma(p[1], 0.587F, p[0] * first));
        }
        const int first = blue_first ? 3735 : 9798, last = blue_first ? 9798 : 3735;
        return cast(p.type(), rounding_shift(p[0] * first + p[1] * 19235 + p[2] * last, 15));
    });
}

}  // namespace

Image cvtColor(const Image& src, int code, int dstCn, SourceLocation where) {
    const Call call{"cvtColor", where};
    call.check_depth("src", src, {DEPTH_8U, DEPTH_16U, DEPTH_32F});
    const auto channels = [&](int usual) { return dstCn > 0 ? dstCn : usual; };
    switch (code) {
        case COLOR_BGR2BGRA: return reorder(call, src, Order::Bgr, channels(4));
        case COLOR_BGRA2BGR: return reorder(call, src, Order::Bgr, channels(3));
        case COLOR_BGR2RGBA:
        case COLOR_BGRA2RGBA: return reorder(call, src, Order::Rgb, channels(4));
        case COLOR_RGBA2BGR:
        case COLOR_BGR2RGB: return reorder(call, src, Order::Rgb, channels(3));
        case COLOR_BGR2GRAY:
        case COLOR_BGRA2GRAY: return to_gray(call, src, Order::Bgr, channels(1));
        case COLOR_RGB2GRAY:
        case COLOR_RGBA2GRAY: return to_gray(call, src, Order::Rgb, channels(1));
        case COLOR_GRAY2BGR: return from_gray(call, src, channels(3));
        case COLOR_GRAY2BGRA: return from_gray(call, src, channels(4));
        default:
            call.fail("code " + std::to_string(code) +
                      " is not supported; mh::ColorConversionCodes lists those that are.");
    }
}

}  // namespace mh
