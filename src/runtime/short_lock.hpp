// A lock for which `fork` waits, so that a child finds the mutex free and what it guards whole.
#pragma once

#include <mutex>

namespace mh::runtime {

/// Holds a mutex until it is destroyed. Work that is long, or that runs the user's code, takes a ForkSafeLock instead.
class ShortLock {
public:
    explicit ShortLock(std::mutex& mutex);
    ~ShortLock();
    ShortLock(const ShortLock&) = delete;
    ShortLock& operator=(const ShortLock&) = delete;

private:
    std::mutex& mutex_;
};

}  // namespace mh::runtime
