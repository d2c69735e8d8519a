#include "policy.hpp"

#include <algorithm>
#include <array>
#include <atomic>

namespace mh::hal {
namespace {

/// Sets of the source's depths.
enum Depths : uint8_t {
    kNone = 0,
    kBytes = 1 << DEPTH_8U | 1 << DEPTH_8S,
    kIntegers = kBytes | 1 << DEPTH_16U | 1 << DEPTH_16S | 1 << DEPTH_32S,
    kBytesAndFloats = kBytes | 1 << DEPTH_32F,
    kAll = 0xFF,
};

/// Where a hook wins, and about how long OpenCV takes for an element of the larger image.
struct Price {
    int64_t least_area = 0;
    Depths with_avx512 = kAll, with_avx2 = kAll;
    float nanoseconds = 0;
    int least_threads = 1;
};

struct Row {
    Hook first, last;
    Price price;
};

// `MH_HAL=eager ./dev bench hal` shows where each wins. A later row overrides an earlier one.
constexpr Row kRows[] = {
    // Where memory sets the pace, we win only by threads, which OpenCV does not use for these.
    {Hook::add8u, Hook::magnitude64f, {2'000'000, kAll, kAll, 0.1F, 2}},
    {Hook::split8u, Hook::merge64s, {2'000'000, kAll, kAll, 0.1F, 4}},
    {Hook::mul8u, Hook::mul8s, {32768, kAll, kAll, 0.1F}},
    {Hook::div8u, Hook::div8s, {16384, kAll, kAll, 0.2F}},
    {Hook::addWeighted8u, Hook::addWeighted8s, {32768, kAll, kAll, 0.15F}},
    {Hook::recip8u, Hook::recip8s, {16384, kAll, kAll, 0.15F}},
    {Hook::sqrt32f, Hook::sqrt64f, {4096, kAll, kNone, 0.3F}},
    {Hook::fastAtan32f, Hook::fastAtan32f, {4096, kAll, kNone, 0.6F}},
    {Hook::minMaxIdx, Hook::minMaxIdx, {131072, kAll, kAll, 0.1F}},
    {Hook::lut, Hook::lut, {4096, kAll, kNone, 0.4F}},
    {Hook::flip, Hook::rotate90, {4096, kBytes, kBytes, 0.3F}},
    {Hook::transpose2d, Hook::transpose2d, {0, kNone, kNone}},

    {Hook::cvtBGRtoBGR, Hook::cvtBGRtoBGR, {4096, kBytes, kNone, 0.03F}},
    {Hook::cvtBGRtoGray, Hook::cvtBGRtoGray, {4096, kIntegers, kIntegers, 0.07F}},
    {Hook::cvtGraytoBGR, Hook::cvtGraytoBGR, {4096, kBytes, kBytes, 0.02F}},
    {Hook::cvtBGRtoXYZ, Hook::cvtXYZtoBGR, {4096, kAll, kAll, 0.4F}},
    {Hook::cvtBGRtoYUV, Hook::cvtBGRtoYUV, {4096, kIntegers, kBytes, 0.2F}},
    {Hook::cvtYUVtoBGR, Hook::cvtYUVtoBGR, {4096, kIntegers, kNone, 0.15F}},
    {Hook::cvtBGRtoHSV, Hook::cvtHSVtoBGR, {4096, kBytes, kBytes, 0.4F}},
    {Hook::cvtBGRtoLab, Hook::cvtLabtoBGR, {4096, kAll, kAll, 1.5F}},
    {Hook::cvtTwoPlaneYUVtoBGR, Hook::cvtTwoPlaneYUVtoBGREx, {16384, kAll, kNone, 0.1F}},
    {Hook::cvtBGRtoThreePlaneYUV, Hook::cvtBGRtoThreePlaneYUV, {16384, kAll, kAll, 0.1F}},
    {Hook::cvtOnePlaneBGRtoYUV, Hook::cvtOnePlaneBGRtoYUV, {4096, kAll, kAll, 0.5F}},

    // One that OpenCV falls back from to another has the higher price, so that only its own kernel is compiled.
    {Hook::filterInit, Hook::integral, {4096, kAll, kAll, 0.3F}},
    {Hook::morphInit, Hook::morphInit, {131072}},
    {Hook::morph, Hook::morph, {131072, kAll, kAll, 0.15F}},
    {Hook::boxFilter, Hook::boxFilter, {32768, kAll, kBytesAndFloats, 0.3F}},
    {Hook::medianBlur, Hook::medianBlur, {4096, kAll, kIntegers, 0.5F}},
    {Hook::threshold, Hook::threshold, {32768, kBytes, kBytes, 0.03F}},
    {Hook::adaptiveThreshold, Hook::adaptiveThreshold, {4096, kAll, kAll, 1}},
    {Hook::canny, Hook::canny, {2'000'000, kAll, kAll, 2}},
    {Hook::equalize_hist, Hook::equalize_hist, {65536, kAll, kNone, 0.5F}},
    {Hook::resize, Hook::resize, {20000, kAll, kAll, 0.2F}},
    {Hook::integral, Hook::integral, {0, kNone, kNone}},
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

const Price& price_of(Hook hook) { return kPrices[static_cast<size_t>(hook)]; }

Depths winning_depths(const Price& price) {
    return machine == Machine::Avx512 ? price.with_avx512 : machine == Machine::Avx2 ? price.with_avx2 : kNone;
}

int64_t area_of(const ImageView& view) { return int64_t{view.shape.width} * view.shape.height; }

}  // namespace

Machine machine;

int64_t least_winning_area(Hook hook) {
    const Price& price = price_of(hook);
    return winning_depths(price) == kNone ? kNever : price.least_area;
}

bool wins(Call call, const ImageView& source, const ImageView& result, bool is_elementwise) {
    // Narrower rows do not fill a vector, and a window that works in place needs a copy of its source.
    constexpr int64_t kLeastWidth = 64, kLeastAreaInPlace = 65536;
    const Price& price = price_of(call.hook);
    const int64_t area = std::max(area_of(source), area_of(result));
    const bool needs_copy = source.data == result.data && !is_elementwise;
    return (winning_depths(price) >> source.shape.depth & 1) && source.shape.width >= kLeastWidth &&
           area >= std::max(price.least_area, needs_copy ? kLeastAreaInPlace : 0) &&
           (price.least_threads == 1 || call.host->thread_count() >= price.least_threads);
}

int64_t opencv_nanoseconds(Hook hook, const ImageView& source, const ImageView& result) {
    const int64_t elements = std::max(area_of(source) * source.shape.channels, area_of(result) * result.shape.channels);
    return static_cast<int64_t>(static_cast<float>(elements) * price_of(hook).nanoseconds);
}

bool has_earned_compiling(uint64_t hash, int64_t nanoseconds) {
    std::atomic<int64_t>& spent = account(hash);
    int64_t total = spent.fetch_add(nanoseconds, std::memory_order_relaxed) + nanoseconds;
    return total >= kEarningNanoseconds && spent.compare_exchange_strong(total, 0, std::memory_order_relaxed);
}

void postpone_compiling(uint64_t hash) { account(hash).store(-10 * kEarningNanoseconds, std::memory_order_relaxed); }

}  // namespace mh::hal
