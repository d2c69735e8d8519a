// What a generated function takes and checks, whether it is made of a Pipeline or of a Kernel.
#pragma once

#include "api/compiled_pipeline.hpp"
#include "api/traced_kernel.hpp"
#include "minihalide/callable.hpp"

namespace mh::aot {

using SlotValues = std::vector<std::pair<int, int64_t>>;

struct Entry {
    /// The runtime's mh_argument.
    struct Argument {
        std::string name;
        Type type;
        std::string role;
        int dimensions = 0, slot = 0, tuple = 0, alignment = 1;
        bool is_image = false;
        /// The dense elements of a buffer that is compiled in.
        std::vector<uint64_t> data = {};

        bool is_buffer() const { return role != "mh_scalar"; }
    };
    struct Check {
        graph::Expr condition;
        std::vector<MessagePart> message;
        /// The end of the name of a halide_error_code_t.
        const char* code;
    };

    Entry(const api::CompiledPipeline& compiled, const std::vector<PipelineArgument>& inputs, SourceLocation where);
    Entry(const api::TracedKernel& kernel, SourceLocation where);

    graph::Pipeline pipeline;
    /// The first `passed` are the function's parameters.
    std::vector<Argument> arguments;
    size_t passed = 0;
    int slot_count = graph::kFirstArgumentSlot;
    /// The slots that hold on every call, and among them those that no argument gives.
    SlotValues fixed, presets;
    std::vector<Check> checks;
    /// The slots that are constrained.
    std::vector<std::pair<int, graph::Expr>> shapes;
    /// The layouts that get vector code, each as the slots that it fixes beyond `fixed`.
    std::vector<SlotValues> layouts;

private:
    void number_slots();
    Argument describe(size_t index) const;
    void add_input(size_t index, const std::vector<PipelineArgument>& inputs, SourceLocation where);
    void compile_in(size_t index, SourceLocation where);
    void add_constraints(const api::Constraints& constraints);
    void add_failures(const graph::Stage& stage, Expr reached);
    void add_usual_layouts();
    void add_layout(const SlotValues& wanted);

    std::vector<int> first_slots_;
};

}  // namespace mh::aot
