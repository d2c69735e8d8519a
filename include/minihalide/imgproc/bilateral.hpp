// Smoothing that keeps edges.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// The mean over a disc of diameter `d`, weighted by nearness in place and in colour. A `d` of 0 follows from
/// `sigmaSpace`.
MH_API Image bilateralFilter(const Image& src, int d, const Scalar& sigmaColor, double sigmaSpace,
                             int borderType = BORDER_DEFAULT, SourceLocation where = SourceLocation::here());

}  // namespace mh
