// Gives random Funcs a schedule and memory.
#include "graph/collect.hpp"
#include "random/func_model.hpp"
#include "random/trial.hpp"
#include "support/as_c.hpp"
#include "support/error.hpp"

namespace mh::test {
namespace {

bool is_too_large(const ProgramModel& program, const Regions& regions) {
    for (const auto& [index, box] : regions) {
        double steps = 1;
        for (const StageModel& stage : program.functions[index].stages) steps = std::max(steps, stage.reduction_size());
        if (volume_of(box) > 50000 || volume_of(box) * steps > 200000) return true;
    }
    return false;
}

Shape random_shape(Choices& choices, const Box& box) {
    Shape shape;
    for (const Interval& side : box) shape.push_back({static_cast<int>(side.min), side.extent()});
    return with_layout(shape, random_layout(choices, static_cast<int>(box.size())));
}

std::string describe(const char* role, const std::string& name, const GuardedArray& array) {
    return concat("// ", role, " ", name, ": ", array.type(), " ", show(array.shape()), "\n");
}

/// The definitions as they are now, out of reach of the directives that rewrite them.
Pipeline copy_of(const ProgramModel& program) {
    graph::Pipeline definitions;
    for (const auto& output : program.outputs)
        definitions.outputs.push_back({program.functions[output.first].func.function(), {}});
    std::vector<Func> copies;
    for (const graph::Output& output : graph::snapshot(definitions).outputs) copies.emplace_back(output.function);
    return copies;
}

}  // namespace

std::optional<Trial> random_func_trial(Choices& choices) {
    ProgramModel program = random_definitions(choices);
    const Regions regions = regions_for(program.functions, program.outputs);
    if (is_too_large(program, regions)) return std::nullopt;
    const Pipeline plain = copy_of(program);
    const bool is_automatic = apply_random_schedule(choices, program, regions);

    const Choices::Scope scope(choices, 'M');
    Trial trial;
    trial.threads = random_thread_count(choices);
    const int data_seed = choices.below(1000);
    std::vector<GuardedArray> inputs;
    std::vector<GuardedArray> outputs;
    std::vector<Func> output_funcs;
    for (const auto& [index, region] : regions) {
        const FunctionModel& function = program.functions[index];
        trial.text += function.text;
        if (function.input.defined()) {
            const Choices::Scope input_scope(choices, 'n');
            const Shape shape = random_shape(choices, region);
            inputs.push_back(
                GuardedArray::random(function.types[0], shape, data_seed + inputs.size(), random_guard(choices)));
            ImageParam(function.input).set(inputs.back().buffer());
            trial.text += describe("input", function.name, inputs.back());
        }
        if (program.outputs.count(index) == 0) continue;
        output_funcs.push_back(function.func);
        for (Type type : function.types) {
            const Choices::Scope output_scope(choices, 'o');
            const Shape shape = random_shape(choices, program.outputs[index]);
            outputs.emplace_back(type, shape, random_guard(choices));
            trial.text += describe("output", function.name, outputs.back());
        }
    }

    Pipeline pipeline(output_funcs);
    if (is_automatic) {
        pipeline.auto_schedule();
        trial.text += "pipeline.auto_schedule();\n";
    }
    // The inputs are captured to keep their memory alive.
    trial.run = [pipeline, plain, inputs, outputs](const std::string& target) {
        std::vector<GuardedArray> results;
        std::vector<Buffer<>> buffers;
        for (const GuardedArray& output : outputs) buffers.push_back(results.emplace_back(output.blank()).buffer());
        is_c(target) ? run_as_c(c_call(pipeline, buffers), target)
                     : (target == "oracle" ? plain : pipeline).realize(Realization(buffers), Target(target));
        return results;
    };
    trial.explain = [pipeline](const std::string& target) { return pipeline.explain(Target(target)); };
    return trial;
}

}  // namespace mh::test
