// The few edits of a definition's schedule that all its directives are made of.
#pragma once

#include "minihalide/loop_level.hpp"
#include "minihalide/schedule_options.hpp"
#include "minihalide/source.hpp"

namespace mh {

class Stage;

namespace detail {

/// One definition of a function, or one of its specializations.
class MH_API StageBase {
public:
    /// The compiler's own form of the function.
    const std::shared_ptr<graph::Function>& function() const { return function_; }

    /// A copy of the schedule so far, to be used on the calls where a condition on Params and shapes holds. The first
    /// that holds is taken, and the same condition gives the same copy again.
    Stage specialize(const Expr& condition, SourceLocation where = SourceLocation::here());
    /// Makes a call fail with this message if none of the specializations holds.
    void specialize_fail(const std::string& message, SourceLocation where = SourceLocation::here());

protected:
    using Loops = std::vector<VarOrRVar>;
    enum class Kind : uint8_t { Serial, Parallel, Vectorized, Unrolled };
    enum class Role : uint8_t { None, Block, Thread, Lane, Offload };
    enum class Races : uint8_t { Refused, IfAssociative, Allowed };
    enum class Place : uint8_t { Compute, Store, Hoist, With };

    StageBase(std::shared_ptr<graph::Function> function, int index) : function_(std::move(function)), index_(index) {}
    int index() const { return index_; }

    void split_loop(const VarOrRVar& whole, const VarOrRVar& outer, const VarOrRVar& inner, const Expr& factor,
                    TailStrategy tail);
    void fuse_loops(const VarOrRVar& inner, const VarOrRVar& outer, const VarOrRVar& fused);
    void rename_loop(const VarOrRVar& from, const VarOrRVar& to);
    void reorder_loops(const Loops& loops);
    void tile_loops(const Loops& wholes, const Loops& outers, const Loops& inners, const std::vector<Expr>& factors,
                    const std::vector<TailStrategy>& tails);
    void mark_loop(const VarOrRVar& loop, Kind kind);
    void split_and_mark(const VarOrRVar& loop, const Expr& factor, TailStrategy tail, Kind kind);
    void require_loops(const Loops& loops, const char* directive);
    void assign_loops(const Loops& loops, Role role, DeviceAPI device);
    void assign_grid(const Loops& blocks, const Loops& threads, DeviceAPI device);
    void tile_grid(const Loops& wholes, const Loops& blocks, const Loops& threads, const std::vector<Expr>& sizes,
                   TailStrategy tail, DeviceAPI device);
    void permit(Races races, bool is_atomic, SourceLocation where);
    void add_prefetch(const Source& source, const VarOrRVar& at, const VarOrRVar& from, const Expr& offset);
    void place(Place place, const LoopLevel& level, SourceLocation where);
    void place_with(const StageBase& other, const VarOrRVar& loop);
    void inline_calls(const std::vector<Func>& callees, SourceLocation where);

    /// One directive at work.
    class Edit;

private:
    std::shared_ptr<graph::Function> function_;
    int index_;
    /// The way down through nested specializations.
    std::vector<int> path_;
};

}  // namespace detail
}  // namespace mh
