#include "trial.hpp"

namespace mh::test {
namespace {

// The channels of the colour image, and whether it is RGB.
class Order : public testing::TestWithParam<std::tuple<int, bool>> {
protected:
    const int channels = std::get<0>(GetParam());
    const bool rgb = std::get<1>(GetParam());
};
INSTANTIATE_TEST_SUITE_P(Color, Order, testing::Combine(testing::Values(3, 4), testing::Bool()));

#define MH_CONVERT(count, bgr_code, rgb_code) \
    cv::cvtColor(x.a, x.dst, rgb ? cv::COLOR_##rgb_code : cv::COLOR_##bgr_code, count)

TEST_P(Order, LinearConversionsAreExactOnIntegers) {
    for (const int depth : {CV_8U, CV_16U, CV_32F}) {
        const int colour = CV_MAKETYPE(depth, channels), three = CV_MAKETYPE(depth, 3);
        const Tolerance tolerance = depth == CV_32F ? 1e-3 : 0;
        EXPECT_STANDS_IN(colour, 0, MH_CONVERT(3, BGRA2BGR, BGRA2RGB),
                         cv_hal_cvtBGRtoBGR(MH_IMAGES(x), depth, channels, 3, rgb));
        EXPECT_STANDS_IN(colour, 0, MH_CONVERT(4, BGR2BGRA, BGR2RGBA),
                         cv_hal_cvtBGRtoBGR(MH_IMAGES(x), depth, channels, 4, rgb));
        EXPECT_STANDS_IN(depth, 0, MH_CONVERT(channels, GRAY2BGR, GRAY2RGB),
                         cv_hal_cvtGraytoBGR(MH_IMAGES(x), depth, channels));
        EXPECT_STANDS_IN(colour, tolerance, MH_CONVERT(1, BGR2GRAY, RGB2GRAY),
                         cv_hal_cvtBGRtoGray(MH_IMAGES(x), depth, channels, rgb));
        EXPECT_STANDS_IN(colour, tolerance, MH_CONVERT(3, BGR2XYZ, RGB2XYZ),
                         cv_hal_cvtBGRtoXYZ(MH_IMAGES(x), depth, channels, rgb));
        EXPECT_STANDS_IN(three, tolerance, MH_CONVERT(channels, XYZ2BGR, XYZ2RGB),
                         cv_hal_cvtXYZtoBGR(MH_IMAGES(x), depth, channels, rgb));
        EXPECT_STANDS_IN(colour, tolerance, MH_CONVERT(3, BGR2YUV, RGB2YUV),
                         cv_hal_cvtBGRtoYUV(MH_IMAGES(x), depth, channels, rgb, false));
        EXPECT_STANDS_IN(colour, tolerance, MH_CONVERT(3, BGR2YCrCb, RGB2YCrCb),
                         cv_hal_cvtBGRtoYUV(MH_IMAGES(x), depth, channels, rgb, true));
        EXPECT_STANDS_IN(three, tolerance, MH_CONVERT(channels, YUV2BGR, YUV2RGB),
                         cv_hal_cvtYUVtoBGR(MH_IMAGES(x), depth, channels, rgb, false));
        EXPECT_STANDS_IN(three, tolerance, MH_CONVERT(channels, YCrCb2BGR, YCrCb2RGB),
                         cv_hal_cvtYUVtoBGR(MH_IMAGES(x), depth, channels, rgb, true));
    }
}

TEST_P(Order, OnlyHsvIsExactAmongHues) {
    const auto to = [&](Arrays& x, bool full, bool hsv) {
        return cv_hal_cvtBGRtoHSV(MH_IMAGES(x), CV_8U, channels, rgb, full, hsv);
    };
    const auto from = [&](Arrays& x, bool full, bool hsv) {
        return cv_hal_cvtHSVtoBGR(MH_IMAGES(x), CV_8U, channels, rgb, full, hsv);
    };
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(3, BGR2HSV, RGB2HSV), to(x, false, true));
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(3, BGR2HSV_FULL, RGB2HSV_FULL), to(x, true, true));
    EXPECT_STANDS_IN(CV_8UC(channels), 1, MH_CONVERT(3, BGR2HLS, RGB2HLS), to(x, false, false));
    EXPECT_STANDS_IN(CV_8UC(channels), 1, MH_CONVERT(3, BGR2HLS_FULL, RGB2HLS_FULL), to(x, true, false));
    EXPECT_STANDS_IN(CV_8UC3, 1, MH_CONVERT(channels, HSV2BGR, HSV2RGB), from(x, false, true));
    EXPECT_STANDS_IN(CV_8UC3, 1, MH_CONVERT(channels, HSV2BGR_FULL, HSV2RGB_FULL), from(x, true, true));
    EXPECT_STANDS_IN(CV_8UC3, 1, MH_CONVERT(channels, HLS2BGR, HLS2RGB), from(x, false, false));
    EXPECT_STANDS_IN(CV_8UC3, 1, MH_CONVERT(channels, HLS2BGR_FULL, HLS2RGB_FULL), from(x, true, false));
}

TEST_P(Order, LabIsServedOnBytesAndLuvIsNot) {
    const auto to = [&](Arrays& x, bool lab, bool srgb) {
        return cv_hal_cvtBGRtoLab(MH_IMAGES(x), x.a.depth(), channels, rgb, lab, srgb);
    };
    const auto from = [&](Arrays& x, bool lab, bool srgb) {
        return cv_hal_cvtLabtoBGR(MH_IMAGES(x), CV_8U, channels, rgb, lab, srgb);
    };
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(3, BGR2Lab, RGB2Lab), to(x, true, true));
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(3, LBGR2Lab, LRGB2Lab), to(x, true, false));
    EXPECT_STANDS_IN(CV_8UC(channels), kDeclines, MH_CONVERT(3, BGR2Luv, RGB2Luv), to(x, false, true));
    EXPECT_STANDS_IN(CV_32FC(channels), kDeclines, MH_CONVERT(3, BGR2Lab, RGB2Lab), to(x, true, true));
    EXPECT_STANDS_IN(CV_8UC3, 0, MH_CONVERT(channels, Lab2BGR, Lab2RGB), from(x, true, true));
    EXPECT_STANDS_IN(CV_8UC3, 0, MH_CONVERT(channels, Lab2LBGR, Lab2LRGB), from(x, true, false));
    EXPECT_STANDS_IN(CV_8UC3, kDeclines, MH_CONVERT(channels, Luv2BGR, Luv2RGB), from(x, false, true));
}

