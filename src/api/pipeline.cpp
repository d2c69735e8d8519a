#include "minihalide/pipeline.hpp"

#include <mutex>

#include "api/definition.hpp"
#include "api/slots.hpp"
#include "api/specialized_program.hpp"
#include "graph/collect.hpp"
#include "minihalide/func.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using graph::FunctionPtr;

/// The slots of one call: on the stack, unless there are very many.
class Slots {
public:
    explicit Slots(int count) : spilled_(count > kInline ? count : 0) {}
    int64_t* data() { return spilled_.empty() ? inline_ : spilled_.data(); }

private:
    static constexpr int kInline = 128;
    int64_t inline_[kInline];
    std::vector<int64_t> spilled_;
};

graph::Output output_for(const FunctionPtr& function) {
    graph::Output output{function, {}};
    for (size_t i = 0; i < function->types.size(); ++i) {
        const auto buffer = std::make_shared<graph::Parameter>();
        buffer->name = function->types.size() == 1 ? function->name : concat(function->name, ".", i);
        buffer->type = function->types[i];
        buffer->is_buffer = true;
        buffer->dimensions = static_cast<int>(function->args.size());
        output.buffers.push_back(buffer);
    }
    return output;
}

/// A copy of the functions as they are now. Its arguments are the inputs, and then the outputs' buffers.
graph::Pipeline pipeline_for(const std::vector<FunctionPtr>& outputs, const std::vector<FunctionPtr>& functions,
                             bool auto_schedule) {
    graph::Pipeline pipeline{{}, graph::parameters_of(functions), auto_schedule};
    for (const FunctionPtr& function : outputs) {
        pipeline.outputs.push_back(output_for(function));
        for (const graph::ParameterPtr& buffer : pipeline.outputs.back().buffers) pipeline.arguments.push_back(buffer);
    }
    return graph::snapshot(pipeline);
}

/// A program, and the state of the schedules that it was made from.
class Compiled {
public:
    Compiled(const std::vector<FunctionPtr>& outputs, bool auto_schedule)
        : functions_(graph::functions_in_order(outputs)),
          revisions_(count_revisions()),
          program_(pipeline_for(outputs, functions_, auto_schedule)) {
        for (const FunctionPtr& output : outputs) output_count_ += output->types.size();
    }

    bool is_current() const { return count_revisions() == revisions_; }

    void run(const RealizationArg& buffers, const Target& target, SourceLocation where) const {
        check_outputs(buffers, where);
        Slots slots(program_.slot_count());
        const std::vector<graph::ParameterPtr>& arguments = program_.pipeline().arguments;
        const size_t input_count = arguments.size() - output_count_;
        int64_t* next = slots.data() + graph::kFirstArgumentSlot;
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (i < input_count) {
                api::write_slots(*arguments[i], next, where);
            } else {
                api::write_slots(*buffers[i - input_count].raw_buffer(), next);
            }
            next += graph::slot_count(*arguments[i]);
        }
        program_.run(target.resolved(), slots.data(), where);
    }

    /// The variant for the present inputs, taking the outputs and any ImageParam without a Buffer to be dense.
    std::shared_ptr<const driver::Executable> dense_variant(const Target& target, SourceLocation where) const {
        std::vector<int64_t> slots(program_.slot_count());
        slots[graph::kThreadsSlot] = 1;
        for (const graph::ParameterPtr& argument : program_.pipeline().arguments) {
            int64_t* first = &slots[program_.slot_of(*argument)];
            if (!argument->is_buffer || argument->buffer) {
                api::write_slots(*argument, first, where);
                continue;
            }
            int64_t stride = 1;
            for (int d = 0; d < argument->dimensions; ++d) {
                const int64_t extent = d < 3 ? 16 : 2;
                first[graph::field_offset(d, graph::Field::Extent)] = extent;
                first[graph::field_offset(d, graph::Field::Stride)] = stride;
                stride *= extent;
            }
        }
        return program_.variant_for(target.resolved(), slots.data());
    }

