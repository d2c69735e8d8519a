// Element-wise arithmetic on two images, or on an image and a scalar.
#pragma once

#include "minihalide/image_operators.hpp"

namespace mh {

/// src1 + src2 at depth `dtype`, saturated except at CV_32S; zero where a CV_8U mask is zero.
MH_API Image add(const ImageOperand& src1, const ImageOperand& src2, const Image& mask = {}, int dtype = -1,
                 SourceLocation where = SourceLocation::here());
/// src1 - src2, likewise.
MH_API Image subtract(const ImageOperand& src1, const ImageOperand& src2, const Image& mask = {}, int dtype = -1,
                      SourceLocation where = SourceLocation::here());

}  // namespace mh
