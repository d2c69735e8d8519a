// Programs past each limit are refused, and large ones below them run, in bounded memory.
#include "api/helpers.hpp"
#include "limits/child.hpp"
#include "runtime/cpu.hpp"
#include "support/limits.hpp"

namespace mh::test {
namespace {

class Sizes : public testing::Test {
protected:
    /// Afterwards the process must still be usable.
    static testing::AssertionResult passes_within(int mebibytes, const std::function<void()>& work) {
        return child_passes([&] {
            allow_only(int64_t{mebibytes} << 20);
            work();
            EXPECT_TRUE(sample_runs(sample_pipeline()));
        });
    }

    const Var x{"x"}, y{"y"};
};

TEST_F(Sizes, TooDeepAnExpressionIsRefusedWhereItIsDefined) {
    EXPECT_TRUE(passes_within(256, [&] {
        Expr value = x;
        for (int step = 0; step < kMostDepth; ++step) value = value ^ x;
        const Func f;
        EXPECT_ERROR("the limit is 250000", f(x) = value);
        f(x) = 0;
        EXPECT_ERROR("the limit is 250000", f(value) = 1);
        EXPECT_ERROR("the limit is 250000", RDom(0, 2).where(value > 0));
    }));
}

TEST_F(Sizes, DirectivesAndTheInputsOfOutsideCodeMayBeDeep) {
    EXPECT_TRUE(child_passes([&] {
        const auto deep = [](const Expr& leaf) {
            Expr value = leaf;
            for (int step = 0; step < 50000; ++step) value = value ^ leaf;
            return value;
        };
        const Param<int> three(3);
        Func split = lambda(x, x), bounded = lambda(x, x), outside;
        split.compute_root().split(x, x, y, deep(three));
        EXPECT_THAT(row_of(lambda(x, split(x)), 0, 3), ElementsAre(0, 1, 2));
        EXPECT_THAT(row_of(bounded.bound(x, 0, deep(three)), 0, 3), ElementsAre(0, 1, 2));
        const auto copy = [](const auto& inputs, std::vector<Buffer<>> outputs) { outputs[0].copy_from(inputs[0]); };
        outside.define_external({Int(32)}, {x}, {{lambda(x, deep(x)), {{x, 1}}}}, copy);
        EXPECT_THAT(row_of(outside, 0, 3), ElementsAre(0, 1, 2));
    }));
}

TEST_F(Sizes, TooManyStagesAreRefused) {
    EXPECT_TRUE(passes_within(256, [&] {
        Func last = lambda(x, x);
        for (int stage = 0; stage < kMostStages; ++stage) last = lambda(x, last(x));
        EXPECT_ERROR("20001 stages, and the limit is 20000", last.realize({1}));
    }));
    EXPECT_TRUE(passes_within(256, [&] {
        const Kernel copies([](Image last) {
            for (int stage = 0; stage < kMostStages; ++stage)
                last = per_pixel(last.size(), [&](const Expr& i, const Expr& j) { return last(i, j); });
            return last;
        });
        EXPECT_ERROR("20001 stages, and the limit is 20000", copies(Buffer<uint8_t>(1, 1)));
    }));
}

TEST_F(Sizes, FuncsNestUpToTheLimit) {
    const auto nested = [&](int count) {
        Func last = lambda(x, y, x + y);
        for (int stage = 0; stage < count; ++stage) {
            const Func next = lambda(x, y, last(x, y));
            last.compute_at(next, y);
            last = next;
        }
        return last;
    };
    EXPECT_TRUE(passes_within(256, [&] {
        EXPECT_EQ(Buffer<int>(nested(kMostNesting).realize({3, 2}))(2, 1), 3);
        EXPECT_ERROR("inside more than 1000 Funcs", nested(kMostNesting + 1).realize({3, 2}));
    }));
}

TEST_F(Sizes, ExponentialInliningIsRefused) {
    EXPECT_TRUE(passes_within(512, [&] {
        Func last = lambda(x, cast<uint32_t>(x));
        for (int stage = 0; stage < 40; ++stage) last = lambda(x, last(3 * x + 1) ^ (last(3 * x) * 3));
        EXPECT_ERROR("more than 1000000 operations", last.realize({1}));
    }));
}

TEST_F(Sizes, TooMuchCodeIsRefused) {
    if (runtime::best_target().backend <= runtime::Backend::Interpreter) GTEST_SKIP() << "no code is generated here";
    EXPECT_TRUE(passes_within(2048, [&] {
        // A vector of bytes is eight vectors of doubles.
        const Buffer<uint8_t> bytes(64);
        Expr value = cast<double>(bytes(x));
        for (int step = 0; step < 70000; ++step) value = sqrt(value) + value * value;
        EXPECT_ERROR("1000000 instructions", lambda(x, cast<uint8_t>(value)).vectorize(x, 64).realize({64}));
    }));
}

TEST_F(Sizes, TooManyDimensionsAreRefused) {
    const Func f;
    const std::vector<Var> variables(17);
    EXPECT_ERROR("at most 16 dimensions", f(variables) = 0);
    EXPECT_ERROR("at most 16 dimensions", Buffer<int>(std::vector<int>(17, 1)));
}

TEST_F(Sizes, SplitsAreLimitedAndRightUpToTheLimit) {
    Func many = lambda(x, x);
    for (int loops = 1; loops < kMostLoops; ++loops) many.split(x, x, Var(), loops % 8 == 0 ? 2 : 1);
    EXPECT_ERROR_HERE("128 loops, which is the limit", many.split(x, x, Var(), 1));
    EXPECT_THAT(row_of(many, 5, 3), ElementsAre(5, 6, 7));
    Func large = lambda(x, x);
    large.split(x, x, Var(), 1 << 20).split(x, x, Var(), 1 << 20);
    EXPECT_ERROR_HERE("the limit of 2^40", large.split(x, x, Var(), 2));
    EXPECT_THAT(row_of(large, 5, 3), ElementsAre(5, 6, 7));
}

TEST_F(Sizes, AnRDomCountsTowardsTheLoops) {
    const Func f = lambda(x, x);
    const RDom r(Region(kMostLoops, {0, 1}));
    EXPECT_ERROR_HERE("129 loops, and the limit is 128", f(x) += r.x);
}

TEST_F(Sizes, ALoopMayBeSplitAndFusedAgainAndAgain) {
    EXPECT_TRUE(passes_within(64, [&] {
        Func f = lambda(x, x);
        for (int round = 0; round < 40; ++round) f.split(x, x, y, 2).fuse(y, x, x);
        EXPECT_THAT(row_of(f, 5, 3), ElementsAre(5, 6, 7));
    }));
}

TEST_F(Sizes, HugeUnrollsAndVectorsStayLoops) {
    EXPECT_TRUE(passes_within(64, [&] {
        const RDom r(0, 1000000);
        Func total = lambda(x, cast<int64_t>(x));
        total(x) = total(x) + r;
        total.vectorize(x, 1 << 20).update().unroll(r);
        EXPECT_THAT(row_of<int64_t>(total, 0, 2), ElementsAre(499999500000, 499999500001));
        EXPECT_THAT(row_of(lambda(x, x).unroll(x, 1 << 20), 0, 3), ElementsAre(0, 1, 2));
    }));
}

// Each of the rest took time or memory that grew with the square of its size.
TEST_F(Sizes, ThousandsOfSelectsMayNest) {
    EXPECT_TRUE(passes_within(512, [&] {
        constexpr int kCases = 5000;
        Buffer<int> keys(kCases + 1);
        keys.fill([](int i) { return i; });
        Expr value = -1;
        for (int i = 0; i < kCases; ++i) value = select(keys(x) == i, i * i % 1001, value);
        for (const Func& f : {lambda(x, value), lambda(x, value).vectorize(x, 8)}) {
            const std::vector<int> row = row_of(f, 0, kCases + 1);
            for (int i = 0; i <= kCases; ++i) ASSERT_EQ(row[i], i < kCases ? i * i % 1001 : -1) << i;
        }
    }));
}

TEST_F(Sizes, AHeavyLoopIsNotWidenedToTheLongPeriodOfItsRemainders) {
    if (runtime::best_target().backend <= runtime::Backend::Interpreter) GTEST_SKIP() << "no code is generated here";
    const auto is_widened = [&](int steps) {
        Expr value = x % 5;
        for (int step = 0; step < steps; ++step) value = value * value + x;
        Func f;
        f(x, y) = value;
        f.vectorize(x, 16);
        const std::string text = f.explain();
        return std::stoi(text.substr(text.rfind(": ", text.find(" lanes of")) + 2)) % 5 == 0;
    };
    EXPECT_TRUE(is_widened(3));
    EXPECT_FALSE(is_widened(1000));
}

TEST_F(Sizes, AnIndexMayHaveThousandsOfDivisions) {
    EXPECT_TRUE(passes_within(384, [&] {
        const auto shrunk = [](auto value, const auto& row) {
            for (int step = 0; step < 4000; ++step) value = (value * 3 + row) / 4;
            return value;
        };
        Buffer<int> table(64);
        table.fill([](int i) { return i * i; });
        Func f;
        f(x, y) = table(clamp(shrunk(Expr(x), y), 0, 63));
        const Buffer<int> result = f.vectorize(x, 8).realize({40, 30});
        result.for_each_element([&](int i, int j) { EXPECT_EQ(result(i, j), table(shrunk(i, j))); });
    }));
}

TEST_F(Sizes, AStageMayReadThousandsOfOthers) {
    EXPECT_TRUE(passes_within(384, [&] {
        constexpr int kParts = 2000;
        Expr total = 0;
        for (int i = 0; i < kParts; ++i) total += lambda(x, y, (x + y) * i).compute_root().vectorize(x, 8)(x, y);
        const Buffer<int> result = lambda(x, y, total).vectorize(x, 8).realize({20, 2});
        EXPECT_EQ(result(19, 1), 20 * kParts * (kParts - 1) / 2);
    }));
}

}  // namespace
}  // namespace mh::test
