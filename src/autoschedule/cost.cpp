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

int bytes_of(ir::Expr e) { return e->type.is_float() ? e->type.bytes() : ir::narrowest_type(e->range).bytes(); }

int cost_of(ir::Expr e) {
    if (e->type == ir::kIndex || e->args.size() == 0) return 0;
    const int bytes = bytes_of(e), operand = bytes_of(e[0]);
    switch (e->op) {
        case Op::Load:
        case Op::Call:
            return std::any_of(e->args.begin(), e->args.end(), [](ir::Expr arg) { return arg->reads_memory; })
                       ? kGatherCost
                       : kLoadCost * bytes;
        case Op::Cast: return e->type.is_float() != e[0]->type.is_float() ? 2 * std::max(bytes, operand) : 0;
        case Op::Reinterpret: return 0;
        case Op::Div:
        case Op::Mod: return is_const(e[1]) && !e->type.is_float() ? 3 * operand : 8 * std::max(operand, 4);
        case Op::Sqrt: return 8 * bytes;
        case Op::Result: return kTypicalSteps * bytes;
        default: return std::max(bytes, operand);
    }
}

int cost_of(const ir::Function& function, const Axes& axes) {
    int64_t total = 0;
    ir::Dependence by_channel, by_place;
    for (int d = 0; d < static_cast<int>(function.variables.size()); ++d)
        (d == axes.channel ? by_channel : by_place).add(function.variables[d]);
    for (const ir::Stage& stage : function.stages) {
        const int steps = stage.reduction_variables.empty() ? 1 : kTypicalSteps;
        visit(stage.values, [&](ir::Expr e) {
            const bool picks = e->op == Op::Select && by_channel(e[0]) && !by_place(e[0]);
            if (e->variables != 0 && !picks) total += int64_t{steps} * cost_of(e) * (by_channel(e) ? axes.channels : 1);
            return e->variables != 0;
        });
    }
    return static_cast<int>(std::min<int64_t>(total / axes.channels, 1 << 20));
}

}  // namespace mh::autoschedule
