#include "minihalide/stage.hpp"

#include "api/stage_edit.hpp"
#include "api/types.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/func.hpp"
#include "schedule/tails.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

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

graph::Stage& add_specialization(const schedule::StageRef& general, const graph::Expr& condition) {
    std::vector<graph::Stage>& known = general.get().specializations;
    if (!known.empty() && known.back().failure) {
        fail(general.where, general.title(), " already has a specialize_fail, so no call could reach this. Put ",
             "specialize_fail last.");
    }
    graph::Stage special = general.get();
    special.specializations = std::vector<graph::Stage>();
    special.condition = condition;
    return known.emplace_back(std::move(special));
}

}  // namespace

std::string Stage::name() const { return graph::stage_name(*function(), index()); }

void Stage::unscheduled(SourceLocation where) {
    const Edit edit(*this, where);
    if (!edit.stage.get().schedule.has_directives) return;
    fail(where, edit.stage.title(), " is said to be unscheduled, but it has directives. Remove one or the other.");
}

namespace detail {

Source::Source(const Func& func) : function(func.function()) {}
Source::Source(const ImageParam& image) : buffer(image.parameter()) {}
Source::Source(const BufferBase& array)
    : buffer(array(api::numbered_variables(array.dimensions())).node()->parameter) {}

void StageBase::split_loop(const VarOrRVar& whole, const VarOrRVar& outer, const VarOrRVar& inner, const Expr& factor,
                           TailStrategy tail) {
    Edit edit(*this, whole.where);
    require_same_sort(whole, outer);
    require_same_sort(whole, inner);
    schedule::split(edit.stage, whole.name(), outer.name(), inner.name(),
                    api::to_bound(factor, "a split factor", whole.where), tail);
    schedule::require_no_parallel_blend(edit.stage);
    edit.keep();
}

void StageBase::fuse_loops(const VarOrRVar& inner, const VarOrRVar& outer, const VarOrRVar& fused) {
    Edit edit(*this, inner.where);
    if (!fused.is_rvar) require_same_sort(inner.is_rvar ? inner : outer, fused);
    schedule::fuse(edit.stage, inner.name(), outer.name(), fused.name());
    schedule::require_no_parallel_blend(edit.stage);
    edit.keep();
}

void StageBase::rename_loop(const VarOrRVar& from, const VarOrRVar& to) {
    Edit edit(*this, from.where);
    require_same_sort(from, to);
    schedule::rename(edit.stage, from.name(), to.name());
    edit.keep();
}

void StageBase::reorder_loops(const std::vector<VarOrRVar>& loops) {
    if (loops.empty()) return;
    Edit edit(*this, loops[0].where);
    schedule::reorder(edit.stage, names_of(loops));
    edit.keep();
}

void StageBase::tile_loops(const std::vector<VarOrRVar>& wholes, const std::vector<VarOrRVar>& outers,
                           const std::vector<VarOrRVar>& inners, const std::vector<Expr>& factors,
                           const std::vector<TailStrategy>& tails) {
    Edit edit(*this, wholes.empty() ? SourceLocation() : wholes[0].where);
    if (outers.size() != wholes.size() || inners.size() != wholes.size() || factors.size() != wholes.size()) {
        fail(edit.stage.where, "tile needs an outer loop, an inner loop and a factor for each of its ", wholes.size(),
             " loops, but is given ", outers.size(), ", ", inners.size(), " and ", factors.size(), ".");
    }
    if (tails.size() != wholes.size())
        fail(edit.stage.where, "tile needs a TailStrategy for each of its ", wholes.size(), " loops, or one for all.");
    for (size_t i = 0; i < wholes.size(); ++i) split_loop(wholes[i], outers[i], inners[i], factors[i], tails[i]);
    std::vector<std::string> order = names_of(inners);
    for (const VarOrRVar& outer : outers) order.push_back(outer.name());
    schedule::reorder(edit.stage, order);
    edit.keep();
}

void StageBase::mark_loop(const VarOrRVar& loop, Kind kind) {
    static_assert(int(Kind::Parallel) == int(graph::LoopKind::Parallel) &&
                  int(Kind::Vectorized) == int(graph::LoopKind::Vectorized) &&
                  int(Kind::Unrolled) == int(graph::LoopKind::Unrolled));
    Edit edit(*this, loop.where);
    schedule::set_kind(edit.stage, loop.name(), static_cast<graph::LoopKind>(kind));
    if (kind == Kind::Parallel) schedule::require_no_parallel_blend(edit.stage);
    edit.keep();
}

void StageBase::split_and_mark(const VarOrRVar& loop, const Expr& factor, TailStrategy tail, Kind kind) {
    Edit edit(*this, loop.where);
    const VarOrRVar inner(schedule::unused_name(edit.stage, loop.name() + "$i"), loop.is_rvar, loop.where);
    split_loop(loop, loop, inner, factor, tail);
    mark_loop(kind == Kind::Parallel ? loop : inner, kind);
    edit.keep();
}

void StageBase::require_loops(const Loops& loops, const char* directive) {
    for (const VarOrRVar& loop : loops) {
        const Edit edit(*this, loop.where);
        if (loop.name() != graph::kOutermost) schedule::find_loop(edit.stage, loop.name(), directive);
    }
}

void StageBase::assign_loops(const Loops& loops, Role role, DeviceAPI device) {
    static_assert(int(Role::Block) == graph::DeviceUse::Block && int(Role::Offload) == graph::DeviceUse::Offload);
    for (const VarOrRVar& loop : loops) {
        Edit edit(*this, loop.where);
        schedule::set_device(edit.stage, loop.name(), {static_cast<graph::DeviceUse::Role>(role), device});
        schedule::require_no_parallel_blend(edit.stage);
        edit.keep();
    }
}

void StageBase::assign_grid(const Loops& blocks, const Loops& threads, DeviceAPI device) {
    Edit edit(*this, (blocks.empty() ? threads : blocks)[0].where);
    assign_loops(blocks, Role::Block, device);
    assign_loops(threads, Role::Thread, device);
    edit.keep();
}

void StageBase::tile_grid(const Loops& wholes, const Loops& blocks, const Loops& threads,
                          const std::vector<Expr>& sizes, TailStrategy tail, DeviceAPI device) {
    Edit edit(*this, wholes[0].where);
    tile_loops(wholes, blocks, threads, sizes, std::vector<TailStrategy>(wholes.size(), tail));
    assign_grid(blocks, threads, device);
    edit.keep();
}

void StageBase::permit(Races races, bool is_atomic, SourceLocation where) {
    static_assert(int(Races::Allowed) == int(graph::Races::Allowed));
    Edit edit(*this, where);
    schedule::permit_races(edit.stage, static_cast<graph::Races>(races), is_atomic);
    edit.keep();
}

void StageBase::add_prefetch(const Source& source, const VarOrRVar& at, const VarOrRVar& from, const Expr& offset) {
    Edit edit(*this, at.where);
    edit.stage.get().schedule.prefetches.push_back({source.function, source.buffer, at.name(), from.name(),
                                                    api::to_bound(offset, "the offset of a prefetch", at.where)});
    edit.keep();
}

void StageBase::inline_calls(const std::vector<Func>& callees, SourceLocation where) {
    Edit edit(*this, where);
    for (const Func& callee : callees) {
        api::require_defined(*callee.function(), "inlined", where);
        const graph::Function& function = *callee.function();
        const graph::Level::Kind level = function.schedule.compute.kind;
        if (function.stages.size() > 1 || callee.is_extern() || !function.stages[0].specializations.empty() ||
            level == graph::Level::Root || level == graph::Level::At) {
            fail(where, "eager_inline needs a Func that is one formula and has no place of its own, but '",
                 function.name, "' is not. Leave it out.");
        }
    }
    graph::Rewriter expand([&](const graph::Expr& call) {
        for (const Func& callee : callees) {
            if (call->function != callee.function()) continue;
            std::unordered_map<std::string, graph::Expr> point;
            for (size_t d = 0; d < call->args.size(); ++d) point[call->function->args[d]] = call->args[d];
            return graph::substitute(callee.values()[call->value].node(), point);
        }
        return call;
    });
    // Each round uncovers the calls that one more of them makes.
    for (size_t round = 0; round < callees.size(); ++round) graph::rewrite(edit.stage.get(), expand);
    edit.keep();
}

Stage StageBase::specialize(const Expr& condition, SourceLocation where) {
    Edit edit(*this, where);
    const graph::Expr& test = api::node_of(condition, "specialize", where);
    api::require_bool(test, "specialize", where);
    if (!graph::depends_on_arguments_alone(test)) {
        fail(where, "the condition of specialize may depend only on Params and the shapes of buffers, but it is ",
             graph::to_string(test), ". To choose at each point, use select.");
    }
    graph::Stage& stage = edit.stage.get();
    const std::vector<graph::Stage>& known = stage.specializations;
    size_t place = 0;
    while (place < known.size() && (known[place].failure || !graph::equal(known[place].condition, test))) ++place;
    if (place == known.size()) add_specialization(edit.stage, test);
    edit.keep();
    Stage special(function_, index_);
    special.path_ = path_;
    special.path_.push_back(static_cast<int>(place));
    return special;
}

void StageBase::specialize_fail(const std::string& message, SourceLocation where) {
    Edit edit(*this, where);
    if (message.empty()) fail(where, "specialize_fail needs a message. Say what the caller should have passed.");
    add_specialization(edit.stage, graph::integer_constant(Bool(), 1)).failure = std::make_shared<std::string>(message);
    edit.keep();
}

}  // namespace detail
}  // namespace mh
