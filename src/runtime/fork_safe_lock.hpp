// A lock that a child process can take even if another thread held it at the fork, which a mutex does not allow.
#pragma once

#include <atomic>

namespace mh::runtime {

/// Holds `owner`, which starts as zero, until it is destroyed. Waiting sleeps and polls.
class ForkSafeLock {
public:
    explicit ForkSafeLock(std::atomic<int>& owner);
    ~ForkSafeLock() { owner_.store(0, std::memory_order_release); }
    ForkSafeLock(const ForkSafeLock&) = delete;
    ForkSafeLock& operator=(const ForkSafeLock&) = delete;

private:
    std::atomic<int>& owner_;
};

}  // namespace mh::runtime
