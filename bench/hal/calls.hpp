// Typical calls of the families that the HAL serves, whether it serves them or not. This is plain OpenCV.
#pragma once

#include <opencv2/imgproc.hpp>
#include <vector>

namespace bench {

/// The images of one size.
struct Frames {
    cv::Mat colour, other_colour, gray, other_gray, real, other_real, shorts, video, packed;
    std::vector<cv::Mat> planes;
    cv::Mat out;

    explicit Frames(cv::Mat picture) : colour(std::move(picture)) {
        cv::flip(colour, other_colour, -1);
        cv::split(colour, planes);
        gray = planes[1].clone();
        cv::flip(gray, other_gray, -1);
        gray.convertTo(real, CV_32F, 1 / 255.0);
        other_gray.convertTo(other_real, CV_32F, 1 / 255.0, 1);
        gray.convertTo(shorts, CV_16U, 257);
        cv::cvtColor(colour, video, cv::COLOR_BGR2YUV_I420);
        cv::merge(planes.data(), 2, packed);
    }
};

/// One call. Those of the family "other" are in no mean.
struct OpenCvCall {
    const char *family, *name;
    void (*run)(Frames&);
};

inline const cv::Matx33f kSharpen(0, -1, 0, -1, 5, -1, 0, -1, 0);
inline const cv::Matx13f kDifference(-1, 0, 1), kBinomial(1, 2, 1);
inline const cv::Mat kSquare = cv::getStructuringElement(cv::MORPH_RECT, {15, 15});
inline const cv::Mat kDisc = cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 5});

#define CALL(family, name, ...)                      \
    {                                                \
        family, name, [](Frames& f) { __VA_ARGS__; } \
    }
