// OpenCV's functions with OpenCV's own signatures, each run at once by a cached kernel. The headers in imgproc/ say
// what they compute. They are templates so that a program compiles only those that it calls.
#pragma once

#include "minihalide/imgproc.hpp"
#include "minihalide/opencv/at_once.hpp"

namespace mh {
namespace at_once {

/// `run` with one output.
template <typename... Rest>
void run_into(cv::OutputArray output, SourceLocation where, const Rest&... rest) {
    run(where, Outputs{&output}, rest...);
}

/// `run` with so many outputs.
template <typename Array, typename... Rest>
void run_into_each(Array* first, size_t count, SourceLocation where, const Rest&... rest) {
    const std::vector<cv::_OutputArray> arrays(first, first + count);
    std::vector<const cv::_OutputArray*> outputs(count);
    for (size_t i = 0; i < count; ++i) outputs[i] = &arrays[i];
    run(where, outputs, rest...);
}

/// What shows outside a mask: `dst`, unless it is about to be replaced for its size.
inline cv::InputArray kept(cv::InputArray dst, cv::InputArray mask) {
    if (mask.empty() || dst.size() != mask.size()) return cv::noArray();
    return dst;
}

/// `result` inside the mask, and `old` outside it if that has the same type.
inline Image over(const Image& old, const Image& mask, const Image& result) {
    const bool fits = old.defined() && old.depth() == result.depth() && old.channels() == result.channels();
    return fits ? copyTo(result, old, mask, {}) : result;
}

/// What shows through a warp whose result has this size: `dst` under BORDER_TRANSPARENT, unless it is to be replaced.
inline Optional behind(cv::InputArray dst, cv::InputArray src, cv::Size size, int border) {
    const bool shows =
        border == BORDER_TRANSPARENT && dst.type() == src.type() && dst.size() == (size.empty() ? src.size() : size);
    return {shows ? dst : cv::noArray()};
}

/// A list that OpenCV takes as a pointer, which may be null, and a count.
template <typename T>
std::vector<T> vector_of(const T* first, int64_t count) {
    return first && count > 0 ? std::vector<T>(first, first + count) : std::vector<T>();
}

/// OpenCV takes a whole type wherever it wants a depth.
inline int depth_in(int type) { return type < 0 ? -1 : CV_MAT_DEPTH(type); }

/// Room for one CV_64F pixel. Up to four channels lie in a cv::Scalar, which saves allocating them.
struct Channels {
    cv::Scalar values;
    cv::Mat pixel;

    explicit Channels(int count) : pixel(count > 4 ? cv::Mat() : cv::Mat(1, 1, CV_64FC(count), values.val)) {}
    Channels(const Channels&) = delete;
    Channels& operator=(const Channels&) = delete;

