#include <cfloat>

#include "image/throws.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

static_assert(+COLOR_HSV2BGR_FULL == +cv::COLOR_HSV2BGR_FULL && +COLOR_BGR2YUV_I420 == +cv::COLOR_BGR2YUV_I420);
static_assert(+COLOR_BayerRGGB2RGBA == +cv::COLOR_BayerRGGB2RGBA && +ROTATE_180 == +cv::ROTATE_180);

using Ours = std::function<Image(const Images&)>;
using Theirs = std::function<void(const Mats&, cv::Mat&)>;

testing::AssertionResult converts_alike(int type, int code, double tolerance = 0, int channels = 0) {
    return matches_opencv({{type},
                           [&](const Images& in) { return cvtColor(in[0], code, channels); },
                           [&](const Mats& in, cv::Mat& out) { cv::cvtColor(in[0], out, code, channels); },
                           tolerance})
           << ", code " << code;
}

testing::AssertionResult converts_alike(const Mats& inputs, int code, double tolerance = 0) {
    const Kernel kernel([&](Image src) { return cvtColor(src, code); });
    for (const cv::Mat& src : inputs) {
        cv::Mat expected;
        cv::ipp::setUseIPP(false);
        cv::cvtColor(src, expected, code);
        testing::AssertionResult result = same_pixels(kernel(src), expected, tolerance);
        if (!result) return result << ", code " << code;
    }
    return testing::AssertionSuccess();
}

// The bounds of each channel are `low` and `high`.
cv::Mat float_noise(const cv::Scalar& low, const cv::Scalar& high) {
    cv::Mat result(40, 67, CV_32FC3);
    cv::RNG(1).fill(result, cv::RNG::UNIFORM, low, high);
    return result;
}

// Frames whose sides are multiples of 2 and of `rows`, whole and as a region.
Mats frames(int type, int rows) {
    return {noise({2, rows}, type), noise({134, 3 * rows}, type), noise({262, 4 * rows}, type),
            noise({90, 20}, type)({3, 1, 70, 5 * rows})};
}

testing::AssertionResult refuses(const cv::Mat& src, const std::function<Image(const Image&)>& function,
                                 const std::string& message) {
    return throws([&] { Kernel([&](Image image) { return function(image); })(src); }, message);
}

TEST(CvtColor, MatchesInTheLinearSpaces) {
    for (const int first : {COLOR_BGR2XYZ, COLOR_BGR2YCrCb, COLOR_BGR2YUV}) {
        for (int code = first; code < first + 4; ++code) {
            for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4, CV_16UC3, CV_16SC3}) {
                EXPECT_TRUE(converts_alike(type, code));
            }
            EXPECT_TRUE(converts_alike(CV_32FC3, code, 1100 * FLT_EPSILON));
        }
        EXPECT_TRUE(converts_alike(CV_16UC3, first + 3, 0, 4));
    }
}

TEST(CvtColor, GivesTheSameHsvForEveryValueAndSpread) {
    cv::Mat_<cv::Vec3b> colours(256, 256 * 3);
    cv::RNG random(1);
    for (int high = 0; high < colours.rows; ++high) {
        for (int i = 0; i < colours.cols; ++i) {
            const int low = std::min(i / 3, high), step = 1 + random.uniform(0, 2);
            colours(high, i)[i % 3] = high;
            colours(high, i)[(i + step) % 3] = low;
            colours(high, i)[(i + 2 * step) % 3] = random.uniform(low, high + 1);
        }
    }
    for (const int code : {COLOR_BGR2HSV, COLOR_RGB2HSV_FULL}) EXPECT_TRUE(converts_alike({colours}, code));
}

