// The photograph that the pipelines are timed on.
#pragma once

#include <opencv2/core.hpp>

#include "bench/headline/side.hpp"

namespace headline {

/// In BGR, enlarged to that size.
cv::Mat photo(cv::Size size);

/// A view of a continuous matrix of bytes or floats.
inline Picture picture_of(const cv::Mat& mat) {
    return {mat.data, mat.cols, mat.rows, mat.channels(), mat.depth() == CV_32F};
}

}  // namespace headline
