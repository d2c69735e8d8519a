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
/// src1 * src2 * scale at depth `dtype`, saturated.
MH_API Image multiply(const ImageOperand& src1, const ImageOperand& src2, const Scalar& scale = 1, int dtype = -1,
                      SourceLocation where = SourceLocation::here());
/// src1 * scale / src2, likewise. An integer result is 0 where src2 is 0.
MH_API Image divide(const ImageOperand& src1, const ImageOperand& src2, const Scalar& scale = 1, int dtype = -1,
                    SourceLocation where = SourceLocation::here());
/// |src1 - src2|, saturated.
MH_API Image absdiff(const ImageOperand& src1, const ImageOperand& src2, SourceLocation where = SourceLocation::here());
/// src1 * alpha + src2 * beta + gamma at depth `dtype`, saturated.
MH_API Image addWeighted(const Image& src1, const Scalar& alpha, const Image& src2, const Scalar& beta,
                         const Scalar& gamma, int dtype = -1, SourceLocation where = SourceLocation::here());
/// src1 * alpha + src2, saturated.
MH_API Image scaleAdd(const Image& src1, const Scalar& alpha, const Image& src2,
                      SourceLocation where = SourceLocation::here());

/// The lesser of each two elements. One side must be an Image, so these never compete with those of Expr and Pixel.
MH_API Image min(const Image& src1, const ImageOperand& src2, SourceLocation where = SourceLocation::here());
MH_API Image min(const detail::ScalarOperand& src1, const Image& src2, SourceLocation where = SourceLocation::here());
/// The greater, likewise.
MH_API Image max(const Image& src1, const ImageOperand& src2, SourceLocation where = SourceLocation::here());
MH_API Image max(const detail::ScalarOperand& src1, const Image& src2, SourceLocation where = SourceLocation::here());

}  // namespace mh
