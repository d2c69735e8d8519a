#include "driver/running_calls.hpp"

#include <utility>

#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "runtime/fork_safe_lock.hpp"

namespace mh {
namespace {

thread_local CallWatcher* current_watcher = nullptr;

}  // namespace

CallWatcher::CallWatcher() : outer_(current_watcher) { current_watcher = this; }
CallWatcher::~CallWatcher() { current_watcher = outer_; }

}  // namespace mh

namespace mh::driver {

RunningCalls::RunningCalls(const graph::Pipeline& pipeline) {
    const auto is_loop = [](const graph::Node& node) { return node.op == Op::Loop; };
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        can_cancel_ = !function->stages[0].body.empty() || graph::find_node(graph::expressions_of(*function), is_loop);
        if (can_cancel_) return;
    }
}

RunningCalls::Entry*& RunningCalls::first() {
    // A held lock names the generation of its process.
    if (const int now = lock_; std::exchange(generation_, now) != now) first_ = nullptr;
    return first_;
}

void RunningCalls::cancel() {
    const runtime::ForkSafeLock lock(lock_);
    for (const Entry* entry = first(); entry; entry = entry->next_) entry->call_.stopped = 1;
}

void RunningCalls::Entry::link() {
    // Calls from inside this one, by an outside function, are not watched.
    watcher_ = std::exchange(current_watcher, nullptr);
    if (watcher_) watcher_->started(call_.stopped);
    const runtime::ForkSafeLock lock(calls_.lock_);
    next_ = std::exchange(calls_.first(), this);
}

void RunningCalls::Entry::unlink() {
    current_watcher = watcher_;
    if (watcher_) watcher_->finished();
    const runtime::ForkSafeLock lock(calls_.lock_);
    Entry** link = &calls_.first();
    while (*link && *link != this) link = &(*link)->next_;
    if (*link) *link = next_;
}

}  // namespace mh::driver
