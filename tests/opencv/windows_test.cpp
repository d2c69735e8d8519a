// The filters other than GaussianBlur and Sobel.
#include <cfloat>

#include "image/throws.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

// Compares mh::function(src, ...) with cv::function(src, dst, ...).
#define EXPECT_ALIKE(function, type, tolerance, ...)                                                          \
    EXPECT_TRUE(matches_opencv({{type},                                                                       \
                                [&](const Images& in) { return mh::function(in[0], __VA_ARGS__); },           \
                                [&](const Mats& in, cv::Mat& out) { cv::function(in[0], out, __VA_ARGS__); }, \
                                static_cast<double>(tolerance)}))

const cv::Point kCentre(-1, -1);

// A few roundings of a sum of that magnitude.
double rounding(int depth, double magnitude) {
    return depth == CV_32F ? FLT_EPSILON * magnitude : depth == CV_64F ? 2 * DBL_EPSILON * magnitude : 1;
}

// The same for a filter from one depth to another, with weights of that total.
double rounding(int depth, int ddepth, double gain) {
    const double largest = depth == CV_16U || depth == CV_16S ? 65536 : depth == CV_32S ? 0x1p29 : 300;
    return rounding(depth == CV_32F && ddepth == CV_64F ? CV_32F : ddepth, gain * largest);
}

TEST(Box, MatchesAtEveryPairOfDepths) {
    for (const int depth : kDepths) {
        for (const int ddepth : kDepths) {
            SCOPED_TRACE(ddepth);
            // OpenCV's vector loop takes negative means for large ones.
            if ((depth == CV_16S || depth == CV_32S) && (ddepth == CV_8U || ddepth == CV_16U)) continue;
            // OpenCV divides 32-bit sums in float32.
            const double tolerance = depth == CV_32S ? rounding(CV_32S, CV_32F, 1) : rounding(depth, ddepth, 1);
            EXPECT_ALIKE(boxFilter, CV_MAKETYPE(depth, 2), depth < CV_32S && ddepth < CV_32F ? 0 : tolerance, ddepth,
                         cv::Size(3, 1));
        }
    }
    EXPECT_ALIKE(boxFilter, CV_8UC1, 0, -1, cv::Size(2, 1), kCentre, false);
    EXPECT_ALIKE(boxFilter, CV_16UC1, 0, CV_32S, cv::Size(31, 12), kCentre, false);
    EXPECT_ALIKE(boxFilter, CV_32FC1, rounding(CV_32F, 1200), -1, cv::Size(3, 3), kCentre, false);
}

TEST(Box, MatchesAtEveryBorderAndWindow) {
    for (const int border : kBorders) {
        SCOPED_TRACE(border);
        EXPECT_ALIKE(blur, CV_8UC3, 0, cv::Size(4, 3), cv::Point(3, 0), border);
        EXPECT_ALIKE(blur, CV_8UC1, 0, cv::Size(15, 11), cv::Point(2, 9), border);
        EXPECT_ALIKE(boxFilter, CV_8UC1, 0, CV_16U, cv::Size(5, 13), kCentre, false, border | cv::BORDER_ISOLATED);
    }
    for (const int size : {0, 1, 2, 3, 5, 6, 7, 9, 10, 16, 17, 101}) {
        SCOPED_TRACE(size);
        EXPECT_ALIKE(blur, CV_8UC1, 0, cv::Size(size, size));
    }
    EXPECT_ALIKE(blur, CV_8UC1, 1, cv::Size(30, 10));
    EXPECT_ALIKE(blur, CV_16UC1, 1, cv::Size(201, 201));
    EXPECT_ALIKE(blur, CV_32FC1, rounding(CV_32F, 300), cv::Size(45, 1));
    EXPECT_ALIKE(blur, CV_8UC1, 0, cv::Size(3, 3), cv::Point(3, 0));
}

TEST(Box, TallWindowsFuseWithWhatComesBefore) {
    const cv::Mat src = noise({150, 700}, CV_8UC3)(cv::Rect(3, 5, 140, 691));
    for (const int height : {10, 11, 22, 45}) {
        const cv::Size window(13, height);
        const Kernel kernel([&](Image in) {
            return boxFilter(erode(in, cv::Mat::ones(window, CV_8U)), CV_32S, window, {2, 7}, false);
        });
        cv::Mat eroded, expected;
        cv::erode(src, eroded, cv::Mat::ones(window, CV_8U));
        cv::boxFilter(eroded, expected, CV_32S, window, {2, 7}, false);
        EXPECT_TRUE(same_pixels(kernel(src), expected)) << height;
    }
}

