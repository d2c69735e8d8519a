// Sums and extremes over windows, in a number of passes that grows with the logarithm of their size.
#pragma once

#include "checks.hpp"
#include "minihalide/imgproc/filter_kernel.hpp"
#include "minihalide/imgproc/window_size.hpp"
#include "reduction.hpp"

namespace mh::imgproc {

/// A rectangle, and the place in it that lies over the result's pixel.
struct Window {
    WindowSize size;
    Anchor anchor;
};

/// Puts the centre in place of an anchor of -1. Throws unless the size is positive and holds the anchor.
Window checked_window(const Call& call, WindowSize size, Anchor anchor);

/// Both as one, with no care for NaN. An undefined `so_far` is empty.
Pixel fold(Fold how, const Pixel& so_far, const Pixel& next);

/// All that the window reads of an image under its border rule, so that the window of (x, y) starts at (x, y).
Image padded(const Image& bordered, const Window& window, SourceLocation where);

/// The fold, in `type`, of each pixel's window. For a sum, `border_value` must be zero.
Image fold_windows(const Image& src, Fold how, Type type, const Window& window, int border_type,
                   const Scalar& border_value, SourceLocation where);

}  // namespace mh::imgproc
