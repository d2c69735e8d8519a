// From a scheduled pipeline to its loop nest.
#pragma once

#include "ir/pipeline.hpp"
#include "ir/stmt.hpp"

namespace mh::lower {

struct Options {
    bool wide_offsets = false;
    bool in_place = false;
    bool optional_rules = true;
    /// The size of the largest cache, or -1 if outputs always pass it; or on a device, of a block's local memory.
    int64_t cache_bytes = 0;
};

/// A schedule's bound, which has to hold what is needed.
struct BoundCheck {
    std::string function, dimension;
    ir::Interval needed, bound;
};

struct Lowered {
    ir::LoopNest nest;
    /// What is touched of each argument; empty for scalars and for unused buffers.
    std::vector<ir::Box> required;
    /// No coordinate overflows. The nest takes this for granted, as it does `fits`.
    ir::Expr in_range;
    /// Each buffer holds what is required of it.
    ir::Expr fits;
    /// Part of `fits`.
    std::vector<BoundCheck> bounds;
    /// The (input, output) arguments that may be the same memory.
    std::vector<std::pair<int, int>> in_place_pairs;
};

/// Thrown for a function that is computed in a block or a thread, but has no bound on its size or too large a one.
struct DoesNotFit {
    int function;
};

Lowered lower(const ir::Pipeline& pipeline, const ir::Arguments& arguments, const Options& options);

}  // namespace mh::lower
