// Running sums and averages of images.
//
// `dst` is the CV_32F or CV_64F total so far, and the result is the new one, which is `dst` where a mask is zero.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// dst + src.
MH_API Image accumulate(const Image& src, const Image& dst, const Image& mask = {},
                        SourceLocation where = SourceLocation::here());
/// dst + src * src.
MH_API Image accumulateSquare(const Image& src, const Image& dst, const Image& mask = {},
                              SourceLocation where = SourceLocation::here());
/// dst + src1 * src2.
MH_API Image accumulateProduct(const Image& src1, const Image& src2, const Image& dst, const Image& mask = {},
                               SourceLocation where = SourceLocation::here());
/// dst * (1 - alpha) + src * alpha.
MH_API Image accumulateWeighted(const Image& src, const Image& dst, const Scalar& alpha, const Image& mask = {},
                                SourceLocation where = SourceLocation::here());

/// The mean of two CV_8U or CV_32F images under two CV_32FC1 images of weights.
MH_API Image blendLinear(const Image& src1, const Image& src2, const Image& weights1, const Image& weights2,
                         SourceLocation where = SourceLocation::here());

}  // namespace mh