TEST(CvtColor, MatchesInTheHueSpaces) {
    for (const int code : {COLOR_BGR2HSV, COLOR_RGB2HSV, COLOR_BGR2HSV_FULL, COLOR_RGB2HSV_FULL, COLOR_BGR2HLS,
                           COLOR_RGB2HLS, COLOR_BGR2HLS_FULL, COLOR_RGB2HLS_FULL}) {
        const bool is_hsv = code < COLOR_BGR2HLS || code == COLOR_BGR2HSV_FULL || code == COLOR_RGB2HSV_FULL;
        for (const int type : {CV_8UC3, CV_8UC4, CV_16UC3}) EXPECT_TRUE(converts_alike(type, code, is_hsv ? 0 : 1));
        const cv::Mat gray(2, 20, CV_32FC3, cv::Scalar::all(0.25));
        EXPECT_TRUE(converts_alike({float_noise({0, 0, 0}, {1, 1, 1}), gray}, code, 360 * FLT_EPSILON));
    }
    for (const int code : {COLOR_HSV2BGR, COLOR_HSV2RGB, COLOR_HSV2BGR_FULL, COLOR_HSV2RGB_FULL, COLOR_HLS2BGR,
                           COLOR_HLS2RGB, COLOR_HLS2BGR_FULL, COLOR_HLS2RGB_FULL}) {
        for (const int type : {CV_8UC3, CV_8UC4}) EXPECT_TRUE(converts_alike(type, code, 1));
        EXPECT_TRUE(converts_alike({float_noise({0, 0, 0}, {720, 1, 1})}, code, FLT_EPSILON));
    }
    EXPECT_TRUE(converts_alike(CV_8UC3, COLOR_HSV2RGB, 1, 4));
}

TEST(CvtColor, MatchesInLab) {
    const cv::Mat bytes = noise({300, 200}, CV_8UC3);
    for (const int code : {COLOR_BGR2Lab, COLOR_RGB2Lab, COLOR_LBGR2Lab, COLOR_LRGB2Lab}) {
        EXPECT_TRUE(converts_alike(CV_8UC4, code));
        EXPECT_TRUE(converts_alike({bytes}, code));
        EXPECT_TRUE(
            converts_alike({float_noise({-0.1, 0, 0}, {1, 1, 1.1})}, code, code < COLOR_LBGR2Lab ? 0.45 : 0.007));
    }
    for (const int code : {COLOR_Lab2BGR, COLOR_Lab2RGB, COLOR_Lab2LBGR, COLOR_Lab2LRGB}) {
        EXPECT_TRUE(converts_alike(CV_8UC3, code, 0, 4));
        EXPECT_TRUE(converts_alike({bytes}, code));
        EXPECT_TRUE(converts_alike({float_noise({0, -127, -127}, {100, 127, 127})}, code, 1e-4));
    }
}

TEST(CvtColor, DecodesVideo) {
    for (int code = COLOR_YUV2RGB_NV12; code <= COLOR_YUV2GRAY_420; ++code) {
        EXPECT_TRUE(converts_alike(frames(CV_8UC1, 3), code));
    }
    for (int code = COLOR_YUV2RGB_UYVY; code <= COLOR_YUV2GRAY_YUY2; ++code) {
        const bool exists = code >= COLOR_YUV2RGB_YUY2 || (code - COLOR_YUV2RGB_UYVY) % 4 < 2;
        EXPECT_TRUE(!exists || converts_alike(frames(CV_8UC2, 1), code)) << code;
    }
}

TEST(CvtColor, EncodesPlanarVideo) {
    for (int code = COLOR_RGB2YUV_I420; code <= COLOR_BGRA2YUV_YV12; ++code) {
        EXPECT_TRUE(converts_alike(frames(code % 4 == 1 || code % 4 == 2 ? CV_8UC4 : CV_8UC3, 2), code));
    }
}

TEST(CvtColor, EncodesPackedVideo) {
    const Kernel yuy2([](Image src) { return cvtColor(src, COLOR_BGR2YUV_YUY2); });
    const cv::Mat blue(1, 2, CV_8UC3, cv::Scalar(255, 0, 0));
    EXPECT_TRUE(same_pixels(yuy2(blue), cv::Mat(cv::Vec4b(41, 240, 41, 110)).reshape(2, 1)));
#if CV_VERSION_MAJOR >= 5
    for (int code = COLOR_RGB2YUV_UYVY; code <= COLOR_BGRA2YUV_YVYU; ++code) {
        const bool has_alpha =
            code >= COLOR_RGBA2YUV_YUY2 || code == COLOR_RGBA2YUV_UYVY || code == COLOR_BGRA2YUV_UYVY;
        EXPECT_TRUE(converts_alike(frames(has_alpha ? CV_8UC4 : CV_8UC3, 1), code));
    }
#endif
}