    /// Writes them as a column, which a cv::Scalar pads with zeros.
    void write(cv::OutputArray column) const {
        if (!column.needed()) return;
        const int count = pixel.channels();
        if (!column.fixedSize() || column.type() != CV_64F || static_cast<int>(column.total()) < count)
            column.create(count, 1, CV_64F);
        cv::Mat room = column.getMat();
        for (int i = 0; i < static_cast<int>(room.total()); ++i)
            room.at<double>(i) = i < count ? pixel.ptr<double>()[i] : 0;
    }
};

}  // namespace at_once

#define MH_WHERE SourceLocation where = SourceLocation::here()
#define MH_FORMULA(name) [](const auto&... symbols) { return name(symbols..., SourceLocation()); }
#define MH_RUN(name, ...)    \
    using namespace at_once; \
    run_into(dst, where, MH_FORMULA(name), __VA_ARGS__)
#define MH_RUN_MASKED(name, ...)                                                             \
    using namespace at_once;                                                                 \
    const auto formula = [](const Image& old, const Image& chosen, const auto&... symbols) { \
        return over(old, chosen, name(symbols..., SourceLocation()));                        \
    };                                                                                       \
    run_into(dst, where, formula, Optional{kept(dst, mask)}, Optional{mask}, __VA_ARGS__)
#define MH_RUN_WARP(name, size, ...)                                                                                \
    using namespace at_once;                                                                                        \
    const auto formula = [](const Image& old, const Scalar& value, const auto&... symbols) {                        \
        return name(symbols..., old.defined() ? ImageOperand(old, {}) : ImageOperand(value, {}), SourceLocation()); \
    };                                                                                                              \
    run_into(dst, where, formula, behind(dst, src, size, borderMode), PerChannel{borderValue, src.channels(), 0},   \
             __VA_ARGS__)

// Arithmetic and logic

template <typename = void>
void add(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, cv::InputArray mask = cv::noArray(),
         int dtype = -1, MH_WHERE) {
    MH_RUN_MASKED(add, beside(src1, src2), beside(src2, src1), Optional{mask}, depth_in(dtype));
}

template <typename = void>
void subtract(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, cv::InputArray mask = cv::noArray(),
              int dtype = -1, MH_WHERE) {
    MH_RUN_MASKED(subtract, beside(src1, src2), beside(src2, src1), Optional{mask}, depth_in(dtype));
}

template <typename = void>
void multiply(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, double scale = 1, int dtype = -1,
              MH_WHERE) {
    MH_RUN(multiply, beside(src1, src2), beside(src2, src1), Number{scale, 1}, depth_in(dtype));
}

template <typename = void>
void divide(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, double scale = 1, int dtype = -1, MH_WHERE) {
    MH_RUN(divide, beside(src1, src2), beside(src2, src1), Number{scale, 1}, depth_in(dtype));
}

template <typename = void>
void divide(double scale, cv::InputArray src2, cv::OutputArray dst, int dtype = -1, MH_WHERE) {
    divide(cv::_InputArray(scale), src2, dst, 1, dtype, where);
}

template <typename = void>
void absdiff(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(absdiff, beside(src1, src2), beside(src2, src1));
}

template <typename = void>
void addWeighted(cv::InputArray src1, double alpha, cv::InputArray src2, double beta, double gamma, cv::OutputArray dst,
                 int dtype = -1, MH_WHERE) {
    MH_RUN(addWeighted, src1, Number{alpha}, src2, Number{beta}, Number{gamma, 0}, depth_in(dtype));
}

template <typename = void>
void scaleAdd(cv::InputArray src1, double alpha, cv::InputArray src2, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(scaleAdd, src1, Number{alpha}, src2);
}

template <typename = void>
void min(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, MH_WHERE) {
    using namespace at_once;
    const bool swaps = is_scalar(src1, src2);
    MH_RUN(min, swaps ? src2 : src1, swaps ? beside(src1, src2) : beside(src2, src1));
}

template <typename = void>
void max(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, MH_WHERE) {
    using namespace at_once;
    const bool swaps = is_scalar(src1, src2);
    MH_RUN(max, swaps ? src2 : src1, swaps ? beside(src1, src2) : beside(src2, src1));
}

template <typename = void>
void compare(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, int cmpop, MH_WHERE) {
    MH_RUN(compare, Side{src1, is_scalar(src1, src2) ? 1 : 0}, Side{src2, is_scalar(src2, src1) ? 1 : 0}, cmpop);
}

template <typename = void>
void inRange(cv::InputArray src, cv::InputArray lowerb, cv::InputArray upperb, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(inRange, src, beside(lowerb, src), beside(upperb, src));
}

template <typename = void>
void bitwise_and(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, cv::InputArray mask = cv::noArray(),
                 MH_WHERE) {
    MH_RUN_MASKED(bitwise_and, beside(src1, src2), beside(src2, src1), Optional{mask});
}

template <typename = void>
void bitwise_or(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, cv::InputArray mask = cv::noArray(),
                MH_WHERE) {
    MH_RUN_MASKED(bitwise_or, beside(src1, src2), beside(src2, src1), Optional{mask});
}

template <typename = void>
void bitwise_xor(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, cv::InputArray mask = cv::noArray(),
                 MH_WHERE) {
    MH_RUN_MASKED(bitwise_xor, beside(src1, src2), beside(src2, src1), Optional{mask});
}

template <typename = void>
void bitwise_not(cv::InputArray src, cv::OutputArray dst, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN_MASKED(bitwise_not, src, Optional{mask});
}

template <typename = void>
void convertScaleAbs(cv::InputArray src, cv::OutputArray dst, double alpha = 1, double beta = 0, MH_WHERE) {
    MH_RUN(convertScaleAbs, src, Number{alpha, 1}, Number{beta, 0});
}

/// src.convertTo(dst, rtype, alpha, beta).
template <typename = void>
void convertTo(cv::InputArray src, cv::OutputArray dst, int rtype, double alpha = 1, double beta = 0, MH_WHERE) {
    MH_RUN(convertTo, src, depth_in(rtype), Number{alpha, 1}, Number{beta, 0});
}

template <typename = void>
void LUT(cv::InputArray src, cv::InputArray lut, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(LUT, src, lut);
}

template <typename = void>
void sqrt(cv::InputArray src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(sqrt, src);
}

template <typename = void>
void exp(cv::InputArray src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(exp, src);
}

template <typename = void>
void log(cv::InputArray src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(log, src);
}

template <typename = void>
void pow(cv::InputArray src, double power, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(pow, src, power);
}

template <typename = void>
void magnitude(cv::InputArray x, cv::InputArray y, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(magnitude, x, y);
}

template <typename = void>
void phase(cv::InputArray x, cv::InputArray y, cv::OutputArray dst, bool angleInDegrees = false, MH_WHERE) {
    MH_RUN(phase, x, y, angleInDegrees);
}

template <typename = void>
void cartToPolar(cv::InputArray x, cv::InputArray y, cv::OutputArray magnitude, cv::OutputArray angle,
                 bool angleInDegrees = false, MH_WHERE) {
    using namespace at_once;
    run(where, Outputs{&magnitude, &angle}, MH_FORMULA(cartToPolar), x, y, angleInDegrees);
}

template <typename = void>
void polarToCart(cv::InputArray magnitude, cv::InputArray angle, cv::OutputArray x, cv::OutputArray y,
                 bool angleInDegrees = false, MH_WHERE) {
    using namespace at_once;
    run(where, Outputs{&x, &y}, MH_FORMULA(polarToCart), Optional{magnitude}, angle, angleInDegrees);
}

template <typename = void>
void transform(cv::InputArray src, cv::OutputArray dst, cv::InputArray m, MH_WHERE) {
    MH_RUN(transform, src, Rows{m});
}

template <typename = void>
void accumulate(cv::InputArray src, cv::InputOutputArray dst, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN(accumulate, src, dst, Optional{mask});
}

template <typename = void>
void accumulateSquare(cv::InputArray src, cv::InputOutputArray dst, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN(accumulateSquare, src, dst, Optional{mask});
}

template <typename = void>
void accumulateProduct(cv::InputArray src1, cv::InputArray src2, cv::InputOutputArray dst,
                       cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN(accumulateProduct, src1, src2, dst, Optional{mask});
}

template <typename = void>
void accumulateWeighted(cv::InputArray src, cv::InputOutputArray dst, double alpha, cv::InputArray mask = cv::noArray(),
                        MH_WHERE) {
    MH_RUN(accumulateWeighted, src, dst, Number{alpha}, Optional{mask});
}

template <typename = void>
void blendLinear(cv::InputArray src1, cv::InputArray src2, cv::InputArray weights1, cv::InputArray weights2,
                 cv::OutputArray dst, MH_WHERE) {
    MH_RUN(blendLinear, src1, src2, weights1, weights2);
}

// Colour and layout

template <typename = void>
void cvtColor(cv::InputArray src, cv::OutputArray dst, int code, int dstCn = 0, MH_WHERE) {
    MH_RUN(cvtColor, src, code, dstCn);
}

template <typename = void>
void split(cv::InputArray src, cv::Mat* mvbegin, MH_WHERE) {
    using namespace at_once;
    run_into_each(mvbegin, src.channels(), where, MH_FORMULA(split), src);
}

template <typename = void>
void split(cv::InputArray src, std::vector<cv::Mat>& mv, MH_WHERE) {
    const cv::Mat whole = src.getMat();
    mv.resize(whole.channels());
    split(whole, mv.data(), where);
}

template <typename = void>
void split(cv::InputArray src, std::vector<cv::UMat>& mv, MH_WHERE) {
    using namespace at_once;
    const cv::UMat whole = src.getUMat();
    mv.resize(whole.channels());
    run_into_each(mv.data(), mv.size(), where, MH_FORMULA(split), cv::_InputArray(whole));
}

template <typename = void>
void merge(cv::InputArrayOfArrays mv, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(merge, Several{mv});
}

template <typename = void>
void merge(const cv::Mat* mv, size_t count, cv::OutputArray dst, MH_WHERE) {
    merge(at_once::vector_of(mv, count), dst, where);
}

template <typename = void>
void extractChannel(cv::InputArray src, cv::OutputArray dst, int coi, MH_WHERE) {
    MH_RUN(extractChannel, src, coi);
}

template <typename = void>
void insertChannel(cv::InputArray src, cv::InputOutputArray dst, int coi, MH_WHERE) {
    MH_RUN(insertChannel, src, dst, coi);
}

template <typename = void>
void flip(cv::InputArray src, cv::OutputArray dst, int flipCode, MH_WHERE) {
    MH_RUN(flip, src, flipCode);
}

template <typename = void>
void rotate(cv::InputArray src, cv::OutputArray dst, int rotateCode, MH_WHERE) {
    MH_RUN(rotate, src, rotateCode);
}

template <typename = void>
void transpose(cv::InputArray src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(transpose, src);
}

/// src(roi).copyTo(dst).
template <typename = void>
void crop(cv::InputArray src, cv::OutputArray dst, cv::Rect roi, MH_WHERE) {
    using namespace at_once;
    const auto formula = [](const Image& image, const auto&... numbers) { return crop(image, Rect(numbers...), {}); };
    run_into(dst, where, formula, src, Whole{roi.x}, Whole{roi.y}, Whole{roi.width}, Whole{roi.height});
}

template <typename = void>
void hconcat(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(hconcat, src1, src2);
}

template <typename = void>
void hconcat(cv::InputArrayOfArrays src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(hconcat, Several{src});
}

template <typename = void>
void hconcat(const cv::Mat* src, size_t count, cv::OutputArray dst, MH_WHERE) {
    hconcat(at_once::vector_of(src, count), dst, where);
}

template <typename = void>
void vconcat(cv::InputArray src1, cv::InputArray src2, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(vconcat, src1, src2);
}

template <typename = void>
void vconcat(cv::InputArrayOfArrays src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(vconcat, Several{src});
}

template <typename = void>
void vconcat(const cv::Mat* src, size_t count, cv::OutputArray dst, MH_WHERE) {
    vconcat(at_once::vector_of(src, count), dst, where);
}

template <typename = void>
void copyMakeBorder(cv::InputArray src, cv::OutputArray dst, int top, int bottom, int left, int right, int borderType,
                    const cv::Scalar& value = {}, MH_WHERE) {
    MH_RUN(copyMakeBorder, src, Whole{top}, Whole{bottom}, Whole{left}, Whole{right}, borderType,
           PerChannel{value, src.channels(), 0});
}

template <typename = void>
void copyTo(cv::InputArray src, cv::OutputArray dst, cv::InputArray mask, MH_WHERE) {
    MH_RUN(copyTo, src, Optional{dst.type() == src.type() ? kept(dst, mask) : cv::noArray()}, Optional{mask});
}

/// dst.setTo(value, mask).
template <typename = void>
void setTo(cv::InputOutputArray dst, const cv::Scalar& value, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN(setTo, dst, PerChannel{value, dst.channels()}, Optional{mask});
}

template <typename = void>
void mixChannels(cv::InputArrayOfArrays src, cv::InputOutputArrayOfArrays dst, const std::vector<int>& fromTo,
                 MH_WHERE) {
    using namespace at_once;
    std::vector<cv::Mat> mats = listed(dst);
    run_into_each(mats.data(), mats.size(), where, MH_FORMULA(mixChannels), Several{src}, Several{dst}, fromTo);
}

template <typename = void>
void mixChannels(const cv::Mat* src, size_t nsrcs, cv::Mat* dst, size_t ndsts, const int* fromTo, size_t npairs,
                 MH_WHERE) {
    using namespace at_once;
    mixChannels(cv::_InputArray(vector_of(src, nsrcs)), cv::_InputOutputArray(vector_of(dst, ndsts)),
                vector_of(fromTo, 2 * npairs), where);
}

/// A cv::Mat converts to any std::vector, so without this two of them would choose the overload for Images.
template <typename = void>
void mixChannels(const cv::Mat& src, const cv::Mat& dst, const std::vector<int>& fromTo, MH_WHERE) {
    mixChannels(cv::_InputArray(src), cv::_InputOutputArray(dst), fromTo, where);
}

/// cv::dnn::blobFromImage: an array of 1 x channels x height x width.
template <typename = void>
cv::Mat blobFromImage(cv::InputArray image, double scalefactor = 1, const cv::Size& size = {},
                      const cv::Scalar& mean = {}, bool swapRB = false, bool crop = false, int ddepth = CV_32F,
                      MH_WHERE) {
    cv::Mat dst;
    const int channels = image.channels();
    MH_RUN(blobFromImage, image, Number{scalefactor, 1}, Extent{size}, PerChannel{mean, channels, 0}, swapRB, crop,
           ddepth);
    return dst.reshape(1, std::vector<int>{1, channels, dst.rows / channels, dst.cols});
}

// Filters

template <typename = void>
void GaussianBlur(cv::InputArray src, cv::OutputArray dst, cv::Size ksize, double sigmaX, double sigmaY = 0,
                  int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(GaussianBlur, src, ksize, sigmaX, sigmaY, borderType);
}

template <typename = void>
void blur(cv::InputArray src, cv::OutputArray dst, cv::Size ksize, cv::Point anchor = {-1, -1},
          int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(blur, src, ksize, anchor, borderType);
}

template <typename = void>
void boxFilter(cv::InputArray src, cv::OutputArray dst, int ddepth, cv::Size ksize, cv::Point anchor = {-1, -1},
               bool normalize = true, int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(boxFilter, src, depth_in(ddepth), ksize, anchor, normalize, borderType);
}

template <typename = void>
void medianBlur(cv::InputArray src, cv::OutputArray dst, int ksize, MH_WHERE) {
    MH_RUN(medianBlur, src, ksize);
}

template <typename = void>
void bilateralFilter(cv::InputArray src, cv::OutputArray dst, int d, double sigmaColor, double sigmaSpace,
                     int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(bilateralFilter, src, d, Number{sigmaColor}, sigmaSpace, borderType);
}

template <typename = void>
void filter2D(cv::InputArray src, cv::OutputArray dst, int ddepth, cv::InputArray kernel, cv::Point anchor = {-1, -1},
              double delta = 0, int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(filter2D, src, depth_in(ddepth), Weights{kernel}, anchor, Number{delta, 0}, borderType);
}

template <typename = void>
void sepFilter2D(cv::InputArray src, cv::OutputArray dst, int ddepth, cv::InputArray kernelX, cv::InputArray kernelY,
                 cv::Point anchor = {-1, -1}, double delta = 0, int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(sepFilter2D, src, depth_in(ddepth), Weights{kernelX}, Weights{kernelY}, anchor, Number{delta, 0},
           borderType);
}

template <typename = void>
void Sobel(cv::InputArray src, cv::OutputArray dst, int ddepth, int dx, int dy, int ksize = 3, double scale = 1,
           double delta = 0, int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(Sobel, src, depth_in(ddepth), dx, dy, ksize, Number{scale, 1}, Number{delta, 0}, borderType);
}

template <typename = void>
void Scharr(cv::InputArray src, cv::OutputArray dst, int ddepth, int dx, int dy, double scale = 1, double delta = 0,
            int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(Scharr, src, depth_in(ddepth), dx, dy, Number{scale, 1}, Number{delta, 0}, borderType);
}

template <typename = void>
void Laplacian(cv::InputArray src, cv::OutputArray dst, int ddepth, int ksize = 1, double scale = 1, double delta = 0,
               int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(Laplacian, src, depth_in(ddepth), ksize, Number{scale, 1}, Number{delta, 0}, borderType);
}

template <typename = void>
void erode(cv::InputArray src, cv::OutputArray dst, cv::InputArray kernel, cv::Point anchor = {-1, -1},
           int iterations = 1, int borderType = BORDER_CONSTANT,
           const cv::Scalar& borderValue = cv::Scalar::all(DBL_MAX), MH_WHERE) {
    MH_RUN(erode, src, Weights{kernel}, anchor, iterations, borderType,
           PerChannel{borderValue, src.channels(), DBL_MAX});
}

template <typename = void>
void dilate(cv::InputArray src, cv::OutputArray dst, cv::InputArray kernel, cv::Point anchor = {-1, -1},
            int iterations = 1, int borderType = BORDER_CONSTANT,
            const cv::Scalar& borderValue = cv::Scalar::all(DBL_MAX), MH_WHERE) {
    MH_RUN(dilate, src, Weights{kernel}, anchor, iterations, borderType,
           PerChannel{borderValue, src.channels(), DBL_MAX});
}

template <typename = void>
void morphologyEx(cv::InputArray src, cv::OutputArray dst, int op, cv::InputArray kernel, cv::Point anchor = {-1, -1},
                  int iterations = 1, int borderType = BORDER_CONSTANT,
                  const cv::Scalar& borderValue = cv::Scalar::all(DBL_MAX), MH_WHERE) {
    MH_RUN(morphologyEx, src, op, Weights{kernel}, anchor, iterations, borderType,
           PerChannel{borderValue, src.channels(), DBL_MAX});
}

template <typename = void>
void pyrDown(cv::InputArray src, cv::OutputArray dst, const cv::Size& dstsize = {}, int borderType = BORDER_DEFAULT,
             MH_WHERE) {
    MH_RUN(pyrDown, src, Extent{dstsize}, borderType);
}

template <typename = void>
void pyrUp(cv::InputArray src, cv::OutputArray dst, const cv::Size& dstsize = {}, int borderType = BORDER_DEFAULT,
           MH_WHERE) {
    MH_RUN(pyrUp, src, Extent{dstsize}, borderType);
}

// Geometry and features

template <typename = void>
void resize(cv::InputArray src, cv::OutputArray dst, cv::Size dsize, double fx = 0, double fy = 0,
            int interpolation = INTER_LINEAR, MH_WHERE) {
    MH_RUN(resize, src, Extent{dsize}, Number{fx, 0}, Number{fy, 0}, interpolation);
}

template <typename = void>
void remap(cv::InputArray src, cv::OutputArray dst, cv::InputArray map1, cv::InputArray map2, int interpolation,
           int borderMode = BORDER_CONSTANT, const cv::Scalar& borderValue = {}, MH_WHERE) {
    MH_RUN_WARP(remap, map1.size(), src, map1, Optional{map2}, interpolation, borderMode);
}

template <typename = void>
void warpAffine(cv::InputArray src, cv::OutputArray dst, cv::InputArray M, cv::Size dsize, int flags = INTER_LINEAR,
                int borderMode = BORDER_CONSTANT, const cv::Scalar& borderValue = {}, MH_WHERE) {
    MH_RUN_WARP(warpAffine, dsize, src, M, Extent{dsize}, flags, borderMode);
}

template <typename = void>
void warpPerspective(cv::InputArray src, cv::OutputArray dst, cv::InputArray M, cv::Size dsize,
                     int flags = INTER_LINEAR, int borderMode = BORDER_CONSTANT, const cv::Scalar& borderValue = {},
                     MH_WHERE) {
    MH_RUN_WARP(warpPerspective, dsize, src, M, Extent{dsize}, flags, borderMode);
}

template <typename = void>
void cornerHarris(cv::InputArray src, cv::OutputArray dst, int blockSize, int ksize, double k,
                  int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(cornerHarris, src, blockSize, ksize, Number{k}, borderType);
}

template <typename = void>
void cornerMinEigenVal(cv::InputArray src, cv::OutputArray dst, int blockSize, int ksize = 3,
                       int borderType = BORDER_DEFAULT, MH_WHERE) {
    MH_RUN(cornerMinEigenVal, src, blockSize, ksize, borderType);
}

template <typename = void>
void adaptiveThreshold(cv::InputArray src, cv::OutputArray dst, double maxValue, int adaptiveMethod, int thresholdType,
                       int blockSize, double C, MH_WHERE) {
    MH_RUN(adaptiveThreshold, src, Number{maxValue}, adaptiveMethod, thresholdType, blockSize, Number{C});
}

template <typename = void>
void Canny(cv::InputArray image, cv::OutputArray dst, double threshold1, double threshold2, int apertureSize = 3,
           bool L2gradient = false, MH_WHERE) {
    MH_RUN(Canny, image, Number{threshold1}, Number{threshold2}, apertureSize, L2gradient);
}

template <typename = void>
void Canny(cv::InputArray dx, cv::InputArray dy, cv::OutputArray dst, double threshold1, double threshold2,
           bool L2gradient = false, MH_WHERE) {
    MH_RUN(Canny, dx, dy, Number{threshold1}, Number{threshold2}, L2gradient);
}

template <typename = void>
void distanceTransform(cv::InputArray src, cv::OutputArray dst, int distanceType, int maskSize, int dstType = CV_32F,
                       MH_WHERE) {
    MH_RUN(distanceTransform, src, distanceType, maskSize, dstType);
}

template <typename = void>
void matchTemplate(cv::InputArray image, cv::InputArray templ, cv::OutputArray dst, int method,
                   cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN(matchTemplate, image, templ, method, Optional{mask});
}

// Reductions

template <typename = void>
cv::Scalar sum(cv::InputArray src, MH_WHERE) {
    using namespace at_once;
    Channels result(src.channels());
    run_into(result.pixel, where, Shapeless(MH_FORMULA(sum)), src);
    return result.values;
}

template <typename = void>
cv::Scalar mean(cv::InputArray src, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    using namespace at_once;
    Channels result(src.channels());
    run_into(result.pixel, where, Shapeless(MH_FORMULA(mean)), src, Optional{mask});
    return result.values;
}

template <typename = void>
void meanStdDev(cv::InputArray src, cv::OutputArray mean, cv::OutputArray stddev, cv::InputArray mask = cv::noArray(),
                MH_WHERE) {
    using namespace at_once;
    Channels means(src.channels()), deviations(src.channels());
    const cv::_OutputArray first(means.pixel), second(deviations.pixel);
    run(where, Outputs{&first, &second}, Shapeless(MH_FORMULA(meanStdDev)), src, Optional{mask});
    means.write(mean);
    deviations.write(stddev);
}

template <typename = void>
int countNonZero(cv::InputArray src, MH_WHERE) {
    using namespace at_once;
    cv::Matx<int, 1, 1> result;
    run_into(result, where, Shapeless(MH_FORMULA(countNonZero)), src);
    return result(0);
}

template <typename = void>
void minMaxLoc(cv::InputArray src, double* minVal, double* maxVal = nullptr, cv::Point* minLoc = nullptr,
               cv::Point* maxLoc = nullptr, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    using namespace at_once;
    if ((minLoc || maxLoc) && src.channels() != 1)
        throw Error("minMaxLoc: src has several channels, so minLoc and maxLoc must be null.", where);
    // A place costs a search, so one that is not wanted is replaced by the least value.
    const auto formula = [](const Image& image, const Image& chosen, bool finds_least, bool finds_greatest) {
        const auto [least, greatest, least_at, greatest_at] = minMaxLoc(image, chosen, {});
        return std::vector<Image>{least, greatest, finds_least ? least_at : least,
                                  finds_greatest ? greatest_at : least};
    };
    double unwanted[4];
    const auto into = [&](void* place, int i) {
        return cv::Mat(1, 1, place && i >= 2 ? CV_32SC2 : CV_64F, place ? place : unwanted + i);
    };
    const cv::Mat places[] = {into(minVal, 0), into(maxVal, 1), into(minLoc, 2), into(maxLoc, 3)};
    const cv::_OutputArray out[] = {places[0], places[1], places[2], places[3]};
    run(where, Outputs{out, out + 1, out + 2, out + 3}, Shapeless(formula), src, Optional{mask}, minLoc != nullptr,
        maxLoc != nullptr);
    // The rows may have been joined.
    for (cv::Point* place : {minLoc, maxLoc}) {
        if (place && place->x >= src.cols()) *place = {place->x % src.cols(), place->x / src.cols()};
    }
}

template <typename = void>
double norm(cv::InputArray src, int normType = NORM_L2, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    using namespace at_once;
    cv::Matx<double, 1, 1> result;
    run_into(result, where, Shapeless(MH_FORMULA(norm)), src, normType, Optional{mask});
    return result(0);
}

template <typename = void>
double norm(cv::InputArray src1, cv::InputArray src2, int normType = NORM_L2, cv::InputArray mask = cv::noArray(),
            MH_WHERE) {
    using namespace at_once;
    cv::Matx<double, 1, 1> result;
    run_into(result, where, Shapeless(MH_FORMULA(norm)), src1, src2, normType, Optional{mask});
    return result(0);
}

template <typename = void>
void normalize(cv::InputArray src, cv::InputOutputArray dst, double alpha = 1, double beta = 0, int norm_type = NORM_L2,
               int dtype = -1, cv::InputArray mask = cv::noArray(), MH_WHERE) {
    MH_RUN_MASKED(normalize, src, Number{alpha}, Number{beta}, norm_type, depth_in(dtype), Optional{mask});
}

template <typename = void>
void reduce(cv::InputArray src, cv::OutputArray dst, int dim, int rtype, int dtype = -1, MH_WHERE) {
    MH_RUN(reduce, src, dim, rtype, depth_in(dtype));
}

template <typename = void>
void integral(cv::InputArray src, cv::OutputArray dst, int sdepth = -1, MH_WHERE) {
    MH_RUN(integral, src, depth_in(sdepth));
}

template <typename = void>
void integral(cv::InputArray src, cv::OutputArray sum, cv::OutputArray sqsum, int sdepth = -1, int sqdepth = -1,
              MH_WHERE) {
    using namespace at_once;
    run(where, Outputs{&sum, &sqsum}, MH_FORMULA(integral2), src, depth_in(sdepth), depth_in(sqdepth));
}

template <typename = void>
void integral(cv::InputArray src, cv::OutputArray sum, cv::OutputArray sqsum, cv::OutputArray tilted, int sdepth = -1,
              int sqdepth = -1, MH_WHERE) {
    using namespace at_once;
    run(where, Outputs{&sum, &sqsum, &tilted}, MH_FORMULA(integral3), src, depth_in(sdepth), depth_in(sqdepth));
}

template <typename = void>
void calcHist(cv::InputArrayOfArrays images, const std::vector<int>& channels, cv::InputArray mask, cv::OutputArray dst,
              const std::vector<int>& histSize, const std::vector<float>& ranges, bool accumulate = false, MH_WHERE) {
    using namespace at_once;
    cv::Mat counts;
    run_into(counts, where, Shapeless(MH_FORMULA(calcHist)), Several{images}, channels, Optional{mask}, histSize,
             ranges);
    if (accumulate && dst.type() == CV_32F && dst.total() == counts.total()) {
        const cv::Mat old = dst.getMat().clone();
        mh::accumulate(cv::Mat(counts.size(), CV_32F, old.data), counts, cv::noArray(), where);
    }
    (histSize.size() > 2 ? counts.reshape(1, histSize) : counts).copyTo(dst);
}

template <typename = void>
void calcHist(const cv::Mat* images, int nimages, const int* channels, cv::InputArray mask, cv::OutputArray dst,
              int dims, const int* histSize, const float* const* ranges, bool uniform = true, bool accumulate = false,
              MH_WHERE) {
    using namespace at_once;
    std::vector<float> edges;
    for (int d = 0; ranges && d < dims; ++d) {
        const std::vector<float> own = vector_of(ranges[d], uniform ? 2 : histSize[d] + 1);
        edges.insert(edges.end(), own.begin(), own.end());
    }
    calcHist(vector_of(images, nimages), vector_of(channels, dims), mask, dst, vector_of(histSize, dims), edges,
             accumulate, where);
}

template <typename = void>
void equalizeHist(cv::InputArray src, cv::OutputArray dst, MH_WHERE) {
    MH_RUN(equalizeHist, src);
}

/// cv::createCLAHE(clipLimit, tileGridSize)->apply(src, dst).
template <typename = void>
void CLAHE(cv::InputArray src, cv::OutputArray dst, double clipLimit = 40, cv::Size tileGridSize = {8, 8}, MH_WHERE) {
    MH_RUN(CLAHE, src, Number{clipLimit}, tileGridSize);
}

template <typename = void>
double threshold(cv::InputArray src, cv::OutputArray dst, double thresh, double maxval, int type, MH_WHERE) {
    using namespace at_once;
    if (const int method = type & (THRESH_OTSU + THRESH_TRIANGLE)) {
        cv::Matx<double, 1, 1> level;
        run_into(level, where, MH_FORMULA(thresholdLevel), src, method);
        return threshold(src, dst, level(0), maxval, type - method, where);
    }
    MH_RUN(threshold, src, Number{thresh}, Number{maxval}, type);
    return dst.depth() < CV_32F ? std::floor(thresh) : thresh;
}

#undef MH_RUN_WARP
#undef MH_RUN_MASKED
#undef MH_RUN
#undef MH_FORMULA
#undef MH_WHERE

}  // namespace mh
