// The tail strategies that Halide refuses. Tails change nothing here, but a schedule should mean the same in both.
#pragma once

#include "schedule/directives.hpp"

namespace mh::schedule {

/// Throws unless this loop may be split with this tail.
void require_legal_tail(const StageRef& stage, const graph::Loop& loop, TailStrategy tail);

/// Throws if a variable has both a blending tail and a parallel loop.
void require_no_parallel_blend(const StageRef& stage);

}  // namespace mh::schedule
