// The element-wise functions: arithmetic, logic, conversions, powers and running sums.
#include <cfloat>

#include "image/throws.hpp"
#include "opencv/harness.hpp"

namespace mh::test {
namespace {

// Whether two expressions agree. `in` holds the inputs of both, and OpenCV writes to `out`.
#define MATCHES(types, tolerance, ours, ...)                                                                           \
    matches_opencv({types, [&](const Images& in) { return ours; }, [&](const Mats& in, cv::Mat& out) { __VA_ARGS__; }, \
                    static_cast<double>(tolerance)})

constexpr bool kIsOpenCv5 = CV_VERSION_MAJOR >= 5;
constexpr int kFloatDepths[] = {CV_32F, CV_64F};

static_assert(+CMP_GT == +cv::CMP_GT && +CMP_LT == +cv::CMP_LT && +CMP_NE == +cv::CMP_NE);
static_assert(std::is_same_v<decltype(min(Image(), 1)), Image>);
static_assert(std::is_same_v<decltype(max(1.5, Image())), Image>);
static_assert(std::is_same_v<decltype(min(Image(), Pixel())), Image>);
static_assert(std::is_same_v<decltype(max(Expr(), Image())), Image>);
static_assert(std::is_same_v<decltype(min(Pixel(), 1)), Pixel>);
static_assert(std::is_same_v<decltype(max(Expr(), 1)), Expr>);
static_assert(std::is_same_v<decltype(pow(Pixel(), 2)), Pixel>);
static_assert(std::is_same_v<decltype(sqrt(Expr())), Expr>);

template <typename... Types>
std::vector<int> of(Types... types) {
    return {types...};
}

// One unit in the last place of a float of this size; or this much for an integer.
double last_place(int depth, double size, double for_integers = 0) {
    if (depth < CV_32F) return for_integers;
    return std::ldexp(depth == CV_32F ? FLT_EPSILON : DBL_EPSILON, std::ilogb(size));
}

// Scaled by a power of two, which both sides do exactly.
Image scaled(const Image& image, double factor) { return convertTo(image, -1, factor); }
cv::Mat scaled(const cv::Mat& mat, double factor) { return mat * factor; }

cv::Mat row(int type, const std::vector<double>& values) {
    cv::Mat result;
    cv::Mat(values).reshape(1, 1).convertTo(result, type);
    return result;
}

// Whether a kernel of one image refuses a small one of this type, in these words.
template <typename Body>
testing::AssertionResult refuses(int type, const Body& body, const std::string& text) {
    const Kernel kernel(body);
    return throws([&] { kernel(noise({4, 4}, type)); }, text);
}

TEST(MultiplyAndDivide, MatchAtEveryDepth) {
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 3);
        // OpenCV's products must stay within int32.
        const double shrink = depth == CV_32S ? 0x1p-15 : depth == CV_16U ? 0x1p-7 : 1;
        for (const double scale : {1., 1. / 255}) {
            SCOPED_TRACE(scale);
            EXPECT_TRUE(MATCHES(of(type, type), scale == 1 ? 0 : 2 * last_place(depth, 353),
                                multiply(scaled(in[0], shrink), scaled(in[1], shrink), scale),
                                cv::multiply(scaled(in[0], shrink), scaled(in[1], shrink), out, scale)));
        }
        for (const double scale : {1., 2.7}) {
            // OpenCV 4 divides CV_32S in float.
            EXPECT_TRUE(MATCHES(of(type, type), depth == CV_32S && !kIsOpenCv5, divide(in[0], in[1], scale),
                                cv::divide(in[0], in[1], out, scale)))
                << scale;
        }
    }
}