TEST(Box, DividesEverySumAsOpenCvDoes) {
    for (const int area : {2, 3, 4, 9, 25, 49, 81, 100, 121, 225, 255, 256}) {
        // Each window's sum is one more than the last.
        cv::Mat_<uint8_t> ramp(1, 256 * area);
        for (int x = 0; x < ramp.cols; ++x) ramp(x) = static_cast<uint8_t>(x / area);
        cv::Mat expected;
        cv::blur(ramp, expected, {area, 1});
        EXPECT_TRUE(same_pixels(Kernel([&](Image src) { return blur(src, {area, 1}); })(ramp), expected)) << area;
    }
}

TEST(Box, ReflectsMoreThanOnce) {
    const cv::Mat row = cv::Mat_<uint8_t>({1, 3}, {10, 20, 90});
    EXPECT_TRUE(same_pixels(Kernel([](Image src) {
                                return blur(src, {9, 1});
                            })(row),
                            cv::Mat_<uint8_t>({1, 3}, {32, 33, 41})));
}

TEST(LinearFilter, MatchesAtEveryPairOfDepths) {
    const cv::Mat weights = cv::Mat_<float>({2, 3}, {0.3F, -0.7F, 0, 1, 0.25F, -0.1F});
    for (const int depth : kDepths) {
        for (const int ddepth : kDepths) {
            SCOPED_TRACE(ddepth);
            const double tolerance = rounding(depth, ddepth, 1);
            EXPECT_ALIKE(filter2D, depth, tolerance, ddepth, weights);
            EXPECT_ALIKE(sepFilter2D, depth, tolerance, ddepth, weights.row(0), weights.row(1));
        }
    }
}

TEST(LinearFilter, IsExactForWholeAndDyadicWeights) {
    const cv::Mat sharpen = cv::Mat_<int>({3, 3}, {0, -1, 0, -1, 5, -1, 0, -1, 0});
    const cv::Mat slope = cv::Mat_<float>({1, 4}, {-1, 3, 0, 2}), smooth = cv::Mat_<float>({3, 1}, {0.25, 0.5, 0.25});
    for (const int border : kBorders) {
        SCOPED_TRACE(border);
        EXPECT_ALIKE(filter2D, CV_8UC3, 0, -1, sharpen, kCentre, 0, border);
        EXPECT_ALIKE(filter2D, CV_8UC1, 0, -1, smooth * slope / 4, cv::Point(0, 2), 7, border | cv::BORDER_ISOLATED);
        EXPECT_ALIKE(sepFilter2D, CV_8UC2, 0, CV_16S, slope, slope, cv::Point(3, 0), -5, border);
    }
    EXPECT_ALIKE(filter2D, CV_16SC1, 0, -1, cv::Mat::zeros(2, 2, CV_32F), kCentre, 3);
    EXPECT_ALIKE(filter2D, CV_8UC1, 1, -1, cv::Mat::ones(13, 13, CV_32F) / 169);
    EXPECT_ALIKE(sepFilter2D, CV_8UC1, 1, -1, smooth, smooth);
}

TEST(Derivatives, ScharrAndLaplacianMatch) {
    for (const int depth : kDepths) {
        const double tolerance = depth < CV_32F ? 0 : rounding(depth, 300);
        EXPECT_ALIKE(Scharr, depth, 16 * tolerance, -1, 1, 0);
        EXPECT_ALIKE(Laplacian, depth, 0, -1);
        EXPECT_ALIKE(Laplacian, CV_MAKETYPE(depth, 3), 64 * tolerance, -1, 5);
    }
    for (const int border : kBorders) {
        SCOPED_TRACE(border);
        EXPECT_ALIKE(Scharr, CV_8UC3, 0, CV_16S, 0, 1, 2, 3, border);
        EXPECT_ALIKE(Laplacian, CV_8UC1, 0, CV_16S, 3, 0.5, 9, border);
        EXPECT_ALIKE(Laplacian, CV_8UC1, 0, CV_32F, 7, 0.25, 1, border);
    }
    EXPECT_ALIKE(Laplacian, CV_8UC1, 1, -1, 1, 0.3, 128);
    EXPECT_ALIKE(Laplacian, CV_8UC1, 0, -1, 4);
    EXPECT_ALIKE(Scharr, CV_8UC1, 0, -1, 1, 1);
}

