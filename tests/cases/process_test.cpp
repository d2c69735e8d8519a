// Compiled pipelines under threads and fork.
#include <unistd.h>

#include <atomic>
#include <cstdlib>
#include <thread>

#include "minihalide/threads.hpp"
#include "support/agreement.hpp"
#include "support/targets.hpp"

namespace mh::test {
namespace {

Func parallel_stencil() {
    const Var x("x");
    const Var y("y");
    Func rows("rows");
    rows(x, y) = x * 7 + y * y;
    Func stencil("stencil");
    stencil(x, y) = rows(x - 1, y) - rows(x, y + 1) * 3;
    stencil.parallel(y).vectorize(x, 8);
    rows.compute_at(stencil, y);
    return stencil;
}

class Process : public testing::Test {
protected:
    void SetUp() override { set_num_threads(4); }
    void TearDown() override { set_num_threads(0); }
};

TEST_F(Process, AForkedChildRunsOldAndNewPipelines) {
    const Func old = parallel_stencil();
    const GuardedArray expected = oracle_result(old, dense({50, 40}));
    ASSERT_TRUE(targets_give(expected, old, "before the fork"));
    const auto child = [&] {
        alarm(120);
        const bool is_right = targets_give(expected, old, "old") && targets_give(expected, parallel_stencil(), "new");
        _exit(is_right ? 0 : 1);
    };
    EXPECT_EXIT(child(), testing::ExitedWithCode(0), "");
    EXPECT_TRUE(targets_give(expected, old, "after the fork"));
}

TEST_F(Process, ThreadsThatRaceOnTheFirstCallEachGetTheirOwnResult) {
    constexpr int kThreads = 8;
    const Func stencil = parallel_stencil();
    std::vector<GuardedArray> expected;
    expected.reserve(kThreads);
    for (int thread = 0; thread < kThreads; ++thread) {
        expected.push_back(oracle_result(parallel_stencil(), {{thread, 9 + thread, 1}, {-thread, 3, 20}}));
    }
    for (const std::string& name : targets()) {
        std::atomic<int> wrong = 0;
        std::vector<std::thread> threads;
        threads.reserve(kThreads);
        for (const GuardedArray& own : expected) {
            threads.emplace_back([&] {
                GuardedArray actual = own.blank();
                for (int call = 0; call < (name == targets().back() ? 1000 : 20); ++call) {
                    actual.clear();
                    stencil.realize(actual.buffer(), Target(name));
                    if (!actual.compare_with(own).text.empty()) ++wrong;
                }
            });
        }
        for (std::thread& thread : threads) thread.join();
        EXPECT_EQ(wrong, 0) << name;
    }
}

}  // namespace
}  // namespace mh::test
