#include <opencv2/imgproc.hpp>

#include "image/throws.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

using cv::Mat;

// With one input, the absent mask.
template <typename T>
T mask_of(const std::vector<T>& inputs) {
    return inputs.size() > 1 ? inputs.back() : T();
}

// An 8-bit and a float image of several channels, each depth alone, and a few of them under a mask.
std::vector<std::vector<int>> inputs_with_masks() {
    std::vector<std::vector<int>> inputs = {{CV_8UC3},       {CV_32FC2},      {CV_8U, CV_8U},
                                            {CV_16S, CV_8U}, {CV_32S, CV_8U}, {CV_32F, CV_8U}};
    for (const int depth : kDepths) inputs.push_back({depth});
    return inputs;
}

// Integers sum exactly, short of the squares of 32 bits; other sums differ by their order.
bool sums_exactly(int type) { return CV_MAT_DEPTH(type) < CV_32S; }

Mat pixel_of(const cv::Scalar& value, int channels) { return Mat(1, 1, CV_64FC(channels), value); }
Mat number(double value) { return pixel_of(value, 1); }
Mat place(cv::Point point) { return Mat(1, 1, CV_32SC2, cv::Scalar(point.x, point.y)); }

// Smooth, so that its histogram has a shape, and large enough for several groups of rows and several strips.
Mat scene(cv::Size size, int seed) {
    Mat result;
    cv::resize(noise({5, 4}, CV_8U, seed), result, size, 0, 0, cv::INTER_LINEAR);
    return result;
}

TEST(Sum, MatchesAtEveryDepth) {
    // Doubles differ by the rounding of OpenCV's running sum: thousands of steps of 4e-12 each, of either sign.
    for (const int type : {CV_8UC1, CV_8UC3, CV_8SC2, CV_16UC4, CV_16SC1, CV_32SC1, CV_32FC3, CV_64FC1, CV_8UC(5)}) {
        EXPECT_TRUE(matches_opencv({{type},
                                    [](const Images& in) { return sum(in[0]); },
                                    [](const Mats& in, Mat& out) { out = pixel_of(cv::sum(in[0]), in[0].channels()); },
                                    CV_MAT_DEPTH(type) == CV_64F ? 1e-10 : 0}));
    }
}

TEST(MeanAndDeviation, MatchWithAndWithoutMasks) {
    for (const std::vector<int>& types : inputs_with_masks()) {
        const double tolerance = sums_exactly(types[0]) ? 0 : 2.5e-6;
        EXPECT_TRUE(matches_opencv(
            {types, [](const Images& in) { return mean(in[0], mask_of(in)); },
             [](const Mats& in, Mat& out) { out = pixel_of(cv::mean(in[0], mask_of(in)), in[0].channels()); },
             tolerance}));
        EXPECT_TRUE(matches_opencv({types, [](const Images& in) { return std::get<1>(meanStdDev(in[0], mask_of(in))); },
                                    [](const Mats& in, Mat& out) {
                                        cv::Scalar average, deviation;
                                        cv::meanStdDev(in[0], average, deviation, mask_of(in));
                                        out = pixel_of(deviation, in[0].channels());
                                    },
                                    tolerance}));
    }
}

TEST(CountNonZero, Matches) {
    for (const int type : {CV_8UC1, CV_16UC1, CV_32SC1, CV_64FC1, CV_8UC2}) {
        EXPECT_TRUE(
            matches_opencv({{type},
                            [](const Images& in) { return countNonZero(in[0]); },
                            [](const Mats& in, Mat& out) { out = cv::Mat_<int>(1, 1, cv::countNonZero(in[0])); }}));
    }
}

TEST(MinMaxLoc, FindsTheFirstOfEachExtreme) {
    const Kernel whole([](Image src) { return minMaxLoc(src); });
    const Kernel masked([](Image src, Image mask) { return minMaxLoc(src, mask); });
    const auto check = [&](const Mat& src, const Mat& mask) {
        double low = 0, high = 0;
        cv::Point low_at, high_at;
        cv::minMaxLoc(src, &low, &high, &low_at, &high_at, mask);
        const auto [least, greatest, least_at, greatest_at] = mask.empty() ? whole(src) : masked(src, mask);
        SCOPED_TRACE(testing::Message() << src.size() << cv::typeToString(src.type()) << " " << mask.empty());
        EXPECT_TRUE(same_pixels(least, number(low)));
        EXPECT_TRUE(same_pixels(greatest, number(high)));
        EXPECT_TRUE(same_pixels(least_at, place(low_at)));
        EXPECT_TRUE(same_pixels(greatest_at, place(high_at)));
    };
    cv::ipp::setUseIPP(false);
    for (const int depth : kDepths) {
        for (const cv::Size size : {cv::Size(1, 1), {3, 16}, {70, 53}}) {
            const Mat src = noise(size + cv::Size(4, 20), depth)(cv::Rect({2, 1}, size));
            check(src, {});
            check(src, noise(size, CV_8U, 2) > 250);
            check(src, Mat::zeros(size, CV_8U));
        }
    }
    check(Mat(40, 40, CV_8U, cv::Scalar(255)), noise({40, 40}, CV_8U) == 77);
}