TEST(MultiplyAndDivide, MatchWithScalarsAndMixedDepths) {
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 3);
        for (const cv::Scalar& scalar : {cv::Scalar(0.3, -1.5, 2.1), cv::Scalar(3, -2, 1)}) {
            SCOPED_TRACE(scalar);
            EXPECT_TRUE(MATCHES(of(type), 0, multiply(in[0], scalar), cv::multiply(in[0], scalar, out)));
            EXPECT_TRUE(MATCHES(of(type), 0, divide(in[0], scalar), cv::divide(in[0], scalar, out)));
        }
        EXPECT_TRUE(MATCHES(of(type), 0, divide(1000, in[0]), cv::divide(1000, in[0], out)));
        for (const int dtype : {-1, CV_16S, CV_32F}) {
            if (depth == CV_32S && dtype == CV_16S) continue;
            EXPECT_TRUE(MATCHES(of(CV_8UC3, type), 0, multiply(in[0], in[1], 1, dtype),
                                cv::multiply(in[0], in[1], out, 1, dtype)))
                << dtype;
        }
    }
}

TEST(MultiplyAndDivide, MatchOnEveryPairOfBytes) {
    cv::Mat_<uint8_t> a(256, 256);
    for (int y = 0; y < 256; ++y) a.row(y) = y;
    const cv::Mat b = a.t();
    const Kernel both([](Image x, Image y, Param<double> k) { return std::tuple(multiply(x, y, k), divide(x, y, k)); });
    for (const double scale : {1., 1. / 255, 0.01, 0.3, 255.}) {
        cv::Mat product, quotient;
        cv::multiply(a, b, product, scale);
        cv::divide(a, b, quotient, scale);
        EXPECT_TRUE(same_pixels(std::get<0>(both(a, b, scale)), product)) << scale;
        EXPECT_TRUE(same_pixels(std::get<1>(both(a, b, scale)), quotient)) << scale;
    }
}

TEST(Divide, GivesZeroForAnIntegerOverZero) {
    const Kernel quotient([](Image d) { return divide(12, d); });
    EXPECT_TRUE(same_pixels(quotient(row(CV_8U, {0, 1, 0, 4})), row(CV_8U, {0, 12, 0, 3})));
    EXPECT_TRUE(same_pixels(quotient(row(CV_32F, {0, 4})), row(CV_32F, {INFINITY, 3})));
}

TEST(Multiply, SaturatesSquaresAtEveryLength) {
    const Kernel squares([](Image src) { return std::tuple(multiply(src, src), pow(src, 2), multiply(src, 50000)); });
    for (int length = 1; length <= 70; ++length) {
        const auto [product, power, multiple] = squares(cv::Mat(1, length, CV_16U, cv::Scalar(50000)));
        for (const cv::Mat& result : {product, power, multiple}) {
            ASSERT_TRUE(same_pixels(result, cv::Mat(1, length, CV_16U, cv::Scalar(65535))));
        }
    }
}

TEST(Scalars, ANumberAppliesToEveryChannel) {
    const cv::Mat twos(3, 5, CV_32FC3, cv::Scalar::all(2)), tens(3, 5, CV_32FC3, cv::Scalar::all(10));
    const Kernel times([](Image src) { return multiply(src, 3); });
    const Kernel plus([](Image src) { return add(src, 4); });
    const Kernel fused([](Image src, Param<double> k) { return add(multiply(src, k), 4); });
    EXPECT_TRUE(same_pixels(plus(times(twos)), tens));
    EXPECT_TRUE(same_pixels(fused(twos, 3), tens));
}

TEST(AbsdiffMinAndMax, MatchAtEveryDepth) {
    const cv::Scalar scalar(10.5, -300, 70000.25);
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 3);
        EXPECT_TRUE(MATCHES(of(type, type), 0, absdiff(in[0], in[1]), cv::absdiff(in[0], in[1], out)));
        EXPECT_TRUE(MATCHES(of(type), 0, absdiff(in[0], scalar), cv::absdiff(in[0], scalar, out)));
        EXPECT_TRUE(MATCHES(of(type, type), 0, min(in[0], in[1]), cv::min(in[0], in[1], out)));
        EXPECT_TRUE(MATCHES(of(type, type), 0, max(in[0], in[1]), cv::max(in[0], in[1], out)));
        EXPECT_TRUE(MATCHES(of(type), 0, min(scalar, in[0]), cv::min(in[0], scalar, out)));
        EXPECT_TRUE(MATCHES(of(depth), 0, max(20.7, in[0]), cv::max(in[0], 20.7, out)));
    }
}

