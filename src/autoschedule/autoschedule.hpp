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

/// After that: moves them into their consumers, and shapes the loops. `has_structures` says that the target's loads and
/// stores separate and join channels for nothing.
void choose_loops(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<Freedom>& freedoms,
                  bool has_structures);

/// For any schedule, before the definitions are imported: inlines the functions that are computed for each vector of
/// their only consumer and read point by point. The work is the same, and the consumer's row becomes one loop.
void inline_single_vectors(ir::Pipeline& pipeline);

/// Likewise computes the padded input of a convolution of one size once, wherever it was placed.
void hoist_paddings(ir::Pipeline& pipeline);

}  // namespace mh::autoschedule
