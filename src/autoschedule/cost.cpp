#include "autoschedule/cost.hpp"

namespace mh::autoschedule {
namespace {

constexpr int kMostChannels = 4;
// A guess at the length of a reduction whose extent is not known.
constexpr int kTypicalSteps = 16;

}  // namespace

Axes axes_of(const ir::Pipeline& pipeline, const ir::Function& function, const ir::Arguments& arguments) {
    Axes axes;
    const int dimensions = static_cast<int>(function.source.args.size());
    for (int d = 0; d < dimensions; ++d) {
        ir::Expr extent = function.domain.empty() ? ir::Expr() : function.domain[d].extent();
        if (!extent) extent = function.fixed[d].second;
        if (!extent && function.output >= 0) {
            extent = arguments.field(arguments.index_of(*pipeline.source.outputs[function.output].buffers[0]), d,
                                     graph::Field::Extent);
        }
        const bool is_channel =
            extent && is_const(extent) && (function.domain.empty() ? extent->value <= kMostChannels : d == 0);
        if (is_channel && axes.channel < 0) {
            axes.channel = d;
            axes.channels = static_cast<int>(extent->value);
        } else if (axes.y < 0) {
            (axes.x < 0 ? axes.x : axes.y) = d;
        }
    }
    return axes;
}

int cost_of(ir::Expr e) {
    if (e->type == ir::kIndex || e->args.size() == 0) return 0;
    switch (e->op) {
        case Op::Call:
            return std::any_of(e->args.begin(), e->args.end(), [](ir::Expr arg) { return arg->reads_memory; }) ? 12 : 1;
        case Op::Cast: return e->type.is_float() != e[0]->type.is_float() ? 2 : 0;
        case Op::Reinterpret: return 0;
        case Op::Div:
        case Op::Mod: return is_const(e[1]) && !e->type.is_float() ? 3 : 8;
        case Op::Sqrt: return 8;
        case Op::Result: return kTypicalSteps;
        default: return 1;
    }
}

int cost_of(const ir::Function& function) {
    int64_t total = 0;
    for (const ir::Stage& stage : function.stages) {
        const int steps = stage.reduction_variables.empty() ? 1 : kTypicalSteps;
        visit(stage.values, [&](ir::Expr e) {
            if (e->variables != 0) total += int64_t{steps} * cost_of(e);
            return e->variables != 0;
        });
    }
    return static_cast<int>(std::min<int64_t>(total, 1 << 20));
}

}  // namespace mh::autoschedule
