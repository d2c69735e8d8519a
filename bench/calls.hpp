// A typical call of each of OpenCV's functions, in three forms, for the tests and for `./dev bench ops`.
#pragma once

#include <string>
#include <vector>

#include "minihalide/opencv.hpp"

namespace calls {

/// Two images of one size and type, and what else the calls read.
struct Inputs {
    cv::Mat a, b, mask, weights, map;

    Inputs(const cv::Mat& first, const cv::Mat& second) : a(first), b(second), map(a.size(), CV_32FC2) {
        cv::extractChannel(b, mask, 0);
        mask.convertTo(weights, CV_32F);
        weights = cv::abs(weights);
        mask = mask > cv::mean(mask)[0];
        for (int y = 0; y < a.rows; ++y) {
            for (int x = 0; x < a.cols; ++x) map.at<cv::Point2f>(y, x) = cv::Point2d(x * 0.75 + y / 8.0, y * 0.875);
        }
    }
};

struct Call {
    const char* name;
    /// How far an integer result may be from OpenCV's.
    double tolerance;
    void (*ours)(const Inputs&, cv::Mat&);
    void (*theirs)(const Inputs&, cv::Mat&);
    /// The same over Images; null if it reads more than `a` and `b`.
    mh::Image (*fused)(const mh::Image& a, const mh::Image& b);

