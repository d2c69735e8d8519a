// Small formulas that many functions share.
#pragma once

#include "minihalide/image.hpp"

namespace mh::imgproc {

/// The image whose every pixel is `formula` of the source's pixel in the same place.
template <typename Formula>
Image map_pixels(const Image& src, SourceLocation where, const Formula& formula) {
    return per_pixel(
        src.size(), [&](const Expr& x, const Expr& y) { return formula(src(x, y)); }, where);
}

/// value / 2^bits, with halves rounded up: how OpenCV leaves fixed point.
inline Pixel rounding_shift(const Pixel& value, int bits) {
    if (bits == 0) return value;
    return (value + cast(value.type(), Pixel(int64_t{1} << (bits - 1)))) >> bits;
}

/// value * scale + offset in the value's float type, rounded once.
inline Pixel scale_and_offset(const Pixel& value, const Scalar& scale, const Scalar& offset, SourceLocation where) {
    const Pixel factor = cast(value.type(), scale.for_channels(value.channels(), where));
    const Pixel addend = cast(value.type(), offset.for_channels(value.channels(), where));
    if (scale.is(1)) return offset.is(0) ? value : value + addend;
    return offset.is(0) ? value * factor : fma(value, factor, addend);
}

}  // namespace mh::imgproc
