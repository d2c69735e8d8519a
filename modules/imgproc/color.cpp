// cvtColor's codes, and the conversions that are linear.
#include "minihalide/imgproc/color.hpp"

#include <cmath>

#include "color.hpp"

namespace mh {
namespace imgproc {

void Conversion::accept(std::initializer_list<int> depths, std::initializer_list<int> channels,
                        std::initializer_list<int> results) const {
    check_depth("src", src, depths);
    check_channels("src", src, channels);
    const int fewest = *results.begin(), most = *(results.end() - 1);
    const std::string expected = std::to_string(fewest) + (most > fewest ? " or " + std::to_string(most) : "");
    check(dst_channels == fewest || dst_channels == most, "dstCn", dst_channels, expected.c_str());
}

Pixel Conversion::to_bgr(const Pixel& pixel) const {
    const int blue = order == Order::Bgr ? 0 : 2;
    return {pixel[blue], pixel[1], pixel[2 - blue]};
}

Pixel Conversion::from_bgr(const Pixel& bgr) const {
    const Type type = src.element_type();
    Pixel colour = to_bgr(saturate_cast(type, bgr));
    if (dst_channels == 3) return colour;
    return {colour, cast(type, Pixel(type.is_float() ? 1 : (1 << type.bits()) - 1))};
}

Pixel weigh(const Pixel& pixel, const ColorWeights& weights, int bits) {
    const bool is_float = pixel.type().is_float();
    Pixel sum;
    for (int c = 0; c < 3; ++c) {
        if (weights[c] == 0) continue;
        const Pixel weight = is_float ? Pixel(static_cast<float>(weights[c]))
                                      : Pixel(static_cast<int>(std::lround(std::ldexp(weights[c], bits))));
        sum = !sum.defined() ? pixel[c] * weight : is_float ? fma(pixel[c], weight, sum) : sum + pixel[c] * weight;
    }
    return is_float ? sum : rounding_shift(sum, bits);
}

Pixel weigh(const Pixel& pixel, const ColorMatrix& matrix, int bits) {
    return {weigh(pixel, matrix[0], bits), weigh(pixel, matrix[1], bits), weigh(pixel, matrix[2], bits)};
}

}  // namespace imgproc

namespace {

using namespace imgproc;

constexpr ColorWeights kLuma = {0.114, 0.587, 0.299};

Image reorder(const Conversion& conversion, std::initializer_list<int> channels = {1, 3, 4}) {
    conversion.accept(kColorDepths, channels, {3, 4});
    return map_pixels(conversion.src, conversion.where, [&](const Pixel& p) {
        if (p.channels() == 4 && conversion.dst_channels == 4) return Pixel{conversion.to_bgr(p), p[3]};
        return conversion.from_bgr(p.channels() == 1 ? Pixel{p, p, p} : p);
    });
}

Image to_gray(const Conversion& conversion) {
    conversion.accept(kColorDepths, {3, 4}, {1});
    // Blue's integer weight is rounded down, so that the three add up to one.
    const ColorWeights weights = {conversion.src.depth() == DEPTH_32F ? kLuma[0] : 3735 / 32768.0, kLuma[1], kLuma[2]};
    return map_pixels(conversion.src, conversion.where,
                      [&](const Pixel& p) { return cast(p.type(), weigh(conversion.to_bgr(p), weights, 15)); });
}

// A luma, then the scaled differences from it of blue and red.
struct LumaChroma {
    int blue_channel;
    double blue_scale, red_scale;
    /// What the blue and the red difference add to blue, green and red.
    double blue_to_blue, blue_to_green, red_to_green, red_to_red;
};

constexpr LumaChroma kYCrCb = {2, 0.564, 0.713, 1.773, -0.344, -0.714, 1.403};
constexpr LumaChroma kYuv = {1, 0.492, 0.877, 2.032, -0.395, -0.581, 1.140};

Pixel neutral_chroma(Type type) { return type.is_float() ? Pixel(0.5F) : Pixel(1 << (type.bits() - 1)); }

Image to_luma_chroma(const Conversion& conversion, const LumaChroma& space) {
    return conversion.encode(kColorDepths, [&](const Pixel& bgr) {
        const Pixel luma = weigh(bgr, kLuma, 14), neutral = neutral_chroma(bgr.type());
        const Pixel blue = weigh(bgr - luma, ColorWeights{space.blue_scale, 0, 0}, 14) + neutral;
        const Pixel red = weigh(bgr - luma, ColorWeights{0, 0, space.red_scale}, 14) + neutral;
        return space.blue_channel == 1 ? Pixel{luma, blue, red} : Pixel{luma, red, blue};
    });
}

Image from_luma_chroma(const Conversion& conversion, const LumaChroma& space) {
    const ColorMatrix matrix = {
        {{space.blue_to_blue, 0, 0}, {space.blue_to_green, space.red_to_green, 0}, {0, space.red_to_red, 0}}};
    return conversion.decode(kColorDepths, [&](const Pixel& p) {
        const Pixel chroma = Pixel{p[space.blue_channel], p[3 - space.blue_channel]} - neutral_chroma(p.type());
        return p[0] + weigh(chroma, matrix, 14);
    });
}

Image to_xyz(const Conversion& conversion) {
    return conversion.encode(kColorDepths, [](const Pixel& bgr) { return weigh(bgr, kBgrToXyz, 12); });
}

Image from_xyz(const Conversion& conversion) {
    return conversion.decode(kColorDepths, [](const Pixel& xyz) { return weigh(xyz, kXyzToBgr, 12); });
}

// Two codes that differ only in the order of the colours, or one that has no order.
struct Codes {
    int bgr, rgb;
    /// The result's channel count, unless dstCn is given.
    int channels;
    Image (*convert)(const Conversion&);
};

constexpr int kNone = -1;
using C = const Conversion&;

// clang-format off
constexpr Codes kCodes[] = {
    {COLOR_BGR2BGRA, COLOR_BGR2RGBA, 4, [](C c) { return reorder(c); }},
    {kNone, COLOR_BGRA2RGBA, 4, [](C c) { return reorder(c); }},
    {COLOR_BGRA2BGR, COLOR_BGRA2RGB, 3, [](C c) { return reorder(c); }},
    {kNone, COLOR_BGR2RGB, 3, [](C c) { return reorder(c); }},
    {COLOR_BGR2GRAY, COLOR_RGB2GRAY, 1, to_gray},
    {COLOR_BGRA2GRAY, COLOR_RGBA2GRAY, 1, to_gray},
    {COLOR_GRAY2BGR, kNone, 3, [](C c) { return reorder(c, {1}); }},
    {COLOR_GRAY2BGRA, kNone, 4, [](C c) { return reorder(c, {1}); }},

    {COLOR_BGR2XYZ, COLOR_RGB2XYZ, 3, to_xyz},
    {COLOR_XYZ2BGR, COLOR_XYZ2RGB, 3, from_xyz},
    {COLOR_BGR2YCrCb, COLOR_RGB2YCrCb, 3, [](C c) { return to_luma_chroma(c, kYCrCb); }},
    {COLOR_YCrCb2BGR, COLOR_YCrCb2RGB, 3, [](C c) { return from_luma_chroma(c, kYCrCb); }},
    {COLOR_BGR2YUV, COLOR_RGB2YUV, 3, [](C c) { return to_luma_chroma(c, kYuv); }},
    {COLOR_YUV2BGR, COLOR_YUV2RGB, 3, [](C c) { return from_luma_chroma(c, kYuv); }},

    {COLOR_BGR2HSV, COLOR_RGB2HSV, 3, [](C c) { return to_hsv(c, false); }},
    {COLOR_HSV2BGR, COLOR_HSV2RGB, 3, [](C c) { return from_hsv(c, false); }},
    {COLOR_BGR2HLS, COLOR_RGB2HLS, 3, [](C c) { return to_hls(c, false); }},
    {COLOR_HLS2BGR, COLOR_HLS2RGB, 3, [](C c) { return from_hls(c, false); }},
    {COLOR_BGR2HSV_FULL, COLOR_RGB2HSV_FULL, 3, [](C c) { return to_hsv(c, true); }},
    {COLOR_HSV2BGR_FULL, COLOR_HSV2RGB_FULL, 3, [](C c) { return from_hsv(c, true); }},
    {COLOR_BGR2HLS_FULL, COLOR_RGB2HLS_FULL, 3, [](C c) { return to_hls(c, true); }},
    {COLOR_HLS2BGR_FULL, COLOR_HLS2RGB_FULL, 3, [](C c) { return from_hls(c, true); }},

    {COLOR_BGR2Lab, COLOR_RGB2Lab, 3, [](C c) { return to_lab(c, true); }},
    {COLOR_Lab2BGR, COLOR_Lab2RGB, 3, [](C c) { return from_lab(c, true); }},
    {COLOR_LBGR2Lab, COLOR_LRGB2Lab, 3, [](C c) { return to_lab(c, false); }},
    {COLOR_Lab2LBGR, COLOR_Lab2LRGB, 3, [](C c) { return from_lab(c, false); }},

    {COLOR_YUV2BGR_NV12, COLOR_YUV2RGB_NV12, 3, [](C c) { return from_video(c, Video::Nv12); }},
    {COLOR_YUV2BGRA_NV12, COLOR_YUV2RGBA_NV12, 4, [](C c) { return from_video(c, Video::Nv12); }},
    {COLOR_YUV2BGR_NV21, COLOR_YUV2RGB_NV21, 3, [](C c) { return from_video(c, Video::Nv21); }},
    {COLOR_YUV2BGRA_NV21, COLOR_YUV2RGBA_NV21, 4, [](C c) { return from_video(c, Video::Nv21); }},
    {COLOR_YUV2BGR_I420, COLOR_YUV2RGB_I420, 3, [](C c) { return from_video(c, Video::I420); }},
    {COLOR_YUV2BGRA_I420, COLOR_YUV2RGBA_I420, 4, [](C c) { return from_video(c, Video::I420); }},
    {COLOR_YUV2BGR_YV12, COLOR_YUV2RGB_YV12, 3, [](C c) { return from_video(c, Video::Yv12); }},
    {COLOR_YUV2BGRA_YV12, COLOR_YUV2RGBA_YV12, 4, [](C c) { return from_video(c, Video::Yv12); }},
    {COLOR_YUV2BGR_UYVY, COLOR_YUV2RGB_UYVY, 3, [](C c) { return from_video(c, Video::Uyvy); }},
    {COLOR_YUV2BGRA_UYVY, COLOR_YUV2RGBA_UYVY, 4, [](C c) { return from_video(c, Video::Uyvy); }},
    {COLOR_YUV2BGR_YUY2, COLOR_YUV2RGB_YUY2, 3, [](C c) { return from_video(c, Video::Yuy2); }},
    {COLOR_YUV2BGRA_YUY2, COLOR_YUV2RGBA_YUY2, 4, [](C c) { return from_video(c, Video::Yuy2); }},
    {COLOR_YUV2BGR_YVYU, COLOR_YUV2RGB_YVYU, 3, [](C c) { return from_video(c, Video::Yvyu); }},
    {COLOR_YUV2BGRA_YVYU, COLOR_YUV2RGBA_YVYU, 4, [](C c) { return from_video(c, Video::Yvyu); }},
    {COLOR_YUV2GRAY_420, kNone, 1, [](C c) { return video_luma(c, Video::I420); }},
    {COLOR_YUV2GRAY_UYVY, kNone, 1, [](C c) { return video_luma(c, Video::Uyvy); }},
    {COLOR_YUV2GRAY_YUY2, kNone, 1, [](C c) { return video_luma(c, Video::Yuy2); }},
    {COLOR_BGR2YUV_I420, COLOR_RGB2YUV_I420, 1, [](C c) { return to_video(c, Video::I420); }},
    {COLOR_BGRA2YUV_I420, COLOR_RGBA2YUV_I420, 1, [](C c) { return to_video(c, Video::I420); }},
    {COLOR_BGR2YUV_YV12, COLOR_RGB2YUV_YV12, 1, [](C c) { return to_video(c, Video::Yv12); }},
    {COLOR_BGRA2YUV_YV12, COLOR_RGBA2YUV_YV12, 1, [](C c) { return to_video(c, Video::Yv12); }},
    {COLOR_BGR2YUV_UYVY, COLOR_RGB2YUV_UYVY, 2, [](C c) { return to_video(c, Video::Uyvy); }},
    {COLOR_BGRA2YUV_UYVY, COLOR_RGBA2YUV_UYVY, 2, [](C c) { return to_video(c, Video::Uyvy); }},
    {COLOR_BGR2YUV_YUY2, COLOR_RGB2YUV_YUY2, 2, [](C c) { return to_video(c, Video::Yuy2); }},
    {COLOR_BGRA2YUV_YUY2, COLOR_RGBA2YUV_YUY2, 2, [](C c) { return to_video(c, Video::Yuy2); }},
    {COLOR_BGR2YUV_YVYU, COLOR_RGB2YUV_YVYU, 2, [](C c) { return to_video(c, Video::Yvyu); }},
    {COLOR_BGRA2YUV_YVYU, COLOR_RGBA2YUV_YVYU, 2, [](C c) { return to_video(c, Video::Yvyu); }},

    {COLOR_BayerBG2BGR, kNone, 3, [](C c) { return from_bayer(c, Bayer::Bg); }},
    {COLOR_BayerGB2BGR, kNone, 3, [](C c) { return from_bayer(c, Bayer::Gb); }},
    {COLOR_BayerRG2BGR, kNone, 3, [](C c) { return from_bayer(c, Bayer::Rg); }},
    {COLOR_BayerGR2BGR, kNone, 3, [](C c) { return from_bayer(c, Bayer::Gr); }},
    {COLOR_BayerBG2BGRA, kNone, 4, [](C c) { return from_bayer(c, Bayer::Bg); }},
    {COLOR_BayerGB2BGRA, kNone, 4, [](C c) { return from_bayer(c, Bayer::Gb); }},
    {COLOR_BayerRG2BGRA, kNone, 4, [](C c) { return from_bayer(c, Bayer::Rg); }},
    {COLOR_BayerGR2BGRA, kNone, 4, [](C c) { return from_bayer(c, Bayer::Gr); }},
    {COLOR_BayerBG2GRAY, kNone, 1, [](C c) { return bayer_gray(c, Bayer::Bg); }},
    {COLOR_BayerGB2GRAY, kNone, 1, [](C c) { return bayer_gray(c, Bayer::Gb); }},
    {COLOR_BayerRG2GRAY, kNone, 1, [](C c) { return bayer_gray(c, Bayer::Rg); }},
    {COLOR_BayerGR2GRAY, kNone, 1, [](C c) { return bayer_gray(c, Bayer::Gr); }},
};
// clang-format on

}  // namespace

Image cvtColor(const Image& src, int code, int dstCn, SourceLocation where) {
    const Call call{"cvtColor", where};
    for (const Codes& codes : kCodes) {
        if (code == kNone || (code != codes.bgr && code != codes.rgb)) continue;
        return codes.convert(
            {call, src, dstCn > 0 ? dstCn : codes.channels, code == codes.bgr ? Order::Bgr : Order::Rgb});
    }
    call.fail("code " + std::to_string(code) + " is not supported; mh::ColorConversionCodes lists those that are.");
}

}  // namespace mh