    /// Empty if the results agree; floats must within a ten-thousandth of the largest.
    std::string difference(const cv::Mat& actual, const cv::Mat& given) const {
        // OpenCV 5 gives one dimension where OpenCV 4 and we give a column.
        const cv::Mat expected = given.dims == 1 ? cv::Mat(given.cols, 1, given.type(), given.data) : given;
        if (actual.size() != expected.size() || actual.type() != expected.type()) return "another size or type";
        const double allowed = expected.depth() < CV_32F ? tolerance : 1e-4 * cv::norm(expected, cv::NORM_INF);
        const double apart = cv::norm(actual, expected, cv::NORM_INF);
        return apart <= allowed ? "" : std::to_string(apart) + " apart";
    }
};

inline constexpr int kTypes[] = {CV_8UC1, CV_8UC3, CV_16UC1, CV_32FC1};

inline const cv::Mat kSharpen = cv::Mat(cv::Matx33f(0, -1, 0, -1, 5, -1, 0, -1, 0));
inline const cv::Mat kTaps = cv::Mat(cv::Matx<float, 1, 5>(0.125F, 0.25F, 0.25F, 0.25F, 0.125F));
inline const cv::Mat kSquare = cv::Mat::ones(3, 3, CV_8U), kLargeSquare = cv::Mat::ones(101, 101, CV_8U);
inline const cv::Mat kDisc = cv::getStructuringElement(cv::MORPH_ELLIPSE, {5, 5});
inline const cv::Matx33f kSepia(0.13F, 0.53F, 0.27F, 0.17F, 0.69F, 0.35F, 0.19F, 0.77F, 0.39F);
// Multiples of 1/32, at which OpenCV 4 and 5 sample the same places.
inline const cv::Matx23d kAffine(0.875, 0.125, 2, -0.125, 0.875, 3);
inline const cv::Matx33d kPerspective(0.875, 0.125, 2, -0.125, 0.875, 3, 0, 0, 1);
inline const cv::Mat kTable = [] {
    cv::Mat table(1, 256, CV_8U);
    for (int i = 0; i < 256; ++i) table.data[i] = static_cast<uint8_t>(i * i / 255);
    return table;
}();

/// The depth of a derivative.
template <typename A>
int signed_depth(const A& image) {
    return image.depth() == CV_8U ? CV_16S : CV_32F;
}

/// As many rows as make a picture and its chroma at 4:2:0.
inline cv::Mat video(const cv::Mat& image) { return image.rowRange(0, image.rows / 3 * 3); }

/// The middle half, each way.
inline cv::Rect middle(const cv::Mat& image) {
    return {image.cols / 4, image.rows / 4, image.cols / 2, image.rows / 2};
}

/// The steps of cv::dnn::blobFromImage, which is in a module that need not be installed. Like it, they make a new
/// array.
inline void opencv_blob(const Inputs& in, cv::Mat& dst) {
    CV_Assert(in.a.depth() == CV_8U || in.a.depth() == CV_32F);
    cv::Mat image;
    in.a.convertTo(image, CV_32F);
    image -= cv::Scalar(104, 117, 123);
    image *= 1.0 / 255;
    dst = cv::Mat(image.channels() * image.rows, image.cols, CV_32F);
    std::vector<cv::Mat> planes;
    for (int top = 0; top < dst.rows; top += image.rows) planes.push_back(dst.rowRange(top, top + image.rows));
    cv::split(image, planes.data());
}

// In the arguments, `lib` is the library, `a` and `b` are the images, `in` is all the Inputs, and `dst` is the result.
#define MH_ON_ARRAYS(library, ...)                           \
    [](const Inputs& in, cv::Mat& dst) {                     \
        namespace lib = library;                             \
        [[maybe_unused]] const cv::Mat &a = in.a, &b = in.b; \
        __VA_ARGS__;                                         \
    }
#define MH_ON_IMAGES(...) [](const mh::Image& a, [[maybe_unused]] const mh::Image& b) { return __VA_ARGS__; }
#define MH_BOTH(...) MH_ON_ARRAYS(mh, __VA_ARGS__), MH_ON_ARRAYS(cv, __VA_ARGS__)
#define MH_ARRAYS(...) MH_BOTH(__VA_ARGS__), nullptr
#define MH_DST_LAST(f, ...) MH_BOTH(lib::f(__VA_ARGS__, dst)), MH_ON_IMAGES(mh::f(__VA_ARGS__))
#define MH_UNARY(f, ...) MH_BOTH(lib::f(a, dst, __VA_ARGS__)), MH_ON_IMAGES(mh::f(a, __VA_ARGS__))
#define MH_BINARY(f, ...) MH_BOTH(lib::f(a, b, dst, __VA_ARGS__)), MH_ON_IMAGES(mh::f(a, b, __VA_ARGS__))
#define MH_NUMBERS(...) cv::Mat(cv::Scalar(__VA_ARGS__)).copyTo(dst)
// A total that starts at zero, and grows if the call is repeated.
#define MH_TOTAL(...) MH_ARRAYS(if (dst.empty()) dst = cv::Mat::zeros(a.size(), CV_32FC(a.channels())); __VA_ARGS__)

inline const Call kCalls[] = {
    {"add", 0, MH_DST_LAST(add, a, b)},
    {"add/scalar", 0, MH_DST_LAST(add, a, cv::Scalar(10, 20, 30))},
    {"add/mask", 0, MH_ARRAYS(lib::add(a, b, dst, in.mask))},
    {"subtract", 0, MH_DST_LAST(subtract, a, b)},
    {"multiply", 1, MH_BINARY(multiply, 1.0 / 256)},
    {"divide", 1, MH_BINARY(divide, 16)},
    {"absdiff", 0, MH_DST_LAST(absdiff, a, b)},
    {"addWeighted", 1, MH_DST_LAST(addWeighted, a, 0.3, b, 0.7, 2)},
    {"scaleAdd", 1, MH_DST_LAST(scaleAdd, a, 0.3, b)},
    {"min", 0, MH_DST_LAST(min, a, b)},
    {"max", 0, MH_DST_LAST(max, a, b)},
    {"compare", 0, MH_BINARY(compare, cv::CMP_GT)},
    {"inRange", 0, MH_DST_LAST(inRange, a, cv::Scalar(20, 30, 40), cv::Scalar(200, 210, 220))},
    {"bitwise_and", 0, MH_DST_LAST(bitwise_and, a, b)},
    {"bitwise_or", 0, MH_ARRAYS(lib::bitwise_or(a, b, dst))},
    {"bitwise_xor", 0, MH_ARRAYS(CV_Assert(a.depth() != CV_32F); lib::bitwise_xor(a, b, dst))},
    {"bitwise_and/mask", 0, MH_ARRAYS(lib::bitwise_and(a, b, dst, in.mask))},
    {"bitwise_not", 0, MH_DST_LAST(bitwise_not, a)},
    {"convertScaleAbs", 1, MH_UNARY(convertScaleAbs, 0.7, 3)},
    {"convertTo", 0, [](const Inputs& in, cv::Mat& dst) { mh::convertTo(in.a, dst, CV_32F, 0.25); },
     [](const Inputs& in, cv::Mat& dst) { in.a.convertTo(dst, CV_32F, 0.25); },
     MH_ON_IMAGES(mh::convertTo(a, CV_32F, 0.25))},
    {"LUT", 0, MH_ARRAYS(lib::LUT(a, kTable, dst))},
    // On integers, OpenCV 5.0 writes past the end of dst.
    {"sqrt", 0, MH_ARRAYS(CV_Assert(a.depth() == CV_32F); lib::sqrt(a, dst))},
    {"exp", 0, MH_ARRAYS(lib::exp(a, dst))},
    {"log", 0, MH_ARRAYS(lib::log(a, dst))},
    {"pow", 0, MH_ARRAYS(lib::pow(a, 2, dst))},
    {"magnitude", 1, MH_DST_LAST(magnitude, a, b)},
    {"phase", 1, MH_DST_LAST(phase, a, b)},
    {"cartToPolar", 0, MH_ARRAYS(static cv::Mat angle; lib::cartToPolar(a, b, dst, angle))},
    {"polarToCart", 0, MH_ARRAYS(static cv::Mat y; lib::polarToCart(a, b, dst, y, true))},
    {"transform", 1, MH_ARRAYS(lib::transform(a, dst, kSepia))},
    {"accumulate", 0, MH_TOTAL(lib::accumulate(a, dst))},
    {"accumulateSquare", 0, MH_TOTAL(lib::accumulateSquare(a, dst))},
    {"accumulateProduct", 0, MH_TOTAL(lib::accumulateProduct(a, b, dst))},
    {"accumulateWeighted", 0, MH_TOTAL(lib::accumulateWeighted(a, dst, 0.1))},
    {"blendLinear", 1, MH_ARRAYS(lib::blendLinear(a, b, in.weights, in.weights, dst))},

    {"cvtColor/BGR2GRAY", 0, MH_UNARY(cvtColor, cv::COLOR_BGR2GRAY)},
    {"cvtColor/GRAY2BGR", 0, MH_UNARY(cvtColor, cv::COLOR_GRAY2BGR)},
    {"cvtColor/BGR2RGB", 0, MH_ARRAYS(CV_Assert(a.channels() == 3); lib::cvtColor(a, dst, cv::COLOR_BGR2RGB))},
    {"cvtColor/BGR2HSV", 0, MH_UNARY(cvtColor, cv::COLOR_BGR2HSV)},
    {"cvtColor/BGR2YCrCb", 0, MH_UNARY(cvtColor, cv::COLOR_BGR2YCrCb)},
    {"cvtColor/HSV2BGR", 1, MH_UNARY(cvtColor, cv::COLOR_HSV2BGR)},
    {"cvtColor/BGR2HLS", 1, MH_UNARY(cvtColor, cv::COLOR_BGR2HLS)},
    {"cvtColor/BGR2YUV", 0, MH_UNARY(cvtColor, cv::COLOR_BGR2YUV)},
    {"cvtColor/BGR2XYZ", 0, MH_UNARY(cvtColor, cv::COLOR_BGR2XYZ)},
    {"cvtColor/BGR2Lab", 0, MH_ARRAYS(lib::cvtColor(a, dst, cv::COLOR_BGR2Lab))},
    {"cvtColor/BGR2I420", 0, MH_UNARY(cvtColor, cv::COLOR_BGR2YUV_I420)},
    {"cvtColor/NV12", 0, MH_ARRAYS(lib::cvtColor(video(a), dst, cv::COLOR_YUV2BGR_NV12))},
    {"cvtColor/I420", 0, MH_ARRAYS(lib::cvtColor(video(a), dst, cv::COLOR_YUV2BGR_I420))},
    {"cvtColor/YUY2", 0, MH_ARRAYS(CV_Assert(a.channels() == 1); lib::cvtColor(a.reshape(2), dst, cv::COLOR_YUV2BGR_YUY2))},
    {"cvtColor/Bayer", 0, MH_ARRAYS(lib::cvtColor(a, dst, cv::COLOR_BayerBG2BGR))},
    {"split", 0, MH_ARRAYS(static std::vector<cv::Mat> planes; lib::split(a, planes); dst = planes.back())},
    {"merge", 0, MH_ARRAYS(CV_Assert(a.channels() == 1); lib::merge(std::vector<cv::Mat>{a, b, a}, dst))},
    {"extractChannel", 0, MH_UNARY(extractChannel, 1)},
    {"insertChannel", 0, MH_ARRAYS(if (dst.empty()) dst = a.clone(); lib::insertChannel(in.mask, dst, 1))},
    {"mixChannels", 0,
     MH_ARRAYS(dst.create(a.size(), CV_MAKETYPE(a.depth(), 2)); lib::mixChannels(a, dst, {2, 0, 0, 1}))},
    {"flip", 0, MH_UNARY(flip, 1)},
    {"rotate", 0, MH_UNARY(rotate, cv::ROTATE_90_CLOCKWISE)},
    {"transpose", 0, MH_DST_LAST(transpose, a)},
    {"crop", 0, [](const Inputs& in, cv::Mat& dst) { mh::crop(in.a, dst, middle(in.a)); },
     [](const Inputs& in, cv::Mat& dst) { in.a(middle(in.a)).copyTo(dst); }, nullptr},
    {"hconcat", 0, MH_DST_LAST(hconcat, a, b)},
    {"vconcat", 0, MH_DST_LAST(vconcat, a, b)},
    {"copyMakeBorder", 0, MH_UNARY(copyMakeBorder, 1, 2, 3, 4, cv::BORDER_REFLECT)},
    {"copyMakeBorder/wide", 0, MH_UNARY(copyMakeBorder, 8, 8, 48, 48, cv::BORDER_REFLECT_101)},
    {"copyMakeBorder/replicate", 0, MH_UNARY(copyMakeBorder, 8, 8, 48, 48, cv::BORDER_REPLICATE)},
    {"copyMakeBorder/constant", 0, MH_UNARY(copyMakeBorder, 8, 8, 48, 48, cv::BORDER_CONSTANT)},
    {"copyTo", 0, MH_ARRAYS(lib::copyTo(a, dst, in.mask))},
    {"setTo", 0,
     [](const Inputs& in, cv::Mat& dst) {
         mh::setTo(dst.empty() ? dst = in.a.clone() : dst, {1, 2, 3}, in.mask);
     },
     [](const Inputs& in, cv::Mat& dst) {
         (dst.empty() ? dst = in.a.clone() : dst).setTo(cv::Scalar(1, 2, 3), in.mask);
     },
     nullptr},
    {"blobFromImage", 0,
     [](const Inputs& in, cv::Mat& dst) {
         dst = mh::blobFromImage(in.a, 1.0 / 255, {}, {104, 117, 123}).reshape(1, {in.a.channels() * in.a.rows, in.a.cols});
     },
     opencv_blob, nullptr},

    {"GaussianBlur/5", 0, MH_UNARY(GaussianBlur, {5, 5}, 0)},
    {"GaussianBlur/sigma2", 1, MH_UNARY(GaussianBlur, {0, 0}, 2)},
    {"blur/3", 1, MH_UNARY(blur, {3, 3})},
    {"boxFilter/15", 1, MH_UNARY(boxFilter, -1, {15, 15})},
    {"blur/101", 1, MH_ARRAYS(lib::blur(a, dst, {101, 101}))},
    {"medianBlur/3", 0, MH_UNARY(medianBlur, 3)},
    {"medianBlur/5", 0, MH_UNARY(medianBlur, 5)},
    {"medianBlur/31", 0, MH_ARRAYS(lib::medianBlur(a, dst, 31))},
    {"bilateralFilter", 1, MH_UNARY(bilateralFilter, 5, 30, 2)},
    {"filter2D", 0, MH_UNARY(filter2D, -1, kSharpen)},
    {"sepFilter2D", 1, MH_UNARY(sepFilter2D, -1, kTaps, kTaps)},
    {"Sobel", 0, MH_UNARY(Sobel, signed_depth(a), 1, 0)},
    {"Scharr", 0, MH_UNARY(Scharr, signed_depth(a), 0, 1)},
    {"Laplacian", 0, MH_UNARY(Laplacian, signed_depth(a))},
    {"erode", 0, MH_UNARY(erode, kSquare)},
    {"erode/101", 0, MH_ARRAYS(lib::erode(a, dst, kLargeSquare))},
    {"dilate", 0, MH_UNARY(dilate, kDisc)},
    {"morphologyEx", 0, MH_UNARY(morphologyEx, cv::MORPH_OPEN, kSquare)},
    {"pyrDown", 0, MH_DST_LAST(pyrDown, a)},
    {"pyrUp", 0, MH_DST_LAST(pyrUp, a)},

    {"resize/nearest", 0, MH_UNARY(resize, {0, 0}, 0.7, 0.7, cv::INTER_NEAREST)},
    {"resize/linear", 1, MH_UNARY(resize, {0, 0}, 0.7, 0.7, cv::INTER_LINEAR)},
    {"resize/exact", 0, MH_UNARY(resize, {0, 0}, 0.7, 0.7, cv::INTER_LINEAR_EXACT)},
    {"resize/cubic", 1, MH_UNARY(resize, {0, 0}, 0.7, 0.7, cv::INTER_CUBIC)},
    {"resize/area", 1, MH_UNARY(resize, {0, 0}, 0.5, 0.5, cv::INTER_AREA)},
    {"remap", 1, MH_ARRAYS(lib::remap(a, dst, in.map, cv::noArray(), cv::INTER_LINEAR))},
    {"warpAffine", 1, MH_ARRAYS(lib::warpAffine(a, dst, kAffine, a.size(), cv::INTER_LINEAR + cv::WARP_INVERSE_MAP))},
    {"warpPerspective", 1,
     MH_ARRAYS(lib::warpPerspective(a, dst, kPerspective, a.size(), cv::INTER_LINEAR + cv::WARP_INVERSE_MAP))},
    {"cornerHarris", 1, MH_UNARY(cornerHarris, 3, 3, 0.04)},
    {"cornerMinEigenVal", 1, MH_UNARY(cornerMinEigenVal, 3)},
    {"adaptiveThreshold", 0, MH_UNARY(adaptiveThreshold, 255, cv::ADAPTIVE_THRESH_MEAN_C, cv::THRESH_BINARY, 7, 2)},
    {"Canny", 0, MH_UNARY(Canny, 50, 150)},
    {"distanceTransform", 0, MH_ARRAYS(CV_Assert(a.type() == CV_8U); lib::distanceTransform(in.mask, dst, 1, 3))},
    {"distanceTransform/exact", 0, MH_ARRAYS(CV_Assert(a.type() == CV_8U); lib::distanceTransform(in.mask, dst, 2, 0))},
    {"matchTemplate", 0, MH_ARRAYS(lib::matchTemplate(a, b(cv::Rect(0, 0, 8, 8)), dst, cv::TM_CCORR))},

    {"sum", 0, MH_ARRAYS(MH_NUMBERS(lib::sum(a)))},
    {"mean", 0, MH_ARRAYS(MH_NUMBERS(lib::mean(a, in.mask)))},
    {"meanStdDev", 0, MH_ARRAYS(cv::Scalar mean; lib::meanStdDev(a, mean, dst))},
    {"countNonZero", 0, MH_ARRAYS(MH_NUMBERS(lib::countNonZero(a)))},
    {"minMaxLoc", 0,
     MH_ARRAYS(double low = 0; cv::Point top; lib::minMaxLoc(a, &low, nullptr, nullptr, &top);
               MH_NUMBERS(low, top.x, top.y))},
    {"norm", 0, MH_ARRAYS(MH_NUMBERS(lib::norm(a)))},
    {"norm/difference", 0, MH_ARRAYS(MH_NUMBERS(lib::norm(a, b, cv::NORM_L1)))},
    {"normalize", 1, MH_UNARY(normalize, 0, 200, cv::NORM_MINMAX)},
    {"reduce/rows", 0, MH_ARRAYS(lib::reduce(a, dst, 0, cv::REDUCE_SUM, CV_32F))},
    {"reduce/columns", 0, MH_ARRAYS(lib::reduce(a, dst, 1, cv::REDUCE_MAX))},
    {"integral", 0, MH_DST_LAST(integral, a)},
    {"calcHist", 0, MH_ARRAYS(lib::calcHist(std::vector<cv::Mat>{a}, {0}, cv::noArray(), dst, {256}, {0, 256}))},
    {"equalizeHist", 0, MH_DST_LAST(equalizeHist, a)},
    {"CLAHE", 1, [](const Inputs& in, cv::Mat& dst) { mh::CLAHE(in.a, dst); },
     [](const Inputs& in, cv::Mat& dst) { cv::createCLAHE()->apply(in.a, dst); }, nullptr},
    {"threshold", 0, MH_UNARY(threshold, 100, 200, cv::THRESH_BINARY)},
    {"threshold/otsu", 0, MH_UNARY(threshold, 0, 255, cv::THRESH_OTSU)},
};

#undef MH_TOTAL
#undef MH_NUMBERS
#undef MH_BINARY
#undef MH_UNARY
#undef MH_DST_LAST
#undef MH_ARRAYS
#undef MH_BOTH
#undef MH_ON_IMAGES
#undef MH_ON_ARRAYS

/// An 8-bit image at another depth: over 15 bits, or as floats that suit `exp`, `log` and `divide`.
inline cv::Mat at_depth(const cv::Mat& bytes, int depth) {
    cv::Mat result;
    bytes.convertTo(result, depth, depth == CV_16U ? 127 : depth == CV_32F ? 0.25 : 1, depth == CV_32F ? 1 : 0);
    return result;
}

/// Runs OpenCV's form, and tells whether it takes such inputs.
inline bool opencv_accepts(const Call& call, const Inputs& in, cv::Mat& result) {
    try {
        call.theirs(in, result);
        return true;
    } catch (const cv::Exception&) {
        return false;
    }
}

}  // namespace calls
