// Running a part of a test in a process of its own, whose resources can then be cut.
#pragma once

#include <gtest/gtest.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>
#include <fstream>
#include <functional>

#include "minihalide/minihalide.hpp"

namespace mh::test {

#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__)
constexpr bool kIsSanitized = true;
#elif defined(__has_feature)
constexpr bool kIsSanitized = __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
#else
constexpr bool kIsSanitized = false;
#endif

/// Whether a child gets through `work` with no failed expectation, exception, crash or hang.
inline testing::AssertionResult child_passes(const std::function<void()>& work) {
    std::fflush(nullptr);
    const pid_t child = fork();
    if (child == 0) {
        alarm(kIsSanitized ? 600 : 120);
        EXPECT_NO_THROW(work());
        std::fflush(nullptr);
        _exit(testing::Test::HasFailure() ? 1 : 0);
    }
    int status = -1;
    waitpid(child, &status, 0);
    if (status == 0) return testing::AssertionSuccess();
    return testing::AssertionFailure() << (WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : "the child failed");
}

/// Lets this process map only so much more. Under a sanitizer, which needs terabytes, it does nothing.
inline void allow_only(int64_t more_bytes) {
    int64_t pages = 0;
    std::ifstream("/proc/self/statm") >> pages;
    rlimit limit{};
    getrlimit(RLIMIT_AS, &limit);
    limit.rlim_cur = pages * getpagesize() + more_bytes;
    ASSERT_TRUE(kIsSanitized || setrlimit(RLIMIT_AS, &limit) == 0);
}

/// A parallel pipeline with scratch memory, deep enough that freeing it is not plain recursion.
inline Func sample_pipeline() {
    const Var x("x"), y("y");
    const Func rows("rows");
    Func sums("sums");
    Expr value = x + y;
    for (int step = 0; step < 40; ++step) value = value ^ x;
    rows(x, y) = value;
    sums(x, y) = rows(x, y) + rows(x, y + 1);
    sums.parallel(y).vectorize(x, 8);
    Func(rows).compute_at(sums, y);
    return sums;
}

inline bool is_sample_result(const Buffer<int>& result) {
    bool is_right = true;
    result.for_each_element([&](int x, int y) { is_right &= result(x, y) == 2 * (x + y) + 1; });
    return is_right;
}

inline bool sample_runs(const Func& sample) { return is_sample_result(sample.realize({37, 16})); }

/// Adds 1, by way of a loop that can be cancelled.
inline auto sample_kernel() {
    return Kernel([](Image in) {
        return per_pixel(in.size(), [&](Expr x, Expr y) {
            Local<int> count = 0;
            MH_WHILE (count <= in(x, y)) count += 1;
            return saturate_cast<uint8_t>(count);
        });
    });
}

template <typename SampleKernel>
bool sample_kernel_runs(const SampleKernel& kernel) {
    Buffer<uint8_t> in(9, 5), out(9, 5);
    in.fill(41);
    kernel.into(out)(in);
    return out(0, 0) == 42 && out(8, 4) == 42;
}

}  // namespace mh::test
