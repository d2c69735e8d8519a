// What a stage reads, summarised once.
#pragma once

#include "bounds/interval.hpp"

namespace mh::bounds {

/// The indices from `base + low` to `base + high`, each passed through the border of `wrap` if that is set.
struct Reach {
    Expr base;
    int64_t low, high;
    Expr wrap;
};

/// The taps of a stencil differ in a constant, so they make one Reach and their bounds are worked out once.
void add_index(std::vector<Reach>& reaches, Expr index);

/// All of a stage's reads of one function or buffer argument.
struct Access {
    /// The argument, or the function's first buffer.
    int buffer;
    std::vector<std::vector<Reach>> dimensions;
    std::vector<Expr> calls;
};

struct Footprint {
    std::vector<Access> accesses;
    /// The loops within its expressions, outer ones first.
    std::vector<Expr> loops;
    /// Indices that stand for int32 values, and whose overflow a clamp or a division would hide from the regions.
    std::vector<Expr> assumed;
    bool has_callbacks = false;
};

Footprint footprint_of(const ir::Pipeline& pipeline, const ir::Stage& stage);

/// The intervals of a stage's expressions, given those of its pure and its reduction variables.
Intervals stage_intervals(const ir::Function& function, const ir::Stage& stage, const Footprint& footprint,
                          const Box& pure, const Box& reduction);

Interval interval_of(const Reach& reach, Intervals& intervals);

}  // namespace mh::bounds
