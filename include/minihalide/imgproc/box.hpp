// Sums and means over rectangles.
#pragma once

#include "minihalide/image.hpp"
#include "minihalide/imgproc/filter_kernel.hpp"
#include "minihalide/imgproc/window_size.hpp"

namespace mh {

/// The mean of each window, or its sum without `normalize`, at depth `ddepth` (-1 for the source's).
MH_API Image boxFilter(const Image& src, int ddepth, WindowSize ksize, Anchor anchor = {}, bool normalize = true,
                       int borderType = BORDER_DEFAULT, SourceLocation where = SourceLocation::here());
/// The mean of each window, at the source's depth.
MH_API Image blur(const Image& src, WindowSize ksize, Anchor anchor = {}, int borderType = BORDER_DEFAULT,
                  SourceLocation where = SourceLocation::here());

}  // namespace mh
