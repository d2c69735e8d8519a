#include "runtime/short_lock.hpp"

#if !defined(_WIN32)
#include <pthread.h>
#endif

#include <atomic>
#include <chrono>
#include <thread>

namespace mh::runtime {
namespace {

/// The threads that hold or await any such lock, and those that are forking.
std::atomic<int> holders{0}, forkers{0};
thread_local int held_here = 0;

void pause_briefly() { std::this_thread::sleep_for(std::chrono::microseconds(100)); }

#if !defined(_WIN32)
int own_share() { return held_here > 0 ? 1 : 0; }

void wait_for_holders() {
    // A holder may be freeing a callback that waits for the forking thread, as Python's do, so patience is bounded.
    constexpr int kMostPauses = 50000;
    ++forkers;
    for (int pauses = 0; holders > own_share() && pauses < kMostPauses; ++pauses) pause_briefly();
}

void reset_in_child() {
    holders = own_share();
    forkers = 0;
}

// Handlers that are registered later run earlier, and may wait for work that takes these locks.
[[gnu::constructor(101)]] void register_handlers() {
    pthread_atfork(
        wait_for_holders, [] { --forkers; }, reset_in_child);
}
#endif

}  // namespace

ShortLock::ShortLock(std::mutex& mutex) : mutex_(mutex) {
    if (held_here++ == 0) {
        for (++holders; forkers > 0; ++holders) {
            --holders;
            while (forkers > 0) pause_briefly();
        }
    }
    mutex_.lock();
}

ShortLock::~ShortLock() {
    mutex_.unlock();
    if (--held_here == 0) --holders;
}

}  // namespace mh::runtime
