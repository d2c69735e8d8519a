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
    THRESH_OTSU = 8,        // added to one of those: Otsu's method chooses thresh
    THRESH_TRIANGLE = 16,   // or the triangle method does
};

/// Compares each element with `thresh`, and keeps the source's depth.
MH_API Image threshold(const Image& src, const Scalar& thresh, const Scalar& maxval, int type,
                       SourceLocation where = SourceLocation::here());

/// The level that THRESH_OTSU or THRESH_TRIANGLE chooses, which cv::threshold returns: one pixel of CV_64F.
MH_API Image thresholdLevel(const Image& src, int method, SourceLocation where = SourceLocation::here());

}  // namespace mh
