#include "runtime/deep_stack.hpp"

#include <gtest/gtest.h>

#include <thread>

namespace mh::runtime {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

/// Touches this much stack, a page at a time, and gives the number of pages.
[[gnu::noinline]] size_t use_stack(size_t bytes) {
    volatile char page[4096];
    page[0] = 1;
    return bytes < sizeof page ? 0 : use_stack(bytes - sizeof page) + page[0];
}

bool needs_a_thread(size_t bytes) {
    const std::thread::id caller = std::this_thread::get_id();
    bool has_moved = false;
    run_with_stack(bytes, [&] {
        has_moved = std::this_thread::get_id() != caller;
        EXPECT_EQ(use_stack(bytes / 2), bytes / 8192);
    });
    return has_moved;
}

TEST(DeepStack, AThreadIsStartedOnlyIfTheCallerLacksTheRoom) {
    run_with_stack(32 * kMebibyte, [] {
        EXPECT_TRUE(needs_a_thread(64 * kMebibyte));
#if defined(__GLIBC__)
        EXPECT_FALSE(needs_a_thread(16 * kMebibyte));
#endif
    });
}

}  // namespace
}  // namespace mh::runtime
