// Small inputs on which other products have given wrong values or signals.
#include <cmath>

#include "support/agreement.hpp"

namespace mh::test {
namespace {

GuardedArray floats(const std::vector<double>& values) {
    Words words;
    for (double value : values) words.push_back(word_from_real(Float(32), value));
    return GuardedArray::of(Float(32), words);
}

/// Each test runs unscheduled and vectorized.
class Case : public testing::TestWithParam<int> {
protected:
    Func function_of(const Expr& value) const {
        Func f("f");
        f(x) = value;
        if (GetParam() > 1) f.vectorize(x, GetParam());
        return f;
    }

    const Var x{"x"};
};

TEST_P(Case, FillsEachWidthAndNothingBeyond) {
    const Func f = function_of(x + 1);
    Words counting;
    for (int width = 1; width <= 17; ++width) {
        counting.push_back(width);
        for (Guard guard : {Guard::After, Guard::Before})
            EXPECT_TRUE(all_give(GuardedArray::of(Int(32), counting, guard), f));
    }
}

TEST_P(Case, AnEmptyReductionLeavesItsStart) {
    Param<int> extent;
    const RDom r(0, extent);
    const Func f = function_of(5);
    f(x) += r;
    if (GetParam() > 1) f.update().vectorize(x, GetParam());
    for (const auto& [count, sum] : {std::pair(0, 5), {3, 8}, {-2, 5}}) {
        extent.set(count);
        EXPECT_TRUE(all_give(GuardedArray::of(Int(32), {sum, sum}), f));
    }
}

TEST_P(Case, DivisionByZeroGivesZero) {
    for (Type type : integer_types()) {
        const GuardedArray divisors = GuardedArray::of(type, {0, 1, 0, 4});
        const Expr d = divisors.buffer()(x);
        const GuardedArray expected = GuardedArray::of(type, {0, 12, 0, 3});
        EXPECT_TRUE(all_give(expected, function_of(12 / d), "12 / d"));
        EXPECT_TRUE(all_give(expected, function_of(select(d != 0, 12 / d, 0)), "12 / d under a guard"));
    }
}

TEST_P(Case, NanIsStoredAndSeen) {
    const Expr value = select(x < 2, NAN, 1.0F);
    EXPECT_TRUE(all_give(floats({NAN, NAN, 1, 1}), function_of(value)));
    EXPECT_TRUE(all_give(GuardedArray::of(Bool(), {1, 1, 0, 0}), function_of(is_nan(value))));
}

TEST_P(Case, FloatsFarOutOfRangeSaturate) {
    const GuardedArray input = floats({INFINITY, 3e9, -INFINITY, NAN, 254.5});
    EXPECT_TRUE(all_give(GuardedArray::of(UInt(8), {255, 255, 0, 0, 254}),
                         function_of(saturating_cast<uint8_t>(round(input.buffer()(x))))));
}

TEST_P(Case, AVeryNegativeIntegerSaturatesToZero) {
    const GuardedArray input = GuardedArray::of(Int(32), {-2147483000});
    EXPECT_TRUE(all_give(GuardedArray::of(UInt(16), {0}), function_of(saturating_cast<uint16_t>(input.buffer()(x)))));
}

TEST_P(Case, SquaresSaturateInTheTailToo) {
    ImageParam input(UInt(16), 1);
    const Func f = function_of(saturating_cast<uint16_t>(widening_mul(input(x), input(x))));
    for (size_t width = 1; width <= 70; ++width) {
        const GuardedArray row = GuardedArray::of(UInt(16), Words(width, 50000));
        input.set(row.buffer());
        ASSERT_TRUE(all_give(GuardedArray::of(UInt(16), Words(width, 65535)), f));
    }
}

TEST_P(Case, ABorderReflectsMoreThanOnce) {
    for (const auto& [row, means] : {std::pair<Words, Words>({10, 20, 90}, {32, 33, 41}), {{77}, {77}}}) {
        const GuardedArray input = GuardedArray::of(UInt(8), row);
        const Func mirrored = BoundaryConditions::mirror_interior(input.buffer());
        Expr sum = 4;
        for (int offset = -4; offset <= 4; ++offset) sum += mirrored(x + offset);
        EXPECT_TRUE(all_give(GuardedArray::of(UInt(8), means), function_of(cast<uint8_t>(sum / 9))));
    }
}

INSTANTIATE_TEST_SUITE_P(, Case, testing::Values(1, 8), testing::PrintToStringParamName());

}  // namespace
}  // namespace mh::test