TEST(MinMaxLoc, SkipsNaN) {
    const Mat src = (cv::Mat_<float>(2, 2) << NAN, 3, -1, NAN);
    const auto [least, greatest, least_at, greatest_at] = Kernel([](Image in) { return minMaxLoc(in); })(src);
    EXPECT_TRUE(same_pixels(least, number(-1)));
    EXPECT_TRUE(same_pixels(greatest_at, place({1, 0})));
}

// Norms span many magnitudes, so their tolerance is relative.
void expect_norm(const Mat& actual, double expected, int type) {
    const double tolerance = sums_exactly(type) ? 0 : CV_MAT_DEPTH(type) == CV_64F ? 2.5e-15 : 2e-9;
    EXPECT_TRUE(same_pixels(actual, number(expected), expected * tolerance)) << cv::typeToString(type);
}

TEST(Norm, MatchesAloneAndOfDifferences) {
    cv::ipp::setUseIPP(false);
    for (const int kind : {NORM_INF, NORM_L1, NORM_L2, NORM_L2SQR, NORM_HAMMING, NORM_HAMMING2}) {
        SCOPED_TRACE(kind);
        const bool counts_bits = kind >= NORM_HAMMING;
        const int relative = counts_bits ? kind : kind | NORM_RELATIVE;
        const Kernel kernel(
            [&](Image a, Image b, Image mask) { return std::tuple(norm(a, kind), norm(a, b, relative, mask)); });
        for (const int type : {CV_8UC1, CV_8SC1, CV_8UC3, CV_16UC1, CV_16SC1, CV_32SC1, CV_32FC2, CV_64FC1}) {
            if ((counts_bits || kind == NORM_L2SQR) && type != CV_8UC1) continue;
            const Mat a = noise({37, 21}, type), b = noise(a.size(), type, 2), mask = noise(a.size(), CV_8U, 3) > 99;
            const auto [alone, apart] = kernel(a, b, mask);
            expect_norm(alone, cv::norm(a, kind), type);
            expect_norm(apart, cv::norm(a, b, relative, mask), type);
        }
    }
}

TEST(Normalize, Matches) {
    struct Case {
        std::vector<int> types;
        int kind, depth;
        double alpha, tolerance;
    };
    for (const Case& c : std::vector<Case>{{{CV_8UC1}, NORM_MINMAX, -1, 200, 1},
                                           {{CV_32FC3}, NORM_MINMAX, CV_8U, 255, 1},
                                           {{CV_16S, CV_8U}, NORM_MINMAX, CV_32F, 1, 1e-6},
                                           {{CV_8UC3, CV_8U}, NORM_INF, CV_16U, 999, 1},
                                           {{CV_32SC1}, NORM_L1, -1, 1e6, 0},
                                           {{CV_64FC2}, NORM_L2, -1, 1, 2.5e-16},
                                           {{CV_8UC1}, NORM_L2SQR, -1, 1, 0}}) {
        EXPECT_TRUE(matches_opencv(
            {c.types, [&](const Images& in) { return normalize(in[0], c.alpha, 10, c.kind, c.depth, mask_of(in)); },
             [&](const Mats& in, Mat& out) { cv::normalize(in[0], out, c.alpha, 10, c.kind, c.depth, mask_of(in)); },
             c.tolerance}));
    }
}

