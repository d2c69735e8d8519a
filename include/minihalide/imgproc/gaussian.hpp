// Gaussian smoothing.
#pragma once

#include "minihalide/image.hpp"
#include "minihalide/imgproc/window_size.hpp"

namespace mh {

/// Blurs over an odd window. A size of 0 follows from its sigma, a sigma of 0 from its size, and sigmaY from sigmaX.
MH_API Image GaussianBlur(const Image& src, WindowSize ksize, double sigmaX, double sigmaY = 0,
                          int borderType = BORDER_DEFAULT, SourceLocation where = SourceLocation::here());

}  // namespace mh
