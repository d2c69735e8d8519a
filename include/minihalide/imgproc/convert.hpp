// Conversions between depths.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// |src * alpha + beta|, saturated to CV_8U.
MH_API Image convertScaleAbs(const Image& src, const Scalar& alpha = 1, const Scalar& beta = 0,
                             SourceLocation where = SourceLocation::here());

}  // namespace mh
