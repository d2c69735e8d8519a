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

TEST(Resize, MatchesAtEveryRatio) {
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

TEST(Resize, FusesWithItsNeighbours) {
    const auto before = [](Image src) { return GaussianBlur(src, {3, 3}, 0); };
    const auto after = [](Image src) { return Sobel(cvtColor(src, COLOR_BGR2GRAY), CV_16S, 1, 1); };
    const cv::Mat src = noise({140, 60}, CV_8UC3), blurred = Kernel(before)(src);
    const Kernel last(after);
    for (const int interpolation : {0, 1, 2, 3, 5}) {
        const auto scale = [=](Image in, Param<double> f) { return resize(in, {0, 0}, f, f, interpolation); };
        const Kernel alone(scale);
        const Kernel fused([&](Image in, Param<double> f) { return after(scale(before(in), f)); });
        for (const double f : {0.3, 0.5, 1.7}) {
            EXPECT_TRUE(same_pixels(fused(src, f), last(alone(blurred, f)))) << interpolation << " " << f;
        }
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

// OpenCV 4 rounds every place to a 32nd of a pixel, so the tests of both versions keep to such places.
cv::Mat places(cv::Size size, int seed) {
    cv::Mat steps(size, CV_32S), result;
    cv::RNG(seed).fill(steps, cv::RNG::UNIFORM, -20 * 32, 50 * 32);
    steps.convertTo(result, CV_32F, 1.0 / 32);
    return result;
}

double warp_tolerance(int type, int flags) { return (flags & 7) == cv::INTER_NEAREST ? 0 : unit_of(type, 2); }

testing::AssertionResult remaps_alike(int type, int interpolation, int border, const cv::Mat& map1,
                                      const cv::Mat& map2) {
    const cv::Scalar value(7, 300, -2, 50);
    const Kernel kernel([&](Image src, Image first, Image second) {
        return remap(src, first, map2.empty() ? Image() : second, interpolation, border, value);
    });
    for (const cv::Size size : {cv::Size(31, 27), cv::Size(1, 1), cv::Size(2, 5)}) {
        // OpenCV 5's cubic misreads the borders of tiny images, or never returns.
        if (CV_VERSION_MAJOR >= 5 && interpolation == cv::INTER_CUBIC && size.width < 4) continue;
        const cv::Mat src = noise(size + cv::Size(2, 2), type)(cv::Rect({1, 1}, size));
        cv::Mat expected;
        cv::remap(src, expected, map1, map2, interpolation, border, value);
        auto result =
            same_pixels(kernel(src, map1, map2.empty() ? map1 : map2), expected, warp_tolerance(type, interpolation));
        if (!result) return result << ", " << cv::typeToString(type) << size << interpolation << ", border " << border;
    }
    return testing::AssertionSuccess();
}

TEST(Remap, MatchesAtEveryBorderAndKindOfMap) {
    cv::ipp::setUseIPP(false);
    const cv::Mat xs = places({37, 11}, 1), ys = places({37, 11}, 2);
    cv::Mat both, whole, fractions;
    cv::merge(Mats{xs, ys}, both);
    cv::convertMaps(xs, ys, whole, fractions, CV_16SC2);
    for (const int interpolation : {0, 1, 2}) {
        for (const int border : kBorders) EXPECT_TRUE(remaps_alike(CV_8UC1, interpolation, border, xs, ys));
        for (const int type : {CV_8UC3, CV_16UC4, CV_16SC2, CV_32FC1, CV_64FC1}) {
            // OpenCV 5.0's cubic on doubles strays from its own result on floats.
            if (CV_VERSION_MAJOR >= 5 && interpolation == cv::INTER_CUBIC && type == CV_64FC1) continue;
            EXPECT_TRUE(remaps_alike(type, interpolation, cv::BORDER_CONSTANT, both, {}));
        }
        EXPECT_TRUE(remaps_alike(CV_8UC1, interpolation, cv::BORDER_REFLECT, whole,
                                 interpolation == cv::INTER_NEAREST ? cv::Mat() : fractions));
    }
}

TEST(Remap, ShowsTheOutputThroughATransparentBorder) {
    cv::ipp::setUseIPP(false);
    const cv::Mat xs = places({37, 11}, 1), ys = places({37, 11}, 2);
    // Within two pixels of the source's edge, OpenCV 4 does not blend as OpenCV 5 does.
    const auto between = [&](double margin) {
        return (xs > margin) & (xs < 30 - margin) & (ys > margin) & (ys < 26 - margin);
    };
    const cv::Mat edge = between(-2) & ~between(1);
    for (const int interpolation : {0, 1, 2}) {
        for (const int type : {CV_8UC1, CV_8UC3, CV_16SC2, CV_32FC1}) {
            const cv::Mat src = noise({31, 27}, type);
            cv::Mat actual = noise(xs.size(), type, 2);
            // OpenCV 5.0's cubic shows one pixel of the output in the place of its neighbours.
            if (CV_VERSION_MAJOR >= 5 && interpolation == cv::INTER_CUBIC) actual = cv::Scalar(7, 30, 200);
            cv::Mat expected = actual.clone();
            mh::remap(src, actual, xs, ys, interpolation, cv::BORDER_TRANSPARENT);
            cv::remap(src, expected, xs, ys, interpolation, cv::BORDER_TRANSPARENT);
            if (CV_VERSION_MAJOR < 5 && interpolation != cv::INTER_NEAREST) expected.copyTo(actual, edge);
            EXPECT_TRUE(same_pixels(actual, expected, warp_tolerance(type, interpolation)))
                << interpolation << " " << type;
        }
    }
}

TEST(Remap, AddsARelativeMapToEachPlace) {
    const cv::Mat src = noise({31, 27}, CV_8U), xs = places({37, 11}, 1) / 4, ys = places({37, 11}, 2) / 4;
    cv::Mat_<float> absolute_xs = xs.clone(), absolute_ys = ys.clone();
    for (int x = 0; x < xs.cols; ++x) absolute_xs.col(x) += x;
    for (int y = 0; y < xs.rows; ++y) absolute_ys.row(y) += y;
    cv::Mat actual, expected;
    mh::remap(src, actual, xs, ys, INTER_LINEAR + WARP_RELATIVE_MAP);
    mh::remap(src, expected, absolute_xs, absolute_ys, INTER_LINEAR);
    EXPECT_TRUE(same_pixels(actual, expected));
}

TEST(Remap, TakesWildPlacesAsOutside) {
    const Kernel kernel([](Image src, Image map) { return remap(src, map, map, INTER_LINEAR, BORDER_CONSTANT, 9); });
    const cv::Mat wild(cv::Matx<float, 5, 1>(NAN, INFINITY, -INFINITY, 3e9F, -1e30F));
    EXPECT_TRUE(same_pixels(kernel(noise({5, 5}, CV_8U), wild), cv::Mat(5, 1, CV_8U, cv::Scalar(9))));
}

void expect_warps_alike(const cv::Mat& src, const cv::Mat& matrix, cv::Size dsize, int flags, int border,
                        double tolerance) {
    cv::ipp::setUseIPP(false);
    const Kernel kernel([&](Image in, Image m) {
        return matrix.rows == 2 ? warpAffine(in, m, dsize, flags, border, cv::Scalar(40))
                                : warpPerspective(in, m, dsize, flags, border, cv::Scalar(40));
    });
    cv::Mat expected;
    if (matrix.rows == 2) {
        cv::warpAffine(src, expected, matrix, dsize, flags, border, cv::Scalar(40));
    } else {
        cv::warpPerspective(src, expected, matrix, dsize, flags, border, cv::Scalar(40));
    }
    EXPECT_TRUE(same_pixels(kernel(src, matrix), expected, tolerance))
        << cv::typeToString(src.type()) << ", " << matrix.rows << " rows, flags " << flags;
}

TEST(Warp, MatchesOnPlacesThatEveryVersionHolds) {
    const cv::Mat forward(cv::Matx33d(1, 0.25, 3.125, -2, 1.5, 20.25, 0, 0, 1));
    const cv::Mat backward(cv::Matx33f(0.75F, 0.125F, -3.03125F, -0.25F, 1.25F, 2.0625F, 0, 0, 1));
    for (const int rows : {2, 3}) {
        for (const int interpolation : {0, 1, 2, 3}) {
            for (const int type : {CV_8UC1, CV_8UC3, CV_16SC1, CV_32FC1}) {
                expect_warps_alike(noise({41, 23}, type), backward.rowRange(0, rows), {45, 19},
                                   interpolation | cv::WARP_INVERSE_MAP, cv::BORDER_CONSTANT,
                                   warp_tolerance(type, interpolation));
            }
        }
        expect_warps_alike(noise({41, 23}, CV_8U), forward.rowRange(0, rows), {}, cv::INTER_LINEAR, cv::BORDER_WRAP, 1);
    }
}

TEST(Warp, MatchesUnderAnyMatrix) {
    const cv::Mat matrix(cv::Matx33d(0.93, 0.21, -3.3, -0.17, 1.08, 4.7, 0.0011, -0.0023, 1));
    for (const int rows : {2, 3}) {
        for (const int interpolation : {0, 1, 2}) {
            // OpenCV 4's coarser places pick a few other neighbours.
            if (CV_VERSION_MAJOR < 5 && interpolation == cv::INTER_NEAREST) continue;
            for (const int type : {CV_8UC1, CV_8UC2, CV_8UC3, CV_8UC4}) {
                expect_warps_alike(noise({61, 43}, type), matrix.rowRange(0, rows), {}, interpolation,
                                   cv::BORDER_REPLICATE, CV_VERSION_MAJOR >= 5 ? 1 : 7);
            }
        }
        // For a perspective of zero, OpenCV 4 reads the first pixel.
        if (CV_VERSION_MAJOR < 5 && rows == 3) continue;
        expect_warps_alike(noise({5, 5}, CV_8U), cv::Mat::zeros(rows, 3, CV_64F), {}, 1, cv::BORDER_CONSTANT, 0);
    }
}

TEST(Warp, PastesOntoTheOutputUnderATransparentBorder) {
    const cv::Mat src = noise({9, 5}, CV_8UC3), shift(cv::Matx33d(1, 0, 7, 0, 1, 3, 0, 0, 1));
    cv::Mat affine = noise({40, 12}, CV_8UC3, 2), perspective = affine.clone(), expected = affine.clone();
    src.copyTo(expected(cv::Rect({7, 3}, src.size())));
    mh::warpAffine(src, affine, shift.rowRange(0, 2), affine.size(), INTER_LINEAR, BORDER_TRANSPARENT);
    mh::warpPerspective(src, perspective, shift, affine.size(), INTER_CUBIC, BORDER_TRANSPARENT);
    EXPECT_TRUE(same_pixels(affine, expected));
    EXPECT_TRUE(same_pixels(perspective, expected));
}

TEST(Corners, MatchAtEveryWindowAndBorder) {
    const auto expect_alike = [](int type, int block, int ksize, int border) {
        // Float noise reaches 300 times the range that bytes are scaled to, and wide windows are scaled too little.
        const double moment = (type == CV_32F ? 300 * 300 : 1) * (ksize < 0 || ksize > 3 ? 2 : 1);
        EXPECT_TRUE(matches_opencv(
            {{type},
             [&](const Images& in) { return cornerHarris(in[0], block, ksize, 0.04, border); },
             [&](const Mats& in, cv::Mat& out) { cv::cornerHarris(in[0], out, block, ksize, 0.04, border); },
             FLT_EPSILON * moment * moment}))
            << block << " " << ksize << " " << border;
        EXPECT_TRUE(matches_opencv(
            {{type},
             [&](const Images& in) { return cornerMinEigenVal(in[0], block, ksize, border); },
             [&](const Mats& in, cv::Mat& out) { cv::cornerMinEigenVal(in[0], out, block, ksize, border); },
             FLT_EPSILON * moment}))
            << block << " " << ksize << " " << border;
    };
    for (const int border : kBorders) expect_alike(CV_8U, 3, 3, border);
    for (const int ksize : {-1, 1, 5}) expect_alike(CV_8U, 2, ksize, cv::BORDER_DEFAULT | cv::BORDER_ISOLATED);
    for (const int block : {1, 11, 15}) expect_alike(CV_8U, block, -1, cv::BORDER_DEFAULT);
    for (const int type : {CV_32FC1, CV_16UC1, CV_8UC3}) expect_alike(type, 3, 3, cv::BORDER_DEFAULT);
}

TEST(AdaptiveThreshold, Matches) {
    for (const int method : {0, 1, 2}) {
        for (const int type : {0, 1, 2}) {
            for (const int block : {3, 4, 11, 21}) {
                EXPECT_TRUE(matches_opencv(
                    {{CV_8U},
                     [&](const Images& in) { return adaptiveThreshold(in[0], 200.5, method, type, block, 2.5); },
                     [&](const Mats& in, cv::Mat& out) {
                         cv::adaptiveThreshold(in[0], out, 200.5, method, type, block, 2.5);
                     }}))
                    << method << " " << type << " " << block;
            }
        }
    }
}

TEST(Canny, MatchesAtEveryAperture) {
    for (const int type : {CV_8UC1, CV_8UC3}) {
        for (const int aperture : {-1, 3, 4, 5, 7}) {
            const double high = aperture == 3 ? 800.5 : aperture == -1 ? 3500 : aperture == 5 ? 8000 : 90000;
            for (const bool l2 : {false, true}) {
                EXPECT_TRUE(matches_opencv(
                    {{type},
                     [&](const Images& in) { return Canny(in[0], high, high / 4, aperture, l2); },
                     [&](const Mats& in, cv::Mat& out) { cv::Canny(in[0], out, high, high / 4, aperture, l2); }}))
                    << aperture << " " << l2;
            }
        }
    }
}

TEST(Canny, FollowsLongWeakEdgesFromDerivatives) {
    cv::Mat smooth, dx, dy, expected;
    cv::GaussianBlur(noise({301, 203}, CV_8U), smooth, {}, 2);
    cv::Sobel(smooth, dx, CV_16S, 1, 0);
    cv::Sobel(smooth, dy, CV_16S, 0, 1);
    const Kernel kernel([](Image a, Image b, Param<double> low, Param<int> high) { return Canny(a, b, low, high); });
    for (const int high : {0, 40, 90, 5000}) {
        cv::Canny(dx, dy, expected, 1.5, high);
        EXPECT_TRUE(same_pixels(kernel(dx, dy, 1.5, high), expected)) << high;
    }
}

TEST(DistanceTransform, MatchesWithEveryMetricAndMask) {
    cv::ipp::setUseIPP(false);
    for (const int metric : {DIST_L1, DIST_L2, DIST_C}) {
        for (const int mask : {0, 3, 5}) {
            const int depth = metric == DIST_L1 && mask == 3 ? CV_8U : CV_32F;
            const Kernel kernel([&](Image src) { return distanceTransform(src, metric, mask, depth); });
            for (const cv::Size size : {cv::Size(1, 1), cv::Size(1, 9), cv::Size(400, 2), cv::Size(83, 61)}) {
                for (const int level : {200, 299}) {
                    cv::Mat src = noise(size, CV_32F) < level, expected;
                    src.at<uchar>(size.height / 2, 0) = 0;
                    cv::distanceTransform(src, expected, metric, mask, depth);
                    EXPECT_TRUE(same_pixels(kernel(src), expected)) << metric << " " << mask;
                }
            }
        }
    }
}

TEST(MatchTemplate, MatchesWithEveryMethod) {
    cv::ipp::setUseIPP(false);
    for (int method = TM_SQDIFF; method <= TM_CCOEFF_NORMED; ++method) {
        const Kernel kernel([&](Image image, Image templ) { return matchTemplate(image, templ, method); });
        for (const int type : {CV_8UC1, CV_8UC3, CV_32FC1}) {
            const cv::Mat image = noise({50, 20}, type)(cv::Rect(1, 2, 45, 17));
            for (const cv::Mat& templ : Mats{image(cv::Rect(9, 3, 5, 7)), noise({8, 3}, type, 2), image,
                                             cv::Mat(3, 3, type, cv::Scalar::all(5))}) {
                cv::Mat expected;
                cv::matchTemplate(image, templ, expected, method);
                // OpenCV's correlation is a Fourier transform in floats.
                const double largest = method % 2 == 1 ? 8 : 300.0 * 300 * templ.size().area() * templ.channels();
                EXPECT_TRUE(same_pixels(kernel(image, templ), expected, FLT_EPSILON * largest))
                    << method << " " << type << templ.size();
            }
        }
    }
}

TEST(MatchTemplate, MatchesUnderAMask) {
    for (int method = TM_SQDIFF; method <= TM_CCOEFF_NORMED; ++method) {
        for (const int type : {CV_8UC1, CV_32FC3}) {
            const cv::Mat image = noise({45, 17}, type), templ = noise({8, 5}, type, 2);
            const cv::Mat weights = cv::abs(noise(templ.size(), CV_32FC(templ.channels()), 3) / 300);
            for (const cv::Mat& mask : Mats{noise(templ.size(), CV_8U, 3) - 99, weights}) {
                cv::Mat actual, expected;
                mh::matchTemplate(image, templ, actual, method, mask);
                cv::matchTemplate(image, templ, expected, method, mask);
                const double largest = method % 2 == 1 ? 8 : 300.0 * 300 * templ.size().area() * templ.channels();
                EXPECT_TRUE(same_pixels(actual, expected, FLT_EPSILON * largest)) << method << " " << type;
            }
        }
    }
}

TEST(Geometry, NamesTheArgumentThatItRefuses) {
    const auto refuses = [](const std::function<Image(Image, Image)>& body, const std::string& text) {
        return throws(
            [&] {
                Kernel([&](Image a, Image b) { return body(a, b); })(noise({4, 4}, CV_8U), noise({5, 4}, CV_32F));
            },
            text);
    };
    const auto zeros = [](int depth, int channels = 1) { return Image::zeros({5, 5}, depth, channels); };
#define EXPECT_REFUSED(call, text) \
    EXPECT_TRUE(refuses([&]([[maybe_unused]] Image bytes, [[maybe_unused]] Image floats) { return call; }, text))
    EXPECT_REFUSED(warpAffine(bytes, floats, {2, 2}), "warpAffine: M has 4 rows and 5 columns");
    EXPECT_REFUSED(warpPerspective(bytes, bytes, {2, 2}), "warpPerspective: the depth of M");
    EXPECT_REFUSED(warpAffine(bytes, floats, {2, 2}, cv::INTER_LANCZOS4), "warpAffine: flags");
    EXPECT_REFUSED(remap(bytes, floats, floats, 1, 6), "remap: borderMode is 6");
    EXPECT_REFUSED(remap(bytes, floats, floats, 1, BORDER_CONSTANT, bytes), "if borderValue is an image");
    EXPECT_REFUSED(remap(bytes, floats, floats, 1, BORDER_TRANSPARENT, bytes), "remap: borderValue is 4x4");
    EXPECT_REFUSED(remap(bytes, floats, floats, 1, BORDER_TRANSPARENT, floats), "remap: the depth of borderValue");
    EXPECT_REFUSED(remap(bytes, floats, Image(), 1), "remap: the channel count of map1");
    EXPECT_REFUSED(remap(bytes, floats, zeros(CV_32F), 1), "remap");
    EXPECT_REFUSED(remap(bytes, zeros(CV_16S, 2), zeros(CV_16U), 0), "remap: map2 holds fractions");
    EXPECT_REFUSED(cornerHarris(bytes, 0, 3, 0.04), "cornerHarris: blockSize is 0");
    EXPECT_REFUSED(cornerMinEigenVal(bytes, 3, 4), "cornerMinEigenVal: ksize is 4");
    EXPECT_REFUSED(Canny(floats, 1, 2), "Canny: the depth of image");
    EXPECT_REFUSED(distanceTransform(bytes, DIST_L2, 3, CV_8U), "distanceTransform: dstType");
    EXPECT_REFUSED(distanceTransform(bytes, 4, 3), "distanceTransform: distanceType is 4");
    EXPECT_REFUSED(distanceTransform(bytes, 1, 7), "distanceTransform: maskSize is 7");
    EXPECT_REFUSED(matchTemplate(bytes, zeros(CV_8U), 0), "matchTemplate: templ is 5x5");
    EXPECT_REFUSED(matchTemplate(bytes, floats, 0), "matchTemplate: the depth of templ");
    EXPECT_REFUSED(matchTemplate(bytes, bytes, 6), "matchTemplate: method is 6");
    EXPECT_REFUSED(matchTemplate(bytes, bytes, 0, floats), "matchTemplate");
    EXPECT_REFUSED(matchTemplate(bytes, bytes, 0, zeros(CV_16U)), "matchTemplate: the depth of mask");
#undef EXPECT_REFUSED
}

}  // namespace
}  // namespace mh::test
