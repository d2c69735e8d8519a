// Fetches the rows of whole images one row before they are used.
//
// The stages of a fused group take turns, and the one that reads an image would wait for memory while the others leave
// it idle. So each of their loops fetches a share, in proportion to its work.
#pragma once

#include "lower/placement.hpp"

namespace mh::lower {

void prefetch_streams(ir::LoopNest& nest, int64_t cache_bytes);

/// Lets the outputs that are written once and not read skip the caches, in calls whose arguments fill half of the
/// largest. That saves reading each line before it is written.
void bypass_caches(ir::LoopNest& nest, const ir::Pipeline& pipeline, const Plan& plan, const ir::Arguments& arguments,
                   int64_t cache_bytes);

}  // namespace mh::lower
