#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>
#include <fstream>
#include <thread>
#include <vector>

#include "runtime/code_pages.hpp"
#include "runtime/scratch.hpp"
#include "support/bits.hpp"

namespace mh::runtime {
namespace {

#if defined(__linux__) && defined(__x86_64__)
/// Such as "r-xp"; empty if the address is not mapped.
std::string permissions_at(const void* address) {
    std::ifstream maps("/proc/self/maps");
    uintptr_t begin = 0, end = 0;
    char dash = 0;
    for (std::string permissions, rest; maps >> std::hex >> begin >> dash >> end >> permissions; getline(maps, rest)) {
        if (begin <= bit_cast<uintptr_t>(address) && bit_cast<uintptr_t>(address) < end) return permissions;
    }
    return "";
}

TEST(CodePages, RunAreNotWritableAndAreFreed) {
    const unsigned char return_42[] = {0xB8, 42, 0, 0, 0, 0xC3};
    void* start = nullptr;
    {
        const CodePages pages(return_42, sizeof return_42);
        start = pages.start();
        EXPECT_EQ(bit_cast<int (*)()>(start)(), 42);
        EXPECT_EQ(permissions_at(start), "r-xp");
    }
    EXPECT_NE(permissions_at(start), "r-xp");
}
#endif

char* allocate(Task& task, int64_t bytes) { return static_cast<char*>(allocate_scratch(&task, bytes)); }

char read(const volatile char* address) { return *address; }
void write(volatile char* address) { *address = 0; }

class Scratch : public testing::TestWithParam<bool> {};
INSTANTIATE_TEST_SUITE_P(Poison, Scratch, testing::Bool());

TEST_P(Scratch, BlocksAreAlignedSeparateAndHaveReadableSlack) {
    Task task(GetParam());
    std::vector<std::pair<char*, int64_t>> blocks;
    for (const int64_t bytes : {0, 1, 63, 64, 1024, 1025, 1280, 1281, 2048, 2049, 4096, 65537, 1 << 20, 3000001}) {
        char* block = allocate(task, bytes);
        ASSERT_NE(block, nullptr);
        EXPECT_EQ(bit_cast<uintptr_t>(block) % 64, 0U);
        std::memset(block, static_cast<int>(blocks.size()), bytes);
        read(block - kScratchSlack);
        read(block + bytes + kScratchSlack - 1);
        blocks.emplace_back(block, bytes);
    }
    for (const size_t i : {5, 0, 13, 7, 6, 8}) {
        const auto [block, bytes] = blocks[i];
        EXPECT_EQ(std::count(block, block + bytes, static_cast<char>(i)), bytes);
        free_scratch(&task, block);
    }
}

TEST_P(Scratch, ImpossibleSizesGiveNull) {
    Task task(GetParam());
    EXPECT_EQ(allocate(task, -1), nullptr);
    EXPECT_EQ(allocate(task, INT64_MAX), nullptr);
    free_scratch(&task, nullptr);
}

TEST_P(Scratch, WhatABodyLeavesLiveIsReusedByTheNextCall) {
    const Body body = [](Task* task, const int64_t* words, int64_t) {
        *bit_cast<void**>(words[0]) = allocate_scratch(task, 40 << 20);
        return 7;
    };
    void* block = nullptr;
    const auto word = bit_cast<int64_t>(&block);
    EXPECT_EQ(run_body(body, &word, GetParam()), 7);
    const void* first = block;
    EXPECT_GE(retained_scratch(), 40 << 20);
    run_body(body, &word, GetParam());
    EXPECT_EQ(block, first);
}

TEST(ScratchCache, RetentionIsBounded) {
    for (int64_t bytes = 1 << 20; bytes < 2 * kMaxRetainedScratch; bytes += bytes / 3) {
        Task task(false);
        ASSERT_NE(allocate(task, bytes), nullptr);
        task.free_live_blocks();
        EXPECT_LE(retained_scratch(), kMaxRetainedScratch);
    }
}

TEST(ScratchCache, ServesAThreadThatIsAlreadyExiting) {
    static int64_t retained_at_exit = -1;
    struct LateUser {
        ~LateUser() {
            Task task(false);
            write(allocate(task, 100));
            task.free_live_blocks();
            retained_at_exit = retained_scratch();
        }
    };
    std::thread([] {
        thread_local const LateUser user;
        Task task(false);
        allocate(task, 100);
    }).join();
    EXPECT_EQ(retained_at_exit, 0);
}

TEST(PoisonedScratch, ForgetsWhatItHeld) {
    Task task(true);
    char* block = allocate(task, 100);
    std::memset(block, 0, 100);
    free_scratch(&task, block);
    block = allocate(task, 100);
    EXPECT_EQ(std::count(block, block + 100, 0), 0);
}

TEST(PoisonedScratch, StopsTheProcessAtAStrayAccess) {
    Task task(true);
    char* block = allocate(task, 100);
    EXPECT_DEATH(write(block + 128), "");
    EXPECT_DEATH(read(block + 128 + kScratchSlack), "");
    EXPECT_DEATH((write(block + 100), free_scratch(&task, block)), "outside a scratch block");
    EXPECT_DEATH((write(block - 1), free_scratch(&task, block)), "outside a scratch block");
}

}  // namespace
}  // namespace mh::runtime
