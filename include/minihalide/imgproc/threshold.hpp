// Thresholds.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// What an element becomes. These equal OpenCV's constants, which may be passed in their place.
enum ThresholdTypes : int {
    THRESH_BINARY = 0,      // src > thresh ? maxval : 0
    THRESH_BINARY_INV = 1,  // src > thresh ? 0 : maxval
    THRESH_TRUNC = 2,       // src > thresh ? thresh : src
    THRESH_TOZERO = 3,      // src > thresh ? src : 0
    THRESH_TOZERO_INV = 4,  // src > thresh ? 0 : src
};

/// Compares each element with `thresh`, and keeps the source's depth.
MH_API Image threshold(const Image& src, const Scalar& thresh, const Scalar& maxval, int type,
                       SourceLocation where = SourceLocation::here());

}  // namespace mh