TEST(Morphology, MakesOpenCvsShapes) {
    for (int shape = MORPH_RECT; shape <= (CV_VERSION_MAJOR < 5 ? MORPH_ELLIPSE : MORPH_DIAMOND); ++shape) {
        for (int size = 0; size < 20 * 20; ++size) {
            const cv::Size ksize(size % 20 + 1, size / 20 + 1);
            const cv::Point anchor(size % 3 == 0 ? 0 : -1, -1);
            const FilterKernel ours = mh::getStructuringElement(shape, ksize, anchor);
            EXPECT_EQ(ours.rows(), ksize.height);
            EXPECT_EQ(ours.values(), FilterKernel(cv::getStructuringElement(shape, ksize, anchor)).values()) << ksize;
        }
    }
    EXPECT_TRUE(throws([] { mh::getStructuringElement(MORPH_RECT, {4095, 100000}); }, "the window's"));
}

TEST(Morphology, MatchesAtEveryDepthBorderAndShape) {
    const cv::Mat corner = cv::Mat_<uint8_t>({2, 3}, {0, 0, 1, 1, 0, 0});
    for (const int depth : kDepths) {
        EXPECT_ALIKE(erode, CV_MAKETYPE(depth, 3), 0, cv::Mat());
        EXPECT_ALIKE(erode, depth, 0, corner);
        EXPECT_ALIKE(dilate, depth, 0, corner, kCentre, 2, cv::BORDER_CONSTANT, cv::morphologyDefaultBorderValue());
    }
    for (const int border : kBorders) {
        for (const int shape : {MORPH_RECT, MORPH_ELLIPSE}) {
            SCOPED_TRACE(testing::Message() << "border " << border << ", shape " << shape);
            const cv::Scalar value(9, 200, 70);
            EXPECT_ALIKE(erode, CV_8UC3, 0, cv::getStructuringElement(shape, {4, 3}), cv::Point(0, 2), 2, border,
                         value);
            EXPECT_ALIKE(dilate, CV_16SC1, 0, cv::getStructuringElement(shape, {13, 6}), cv::Point(11, 1), 1,
                         border | cv::BORDER_ISOLATED, value);
        }
    }
    EXPECT_ALIKE(erode, CV_32FC1, 0, cv::getStructuringElement(MORPH_CROSS, {15, 7}));
    for (const cv::Point anchor : {kCentre, cv::Point(0, 0), cv::Point(0, 2), cv::Point(2, 1)}) {
        EXPECT_ALIKE(dilate, CV_8UC1, 0, cv::getStructuringElement(MORPH_ELLIPSE, {5, 5}), anchor);
    }
    EXPECT_ALIKE(erode, CV_32FC1, 0, cv::Mat::ones(101, 101, CV_8U));
    EXPECT_ALIKE(dilate, CV_8UC1, 0, cv::Mat(), cv::Point(0, 0), 6);
    EXPECT_ALIKE(dilate, CV_8UC1, 0, cv::Mat::zeros(3, 3, CV_8U));
    EXPECT_ALIKE(dilate, CV_8UC1, 0, corner, kCentre, 0);
}

TEST(Morphology, MatchesAtEveryOperation) {
    const cv::Mat cross = cv::getStructuringElement(MORPH_CROSS, {3, 3});
    for (int op = MORPH_ERODE; op <= MORPH_HITMISS; ++op) {
        SCOPED_TRACE(op);
        EXPECT_ALIKE(morphologyEx, CV_8UC1, 0, op, cross, kCentre, 2);
        EXPECT_ALIKE(morphologyEx, CV_16SC2, 0, op, cv::Mat(), cv::Point(0, 1));
    }
    for (const cv::Mat_<int>& marks : {cv::Mat_<int>({2, 2}, {1, -1, 0, 1}), cv::Mat_<int>({1, 2}, {-1, 0}),
                                       cv::Mat_<int>({1, 2}, {0, 0}), cv::Mat_<int>({1, 2}, {2, 0})}) {
        EXPECT_ALIKE(morphologyEx, CV_8UC1, 0, MORPH_HITMISS, marks);
    }
}

