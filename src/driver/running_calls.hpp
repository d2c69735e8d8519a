// The calls of a program that another thread may cancel.
#pragma once

#include <atomic>

#include "graph/function.hpp"
#include "minihalide/call_watcher.hpp"

namespace mh::driver {

class RunningCalls {
public:
    /// Only a pipeline with control flow can run for ever. The calls of any other are not listed, and take no lock.
    explicit RunningCalls(const graph::Pipeline& pipeline);

    /// Stops each listed call, and gives it no reason.
    void cancel();

    /// Lists a call until it is destroyed.
    class Entry {
    public:
        Entry(RunningCalls& calls, runtime::Call& call) : calls_(calls), call_(call) {
            if (calls.can_cancel_) link();
        }
        ~Entry() {
            if (calls_.can_cancel_) unlink();
        }
        Entry(const Entry&) = delete;
        Entry& operator=(const Entry&) = delete;

    private:
        friend class RunningCalls;
        void link();
        void unlink();

        RunningCalls& calls_;
        runtime::Call& call_;
        CallWatcher* watcher_ = nullptr;
        Entry* next_ = nullptr;
    };

private:
    /// The list, without the calls that a fork left behind. It needs the lock.
    Entry*& first();

    bool can_cancel_ = false;
    int generation_ = 0;
    std::atomic<int> lock_{0};
    Entry* first_ = nullptr;
};

}  // namespace mh::driver
