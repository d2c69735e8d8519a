// One edge detector, written for minihalide and for OpenCV.
#pragma once

#include <minihalide/opencv.hpp>
#include <opencv2/imgproc.hpp>

/// White where the gradient of a blurred BGR image is stronger than `level`. It runs as one pass.
inline auto make_edges() {
    return mh::Kernel([](mh::Image bgr, mh::Param<int> level) {
        mh::Image g = GaussianBlur(cvtColor(bgr, cv::COLOR_BGR2GRAY), {5, 5}, 0);
        mh::Image m = convertScaleAbs(Sobel(g, CV_16S, 1, 0)) + convertScaleAbs(Sobel(g, CV_16S, 0, 1));
        return threshold(m, level, 255, cv::THRESH_BINARY);
    });
}

/// The same calls made one by one. It keeps its temporaries, so that repeating it allocates nothing.
class OpenCvEdges {
public:
    void operator()(const cv::Mat& bgr, int level, cv::Mat& mask) {
        cv::cvtColor(bgr, gray_, cv::COLOR_BGR2GRAY);
        cv::GaussianBlur(gray_, blurred_, {5, 5}, 0);
        cv::Sobel(blurred_, gradient_, CV_16S, 1, 0);
        cv::convertScaleAbs(gradient_, mask);
        cv::Sobel(blurred_, gradient_, CV_16S, 0, 1);
        cv::convertScaleAbs(gradient_, gray_);
        cv::add(mask, gray_, mask);
        cv::threshold(mask, mask, level, 255, cv::THRESH_BINARY);
    }

private:
    cv::Mat gray_, blurred_, gradient_;
};
