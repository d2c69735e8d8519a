// The families of cvtColor's conversions. Their formulas see blue, green and red in that order.
#pragma once

#include <array>

#include "checks.hpp"
#include "elementwise.hpp"

namespace mh::imgproc {

enum class Order : uint8_t { Bgr, Rgb };

/// One call of cvtColor.
struct Conversion : Call {
    const Image& src;
    int dst_channels;
    /// The order of the side that has blue, green and red.
    Order order;

    /// The source has one of these depths and channel counts, and the result one of one or two counts.
    void accept(std::initializer_list<int> depths, std::initializer_list<int> channels,
                std::initializer_list<int> results) const;
    /// Blue, green and red of a source pixel.
    Pixel to_bgr(const Pixel& pixel) const;
    /// The result's pixel: saturated, in its order, and opaque if it has an alpha.
    Pixel from_bgr(const Pixel& bgr) const;
    /// Applies a formula from blue, green and red to three other channels, which are then saturated.
    template <typename Formula>
    Image encode(std::initializer_list<int> depths, const Formula& formula) const {
        accept(depths, {3, 4}, {3});
        return map_pixels(src, where, [&](const Pixel& p) { return saturate_cast(src.depth(), formula(to_bgr(p))); });
    }
    /// Applies a formula from three channels to blue, green and red.
    template <typename Formula>
    Image decode(std::initializer_list<int> depths, const Formula& formula) const {
        accept(depths, {3}, {3, 4});
        return map_pixels(src, where, [&](const Pixel& p) { return from_bgr(formula(p)); });
    }
};

inline constexpr std::initializer_list<int> kColorDepths = {DEPTH_8U, DEPTH_16U, DEPTH_32F};
inline constexpr std::initializer_list<int> kByteOrFloat = {DEPTH_8U, DEPTH_32F};

using ColorWeights = std::array<double, 3>;
using ColorMatrix = std::array<ColorWeights, 3>;

/// Between linear blue, green and red and CIE X, Y and Z, under D65.
inline constexpr ColorMatrix kBgrToXyz = {
    {{0.180423, 0.357580, 0.412453}, {0.072169, 0.715160, 0.212671}, {0.950227, 0.119193, 0.019334}}};
inline constexpr ColorMatrix kXyzToBgr = {
    {{0.055648, -0.204043, 1.057311}, {-0.969256, 1.875991, 0.041556}, {3.240479, -1.53715, -0.498535}}};

/// The weighted sum of three channels. For integers the weights have `bits` bits of fraction, and the sum is rounded.
Pixel weigh(const Pixel& pixel, const ColorWeights& weights, int bits);
/// The same for each row.
Pixel weigh(const Pixel& pixel, const ColorMatrix& matrix, int bits);

/// With `full_range`, 8-bit hues fill the byte instead of ending at 180.
Image to_hsv(const Conversion& conversion, bool full_range);
Image from_hsv(const Conversion& conversion, bool full_range);
Image to_hls(const Conversion& conversion, bool full_range);
Image from_hls(const Conversion& conversion, bool full_range);

/// Without `is_srgb`, blue, green and red are linear.
Image to_lab(const Conversion& conversion, bool is_srgb);
Image from_lab(const Conversion& conversion, bool is_srgb);

/// Where a video format keeps its chroma.
enum class Video : uint8_t { Nv12, Nv21, I420, Yv12, Uyvy, Yuy2, Yvyu };

Image from_video(const Conversion& conversion, Video format);
/// The luma as it is stored.
Image video_luma(const Conversion& conversion, Video format);
/// For the planar and the packed formats.
Image to_video(const Conversion& conversion, Video format);

/// The colours at (1, 1) and (2, 1) of a mosaic.
enum class Bayer : uint8_t { Bg, Gb, Rg, Gr };

Image from_bayer(const Conversion& conversion, Bayer pattern);
Image bayer_gray(const Conversion& conversion, Bayer pattern);

}  // namespace mh::imgproc
