// Sums and extremes along axes, for front ends whose rules are not OpenCV's. No result depends on the threads.
#pragma once

#include "minihalide/image.hpp"

namespace mh::imgproc {

/// How two values become one. Sums widen, to int64 or double in the end. Min and Max keep the type, and skip NaN.
enum class Fold : uint8_t { Sum, Min, Max };

/// What a fold runs along: X leaves one column, Y one row, and Both one pixel.
enum class Along : uint8_t { X, Y, Both };

/// Folds each channel of a large image.
MH_API Image fold_along(Fold fold, const Image& src, Along axes, SourceLocation where = SourceLocation::here());

}  // namespace mh::imgproc
