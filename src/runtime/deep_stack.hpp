// Room for recursion over very deep expressions.
#pragma once

#include <cstddef>
#include <functional>

namespace mh::runtime {

/// Runs `work` with at least this much stack, and rethrows what it throws. It uses the caller's own if that has room.
void run_with_stack(size_t bytes, const std::function<void()>& work);

}  // namespace mh::runtime
