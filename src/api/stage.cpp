#include "minihalide/stage.hpp"

#include "api/definition.hpp"
#include "api/types.hpp"
#include "graph/print.hpp"
#include "schedule/directives.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

/// Undoes the directives that were applied through it, unless the last of them was reached.
class Edit {
public:
    Edit(graph::Function& function, int index, SourceLocation where) : stage{function, index, where} {
        api::require_defined(function, "scheduled", where);
        before_ = function.stages[index].schedule;
    }
    Edit(const Edit&) = delete;
    Edit& operator=(const Edit&) = delete;
    ~Edit() {
        if (!is_kept_) stage.function.stages[stage.stage].schedule = std::move(before_);
    }

    void keep() { is_kept_ = true; }

    const schedule::StageRef stage;

private:
    graph::StageSchedule before_;
    bool is_kept_ = false;
};

void require_same_sort(const VarOrRVar& old, const VarOrRVar& made) {
    if (old.is_rvar == made.is_rvar) return;
    const char* sort = old.is_rvar ? "an RVar" : "a Var";
    fail(made.where, "'", old.name(), "' is ", sort, ", so a loop made from it must be one too, but '", made.name(),
         "' is not. Declare it as ", sort, ".");
}

std::vector<std::string> names_of(const std::vector<VarOrRVar>& loops) {
    std::vector<std::string> names;
    names.reserve(loops.size());
    for (const VarOrRVar& loop : loops) names.push_back(loop.name());
    return names;
}

}  // namespace

std::string Stage::name() const { return graph::stage_name(*function(), index()); }

namespace detail {

void StageBase::split_loop(const VarOrRVar& whole, const VarOrRVar& outer, const VarOrRVar& inner, const Expr& factor) {
    Edit edit(*function_, index_, whole.where);
    require_same_sort(whole, outer);
    require_same_sort(whole, inner);
    schedule::split(edit.stage, whole.name(), outer.name(), inner.name(),
                    api::to_bound(factor, "a split factor", whole.where));
    edit.keep();
}

void StageBase::fuse_loops(const VarOrRVar& inner, const VarOrRVar& outer, const VarOrRVar& fused) {
    Edit edit(*function_, index_, inner.where);
    if (!fused.is_rvar) require_same_sort(inner.is_rvar ? inner : outer, fused);
    schedule::fuse(edit.stage, inner.name(), outer.name(), fused.name());
    edit.keep();
}

void StageBase::rename_loop(const VarOrRVar& from, const VarOrRVar& to) {
    Edit edit(*function_, index_, from.where);
    require_same_sort(from, to);
    schedule::rename(edit.stage, from.name(), to.name());
    edit.keep();
}

void StageBase::reorder_loops(const std::vector<VarOrRVar>& loops) {
    if (loops.empty()) return;
    Edit edit(*function_, index_, loops[0].where);
    schedule::reorder(edit.stage, names_of(loops));
    edit.keep();
}

void StageBase::tile_loops(const std::vector<VarOrRVar>& wholes, const std::vector<VarOrRVar>& outers,
                           const std::vector<VarOrRVar>& inners, const std::vector<Expr>& factors) {
    Edit edit(*function_, index_, wholes.empty() ? SourceLocation() : wholes[0].where);
    if (outers.size() != wholes.size() || inners.size() != wholes.size() || factors.size() != wholes.size()) {
        fail(edit.stage.where, "tile needs an outer loop, an inner loop and a factor for each of its ", wholes.size(),
             " loops, but is given ", outers.size(), ", ", inners.size(), " and ", factors.size(), ".");
    }
    for (size_t i = 0; i < wholes.size(); ++i) split_loop(wholes[i], outers[i], inners[i], factors[i]);
    std::vector<std::string> order = names_of(inners);
    for (const VarOrRVar& outer : outers) order.push_back(outer.name());
    schedule::reorder(edit.stage, order);
    edit.keep();
}

void StageBase::mark_loop(const VarOrRVar& loop, Kind kind) {
    static_assert(int(Kind::Parallel) == int(graph::LoopKind::Parallel) &&
                  int(Kind::Vectorized) == int(graph::LoopKind::Vectorized) &&
                  int(Kind::Unrolled) == int(graph::LoopKind::Unrolled));
    Edit edit(*function_, index_, loop.where);
    schedule::set_kind(edit.stage, loop.name(), static_cast<graph::LoopKind>(kind));
    edit.keep();
}

void StageBase::split_and_mark(const VarOrRVar& loop, const Expr& factor, Kind kind) {
    Edit edit(*function_, index_, loop.where);
    const VarOrRVar inner(schedule::unused_name(edit.stage, loop.name() + "$i"), loop.is_rvar, loop.where);
    split_loop(loop, loop, inner, factor);
    mark_loop(kind == Kind::Parallel ? loop : inner, kind);
    edit.keep();
}

}  // namespace detail
}  // namespace mh
