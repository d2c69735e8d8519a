#include <cfloat>

#include "image/throws.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

static_assert(+DEPTH_8U == CV_8U && +DEPTH_16S == CV_16S && +DEPTH_64F == CV_64F);
static_assert(+BORDER_WRAP == +cv::BORDER_WRAP && +BORDER_ISOLATED == +cv::BORDER_ISOLATED);
static_assert(+COLOR_RGBA2GRAY == +cv::COLOR_RGBA2GRAY && +THRESH_TOZERO_INV == +cv::THRESH_TOZERO_INV);

TEST(CvtColor, MatchesForEveryCodeDepthAndChannelCount) {
    for (int code = COLOR_BGR2BGRA; code <= COLOR_RGBA2GRAY; ++code) {
        for (const int depth : {CV_8U, CV_16U, CV_16S, CV_32F}) {
            for (int channels = 1; channels <= 4; ++channels) {
                const bool is_weighted = code == COLOR_BGR2GRAY || code == COLOR_RGB2GRAY || code >= COLOR_BGRA2GRAY;
                EXPECT_TRUE(matches_opencv({{CV_MAKETYPE(depth, channels)},
                                            [&](const Images& in) { return cvtColor(in[0], code); },
                                            [&](const Mats& in, cv::Mat& out) { cv::cvtColor(in[0], out, code); },
                                            depth == CV_32F && is_weighted ? 300 * FLT_EPSILON : 0}))
                    << "code " << code;
            }
        }
    }
}

TEST(CvtColor, TakesAChannelCountForTheResult) {
    for (const int channels : {2, 3, 4}) {
        EXPECT_TRUE(matches_opencv(
            {{CV_8UC1},
             [&](const Images& in) { return cvtColor(in[0], cv::COLOR_GRAY2BGR, channels); },
             [&](const Mats& in, cv::Mat& out) { cv::cvtColor(in[0], out, cv::COLOR_GRAY2BGR, channels); }}));
    }
}

TEST(CvtColor, NamesTheArgumentThatItRefuses) {
    const Kernel gray([](Image src) { return cvtColor(src, cv::COLOR_BGR2GRAY); });
    EXPECT_TRUE(throws(
        [&] {
            gray(noise({4, 4}, CV_8UC1));
        },
        "cvtColor: the channel count of src is 1, but must be 3 or 4."));
    EXPECT_TRUE(throws([&] { gray(noise({4, 4}, CV_64FC3)); }, "src is CV_64F, but must be CV_8U, CV_16U or CV_32F."));
    const Kernel unknown([](Image src) { return cvtColor(src, 9999); });
    EXPECT_TRUE(throws([&] { unknown(noise({4, 4}, CV_8UC3)); }, "code 9999 is not supported"));
}

TEST(ConvertScaleAbs, MatchesAtEveryDepth) {
    for (const int depth : kDepths) {
        // The last pair is inexact, so it shows whether OpenCV's product was fused.
        for (const auto& [alpha, beta, tolerance] :
             {std::tuple(1., 0., 0), {0.25, 0., 0}, {-2., 3.5, 0}, {0.0037, -9.1, 1}}) {
            EXPECT_TRUE(matches_opencv(
                {{CV_MAKETYPE(depth, 3)},
                 [a = alpha, b = beta](const Images& in) { return convertScaleAbs(in[0], a, b); },
                 [a = alpha, b = beta](const Mats& in, cv::Mat& out) { cv::convertScaleAbs(in[0], out, a, b); },
                 static_cast<double>(tolerance)}))
                << alpha << " " << beta;
        }
    }
}

TEST(Threshold, MatchesForEveryTypeAndLevel) {
    for (int type = cv::THRESH_BINARY; type <= cv::THRESH_TOZERO_INV; ++type) {
        const Kernel kernel(
            [&](Image src, Param<double> level, Param<double> high) { return threshold(src, level, high, type); });
        for (const int depth : {CV_8U, CV_16U, CV_16S, CV_32F, CV_64F}) {
            const cv::Mat src = noise({37, 3}, CV_MAKETYPE(depth, 2));
            for (const double level :
                 {-40000., -32769., -32768., -1., -0.5, 0., 99.7, 254., 255., 32767., 65535., 1e6}) {
                for (const double high : {-3., 200.5, 1e5}) {
                    cv::Mat expected;
                    cv::threshold(src, expected, level, high, type);
                    EXPECT_TRUE(same_pixels(kernel(src, level, high), expected))
                        << "type " << type << ", depth " << depth << ", level " << level << ", maxval " << high;
                }
            }
        }
    }
}

