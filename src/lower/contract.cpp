#include "lower/contract.hpp"

namespace mh::lower {
namespace {

using ir::Box;
using ir::Expr;
using ir::Interval;

Box box_of(const ir::Arguments& arguments, int argument) {
    Box box;
    for (int d = 0; d < arguments[argument].dimensions; ++d) {
        const Expr first = arguments.field(argument, d, graph::Field::Min);
        box.push_back({first, first + arguments.field(argument, d, graph::Field::Extent) - 1});
    }
    return box;
}

Expr holds(const Interval& outer, const Interval& inner) {
    return at_most(outer.lo, inner.lo) & at_most(inner.hi, outer.hi);
}

bool reads_own_point(const ir::Function& function, const bounds::Access& access, const Box& buffer) {
    if (access.dimensions.size() != function.variables.size()) return false;
    for (Expr call : access.calls) {
        for (size_t d = 0; d < buffer.size(); ++d) {
            const bool whole_buffer =
                call[d]->op == Op::Wrap && call[d][1] == buffer[d].lo && call[d][2] == buffer[d].extent();
            if ((whole_buffer ? call[d][0] : call[d]) != function.variables[d] && !is_const(buffer[d].extent(), 1))
                return false;
        }
    }
    return true;
}

// Only a lone pass that reads each point just before it writes it can share memory, and it has no reason to fail
// halfway.
std::vector<std::pair<int, int>> find_in_place_pairs(const ir::Pipeline& pipeline, const Plan& plan,
                                                     const ir::Arguments& arguments) {
    std::vector<std::pair<int, int>> pairs;
    const auto used =
        std::count_if(plan.functions.begin(), plan.functions.end(), [](const FunctionPlan& f) { return f.is_used(); });
    const ir::Function& function = pipeline.functions.back();
    if (used != 1 || function.stages.size() != 1 || function.is_exposed || function.procedure >= 0 ||
        function.output < 0)
        return pairs;
    for (const bounds::Access& access : plan.functions.back().stages[0].footprint.accesses) {
        // A definition that skips points reads the function itself, which is no argument.
        if (pipeline.owners[access.buffer] >= 0) return {};
        if (!reads_own_point(function, access, box_of(arguments, access.buffer))) continue;
        for (const graph::ParameterPtr& output : pipeline.source.outputs[0].buffers)
            pairs.emplace_back(access.buffer, arguments.index_of(*output));
    }
    return pairs;
}

}  // namespace

void demand_outputs(Demand& demand, const ir::Pipeline& pipeline, const ir::Arguments& arguments) {
    for (const ir::Function& function : pipeline.functions) {
        if (function.output < 0) continue;
        // An Image's size is the same as its buffer's, and is what its producers know their own sizes by.
        const int argument = arguments.index_of(*pipeline.source.outputs[function.output].buffers[0]);
        demand.add(function.first_buffer, function.domain.empty() ? box_of(arguments, argument) : function.domain);
        if (function.procedure >= 0) demand.add(pipeline.functions[function.procedure].first_buffer, {});
    }
}

Lowered derive_contract(const ir::Pipeline& pipeline, const Plan& plan, const ir::Arguments& arguments) {
    ir::Builder& builder = arguments.builder();
    const Interval coordinates{builder.index(-graph::kMaxCoordinate), builder.index(graph::kMaxCoordinate)};
    Lowered lowered{{},
                    std::vector<Box>(arguments.size()),
                    builder.boolean(true),
                    builder.boolean(true),
                    {},
                    find_in_place_pairs(pipeline, plan, arguments)};
    const auto require_in_range = [&](const Box& box) {
        for (const Interval& interval : box) lowered.in_range = lowered.in_range & holds(coordinates, interval);
    };

    std::vector<Interval> assumed;
    Demand demand(pipeline, plan);
    demand.assumed = &assumed;
    demand.wants_arguments = true;
    demand_outputs(demand, pipeline, arguments);
    Box needed;
    for (int f = demand.next(needed); f >= 0; f = demand.next(needed)) {
        const ir::Function& function = pipeline.functions[f];
        const Region region = demand.region_of(f, demand.bounded(f, needed));
        for (size_t d = 0; d < needed.size(); ++d) {
            if (function.procedure >= 0 || (!function.fixed[d].first && !function.fixed[d].second)) continue;
            lowered.bounds.push_back({function.source.name, function.source.args[d], needed[d], region.needed[d]});
            lowered.fits = lowered.fits & holds(region.needed[d], needed[d]);
        }
        demand.add_function(f, region);
        if (function.domain.empty()) require_in_range(region.stored);
        for (size_t s = 0; s < function.stages.size(); ++s) {
            require_in_range(function.stages[s].reduction_box);
        }
        if (function.output < 0) continue;
        for (const graph::ParameterPtr& buffer : pipeline.source.outputs[function.output].buffers)
            demand.add(arguments.index_of(*buffer),
                       function.is_stacked ? box_of(arguments, arguments.index_of(*buffer)) : region.stored);
    }
    for (const Interval& interval : assumed)
        lowered.in_range = lowered.in_range & holds({builder.index(INT32_MIN), builder.index(INT32_MAX)}, interval);

    for (const auto& [argument, required] : demand.boxes) {
        lowered.required[argument] = required;
        if (arguments[argument].reads_are_inside) continue;
        const Box buffer = box_of(arguments, argument);
        for (size_t d = 0; d < buffer.size(); ++d) lowered.fits = lowered.fits & holds(buffer[d], required[d]);
    }
    return lowered;
}

}  // namespace mh::lower
