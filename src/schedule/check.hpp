// The mistakes that show only once a whole schedule is known. The planner finds those of placement.
#pragma once

#include "graph/function.hpp"

namespace mh::schedule {

/// Throws for directives that contradict each other, in a snapshot's stages and in all their specializations.
void check(const graph::Pipeline& pipeline);

}  // namespace mh::schedule
