// Filters with weights of your own.
#pragma once

#include "minihalide/image.hpp"
#include "minihalide/imgproc/filter_kernel.hpp"

namespace mh {

/// The correlation with `kernel`, plus `delta`, at depth `ddepth` (-1 for the source's).
MH_API Image filter2D(const Image& src, int ddepth, const FilterKernel& kernel, Anchor anchor = {},
                      const Scalar& delta = 0, int borderType = BORDER_DEFAULT,
                      SourceLocation where = SourceLocation::here());
/// The same with `kernelX` along the rows and `kernelY` along the columns. Each is one row or one column.
MH_API Image sepFilter2D(const Image& src, int ddepth, const FilterKernel& kernelX, const FilterKernel& kernelY,
                         Anchor anchor = {}, const Scalar& delta = 0, int borderType = BORDER_DEFAULT,
                         SourceLocation where = SourceLocation::here());

}  // namespace mh
