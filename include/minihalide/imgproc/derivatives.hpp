// Image derivatives.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// As Sobel's `ksize`, Scharr's 3x3 weights. It equals OpenCV's constant.
enum SpecialFilter : int { FILTER_SCHARR = -1 };

/// The derivative of order (dx, dy), times `scale`, plus `delta`, at depth `ddepth` (-1 for the source's).
MH_API Image Sobel(const Image& src, int ddepth, int dx, int dy, int ksize = 3, const Scalar& scale = 1,
                   const Scalar& delta = 0, int borderType = BORDER_DEFAULT,
                   SourceLocation where = SourceLocation::here());
/// The first derivative in x or in y, by Scharr's 3x3 weights.
MH_API Image Scharr(const Image& src, int ddepth, int dx, int dy, const Scalar& scale = 1, const Scalar& delta = 0,
                    int borderType = BORDER_DEFAULT, SourceLocation where = SourceLocation::here());
/// The sum of Sobel's second derivatives in x and in y, times `scale`, plus `delta`.
MH_API Image Laplacian(const Image& src, int ddepth, int ksize = 1, const Scalar& scale = 1, const Scalar& delta = 0,
                       int borderType = BORDER_DEFAULT, SourceLocation where = SourceLocation::here());

}  // namespace mh
