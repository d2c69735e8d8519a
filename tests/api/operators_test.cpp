#include <cmath>
#include <limits>
#include <sstream>

#include "api/helpers.hpp"

namespace mh::test {
namespace {

constexpr float kInfinity = std::numeric_limits<float>::infinity();

TEST(Types, NothingIsPromotedToInt) {
    const Expr u8 = opaque<uint8_t>(200);
    EXPECT_EQ(value_of<uint8_t>(u8 + u8), 144);
    EXPECT_EQ(value_of<uint8_t>(u8 + 100), 44);
    EXPECT_EQ(value_of<int>(u8 + Expr(100)), 300);
}

TEST(Types, FloatsThenWidthThenSignWin) {
    EXPECT_EQ((opaque<int64_t>(1) + 0.5f).type(), Float(32));
    EXPECT_EQ((Expr(0.5) * 0.5f).type(), Float(64));
    EXPECT_EQ((opaque<uint8_t>(1) + opaque<uint16_t>(1)).type(), UInt(16));
    EXPECT_EQ((opaque<uint32_t>(1) + opaque<int8_t>(1)).type(), Int(32));
    EXPECT_EQ((opaque(true) + opaque<uint8_t>(1)).type(), UInt(8));
    EXPECT_EQ((opaque<uint8_t>(1) & opaque<uint32_t>(1)).type(), UInt(32));
}

TEST(Types, CompoundAssignmentKeepsTheLeftType) {
    Expr e = opaque<uint8_t>(10);
    e += 2.9f;
    e *= 30;
    e -= 4;
    e /= Expr(2);
    EXPECT_EQ(value_of<uint8_t>(e), 50);
}

TEST(Types, MistakesNameTheLineAndTheOperands) {
    const Expr u8 = Param<uint8_t>("level"), real = Param<float>("gain"), none;
    const Var x("x");
    EXPECT_ERROR_HERE("256 must fit in the type of the other side of +, but level is uint8", u8 + 256);
    EXPECT_ERROR_HERE("-1 must fit", (void)(-1 < u8));
    EXPECT_ERROR_HERE("16777217 must fit", real * 16777217);
    EXPECT_ERROR_HERE("300 must fit", min(u8, 300));
    EXPECT_ERROR_HERE("undefined Expr was given to *", none * x);
    EXPECT_ERROR_HERE("undefined Expr", none.type());
    EXPECT_ERROR_HERE("both sides signed or both unsigned", u8 | x);
    EXPECT_ERROR_HERE("needs integers, but gain is float32", real << 1);
    EXPECT_ERROR_HERE("needs integers", ~real);
    EXPECT_ERROR_HERE("&& needs a bool, but x is int32", x && (x > 0));
    EXPECT_ERROR_HERE("! needs a bool", !x);
    EXPECT_ERROR_HERE("condition of select needs a bool", select(x, 1, 2));
    EXPECT_ERROR_HERE("one type, but level is uint8 and gain is float32", select(x > 0, u8, real));
    EXPECT_ERROR_HERE("Tuples of select must have one size", select(x > 0, Tuple(1, 2), Tuple(1, 2, 3)));
    EXPECT_ERROR_HERE("bounds of clamp must fit in uint8", clamp(u8, 0, x));
    EXPECT_ERROR_HERE("bounds of clamp must fit in int32", clamp(x, 0.5f, 2));
    EXPECT_ERROR_HERE("mux needs at least one value", mux(x, std::vector<Expr>()));
    EXPECT_ERROR_HERE("there is no type int24", cast(Int(24), x));
    EXPECT_ERROR_HERE("needs a value of 32 bits", reinterpret<float>(u8));
    EXPECT_ERROR_HERE("is_nan needs floats", is_nan(x));
    EXPECT_ERROR_HERE("at most 32 bits", widening_mul(Expr(int64_t{1}), x));
    EXPECT_ERROR_HERE("at least one element", Tuple(std::vector<Expr>{}));
    EXPECT_ERROR("has no element 2", Tuple(1, 2)[2]);
}

TEST(Arithmetic, DivisionIsEuclideanAndTotal) {
    EXPECT_EQ(value_of<int>(opaque(-7) / 2), -4);
    EXPECT_EQ(value_of<int>(opaque(-7) / -2), 4);
    EXPECT_EQ(value_of<int>(opaque(-7) % -2), 1);
    const Buffer<int> divisors = buffer_of<int>({0, 1, 0, 4});
    const Var x;
    Func f;
    f(x) = 12 / divisors(x);
    EXPECT_THAT(row_of(f, 0, 4), ElementsAre(0, 12, 0, 3));
}

TEST(Arithmetic, FloatRemainderTakesTheDivisorsSign) {
    EXPECT_EQ(value_of<float>(opaque(-7.5f) % 2), 0.5f);
    EXPECT_EQ(value_of<float>(opaque(7.5f) % -2), -0.5f);
}

TEST(Arithmetic, NegationWrapsIntegersAndFlipsZero) {
    EXPECT_EQ(value_of<uint8_t>(-opaque<uint8_t>(1)), 255);
    EXPECT_TRUE(std::signbit(value_of<float>(-opaque(0.0f))));
}

TEST(Arithmetic, MagnitudesOfIntegersAreUnsigned) {
    EXPECT_EQ(value_of<uint8_t>(abs(opaque<int8_t>(-128))), 128);
    EXPECT_EQ(value_of<uint8_t>(absd(opaque<int8_t>(-128), opaque<int8_t>(127))), 255);
    EXPECT_EQ(value_of<float>(absd(opaque(1.0f), 3)), 2);
}

TEST(Arithmetic, BoolsWrapAndCompare) {
    EXPECT_FALSE(value_of<bool>(opaque(true) + opaque(true)));
    EXPECT_TRUE(value_of<bool>(opaque(false) < opaque(true) && true));
    EXPECT_FALSE(value_of<bool>(cast<bool>(opaque(2))));
}

TEST(Shifts, FollowTheCountsSignAndWidth) {
    const Expr u8 = opaque<uint8_t>(200);
    EXPECT_EQ(value_of<uint8_t>(u8 << 1), 144);
    EXPECT_EQ(value_of<uint8_t>(u8 << -1), 100);
    EXPECT_EQ(value_of<uint32_t>(u8 << opaque(1)), 400);
    EXPECT_EQ(value_of<uint32_t>(u8 >> opaque(-2)), 800);
    EXPECT_EQ(value_of<int>(opaque(-8) >> opaque<uint8_t>(2)), -2);
    EXPECT_EQ(value_of<int>(1 << opaque<uint8_t>(20)), 1 << 20);
}

TEST(Bits, AreCounted) {
    EXPECT_EQ(value_of<uint16_t>(popcount(opaque<uint16_t>(0x0F10))), 5);
    EXPECT_EQ(value_of<uint16_t>(count_leading_zeros(opaque<uint16_t>(0x0F10))), 4);
    EXPECT_EQ(value_of<uint16_t>(count_trailing_zeros(opaque<uint16_t>(0x0F10))), 4);
    EXPECT_EQ(value_of<int8_t>(count_trailing_zeros(opaque<int8_t>(0))), 8);
    EXPECT_EQ(value_of<uint32_t>(reinterpret<uint32_t>(opaque(1.0f))), 0x3F800000);
}

TEST(Choices, SelectTakesTheFirstThatHolds) {
    const Var x;
    Func f;
    f(x) = select(x < 1, 7, x < 2, 300, x < 3, cast<uint8_t>(x), 9);
    EXPECT_THAT(row_of<uint8_t>(f, 0, 4), ElementsAre(7, 44, 2, 9));
}

TEST(Choices, MuxFallsBackOnItsLastValue) {
    const Var x;
    Func f;
    f(x) = mux(x, {opaque(0.5f), 1, 2});
    EXPECT_THAT(row_of<float>(f, -1, 5), ElementsAre(2, 0.5f, 1, 2, 2));
}

TEST(Choices, ClampKeepsItsTypeAndAppliesTheLowerBoundLast) {
    EXPECT_EQ(value_of<uint8_t>(clamp(opaque<uint8_t>(200), 0, 100)), 100);
    EXPECT_EQ(value_of<int>(clamp(opaque(5), 9, 1)), 9);
    EXPECT_EQ(value_of<int16_t>(clamp(opaque<int16_t>(-5), cast<int>(opaque<uint8_t>(3)), 7)), 3);
    EXPECT_EQ(value_of<int>(max(opaque(1), 4, min(9, opaque(8), 7), 2)), 7);
}

TEST(Floats, NaNIsSeen) {
    const Var x;
    Func f, seen;
    f(x) = select(x < 2, std::nanf(""), 1);
    seen(x) = cast<int>(is_nan(f(x))) + 2 * cast<int>(is_finite(f(x))) + 4 * cast<int>(f(x) >= 0);
    EXPECT_THAT(row_of(seen, 0, 4), ElementsAre(1, 1, 6, 6));
    EXPECT_TRUE(value_of<bool>(is_inf(opaque(-kInfinity))));
}

TEST(Floats, RoundSendsTiesToEven) {
    EXPECT_EQ(value_of<float>(round(opaque(2.5f))), 2);
    EXPECT_EQ(value_of<double>(floor(opaque(-2.5))), -3);
    EXPECT_EQ(value_of<float>(ceil(opaque(3))), 3);
    EXPECT_EQ(value_of<int>(cast<int>(-2.9f) + cast<int>(opaque(-2.9f))), -4);
}

TEST(Floats, DefinitionsContractUnlessStrict) {
    // The square is 1 + 2^-11 + 2^-24, whose last term a float loses.
    const Expr a = opaque(1 + 0x1p-12f), c = opaque(1 + 0x1p-11f), minus_c = opaque(-1 - 0x1p-11f);
    EXPECT_EQ(value_of<float>(a * a - c), 0x1p-24f);
    EXPECT_EQ(value_of<float>(c - a * a), -0x1p-24f);
    EXPECT_EQ(value_of<float>(a * a + minus_c), 0x1p-24f);
    EXPECT_EQ(value_of<float>(minus_c + a * a), 0x1p-24f);
    EXPECT_EQ(value_of<float>(strict_float(a * a - c)), 0);
    EXPECT_EQ(value_of<float>(strict_float(a * a) - c), 0);
    EXPECT_EQ(value_of<float>(strict_float(fma(a, a, -c))), 0x1p-24f);
    EXPECT_EQ(value_of<float>(Func(a * a)() - c), 0) << "nothing contracts across a call";
}

TEST(Printing, ShowsTheFormula) {
    const Var x("x");
    std::ostringstream text;
    text << select(x < 3, cast<float>(x) * 2, 0.5f) << " " << UInt(8);
    EXPECT_EQ(text.str(), "select((x < 3), (float32(x) * 2.0f), 0.5f) uint8");
}

}  // namespace
}  // namespace mh::test
