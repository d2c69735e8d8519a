// Minima and maxima over shapes.
#pragma once

#include <cfloat>

#include "minihalide/image.hpp"
#include "minihalide/imgproc/filter_kernel.hpp"
#include "minihalide/imgproc/window_size.hpp"

namespace mh {

/// The shapes of getStructuringElement. These equal OpenCV's constants.
enum MorphShapes : int { MORPH_RECT = 0, MORPH_CROSS = 1, MORPH_ELLIPSE = 2, MORPH_DIAMOND = 3 };

/// The operations of morphologyEx. These equal OpenCV's constants.
enum MorphTypes : int {
    MORPH_ERODE = 0,
    MORPH_DILATE = 1,
    MORPH_OPEN = 2,      // erode, then dilate
    MORPH_CLOSE = 3,     // dilate, then erode
    MORPH_GRADIENT = 4,  // dilated - eroded
    MORPH_TOPHAT = 5,    // src - opened
    MORPH_BLACKHAT = 6,  // closed - src
    MORPH_HITMISS = 7,   // set where the kernel's 1s meet set pixels and its -1s meet clear ones
};

/// The `borderValue` under which what lies outside the image never wins. It equals OpenCV's.
inline Scalar morphologyDefaultBorderValue() { return DBL_MAX; }

/// Ones in that shape, and zeros around it. The anchor is where MORPH_CROSS's arms meet.
MH_API FilterKernel getStructuringElement(int shape, WindowSize ksize, Anchor anchor = {},
                                          SourceLocation where = SourceLocation::here());
/// The minimum wherever `kernel` is not zero, so many times over. An empty kernel is a 3x3 rectangle.
MH_API Image erode(const Image& src, const FilterKernel& kernel, Anchor anchor = {}, int iterations = 1,
                   int borderType = BORDER_CONSTANT, const Scalar& borderValue = morphologyDefaultBorderValue(),
                   SourceLocation where = SourceLocation::here());
/// The same with the maximum.
MH_API Image dilate(const Image& src, const FilterKernel& kernel, Anchor anchor = {}, int iterations = 1,
                    int borderType = BORDER_CONSTANT, const Scalar& borderValue = morphologyDefaultBorderValue(),
                    SourceLocation where = SourceLocation::here());
/// One of the MorphTypes. Each erosion and dilation in it is repeated `iterations` times.
MH_API Image morphologyEx(const Image& src, int op, const FilterKernel& kernel, Anchor anchor = {}, int iterations = 1,
                          int borderType = BORDER_CONSTANT, const Scalar& borderValue = morphologyDefaultBorderValue(),
                          SourceLocation where = SourceLocation::here());

}  // namespace mh