TEST(Reduce, MatchesBothWays) {
    struct Case {
        int type, kind, depth;
        double tolerance;
    };
    for (const Case& c : std::vector<Case>{{CV_8UC3, REDUCE_SUM, CV_32S, 0},
                                           {CV_8UC1, REDUCE_SUM, CV_32F, 0},
                                           {CV_16SC1, REDUCE_SUM, CV_64F, 0},
                                           {CV_32FC1, REDUCE_SUM, -1, 1e-3},
                                           {CV_8UC1, REDUCE_AVG, -1, 0},
                                           {CV_16UC2, REDUCE_AVG, CV_32F, 0},
                                           {CV_64FC1, REDUCE_AVG, -1, 2e-14},
                                           {CV_8UC(5), REDUCE_MAX, -1, 0},
                                           {CV_32FC1, REDUCE_MIN, -1, 0},
                                           {CV_8UC1, REDUCE_SUM, -1, 0},
                                           {CV_16UC1, REDUCE_AVG, -1, 0},
                                           {CV_64FC1, REDUCE_SUM, CV_32F, 0},
                                           {CV_8UC1, REDUCE_MIN, CV_32F, 0},
                                           {CV_32SC1, REDUCE_MAX, -1, 0}}) {
        for (const int dim : {0, 1}) {
            EXPECT_TRUE(matches_opencv({{c.type},
                                        [&](const Images& in) { return reduce(in[0], dim, c.kind, c.depth); },
                                        [&](const Mats& in, Mat& out) { cv::reduce(in[0], out, dim, c.kind, c.depth); },
                                        c.tolerance}))
                << "rtype " << c.kind << ", dim " << dim;
        }
    }
    const Mat src = noise({9, 40}, CV_8U);
    Mat squares, expected;
    cv::multiply(src, src, squares, 1, CV_64F);
    cv::reduce(squares, expected, 0, cv::REDUCE_SUM);
    EXPECT_TRUE(same_pixels(Kernel([](Image in) { return reduce(in, 0, REDUCE_SUM2, CV_64F); })(src), expected));
}

TEST(Integral, MatchesWithSquares) {
    for (const cv::Vec3i& c : std::vector<cv::Vec3i>{{CV_8UC1, -1, -1},
                                                     {CV_8UC3, CV_32S, CV_32S},
                                                     {CV_8UC1, CV_32F, CV_32F},
                                                     {CV_16SC2, -1, -1},
                                                     {CV_32FC1, CV_32F, CV_64F},
                                                     {CV_64FC1, -1, -1},
                                                     {CV_16UC1, CV_32S, -1},
                                                     {CV_32FC1, CV_64F, CV_32F}}) {
        EXPECT_TRUE(matches_opencv({{c[0]},
                                    [&](const Images& in) { return integral(in[0], c[1]); },
                                    [&](const Mats& in, Mat& out) { cv::integral(in[0], out, c[1]); }}));
        EXPECT_TRUE(matches_opencv({{c[0]},
                                    [&](const Images& in) { return std::get<1>(integral2(in[0], c[1], c[2])); },
                                    [&](const Mats& in, Mat& out) {
                                        Mat sums;
                                        cv::integral(in[0], sums, out, c[1], c[2]);
                                    }}));
    }
}

TEST(Integral, MatchesWhenTilted) {
    for (const int type : {CV_8UC1, CV_8UC3, CV_16SC2, CV_32FC1, CV_32SC1}) {
        EXPECT_TRUE(matches_opencv({{type},
                                    [](const Images& in) { return std::get<2>(integral3(in[0])); },
                                    [](const Mats& in, Mat& out) {
                                        Mat sums, squares;
                                        cv::integral(in[0], sums, squares, out);
                                    }}));
    }
}

TEST(CalcHist, TakesPointersUnequalBinsAndThreeDimensionsAndAccumulates) {
    const Mat src = noise({40, 30}, CV_8UC3);
    const int channels[] = {2, 0, 1}, bins[] = {3, 2, 4};
    const float edges[] = {10, 99.5, 150, 200, 256};
    const float* ranges[] = {edges, edges + 1, edges};
    for (const int dimensions : {1, 3}) {
        Mat actual, expected;
        for (const bool is_uniform : {true, false}) {
            mh::calcHist(&src, 1, channels, Mat(), actual, dimensions, bins, ranges, is_uniform, true);
            cv::calcHist(&src, 1, channels, Mat(), expected, dimensions, bins, ranges, is_uniform, true);
            EXPECT_EQ(actual.dims, std::max(dimensions, 2));
            const auto row = [](const Mat& counts) {
                return Mat(1, static_cast<int>(counts.total()), CV_32F, counts.data);
            };
            EXPECT_TRUE(same_pixels(row(actual), row(expected)));
        }
    }
}

