#include "runtime/fork_safe_lock.hpp"

#include <chrono>
#include <thread>

#include "runtime/system.hpp"

namespace mh::runtime {
namespace {

// A lock holds its owner's generation, so a child can tell that the owner is gone.
std::atomic<int> generation{1};
[[maybe_unused]] const bool is_registered = (after_fork([] { ++generation; }), true);

}  // namespace

ForkSafeLock::ForkSafeLock(std::atomic<int>& owner) : owner_(owner) {
    const int self = generation.load(std::memory_order_relaxed);
    for (int tries = 0; owner_.exchange(self, std::memory_order_acquire) == self; ++tries) {
        if (tries > 200) std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
}

}  // namespace mh::runtime