TEST(Median, Matches) {
    for (const int depth : kDepths) {
        EXPECT_ALIKE(medianBlur, CV_MAKETYPE(depth, 2), 0, 3);
        EXPECT_ALIKE(medianBlur, depth, 0, 5);
    }
    for (const int size : {1, 4, 7, 9, 13, 15, 101}) {
        SCOPED_TRACE(size);
        EXPECT_ALIKE(medianBlur, CV_8UC1, 0, size);
    }
    EXPECT_ALIKE(medianBlur, CV_8UC3, 0, 17);
    EXPECT_ALIKE(medianBlur, CV_16UC1, 0, 7);
}

TEST(Median, LargeWindowsSpanSeveralBands) {
    cv::Mat src, expected;
    cv::resize(noise({20, 4}, CV_8UC3), src, {701, 40});
    for (const int size : {21, 255}) {
        cv::medianBlur(src, expected, size);
        EXPECT_TRUE(same_pixels(Kernel([&](Image in) { return medianBlur(in, size); })(src), expected)) << size;
    }
    // OpenCV's 16-bit counts overflow past 255, but the median along a rising row is the row.
    cv::Mat_<uint8_t> ramp(3, 600);
    ramp.forEach([](uint8_t& value, const int* place) { value = static_cast<uint8_t>(place[1] * 256 / 600); });
    EXPECT_TRUE(same_pixels(Kernel([](Image in) { return medianBlur(in, 301); })(ramp), ramp));
}

TEST(Pyramids, MatchAtEveryDepthAndBorder) {
    for (const int depth : kDepths) {
        const double tolerance = depth < CV_32F ? 0 : rounding(depth, 300);
        for (const int channels : {1, 3}) {
            EXPECT_ALIKE(pyrDown, CV_MAKETYPE(depth, channels), tolerance, cv::Size());
            EXPECT_ALIKE(pyrUp, CV_MAKETYPE(depth, channels), tolerance, cv::Size());
        }
    }
    for (const int border : kBorders) {
        SCOPED_TRACE(border);
        EXPECT_ALIKE(pyrDown, CV_8UC2, 0, cv::Size(), border);
        EXPECT_ALIKE(pyrUp, CV_8UC2, 0, cv::Size(), border);
    }
}

TEST(Pyramids, TakeEveryNearbySize) {
    const cv::Mat src = noise({38, 10}, CV_8UC1);
    const Kernel down([](Image in, Param<int> width, Param<int> height) { return pyrDown(in, {width, height}); });
    const Kernel up([](Image in, Param<int> width, Param<int> height) { return pyrUp(in, {width, height}); });
    for (const int excess : {-1, 0, 1}) {
        // OpenCV misplaces pyrDown's extra column, and mixes two rows in the last of a short pyrUp.
        cv::Mat expected;
        cv::pyrDown(src, expected, {19 + excess, 5 - excess});
        const cv::Range columns(0, std::min(expected.cols, 19));
        EXPECT_TRUE(same_pixels(down(src, expected.cols, expected.rows).colRange(columns), expected.colRange(columns)));
        cv::pyrUp(src, expected, {76 + excess, std::max(20 - excess, 20)});
        EXPECT_TRUE(same_pixels(up(src, expected.cols, 20 - excess), expected.rowRange(0, 20 - excess)));
    }
    EXPECT_TRUE(throws([&] { down(src, 17, 5); }, "pyrDown: dstsize is 17x5"));
    EXPECT_TRUE(throws([&] { up(src, 76, 22); }, "pyrUp: dstsize is 76x22"));
}

TEST(Bilateral, Matches) {
    for (const int type : {CV_8UC1, CV_8UC3, CV_32FC1, CV_32FC3, CV_16UC1}) {
        // OpenCV interpolates the weights of floats from a table, which a region's parent can overrun.
        const int border = CV_MAT_DEPTH(type) == CV_8U ? cv::BORDER_DEFAULT : cv::BORDER_DEFAULT | cv::BORDER_ISOLATED;
        const double tolerance = CV_MAT_DEPTH(type) == CV_8U ? 1 : 2.5e-4;
        EXPECT_ALIKE(bilateralFilter, type, tolerance, 5, 80, 2, border);
        EXPECT_ALIKE(bilateralFilter, type, tolerance, 0, 150, 5.2, border);
    }
    for (const int border : kBorders) {
        SCOPED_TRACE(border);
        // OpenCV wraps around the part of a parent that it copies.
        if (border != cv::BORDER_WRAP) {
            EXPECT_ALIKE(bilateralFilter, CV_8UC1, 1, 3, 60, 9, border);
        }
        EXPECT_ALIKE(bilateralFilter, CV_8UC1, 1, 17, 60, 9, border | cv::BORDER_ISOLATED);
    }
}

