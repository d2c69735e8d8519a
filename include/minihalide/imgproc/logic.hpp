// Comparisons, and operations on bits.
#pragma once

#include "minihalide/image_operators.hpp"

namespace mh {

/// The relations of `compare`. These equal OpenCV's constants, which may be passed in their place.
enum CmpTypes : int { CMP_EQ = 0, CMP_GT = 1, CMP_GE = 2, CMP_LT = 3, CMP_LE = 4, CMP_NE = 5 };

/// CV_8U: 255 in each channel where the relation holds, else 0. A scalar is one number for all channels.
MH_API Image compare(const ImageOperand& src1, const ImageOperand& src2, int cmpop,
                     SourceLocation where = SourceLocation::here());
/// CV_8UC1: 255 where every channel lies within its bounds, which are included, else 0.
MH_API Image inRange(const Image& src, const ImageOperand& lowerb, const ImageOperand& upperb,
                     SourceLocation where = SourceLocation::here());

/// On the bits of any depth, floats too; zero where a CV_8U mask is zero. A scalar is saturated to the depth first.
MH_API Image bitwise_and(const ImageOperand& src1, const ImageOperand& src2, const Image& mask = {},
                         SourceLocation where = SourceLocation::here());
MH_API Image bitwise_or(const ImageOperand& src1, const ImageOperand& src2, const Image& mask = {},
                        SourceLocation where = SourceLocation::here());
MH_API Image bitwise_xor(const ImageOperand& src1, const ImageOperand& src2, const Image& mask = {},
                         SourceLocation where = SourceLocation::here());
MH_API Image bitwise_not(const Image& src, const Image& mask = {}, SourceLocation where = SourceLocation::here());

}  // namespace mh
