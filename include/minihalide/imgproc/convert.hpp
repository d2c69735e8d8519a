// Conversions between depths.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// |src * alpha + beta|, saturated to CV_8U.
MH_API Image convertScaleAbs(const Image& src, const Scalar& alpha = 1, const Scalar& beta = 0,
                             SourceLocation where = SourceLocation::here());
/// src * alpha + beta, saturated to the depth of `rtype`, or to its own if that is negative: cv::Mat::convertTo.
MH_API Image convertTo(const Image& src, int rtype, const Scalar& alpha = 1, const Scalar& beta = 0,
                       SourceLocation where = SourceLocation::here());
/// Each element replaced by that entry of `lut`, which has 256 pixels (65536 for 16 bits) of one channel or of src's.
MH_API Image LUT(const Image& src, const Image& lut, SourceLocation where = SourceLocation::here());

}  // namespace mh