TEST(Bilateral, FillsNanAndKeepsTheImageAtSigmaZero) {
    const Kernel smooth([](Image src, Param<double> sigma) { return bilateralFilter(src, 3, sigma, 1); });
    cv::Mat_<float> holed(5, 5, 4.0F);
    holed(2, 2) = NAN;
    EXPECT_TRUE(same_pixels(smooth(holed, 10), cv::Mat_<float>(5, 5, 4.0F)));
    const cv::Mat src = noise({9, 9}, CV_8UC3);
    EXPECT_TRUE(same_pixels(smooth(src, 0), src));
}

TEST(FilterKernel, TakesBraces) {
    const FilterKernel row = {1, 2, 3}, column = {{1}, {2}, {3}}, square = {{1, 2}, {3, 4}};
    EXPECT_EQ(row.cols(), 3);
    EXPECT_EQ(column.rows(), 3);
    EXPECT_EQ(square.at(1, 0), 3);
    EXPECT_TRUE(throws([] { FilterKernel({{1, 2}, {3}}); }, "the length of a row is 1"));
    EXPECT_TRUE(throws([] { FilterKernel(std::vector<double>(5), 2); }, "rows is 2"));
    EXPECT_TRUE(throws([] { FilterKernel(cv::Mat(2, 2, CV_8UC3)); }, "the channel count is 3"));
    EXPECT_TRUE(throws([] { FilterKernel(cv::Mat(std::vector<int>(3, 2), CV_8U)); }, "more than two dimensions"));
}

TEST(Filters, NameTheFunctionAndTheArgument) {
    const std::pair<const char*, Image (*)(Image)> refusals[] = {
        {"blur: anchor.y is 3",
         [](Image s) {
             return blur(s, {3, 3}, {0, 3});
         }},
        {"boxFilter: the window's width is 0",
         [](Image s) {
             return boxFilter(s, -1, {0, 3});
         }},
        {"filter2D: the size of kernel is 0", [](Image s) { return filter2D(s, -1, {}); }},
        {"filter2D: the size of kernel is 4096", [](Image s) { return filter2D(s, -1, cv::Mat::ones(64, 64, CV_8U)); }},
        {"sepFilter2D: kernelY must be one row",
         [](Image s) {
             return sepFilter2D(s, -1, {1, 1}, {{1, 2}, {3, 4}});
         }},
        {"filter2D: ddepth cannot be CV_8U",
         [](Image s) {
             return filter2D(Scharr(s, CV_16S, 1, 0), CV_8U, {1, 1});
         }},
        {"Scharr: with Scharr's weights", [](Image s) { return Scharr(s, -1, 2, 0); }},
        {"Laplacian: ksize is 2", [](Image s) { return Laplacian(s, -1, 2); }},
        {"erode: iterations is -1", [](Image s) { return erode(s, {}, {}, -1); }},
        {"morphologyEx: op is 8", [](Image s) { return morphologyEx(s, 8, {}); }},
        {"getStructuringElement: shape is 4",
         [](Image s) {
             return dilate(s, mh::getStructuringElement(4, {3, 3}));
         }},
        {"medianBlur: ksize is 2", [](Image s) { return medianBlur(s, 2); }},
        {"bilateralFilter: d or sigmaSpace", [](Image s) { return bilateralFilter(s, 0, 1, 1e9); }},
        {"bilateralFilter: sigmaSpace is NaN", [](Image s) { return bilateralFilter(s, 3, 1, NAN); }},
    };
    for (const auto& refusal : refusals) {
        const Kernel kernel([&](Image src) { return refusal.second(src); });
        EXPECT_TRUE(throws([&] { kernel(noise({8, 8}, CV_8U)); }, refusal.first));
    }
}

}  // namespace
}  // namespace mh::test