private:
    /// Revisions only grow, so their sum changes whenever one does.
    uint64_t count_revisions() const {
        uint64_t sum = 0;
        for (const FunctionPtr& function : functions_) sum += function->revision;
        return sum;
    }

    void check_outputs(const RealizationArg& buffers, SourceLocation where) const {
        if (buffers.size() != output_count_) {
            fail(where, "this pipeline writes ", output_count_, " Buffers, but is given ", buffers.size(),
                 ". Give one for each value of each output.");
        }
        size_t next = 0;
        for (const graph::Output& output : program_.pipeline().outputs) {
            const detail::BufferBase& first = buffers[next];
            for (const graph::ParameterPtr& wanted : output.buffers)
                check_output(*wanted, buffers[next++], first, where);
        }
    }

    static void check_output(const graph::Parameter& wanted, const detail::BufferBase& buffer,
                             const detail::BufferBase& first_of_tuple, SourceLocation where) {
        if (!buffer.defined()) {
            fail(where, "the Buffer for '", wanted.name,
                 "' is undefined. Construct it with its sizes, or give realize the sizes.");
        }
        if (buffer.type() != wanted.type || buffer.dimensions() != wanted.dimensions) {
            fail(where, "'", wanted.name, "' needs a Buffer of ", wanted.type, " in ", wanted.dimensions,
                 " dimensions, but '", buffer.name(), "' holds ", buffer.type(), " in ", buffer.dimensions(), ".");
        }
        for (int d = 0; &buffer != &first_of_tuple && d < wanted.dimensions; ++d) {
            if (buffer.min(d) == first_of_tuple.min(d) && buffer.extent(d) == first_of_tuple.extent(d)) continue;
            fail(where, "the Buffers of a Tuple must have the same coordinates, but that of '", wanted.name,
                 "' differs from the first in dimension ", d, ".");
        }
    }

    std::vector<FunctionPtr> functions_;
    uint64_t revisions_;
    api::SpecializedProgram program_;
    size_t output_count_ = 0;
};

}  // namespace

struct Pipeline::State {
    /// A run keeps what this returns, so another thread may replace it meanwhile.
    std::shared_ptr<const Compiled> current(SourceLocation where) {
        const std::lock_guard<std::mutex> lock(mutex);
        if (!compiled || !compiled->is_current()) {
            for (const FunctionPtr& output : outputs) api::require_defined(*output, "realized", where);
            for (const FunctionPtr& output : outputs) api::freeze(*output);
            compiled = std::make_shared<Compiled>(outputs, auto_schedule);
        }
        return compiled;
    }

    std::vector<FunctionPtr> outputs;
    std::mutex mutex;
    bool auto_schedule = false;
    std::shared_ptr<const Compiled> compiled;
};

const Buffer<>& Realization::operator[](size_t index) const {
    if (index >= size())
        fail({}, "a Realization of ", size(), " Buffers has no Buffer ", index, ". They count from 0.");
    return buffers_[index];
}

const Buffer<>& Realization::only() const {
    if (size() != 1)
        fail({}, "one Buffer is expected, but the Realization has ", size(), ". Pick one, as in result[0].");
    return buffers_[0];
}

Pipeline::Pipeline(std::vector<FunctionPtr> outputs) : state_(std::make_shared<State>()) {
    state_->outputs = std::move(outputs);
}

Pipeline::Pipeline(const Func& output) : Pipeline(std::vector<FunctionPtr>{output.function()}) {}

Pipeline::Pipeline(const std::vector<Func>& outputs, SourceLocation where) : state_(std::make_shared<State>()) {
    if (outputs.empty()) fail(where, "a Pipeline needs at least one output, but the list is empty.");
    for (const Func& output : outputs) {
        for (const FunctionPtr& earlier : state_->outputs) {
            if (earlier == output.function())
                fail(where, "'", output.name(), "' is listed twice as an output. List it once.");
        }
        state_->outputs.push_back(output.function());
    }
}

Pipeline::State& Pipeline::state(SourceLocation where) const {
    if (!state_) fail(where, "this Pipeline is undefined. Construct it from its outputs first.");
    return *state_;
}

std::vector<Func> Pipeline::outputs() const {
    std::vector<Func> funcs;
    for (const FunctionPtr& function : state({}).outputs) funcs.emplace_back(function);
    return funcs;
}

Realization Pipeline::realize(const std::vector<int32_t>& sizes, const Target& target, SourceLocation where) const {
    const std::shared_ptr<const Compiled> compiled = state(where).current(where);
    std::vector<Buffer<>> buffers;
    for (const FunctionPtr& output : state_->outputs) {
        if (sizes.size() != output->args.size()) {
            fail(where, "'", output->name, "' has ", output->args.size(), " dimensions, but realize is given ",
                 sizes.size(), " sizes. Give one for each dimension.");
        }
        for (const Type type : output->types) {
            buffers.emplace_back(Buffer<>::allocate(type, sizes, output->name, Buffer<>::Fill::Nothing, where));
        }
    }
    Realization result(std::move(buffers));
    compiled->run(result, target, where);
    return result;
}

void Pipeline::realize(const RealizationArg& outputs, const Target& target, SourceLocation where) const {
    state(where).current(where)->run(outputs, target, where);
}

void Pipeline::compile_jit(const Target& target, SourceLocation where) const {
    state(where).current(where)->dense_variant(target, where);
}

std::string Pipeline::explain(const Target& target, SourceLocation where) const {
    return executable(target, where)->explain();
}

std::shared_ptr<const driver::Executable> Pipeline::executable(const Target& target, SourceLocation where) const {
    return state(where).current(where)->dense_variant(target, where);
}

Pipeline& Pipeline::auto_schedule() {
    const std::lock_guard<std::mutex> lock(state({}).mutex);
    if (!state_->auto_schedule) state_->compiled = nullptr;
    state_->auto_schedule = true;
    return *this;
}

}  // namespace mh
