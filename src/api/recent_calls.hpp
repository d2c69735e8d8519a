// Each thread's memory of its last calls of kernels, which lets a call like an earlier one skip the checks.
#pragma once

#include "driver/checked_call.hpp"
#include "minihalide/dynamic_kernel.hpp"

namespace mh::api {

class TracedKernel;

/// It owns nothing of the kernel, so it means something only to a caller who holds the kernel of that identity.
struct RecentCall {
    /// An array, and what its slots have in place of its `data`.
    struct Array {
        ImageView view;
        int64_t address_offset;
    };

    /// No other kernel ever has it.
    uint64_t identity = 0;
    const TracedKernel* kernel = nullptr;
    std::vector<int64_t> slots;
    /// The inputs, then the outputs.
    std::vector<Array> arrays;
    /// For each scalar argument, whether its value has a part in any check.
    std::vector<uint8_t> is_checked;
    bool ignores_parents = false;
    driver::CheckedCall checked;
};

/// Borrows the place in which this thread remembers calls with some hash.
class RecentCallPlace {
public:
    explicit RecentCallPlace(uint64_t hash);
    ~RecentCallPlace() {
        if (call_) *is_borrowed_ = false;
    }
    RecentCallPlace(const RecentCallPlace&) = delete;
    RecentCallPlace& operator=(const RecentCallPlace&) = delete;

    /// Null if another call has it, which this one is inside of, or if the thread is ending.
    RecentCall* get() const { return call_; }

private:
    RecentCall* call_ = nullptr;
    bool* is_borrowed_ = nullptr;
};

}  // namespace mh::api
