#include "runtime/call.hpp"

#include <mutex>

#include "runtime/short_lock.hpp"

namespace mh::runtime {

void Call::stop(std::exception_ptr reason) {
    // The reason comes first, as a thread that is no part of the call may be the one that stops it.
    static std::mutex mutex;
    const ShortLock lock(mutex);
    if (stopped != 0) return;
    failure = std::move(reason);
    stopped = 1;
}

int64_t run_callback(const Callback* callback, const int64_t* words, Call* call) {
    try {
        return callback->run(words, call->context);
    } catch (...) {
        call->stop(std::current_exception());
        return 0;
    }
}

}  // namespace mh::runtime
