#include <cfloat>

#include "image/throws.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

// OpenCV's own float sums change with the instruction set and from its vector loop to its tail.
double rounding_of(int depth, double magnitude) {
    return depth == CV_32F ? 1.1 * FLT_EPSILON * magnitude : depth == CV_64F ? DBL_EPSILON * magnitude : 1;
}

testing::AssertionResult blurs_alike(int type, cv::Size ksize, double sigma_x, double sigma_y, int border) {
    const int depth = CV_MAT_DEPTH(type);
    const bool is_fixed_point = depth == CV_8U || depth == CV_16U;
    // On a region that sees its parent, OpenCV leaves fixed point and takes no BORDER_WRAP.
    if (is_fixed_point && border == cv::BORDER_WRAP) border |= cv::BORDER_ISOLATED;
    const double roi_tolerance = (border & cv::BORDER_ISOLATED) != 0 || !is_fixed_point ? 0 : sigma_x > 0 ? 2 : 1;
    return matches_opencv(
               {{type},
                [&](const Images& in) { return GaussianBlur(in[0], ksize, sigma_x, sigma_y, border); },
                [&](const Mats& in, cv::Mat& out) { cv::GaussianBlur(in[0], out, ksize, sigma_x, sigma_y, border); },
                is_fixed_point ? 0 : rounding_of(depth, 300),
                roi_tolerance})
           << ", ksize " << ksize << ", sigma " << sigma_x << " " << sigma_y << ", border " << border;
}

TEST(GaussianBlur, MatchesAtEveryDepthAndBorder) {
    for (const int depth : kDepths) {
        for (const int border : kBorders) {
            EXPECT_TRUE(blurs_alike(CV_MAKETYPE(depth, 1), {5, 5}, 0, 0, border));
            EXPECT_TRUE(blurs_alike(CV_MAKETYPE(depth, 3), {3, 5}, 1.3, 0, border | cv::BORDER_ISOLATED));
        }
    }
}

TEST(GaussianBlur, MatchesAtEveryWindowAndSigma) {
    for (const int type : {CV_8UC1, CV_16UC1, CV_32FC1}) {
        for (const int size : {3, 7, 9, 11, 21}) {
            EXPECT_TRUE(blurs_alike(type, {size, size}, 0, 0, cv::BORDER_DEFAULT | cv::BORDER_ISOLATED));
        }
        EXPECT_TRUE(blurs_alike(type, {1, 1}, 0, 0, cv::BORDER_DEFAULT));
        EXPECT_TRUE(blurs_alike(type, {1, 7}, 0.8, 2, cv::BORDER_DEFAULT));
        EXPECT_TRUE(blurs_alike(type, {0, 0}, 1.7, 0.4, cv::BORDER_DEFAULT));
        EXPECT_TRUE(blurs_alike(type, {5, 5}, 0.05, 0, cv::BORDER_DEFAULT));
    }
}

TEST(GaussianBlur, RefusesWhatOpenCvRefuses) {
    const Kernel even([](Image src) { return GaussianBlur(src, {4, 5}, 0); });
    EXPECT_TRUE(throws([&] { even(noise({8, 8}, CV_8U)); }, "GaussianBlur: ksize.width is 4, but must be odd"));
    EXPECT_TRUE(blurs_alike(CV_8U, {0, 0}, 0, 0, cv::BORDER_DEFAULT));
    EXPECT_TRUE(blurs_alike(CV_8U, {3, 2}, 1, 0, cv::BORDER_CONSTANT));
}

struct SobelCall {
    int type, ddepth, dx, dy, ksize = 3;
    double scale = 1, delta = 0;
    int border = cv::BORDER_DEFAULT;
};

testing::AssertionResult derives_alike(const SobelCall& c, double tolerance) {
    return matches_opencv({{c.type},
                           [&](const Images& in) {
                               return Sobel(in[0], c.ddepth, c.dx, c.dy, c.ksize, c.scale, c.delta, c.border);
                           },
                           [&](const Mats& in, cv::Mat& out) {
                               cv::Sobel(in[0], out, c.ddepth, c.dx, c.dy, c.ksize, c.scale, c.delta, c.border);
                           },
                           tolerance})
           << ", ddepth " << c.ddepth << ", order " << c.dx << " " << c.dy << ", ksize " << c.ksize << ", scale "
           << c.scale << ", border " << c.border;
}

TEST(Sobel, MatchesAtEveryPairOfDepths) {
    for (const int depth : kDepths) {
        for (const int ddepth : kDepths) {
            const double tolerance =
                depth < CV_32F ? 0 : rounding_of(std::max(depth, ddepth) == ddepth ? ddepth : 0, 1000);
            EXPECT_TRUE(derives_alike({CV_MAKETYPE(depth, 2), ddepth, 1, 0}, tolerance));
        }
    }
}

TEST(Sobel, MatchesAtEveryBorder) {
    for (const int border : kBorders) {
        EXPECT_TRUE(derives_alike({CV_8UC1, CV_16S, 0, 1, 3, 1, 0, border}, 0));
        EXPECT_TRUE(derives_alike({CV_8UC3, -1, 1, 1, 5, 1, 128, border | cv::BORDER_ISOLATED}, 0));
        EXPECT_TRUE(derives_alike({CV_32FC1, -1, 1, 0, 3, 1, 0, border}, rounding_of(CV_32F, 1000)));
    }
}

TEST(Sobel, MatchesAtEveryOrderAndWindow) {
    for (const int ksize : {-1, 1, 2, 3, 5, 7, 33}) {
        for (int dx = 0; dx <= 3; ++dx) {
            for (int dy = dx == 0 ? 1 : 0; dy <= 2; ++dy)
                EXPECT_TRUE(derives_alike({CV_8UC1, CV_16S, dx, dy, ksize}, 0));
        }
    }
    EXPECT_TRUE(derives_alike({CV_16UC1, CV_32F, 1, 0, 15}, rounding_of(CV_32F, 65535.0 * (1 << 25))));
}

TEST(Sobel, ScalesAndOffsets) {
    EXPECT_TRUE(derives_alike({CV_8UC1, CV_16S, 1, 0, 3, 2, -7}, 0));
    EXPECT_TRUE(derives_alike({CV_8UC1, CV_8U, 0, 1, 3, 0.125, 128}, 0));
    EXPECT_TRUE(derives_alike({CV_8UC1, CV_8U, 1, 0, 3, 0.3, 100.5}, 1));
    EXPECT_TRUE(derives_alike({CV_8UC1, CV_32F, 1, 0, 5, 1.0 / 3060, 0}, rounding_of(CV_32F, 2)));
}

TEST(Sobel, ARegionSeesItsParentUnlessIsolated) {
    cv::Mat parent(6, 6, CV_8U, cv::Scalar(9));
    cv::Mat inner = parent(cv::Rect(1, 1, 4, 4));
    inner = 0;
    const Kernel sobel([](Image src) {
        return std::tuple(Sobel(src, CV_16S, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE),
                          Sobel(src, CV_16S, 1, 0, 3, 1, 0, cv::BORDER_REPLICATE | cv::BORDER_ISOLATED));
    });
    const auto [seeing, isolated] = sobel(inner);
    const cv::Mat expected = cv::Mat_<short>({4, 4}, {-27, 0, 0, 27, -36, 0, 0, 36, -36, 0, 0, 36, -27, 0, 0, 27});
    EXPECT_TRUE(same_pixels(seeing, expected));
    EXPECT_EQ(cv::countNonZero(isolated), 0);
}

}  // namespace
}  // namespace mh::test
