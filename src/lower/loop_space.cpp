#include "lower/loop_space.hpp"

#include "ir/import.hpp"
#include "ir/index.hpp"
#include "support/error.hpp"

namespace mh::lower {
namespace {

using graph::LoopKind;
using ir::Expr;
using ir::Interval;

constexpr int64_t kMostChannels = 4;
constexpr int64_t kPiecesPerThread = 2;
constexpr int64_t kSumsAtOnce = 8, kColumnsAtOnce = 4;
// In tiles no longer than this, the tests for being cut short would cost as much as the work.
constexpr int64_t kSmallTile = 128;

// The dimension in which each value of a reduction variable reads and writes a slice of its own, or -1.
int own_dimension(const ir::Function& function, const ir::Stage& stage, const bounds::Footprint& footprint,
                  Expr variable) {
    for (size_t d = 0; d < stage.coordinates.size(); ++d) {
        const Expr offset = stage.coordinates[d] - variable;
        bool owned = offset->variables == 0 && !offset->reads_memory;
        for (const bounds::Access& access : footprint.accesses) {
            if (access.buffer != function.first_buffer) continue;
            for (Expr call : access.calls) owned = owned && call[d] == stage.coordinates[d];
        }
        if (owned) return static_cast<int>(d);
    }
    return -1;
}

// How many values of `outer` are worth computing at once. `steps` are those of the sums inside its loop, if any.
int64_t block_size(const bounds::Footprint& footprint, Expr outer, ir::Dependence& sideways, ir::Dependence* steps) {
    for (const bounds::Access& access : footprint.accesses) {
        if (access.calls.empty() || !sideways(access.calls[0])) continue;
        const Expr call = access.calls[0];
        // One accumulator waits for itself at every step. Several share the vector, as a convolution's channels do.
        if (steps && (*steps)(call) && !depends_on(call, outer)) return kSumsAtOnce;
        // Lanes that go down a column fetch the next columns with it.
        for (const Expr* index = call->args.begin();
             !steps && access.calls.size() <= kMostChannels && !sideways(*index); ++index) {
            if (!(*index)->reads_memory && depends_on(*index, outer)) return kColumnsAtOnce;
        }
    }
    return 1;
}

// Whether the stage takes both the quotient and the remainder of a variable by this, as blocked storage is read.
bool reads_blocks(const ir::Stage& stage, Expr variable, Expr size) {
    bool divides = false, wraps = false;
    visit(stage.values, [&](Expr e) {
        const bool is_cut = (e->op == Op::Div || e->op == Op::Mod) && e[0] == variable && e[1] == size;
        (e->op == Op::Div ? divides : wraps) |= is_cut;
        return (e->variables & variable->variables) != 0;
    });
    return divides && wraps;
}

}  // namespace

LoopSpace::LoopSpace(const ir::Function& function, int stage, const StagePlan& plan, const ir::Box& region,
                     const ir::Arguments& arguments, int row, bool is_on_device, bool may_repeat)
    : region_(region) {
    const ir::Stage& definition = function.stages[stage];
    for (size_t d = 0; d < region.size(); ++d) {
        const bool pure = function.is_pure(definition, d);
        pure_.push_back(
            pure ? add_axis({region[d].extent(), region[d].lo, function.variables[d], false, static_cast<int>(d)})
                 : -1);
        if (pure) names_.back() = function.source.args[d];
    }
    for (size_t d = 0; d < definition.reduction_box.size(); ++d) {
        const Interval& range = definition.reduction_box[d];
        const Expr variable = definition.reduction_variables[d];
        const int dimension = own_dimension(function, definition, plan.footprint, variable);
        reduction_.push_back(add_axis({range.extent(), range.lo, variable, dimension < 0, dimension}));
        names_.back() = arguments.builder().name_of(variable);
    }
    apply_schedule(function, stage, arguments, is_on_device);

    // Loops that have functions computed in them stay as they are.
    const size_t fixed = plan.residents.empty() ? 0 : plan.residents.size() - 1;
    for (Loop& loop : loops) {
        if (loop.kind == LoopKind::Vectorized) loop.kind = LoopKind::Unrolled;
    }
    if (plan.vector_loop >= 0) {
        const auto vector = loops.end() - 1 - plan.vector_loop;
        vector->kind = LoopKind::Vectorized;
        if (is_const(axes_[vector->axis].extent))
            vector->lanes = static_cast<int>(std::min<int64_t>(axes_[vector->axis].extent->value, 1024));
        std::rotate(vector, vector + 1, loops.end());
        const Axis& lanes = axes_[loops.back().axis];
        loops.back().is_block = lanes.dimension >= 0 && loops.back().lanes > 2 &&
                                reads_blocks(definition, function.variables[lanes.dimension], lanes.extent);
        if (row >= 0 && !loops.back().is_block) widen_vector_loop(fixed);
        // Callbacks are made one point at a time, and for no point twice.
        if (plan.footprint.has_callbacks) loops.back().kind = LoopKind::Serial;
    } else if (row >= 0 && !plan.footprint.has_callbacks) {
        vectorize_unasked(fixed, row);
    }
    if (row >= 0 && !plan.footprint.has_callbacks) block_unasked(function, plan.footprint, fixed);
    for (Step& step : steps_) {
        const auto unrolls = [&](const Loop& loop) {
            return loop.axis == step.inner && loop.kind == LoopKind::Unrolled;
        };
        const Expr size = axes_[step.inner].extent, whole = axes_[step.whole].extent;
        step.shifts = may_repeat && step.is_split && is_const(size) && whole->range.lo >= size->value &&
                      !is_const(whole % size, 0) && std::any_of(loops.begin(), loops.end(), unrolls);
    }
    name_loops(function.source.name + ".");
}

int LoopSpace::add_axis(const Axis& axis) {
    axes_.push_back(axis);
    names_.emplace_back();
    return static_cast<int>(axes_.size()) - 1;
}

Expr LoopSpace::share_of(int axis, int64_t least_points, Expr threads) const {
    Expr points = like(threads, 1);
    for (const int other : pure_) {
        if (other >= 0 && other != axis) points = min(points * max(axes_[other].extent, 1), least_points);
    }
    // A few pieces to a thread even out the load; one thread has nothing to even out.
    const Expr pieces = min(threads * kPiecesPerThread, (threads - 1) * 2 * kPiecesPerThread + 1);
    const Expr extent = max(axes_[axis].extent, 1);
    return (extent - 1) / clamp(extent * points / least_points, like(pieces, 1), pieces) + 1;
}

void LoopSpace::apply_schedule(const ir::Function& function, int stage, const ir::Arguments& arguments,
                               bool is_on_device) {
    std::vector<bool> live(axes_.size(), true);
    const auto take = [&](const std::string& name) {
        for (size_t i = 0; i < live.size(); ++i) {
            if (!live[i] || names_[i] != name) continue;
            live[i] = false;
            return static_cast<int>(i);
        }
        MH_UNREACHABLE();
    };
    const auto make = [&](const std::string& name, Expr extent, bool is_ordered, int dimension) {
        const int axis = add_axis({extent, {}, {}, is_ordered, dimension});
        names_[axis] = name;
        live.push_back(true);
        return axis;
    };
    const graph::StageSchedule& schedule = function.source.stages[stage].schedule;
    for (const graph::Transform& transform : schedule.transforms) {
        if (transform.kind == graph::Transform::Fuse) {
            const int inner = take(transform.inner), outer = take(transform.outer);
            const Axis a = axes_[inner], b = axes_[outer];
            const int dimension = a.extent->range.hi <= kMostChannels ? b.dimension : a.dimension;
            steps_.push_back({false,
                              make(transform.whole, a.extent * b.extent, a.is_ordered || b.is_ordered, dimension),
                              outer, inner});
            continue;
        }
        const int whole = take(transform.whole);
        if (transform.kind == graph::Transform::Rename) {
            names_[whole] = transform.outer;
            live[whole] = true;
            continue;
        }
        const Axis a = axes_[whole];
        Expr factor = max(ir::import_index(transform.factor, arguments), 1);
        if (transform.least_points > 0)
            factor = max(factor, share_of(whole, transform.least_points, arguments.threads()));
        const int inner = make(transform.inner, factor, a.is_ordered, a.dimension);
        steps_.push_back({true, whole, make(transform.outer, (a.extent - 1) / factor + 1, a.is_ordered, -1), inner});
    }
    for (auto loop = schedule.loops.rbegin(); loop != schedule.loops.rend(); ++loop) {
        const int axis = take(loop->name);
        loops.push_back({loop->kind, axes_[axis].is_ordered, {}, {}, {}, 0, {}, axis});
        constexpr ir::Stmt::Share kShares[] = {ir::Stmt::Nobody, ir::Stmt::Blocks, ir::Stmt::Threads, ir::Stmt::Threads,
                                               ir::Stmt::Nobody};
        if (is_on_device) loops.back().share = kShares[loop->device.role];
    }
}

// A vector loop that was split off a loop just around it is that whole loop again, so that the vectorizer is free to
// choose the lanes, and the row has one tail.
void LoopSpace::widen_vector_loop(size_t fixed) {
    for (int i = static_cast<int>(loops.size()) - 2; i >= static_cast<int>(fixed); --i) {
        const Loop outer = loops[i];
        if (outer.kind == LoopKind::Parallel) return;
        Loop& vector = loops.back();
        const auto step = std::find_if(steps_.begin(), steps_.end(), [&](const Step& candidate) {
            return candidate.is_split && candidate.inner == vector.axis && candidate.outer == outer.axis;
        });
        if (step == steps_.end()) {
            if (outer.kind != LoopKind::Unrolled && !outer.is_ordered) return;
            continue;
        }
        const Expr copies = axes_[outer.axis].extent;
        if (outer.kind == LoopKind::Unrolled && is_const(copies) && copies->value <= 16)
            vector.lanes *= static_cast<int>(copies->value);
        vector.axis = step->whole;
        steps_.erase(step);
        loops.erase(loops.begin() + i);
    }
}

void LoopSpace::vectorize_unasked(size_t fixed, int row) {
    for (int i = static_cast<int>(loops.size()) - 1;
         i >= static_cast<int>(fixed) && loops[i].kind != LoopKind::Parallel; --i) {
        const Axis& axis = axes_[loops[i].axis];
        if (loops[i].is_ordered || loops[i].kind == LoopKind::Unrolled || axis.extent->range.hi <= kMostChannels)
            continue;
        if (axis.dimension != row) return;
        for (size_t inner = i + 1; inner < loops.size(); ++inner) {
            if (!loops[inner].is_ordered) loops[inner].kind = LoopKind::Unrolled;
        }
        loops[i].kind = LoopKind::Vectorized;
        std::rotate(loops.begin() + i, loops.begin() + i + 1, loops.end());
        return;
    }
}

// Unrolls a block of an outer loop into the vector loop, where its iterations have reads in common.
void LoopSpace::block_unasked(const ir::Function& function, const bounds::Footprint& footprint, size_t fixed) {
    if (loops.empty() || loops.back().kind != LoopKind::Vectorized || axes_[loops.back().axis].dimension < 0) return;
    ir::Dependence sideways(function.variables[axes_[loops.back().axis].dimension]), steps;
    for (Expr loop : footprint.loops) {
        if (!is_const(ir::LoopView{loop}.condition())) return;
        steps.add(ir::LoopView{loop}.counter());
    }
    for (const int axis : reduction_) steps.add(axes_[axis].variable);
    bool sums = !footprint.loops.empty();
    for (size_t i = loops.size() - 1; i-- > fixed;) {
        const Axis axis = axes_[loops[i].axis];
        sums |= axis.is_ordered;
        if (axis.is_ordered || is_const(axis.extent, 1)) continue;
        if (loops[i].kind == LoopKind::Unrolled && !sums && axis.extent->range.hi <= kMostChannels) continue;
        if (loops[i].kind != LoopKind::Serial) return;
        if (axis.dimension < 0 || pure_[axis.dimension] < 0) continue;
        const int64_t size =
            block_size(footprint, function.variables[axis.dimension], sideways, sums ? &steps : nullptr);
        if (size == 1 || axis.extent->range.hi < size) continue;
        const int whole = loops[i].axis, inner = add_axis({like(axis.extent, size), {}, {}, false, axis.dimension});
        loops[i].axis = add_axis({(axis.extent - 1) / size + 1, {}, {}, false, -1});
        names_[inner] = names_[loops[i].axis] = names_[whole];
        steps_.push_back({true, whole, loops[i].axis, inner});
        loops.back().lanes = 0;
        loops.insert(loops.end() - 1, {LoopKind::Unrolled, false, {}, {}, {}, 0, {}, inner});
        return;
    }
}

void LoopSpace::name_loops(const std::string& prefix) {
    const auto is_whole = [&](int axis) { return std::find(pure_.begin(), pure_.end(), axis) != pure_.end(); };
    for (Loop& loop : loops) {
        const Axis& axis = axes_[loop.axis];
        loop.begin = axis.first ? axis.first : like(axis.extent, 0);
        loop.end = loop.begin + axis.extent;
        ir::Range range = ir::counter_range(loop.begin, loop.end);
        if (axis.variable) range = intersection(range, axis.variable->range);
        loop.variable = is_const(axis.extent, 1) && loop.share == ir::Stmt::Nobody
                            ? loop.begin
                            : loop.begin->builder->variable(ir::kIndex, range, prefix + names_[loop.axis]);
        if (is_whole(loop.axis)) loop.spans = {axis.dimension};
        for (const Step& step : steps_) {
            if (!step.is_split && step.whole == loop.axis && is_whole(step.inner) && is_whole(step.outer)) {
                loop.spans = {axes_[step.inner].dimension, axes_[step.outer].dimension};
            }
        }
    }
}

Position LoopSpace::position(size_t open_loops) const {
    Position position;
    // Null for an axis that still has its whole extent before it.
    std::vector<Interval> known(axes_.size());
    const auto interval = [&](int axis) {
        return known[axis].lo ? known[axis] : Interval{like(axes_[axis].extent, 0), axes_[axis].extent - 1};
    };
    for (size_t i = 0; i < open_loops; ++i)
        known[loops[i].axis].lo = known[loops[i].axis].hi = loops[i].variable - loops[i].begin;
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
        const Expr size = axes_[step->inner].extent;
        if (!step->is_split) {
            const Interval whole = known[step->whole];
            if (!whole.lo) continue;
            known[step->outer] = {whole.lo / size, whole.hi / size};
            if (whole.is_point()) known[step->inner] = {whole.lo % size, whole.lo % size};
        } else if (known[step->outer].lo || known[step->inner].lo) {
            const Interval outer = interval(step->outer), inner = interval(step->inner);
            const Expr last = axes_[step->whole].extent - 1;
            const auto start = [&](Expr piece) {
                return step->shifts ? min(piece * size, last + 1 - size) : piece * size;
            };
            const Interval whole{start(outer.lo) + inner.lo, start(outer.hi) + inner.hi};
            const bool is_whole = step->shifts || std::count(whole_splits.begin(), whole_splits.end(), step->whole) > 0;
            known[step->whole] = whole.is_point() || is_whole ? whole : Interval{whole.lo, min(whole.hi, last)};
            if (is_whole) continue;
            if (!provably_at_most(whole.lo, last)) position.guards.push_back(last - whole.lo);
            if (is_const(whole.extent()) && !whole.is_point() && whole.extent()->value <= kSmallTile &&
                !provably_at_most(whole.hi, last)) {
                position.short_splits.push_back(step->whole);
                position.is_whole =
                    position.is_whole ? position.is_whole & at_most(whole.hi, last) : at_most(whole.hi, last);
            }
        }
    }
    const auto absolute = [&](int axis) {
        return Interval{axes_[axis].first + interval(axis).lo, axes_[axis].first + interval(axis).hi};
    };
    for (size_t d = 0; d < pure_.size(); ++d) position.pure.push_back(pure_[d] < 0 ? region_[d] : absolute(pure_[d]));
    for (const int axis : reduction_) position.reduction.push_back(absolute(axis));
    return position;
}

}  // namespace mh::lower