TEST(CvtColor, Demosaics) {
    for (int pattern = 0; pattern < 4; ++pattern) {
        for (const int type : {CV_8UC1, CV_16UC1, CV_32FC1, CV_8UC3}) {
            EXPECT_TRUE(converts_alike(type, COLOR_BayerBG2BGR + pattern));
            EXPECT_TRUE(converts_alike(type, COLOR_BayerBG2BGRA + pattern));
        }
        for (const int type : {CV_8UC1, CV_16UC1}) {
            EXPECT_TRUE(converts_alike({noise({1, 1}, type), noise({3, 3}, type), noise({131, 20}, type)},
                                       COLOR_BayerBG2GRAY + pattern, type == CV_8UC1 ? 1 : 0));
        }
    }
}

TEST(CvtColor, RefusesSizesAndChannelCountsThatTheFormatLacks) {
    const auto to = [](int code, int channels = 0) {
        return [=](const Image& src) { return cvtColor(src, code, channels); };
    };
    EXPECT_TRUE(
        refuses(noise({3, 2}, CV_8UC3), to(COLOR_BGR2YUV_I420), "width of src is 3, but must be a multiple of 2"));
    EXPECT_TRUE(refuses(noise({2, 3}, CV_8UC3), to(COLOR_BGR2YUV_I420), "cvtColor: the height of src is 3"));
    EXPECT_TRUE(refuses(noise({2, 4}, CV_8UC1), to(COLOR_YUV2BGR_NV12), "is 4, but must be a multiple of 3"));
    EXPECT_TRUE(refuses(noise({3, 1}, CV_8UC2), to(COLOR_YUV2BGR_YUY2), "the width of src is 3"));
    EXPECT_TRUE(refuses(noise({2, 2}, CV_8UC3), to(COLOR_BGR2HSV, 4), "dstCn is 4, but must be 3."));
    EXPECT_TRUE(refuses(noise({2, 2}, CV_8UC3), to(-1), "code -1 is not supported"));
}

constexpr int kLayoutTypes[] = {CV_8UC1, CV_8UC3, CV_8SC2, CV_16UC4, CV_16SC1, CV_32SC2, CV_32FC3, CV_64FC1};

// For each type, with so many inputs of it.
void expect_alike(int inputs, const Ours& ours, const Theirs& theirs) {
    for (const int type : kLayoutTypes) EXPECT_TRUE(matches_opencv({std::vector<int>(inputs, type), ours, theirs}));
}

TEST(Channels, AreSplitAndMerged) {
    expect_alike(
        2,
        [](const Images& in) {
            const Images planes = split(in[0]);
            return merge({planes.back(), in[1], planes[0]});
        },
        [](const Mats& in, cv::Mat& out) {
            Mats planes;
            cv::split(in[0], planes);
            cv::merge(Mats{planes.back(), in[1], planes[0]}, out);
        });
}

TEST(Channels, AreExtractedAndInserted) {
    expect_alike(
        2, [](const Images& in) { return insertChannel(extractChannel(in[0], 1), in[1], 0); },
        [](const Mats& in, cv::Mat& out) {
            cv::Mat channel;
            cv::extractChannel(in[0], channel, 1);
            out = in[1].clone();
            cv::insertChannel(channel, out, 0);
        });
}

TEST(Channels, AreMixed) {
    const std::vector<int> pairs = {0, 2, 4, 0, -1, 3, 1, 5};
    expect_alike(
        2,
        [&](const Images& in) {
            return merge(mixChannels(in, {in[1], in[0]}, pairs));
        },
        [&](const Mats& in, cv::Mat& out) {
            Mats results = {in[1].clone(), in[0].clone()};
            cv::mixChannels(in, results, pairs);
            cv::merge(results, out);
        });
}

TEST(Layout, FlipsRotatesAndTransposes) {
    for (const int code : {-1, 0, 1}) {
        expect_alike(
            1, [&](const Images& in) { return flip(in[0], code); },
            [&](const Mats& in, cv::Mat& out) { cv::flip(in[0], out, code); });
        expect_alike(
            1, [&](const Images& in) { return rotate(in[0], code + 1); },
            [&](const Mats& in, cv::Mat& out) { cv::rotate(in[0], out, code + 1); });
    }
    expect_alike(
        1, [](const Images& in) { return transpose(in[0]); },
        [](const Mats& in, cv::Mat& out) { cv::transpose(in[0], out); });
}

