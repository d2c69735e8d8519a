// Corners, edges, local thresholds, distances and templates. The constants equal OpenCV's.
#pragma once

#include "minihalide/image.hpp"

namespace mh {

/// The CV_32F response det(M) - k trace(M)^2, where M sums the gradients' products over a block.
MH_API Image cornerHarris(const Image& src, int blockSize, int ksize, const Scalar& k, int borderType = BORDER_DEFAULT,
                          SourceLocation where = SourceLocation::here());

/// The smaller eigenvalue of the same M, as CV_32F.
MH_API Image cornerMinEigenVal(const Image& src, int blockSize, int ksize = 3, int borderType = BORDER_DEFAULT,
                               SourceLocation where = SourceLocation::here());

/// How adaptiveThreshold weights a block.
enum AdaptiveThresholdTypes : int { ADAPTIVE_THRESH_MEAN_C = 0, ADAPTIVE_THRESH_GAUSSIAN_C = 1 };

/// Compares each pixel with the mean of its block, less `C`.
MH_API Image adaptiveThreshold(const Image& src, const Scalar& maxValue, int adaptiveMethod, int thresholdType,
                               int blockSize, const Scalar& C, SourceLocation where = SourceLocation::here());

/// 255 on the gradient's ridges that pass the lower threshold and are connected to one that passes the higher.
MH_API Image Canny(const Image& image, const Scalar& threshold1, const Scalar& threshold2, int apertureSize = 3,
                   bool L2gradient = false, SourceLocation where = SourceLocation::here());
/// The same, from CV_16S derivatives.
MH_API Image Canny(const Image& dx, const Image& dy, const Scalar& threshold1, const Scalar& threshold2,
                   bool L2gradient = false, SourceLocation where = SourceLocation::here());

/// |dx| + |dy|, the Euclidean distance, and max(|dx|, |dy|).
enum DistanceTypes : int { DIST_L1 = 1, DIST_L2 = 2, DIST_C = 3 };
/// The steps by which DIST_L2 is approximated, if at all.
enum DistanceTransformMasks : int { DIST_MASK_PRECISE = 0, DIST_MASK_3 = 3, DIST_MASK_5 = 5 };

/// The distance from each pixel to the nearest one that is zero.
MH_API Image distanceTransform(const Image& src, int distanceType, int maskSize, int dstType = DEPTH_32F,
                               SourceLocation where = SourceLocation::here());

/// The sum of squared differences, of products, or of products about the means; each also normalised.
enum TemplateMatchModes : int {
    TM_SQDIFF = 0,
    TM_SQDIFF_NORMED = 1,
    TM_CCORR = 2,
    TM_CCORR_NORMED = 3,
    TM_CCOEFF = 4,
    TM_CCOEFF_NORMED = 5,
};

/// The CV_32F score of `templ` at each place where it fits. Each costs the template's area. A CV_8U mask picks
/// pixels of `templ`, and a CV_32F one weights them.
MH_API Image matchTemplate(const Image& image, const Image& templ, int method, const Image& mask = {},
                           SourceLocation where = SourceLocation::here());

}  // namespace mh
