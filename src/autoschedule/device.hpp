// Schedules for a GPU.
//
// Functions with GPU directives, and those that are computed inside them, keep their schedules. Every other function
// that is stored gets a grid: each block computes a tile, after the stencils that it needs in local memory, and each
// thread a few neighbouring pixels.
#pragma once

#include "ir/pipeline.hpp"

namespace mh::autoschedule {

/// Whether any function has a GPU directive.
bool has_device_directives(const graph::Pipeline& pipeline);

/// Before anything else: drops the directives that mean nothing on a device, and tells which functions keep the rest.
/// Those in `at_root` have turned out not to fit where they were placed.
std::vector<bool> keep_device_directives(ir::Pipeline& pipeline, const std::vector<int>& at_root);

/// After the definitions are imported: schedules the others, in blocks of at most so many threads.
void choose_grids(ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<bool>& is_directed,
                  const std::vector<int>& at_root, int most_threads);

/// After that: a function that is computed in loops which one of its callers has been taken out of, or -1.
int find_stranded(const ir::Pipeline& pipeline);

}  // namespace mh::autoschedule