TEST(Layout, CropsWhereTheArgumentsSay) {
    const Kernel blurred([](Image src, Param<int> x) { return GaussianBlur(crop(src, {x, 1, 70, 4}), {3, 3}, 0); });
    const cv::Mat src = noise({80, 6}, CV_8UC3);
    for (const int x : {0, 3, 10}) {
        cv::Mat expected;
        cv::GaussianBlur(src({x, 1, 70, 4}).clone(), expected, {3, 3}, 0);
        EXPECT_TRUE(same_pixels(blurred(src, x), expected));
    }
    EXPECT_EQ(blurred.compile_count(), 1);
    EXPECT_TRUE(throws([&] { blurred(src, 11); }, "crop: roi is 70x4 at (11, 1), but must"));
    EXPECT_TRUE(throws([&] { blurred(src, -1); }, "inside src, which is 80x6."));
}

TEST(Layout, Concatenates) {
    expect_alike(
        2,
        [](const Images& in) {
            return hconcat({in[0], hconcat(in[1], in[0]), in[1]});
        },
        [](const Mats& in, cv::Mat& out) {
            cv::hconcat(Mats{in[0], in[1], in[0], in[1]}, out);
        });
    expect_alike(
        2,
        [](const Images& in) {
            return vconcat({in[0], vconcat(in[1], in[0]), in[1]});
        },
        [](const Mats& in, cv::Mat& out) {
            cv::vconcat(Mats{in[0], in[1], in[0], in[1]}, out);
        });
}

TEST(Layout, MakesBorders) {
    const cv::Scalar value(1, 300, -2.5, 7);
    for (const int rule : kBorders) {
        for (const int border : {rule | cv::BORDER_ISOLATED, rule}) {
            // OpenCV wraps around the part of a parent that it uses, and we around all of it.
            if (border == cv::BORDER_WRAP) continue;
            for (const int type : {CV_8UC3, CV_16SC1, CV_32FC4}) {
                EXPECT_TRUE(matches_opencv(
                    {{type},
                     [&](const Images& in) { return copyMakeBorder(in[0], 2, 0, 3, 5, border, value); },
                     [&](const Mats& in, cv::Mat& out) { cv::copyMakeBorder(in[0], out, 2, 0, 3, 5, border, value); }}))
                    << border;
            }
        }
    }
}

TEST(Layout, CopiesAndSetsUnderMasks) {
    const cv::Scalar value(10.5, -300, 7000.25, 4);
    for (const int type : kLayoutTypes) {
        for (const int mask : {CV_8UC1, CV_8UC(CV_MAT_CN(type))}) {
            EXPECT_TRUE(matches_opencv({{type, type, mask},
                                        [](const Images& in) { return copyTo(in[0], in[1], in[2] > 99); },
                                        [](const Mats& in, cv::Mat& out) {
                                            out = in[1].clone();
                                            in[0].copyTo(out, in[2] > 99);
                                        }}));
            EXPECT_TRUE(
                matches_opencv({{type, mask},
                                [&](const Images& in) { return setTo(in[0], value, in[1]); },
                                [&](const Mats& in, cv::Mat& out) { (out = in[0].clone()).setTo(value, in[1]); }}));
        }
        EXPECT_TRUE(matches_opencv({{type, CV_8UC1},
                                    [](const Images& in) { return copyTo(in[0], {}, in[1]); },
                                    [](const Mats& in, cv::Mat& out) { in[0].copyTo(out, in[1]); }}));
    }
    expect_alike(
        1, [](const Images& in) { return setTo(in[0], 3); },
        [](const Mats& in, cv::Mat& out) { (out = in[0].clone()).setTo(cv::Scalar::all(3)); });
}

TEST(Layout, KeepsHalfFloats) {
    const Kernel round_trip([](Image src) {
        const Image stacked = vconcat(src, copyTo(merge(split(src)), {}, Image::zeros(src.size(), CV_8U) + 1));
        return crop(hconcat(stacked, stacked), {src.cols(), src.rows(), src.cols(), src.rows()});
    });
    const cv::Mat src = noise({37, 3}, CV_16FC3);
    EXPECT_TRUE(same_pixels(round_trip(src), src));
}

