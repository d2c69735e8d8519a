// Builds the loops of one stage.
#pragma once

#include <functional>

#include "lower/loop_space.hpp"
#include "lower/storage.hpp"

namespace mh::lower {

/// What building a stage needs of the lowering around it.
struct Context {
    const ir::Pipeline& pipeline;
    const ir::Arguments& arguments;
    Plan plan;
    /// Of each buffer, where the code being built stands.
    std::vector<Layout> layouts;
    /// The variables of the loops around that place, outermost first.
    std::vector<ir::Expr> open_loops;
    bool in_place = false;
    bool optional_rules = true;
    /// The code being built is for the rare tile that is cut short, so it is not worth versions of its own.
    bool in_short_tile = false;
    /// On a device: who shares the innermost loop around that place, if any is shared.
    ir::Stmt::Share share = ir::Stmt::Nobody;
    /// The local memory of the kernel being built.
    int64_t local_bytes = 0;
};

class StageBuilder {
public:
    /// Gives the code at a depth where functions reside, calling its last argument for the rest of the stage.
    using Level = std::function<ir::Block(int depth, const Position& position, const std::function<ir::Block()>& rest)>;

    StageBuilder(Context& context, int function, int stage, const ir::Box& region, Level level);
    ir::Block build();

private:
    /// The innermost loops that become one Store: from `first` on, accumulating ones, unrolled ones, and the vector
    /// loop.
    struct Tile {
        size_t first, unrolled, vector;
    };

    void settle_races();
    ir::Block at_depth(size_t depth);
    ir::Block open_loop(size_t depth);
    /// Narrows the loop to the guards that it can, and gives the condition that remains.
    ir::Expr apply_guards(Loop& loop, const std::vector<ir::Expr>& guards) const;
    std::vector<ir::Expr> conditions_on(size_t depth) const;

    // In outside.cpp.
    ir::Block call_external(size_t depth) const;
    ir::Block prefetch(const PrefetchPlan& request) const;

    // In tile.cpp.
    Tile find_tile() const;
    bool can_unroll(const Loop& loop, const Position& point) const;
    bool can_accumulate(size_t depth, const Tile& tile, const Position& point) const;
    bool moves_store(const Loop& loop, const Position& point) const;
    ir::Block build_tile();
    std::vector<ir::Write> tile_writes(const Position& point, ir::Expr token);
    void use_own_coordinate(Loop& vector, Position& point) const;
    int padding_of(const Loop& vector) const;

    Context& context_;
    const Site site_;
    const ir::Function& function_;
    const ir::Stage& stage_;
    const graph::Stage& source_;
    const StagePlan& plan_;
    const ir::Box region_;
    LoopSpace space_;
    Level level_;
    /// The stage's reads of its own function, and whether all are of the very point that it writes.
    std::vector<ir::Expr> self_reads_;
    bool accumulates_ = true;
    /// See Stmt::combines.
    Op combines_ = Op::Const;
    /// On a device, the tile being built is the one for the points that reach a border.
    bool is_at_border_ = false;
    Tile tile_{};
};

}  // namespace mh::lower
