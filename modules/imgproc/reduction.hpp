// Folds, scans and histograms. Their order is fixed by the image's size, so no result depends on the threads.
#pragma once

#include "minihalide/imgproc/folds.hpp"

namespace mh::imgproc {

/// How many rows fold_groups() makes into one.
inline constexpr int kGroupRows = 16;

/// The value that changes no other.
Pixel neutral(Fold fold, Type type);
/// Both values folded into one.
Pixel combine(Fold fold, const Pixel& so_far, const Pixel& value);
/// The square, in a type that holds it.
Pixel square(const Pixel& value);
/// An Image of one pixel.
Image one_pixel(const Pixel& value, SourceLocation where);
/// The image with the border that is cheapest to prove unused.
Image clamped(const Image& image);

/// Folds each group of rows of terms into one row. This is the pass that the source's producers fuse into.
Image fold_groups(Fold fold, const Size& size, PixelFormula term, SourceLocation where);
/// The same, with each of those rows folded into the lanes of a few vectors.
Image fold_to_lanes(Fold fold, const Size& size, PixelFormula term, SourceLocation where);
/// Folds all that this leaves, channel by channel.
Pixel fold_lanes(Fold fold, const Image& lanes, SourceLocation where);
/// Folds each column, which leaves one row.
Image fold_columns(Fold fold, const Image& src, SourceLocation where);
/// Folds each row, which leaves one column.
Image fold_rows(Fold fold, const Image& src, SourceLocation where);
/// Folds all the terms, channel by channel.
Pixel fold_all(Fold fold, const Size& size, PixelFormula term, SourceLocation where);

/// The running sums along each row of a CV_32SC1 image.
Image running_sums(const Image& src, SourceLocation where);

/// A row of CV_32S counts for each tile, left to right and then down. Terms from `bins` up are not counted.
/// Neighbours are often equal, and each addition would wait for the last, so they take turns among so many copies.
Image tile_histograms(PixelFormula bin, int bins, int copies, const Size& tile, const Size& grid, SourceLocation where);
/// One such row for a whole unsigned image.
Image histogram(const Image& src, int bins, SourceLocation where);

}  // namespace mh::imgproc
