// A Pipeline as it was at one moment, ready for calls: what Pipelines and Callables both run.
#pragma once

#include "api/call_context.hpp"
#include "api/constraints.hpp"
#include "api/rewrites.hpp"
#include "api/slots.hpp"
#include "api/specialized_program.hpp"

namespace mh::api {

/// The buffers that hold a function's values when it is an output. Its types and its rank must be known.
const std::vector<graph::ParameterPtr>& output_buffers_of(graph::Function& function);

/// Whether a parameter stands for a Buffer that formulas read directly, and not for an ImageParam.
inline bool is_embedded(const graph::Parameter& parameter) {
    return parameter.buffer && parameter.buffer->parameter.lock().get() == &parameter;
}

/// What is compiled.
struct PipelineSource {
    std::vector<graph::FunctionPtr> outputs;
    std::vector<PipelineRequirement> requirements;
    bool auto_schedule = false;
};

/// The ways in which one source is compiled.
struct CompileOptions {
    /// Products that definitions fused with sums are parted from them again.
    bool strict_float = false;
    /// How many of the last values of the only output are not computed.
    size_t dropped_values = 0;

    bool operator==(const CompileOptions& other) const {
        return strict_float == other.strict_float && dropped_values == other.dropped_values;
    }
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
        /// Notes the storage, or null, that an argument's address is in, for a call on this target.
        void note(size_t argument, detail::Storage* storage, const runtime::Target& target) {
            note_resident({first_slots_[argument], nullptr, nullptr, storage}, target, residents);
        }

        driver::Residents residents;

    private:
        static constexpr int kInline = 128;
        const std::vector<int>& first_slots_;
        int64_t inline_[kInline];
        std::vector<int64_t> spilled_;
    };

    CompiledPipeline(const PipelineSource& source, const CompileOptions& options, SourceLocation where);

    /// Whether no schedule or constraint has changed since.
    bool is_current() const { return count_revisions() == revisions_; }
    /// The inputs, and then the outputs' buffers.
    const std::vector<graph::ParameterPtr>& arguments() const { return program_.pipeline().arguments; }
    size_t input_count() const { return input_count_; }

    /// Checks the constraints, and runs. `resolved` is the target's own form.
    void run(Slots& slots, const Target& target, const runtime::Target& resolved, CallContext& context,
             SourceLocation where) const;
    void cancel() const;
    /// Gives a buffer the least shape that holds its present coordinates and meets its constraints.
    void lay_out(size_t argument, Slots& slots, SourceLocation where) const;
    /// Gives the listed buffers the shapes that a run would need.
    void infer_shapes(const std::vector<size_t>& buffers, Slots& slots, const Target& target,
                      SourceLocation where) const;
    /// The variant for the present inputs, taking the outputs and any ImageParam without a Buffer to be as dense as
    /// their constraints allow.
    std::shared_ptr<const driver::Executable> dense_variant(const Target& target, SourceLocation where) const;

private:
    friend struct aot::Entry;
    using FixedSlots = std::vector<std::pair<int, int64_t>>;
    /// Whether `known_shapes_` hold, and the dimensions in which reads are clamped.
    using Adaptation = std::pair<bool, std::vector<BufferDimension>>;

    uint64_t count_revisions() const;
    FixedSlots fixed_slots(bool with_known_shapes) const;
    const SpecializedProgram& adapted(const Adaptation& adaptation) const;
    const SpecializedProgram& program_for(const Target& target, int64_t* slots) const;
    std::vector<BufferDimension> overruns(const SpecializedProgram& program, const Target& target,
                                          int64_t* slots) const;

    std::vector<graph::FunctionPtr> functions_;
    size_t input_count_ = 0;
    graph::Pipeline source_;
    Constraints constraints_;
    /// The shapes that embedded Buffers had, if the pipeline is bound to one size. `program_` has them compiled in.
    FixedSlots known_shapes_;
    SpecializedProgram program_;
    /// For the calls that `program_` does not serve.
    mutable std::map<Adaptation, std::unique_ptr<SpecializedProgram>> adapted_;
    mutable std::mutex mutex_;
    /// One for each argument, and then the number of slots.
    std::vector<int> first_slots_;
    /// For each output buffer, the argument that holds the first value of its Tuple.
    std::vector<size_t> first_of_tuple_;
    uint64_t revisions_;
};

}  // namespace mh::api
