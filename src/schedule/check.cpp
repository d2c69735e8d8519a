#include "schedule/check.hpp"

#include <algorithm>

#include "graph/collect.hpp"
#include "support/error.hpp"

namespace mh::schedule {
namespace {

using graph::DeviceUse;
using graph::Function;
using graph::Level;
using graph::Stage;

bool is_placed(const Level& level) { return level.kind == Level::Root || level.kind == Level::At; }

bool same_place(const Level& a, const Level& b) {
    return a.kind == b.kind && a.function.lock() == b.function.lock() && a.loop == b.loop;
}

const Level& storage_of(const Function& function) {
    return is_placed(function.schedule.store) ? function.schedule.store : function.schedule.compute;
}

/// Innermost first, or -1.
int place_of(const Stage& stage, const std::string& loop) {
    const std::vector<graph::Loop>& loops = stage.schedule.loops;
    int place = static_cast<int>(loops.size()) - 1;
    while (place >= 0 && loops[place].name != loop) --place;
    return place;
}

void check_loops(const Function& function, const Stage& stage) {
    bool is_inside_block = false;
    for (const graph::Loop& loop : stage.schedule.loops) {
        if (is_inside_block && (loop.device.role == DeviceUse::Thread || loop.device.role == DeviceUse::Lane)) {
            fail(stage.where, "the loop '", loop.name, "' of '", function.name,
                 "' is over threads, but stands outside a loop over blocks. Reorder them.");
        }
        is_inside_block |= loop.device.role == DeviceUse::Block;
    }
    for (const graph::Prefetch& prefetch : stage.schedule.prefetches) {
        if (place_of(stage, prefetch.from) >= place_of(stage, prefetch.at)) continue;
        if (place_of(stage, prefetch.from) < 0) continue;  // a consumer's loop
        fail(stage.where, "'", function.name, "' prefetches at '", prefetch.at, "' from '", prefetch.from,
             "', which is further in. Swap the two.");
    }
    for (const Stage& special : stage.specializations) {
        if (special.schedule.with.kind == Level::At || stage.schedule.with.kind == Level::At) {
            fail(stage.where, "'", function.name, "' has both specialize and compute_with. Specialize the Func that ",
                 "it is computed with instead.");
        }
        check_loops(function, special);
    }
}

/// Its stages must be able to run in their own order and in that of the stages that they are computed with.
void check_fused_order(const Function& function) {
    for (size_t later = 1; later < function.stages.size(); ++later) {
        const Level& second = function.stages[later].schedule.with;
        for (size_t earlier = 0; earlier < later && second.stage >= 0; ++earlier) {
            const Level& first = function.stages[earlier].schedule.with;
            if (first.stage < second.stage || first.function.lock() != second.function.lock()) continue;
            if (first.stage == second.stage && function.stages[later - 1].schedule.with.kind == Level::At) continue;
            fail(second.where, "compute_with would run the definitions of '", function.name,
                 "' out of order. Pair them with the other Func's in the order of both.");
        }
    }
}

void check_inlined(const Function& function) {
    if (is_placed(function.schedule.hoist)) {
        fail(function.schedule.hoist.where, "'", function.name,
             "' has hoist_storage, but it is inlined. Give it a compute_at() too.");
    }
    if (!function.stages[0].specializations.empty()) {
        fail(function.stages[0].where, "'", function.name,
             "' is inlined, so there is nothing to specialize. Specialize its consumer instead.");
    }
    for (const graph::Loop& loop : function.stages[0].schedule.loops) {
        if (loop.kind == graph::LoopKind::Serial) continue;
        fail(function.stages[0].where, "'", function.name, "' is inlined, so it has no loops to make parallel, ",
             "vectorized or unrolled. Give it a compute_root() or compute_at() too.");
    }
}

/// False only if `inner` is surely outside `outer`.
bool may_enclose(const Level& outer, Level inner) {
    const graph::FunctionPtr host = outer.function.lock();
    // A placement that runs in a circle is the planner's to report.
    std::vector<graph::FunctionPtr> passed;
    while (inner.kind == Level::At && inner.function.lock() != host) {
        const graph::FunctionPtr next = inner.function.lock();
        if (!next || std::count(passed.begin(), passed.end(), next) > 0) return true;
        passed.push_back(next);
        inner = next->schedule.compute;
    }
    if (inner.kind != Level::At || !host) return inner.kind != Level::Root;
    return std::any_of(host->stages.begin(), host->stages.end(), [&](const Stage& stage) {
        return place_of(stage, outer.loop) >= std::max(place_of(stage, inner.loop), 0);
    });
}

void check_storage(const Function& function) {
    const graph::FunctionSchedule& schedule = function.schedule;
    if (schedule.hoist.kind == Level::At && !may_enclose(schedule.hoist, storage_of(function))) {
        fail(schedule.hoist.where, "the storage of '", function.name, "' is hoisted to '", schedule.hoist.loop,
             "', which is no loop around it. Hoist it further out.");
    }
    if (schedule.has_ring_buffer && (!is_placed(schedule.hoist) || same_place(schedule.hoist, storage_of(function)))) {
        fail(function.stages[0].where, "'", function.name,
             "' has a ring_buffer, but no loop to turn it. Add hoist_storage at a loop further out.");
    }
    if (!schedule.is_async || schedule.compute.kind != Level::At || same_place(storage_of(function), schedule.compute))
        return;
    for (const graph::FunctionPtr& producer : graph::callees_of(function)) {
        if (!same_place(producer->schedule.compute, schedule.compute)) continue;
        if (producer->schedule.is_async && !same_place(storage_of(*producer), schedule.compute)) continue;
        fail(producer->schedule.compute.where, "the async '", function.name, "' could not run ahead of its producer '",
             producer->name, "'. Compute that inside it, or where '", function.name, "' is stored.");
    }
}

}  // namespace

void check(const graph::Pipeline& pipeline) {
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        const auto is_it = [&](const graph::Output& output) { return output.function == function; };
        const bool is_formula = function->stages.size() == 1 && !function->stages[0].external;
        if (is_formula && !pipeline.auto_schedule && !is_placed(function->schedule.compute) &&
            std::none_of(pipeline.outputs.begin(), pipeline.outputs.end(), is_it)) {
            check_inlined(*function);
        }
        for (const Stage& stage : function->stages) check_loops(*function, stage);
        check_fused_order(*function);
        check_storage(*function);
    }
}

}  // namespace mh::schedule
