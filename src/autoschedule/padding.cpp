// Padded copies that a schedule would make again for each block of a convolution's results.
#include "autoschedule/autoschedule.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"

namespace mh::autoschedule {
namespace {

using graph::Level;

// Whether it only reads an array, or chooses between that and a constant; `pads` tells whether it ever does that.
bool only_moves(const graph::Node& value, bool& pads) {
    if (value.op == Op::Select)
        return (pads = true) && only_moves(*value.args[1], pads) && only_moves(*value.args[2], pads);
    if (value.op != Op::Call) return value.op == Op::Read || value.op == Op::Const;
    const graph::Function& callee = *value.function;
    return callee.stages.size() == 1 && callee.schedule.compute.kind == Level::Default && !callee.stages[0].external &&
           callee.stages[0].values.size() == 1 && only_moves(*callee.stages[0].values[0], pads);
}

// Whether its conditions and indices, too, can be computed at the root, and nothing shows how often they are.
bool can_move(const ir::Pipeline& pipeline, const ir::Function& copy) {
    for (const graph::FunctionPtr& each : graph::functions_in_order({copy.original})) {
        const graph::Function& source = pipeline.functions[pipeline.index_of(each.get())].source;
        const auto calls_back = [](const graph::Node& node) { return node.callback != nullptr; };
        if ((each != copy.original && source.schedule.compute.kind == Level::At) ||
            graph::find_node(graph::expressions_of(source), calls_back))
            return false;
    }
    return true;
}

bool has_one_size(const ir::Function& function) {
    const std::vector<graph::Bound>& bounds = function.source.schedule.bounds;
    return bounds.size() >= function.source.args.size() &&
           std::all_of(bounds.begin(), bounds.end(), [](const graph::Bound& bound) {
               return bound.range.extent && graph::as_integer(bound.range.extent);
           });
}

}  // namespace

void hoist_paddings(ir::Pipeline& pipeline) {
    const ir::Function& last = pipeline.functions.back();
    if (pipeline.source.outputs.size() > 1 || !has_one_size(last)) return;
    for (const ir::Function& reader : pipeline.functions) {
        if (reader.source.stages.size() < 2) continue;
        for (const graph::Node* call : graph::post_order(graph::expressions_of(reader.source))) {
            // A sum over all of one dimension needs the same values for every result along another.
            const auto is_step = [](const graph::Expr& index) { return index->op == Op::Var && index->domain; };
            if (!call->function || std::none_of(call->args.begin(), call->args.end(), is_step)) continue;
            ir::Function& callee = pipeline.functions[pipeline.index_of(call->function.get())];
            graph::Function& copy = callee.source;
            bool pads = false;
            if (copy.schedule.compute.kind == Level::At && copy.schedule.compute.function.lock() == last.original &&
                copy.schedule.store.kind == Level::Default && copy.schedule.with.kind != Level::At &&
                copy.stages.size() == 1 && !copy.stages[0].external && !copy.stages[0].schedule.has_directives &&
                only_moves(*copy.stages[0].values[0], pads) && pads && can_move(pipeline, callee))
                copy.schedule.compute = {Level::Root};
        }
    }
}

}  // namespace mh::autoschedule