TEST(BlobFromImage, MatchesItsSteps) {
    cv::ipp::setUseIPP(false);
    const cv::Scalar mean(104, 117.5, 123, 9);
    for (const int type : {CV_8UC1, CV_8UC3, CV_8UC4, CV_32FC3}) {
        for (const bool swaps_and_crops : {false, true}) {
            const Kernel blob([&](Image src) {
                return blobFromImage(src, 1 / 255., {24, 20}, mean, swaps_and_crops, swaps_and_crops);
            });
            const cv::Mat src = noise({67, 31}, type);
            cv::Mat fitted, expected;
            const float factor = 20.F / 31;
            cv::resize(src, fitted, swaps_and_crops ? cv::Size() : cv::Size(24, 20), factor, factor);
            Mats planes;
            cv::split(fitted({(fitted.cols - 24) / 2, 0, 24, 20}), planes);
            if (swaps_and_crops && planes.size() > 1) std::swap(planes[0], planes[2]);
            for (int c = 0; c < src.channels(); ++c) {
                planes[c].convertTo(planes[c], CV_32F, 1, -mean[c]);
                expected.push_back(cv::Mat(planes[c] * (1 / 255.)));
            }
            EXPECT_TRUE(same_pixels(blob(src), expected, src.depth() == CV_8U ? 0 : 1e-6)) << type;
        }
    }
}

TEST(BlobFromImage, KeepsBytesAndTheSize) {
    const cv::Mat src = noise({70, 3}, CV_8UC3);
    Mats planes;
    cv::Mat expected;
    cv::split(src, planes);
    cv::vconcat(planes, expected);
    const Kernel blob([](Image image) { return blobFromImage(image, 1, {0, 0}, 0, false, false, CV_8U); });
    EXPECT_TRUE(same_pixels(blob(src), expected));
}

TEST(Layout, NamesTheArgumentThatItRefuses) {
    const cv::Mat src = noise({4, 3}, CV_8UC3);
    using I = const Image&;
    const std::pair<Image (*)(I), const char*> cases[] = {
        {[](I) { return merge({}); }, "merge: mv holds no image."},
        {[](I a) {
             return merge({a, Image()});
         },
         "merge: mv[1] is an undefined Image."},
        {[](I a) {
             return merge({a, Image::zeros(a.size(), CV_16U)});
         },
         "depth of mv[1] is CV_16U, but must be CV_8U."},
        {[](I a) {
             return merge({a, transpose(a)});
         },
         "merge"},
        {[](I a) { return mixChannels({a}, {a}, {0})[0]; }, "the length of fromTo is 1, but must be even."},
        {[](I a) {
             return mixChannels({a}, {a}, {3, 0})[0];
         },
         "a source in fromTo is 3, but must be from 0 to 2."},
        {[](I a) {
             return mixChannels({a}, {a}, {0, -1})[0];
         },
         "a destination in fromTo is -1"},
        {[](I a) { return extractChannel(a, 3); }, "extractChannel: coi is 3"},
        {[](I a) { return insertChannel(a, a, 0); }, "insertChannel: the channel count of src is 3"},
        {[](I a) { return rotate(a, 3); }, "rotate: rotateCode is 3"},
        {[](I a) { return hconcat(a, transpose(a)); }, "hconcat: the height of src[1] is 4, but must be 3."},
        {[](I a) { return vconcat(a, transpose(a)); }, "vconcat: the width of src[1] is 3, but must be 4."},
        {[](I a) { return vconcat(a, split(a)[0]); }, "the channel count of src[1] is 1, but must be 3."},
        {[](I a) { return copyMakeBorder(a, 0, -1, 0, 0, BORDER_WRAP); }, "are 0, -1, 0 and 0, but none may be"},
        {[](I a) { return copyMakeBorder(a, 1, 1, 1, 1, 5); }, "copyMakeBorder: borderType is 5"},
        {[](I a) { return copyTo(a, split(a)[0], a); }, "copyTo"},
        {[](I a) {
             return setTo(a, 0, merge({a, a}));
         },
         "setTo: the channel count of mask is 6"},
        {[](I a) {
             return blobFromImage(a, 2, {0, 0}, 0, false, false, CV_8U);
         },
         "a ddepth of CV_8U needs"},
        {[](I a) {
             return blobFromImage(a, 1, {5, 0});
         },
         "blobFromImage: size is 5x0, but must be positive"},
    };
    for (const auto& [function, message] : cases) EXPECT_TRUE(refuses(src, function, message)) << message;
}

}  // namespace
}  // namespace mh::test
