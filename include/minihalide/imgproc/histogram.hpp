// Histograms, and the changes of contrast that follow from them.
#pragma once

#include <vector>

#include "minihalide/image.hpp"
#include "minihalide/imgproc/window_size.hpp"

namespace mh {

/// Counts over some channels, numbered through all the images, as CV_32F: a row for each bin of the first, and a column
/// for each bin of the others together. `ranges` holds the start and the end of each one's equal bins, or all their
/// edges.
MH_API Image calcHist(const std::vector<Image>& images, const std::vector<int>& channels, const Image& mask,
                      const std::vector<int>& histSize, const std::vector<float>& ranges,
                      SourceLocation where = SourceLocation::here());

/// Spreads the values of a CV_8UC1 image so that their histogram is about flat.
MH_API Image equalizeHist(const Image& src, SourceLocation where = SourceLocation::here());

/// Equalizes each tile of a grid, with a limit on the gain, and blends between tiles: createCLAHE(...)->apply(src).
MH_API Image CLAHE(const Image& src, const Scalar& clipLimit = 40, WindowSize tileGridSize = {8, 8},
                   SourceLocation where = SourceLocation::here());

}  // namespace mh
