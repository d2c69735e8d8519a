// Schedules the functions that have no directives, with ordinary directives.
//
// Cheap functions are inlined. The others are computed a row at a time inside their consumers, in rings, as long as
// their rows are needed in order; each group of them runs in parallel strips.
#pragma once

#include "ir/pipeline.hpp"

namespace mh::autoschedule {

/// What may be decided for a function.
struct Freedom {
    bool place = false, loops = false;
};

/// Before the definitions are imported: gives compute_root to the functions that are worth storing.
std::vector<Freedom> choose_stored(ir::Pipeline& pipeline, const ir::KnownSlots& known);

/// After that: moves them into their consumers, and shapes the loops.
void choose_loops(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<Freedom>& freedoms);

}  // namespace mh::autoschedule