inline const OpenCvCall kOpenCvCalls[] = {
    CALL("arithmetic", "add 8UC3", cv::add(f.colour, f.other_colour, f.out)),
    CALL("arithmetic", "add 32F", cv::add(f.real, f.other_real, f.out)),
    CALL("arithmetic", "add a scalar 8UC3", cv::add(f.colour, cv::Scalar(1, 2, 3), f.out)),
    CALL("arithmetic", "absdiff 8U", cv::absdiff(f.gray, f.other_gray, f.out)),
    CALL("arithmetic", "max 16U", cv::max(f.shorts, f.shorts, f.out)),
    CALL("arithmetic", "bitwise_and 8U", cv::bitwise_and(f.gray, f.other_gray, f.out)),
    CALL("arithmetic", "compare 8U", cv::compare(f.gray, f.other_gray, f.out, cv::CMP_GT)),
    CALL("arithmetic", "multiply by 1/255 8UC3", cv::multiply(f.colour, f.other_colour, f.out, 1 / 255.0)),
    CALL("arithmetic", "divide 8U", cv::divide(f.gray, f.other_gray, f.out, 255)),
    CALL("arithmetic", "addWeighted by halves 8UC3", cv::addWeighted(f.colour, 0.5, f.other_colour, 0.5, 0, f.out)),
    CALL("arithmetic", "addWeighted 8UC3", cv::addWeighted(f.colour, 0.7, f.other_colour, 0.3, 0, f.out)),
    CALL("colour", "BGR2GRAY", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2GRAY)),
    CALL("colour", "BGR2RGB", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2RGB)),
    CALL("colour", "BGR2BGRA", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2BGRA)),
    CALL("colour", "GRAY2BGR", cv::cvtColor(f.gray, f.out, cv::COLOR_GRAY2BGR)),
    CALL("colour", "BGR2YCrCb", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2YCrCb)),
    CALL("colour", "YCrCb2BGR", cv::cvtColor(f.colour, f.out, cv::COLOR_YCrCb2BGR)),
    CALL("colour", "BGR2HSV", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2HSV)),
    CALL("colour", "HSV2BGR", cv::cvtColor(f.colour, f.out, cv::COLOR_HSV2BGR)),
    CALL("colour", "BGR2Lab", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2Lab)),
    CALL("colour", "NV12 to BGR", cv::cvtColor(f.video, f.out, cv::COLOR_YUV2BGR_NV12)),
    CALL("colour", "I420 to BGR", cv::cvtColor(f.video, f.out, cv::COLOR_YUV2BGR_I420)),
    CALL("colour", "YUY2 to BGR", cv::cvtColor(f.packed, f.out, cv::COLOR_YUV2BGR_YUY2)),
    CALL("colour", "BGR to I420", cv::cvtColor(f.colour, f.out, cv::COLOR_BGR2YUV_I420)),
    CALL("filters", "blur 3x3 8UC3", cv::blur(f.colour, f.out, {3, 3})),
    CALL("filters", "blur 15x15 8U", cv::blur(f.gray, f.out, {15, 15})),
    CALL("filters", "GaussianBlur 5x5 8UC3", cv::GaussianBlur(f.colour, f.out, {5, 5}, 0)),
    CALL("filters", "GaussianBlur 7x7 32F", cv::GaussianBlur(f.real, f.out, {7, 7}, 1.5)),
    CALL("filters", "Sobel 8U to 16S", cv::Sobel(f.gray, f.out, CV_16S, 1, 0)),
    CALL("filters", "Scharr 8U to 32F", cv::Scharr(f.gray, f.out, CV_32F, 0, 1)),
    CALL("filters", "Laplacian 8U to 16S", cv::Laplacian(f.gray, f.out, CV_16S)),
    CALL("filters", "filter2D 3x3 8UC3", cv::filter2D(f.colour, f.out, -1, kSharpen)),
    CALL("filters", "sepFilter2D 8U to 16S", cv::sepFilter2D(f.gray, f.out, CV_16S, kBinomial, kDifference)),
    CALL("filters", "medianBlur 3 8UC3", cv::medianBlur(f.colour, f.out, 3)),
    CALL("filters", "medianBlur 5 8U", cv::medianBlur(f.gray, f.out, 5)),
    CALL("morphology", "erode 3x3 8U", cv::erode(f.gray, f.out, cv::Mat())),
    CALL("morphology", "dilate 3x3 8UC3", cv::dilate(f.colour, f.out, cv::Mat())),
    CALL("morphology", "dilate 15x15 8U", cv::dilate(f.gray, f.out, kSquare)),
    CALL("morphology", "erode by a disc 32F", cv::erode(f.real, f.out, kDisc)),
    CALL("morphology", "open by a disc 8U", cv::morphologyEx(f.gray, f.out, cv::MORPH_OPEN, kDisc)),
    CALL("resize", "linear to 0.6 8UC3", cv::resize(f.colour, f.out, {}, 0.6, 0.6)),
    CALL("resize", "linear to 1.5 8U", cv::resize(f.gray, f.out, {}, 1.5, 1.5)),
    CALL("resize", "nearest to 0.6 8UC3", cv::resize(f.colour, f.out, {}, 0.6, 0.6, cv::INTER_NEAREST)),
    CALL("resize", "area to 0.5 8UC3", cv::resize(f.colour, f.out, {}, 0.5, 0.5, cv::INTER_AREA)),
    CALL("resize", "area to 0.25 8U", cv::resize(f.gray, f.out, {}, 0.25, 0.25, cv::INTER_AREA)),
    CALL("resize", "cubic to 1.5 8U", cv::resize(f.gray, f.out, {}, 1.5, 1.5, cv::INTER_CUBIC)),
    CALL("pyramids", "pyrDown 8U", cv::pyrDown(f.gray, f.out)),
    CALL("pyramids", "pyrDown 8UC3", cv::pyrDown(f.colour, f.out)),
    CALL("pyramids", "pyrUp 8U", cv::pyrUp(f.gray, f.out)),
    CALL("threshold", "binary 8U", cv::threshold(f.gray, f.out, 100, 255, cv::THRESH_BINARY)),
    CALL("threshold", "truncate 32F", cv::threshold(f.real, f.out, 0.5, 0, cv::THRESH_TRUNC)),
    CALL("threshold", "adaptive mean",
         cv::adaptiveThreshold(f.gray, f.out, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 11, 2)),
    CALL("other", "split 8UC3", cv::split(f.colour, f.planes)),
    CALL("other", "merge 8UC3", cv::merge(f.planes, f.out)),
    CALL("other", "sqrt 32F", cv::sqrt(f.real, f.out)),
    CALL("other", "magnitude 32F", cv::magnitude(f.real, f.other_real, f.out)),
    CALL("other", "phase 32F", cv::phase(f.real, f.other_real, f.out)),
    CALL("other", "minMaxLoc 8U", cv::Point place; cv::minMaxLoc(f.gray, nullptr, nullptr, nullptr, &place)),
    CALL("other", "integral 8U", cv::integral(f.gray, f.out)),
    CALL("other", "Canny", cv::Canny(f.gray, f.out, 50, 150)),
};
#undef CALL

}  // namespace bench