TEST(CalcHist, Matches) {
    struct Case {
        std::vector<int> types, channels, bins;
        std::vector<float> ranges;
    };
    for (const Case& c : std::vector<Case>{{{CV_8UC1}, {0}, {256}, {0, 256}},
                                           {{CV_8UC3, CV_8U}, {2}, {37}, {10, 200}},
                                           {{CV_8UC3}, {0, 1}, {30, 32}, {0, 180, 0, 256}},
                                           {{CV_16UC1}, {0}, {1000}, {0, 65536}},
                                           {{CV_32FC2}, {1, 0}, {5, 7}, {-100, 250.5, -300, 0}},
                                           {{CV_16SC1}, {0}, {8}, {0, 256}},
                                           {{CV_8UC1}, {1}, {8}, {0, 256}}}) {
        EXPECT_TRUE(matches_opencv(
            {c.types, [&](const Images& in) { return calcHist({in[0]}, c.channels, mask_of(in), c.bins, c.ranges); },
             [&](const Mats& in, Mat& out) {
                 cv::calcHist(Mats{in[0]}, c.channels, mask_of(in), out, c.bins, c.ranges);
                 out = Mat(c.bins[0], static_cast<int>(out.total()) / c.bins[0], CV_32F, out.data).clone();
             }}));
    }
}

TEST(CalcHist, NumbersChannelsThroughAllImages) {
    EXPECT_TRUE(matches_opencv({{CV_8UC2, CV_8UC3},
                                [](const Images& in) {
                                    return calcHist(in, {3, 1}, {}, {7, 300}, {});
                                },
                                [](const Mats& in, Mat& out) {
                                    cv::calcHist(in, {3, 1}, Mat(), out, {7, 300}, {});
                                }}));
}

TEST(EqualizeHist, Matches) {
    for (const int type : {CV_8UC1, CV_8UC3, CV_16UC1}) {
        EXPECT_TRUE(matches_opencv({{type},
                                    [](const Images& in) { return equalizeHist(in[0]); },
                                    [](const Mats& in, Mat& out) { cv::equalizeHist(in[0], out); }}));
    }
}

TEST(Clahe, MatchesWhetherOrNotTheGridFits) {
    for (const cv::Size grid : {cv::Size(8, 8), {3, 1}}) {
        const Kernel kernel([&](Image src, Param<double> limit) { return CLAHE(src, limit, grid); });
        const Mats sources = {scene({96, 64}, 1), scene({96, 67}, 2), scene({301, 99}, 3)(cv::Rect(5, 5, 250, 90)),
                              scene({1, 1}, 4),   scene({5, 3}, 5),   noise({50, 31}, CV_16U)};
        for (const Mat& src : sources) {
            for (const double limit : {0., 2.5, 40.}) {
                if (src.depth() == CV_16U && grid.height > 1) continue;
                Mat expected;
                cv::createCLAHE(limit, grid)->apply(src, expected);
                EXPECT_TRUE(same_pixels(kernel(src, limit), expected)) << grid << ", limit " << limit;
            }
        }
    }
}

TEST(Threshold, ChoosesOpenCVsLevels) {
    for (const int method : {THRESH_OTSU, THRESH_TRIANGLE}) {
        for (const int type : {CV_8UC1, CV_16UC1, CV_8UC3, CV_32FC1}) {
            EXPECT_TRUE(matches_opencv(
                {{type},
                 [&](const Images& in) { return threshold(in[0], 0, 200, THRESH_TOZERO | method); },
                 [&](const Mats& in, Mat& out) { cv::threshold(in[0], out, 0, 200, THRESH_TOZERO | method); }}))
                << method;
        }
        const Kernel level([&](Image src) { return thresholdLevel(src, method); });
        for (int seed = 1; seed < 40; ++seed) {
            const Mat src = scene({seed * 3, 30}, seed) / (seed % 4 + 1) + seed % 3 * 50;
            Mat unused;
            EXPECT_TRUE(same_pixels(level(src), number(cv::threshold(src, unused, 0, 255, method)))) << seed;
        }
    }
}