TEST(WeightedSums, MatchAtEveryDepth) {
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 2);
        EXPECT_TRUE(MATCHES(of(type, type), last_place(depth, 300, 1), addWeighted(in[0], 0.3, in[1], 0.7, -2.1),
                            cv::addWeighted(in[0], 0.3, in[1], 0.7, -2.1, out)));
        EXPECT_TRUE(MATCHES(of(type, CV_8UC2), 0, addWeighted(in[0], 0.5, in[1], -2, 0, CV_32F),
                            cv::addWeighted(in[0], 0.5, in[1], -2, 0, out, CV_32F)));
        EXPECT_TRUE(MATCHES(of(type, type), last_place(depth, 400, 1), scaleAdd(in[0], 0.3, in[1]),
                            cv::scaleAdd(in[0], 0.3, in[1], out)));
    }
}

TEST(Compare, MatchesForEveryRelationAndNumber) {
    for (int op = CMP_EQ; op <= CMP_NE; ++op) {
        SCOPED_TRACE(op);
        const Kernel with_number(
            [&](Image src, Param<double> k) { return std::tuple(compare(src, k, op), compare(k, src, op)); });
        for (const int depth : kDepths) {
            EXPECT_TRUE(MATCHES(of(depth, depth), 0, compare(in[0], in[1], op), cv::compare(in[0], in[1], out, op)));
            const cv::Mat src = row(depth, {-1e9, -129, -128, -1, 0, 0.1, 99, 100, 101, 127, 255, 256, 32767, 1e9});
            for (const double k : {-1e12, -128.5, -128., -0.5, 0., 0.1, 99.5, 100., 255., 255.5, 65535., 1e12}) {
                cv::Mat forward, backward;
                cv::compare(src, k, forward, op);
                cv::compare(k, src, backward, op);
                const auto [first, second] = with_number(src, k);
                EXPECT_TRUE(same_pixels(first, forward)) << depth << " " << k;
                EXPECT_TRUE(same_pixels(second, backward)) << depth << " " << k;
            }
        }
        const cv::Scalar scalar(100, 5, 200);
        EXPECT_TRUE(MATCHES(of(CV_8UC3), 0, compare(in[0], scalar, op), cv::compare(in[0], scalar, out, op)));
    }
}

TEST(InRange, MatchesWithImagesAndScalars) {
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 2);
        EXPECT_TRUE(
            MATCHES(of(type, type, type), 0, inRange(in[0], in[1], in[2]), cv::inRange(in[0], in[1], in[2], out)));
        for (const cv::Scalar& low : {cv::Scalar(20.5, -1e6), cv::Scalar(256, 0), cv::Scalar(0.4, 99.6)}) {
            const cv::Scalar high(1e9, 200.6);
            EXPECT_TRUE(MATCHES(of(type), 0, inRange(in[0], low, high), cv::inRange(in[0], low, high, out))) << low;
        }
    }
}

TEST(Bitwise, MatchesAtEveryDepth) {
    const cv::Scalar scalar(10.5, -300, 70000);
    for (const int depth : kDepths) {
        const int type = CV_MAKETYPE(depth, 3);
        EXPECT_TRUE(MATCHES(of(type, type, CV_8U), 0, bitwise_and(in[0], in[1], in[2]),
                            cv::bitwise_and(in[0], in[1], out, in[2])));
        EXPECT_TRUE(MATCHES(of(type), 0, bitwise_or(in[0], scalar), cv::bitwise_or(in[0], scalar, out)));
        EXPECT_TRUE(MATCHES(of(type, type), 0, bitwise_xor(in[0], in[1]), cv::bitwise_xor(in[0], in[1], out)));
        EXPECT_TRUE(MATCHES(of(type, CV_8U), 0, bitwise_not(in[0], in[1]), cv::bitwise_not(in[0], out, in[1])));
    }
}

