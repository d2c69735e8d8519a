// Which of the user's directives hold on a device.
#include "autoschedule/device.hpp"
#include "bounds/footprint.hpp"
#include "graph/collect.hpp"
#include "schedule/directives.hpp"

namespace mh::autoschedule {
namespace {

using graph::DeviceUse;
using graph::Level;
using graph::LoopKind;

// A thread has no vectors, so a short vector loop is written out.
constexpr int64_t kLongestUnrolled = 16;

bool is_on_device(DeviceUse use) { return use.role != DeviceUse::None && use.role != DeviceUse::Offload; }

bool has_own_directives(const graph::Function& function) {
    for (const graph::Stage& stage : function.stages) {
        const std::vector<graph::Loop>& loops = stage.schedule.loops;
        if (is_on_device(stage.schedule.device) ||
            std::any_of(loops.begin(), loops.end(), [](const graph::Loop& loop) { return is_on_device(loop.device); }))
            return true;
    }
    return false;
}

// As far as the split that made it, or the bound of its variable, tells.
bool is_long(std::string loop, const graph::StageSchedule& schedule, const graph::Function& function) {
    const auto exceeds = [](const graph::Expr& e) { return e && e->op == Op::Const && e->value > kLongestUnrolled; };
    for (auto step = schedule.transforms.rbegin(); step != schedule.transforms.rend(); ++step) {
        if (step->kind == graph::Transform::Split && step->inner == loop) return exceeds(step->factor);
        if (step->kind == graph::Transform::Rename && step->outer == loop) loop = step->whole;
    }
    const std::vector<graph::Bound>& bounds = function.schedule.bounds;
    return std::any_of(bounds.begin(), bounds.end(), [&](const graph::Bound& bound) {
        return function.args[bound.dimension] == loop && exceeds(bound.range.extent);
    });
}

void keep_what_applies(graph::StageSchedule& schedule, const graph::Function& function) {
    schedule.prefetches.clear();
    for (graph::Loop& loop : schedule.loops) {
        const bool unrolls = loop.kind == LoopKind::Unrolled ||
                             (loop.kind == LoopKind::Vectorized && !is_long(loop.name, schedule, function));
        loop.kind = unrolls ? LoopKind::Unrolled : LoopKind::Serial;
    }
}

}  // namespace

bool has_device_directives(const graph::Pipeline& pipeline) {
    const std::vector<graph::FunctionPtr> functions = graph::functions_in_order(pipeline);
    return std::any_of(functions.begin(), functions.end(),
                       [](const graph::FunctionPtr& f) { return has_own_directives(*f); });
}

std::vector<bool> keep_device_directives(ir::Pipeline& pipeline, const std::vector<int>& at_root) {
    std::vector<bool> is_directed(pipeline.functions.size());
    // What a function that was moved out needs has to come out with it.
    bool must_leave = false;
    for (int f = static_cast<int>(is_directed.size()) - 1; f >= 0; --f) {
        ir::Function& function = pipeline.functions[f];
        graph::FunctionSchedule& schedule = function.source.schedule;
        const bool is_inside = schedule.compute.kind == Level::At,
                   is_moved = std::count(at_root.begin(), at_root.end(), f) > 0;
        const int host = pipeline.index_of(schedule.compute.function.lock().get());
        must_leave |= is_moved && is_inside;
        is_directed[f] = is_inside ? host > f && is_directed[host] && !must_leave : has_own_directives(function.source);
        if (!is_directed[f] || function.leader < 0 || !is_directed[function.leader]) schedule.with = {};
        schedule.store = {};
        schedule.is_async = false;
        if (function.is_procedure()) continue;
        if (!is_directed[f] && is_inside) schedule.compute = {Level::Root};
        for (graph::Stage& stage : function.source.stages) {
            if (is_directed[f]) keep_what_applies(stage.schedule, function.source);
            if (!is_directed[f]) stage.schedule = {{}, schedule::first_loops(function.source, stage)};
        }
    }
    return is_directed;
}

int find_stranded(const ir::Pipeline& pipeline) {
    for (int f = static_cast<int>(pipeline.functions.size()) - 1; f >= 0; --f) {
        const ir::Function& caller = pipeline.functions[f];
        if (caller.inlined || caller.output >= 0 || caller.source.schedule.compute.kind != Level::Root ||
            caller.original->schedule.compute.kind == Level::Root)
            continue;
        for (const ir::Stage& stage : caller.stages) {
            for (const bounds::Access& access : bounds::footprint_of(pipeline, stage).accesses) {
                const int callee = pipeline.owners[access.buffer];
                if (callee < 0) continue;
                const Level& level = pipeline.functions[callee].source.schedule.compute;
                if (level.kind == Level::At && pipeline.index_of(level.function.lock().get()) > f) return callee;
            }
        }
    }
    return -1;
}

}  // namespace mh::autoschedule
