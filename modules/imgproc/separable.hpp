// Filters that are a pass along the rows and a pass along the columns.
#pragma once

#include <cstdint>
#include <vector>

#include "minihalide/image.hpp"

namespace mh::imgproc {

/// The weights of one pass, from left to right or top to bottom, centred on the middle one.
using Weights = std::vector<double>;

/// Each tap is a term of the generated code.
inline constexpr int kMostTaps = 4095;

/// The direction of one pass.
enum class Axis : uint8_t { Horizontal, Vertical };

/// The neighbours of one pixel along one axis, converted to one type.
struct Taps {
    const Image& image;
    Axis axis;
    Type type;
    const Expr& x;
    const Expr& y;

    Pixel operator[](int offset) const;
};

/// sum + weight * value, where an undefined sum is empty.
Pixel add_weighted(const Pixel& sum, double weight, const Pixel& value);

/// int32 if that holds the magnitude, else int64.
Type integer_type_for(double magnitude);

/// No sum of these weights over an image of this integer type is larger in magnitude.
double largest_sum(Type type, const Weights& horizontal, const Weights& vertical);

/// The exact weighted sums of an integer image under whole weights: int32, or int64 where they might not fit.
Image integer_sums(const Image& src, const Weights& horizontal, const Weights& vertical, int border_type,
                   SourceLocation where);

/// The weighted sums in a float type, rows first and with fused multiply-adds, as OpenCV computes them.
Image float_sums(const Image& src, Type type, const Weights& horizontal, const Weights& vertical, int border_type,
                 SourceLocation where);

}  // namespace mh::imgproc
