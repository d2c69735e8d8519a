#include "driver/running_calls.hpp"

#include "graph/collect.hpp"
#include "graph/traverse.hpp"

namespace mh::driver {

RunningCalls::RunningCalls(const graph::Pipeline& pipeline) {
    const auto is_loop = [](const graph::Node& node) { return node.op == Op::Loop; };
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        can_cancel_ = !function->stages[0].body.empty() || graph::find_node(graph::expressions_of(*function), is_loop);
        if (can_cancel_) return;
    }
}

void RunningCalls::cancel() {
    const std::lock_guard<std::mutex> lock(mutex_);
    for (const Entry* entry = first_; entry; entry = entry->next_) {
        entry->call_.stop(std::make_exception_ptr(
            RuntimeError("this call was cancelled, so its results may be partly written.", entry->where_)));
    }
}

void RunningCalls::Entry::link() {
    const std::lock_guard<std::mutex> lock(calls_.mutex_);
    next_ = calls_.first_;
    calls_.first_ = this;
}

void RunningCalls::Entry::unlink() {
    const std::lock_guard<std::mutex> lock(calls_.mutex_);
    Entry** link = &calls_.first_;
    while (*link != this) link = &(*link)->next_;
    *link = next_;
}

}  // namespace mh::driver
