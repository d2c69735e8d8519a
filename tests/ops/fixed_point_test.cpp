// Arithmetic written in a wide type that the compiler may do in a narrower one, or with one special instruction, once
// it knows the ranges. Each family runs up to, and just past, the values at which that stops being exact.
#include <algorithm>

#include "ops/elementwise.hpp"

namespace mh::test {
namespace {

const std::vector<Type> kSmallTypes = {UInt(8), Int(8), UInt(16), Int(16)};

/// The types in which arithmetic on `narrow` is commonly written.
std::vector<Type> wider_than(Type narrow) {
    std::vector<Type> types;
    for (Type type : {UInt(16), Int(16), UInt(32), Int(32), Int(64)}) {
        if (type.bits() > narrow.bits()) types.push_back(type);
    }
    return types;
}

class EachSmallType : public testing::TestWithParam<Type> {};

TEST_P(EachSmallType, SumsProductsWithConstants) {
    const std::vector<std::vector<int>> weight_lists = {
        {1, 1},
        {1, -1},
        {1, 2, 1},
        {1, 4, 6, 4, 1},
        {-1, -2, 0, 2, 1},
        {77, 150, 29},
        {3735, 19235, 9798},
        // Around the limits of pmaddubsw's weights and of its saturating sum.
        {64, 64},
        {64, 65},
        {-64, -64},
        {-64, -65},
        {127, 1},
        {127, 2},
        {127, 127},
        {-128, -128},
        {127, -128},
        {128, 1},
        {-129, 1},
        {255, 255},
        {256, 1},
        {127, 127, 127, 127},
        {-128, -128, -128, -128, -128, -128, -128, -128},
        // The same for pmaddwd.
        {32767, 32767},
        {-32768, -32768},
        {32767, -32768, 32767},
        {32768, 1},
        {-32769, 1},
        {65535, 65535, 65535}};
    const Type type = GetParam();
    const Columns in(std::vector<Type>(8, type));
    for (Type wide : wider_than(type)) {
        for (const std::vector<int>& weights : weight_lists) {
            Expr sum = integer(wide, 0);
            std::string what = concat(type, " in ", wide, " weighted by");
            for (size_t i = 0; i < weights.size(); ++i) {
                sum = sum + cast(wide, in[i]) * integer(wide, weights[i]);
                what += concat(" ", weights[i]);
            }
            ASSERT_TRUE(is_right(what, sum, in, Widths::One, [&](const int64_t* a) {
                Wide total = 0;
                for (size_t i = 0; i < weights.size(); ++i) total += Wide{a[i]} * weights[i];
                return word_from_wide(wide, total);
            }));
            ASSERT_TRUE(is_right(what + ", wrapped", cast(type, sum), in, Widths::One));
            const int shift = weights[0] > 256 ? 15 : 4;
            const Expr scaled = (sum + (1 << (shift - 1))) >> shift;
            ASSERT_TRUE(is_right(what + ", scaled and saturated", saturating_cast(type, scaled), in, Widths::One));
        }
    }
}

TEST_P(EachSmallType, SumsProductsWithScalars) {
    const Type type = GetParam();
    const Columns in(std::vector<Type>(5, type));
    for (Type weight_type : kSmallTypes) {
        for (Type wide : {Int(16), Int(32)}) {
            for (Wide weight : {lowest_of(weight_type), highest_of(weight_type)}) {
                Expr sum = integer(wide, 0);
                for (int taps = 1; taps <= 5; ++taps) {
                    sum =
                        sum + cast(wide, in[taps - 1]) * cast(wide, scalar(weight_type, static_cast<int64_t>(weight)));
                    if (taps == 1 || taps == 3) continue;
                    ASSERT_TRUE(is_right(concat(taps, " ", type, " in ", wide, " weighted by the ", weight_type,
                                                " scalar ", static_cast<int64_t>(weight)),
                                         sum, in, Widths::One));
                }
            }
        }
    }
}

TEST_P(EachSmallType, SumsProductsOfVectors) {
    const Type type = GetParam();
    for (Type other : kSmallTypes) {
        const Columns in({type, other, type, other, type, other, type, other, Int(32)});
        for (Type wide : wider_than(type)) {
            const auto product = [&](size_t i) { return cast(wide, in[2 * i]) * cast(wide, in[2 * i + 1]); };
            const std::string what = concat(" of ", type, " and ", other, " in ", wide);
            const Expr two = product(0) + product(1);
            ASSERT_TRUE(is_right("one product" + what, product(0), in, Widths::One));
            ASSERT_TRUE(is_right("two products" + what, two, in, Widths::Several));
            ASSERT_TRUE(is_right("three products" + what, two + product(2), in, Widths::One));
            ASSERT_TRUE(is_right("a difference of products" + what, product(0) - product(1), in, Widths::One));
            ASSERT_TRUE(is_right("two products, saturated," + what, saturating_cast(Int(16), two), in, Widths::One));
            ASSERT_TRUE(is_right("four products and a bias" + what, cast(wide, in[8]) + two + product(2) + product(3),
                                 in, Widths::One));
        }
    }
}

TEST_P(EachSmallType, ShiftsWithRounding) {
    const Type type = GetParam();
    const Columns in({type});
    for (Type wide : {type, type.with_bits(2 * type.bits()), Int(32)}) {
        for (int shift : {1, 2, 4, 7, 8, 14, 15}) {
            if (shift >= wide.bits()) continue;
            for (int error : {0, -1}) {
                const Wide half = (Wide{1} << (shift - 1)) + error;
                const Expr shifted = (cast(wide, in[0]) + integer(wide, half)) >> shift;
                const std::string what = concat("(", type, " + ", static_cast<int>(half), ") >> ", shift, " in ", wide);
                ASSERT_TRUE(is_right(what, cast(type, shifted), in, Widths::One));
                ASSERT_TRUE(is_right(what + ", saturated", saturating_cast(UInt(8), shifted), in, Widths::One));
            }
        }
    }
}

TEST_P(EachSmallType, KeepsTheHighPartOfProducts) {
    const Type type = GetParam();
    for (Type other : kSmallTypes) {
        // The last two columns only keep the 8-bit pairs from being exhaustive.
        const Columns in({type, other, type, type});
        std::vector<std::pair<std::string, Expr>> factors = {{other.name(), in[1]}};
        for (Wide factor : {lowest_of(other) + (other.is_int() ? 0 : 171), highest_of(other)}) {
            factors.emplace_back(concat(static_cast<int>(factor)), integer(other, factor));
        }
        for (const auto& [name, factor] : factors) {
            for (int shift : {8, 14, 15, 16, 17}) {
                const Type wide = type.is_uint() && other.is_uint() && shift % 2 == 0 ? UInt(32) : Int(32);
                const Expr product = cast(wide, in[0]) * cast(wide, factor);
                const std::string what = concat(type, " * ", name, " >> ", shift, " in ", wide);
                ASSERT_TRUE(is_right(what, cast(type, product >> shift), in, Widths::One));
                ASSERT_TRUE(is_right(what + ", rounded", (product + (1 << (shift - 1))) >> shift, in, Widths::One));
            }
        }
    }
}

TEST_P(EachSmallType, DividesSumsOfKnownRange) {
    const Type type = GetParam();
    const Columns in({type});
    for (int scale : {1, 3, 9, 25, 128, 255, 257, 258}) {
        for (int divisor : {3, 7, 9, 25, 255, 256, 1000}) {
            const Expr sum = cast(Int(32), in[0]) * scale + divisor / 2;
            ASSERT_TRUE(is_right(concat("(", type, " * ", scale, " + half) / ", divisor), sum / divisor, in,
                                 Widths::One,
                                 [&](const int64_t* a) { return floor_div(*a * scale + divisor / 2, divisor); }));
        }
    }
}

TEST_P(EachSmallType, MixesWithOtherSmallTypesInInt32) {
    const Type type = GetParam();
    for (Type other : kSmallTypes) {
        const Columns in({type, other, type, other});
        const Expr a = cast(Int(32), in[0]);
        const Expr b = cast(Int(32), in[1]);
        const Expr c = cast(Int(32), in[2]);
        const std::pair<const char*, Expr> values[] = {
            {"a + b", a + b},
            {"a - b", a - b},
            {"a + b - c", a + b - c},
            {"a * b", a * b},
            {"a / b", a / b},
            {"a % b", a % b},
            {"a << (b & 7)", a << (b & 7)},
            {"a >> (b & 31)", a >> (b & 31)},
            {"(a ^ b) | ~c", (a ^ b) | ~c},
            {"(a + b + 1) >> 1", (a + b + 1) >> 1},
            {"(a + b) >> 1", (a + b) >> 1},
            {"abs(a - b)", abs(a - b)},
            {"absd(a, b) + abs(c)", absd(a, b) + abs(c)},
            {"min(a, b) + max(b, c)", min(a, b) + max(b, c)},
            {"max(a - b, 0)", max(a - b, 0)},
            {"select(a + c < b, a, b)", select(a + c < b, a, b)},
            {"popcount(a - b)", popcount(a - b)},
            {"count_leading_zeros(a + b)", count_leading_zeros(a + b)},
        };
        for (const auto& [text, value] : values) {
            const std::string what = concat(text, " of ", type, " and ", other, " in int32");
            ASSERT_TRUE(is_right(what, value, in, Widths::One));
            ASSERT_TRUE(is_right(what + ", wrapped", cast(type, value), in, Widths::One));
            ASSERT_TRUE(is_right(what + ", saturated", saturating_cast(other, value), in, Widths::One));
        }
    }
}

TEST_P(EachSmallType, ComparesWithConstantsBesideItsLimits) {
    const Type type = GetParam();
    const Columns in({type});
    const Expr a = cast(Int(32), in[0]);
    for (Wide limit : {lowest_of(type), highest_of(type)}) {
        for (int step : {-1, 0, 1}) {
            const int b = static_cast<int>(limit) + step;
            const auto gives = [&](const char* comparison, const Expr& value, bool (*plain)(int64_t, int64_t)) {
                return is_right(concat(type, comparison, b), value, in, Widths::One,
                                [&](const int64_t* words) { return static_cast<int64_t>(plain(*words, b)); });
            };
            ASSERT_TRUE(gives(" < ", a < b, [](int64_t p, int64_t q) { return p < q; }));
            ASSERT_TRUE(gives(" > ", a > b, [](int64_t p, int64_t q) { return p > q; }));
            ASSERT_TRUE(gives(" == ", a == b, [](int64_t p, int64_t q) { return p == q; }));
            ASSERT_TRUE(is_right(concat(type, " > the scalar ", b), a > scalar(Int(32), b), in, Widths::One));
        }
    }
}

INSTANTIATE_TEST_SUITE_P(, EachSmallType, testing::ValuesIn(kSmallTypes), type_name);

class EachWideType : public testing::TestWithParam<Type> {};

TEST_P(EachWideType, ClampsThenNarrows) {
    const Type from = GetParam();
    const Columns in({from});
    for (Type to : integer_types()) {
        if (to.bits() > from.bits() || to == from) continue;
        for (int low_step : {0, -1, 1}) {
            for (int high_step : {0, -1, 1}) {
                const Wide low = saturated(from, lowest_of(to) + low_step);
                const Wide high = saturated(from, highest_of(to) + high_step);
                const Expr clamped = low_step == high_step ? min(max(in[0], integer(from, low)), integer(from, high))
                                                           : max(min(in[0], integer(from, high)), integer(from, low));
                ASSERT_TRUE(is_right(
                    concat(from, " to ", to, ", clamped ", low_step, " and ", high_step, " from its limits"),
                    cast(to, clamped), in, Widths::One,
                    [&](const int64_t* a) { return word_from_wide(to, std::clamp(wide_of(from, *a), low, high)); }));
            }
        }
        const Expr low = integer(from, saturated(from, lowest_of(to)));
        const Expr high = integer(from, saturated(from, highest_of(to)));
        ASSERT_TRUE(is_right(concat(from, " to ", to, ", clamped below"), cast(to, max(in[0], low)), in, Widths::One));
        ASSERT_TRUE(is_right(concat(from, " to ", to, ", clamped above"), cast(to, min(in[0], high)), in, Widths::One));
    }
}

INSTANTIATE_TEST_SUITE_P(, EachWideType, testing::ValuesIn(integer_types()), type_name);

TEST(Masks, CrossEveryPairOfWidths) {
    for (Type compared : all_types()) {
        if (compared.is_bool()) continue;
        for (Type chosen : all_types()) {
            const Columns in({compared, compared, chosen, chosen});
            const std::string pair = concat(compared, " and ", chosen);
            const Expr less = in[0] < in[1];
            ASSERT_TRUE(is_right("select across " + pair, select(less, in[2], in[3]), in, Widths::One));
            ASSERT_TRUE(is_right("masks of " + pair, less ^ (in[2] == in[3] || in[0] == in[1]), in, Widths::One));
            ASSERT_TRUE(is_right("a mask as a value, " + pair, cast(chosen, less), in, Widths::One));
            const Expr ones = constant(chosen, word_from_wide(chosen, -1));
            ASSERT_TRUE(
                is_right("all ones or zero, " + pair, select(less, ones, constant(chosen, 0)), in, Widths::One));
        }
    }
}

}  // namespace
}  // namespace mh::test