TEST(ConvertTo, MatchesBetweenAllDepths) {
    for (int from = CV_8U; from <= CV_16F; ++from) {
        for (int to = CV_8U; to <= CV_16F; ++to) {
            SCOPED_TRACE(to);
            EXPECT_TRUE(MATCHES(of(CV_MAKETYPE(from, 3)), 0, convertTo(in[0], to), in[0].convertTo(out, to)));
            EXPECT_TRUE(MATCHES(of(from), 0, convertTo(in[0], to, -0.25, 3.5), in[0].convertTo(out, to, -0.25, 3.5)));
        }
        const double tolerance = from == CV_16F ? 0.125 : last_place(from, 200, 1);
        EXPECT_TRUE(MATCHES(of(from), tolerance, convertTo(in[0], -1, 0.7, 0.1), in[0].convertTo(out, -1, 0.7, 0.1)));
    }
}

TEST(ConvertTo, TakesATypeWithChannels) {
    for (const int type : {CV_32FC2, CV_8UC3, CV_32FC3, CV_16SC4, CV_32FC(5)}) {
        EXPECT_TRUE(MATCHES(of(CV_16UC(CV_MAT_CN(type))), 0, convertTo(in[0], type), in[0].convertTo(out, type)));
    }
    EXPECT_TRUE(refuses(
        CV_8UC2, [](Image a) { return convertTo(a, 10); }, "OpenCV 4 and 5 read it differently"));
}

TEST(ConvertTo, ReachesTheDepthsOfOpenCv5) {
    const cv::Mat src = row(CV_64F, {-2.5, 0, 5e9});
    const auto through = [&](int depth) {
        return Kernel([&](Image image) { return convertTo(convertTo(image, depth), CV_64F); })(src);
    };
    EXPECT_TRUE(same_pixels(through(DEPTH_BOOL), row(CV_64F, {1, 0, 1})));
    EXPECT_TRUE(same_pixels(through(DEPTH_32U), row(CV_64F, {0, 0, UINT32_MAX})));
    EXPECT_TRUE(same_pixels(through(DEPTH_64U), row(CV_64F, {0, 0, 5e9})));
    EXPECT_TRUE(same_pixels(through(DEPTH_64S), row(CV_64F, {-2, 0, 5e9})));
}

TEST(ConvertTo, SaturatesValuesFarOutOfRange) {
    const Kernel to_8u([](Image src) { return convertTo(src, CV_8U); });
    const Kernel to_16u([](Image src) { return convertTo(src, CV_16U); });
    EXPECT_TRUE(
        same_pixels(to_8u(row(CV_32F, {INFINITY, 3e9, -INFINITY, NAN, 254.5})), row(CV_8U, {255, 255, 0, 0, 254})));
    EXPECT_TRUE(same_pixels(to_16u(row(CV_32S, {-2147483000})), row(CV_16U, {0})));
}

TEST(Lut, MatchesForEveryTable) {
    const Kernel look_up([](Image src, Image lut) { return LUT(src, lut); });
    for (const int type : {CV_8UC1, CV_8SC3}) {
        const cv::Mat src = noise({131, 5}, type);
        for (const int depth : kDepths) {
            for (const cv::Size size : {cv::Size(256, 1), {1, 256}, {16, 16}}) {
                const cv::Mat lut = noise(size, CV_MAKETYPE(depth, size.height == 1 ? 1 : src.channels()), 2);
                cv::Mat expected;
                cv::LUT(src, lut, expected);
                EXPECT_TRUE(same_pixels(look_up(src, lut), expected)) << depth << " " << size;
            }
        }
    }
    const cv::Mat wide = noise({65536, 1}, CV_8U);
    EXPECT_TRUE(
        same_pixels(look_up(row(CV_16S, {300, -1}), wide), row(CV_8U, {1. * wide.data[300], 1. * wide.data[65535]})));
}

