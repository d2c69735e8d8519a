// What the benchmarks and the demo share.
#pragma once

#include <fstream>
#include <opencv2/imgcodecs.hpp>
#include <stdexcept>
#include <string>

#include "bench/timing.hpp"

namespace bench {

/// An 8-bit BGR image. Throws, saying why, if there is none at that path.
inline cv::Mat read_photo(const std::string& path) {
    if (!std::ifstream(path)) throw std::runtime_error("cannot open the photo '" + path + "'.");
    cv::Mat photo = cv::imread(path, cv::IMREAD_COLOR);
    if (photo.empty()) throw std::runtime_error("'" + path + "' is not an image that OpenCV can read.");
    return photo;
}

inline bool same_pixels(const cv::Mat& a, const cv::Mat& b) {
    return a.size() == b.size() && a.type() == b.type() && cv::norm(a, b, cv::NORM_INF) == 0;
}

}  // namespace bench
