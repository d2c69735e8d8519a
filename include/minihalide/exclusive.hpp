// For the headers and modules that keep tables of their own, which all threads share.
#pragma once

#include <functional>

#include "minihalide/error.hpp"

namespace mh::detail {

/// Runs `work` while no other thread runs any. Unlike a mutex it makes `fork` wait, so that a child finds the tables
/// whole and free. The work must be short, and must not come here again.
MH_API void run_exclusively(const std::function<void()>& work);

}  // namespace mh::detail
