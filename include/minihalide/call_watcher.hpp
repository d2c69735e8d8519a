// Cancelling the calls of one thread, even from a signal handler.
#pragma once

#include <atomic>
#include <cstdint>

#include "minihalide/error.hpp"

namespace mh {

/// While this lives, it is told of each call that its thread makes of a pipeline with MH_ loops.
class MH_API CallWatcher {
public:
    CallWatcher();
    CallWatcher(const CallWatcher&) = delete;
    CallWatcher& operator=(const CallWatcher&) = delete;

    /// Until `finished`, setting `stop` to 1 makes the call leave its loops and throw a RuntimeError.
    virtual void started(std::atomic<int64_t>& stop) noexcept = 0;
    virtual void finished() noexcept = 0;

protected:
    ~CallWatcher();

private:
    CallWatcher* outer_;
};

}  // namespace mh