TEST(Pow, MatchesAtEveryDepth) {
    for (const int depth : kDepths) {
        const Kernel root([](Image src) { return pow(src, 0.5); });
        EXPECT_TRUE(same_pixels(root(row(depth, {0, 4, 81})), row(depth, {0, 2, 9})));
        const cv::Mat src = row(depth, {0, 1, 2, 3, -1, -2, -3, 2.5, 11, -40, 70});
        for (const double power : {-3, -2, -1, 0, 1, 2, 3, 5}) {
            cv::Mat expected;
            cv::pow(src, power, expected);
            const Kernel kernel([&](Image image) { return pow(image, power); });
            const cv::Mat actual = kernel(src);
            // OpenCV takes the reciprocal first.
            EXPECT_TRUE(same_pixels(actual, expected, power < -1 ? last_place(depth, 0.16) : 0))
                << depth << " " << power;
        }
    }
    EXPECT_TRUE(MATCHES(of(CV_8UC3), 0, pow(in[0], 0), cv::pow(in[0], 0, out)));
}

TEST(FloatFunctions, MatchOpenCvs) {
    for (const int depth : kFloatDepths) {
        const int type = CV_MAKETYPE(depth, 2);
        const auto error = [&](double size, int in_float, int in_double) {
            return last_place(depth, size) * (depth == CV_32F ? in_float : in_double);
        };
        EXPECT_TRUE(MATCHES(of(type), 0, sqrt(in[0]), cv::sqrt(in[0], out)));
        EXPECT_TRUE(
            MATCHES(of(type), error(100, 3, 1600), exp(scaled(in[0], 0x1p-6)), cv::exp(scaled(in[0], 0x1p-6), out)));
        EXPECT_TRUE(MATCHES(of(type), error(5, 1, 2), log(absdiff(in[0], 0)), cv::log(cv::abs(in[0]), out)));
        for (const double power : {-0.5, 0.45}) {
            EXPECT_TRUE(MATCHES(of(type), error(13, 4, 1700), pow(max(in[0], 1), power),
                                cv::pow(cv::max(in[0], 1.), power, out)))
                << power;
        }
    }
}

TEST(PolarCoordinates, MatchOpenCvs) {
    for (const int depth : kFloatDepths) {
        const std::vector<int> types(2, CV_MAKETYPE(depth, 2));
        cv::Mat other;
        EXPECT_TRUE(MATCHES(types, last_place(depth, 424), magnitude(in[0], in[1]), cv::magnitude(in[0], in[1], out)));
        // OpenCV 5 computes this one in float.
        EXPECT_TRUE(MATCHES(types,
                            kIsOpenCv5 && depth == CV_64F ? 1.1 * last_place(CV_32F, 424) : last_place(depth, 424),
                            std::get<0>(cartToPolar(in[0], in[1])), cv::cartToPolar(in[0], in[1], out, other)));
        for (const bool degrees : {false, true}) {
            SCOPED_TRACE(degrees);
            const double turn = last_place(CV_32F, degrees ? 360 : 6.3), shrink = degrees ? 1 : 0x1p-6;
            EXPECT_TRUE(MATCHES(types, turn, phase(in[0], in[1], degrees), cv::phase(in[0], in[1], out, degrees)));
            EXPECT_TRUE(MATCHES(types, turn, std::get<1>(cartToPolar(in[0], in[1], degrees)),
                                cv::cartToPolar(in[0], in[1], other, out, degrees)));
            EXPECT_TRUE(MATCHES(types, 300 * 3.5e-7, std::get<0>(polarToCart(in[0], scaled(in[1], shrink), degrees)),
                                cv::polarToCart(in[0], scaled(in[1], shrink), out, other, degrees)));
            // Without magnitudes, OpenCV 4.6 gives wrong doubles.
            if (depth == CV_64F && !kIsOpenCv5) continue;
            EXPECT_TRUE(MATCHES(types, 3.5e-7, std::get<1>(polarToCart({}, scaled(in[1], shrink), degrees)),
                                cv::polarToCart(cv::Mat(), scaled(in[1], shrink), other, out, degrees)));
        }
    }
}

