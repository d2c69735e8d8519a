// Runs a loop nest with no code generated: for processors that have no back end, and to tell lowering from code
// generation.
#pragma once

#include "ir/stmt.hpp"

namespace mh::interp {

/// Gives a runtime::Status. With `one_thread`, parallel loops stay on the caller's stack.
int run_loop_nest(const ir::LoopNest& nest, const int64_t* slots, bool poison_scratch, bool one_thread);

}  // namespace mh::interp
