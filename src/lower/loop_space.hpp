// One stage's loops over one region, and the way back from them to its variables.
#pragma once

#include "lower/placement.hpp"

namespace mh::lower {

struct Loop {
    graph::LoopKind kind;
    /// Its iterations must run in order.
    bool is_ordered;
    /// It runs over [begin, end) as far as its own length goes; the guards may cut that short.
    ir::Expr variable, begin, end;
    /// The lanes that the schedule asked for, or 0.
    int lanes = 0;
    /// The pure dimensions that it spans whole, innermost first; empty if it is part of a split.
    std::vector<int> spans;
    int axis = 0;
    ir::Stmt::Share share = ir::Stmt::Nobody;
    /// For a vector loop: it runs through one block of an operand that is stored in blocks.
    bool is_block = false;
};

/// Where a stage's variables lie while its outer loops stand still.
struct Position {
    ir::Box pure, reduction;
    /// Indices that are negative just when every point from here on lies past the end of some split.
    std::vector<ir::Expr> guards;
    /// The small splits that may be cut short from here on, and the condition that none of them is.
    std::vector<int> short_splits;
    ir::Expr is_whole;
};

class LoopSpace {
public:
    /// `row` is the dimension that may be vectorized unasked, or -1. With `may_repeat`, points may be computed twice.
    LoopSpace(const ir::Function& function, int stage, const StagePlan& plan, const ir::Box& region,
              const ir::Arguments& arguments, int row, bool is_on_device, bool may_repeat);

    Position position(size_t open_loops) const;

    /// Outermost first. A vector loop is last; as its iterations are independent, it can always be moved there.
    std::vector<Loop> loops;
    /// The splits that are known not to be cut short, in the code being built.
    std::vector<int> whole_splits;

private:
    /// A variable of the stage, or one that a split or a fuse made, counted from 0.
    struct Axis {
        ir::Expr extent;
        /// For a variable of the stage.
        ir::Expr first, variable;
        bool is_ordered = false;
        /// The pure dimension that changes when it takes one step, or -1.
        int dimension = -1;
    };
    struct Step {
        bool is_split;
        int whole, outer, inner;
        /// The last piece starts earlier, so that it is whole too.
        bool shifts = false;
    };

    int add_axis(const Axis& axis);
    ir::Expr share_of(int axis, int64_t least_points, ir::Expr threads) const;
    void apply_schedule(const ir::Function& function, int stage, const ir::Arguments& arguments, bool is_on_device);
    void widen_vector_loop(size_t fixed);
    void vectorize_unasked(size_t fixed, int row);
    void block_unasked(const ir::Function& function, const bounds::Footprint& footprint, size_t fixed);
    void name_loops(const std::string& prefix);

    std::vector<Axis> axes_;
    std::vector<std::string> names_;
    std::vector<Step> steps_;
    /// The axis of each pure variable (-1 where the stage has none) and of each reduction variable.
    std::vector<int> pure_, reduction_;
    ir::Box region_;
};

}  // namespace mh::lower
