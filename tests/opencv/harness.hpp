// Differential testing against the real OpenCV.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <vector>

#include "minihalide/opencv.hpp"

namespace mh::test {

using Images = std::vector<Image>;
using Mats = std::vector<cv::Mat>;

/// Seeded noise. Integers span their type, with many at its limits; floats lie in [-300, 300].
cv::Mat noise(cv::Size size, int type, int seed = 1);

/// Whether both have one size and type, and no elements further apart than the tolerance. NaN equals only NaN.
testing::AssertionResult same_pixels(const cv::Mat& actual, const cv::Mat& expected, double tolerance = 0);

/// One operation, written twice.
struct Differential {
    /// The cv::Mat type of each input.
    std::vector<int> types;
    std::function<Image(const Images&)> ours;
    std::function<void(const Mats&, cv::Mat&)> theirs;
    /// The largest difference allowed.
    double tolerance = 0;
    /// The same on regions of interest, if that is more.
    double roi_tolerance = 0;
};

/// Compares them on small and odd sizes from 1x1, on regions of interest, and in place. Where OpenCV refuses the
/// arguments, ours must throw too.
testing::AssertionResult matches_opencv(const Differential& operation);

inline constexpr int kDepths[] = {CV_8U, CV_8S, CV_16U, CV_16S, CV_32S, CV_32F, CV_64F};
inline constexpr int kBorders[] = {cv::BORDER_CONSTANT, cv::BORDER_REPLICATE, cv::BORDER_REFLECT, cv::BORDER_WRAP,
                                   cv::BORDER_REFLECT_101};

}  // namespace mh::test
