// Type, floats of 16 bits, and the operations that work on bits and fractions.
#include <cmath>

#include "api/helpers.hpp"
#include "minihalide/concise_casts.hpp"
#include "minihalide/reductions.hpp"

namespace mh::test {
namespace {

using namespace ConciseCasts;

TEST(Types, Properties) {
    EXPECT_EQ(BFloat(16).with_lanes(8).name(), "bfloat16x8");
    EXPECT_EQ(type_of<const char*>(), Handle());
    EXPECT_TRUE(Int(16).can_represent(UInt(8)) && Float(32).can_represent(BFloat(16)));
    EXPECT_FALSE(Float(16).can_represent(BFloat(16)) || UInt(64).can_represent(Int(8)));
    EXPECT_TRUE(Float(16).can_represent(2048) && !Float(16).can_represent(2049) && !UInt(8).can_represent(0.5));
    EXPECT_TRUE(Int(8).is_min(-128) && UInt(64).is_max(UINT64_MAX) && !UInt(64).is_max(-1));
    EXPECT_EQ(value_of<int16_t>(Int(16).min()), -32768);
    EXPECT_EQ(value_of<float>(Float(32).max()), HUGE_VALF);
    EXPECT_ERROR_HERE("is a vector", cast(Int(32, 4), 0));
}

TEST(Types, ShortFloatsOnTheHost) {
    EXPECT_EQ(float16_t(1).to_bits(), 0x3C00);
    EXPECT_EQ(float16_t(65519.0).to_bits(), 0x7BFF);
    EXPECT_TRUE(float16_t(65520.0).is_infinity());
    EXPECT_EQ(float16_t(0x1.8p-24).to_bits(), 2);
    EXPECT_EQ(bfloat16_t(-1.00390625).to_bits(), 0xBF80);
    EXPECT_EQ(static_cast<float>(float16_t(1.5) * float16_t(3)), 4.5F);
    EXPECT_TRUE((bfloat16_t::make_infinity() * bfloat16_t()).is_nan());
}

template <typename T>
void expect_short_float_as_on_the_host() {
    const Var x("x");
    const Expr value = reinterpret<T>(u16(x));
    const Expr scaled = cast<T>(f64(value) * Expr(1 + 0x1p-8 + 0x1p-11 + 0x1p-40));
    Func f = lambda(x, reinterpret<uint16_t>(select(value < 3, -scaled, sqrt(value) + value)));
    const std::vector<uint16_t> found = row_of<uint16_t>(f.vectorize(x, 16), 0, 65536);
    for (int bits = 0; bits < 65536; ++bits) {
        const T in = T::make_from_bits(bits), out = T::make_from_bits(found[bits]);
        const auto wide = static_cast<double>(in);
        const T expected = wide < 3 ? -T(wide * (1 + 0x1p-8 + 0x1p-11 + 0x1p-40)) : T(std::sqrt(wide)) + in;
        ASSERT_TRUE(expected.is_nan() ? out.is_nan() : out.to_bits() == expected.to_bits()) << bits;
    }
}

TEST(Types, ShortFloatsComputeAsOnTheHost) {
    expect_short_float_as_on_the_host<float16_t>();
    expect_short_float_as_on_the_host<bfloat16_t>();
}

TEST(Types, ShortFloatsAreStored) {
    const Var x("x");
    const Buffer<float16_t> input = buffer_of<float16_t>({float16_t(1.5), float16_t(-2)});
    Func doubled = lambda(x, abs(input(x)) * 2);
    doubled.compute_root();
    const std::vector<float16_t> found = row_of<float16_t>(lambda(x, doubled(x) + float16_t(1)), 0, 2);
    EXPECT_TRUE(found[0] == float16_t(4) && found[1] == float16_t(5));
    EXPECT_EQ((Expr(float16_t(1)) + bfloat16_t(1)).type(), Float(32));
}

TEST(Lerp, RoundsToNearest) {
    const Var x("x");
    const std::vector<int8_t> found = row_of<int8_t>(lambda(x, lerp(i8(-100), i8(77), u8(x))), 0, 256);
    for (int w = 0; w < 256; ++w) EXPECT_EQ(found[w], std::lround(-100 + 177.0 * w / 255)) << w;
    EXPECT_EQ(value_of<uint8_t>(lerp(0, u8(255), 0.5F)), 127);
    EXPECT_EQ(value_of<uint8_t>(lerp(0, u8(255), u16(256))), 0);
    EXPECT_EQ(value_of<uint32_t>(lerp(0, UInt(32).max(), u8(255))), UINT32_MAX);
    EXPECT_EQ(value_of<int>(lerp(-5, 5, opaque(1.0F))), 5);
    EXPECT_EQ(value_of<float>(lerp(2.0F, 4, 1.5F)), 5);
    EXPECT_TRUE(value_of<bool>(lerp(const_false(), const_true(), u16(40000))));
}

TEST(Lerp, Mistakes) {
    EXPECT_ERROR_HERE("must have one type", lerp(u8(0), u16(1), 0.5F));
    EXPECT_ERROR_HERE("float or unsigned", lerp(u8(0), u8(1), 1));
    EXPECT_ERROR_HERE("at most 32 bits", lerp(u64(0), u64(1), 0.5F));
    EXPECT_ERROR_HERE("must lie in [0, 1]", lerp(0, 42, 1.5F));
}

TEST(Bits, ExtractAndConcatenate) {
    const Expr word = opaque<uint32_t>(0x12345678);
    EXPECT_EQ(value_of<uint8_t>(extract_bits<uint8_t>(word, opaque(12))), 0x45);
    EXPECT_EQ(value_of<uint8_t>(extract_bits<uint8_t>(word, opaque(-4))), 0x80);
    EXPECT_EQ(value_of<uint64_t>(extract_bits<uint64_t>(word, opaque(64))), 0U);
    EXPECT_EQ(value_of<int16_t>(concat_bits({i8(-1), i8(2)})), 0x02FF);
    EXPECT_ERROR_HERE("must add up", concat_bits({u8(1), u8(1), u8(1)}));
    EXPECT_ERROR_HERE("must all be uint8", concat_bits({u8(1), i8(1)}));
}

TEST(Integers, DivideAsInC) {
    for (const int a : {-7, 7}) {
        for (const int b : {-2, 2}) {
            EXPECT_EQ(value_of<int>(div_round_to_zero(opaque(a), opaque(b))), a / b);
            EXPECT_EQ(value_of<int>(mod_round_to_zero(opaque(a), opaque(b))), a % b);
        }
    }
    EXPECT_EQ(value_of<int8_t>(fast_integer_divide(i8(-100), u8(200))), -1);
    EXPECT_EQ(value_of<int8_t>(fast_integer_divide_round_to_zero(i8(-100), u8(200))), 0);
    EXPECT_EQ(value_of<uint16_t>(fast_integer_modulo(u16(1000), 7)), 6);
    EXPECT_EQ(value_of<int>(fast_integer_divide(1000, u8(0))), 3);
    EXPECT_ERROR_HERE("divides by a uint8", fast_integer_divide(1, opaque(1)));
}

TEST(Integers, WidenOneSide) {
    EXPECT_EQ(value_of<uint16_t>(widening_shift_left(u8(200), 2)), 800);
    EXPECT_EQ(value_of<int16_t>(widening_shift_right(i8(-100), -1)), -200);
    EXPECT_EQ(value_of<int16_t>(rounding_shift_left(i16(7), -1)), 4);
    EXPECT_EQ(value_of<int16_t>(widen_right_sub(widen_right_mul(widen_right_add(i16(1), u8(200)), i8(-2)), i8(1))),
              -403);
    EXPECT_ERROR_HERE("half the width", widen_right_add(u8(1), u8(1)));
}

TEST(Choices, OfTuplesAndCalls) {
    const Var x("x");
    const Func f = lambda(x, x);
    EXPECT_EQ(value_of<int>(mux(opaque(1), {f(4), f(5)})), 5);
    EXPECT_EQ(value_of<int>(mux(opaque(1), {Tuple(1, 2), Tuple(3, 4)})[1]), 4);
    const Tuple tests(opaque(true), opaque(false)), never(const_false(), const_false());
    const Tuple chosen = select(never, Tuple(1, 2), tests, Tuple(3, 4), Tuple(5, 6));
    EXPECT_EQ(value_of<int>(10 * chosen[0] + chosen[1]), 36);
    EXPECT_ERROR_HERE("must have one size", mux(x, {Tuple(1, 2), Tuple(3, 4, 5)}));
}

TEST(Choices, APromiseBoundsAnIndex) {
    const Buffer<int> table = buffer_of<int>({2, 0, 1});
    EXPECT_EQ(value_of<int>(table(unsafe_promise_clamped(likely(table(0)), 0, 2))), 1);
    EXPECT_EQ(value_of<int>(unsafe_promise_clamped(opaque(-4), Expr(), 2)), -4);
}

}  // namespace
}  // namespace mh::test
