#include <cfloat>

#include "image/throws.hpp"
#include "minihalide/imgproc/features.hpp"
#include "minihalide/imgproc/geometry.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

// One unit for integers, and so many roundings of the largest noise for floats.
double unit_of(int type, double roundings) { return CV_MAT_DEPTH(type) < CV_32F ? 1 : roundings * FLT_EPSILON * 300; }

double resize_tolerance(int type, int interpolation, bool is_whole_ratio) {
    if (interpolation == cv::INTER_NEAREST) return 0;
    const bool rounds = CV_MAT_DEPTH(type) >= CV_32S || interpolation == cv::INTER_CUBIC ||
                        (interpolation == cv::INTER_AREA && !is_whole_ratio);
    return rounds ? unit_of(type, 3) : 0;
}

TEST(Resize, MatchesAtEveryRatioWithOneCompilation) {
    cv::ipp::setUseIPP(false);
    struct Case {
        cv::Size source, dsize;
        double fx, fy;
        bool is_whole_ratio;
    };
    const Case cases[] = {
        {{67, 23}, {150, 31}, 0, 0, true}, {{67, 23}, {29, 10}, 0, 0, false}, {{67, 23}, {30, 40}, 0, 0, true},
        {{134, 12}, {67, 6}, 0, 0, true},  {{135, 15}, {}, 0.5, 0.5, true},   {{13, 13}, {}, 0.5, 0.5, true},
        {{66, 24}, {22, 6}, 0, 0, true},   {{71, 23}, {}, 0.25, 0.5, true},   {{20, 9}, {}, 1.01, 0.99, true},
        {{20, 9}, {}, 2, 3, true},         {{41, 19}, {}, 0.7, 0.3, false},   {{1, 1}, {5, 4}, 0, 0, true},
        {{9, 7}, {1, 1}, 0, 0, true},      {{1, 9}, {3, 4}, 7, 7, true},
    };
    for (const int interpolation : {0, 1, 2, 3, 5}) {
        const Kernel kernel([=](Image src, Param<int> width, Param<int> height, Param<double> fx, Param<double> fy) {
            return resize(src, {width, height}, fx, fy, interpolation);
        });
        std::vector<int> types = {CV_8UC1, CV_8UC2, CV_8UC3, CV_16UC1, CV_16SC4, CV_32FC1, CV_64FC1};
        if (interpolation == cv::INTER_NEAREST || interpolation == cv::INTER_LINEAR_EXACT) {
            types.insert(types.end(), {CV_8SC1, CV_32SC1});
        }
        for (const int type : types) {
            for (const Case& c : cases) {
                const cv::Mat src = noise(c.source + cv::Size(3, 3), type)(cv::Rect({1, 2}, c.source));
                cv::Mat expected;
                try {
                    cv::resize(src, expected, c.dsize, c.fx, c.fy, interpolation);
                } catch (const cv::Exception&) {
                    // It halves by area, which does not take these depths.
                    ASSERT_TRUE((type == CV_8SC1 || type == CV_32SC1) && interpolation == cv::INTER_LINEAR_EXACT);
                    continue;
                }
                EXPECT_TRUE(same_pixels(kernel(src, c.dsize.width, c.dsize.height, c.fx, c.fy), expected,
                                        resize_tolerance(type, interpolation, c.is_whole_ratio)))
                    << cv::typeToString(type) << " from " << c.source << ", interpolation " << interpolation;
            }
        }
    }
}

TEST(Resize, MatchesOnRegionsAndInPlace) {
    for (const int depth : kDepths) {
        EXPECT_TRUE(matches_opencv({{depth},
                                    [](const Images& in) {
                                        return resize(in[0], {18, 7});
                                    },
                                    [](const Mats& in, cv::Mat& out) {
                                        cv::resize(in[0], out, {18, 7});
                                    },
                                    resize_tolerance(depth, cv::INTER_LINEAR, false)}));
    }
}

TEST(Resize, RoundsSizesToEvenAndRefusesEmptyOnes) {
    const Kernel scale([](Image src, Param<double> fy) { return resize(src, cv::Size(), 1, fy); });
    EXPECT_EQ(scale(noise({4, 13}, CV_8U), 0.5).rows, 6);
    EXPECT_EQ(scale(noise({4, 15}, CV_8U), 0.5).rows, 8);
    const cv::Mat src = noise({4, 4}, CV_8U);
    for (const double fy : {0.0, -1.0, 0.1, std::nan("")}) {
        EXPECT_TRUE(throws([&] { scale(src, fy); }, "resize: dsize is empty and fy is"));
    }
    const Kernel lanczos([](Image in) { return resize(in, {2, 2}, 0, 0, cv::INTER_LANCZOS4); });
    EXPECT_TRUE(throws([&] { lanczos(src); }, "resize: interpolation is 4"));
}

}  // namespace
}  // namespace mh::test
