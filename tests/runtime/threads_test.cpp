#include "minihalide/threads.hpp"

#include <gmock/gmock.h>
#include <pthread.h>
#include <sched.h>

#include <atomic>
#include <cfenv>
#include <functional>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "runtime/scoped_variable.hpp"
#include "runtime/scratch.hpp"
#include "support/bits.hpp"

namespace mh::runtime {
namespace {

using testing::Each;
using testing::ExitedWithCode;
using testing::HasSubstr;
using testing::ThrowsMessage;

int run_loop(int64_t begin, int64_t end, const std::function<int(int64_t)>& iteration) {
    const Body body = [](Task*, const int64_t* words, int64_t index) {
        return (*bit_cast<const std::function<int(int64_t)>*>(words[0]))(index);
    };
    const auto word = bit_cast<int64_t>(&iteration);
    Task task(false);
    return parallel_for(&task, body, &word, begin, end);
}

int64_t parallel_sum(int64_t count) {
    std::atomic<int64_t> sum{0};
    run_loop(0, count, [&](int64_t i) { return sum += i, kOk; });
    return sum;
}

/// Runs `then` on `count` threads at once. It never returns unless the pool supplies them.
void meet(int count, const std::function<void()>& then) {
    std::atomic<int> arrived{0};
    run_loop(0, count, [&](int64_t) {
        for (++arrived; arrived < count;) std::this_thread::yield();
        then();
        return kOk;
    });
}

class Threads : public testing::Test {
protected:
    void SetUp() override { set_num_threads(4); }
    void TearDown() override { set_num_threads(0); }
};

TEST_F(Threads, EveryIterationRunsOnce) {
    for (const int count : {0, 1, 2, 3, 127, 128, 129, 10007}) {
        std::vector<int> visits(count);
        EXPECT_EQ(run_loop(-5, count - 5, [&](int64_t i) { return ++visits.at(i + 5), kOk; }), kOk);
        EXPECT_THAT(visits, Each(1));
    }
    EXPECT_EQ(run_loop(3, 1, [](int64_t) { return kOutOfMemory; }), kOk);
}

TEST_F(Threads, SleepingWorkersAreWoken) {
    for (int round = 0; round < 3; ++round) {
        std::atomic<int> met{0};
        meet(4, [&] { ++met; });
        EXPECT_EQ(met, 4);
        std::this_thread::sleep_for(std::chrono::milliseconds(5));
    }
}

TEST_F(Threads, EachThreadStartsOnTheSamePartAtEveryCall) {
    std::thread::id first[4];
    for (int round = 0; round < 10; ++round) {
        std::atomic<int> arrived{0};
        run_loop(0, 12, [&](int64_t i) {
            if (i % 3 != 0) return kOk;
            if (round == 0) first[i / 3] = std::this_thread::get_id();
            EXPECT_EQ(std::this_thread::get_id(), first[i / 3]);
            for (++arrived; arrived < 4;) std::this_thread::yield();
            return kOk;
        });
    }
    EXPECT_EQ(first[0], std::this_thread::get_id());
}

TEST_F(Threads, MoreThreadsThanPartsRunEveryIterationOnce) {
    set_num_threads(70);
    EXPECT_EQ(parallel_sum(1000), 499500);
}

TEST_F(Threads, ALowerCountHoldsInNestedLoops) {
    meet(4, [] {});
    set_num_threads(2);
    std::mutex mutex;
    std::set<std::thread::id> seen;
    run_loop(0, 20, [&](int64_t) {
        return run_loop(0, 20, [&](int64_t) {
            std::this_thread::yield();
            const std::lock_guard lock(mutex);
            seen.insert(std::this_thread::get_id());
            return kOk;
        });
    });
    EXPECT_LE(seen.size(), 2U);
}

TEST_F(Threads, AFailureComesBack) {
    EXPECT_EQ(run_loop(0, 1000, [](int64_t i) { return i == 777 ? kNeedsWideOffsets : kOk; }), kNeedsWideOffsets);
}

TEST_F(Threads, ManyCallersNestTheirLoops) {
    std::atomic<int64_t> total{0};
    std::vector<std::thread> callers(8);
    for (std::thread& caller : callers) {
        caller = std::thread([&] {
            for (int round = 0; round < 50; ++round) {
                run_loop(0, 6, [&](int64_t) { return total += parallel_sum(100), kOk; });
            }
        });
    }
    for (std::thread& caller : callers) caller.join();
    EXPECT_EQ(total, 8 * 50 * 6 * 4950);
}

TEST_F(Threads, WorkersRoundAsTheCallerDoes) {
    meet(4, [] {});
    std::atomic<int> agreed{0};
    std::fesetround(FE_UPWARD);
    meet(4, [&] { agreed += std::fegetround() == FE_UPWARD; });
    std::fesetround(FE_TONEAREST);
    EXPECT_EQ(agreed, 4);
}

TEST_F(Threads, AForkedChildGetsItsOwnWorkersAndExitsWithThemAlive) {
    meet(4, [] {});
    EXPECT_EXIT((meet(4, [] {}), std::exit(parallel_sum(100) == 4950 ? 0 : 1)), ExitedWithCode(0), "");
    EXPECT_EQ(parallel_sum(100), 4950);
}

#if defined(__GLIBC__)
TEST_F(Threads, TheCallerDoesTheWorkWhenNoThreadCanStart) {
    const auto sum_with_impossible_stacks = [] {
        pthread_attr_t attributes;
        pthread_attr_init(&attributes);
        pthread_attr_setstacksize(&attributes, size_t{1} << 60);
        pthread_setattr_default_np(&attributes);
        _exit(parallel_sum(100) == 4950 ? 0 : 1);
    };
    EXPECT_EXIT(sum_with_impossible_stacks(), ExitedWithCode(0), "");
}

TEST_F(Threads, TheDefaultFollowsTheAffinity) {
    const ScopedVariable unset("MH_NUM_THREADS", "");
    set_num_threads(0);
    std::thread([] {
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(sched_getcpu(), &one);
        ASSERT_EQ(sched_setaffinity(0, sizeof one, &one), 0);
        EXPECT_EQ(num_threads(), 1);
    }).join();
}
#endif

TEST_F(Threads, TheEnvironmentGivesTheDefault) {
    const ScopedVariable variable("MH_NUM_THREADS", "3");
    EXPECT_EQ(num_threads(), 4);
    set_num_threads(0);
    EXPECT_EQ(num_threads(), 3);
}

TEST_F(Threads, ABadCountIsRefused) {
    EXPECT_THAT([] { set_num_threads(-1); }, ThrowsMessage<Error>(HasSubstr("got -1")));
    set_num_threads(0);
    for (const char* text : {"many", "0", "-2", "2x", "99999999999999999999"}) {
        const ScopedVariable variable("MH_NUM_THREADS", text);
        EXPECT_THAT(num_threads, ThrowsMessage<Error>(HasSubstr(std::string("MH_NUM_THREADS is '") + text)));
    }
}

}  // namespace
}  // namespace mh::runtime
