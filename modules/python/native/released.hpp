// Running a pipeline without the GIL, and so that Ctrl-C stops it.
#pragma once

#include <exception>

#include "bindings.hpp"
#include "minihalide/call_watcher.hpp"

namespace mh::python {

/// Passes SIGINT on to the calls of the main thread. Python's own handler only notes it for later.
class InterruptWatcher final : public CallWatcher {
public:
    void started(std::atomic<int64_t>& stop) noexcept override;
    void finished() noexcept override;

private:
    bool is_armed_ = false;
};

/// Calls `work` without the GIL. If Ctrl-C stops it, this raises what Python's handler does.
template <typename F>
void run_released(const F& work) {
    try {
        InterruptWatcher watcher;
        const nb::gil_scoped_release release;
        work();
    } catch (const RuntimeError&) {
        if (PyErr_CheckSignals() != 0) throw nb::python_error();
        throw;
    }
}

/// Notes which thread is Python's main one, now and after a fork.
void note_main_thread();

}  // namespace mh::python
