// The steps of a Gaussian pyramid. Neither reads outside a region of interest.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// Blurs, and keeps the even rows and columns. A `dstsize` of zero is half the size, rounded up.
MH_API Image pyrDown(const Image& src, const Size& dstsize = {0, 0}, int borderType = BORDER_DEFAULT,
                     SourceLocation where = SourceLocation::here());
/// Doubles the rows and columns, and blurs. A `dstsize` of zero is twice the size.
MH_API Image pyrUp(const Image& src, const Size& dstsize = {0, 0}, int borderType = BORDER_DEFAULT,
                   SourceLocation where = SourceLocation::here());

}  // namespace mh
