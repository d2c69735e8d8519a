// Functions that a schedule computes for one vector at a time, which can as well stay in registers.
#include "autoschedule/autoschedule.hpp"
#include "graph/build.hpp"
#include "graph/traverse.hpp"
#include "ir/import.hpp"

namespace mh::autoschedule {
namespace {

using graph::Level;
using graph::LoopKind;

bool has_long_reduction(const graph::Function& function) {
    return std::any_of(function.stages.begin(), function.stages.end(), [](const graph::Stage& stage) {
        int64_t steps = 1;
        for (size_t d = 0; stage.domain && d < stage.domain->ranges.size() && steps <= ir::kMostUnrolledSteps; ++d) {
            steps *= graph::as_integer(stage.domain->ranges[d].extent).value_or(ir::kMostUnrolledSteps + 1);
        }
        return steps > ir::kMostUnrolledSteps;
    });
}

// Whether its update steps through the reduction with a whole tile inside, and so asks for the tile's sums to advance
// together.
bool advances_together(const graph::Function& function) {
    if (function.stages.size() != 2 || !function.stages[1].domain) return false;
    const std::vector<std::string>& steps = function.stages[1].domain->names;
    bool has_tile = false;
    for (const graph::Loop& loop : function.stages[1].schedule.loops) {
        if (std::count(steps.begin(), steps.end(), loop.name) > 0) return has_tile && loop.kind == LoopKind::Serial;
        has_tile |= loop.kind == LoopKind::Unrolled;
    }
    return false;
}

// Whether the loop has only a vector loop inside it, or also unrolled ones if that is allowed.
bool holds_one_tile(const graph::Stage& stage, const std::string& name, bool may_unroll) {
    for (const graph::Loop& loop : stage.schedule.loops) {
        if (loop.name == name) return true;
        if (loop.kind != LoopKind::Vectorized && (loop.kind != LoopKind::Unrolled || !may_unroll)) return false;
    }
    return false;
}

struct Readers {
    // The one function in whose tile all of them end up, or -1; and whether each reads it at its own x.
    int host = -1;
    bool is_read = false, is_pointwise = true, hosts_others = false;
};

}  // namespace

void inline_single_vectors(ir::Pipeline& pipeline) {
    std::vector<Readers> readers(pipeline.functions.size());
    bool any = false;
    for (const ir::Function& function : pipeline.functions) {
        const graph::FunctionSchedule& schedule = function.source.schedule;
        any |= schedule.compute.kind == Level::At;
        for (const Level* level : {&schedule.compute, &schedule.store, &schedule.with}) {
            const int host = pipeline.index_of(level->function.lock().get());
            if (level->kind == Level::At && host >= 0) readers[host].hosts_others = true;
        }
    }
    for (int f = static_cast<int>(readers.size()) - 1; any && f >= 0; --f) {
        ir::Function& function = pipeline.functions[f];
        graph::FunctionSchedule& schedule = function.source.schedule;
        const std::vector<const graph::Node*> nodes = graph::post_order(graph::expressions_of(function.source));
        const bool calls_back =
            std::any_of(nodes.begin(), nodes.end(), [](const graph::Node* node) { return node->op == Op::Extern; });
        const Readers& own = readers[f];
        int host = f;
        if (schedule.compute.kind == Level::At && schedule.store.kind == Level::Default && schedule.bounds.empty() &&
            schedule.with.kind != Level::At && own.host >= 0 &&
            own.host == pipeline.index_of(schedule.compute.function.lock().get()) && own.is_pointwise &&
            !own.hosts_others && !calls_back && function.output < 0 && ir::can_inline(function)) {
            const std::vector<graph::Stage>& stages = pipeline.functions[own.host].source.stages;
            if (stages.size() == 1 &&
                holds_one_tile(stages[0], schedule.compute.loop,
                               advances_together(function.source) || !has_long_reduction(function.source))) {
                function.keeps_loops = advances_together(function.source);
                schedule.compute = {Level::Inline, {}, {}, {}};
                host = own.host;
            }
        }
        for (const graph::Node* node : nodes) {
            if (!node->function) continue;
            Readers& callee = readers[pipeline.index_of(node->function.get())];
            callee.host = !callee.is_read || callee.host == host ? host : -1;
            callee.is_read = true;
            const auto is_own_variable = [&](const graph::Expr& arg) { return arg->op == Op::Var && !arg->domain; };
            const auto is_fixed = [&](const graph::Expr& arg) { return is_own_variable(arg) || arg->op == Op::Const; };
            callee.is_pointwise &= std::all_of(node->args.begin(), node->args.end(), is_fixed);
        }
    }
}

}  // namespace mh::autoschedule
