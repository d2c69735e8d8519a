#include "policy.hpp"

#include <array>
#include <atomic>

namespace mh::hal {
namespace {

struct Row {
    Hook first, last;
    Price price;
};

// `./dev bench hal --eager` shows where each starts to win. A later row overrides an earlier one.
constexpr Row kRows[] = {
    {Hook::add8u, Hook::transpose2d, {65536, 0.03F}},
    {Hook::cvtBGRtoBGR, Hook::cvtTwoPlaneYUVtoBGREx, {4096, 0.1F}},
    {Hook::filterInit, Hook::integral, {1024, 0.3F}},
};

constexpr std::array<Price, kHookCount> kPrices = [] {
    std::array<Price, kHookCount> prices;
    for (const Row& row : kRows) {
        for (auto hook = static_cast<size_t>(row.first); hook <= static_cast<size_t>(row.last); ++hook) {
            prices[hook] = row.price;
        }
    }
    return prices;
}();

// Several times what a kernel takes to compile, so that a program which stops just afterwards has lost little.
constexpr int64_t kEarningNanoseconds = 20'000'000;

// Kernels whose hashes collide share an account, which only makes one of them compile earlier or later.
std::atomic<int64_t>& account(uint64_t hash) {
    static std::atomic<int64_t> accounts[1024];
    return accounts[hash >> 54];
}

}  // namespace

const Price& price_of(Hook hook) { return kPrices[static_cast<size_t>(hook)]; }

bool has_earned_compiling(uint64_t hash, int64_t nanoseconds) {
    std::atomic<int64_t>& spent = account(hash);
    int64_t total = spent.fetch_add(nanoseconds, std::memory_order_relaxed) + nanoseconds;
    return total >= kEarningNanoseconds && spent.compare_exchange_strong(total, 0, std::memory_order_relaxed);
}

void postpone_compiling(uint64_t hash) { account(hash).store(-10 * kEarningNanoseconds, std::memory_order_relaxed); }

}  // namespace mh::hal