TEST_P(Order, VideoFormatsAreExact) {
#define MH_FROM_PLANES(x) (x).a.data, (x).a.step, (x).dst.data, (x).dst.step, (x).dst.cols, (x).dst.rows, channels, rgb
    EXPECT_STANDS_IN(CV_8U, 0, MH_CONVERT(channels, YUV2BGR_NV12, YUV2RGB_NV12),
                     cv_hal_cvtTwoPlaneYUVtoBGR(MH_FROM_PLANES(x), 0));
    EXPECT_STANDS_IN(CV_8U, 0, MH_CONVERT(channels, YUV2BGR_NV21, YUV2RGB_NV21),
                     cv_hal_cvtTwoPlaneYUVtoBGR(MH_FROM_PLANES(x), 1));
    EXPECT_STANDS_IN(CV_8U, 0, MH_CONVERT(channels, YUV2BGR_I420, YUV2RGB_I420),
                     cv_hal_cvtThreePlaneYUVtoBGR(MH_FROM_PLANES(x), 0));
    EXPECT_STANDS_IN(CV_8U, 0, MH_CONVERT(channels, YUV2BGR_YV12, YUV2RGB_YV12),
                     cv_hal_cvtThreePlaneYUVtoBGR(MH_FROM_PLANES(x), 1));
    EXPECT_STANDS_IN(CV_8U, 0, MH_CONVERT(channels, YUV2BGR_NV21, YUV2RGB_NV21),
                     cv_hal_cvtTwoPlaneYUVtoBGREx(x.a.data, x.a.step, x.a.ptr(x.dst.rows), x.a.step, x.dst.data,
                                                  x.dst.step, x.dst.cols, x.dst.rows, channels, rgb, 1));
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(1, BGR2YUV_I420, RGB2YUV_I420),
                     cv_hal_cvtBGRtoThreePlaneYUV(MH_IMAGES(x), channels, rgb, 1));
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(1, BGR2YUV_YV12, RGB2YUV_YV12),
                     cv_hal_cvtBGRtoThreePlaneYUV(MH_IMAGES(x), channels, rgb, 2));
    EXPECT_STANDS_IN(CV_8UC2, 0, MH_CONVERT(channels, YUV2BGR_YUY2, YUV2RGB_YUY2),
                     cv_hal_cvtOnePlaneYUVtoBGR(MH_IMAGES(x), channels, rgb, 0, 0));
    EXPECT_STANDS_IN(CV_8UC2, 0, MH_CONVERT(channels, YUV2BGR_YVYU, YUV2RGB_YVYU),
                     cv_hal_cvtOnePlaneYUVtoBGR(MH_IMAGES(x), channels, rgb, 1, 0));
    EXPECT_STANDS_IN(CV_8UC2, 0, MH_CONVERT(channels, YUV2BGR_UYVY, YUV2RGB_UYVY),
                     cv_hal_cvtOnePlaneYUVtoBGR(MH_IMAGES(x), channels, rgb, 0, 1));
#if CV_VERSION_MAJOR >= 5
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(2, BGR2YUV_YUY2, RGB2YUV_YUY2),
                     cv_hal_cvtOnePlaneBGRtoYUV(MH_IMAGES(x), channels, rgb, 0, 0));
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(2, BGR2YUV_YVYU, RGB2YUV_YVYU),
                     cv_hal_cvtOnePlaneBGRtoYUV(MH_IMAGES(x), channels, rgb, 1, 0));
    EXPECT_STANDS_IN(CV_8UC(channels), 0, MH_CONVERT(2, BGR2YUV_UYVY, RGB2YUV_UYVY),
                     cv_hal_cvtOnePlaneBGRtoYUV(MH_IMAGES(x), channels, rgb, 0, 1));
#endif
}

}  // namespace
}  // namespace mh::test