TEST(Threshold, MatchesAtEveryDepthWithConstants) {
    for (const int depth : kDepths) {
        EXPECT_TRUE(matches_opencv(
            {{CV_MAKETYPE(depth, 3)},
             [](const Images& in) { return threshold(in[0], 100, 200, cv::THRESH_BINARY); },
             [](const Mats& in, cv::Mat& out) { cv::threshold(in[0], out, 100, 200, cv::THRESH_BINARY); }}));
    }
    const Kernel unknown([](Image src) { return threshold(src, 0, 255, 5); });
    EXPECT_TRUE(throws([&] { unknown(noise({4, 4}, CV_8U)); }, "threshold: type is 5, but must be THRESH_BINARY"));
}

TEST(AddAndSubtract, MatchForEveryMixOfDepths) {
    for (const int first : kDepths) {
        for (const int second : kDepths) {
            for (const int dtype : {-1, CV_8U, CV_16S, CV_32S, CV_32F, CV_64F}) {
                EXPECT_TRUE(matches_opencv(
                    {{first, second},
                     [&](const Images& in) { return subtract(in[0], in[1], {}, dtype); },
                     [&](const Mats& in, cv::Mat& out) { cv::subtract(in[0], in[1], out, cv::noArray(), dtype); }}))
                    << "dtype " << dtype;
            }
        }
    }
}

TEST(AddAndSubtract, MatchWithScalarsAndMasks) {
    const cv::Scalar scalar(10.5, -300, 70000.25, 4);
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 3);
        EXPECT_TRUE(matches_opencv({{type},
                                    [&](const Images& in) { return add(in[0], scalar); },
                                    [&](const Mats& in, cv::Mat& out) { cv::add(in[0], scalar, out); }}));
        EXPECT_TRUE(
            matches_opencv({{type},
                            [](const Images& in) { return subtract(100, in[0]); },
                            [](const Mats& in, cv::Mat& out) { cv::subtract(cv::Scalar::all(100), in[0], out); }}));
        EXPECT_TRUE(matches_opencv({{type, type, CV_8UC1},
                                    [](const Images& in) { return add(in[0], in[1], in[2]); },
                                    [](const Mats& in, cv::Mat& out) { cv::add(in[0], in[1], out, in[2]); }}));
    }
}

TEST(ImageOperators, MatchOpenCvsFunctions) {
    // OpenCV's 16-bit and 32-bit products overflow, so those are tested against plain loops instead.
    for (const int type : {CV_8UC3, CV_8SC1, CV_16SC2, CV_32FC1, CV_64FC1}) {
        const auto matches = [&](const auto& ours, const auto& theirs) {
            return matches_opencv({{type, type},
                                   [&](const Images& in) { return ours(in[0], in[1]); },
                                   [&](const Mats& in, cv::Mat& out) { theirs(in[0], in[1], out); }});
        };
        EXPECT_TRUE(matches(std::plus(), [](auto& a, auto& b, auto& out) { cv::add(a, b, out); }));
        EXPECT_TRUE(matches(std::minus(), [](auto& a, auto& b, auto& out) { cv::subtract(a, b, out); }));
        EXPECT_TRUE(matches(std::multiplies(), [](auto& a, auto& b, auto& out) { cv::multiply(a, b, out); }));
        EXPECT_TRUE(matches(std::divides(), [](auto& a, auto& b, auto& out) { cv::divide(a, b, out); }));
        EXPECT_TRUE(matches(std::less(), [](auto& a, auto& b, auto& out) { cv::compare(a, b, out, cv::CMP_LT); }));
    }
}

}  // namespace
}  // namespace mh::test
