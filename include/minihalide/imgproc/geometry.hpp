// Resizing and warping. None of these reads the parent of a region of interest.
#pragma once

#include "minihalide/image_operators.hpp"

namespace mh {

/// How to read between pixels. These equal OpenCV's constants, which may be passed in their place.
enum InterpolationFlags : int {
    INTER_NEAREST = 0,
    INTER_LINEAR = 1,
    INTER_CUBIC = 2,
    INTER_AREA = 3,
    INTER_LINEAR_EXACT = 5,
    WARP_INVERSE_MAP = 16,   // added to one of those: the matrix maps the result's places to the source's
    WARP_RELATIVE_MAP = 32,  // added for remap: the maps hold offsets from the result's places
};

/// For remap and the warps: `borderValue` shows wherever the source ends, and may be an Image like the result.
enum WarpBorderTypes : int { BORDER_TRANSPARENT = 5 };

/// Scales to `dsize`, or by `fx` and `fy` if that is empty, such as `{0, 0}`. All of them may be Params.
MH_API Image resize(const Image& src, const Size& dsize, const Scalar& fx = 0, const Scalar& fy = 0,
                    int interpolation = INTER_LINEAR, SourceLocation where = SourceLocation::here());

/// Reads the source at (map1, map2). With both coordinates in `map1`, `map2` is `Image()` or convertMaps' fractions.
MH_API Image remap(const Image& src, const Image& map1, const Image& map2, int interpolation,
                   int borderMode = BORDER_CONSTANT, const ImageOperand& borderValue = 0,
                   SourceLocation where = SourceLocation::here());

/// Moves each pixel by `M`, of 2 rows and 3 columns. An empty `dsize` is the source's.
MH_API Image warpAffine(const Image& src, const Image& M, const Size& dsize, int flags = INTER_LINEAR,
                        int borderMode = BORDER_CONSTANT, const ImageOperand& borderValue = 0,
                        SourceLocation where = SourceLocation::here());

/// Moves each pixel by `M`, of 3 rows and 3 columns. An empty `dsize` is the source's.
MH_API Image warpPerspective(const Image& src, const Image& M, const Size& dsize, int flags = INTER_LINEAR,
                             int borderMode = BORDER_CONSTANT, const ImageOperand& borderValue = 0,
                             SourceLocation where = SourceLocation::here());

}  // namespace mh
