// The median filter.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// The median of each odd, square window, under BORDER_REPLICATE | BORDER_ISOLATED. Past 5, `src` must be CV_8U.
MH_API Image medianBlur(const Image& src, int ksize, SourceLocation where = SourceLocation::here());

}  // namespace mh
