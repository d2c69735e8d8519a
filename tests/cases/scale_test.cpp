// Programs far larger than usual, and schedules whose point is to save work or memory.
#include <unistd.h>

#include <cstdlib>
#include <iostream>
#include <thread>

#include "runtime/scratch.hpp"
#include "support/agreement.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

class Scale : public testing::Test {
protected:
    /// `step` applied to each element of the input.
    GuardedArray plainly(const std::function<uint32_t(uint32_t)>& step) const {
        Words words = input.words();
        for (int64_t& word : words) word = step(static_cast<uint32_t>(word));
        return GuardedArray::of(UInt(32), words);
    }

    const Var x{"x"}, y{"y"};
    const GuardedArray input = GuardedArray::random(UInt(32), dense({21}), 1);
};

/// Uses its operand twice, so a chain of these is a chain of diamonds.
template <typename Number>
Number scrambled(Number value, int rounds) {
    for (int round = 0; round < rounds; ++round) value = (value ^ (value >> 3)) * 5 + round;
    return value;
}

TEST_F(Scale, AnExpressionMayBeTenThousandDeep) {
    constexpr int kRounds = 2500;
    Func f("f");
    f(x) = scrambled<Expr>(input.buffer()(x), kRounds);
    f.vectorize(x, 16);
    EXPECT_TRUE(all_give(plainly([](uint32_t value) { return scrambled(value, kRounds); }), f));
}

TEST_F(Scale, AChainMayHaveAThousandStages) {
    constexpr int kStages = 1000;
    const GuardedArray expected = plainly([](uint32_t value) {
        for (int stage = 0; stage < kStages; ++stage) value = scrambled(value, 1);
        return value;
    });
    for (const std::string schedule : {"inline", "root", "automatic"}) {
        Func last(input.buffer());
        for (int stage = 0; stage < kStages; ++stage) {
            Func next;
            next(x) = scrambled<Expr>(last(x), 1);
            if (schedule == "root") next.compute_root().vectorize(x, 8);
            last = next;
        }
        if (schedule == "automatic") last.auto_schedule();
        EXPECT_TRUE(all_give(expected, last, schedule));
    }
}

TEST_F(Scale, ALongChainOfStencilsIsScheduledAutomatically) {
    Func last = BoundaryConditions::repeat_edge(input.buffer());
    for (int stage = 0; stage < 100; ++stage) {
        const Func next;
        next(x) = last(x - 1) + last(x) * 3 + last(x + 1);
        last = next;
    }
    EXPECT_TRUE(targets_match_oracle(last.auto_schedule(), dense({21}), "100 stencils"));
}

// Each stage is computed inside its consumer's rows and reads three. Computing any row again would cost 3^30 in all.
TEST_F(Scale, SlidingComputesEachRowOnce) {
    Func last("first");
    last(x, y) = input.buffer()(x) + cast<uint32_t>(y * y);
    for (int stage = 0; stage < 30; ++stage) {
        Func next;
        next(x, y) = last(x, y - 1) + last(x, y) * 3 + (last(x, y + 1) >> 1);
        last.store_root().compute_at(next, y).vectorize(x, 8);
        last = next;
    }
    const auto finish = [&] {
        alarm(120);
        const testing::AssertionResult result = targets_match_oracle(last, dense({21, 10}), "nested sliding");
        std::cerr << result.message();
        std::_Exit(result ? 0 : 1);
    };
    EXPECT_EXIT(finish(), testing::ExitedWithCode(0), "");
}

TEST_F(Scale, SlidingKeepsOnlyTheRowsItNeeds) {
    constexpr int kWidth = 1024;
    constexpr int kHeight = 512;
    Func rows("rows");
    rows(x, y) = cast<int64_t>(x * y);
    Func sums("sums");
    sums(x, y) = rows(x, y - 1) + rows(x, y + 1);
    rows.store_root().compute_at(sums, y).vectorize(x, 16);
    sums.vectorize(x, 16);
    const Buffer<int64_t> result(kWidth, kHeight);
    // A thread keeps the scratch memory that it has used, unless that was poisoned, and a new one starts with none.
    std::thread([&] {
        for (const std::string& target : targets()) {
            ASSERT_NO_THROW(sums.realize(result, Target(target))) << target;
            EXPECT_EQ(result(kWidth - 1, kHeight - 1), 2 * (kWidth - 1) * (kHeight - 1)) << target;
            EXPECT_LT(runtime::retained_scratch(), kWidth * kHeight) << "an eighth of the whole, on " << target;
        }
    }).join();
}

}  // namespace
}  // namespace mh::test