TEST(Reductions, FuseWithWhatComesBeforeAndAfter) {
    const Kernel kernel([](Image src) {
        const Image flat = equalizeHist(GaussianBlur(src, {3, 3}, 0));
        const Image bright = threshold(flat, mean(flat)(0, 0), 255, THRESH_BINARY);
        return std::tuple(bright, countNonZero(bright), sum(src));
    });
    for (const cv::Size size : {cv::Size(1, 1), {19, 33}, {1031, 777}}) {
        const Mat src = scene(size, 1);
        Mat expected;
        cv::GaussianBlur(src, expected, {3, 3}, 0);
        cv::equalizeHist(expected, expected);
        cv::threshold(expected, expected, cv::mean(expected)[0], 255, cv::THRESH_BINARY);
        const auto [bright, count, total] = kernel(src);
        EXPECT_TRUE(same_pixels(bright, expected));
        EXPECT_TRUE(same_pixels(count, cv::Mat_<int>(1, 1, cv::countNonZero(expected))));
        EXPECT_TRUE(same_pixels(total, number(cv::sum(src)[0])));
    }
}

TEST(Reductions, MatchOnThinImagesAndAroundEachCountOfLanes) {
    for (const int type : {CV_8UC1, CV_16SC1, CV_32FC1}) {
        for (const int length : {1, 7, 8, 9, 31, 32, 33, 63, 64, 65, 127, 129, 257, 1031}) {
            for (const cv::Size size : {cv::Size(length, 1), {1, length}, {3, length}, {length, 17}}) {
                SCOPED_TRACE(testing::Message() << cv::typeToString(type) << size);
                Mat src, ours, theirs;
                noise(size, CV_8U, length).convertTo(src, type, 1, -3);
                const Mat mask = noise(size, CV_8U, 1) > 100;
                EXPECT_EQ(mh::sum(src), cv::sum(src));
                EXPECT_EQ(mh::countNonZero(src), cv::countNonZero(src));
                EXPECT_EQ(mh::norm(src, cv::NORM_L1, mask), cv::norm(src, cv::NORM_L1, mask));
                cv::Point places[4];
                mh::minMaxLoc(src, nullptr, nullptr, places, places + 1, mask);
                cv::minMaxLoc(src, nullptr, nullptr, places + 2, places + 3, mask);
                EXPECT_EQ(cv::Rect(places[0], cv::Size(places[1])), cv::Rect(places[2], cv::Size(places[3])));
                for (const int operation : {cv::REDUCE_SUM, cv::REDUCE_MIN}) {
                    const int depth = operation == cv::REDUCE_SUM ? CV_64F : -1;
                    mh::reduce(src, ours, 1, operation, depth);
                    cv::reduce(src, theirs, 1, operation, depth);
                    EXPECT_EQ(cv::norm(ours, theirs, cv::NORM_INF), 0);
                }
            }
        }
    }
}

TEST(Reductions, NameWhatTheyRefuse) {
    const auto refuses = [](const std::function<Image(const Image&)>& body, const char* text) {
        return throws([&] { Kernel([&](Image src) { return body(src); })(noise({4, 4}, CV_8UC3)); }, text);
    };
    using In = const Image&;
    const auto gray = [](In src) { return cvtColor(src, COLOR_BGR2GRAY); };
    EXPECT_TRUE(refuses([](In s) { return norm(s, 3); }, "norm: normType is 3"));
    EXPECT_TRUE(refuses([](In s) { return reduce(s, 2, REDUCE_MAX); }, "reduce: dim is 2"));
    EXPECT_TRUE(refuses([](In s) { return reduce(s, 0, 5); }, "reduce: rtype is 5"));
    EXPECT_TRUE(refuses([&](In s) { return std::get<0>(minMaxLoc(s, gray(s))); }, "channel count of a masked src"));
    EXPECT_TRUE(refuses([](In) { return calcHist({}, {0}, {}, {4}, {}); }, "calcHist: images is empty"));
    EXPECT_TRUE(refuses([](In s) { return calcHist({s}, {}, {}, {}, {}); }, "length of histSize is 0"));
    EXPECT_TRUE(refuses([](In s) { return calcHist({s}, {0, 1}, {}, {4}, {}); }, "length of channels is 2"));
    EXPECT_TRUE(refuses([](In s) { return calcHist({s}, {0}, {}, {4}, {1}); }, "length of ranges is 1"));
    EXPECT_TRUE(refuses([](In s) { return calcHist({s}, {0}, {}, {0}, {}); }, "histSize is 0"));
    EXPECT_TRUE(refuses([](In s) { return calcHist({s}, {0}, {}, {4}, {9, 9}); }, "must start below its end"));
    EXPECT_TRUE(refuses([&](In s) { return CLAHE(gray(s), 2, {0, 8}); }, "CLAHE: tileGridSize is 0"));
    EXPECT_TRUE(refuses([](In s) { return thresholdLevel(s, 24); }, "thresholdLevel: method is 24"));
}

}  // namespace
}  // namespace mh::test
