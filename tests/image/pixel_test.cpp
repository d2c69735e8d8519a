#include <cmath>

#include "image/rows.hpp"
#include "image/throws.hpp"

namespace mh::test {
namespace {

using testing::Each;
using testing::ElementsAre;

TEST(Pixel, TypesCombineAsInCpp) {
    const Pixel byte = uint8_t{1}, word = int16_t{1};
    EXPECT_EQ((byte + byte).type(), Int(32));
    EXPECT_EQ((-byte).type(), Int(32));
    EXPECT_EQ((~byte).type(), Int(32));
    EXPECT_EQ((byte << int64_t{1}).type(), Int(32));
    EXPECT_EQ((word * 2U).type(), UInt(32));
    EXPECT_EQ((int64_t{2} * Pixel(1U)).type(), Int(64));
    EXPECT_EQ((byte * 0.5F).type(), Float(32));
    EXPECT_EQ((byte * 0.5).type(), Float(64));
    EXPECT_EQ((Param<uint8_t>() - byte).type(), Int(32));
    EXPECT_EQ(((byte < word) & (word > 0)).type(), Bool());
    EXPECT_EQ(((byte < word) + (word > 0)).type(), Int(32));
    EXPECT_EQ(abs(word).type(), Int(32));
}

TEST(Pixel, ChoicesKeepTheTypeWhereAConstantFitsIt) {
    const Pixel byte = Param<uint8_t>(), real = Param<float>();
    EXPECT_EQ(select(byte > 3, byte, 0).type(), UInt(8));
    EXPECT_EQ(select(byte > 3, byte, -1).type(), Int(32));
    EXPECT_EQ(select(byte > 3, 255, 0).type(), Int(32));
    EXPECT_EQ(min(100, byte).type(), UInt(8));
    EXPECT_EQ(max(byte, 300).type(), Int(32));
    EXPECT_EQ(clamp(byte, 16, 235).type(), UInt(8));
    EXPECT_EQ(max(real, 0.5).type(), Float(32));
    EXPECT_EQ(max(real, 0.1).type(), Float(64));
    EXPECT_EQ((Pixel{byte, byte, 255}).type(), UInt(8));
}

TEST(Pixel, LeavesTheOperatorsOfExprAlone) {
    const Param<uint8_t> byte;
    static_assert(std::is_same_v<decltype(byte + 1), Expr>);
    static_assert(std::is_same_v<decltype(min(byte, byte)), Expr>);
    EXPECT_EQ((byte + byte).type(), UInt(8));
}

TEST(Pixel, NarrowSumsDoNotWrap) {
    const auto formula = [](Pixel p) {
        Pixel sum = 0;
        sum += p;
        sum += p;
        return sum - 300;
    };
    EXPECT_THAT((map_row<int, uint8_t>({0, 200, 255}, formula)), ElementsAre(-300, 100, 210));
}

TEST(Pixel, DivisionIsEuclideanAndZeroForAZeroDivisor) {
    EXPECT_THAT((map_row<int, uint8_t>({0, 1, 0, 4}, [](Pixel d) { return 12 / d; })), ElementsAre(0, 12, 0, 3));
    EXPECT_THAT((map_row<int, int8_t>({-7},
                                      [](Pixel p) {
                                          return Pixel{p / 2, p % 2, p >> 1};
                                      })),
                ElementsAre(-4, 1, -4));
}

TEST(Pixel, ChannelsArePickedAndJoined) {
    const std::vector<uint8_t> row = {1, 2, 3, 6, 5, 4};
    EXPECT_THAT(map_row<uint8_t>(
                    row,
                    [](Pixel p) {
                        return Pixel{p[2], p[1], p[0], 9};
                    },
                    3),
                ElementsAre(3, 2, 1, 9, 4, 5, 6, 9));
    EXPECT_THAT(map_row<int>(
                    row,
                    [](Pixel p) {
                        return (p * Pixel{1, 10, 100} + p[0])[2];
                    },
                    3),
                ElementsAre(301, 406));
    EXPECT_THAT(map_row<uint8_t>(
                    row, [](Pixel p) { return max(p[0], p[1], p[2]); }, 3),
                ElementsAre(3, 6));
    EXPECT_THAT(map_row<uint8_t>(
                    row, [](Pixel p) { return select(p[0] > 1 && p < 6, p, 0); }, 3),
                ElementsAre(0, 0, 0, 0, 5, 4));
    EXPECT_THAT(map_row<uint8_t>(
                    row, [](Pixel p) { return p[p[0]]; }, 3),
                ElementsAre(2, 4));
}

TEST(Pixel, MathAppliesToEachChannel) {
    const auto formula = [](Pixel p) { return Pixel{sqrt(p), pow(p, 3), floor(p / 2.F), absd(p, 10)}; };
    EXPECT_THAT((map_row<float, uint8_t>({9, 16}, formula, 2)), ElementsAre(3, 4, 729, 4096, 4, 8, 1, 6));
}

TEST(Pixel, AProductAndASumAreRoundedSeparately) {
    const float near_one = 1 + 0x1p-12F;
    const auto formula = [](Pixel p) { return Pixel{p * p - 1.F, fma(p, p, -1.F)}; };
    EXPECT_THAT((map_row<float, float>({near_one}, formula)), ElementsAre(0x1p-11F, 0x1p-11F + 0x1p-24F));
}

TEST(Pixel, MisusedChannelsAreErrors) {
    const Pixel three{1, 2, 3}, two{1, 2};
    EXPECT_TRUE(throws([&] { return three + two; }, "Pixels of 3 and 2 channels cannot be combined"));
    EXPECT_TRUE(throws([&] { return three[3]; }, "channel 3 was asked of a Pixel that has 3"));
    EXPECT_TRUE(throws([&] { return 1 + Pixel(); }, "this Pixel is undefined"));
    EXPECT_TRUE(throws([&] { return three << 0.5F; }, "a shift takes integers"));
    EXPECT_TRUE(throws(
        [] {
            map_row<int, int>(
                {1, 2}, [](Pixel p) -> Expr { return p; }, 2);
        },
        "a Pixel of 2 channels is used where one value is needed"));
}

template <typename To, typename From>
std::vector<To> saturated(const std::vector<From>& values) {
    return map_row<To>(values, [](Pixel p) { return saturate_cast<To>(p); });
}

template <typename To, typename From>
void expect_limits() {
    const To low = std::numeric_limits<To>::min(), high = std::numeric_limits<To>::max();
    EXPECT_THAT((saturated<To, From>({INFINITY, 1e30F, -INFINITY, -1e30F, NAN, 0.5, 1.5, 2.5, 126.5, -0.5})),
                ElementsAre(high, high, low, low, 0, 0, 2, 2, 126, 0))
        << type_of<From>() << " to " << type_of<To>();
}

template <typename... To>
void expect_limits_of_all() {
    (expect_limits<To, float>(), ...);
    (expect_limits<To, double>(), ...);
}

TEST(SaturateCast, RoundsToEvenAndSendsNanToZeroAtEveryDepth) {
    expect_limits_of_all<uint8_t, int8_t, uint16_t, int16_t, uint32_t, int32_t, uint64_t, int64_t>();
    EXPECT_THAT((saturated<uint8_t, float>({INFINITY, 3e9, -INFINITY, NAN, 254.5})), ElementsAre(255, 255, 0, 0, 254));
}

TEST(SaturateCast, ClampsIntegers) {
    EXPECT_THAT((saturated<uint16_t, int>({-2147483000, 70000, 9})), ElementsAre(0, 65535, 9));
    EXPECT_THAT((saturated<int8_t, uint32_t>({4000000000, 127})), ElementsAre(127, 127));
    EXPECT_TRUE(throws([] { return saturate_cast(16, 1); }, "16 is not a depth"));
}

TEST(ImageOperators, SquaresSaturateAtEveryLength) {
    const Kernel square([](Image src) { return src * src; });
    for (size_t length = 1; length <= 70; ++length) {
        EXPECT_EQ(elements_of<uint16_t>(square(row_of(std::vector<uint16_t>(length, 50000)))),
                  std::vector<uint16_t>(length, 65535));
    }
    EXPECT_THAT(elements_of<int>(square(row_of<int>({-50000, 46340}))), ElementsAre(INT32_MAX, 46340 * 46340));
}

TEST(ImageOperators, ANumberAppliesToEveryChannelFusedOrNot) {
    const Buffer<float> twos = row_of(std::vector<float>(6, 2), 3);
    const Kernel times([](Image src) { return src * 3; }), plus([](Image src) { return src + 4; });
    EXPECT_THAT(elements_of<float>(Kernel([](Image src) { return src * 3 + 4; })(twos)), Each(10));
    EXPECT_THAT(elements_of<float>(plus(times(twos))), Each(10));
}

TEST(ImageOperators, SaturateAfterEachOperator) {
    const Kernel there_and_back([](Image src, Param<int> amount) { return src + amount - amount; });
    const Buffer<uint8_t> row = row_of<uint8_t>({0, 100, 250});
    EXPECT_THAT(elements_of<uint8_t>(there_and_back(row, 10)), ElementsAre(0, 100, 245));
    EXPECT_THAT(elements_of<uint8_t>(there_and_back(row, INT32_MIN)), Each(255));
    EXPECT_THAT(elements_of<int>(there_and_back(row_of<int>({INT32_MAX, 5}), 10)), ElementsAre(INT32_MAX - 10, 5));
}

TEST(ImageOperators, RoundCompareAndFlipBits) {
    const Kernel all([](Image a) {
        return std::tuple(a * 0.5, 7 / a, -a, ~a, a & 6, a + Pixel{1, -1}, a > 2.5, a != 300);
    });
    const auto [half, quotient, negated, flipped, masked, shifted, greater, unequal] =
        all(row_of<int8_t>({0, 3, 5, -128}, 2));
    EXPECT_THAT(elements_of<int8_t>(half), ElementsAre(0, 2, 2, -64));
    EXPECT_THAT(elements_of<int8_t>(quotient), ElementsAre(0, 2, 1, 0));
    EXPECT_THAT(elements_of<int8_t>(negated), ElementsAre(0, -3, -5, 127));
    EXPECT_THAT(elements_of<int8_t>(flipped), ElementsAre(-1, -4, -6, 127));
    EXPECT_THAT(elements_of<int8_t>(masked), ElementsAre(0, 2, 4, 0));
    EXPECT_THAT(elements_of<int8_t>(shifted), ElementsAre(1, 2, 6, -128));
    EXPECT_THAT(elements_of<uint8_t>(greater), ElementsAre(0, 255, 255, 0));
    EXPECT_THAT(elements_of<uint8_t>(unequal), Each(255));
}

TEST(ImageOperators, RefuseImagesThatDiffer) {
    const Kernel masked([](Image a, Image b) { return a & b; });
    const Buffer<uint8_t> bytes(4, 3);
    const Buffer<float> floats(4, 3);
    EXPECT_TRUE(throws([&] { masked(bytes, Buffer<uint8_t>(4, 5)); }, "needs images of one size, but got 4x3 and 4x5"));
    EXPECT_TRUE(throws([&] { masked(bytes, floats); }, "needs images of one type, but got CV_8UC1 and CV_32FC1"));
    EXPECT_TRUE(throws([&] { masked(floats, floats); }, "does not take images of depth CV_32F"));
    const Kernel tinted([](Image a) { return a + Pixel{1, 2, 3}; });
    EXPECT_TRUE(throws([&] { tinted(bytes); }, "a scalar of 3 channels cannot apply to an image of 1"));
}

}  // namespace
}  // namespace mh::test
