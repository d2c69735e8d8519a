// A Pipeline as it was at one moment, ready for calls: what Pipelines and Callables both run.
#pragma once

#include "api/call_context.hpp"
#include "api/constraints.hpp"
#include "api/specialized_program.hpp"

namespace mh::api {

/// The buffers that hold a function's values when it is an output. Its types and its rank must be known.
const std::vector<graph::ParameterPtr>& output_buffers_of(graph::Function& function);

/// Whether a parameter stands for a Buffer that formulas read directly, and not for an ImageParam.
bool is_embedded(const graph::Parameter& parameter);

/// What is compiled.
struct PipelineSource {
    std::vector<graph::FunctionPtr> outputs;
    std::vector<PipelineRequirement> requirements;
    bool auto_schedule = false;
};

/// Every method may be called from many threads at once.
class CompiledPipeline {
public:
    /// The slots of one call: on the stack, unless there are very many.
    class Slots {
    public:
        explicit Slots(const CompiledPipeline& pipeline)
            : first_slots_(pipeline.first_slots_), spilled_(first_slots_.back() > kInline ? first_slots_.back() : 0) {}
        int64_t* data() { return spilled_.empty() ? inline_ : spilled_.data(); }
        /// Those of one argument.
        int64_t* of(size_t argument) { return data() + first_slots_[argument]; }

    private:
        static constexpr int kInline = 128;
        const std::vector<int>& first_slots_;
        int64_t inline_[kInline];
        std::vector<int64_t> spilled_;
    };

    /// With `strict_float`, products that definitions fused with sums are parted from them again.
    CompiledPipeline(const PipelineSource& source, bool strict_float, SourceLocation where);

    /// Whether no schedule or constraint has changed since.
    bool is_current() const { return count_revisions() == revisions_; }
    /// The inputs, and then the outputs' buffers.
    const std::vector<graph::ParameterPtr>& arguments() const { return program_.pipeline().arguments; }
    size_t input_count() const { return input_count_; }

    /// Checks the constraints, and runs.
    void run(Slots& slots, const Target& target, CallContext& context, SourceLocation where) const;
    void cancel() const { program_.cancel(); }
    /// Gives a buffer the least shape that holds its present coordinates and meets its constraints.
    void lay_out(size_t argument, Slots& slots, SourceLocation where) const;
    /// Gives the listed buffers the shapes that a run would need.
    void infer_shapes(const std::vector<size_t>& buffers, Slots& slots, const Target& target,
                      SourceLocation where) const;
    /// The variant for the present inputs, taking the outputs and any ImageParam without a Buffer to be as dense as
    /// their constraints allow.
    std::shared_ptr<const driver::Executable> dense_variant(const Target& target, SourceLocation where) const;

private:
    uint64_t count_revisions() const;

    std::vector<graph::FunctionPtr> functions_;
    size_t input_count_ = 0;
    graph::Pipeline source_;
    Constraints constraints_;
    SpecializedProgram program_;
    /// One for each argument, and then the number of slots.
    std::vector<int> first_slots_;
    /// For each output buffer, the argument that holds the first value of its Tuple.
    std::vector<size_t> first_of_tuple_;
    uint64_t revisions_;
};

}  // namespace mh::api
