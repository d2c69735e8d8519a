// CIE L*a*b*. Bytes follow OpenCV's fixed point, and floats the definition.
#include <cmath>

#include "color.hpp"
#include "minihalide/buffer.hpp"

namespace mh::imgproc {
namespace {

constexpr ColorWeights kWhite = {0.950456, 1, 1.088754};

// Lab's cube root is a straight line up to the knee.
constexpr double kKnee = 6.0 / 29, kSlope = 841.0 / 108, kOffset = 16.0 / 116;

// To X, Y and Z as fractions of white's.
ColorMatrix to_relative_xyz() {
    ColorMatrix matrix = kBgrToXyz;
    for (int row = 0; row < 3; ++row) {
        for (double& weight : matrix[row]) weight /= kWhite[row];
    }
    return matrix;
}

ColorMatrix from_relative_xyz() {
    ColorMatrix matrix = kXyzToBgr;
    for (ColorWeights& row : matrix) {
        for (int column = 0; column < 3; ++column) row[column] *= kWhite[column];
    }
    return matrix;
}

// Each curve takes doubles, to fill a table, and float Pixels.
double choose(bool condition, double a, double b) { return condition ? a : b; }
Pixel choose(const Pixel& condition, const Pixel& a, const Pixel& b) { return select(condition, a, b); }
template <typename T>
using Real = std::conditional_t<std::is_same_v<T, double>, double, float>;

template <typename T, typename R = Real<T>>
T srgb_to_linear(const T& v) {
    using std::pow;
    return choose(v <= R(0.04045), v * R(1 / 12.92), pow((v + R(0.055)) * R(1 / 1.055), R(2.4)));
}

template <typename T, typename R = Real<T>>
T linear_to_srgb(const T& v) {
    using std::pow;
    return choose(v <= R(0.0031308), v * R(12.92), pow(v, R(1 / 2.4)) * R(1.055) - R(0.055));
}

template <typename T, typename R = Real<T>>
T compress(const T& v) {
    using std::pow;
    return choose(v < R(kKnee * kKnee * kKnee), v * R(kSlope) + R(kOffset), pow(v, R(1.0 / 3)));
}

template <typename T, typename R = Real<T>>
T expand(const T& v) {
    return choose(v <= R(kKnee), (v - R(kOffset)) * R(1 / kSlope), v * v * v);
}

// curve(index / unit) * scale for each channel, from a table that ends at `last`. OpenCV's pass through float32.
Pixel look_up(const Pixel& index, int last, double unit, double (*curve)(const double&), float scale) {
    Buffer<int> table(last + 1);
    for (int i = 0; i <= last; ++i) {
        table(i) = static_cast<int>(std::lrint(static_cast<float>(curve(i / unit)) * scale));
    }
    return clamp(cast<int>(index), 0, last).map([&](const Expr& i) -> Expr { return table(i); });
}

Pixel byte_lab(const Pixel& bgr, bool is_srgb) {
    constexpr int kOne = 255 * 8;
    const Pixel linear = is_srgb ? cast<int16_t>(look_up(bgr, 255, 255, srgb_to_linear, kOne)) : bgr * 8;
    const Pixel f = look_up(weigh(linear, to_relative_xyz(), 12), kOne + 1, kOne, compress, 1 << 15);
    constexpr int kBlack = (16 * 255 * (1 << 15) + 50) / 100;
    return Pixel{0, 128, 128} + rounding_shift({296 * f[1] - kBlack, 500 * (f[0] - f[1]), 200 * (f[1] - f[2])}, 15);
}

Pixel float_lab(const Pixel& bgr, bool is_srgb) {
    const Pixel clipped = clamp(bgr, 0.F, 1.F);
    const Pixel f = compress(weigh(is_srgb ? srgb_to_linear(clipped) : clipped, to_relative_xyz(), 0));
    return {116.F * f[1] - 16.F, 500.F * (f[0] - f[1]), 200.F * (f[1] - f[2])};
}

double lightness_root(const double& lightness) { return (lightness * 100 + 16) / 116; }
double luminance(const double& lightness) { return expand(lightness_root(lightness)); }

Pixel byte_bgr(const Pixel& lab, bool is_srgb) {
    constexpr int kOne = 1 << 14;
    const Pixel root = look_up(lab[0], 255, 255, lightness_root, kOne);
    // a / 500 and b / 200, as OpenCV approximates them.
    const Pixel a = ((lab[1] * 268435 + 128) >> 13) - 4194, b = ((lab[2] * 41943 + 16) >> 9) - 10484;
    const Pixel f{root + a, root - b};
    // The line's quotient is rounded towards zero.
    const Pixel line = cast<int>(cast<float>(f * 108) / 841.F) - 290;
    const Pixel xz = select(f <= 3390, line, ((f * f) >> 14) * f >> 14);
    const Pixel xyz{xz[0], look_up(lab[0], 255, 255, luminance, kOne), xz[1]};

    ColorMatrix matrix = from_relative_xyz();
    for (ColorWeights& row : matrix) {
        for (double& weight : row) weight /= 4;
    }
    const Pixel linear = clamp(weigh(xyz, matrix, 14), 0, 4095);
    return is_srgb ? look_up(linear, 4095, 4096, linear_to_srgb, 255) : linear * 255 >> 12;
}

Pixel float_bgr(const Pixel& lab, bool is_srgb) {
    const Pixel root = (lab[0] + 16.F) * (1.F / 116);
    const Pixel xyz = expand(Pixel{root + lab[1] * (1.F / 500), root, root - lab[2] * (1.F / 200)});
    const Pixel linear = clamp(weigh(xyz, from_relative_xyz(), 0), 0.F, 1.F);
    return is_srgb ? linear_to_srgb(linear) : linear;
}

}  // namespace

Image to_lab(const Conversion& conversion, bool is_srgb) {
    return conversion.encode(kByteOrFloat, [&](const Pixel& bgr) {
        return bgr.type().is_float() ? float_lab(bgr, is_srgb) : byte_lab(bgr, is_srgb);
    });
}

Image from_lab(const Conversion& conversion, bool is_srgb) {
    return conversion.decode(kByteOrFloat, [&](const Pixel& lab) {
        return lab.type().is_float() ? float_bgr(lab, is_srgb) : byte_bgr(lab, is_srgb);
    });
}

}  // namespace mh::imgproc