TEST(Transform, MatchesForEveryShapeOfMatrix) {
    for (const int depth : kDepths) {
        for (const cv::Size size : {cv::Size(3, 3), {4, 3}, {3, 1}, {4, 5}, {2, 2}}) {
            const cv::Mat_<double> matrix = noise(size, CV_64F) / 600;
            std::vector<Pixel> m;
            for (int r = 0; r < matrix.rows; ++r)
                m.emplace_back(std::vector<Pixel>(matrix[r], matrix[r] + matrix.cols));
            EXPECT_TRUE(MATCHES(of(CV_MAKETYPE(depth, 3)), last_place(depth, 300, 1), transform(in[0], m),
                                cv::transform(in[0], out, matrix)))
                << size;
        }
    }
    const Kernel gain([](Image src, Param<float> k) { return transform(src, {{0, 1}, {k, 0}}); });
    EXPECT_TRUE(same_pixels(gain(row(CV_8U, {10, 7}).reshape(2), 1.5), row(CV_8U, {7, 15}).reshape(2)));
}

TEST(Accumulate, MatchesForEveryPairOfDepths) {
    for (const int depth : {CV_8U, CV_16U, CV_16S, CV_32F, CV_64F}) {
        for (const int total : kFloatDepths) {
            const std::vector<int> types = {CV_MAKETYPE(total, 3), CV_MAKETYPE(depth, 3), CV_MAKETYPE(depth, 3), CV_8U};
            const double largest = depth == CV_16U ? 65536 : 300, product = last_place(total, largest * largest);
            EXPECT_TRUE(
                MATCHES(types, 0, accumulate(in[1], in[0], in[3]), cv::accumulate(in[1], out = in[0].clone(), in[3])));
            EXPECT_TRUE(MATCHES(types, product, accumulateSquare(in[1], in[0]),
                                cv::accumulateSquare(in[1], out = in[0].clone())));
            EXPECT_TRUE(MATCHES(types, product, accumulateProduct(in[1], in[2], in[0], in[3]),
                                cv::accumulateProduct(in[1], in[2], out = in[0].clone(), in[3])));
            EXPECT_TRUE(MATCHES(types, last_place(total, largest), accumulateWeighted(in[1], in[0], 0.3),
                                cv::accumulateWeighted(in[1], out = in[0].clone(), 0.3)));
        }
    }
}

TEST(BlendLinear, MatchesOpenCvs) {
    for (const int type : {CV_8UC1, CV_8UC3, CV_16UC1, CV_32FC4}) {
        EXPECT_TRUE(MATCHES(of(type, type, CV_32F, CV_32F), 0, blendLinear(in[0], in[1], max(in[2], 0), max(in[3], 0)),
                            cv::blendLinear(in[0], in[1], cv::max(in[2], 0.), cv::max(in[3], 0.), out)));
    }
}

TEST(ElementWiseFunctions, NameTheArgumentThatTheyRefuse) {
    const auto floats = [](const Image& image) { return convertTo(image, CV_32F); };
    EXPECT_TRUE(refuses(
        CV_8U, [](Image) { return multiply(1, 2); }, "multiply: src1 or src2 must be an image"));
    EXPECT_TRUE(refuses(
        CV_8U, [&](Image a) { return divide(a, floats(a)); }, "divide: src1 and src2 differ in depth"));
    EXPECT_TRUE(refuses(
        CV_8U, [&](Image a) { return min(a, floats(a)); }, "min: the depth of src2 is CV_32F"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return compare(a, a, 6); }, "compare: cmpop is 6"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return inRange(a, a, 6); }, "inRange: lowerb and upperb must be"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return convertTo(a, 8); }, "convertTo: rtype is CV_16BF"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return LUT(a, a); }, "LUT: lut has 16 entries, but must have 256"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return exp(a); }, "exp: the depth of src is CV_8U"));
    EXPECT_TRUE(refuses(
        CV_8U, [&](Image a) { return phase(floats(a), a); }, "phase: the depth of y is CV_8U"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return transform(a, {}); }, "transform: m must have a row"));
    EXPECT_TRUE(refuses(
        CV_8U,
        [](Image a) {
            return transform(a, {{1, 2}, {3}});
        },
        "a row of m is 1"));
    EXPECT_TRUE(refuses(
        CV_8U, [](Image a) { return accumulate(a, a); }, "accumulate: the depth of dst is CV_8U"));
}

}  // namespace
}  // namespace mh::test
