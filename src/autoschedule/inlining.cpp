// Which functions are stored, and which are inlined.
#include <set>

#include "autoschedule/autoschedule.hpp"
#include "autoschedule/cost.hpp"
#include "ir/import.hpp"
#include "ir/index.hpp"
#include "support/bits.hpp"

namespace mh::autoschedule {
namespace {

using graph::Level;
using ir::Expr;

// A stored function's share of a row's upkeep.
constexpr int kUpkeepCost = 3;
// What a device computes in about the time of a pass through memory.
constexpr int kCostOfAPass = 200;
constexpr size_t kMostEvaluations = 64;
// Copies of a formula take time to compile, even if each computes another point.
constexpr int kMostCopiedCost = 1000;
// Scalar work at the ends of a row, in taps, above which a copy of the row with an apron is cheaper.
constexpr int64_t kMostBorderWork = 60;

// How often a function would be evaluated for one point of the stored functions, were it inlined.
struct Uses {
    // One for each distinct position, relative to each stored consumer.
    std::set<uint64_t> positions;
    // The same, but counting once the neighbours that a consumer steps over together, as when it halves an image.
    std::set<uint64_t> repeats;
    // Whether every caller is as `follows_loosely` says.
    bool is_for_followers = true;
    // It does not vary along some dimension of a consumer, so whole rows of it would be computed again.
    bool is_reused = false;
    // It is the same along a consumer's row. Arithmetic is then moved out of the vector loop, but a loop is not.
    bool is_broadcast = false;
    bool is_looked_up = false;
    int64_t border_work = 0;
    // How many neighbouring points are computed together, and so share what they inline.
    int sharing = 1;
};

bool has_directives(const graph::Function& function) {
    return std::any_of(function.stages.begin(), function.stages.end(),
                       [](const graph::Stage& stage) { return stage.schedule.has_directives; });
}

// A function that the user placed keeps its host's loops, and all that lies between the two, as they are.
std::vector<Freedom> find_freedoms(ir::Pipeline& pipeline,
                                   const std::vector<std::vector<bounds::Footprint>>& footprints) {
    std::vector<Freedom> freedoms(pipeline.functions.size());
    std::vector<std::set<int>> awaited(pipeline.functions.size());
    for (int f = 0; f < static_cast<int>(pipeline.functions.size()); ++f) {
        graph::Function& source = pipeline.functions[f].source;
        for (const bounds::Footprint& footprint : footprints[f]) {
            for (const bounds::Access& access : footprint.accesses) {
                const int callee = pipeline.owners[access.buffer];
                if (callee >= 0 && callee != f) awaited[f].insert(awaited[callee].begin(), awaited[callee].end());
            }
        }
        const bool is_host = awaited[f].erase(f) > 0;
        const bool unplaced =
            source.schedule.compute.kind == Level::Default && source.schedule.store.kind == Level::Default;
        const bool own_loops = is_host || has_directives(source) || !source.schedule.storage_order.empty() ||
                               source.stages[0].external || source.schedule.with.kind == Level::At;
        if (unplaced && own_loops && awaited[f].empty()) source.schedule.compute.kind = Level::Root;
        freedoms[f].place = unplaced && !own_loops && awaited[f].empty();
        freedoms[f].loops = !own_loops && (freedoms[f].place || source.schedule.compute.kind == Level::Root);
        for (const Level* level : {&source.schedule.compute, &source.schedule.store}) {
            if (level->kind == Level::At) awaited[f].insert(pipeline.index_of(level->function.lock().get()));
        }
    }
    return freedoms;
}

void add_shifted(std::set<uint64_t>& positions, const std::set<uint64_t>& more, uint64_t shift, int steps) {
    for (const uint64_t position : more) {
        for (int i = 0; i < steps && positions.size() <= kMostEvaluations; ++i) positions.insert(position + shift + i);
    }
}

// Whether the steps of a reduction, for all its points, go over different places, as in the sums of columns.
bool reads_each_once(const ir::Function& caller, const ir::Stage& stage, Expr call, ir::Dependence& reduces) {
    for (size_t d = 0; d < caller.variables.size(); ++d) {
        const Expr variable = caller.variables[d];
        if (!caller.is_pure(stage, d) || variable->range.lo == variable->range.hi) continue;
        if (!depends_on(call, variable)) return false;
        for (Expr index : call->args) {
            const int64_t step =
                ir::Linear(index->op == Op::Wrap || index->op == Op::Min ? index[0] : index).weight_of(variable);
            if (reduces(index) && step != 0 && std::abs(step) <= 2) return false;
        }
    }
    return true;
}

void add_uses(Uses& uses, const Uses& caller_uses, const ir::Function& caller, const Axes& axes, const ir::Stage& stage,
              const bounds::Access& access, bool has_channel) {
    const size_t first = has_channel ? 1 : 0;
    ir::Dependence reduces;
    for (Expr variable : stage.reduction_variables) reduces.add(variable);
    const bool has_pure_x = axes.x >= 0 && caller.is_pure(stage, axes.x);
    const auto varies = [&](int d) { return d >= 0 && caller.variables[d]->range.lo < caller.variables[d]->range.hi; };
    for (Expr call : access.calls) {
        uint64_t shift = 0, coarse_shift = 0;
        for (size_t d = first; d < call->args.size(); ++d) {
            const Expr bare = call[d]->op == Op::Wrap ? call[d][0] : call[d];
            const bool is_own = d < caller.variables.size();
            const int64_t step =
                is_own && bare->op == Op::Sum && bare->args.size() == 1 && bare[0] == caller.variables[d]
                    ? bare->weights[0]
                    : 1;
            if (!is_own || bare != caller.variables[d]) {
                shift += hash_combine(d + 1, bare->id);
                coarse_shift += hash_combine(d + 1, step > 1 ? (bare - floor_mod(bare->value, step))->id : bare->id);
            }
            uses.is_looked_up |= bare->reads_memory;
            uses.is_reused |= d == first + 1 && bare->op == Op::Div;
        }
        const int steps = has_pure_x && reduces(call) && !reads_each_once(caller, stage, call, reduces) ? 9 : 1;
        add_shifted(uses.positions, caller_uses.positions, shift, steps);
        add_shifted(uses.repeats, caller_uses.repeats, coarse_shift, steps);
        uses.is_reused |= has_pure_x && varies(axes.y) && depends_on(call, caller.variables[axes.x]) &&
                          !depends_on(call, caller.variables[axes.y]);
        uses.is_broadcast |= has_pure_x && varies(axes.x) && !depends_on(call, caller.variables[axes.x]);
    }
    uses.is_broadcast |= caller_uses.is_broadcast;
    uses.is_reused |= caller_uses.is_reused;
    uses.is_looked_up |= caller_uses.is_looked_up;
    for (size_t i = 0; has_channel && access.dimensions.size() > 1 && i < access.dimensions[1].size(); ++i) {
        const bounds::Reach& reach = access.dimensions[1][i];
        if (reach.wrap && stage.body.empty())
            uses.border_work += (reach.high - reach.low) * static_cast<int64_t>(uses.positions.size()) * axes.channels;
    }
    uses.border_work += caller_uses.border_work;
}

int stored_bytes(const ir::Function& function) {
    int bytes = 0;
    for (Expr value : function.stages[0].values) bytes += bytes_of(value);
    return bytes;
}

// Each function's cost, with that of the producers that it alone reads, point by point, if those take at least as
// much room as it does. It is then better stored than they are.
std::vector<int> inclusive_costs(const ir::Pipeline& pipeline, const std::vector<Axes>& axes,
                                 const std::vector<std::vector<bounds::Footprint>>& footprints) {
    std::vector<int> readers(axes.size()), costs(axes.size());
    for (size_t f = 0; f < axes.size(); ++f) {
        for (const bounds::Footprint& footprint : footprints[f]) {
            for (const bounds::Access& access : footprint.accesses) {
                if (pipeline.owners[access.buffer] >= 0) ++readers[pipeline.owners[access.buffer]];
            }
        }
    }
    for (size_t f = 0; f < axes.size(); ++f) {
        const ir::Function& function = pipeline.functions[f];
        int64_t extra = 0, room = 0;
        for (const bounds::Access& access : footprints[f][0].accesses) {
            const int callee = pipeline.owners[access.buffer];
            const auto is_own_point = [&](Expr call) {
                return call->args.size() == function.variables.size() && !function.variables.empty() &&
                       std::equal(call->args.begin() + 1, call->args.end(), function.variables.begin() + 1);
            };
            if (callee < 0 || readers[callee] > 1 || !ir::can_inline(pipeline.functions[callee]) ||
                access.calls.empty() || !std::all_of(access.calls.begin(), access.calls.end(), is_own_point))
                continue;
            const int bytes = stored_bytes(pipeline.functions[callee]);
            extra += int64_t{std::max(costs[callee] - kLoadCost * bytes, 0)} * axes[callee].channels;
            room += int64_t{bytes} * axes[callee].channels;
        }
        const bool includes = room >= int64_t{stored_bytes(function)} * axes[f].channels;
        costs[f] = cost_of(function, axes[f]) +
                   static_cast<int>(includes ? std::min<int64_t>(extra / axes[f].channels, 1 << 20) : 0);
    }
    return costs;
}

bool has_loop(const ir::Function& function) {
    bool found = function.stages.size() > 1;
    visit(function.stages[0].values, [&](Expr e) { return !(found |= e->op == Op::Loop); });
    return found;
}

// Whether a row of a function goes down the columns of another, or through an argument by a stride that is not known.
bool gathers(const ir::Pipeline& pipeline, const ir::Arguments& arguments, const std::vector<Axes>& axes, int f,
             const bounds::Footprint& footprint) {
    if (pipeline.is_on_device || axes[f].x < 0) return false;
    for (const bounds::Access& access : footprint.accesses) {
        const int callee = pipeline.owners[access.buffer];
        for (int d = 0; d < static_cast<int>(access.dimensions.size()); ++d) {
            const bool is_far =
                callee < 0 ? !is_const(arguments.field(access.buffer, d, graph::Field::Stride)) : d == axes[callee].y;
            const Expr x = pipeline.functions[f].variables[axes[f].x];
            if (is_far && x->range.lo < x->range.hi && depends_on(access.dimensions[d][0].base, x)) return true;
        }
    }
    return false;
}

bool is_worth_storing(const ir::Function& function, int cost, bool is_gathered, const Uses& uses) {
    // Where every use has folded away, inlining would only expand it in vain.
    if (!ir::can_inline(function) || uses.positions.empty()) return true;
    const auto evaluations = static_cast<int>(uses.repeats.size()), copies = static_cast<int>(uses.positions.size());
    if (uses.is_for_followers && cost <= kCostOfAPass) return false;
    if (uses.is_broadcast && has_loop(function)) return true;
    const int bytes = stored_bytes(function);
    const bool is_copy = cost <= (kLoadCost + 1) * bytes;
    // A small table is worth a copy even so, as that is what lets it be read with no border.
    const bool is_small = function.domain.size() > 2 &&
                          function.domain[1].extent()->range.hi * function.domain[2].extent()->range.hi <= 256;
    if (uses.is_looked_up) return is_small || cost > 12 * bytes || (!is_copy && !function.domain.empty());
    if (uses.is_reused) return !is_copy;
    if (is_gathered) cost += kGatherCost;
    return (evaluations - 1) * cost / uses.sharing > (evaluations * kLoadCost + kStoreCost) * bytes + kUpkeepCost ||
           uses.positions.size() > kMostEvaluations || (copies - 1) * cost > kMostCopiedCost ||
           uses.border_work > kMostBorderWork;
}

// Whether an output that may be of another size than its leader reads a function at its own point. Its share of a
// device's block has no constant size, so what it reads cannot be kept in local memory.
bool follows_loosely(const ir::Pipeline& pipeline, const ir::Function& caller, const bounds::Access& access) {
    if (!pipeline.is_on_device || caller.leader < 0) return false;
    const ir::Box& leading = pipeline.functions[caller.leader].domain;
    if (!leading.empty() && !caller.domain.empty() && leading.back().extent() == caller.domain.back().extent())
        return false;
    const auto is_own = [&](Expr e) {
        return is_const(e) || std::count(caller.variables.begin(), caller.variables.end(), e) > 0;
    };
    return std::all_of(access.calls.begin(), access.calls.end(),
                       [&](Expr call) { return std::all_of(call->args.begin(), call->args.end(), is_own); });
}

// Storing a function needs bounds on where it is read.
bool is_bounded(const ir::Function& caller, const ir::Stage& stage, const bounds::Footprint& footprint,
                const bounds::Access& access) {
    bounds::Intervals intervals = stage_intervals(caller, stage, footprint, {}, {});
    for (const std::vector<bounds::Reach>& reaches : access.dimensions) {
        for (const bounds::Reach& reach : reaches) {
            if (reach.wrap || !reach.base->reads_memory) continue;
            const ir::Interval interval = interval_of(reach, intervals);
            if (interval.extent()->range.lo > 1 << 16) return false;
        }
    }
    return true;
}

}  // namespace

std::vector<Freedom> choose_stored(ir::Pipeline& pipeline, const ir::KnownSlots& known) {
    // Each definition is looked at by itself, in expressions that are then dropped.
    ir::Builder builder;
    const ir::Arguments arguments(builder, pipeline.source.arguments, known);
    import_definitions(pipeline, arguments, false);
    std::vector<std::vector<bounds::Footprint>> footprints;
    std::vector<Axes> axes;
    for (const ir::Function& function : pipeline.functions) {
        axes.push_back(axes_of(pipeline, function, arguments));
        footprints.emplace_back();
        for (const ir::Stage& stage : function.stages)
            footprints.back().push_back(bounds::footprint_of(pipeline, stage));
    }
    std::vector<Freedom> freedoms = find_freedoms(pipeline, footprints);

    const std::vector<int> costs = inclusive_costs(pipeline, axes, footprints);
    std::vector<Uses> uses(pipeline.functions.size());
    std::vector<bool> unbounded(uses.size());
    for (int f = static_cast<int>(uses.size()) - 1; f >= 0; --f) {
        ir::Function& function = pipeline.functions[f];
        Level& compute = function.source.schedule.compute;
        // A device has no aprons to gain.
        if (pipeline.is_on_device) uses[f].border_work = 0;
        uses[f].sharing = pipeline.is_on_device ? 2 : 1;
        const bool is_gathered = gathers(pipeline, arguments, axes, f, footprints[f][0]);
        if (freedoms[f].place &&
            (function.output >= 0 || (!unbounded[f] && is_worth_storing(function, costs[f], is_gathered, uses[f]))))
            compute.kind = Level::Root;
        const bool stored = function.output >= 0 || compute.kind == Level::Root || compute.kind == Level::At;
        if (stored) uses[f] = {{hash_combine(1, f + 1)}, {hash_combine(1, f + 1)}};

        for (size_t s = 0; s < function.stages.size(); ++s) {
            for (const bounds::Access& access : footprints[f][s].accesses) {
                const int callee = pipeline.owners[access.buffer];
                if (callee < 0 || callee == f) continue;
                add_uses(uses[callee], uses[f], function, axes[f], function.stages[s], access,
                         !pipeline.functions[callee].domain.empty());
                uses[callee].is_for_followers &= follows_loosely(pipeline, function, access);
                const bool clamped =
                    std::all_of(access.dimensions.begin(), access.dimensions.end(),
                                [](const auto& reaches) { return static_cast<bool>(reaches[0].wrap); });
                if ((unbounded[f] && !stored && !clamped) ||
                    !is_bounded(function, function.stages[s], footprints[f][s], access))
                    unbounded[callee] = true;
            }
        }
    }
    return freedoms;
}

}  // namespace mh::autoschedule
