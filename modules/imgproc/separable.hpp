// Filters that are a pass along the rows and a pass along the columns.
#pragma once

#include <vector>

#include "minihalide/image.hpp"

namespace mh::imgproc {

/// The weights of one pass, from left to right or top to bottom, centred on the middle one.
using Weights = std::vector<double>;

/// No sum of these weights over an image of this integer type is larger in magnitude.
double largest_sum(Type type, const Weights& horizontal, const Weights& vertical);

/// The exact weighted sums of an integer image under whole weights: int32, or int64 where they might not fit.
Image integer_sums(const Image& src, const Weights& horizontal, const Weights& vertical, int border_type,
                   SourceLocation where);

/// The weighted sums in a float type, rows first and with fused multiply-adds, as OpenCV computes them.
Image float_sums(const Image& src, Type type, const Weights& horizontal, const Weights& vertical, int border_type,
                 SourceLocation where);

}  // namespace mh::imgproc
