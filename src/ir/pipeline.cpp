#include "ir/pipeline.hpp"

#include "graph/collect.hpp"
#include "support/error.hpp"

namespace mh::ir {

Pipeline::Pipeline(const graph::Pipeline& source) : source(source), owners(source.arguments.size(), -1) {
    std::vector<graph::FunctionPtr> outputs;
    outputs.reserve(source.outputs.size());
    for (const graph::Output& output : source.outputs) outputs.push_back(output.function);
    for (const graph::FunctionPtr& original : graph::functions_in_order(outputs)) {
        const int index = static_cast<int>(functions.size());
        indices_[reinterpret_cast<uintptr_t>(original.get())] = index;
        Function& function = functions.emplace_back();
        function.source = *original;
        function.original = original;
        function.first_buffer = static_cast<int>(owners.size());
        owners.insert(owners.end(), original->types.size(), index);
    }
    for (size_t i = 0; i < outputs.size(); ++i) functions[index_of(outputs[i].get())].output = static_cast<int>(i);
}

int Pipeline::index_of(const graph::Function* original) const {
    const int* index = original ? indices_.find(reinterpret_cast<uintptr_t>(original)) : nullptr;
    return index ? *index : -1;
}

bool can_inline(const graph::Function& function) {
    for (const graph::Stage& stage : function.stages) {
        for (size_t d = 0; d < function.args.size(); ++d) {
            const graph::Node& arg = *stage.args[d];
            if (arg.op != Op::Var || arg.domain || arg.name != function.args[d]) return false;
        }
    }
    return true;
}

void mark_inlined(Pipeline& pipeline) {
    for (Function& function : pipeline.functions) {
        const graph::FunctionSchedule& schedule = function.source.schedule;
        const bool unplaced =
            schedule.compute.kind == graph::Level::Default || schedule.compute.kind == graph::Level::Inline;
        function.inlined = unplaced && function.output < 0 && can_inline(function.source);
        if (function.inlined && function.source.stages.size() == 1 &&
            (schedule.store.kind == graph::Level::At || schedule.store.kind == graph::Level::Root)) {
            fail(schedule.store.where, "'", function.source.name,
                 "' is given a place to be stored, but it is inlined.\nGive it a compute_at() or compute_root() too.");
        }
    }
}

}  // namespace mh::ir
