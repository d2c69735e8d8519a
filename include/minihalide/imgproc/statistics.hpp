// Reductions. A number that OpenCV returns is here an Image of one pixel, which later stages read as `result(0, 0)`.
#pragma once

#include <tuple>

#include "minihalide/image.hpp"

namespace mh {

/// These equal OpenCV's constants, which may be passed in their place.
enum NormTypes : int {
    NORM_INF = 1,       // the largest magnitude
    NORM_L1 = 2,        // the sum of magnitudes
    NORM_L2 = 4,        // the root of the sum of squares
    NORM_L2SQR = 5,     // the sum of squares
    NORM_HAMMING = 6,   // how many bits are set
    NORM_HAMMING2 = 7,  // how many pairs of bits have one set
    NORM_RELATIVE = 8,  // added to one of those: divided by the norm of the second image
    NORM_MINMAX = 32,   // for normalize: the range of the values
};

/// These equal OpenCV's constants, which may be passed in their place. REDUCE_SUM2 sums the squares.
enum ReduceTypes : int { REDUCE_SUM = 0, REDUCE_AVG = 1, REDUCE_MAX = 2, REDUCE_MIN = 3, REDUCE_SUM2 = 4 };

/// The sum of each channel, as CV_64F.
MH_API Image sum(const Image& src, SourceLocation where = SourceLocation::here());
/// The mean of each channel, as CV_64F; 0 under an empty mask.
MH_API Image mean(const Image& src, const Image& mask = {}, SourceLocation where = SourceLocation::here());
/// The mean and the standard deviation of each channel, as CV_64F.
MH_API std::tuple<Image, Image> meanStdDev(const Image& src, const Image& mask = {},
                                           SourceLocation where = SourceLocation::here());
/// How many pixels are not zero, as CV_32S.
MH_API Image countNonZero(const Image& src, SourceLocation where = SourceLocation::here());
/// The least and the greatest value as CV_64F, then the (x, y) of the first of each as CV_32SC2. An empty mask gives
/// 0 and (-1, -1). With several channels, the two places are undefined Images.
MH_API std::tuple<Image, Image, Image, Image> minMaxLoc(const Image& src, const Image& mask = {},
                                                        SourceLocation where = SourceLocation::here());

/// The norm over all channels, as CV_64F.
MH_API Image norm(const Image& src, int normType = NORM_L2, const Image& mask = {},
                  SourceLocation where = SourceLocation::here());
/// The norm of the difference.
MH_API Image norm(const Image& src1, const Image& src2, int normType = NORM_L2, const Image& mask = {},
                  SourceLocation where = SourceLocation::here());
/// Scales to a norm of `alpha`, or under NORM_MINMAX onto the range from `alpha` to `beta`. Outside the mask it is 0.
MH_API Image normalize(const Image& src, const Scalar& alpha = 1, const Scalar& beta = 0, int norm_type = NORM_L2,
                       int dtype = -1, const Image& mask = {}, SourceLocation where = SourceLocation::here());

/// Reduces to one row if `dim` is 0, or to one column if it is 1.
MH_API Image reduce(const Image& src, int dim, int rtype, int dtype = -1,
                    SourceLocation where = SourceLocation::here());

/// The sum of all that lies above and to the left of each place: one row and one column larger than the source.
MH_API Image integral(const Image& src, int sdepth = -1, SourceLocation where = SourceLocation::here());
/// The same, and then the same of the squares.
MH_API std::tuple<Image, Image> integral2(const Image& src, int sdepth = -1, int sqdepth = -1,
                                          SourceLocation where = SourceLocation::here());
/// Both of those, and then the sums of the quarter plane that lies above each place, between its two diagonals.
MH_API std::tuple<Image, Image, Image> integral3(const Image& src, int sdepth = -1, int sqdepth = -1,
                                                 SourceLocation where = SourceLocation::here());

}  // namespace mh
