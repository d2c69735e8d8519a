#include "minihalide/pipeline.hpp"

#include <cstdio>
#include <mutex>
#include <optional>

#include "api/compiled_pipeline.hpp"
#include "api/definition.hpp"
#include "api/slots.hpp"
#include "api/types.hpp"
#include "graph/collect.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/func.hpp"
#include "runtime/short_lock.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh {
namespace {

using api::CompiledPipeline;
using graph::FunctionPtr;

/// New Buffers over [0, size) for the outputs.
Realization allocate_outputs(const CompiledPipeline& compiled, const std::vector<int32_t>& sizes,
                             SourceLocation where) {
    std::vector<Buffer<>> buffers;
    for (size_t i = compiled.input_count(); i < compiled.arguments().size(); ++i) {
        const graph::Parameter& output = *compiled.arguments()[i];
        if (static_cast<int>(sizes.size()) != output.dimensions) {
            fail(where, "'", output.name, "' has ", output.dimensions, " dimensions, but realize is given ",
                 sizes.size(), " sizes. Give one for each dimension.");
        }
        buffers.emplace_back(Buffer<>::allocate(output.type, sizes, output.name, Buffer<>::Fill::Nothing, where));
    }
    return Realization(std::move(buffers));
}

/// A new Buffer with the shape that an argument's slots describe.
Buffer<> allocate_for(const graph::Parameter& argument, const int64_t* slots, SourceLocation where) {
    Buffer<> buffer(argument.type, nullptr, std::vector<int>(argument.dimensions), argument.name, where);
    api::read_shape(slots, *buffer.raw_buffer());
    buffer.allocate(where);
    return buffer;
}

void bind_inputs(const CompiledPipeline& compiled, CompiledPipeline::Slots& slots, SourceLocation where) {
    for (size_t i = 0; i < compiled.input_count(); ++i) api::write_slots(*compiled.arguments()[i], slots.of(i), where);
}

void bind_outputs(const CompiledPipeline& compiled, const RealizationArg& buffers, CompiledPipeline::Slots& slots,
                  SourceLocation where) {
    const size_t first = compiled.input_count(), count = compiled.arguments().size() - first;
    if (buffers.size() != count) {
        fail(where, "this pipeline writes ", count, " Buffers, but is given ", buffers.size(),
             ". Give one for each value of each output.");
    }
    for (size_t i = 0; i < count; ++i) {
        const graph::Parameter& wanted = *compiled.arguments()[first + i];
        const detail::BufferBase& buffer = buffers[i];
        if (!buffer.defined()) {
            fail_call(where, "the Buffer for '", wanted.name,
                      "' is undefined. Construct it with its sizes, or give realize the sizes.");
        }
        if (buffer.type() != wanted.type || buffer.dimensions() != wanted.dimensions) {
            fail_call(where, "'", wanted.name, "' needs a Buffer of ", wanted.type, " in ", wanted.dimensions,
                      " dimensions, but '", buffer.name(), "' holds ", buffer.type(), " in ", buffer.dimensions(), ".");
        }
        api::write_slots(*buffer.raw_buffer(), slots.of(first + i));
    }
}

/// Replaces new outputs by views of memory that is shaped as their constraints ask, and binds all of that memory.
void meet_constraints(const CompiledPipeline& compiled, Realization& outputs, CompiledPipeline::Slots& slots,
                      SourceLocation where) {
    bool is_constrained = false;
    for (size_t i = compiled.input_count(); i < compiled.arguments().size(); ++i) {
        is_constrained |= !compiled.arguments()[i]->constraints.empty();
        if (!is_constrained) continue;
        Buffer<>& output = outputs[i - compiled.input_count()];
        if (output.number_of_elements() == 0) continue;
        compiled.lay_out(i, slots, where);
        Buffer<> whole = allocate_for(*compiled.arguments()[i], slots.of(i), where);
        api::write_slots(*whole.raw_buffer(), slots.of(i));
        for (int d = 0; d < whole.dimensions(); ++d) whole.crop(d, 0, output.extent(d));
        output = whole;
    }
}

/// Runs a call whose slots are written.
void run_into(const CompiledPipeline& compiled, const RealizationArg& outputs, CompiledPipeline::Slots& slots,
              const Target& target, api::CallContext& context, SourceLocation where) {
    const runtime::Target resolved = target.resolved();
    const size_t inputs = compiled.input_count();
    for (size_t i = 0; i < inputs; ++i) slots.note(i, api::storage_of(*compiled.arguments()[i]), resolved);
    for (size_t i = 0; i < outputs.size(); ++i) slots.note(inputs + i, outputs[i].raw_buffer()->storage(), resolved);
    compiled.run(slots, target, resolved, context, where);
}

/// Under NoAsserts, how many of the last values of a lone Tuple have no Buffer and need none.
size_t surplus_values(const api::PipelineSource& source, size_t buffer_count, const Target& target) {
    if (!target.has_feature(Target::NoAsserts) || source.outputs.size() != 1 || buffer_count == 0) return 0;
    const graph::Function& output = *source.outputs[0];
    return output.types.size() > buffer_count && api::has_independent_values(output)
               ? output.types.size() - buffer_count
               : 0;
}

}  // namespace

struct Pipeline::State {
    api::PipelineSource source;
    JITHandlers handlers;
    std::mutex mutex;
    /// A run keeps its own reference, so another thread may replace these.
    std::vector<std::pair<api::CompileOptions, std::shared_ptr<const CompiledPipeline>>> compiled;
    /// What compile_jit was last given.
    std::optional<Target> jit_target;

    /// That of compile_jit, if the given one asks for nothing.
    Target target_for(const Target& given) {
        if (given.arch != Target::ArchUnknown || given.has_feature(Target::StrictFloat) ||
            given.has_feature(Target::NoAsserts)) {
            return given;
        }
        const runtime::ShortLock lock(mutex);
        return jit_target && given.resolved() == Target().resolved() ? *jit_target : given;
    }

    std::shared_ptr<const CompiledPipeline> compiled_for(const Target& target, size_t dropped_values,
                                                         SourceLocation where) {
        const api::CompileOptions options{target.has_feature(Target::StrictFloat), dropped_values};
        const runtime::ShortLock lock(mutex);
        for (const auto& [own_options, pipeline] : compiled) {
            if (!(own_options == options)) continue;
            if (pipeline->is_current()) return pipeline;
            compiled.clear();
            break;
        }
        for (const FunctionPtr& output : source.outputs) api::require_defined(*output, "realized", where);
        for (const FunctionPtr& output : source.outputs) api::freeze(*output);
        return within_memory(where, [&] {
            return compiled.emplace_back(options, std::make_shared<CompiledPipeline>(source, options, where)).second;
        });
    }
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
    state_->source.outputs = std::move(outputs);
}

Pipeline::Pipeline(const Func& output) : Pipeline(std::vector<FunctionPtr>{output.function()}) {}

Pipeline::Pipeline(const std::vector<Func>& outputs, SourceLocation where) : state_(std::make_shared<State>()) {
    if (outputs.empty()) fail(where, "a Pipeline needs at least one output, but the list is empty.");
    for (const Func& output : outputs) {
        for (const FunctionPtr& earlier : state_->source.outputs) {
            if (earlier == output.function())
                fail(where, "'", output.name(), "' is listed twice as an output. List it once.");
        }
        state_->source.outputs.push_back(output.function());
    }
}

Pipeline::State& Pipeline::state(SourceLocation where) const {
    if (!state_) fail(where, "this Pipeline is undefined. Construct it from its outputs first.");
    return *state_;
}

std::vector<Func> Pipeline::outputs() const {
    std::vector<Func> funcs;
    for (const FunctionPtr& function : state({}).source.outputs) funcs.emplace_back(function);
    return funcs;
}

Func Pipeline::get_func(size_t index, SourceLocation where) const {
    const std::vector<FunctionPtr> functions = graph::functions_in_order(state(where).source.outputs);
    if (index >= functions.size()) {
        fail(where, "this Pipeline has ", functions.size(), " Funcs, so there is no Func ", index,
             ". They count from 0.");
    }
    return Func(functions[index]);
}

std::shared_ptr<const CompiledPipeline> Pipeline::compiled_for(const Target& target, SourceLocation where) const {
    return state(where).compiled_for(target, 0, where);
}

Realization Pipeline::realize(ContextArg user, const std::vector<int32_t>& sizes, const Target& given,
                              SourceLocation where) const {
    const Target target = state(where).target_for(given);
    const auto compiled = compiled_for(target, where);
    Realization outputs = allocate_outputs(*compiled, sizes, where);
    api::CallContext context(user.pointer, state_->handlers);
    context.guard([&] {
        CompiledPipeline::Slots slots(*compiled);
        bind_outputs(*compiled, outputs, slots, where);
        bind_inputs(*compiled, slots, where);
        meet_constraints(*compiled, outputs, slots, where);
        run_into(*compiled, outputs, slots, target, context, where);
    });
    return outputs;
}

void Pipeline::realize(ContextArg user, const RealizationArg& outputs, const Target& given,
                       SourceLocation where) const {
    const Target target = state(where).target_for(given);
    const auto compiled = state_->compiled_for(target, surplus_values(state_->source, outputs.size(), target), where);
    api::CallContext context(user.pointer, state_->handlers);
    context.guard([&] {
        CompiledPipeline::Slots slots(*compiled);
        bind_outputs(*compiled, outputs, slots, where);
        bind_inputs(*compiled, slots, where);
        run_into(*compiled, outputs, slots, target, context, where);
    });
}

void Pipeline::infer_input_bounds(ContextArg user, const std::vector<int32_t>& sizes, const Target& target,
                                  SourceLocation where) const {
    Realization outputs = allocate_outputs(*compiled_for(target, where), sizes, where);
    for (size_t i = 0; i < outputs.size(); ++i) outputs[i].deallocate();
    infer_input_bounds(user, outputs, target, where);
}

void Pipeline::infer_input_bounds(ContextArg user, const RealizationArg& outputs, const Target& target,
                                  SourceLocation where) const {
    const auto compiled = compiled_for(target, where);
    const std::vector<graph::ParameterPtr>& arguments = compiled->arguments();
    const size_t input_count = compiled->input_count();
    api::CallContext(user.pointer, state_->handlers).guard([&] {
        CompiledPipeline::Slots slots(*compiled);
        bind_outputs(*compiled, outputs, slots, where);
        std::vector<size_t> unknown;
        for (size_t i = 0; i < arguments.size(); ++i) {
            if (i >= input_count) {
                if (outputs[i - input_count].is_bounds_query()) unknown.push_back(i);
            } else if (arguments[i]->is_buffer && !arguments[i]->buffer) {
                std::fill(slots.of(i), slots.of(i + 1), 0);
                unknown.push_back(i);
            } else {
                api::write_slots(*arguments[i], slots.of(i), where);
            }
        }
        compiled->infer_shapes(unknown, slots, target, where);
        for (const size_t i : unknown) {
            if (i < input_count) {
                arguments[i]->buffer = allocate_for(*arguments[i], slots.of(i), where).shared_contents();
            } else {
                api::read_shape(slots.of(i), *outputs[i - input_count].raw_buffer());
            }
        }
    });
}

void Pipeline::require(const Operand& condition, std::vector<detail::MessagePart> message) {
    const SourceLocation where = condition.where;
    const graph::Expr test = api::node_of(condition.expr(), "add_requirement", where);
    api::require_bool(test, "add_requirement", where);
    const auto check = [&](const graph::Expr& value) {
        if (!value || graph::depends_on_arguments_alone(value)) return;
        fail(where, "a requirement may depend only on Params and the shapes of arrays, but this one has ",
             graph::to_string(value), ". Use require() inside a definition for that.");
    };
    check(test);
    for (const detail::MessagePart& part : message) check(part.value.node());
    message.insert(message.begin(), concat("this call breaks the requirement ", graph::to_string(test), "."));
    state(where).source.requirements.push_back({condition.expr(), std::move(message)});
    invalidate_cache();
}

JITHandlers& Pipeline::jit_handlers() const { return state({}).handlers; }

void Pipeline::compile_jit(const Target& target, SourceLocation where) const {
    executable(target, where);
    const runtime::ShortLock lock(state_->mutex);
    state_->jit_target = target;
}

void Pipeline::cancel() const {
    const runtime::ShortLock lock(state({}).mutex);
    for (const auto& entry : state_->compiled) entry.second->cancel();
}

void Pipeline::invalidate_cache() {
    const runtime::ShortLock lock(state({}).mutex);
    state_->compiled.clear();
}

std::string Pipeline::explain(const Target& target, SourceLocation where) const {
    return executable(state(where).target_for(target), where)->explain();
}

std::shared_ptr<const driver::Executable> Pipeline::executable(const Target& target, SourceLocation where) const {
    return compiled_for(target, where)->dense_variant(target, where);
}

void Pipeline::print_loop_nest(SourceLocation where) const { std::fputs(explain(Target(), where).c_str(), stderr); }

Pipeline& Pipeline::auto_schedule() {
    const runtime::ShortLock lock(state({}).mutex);
    if (!state_->source.auto_schedule) state_->compiled.clear();
    state_->source.auto_schedule = true;
    return *this;
}

std::vector<OutputImageParam> detail::Realizable::output_buffers(SourceLocation where) const {
    graph::Function& function = *pipeline_.state(where).source.outputs[0];
    if (function.required_types.empty() || function.required_dimensions < 0) {
        api::require_defined(function, "asked for its output buffer", where);
    }
    std::vector<OutputImageParam> buffers;
    for (const graph::ParameterPtr& buffer : api::output_buffers_of(function)) buffers.emplace_back(buffer);
    return buffers;
}

OutputImageParam detail::Realizable::output_buffer(SourceLocation where) const {
    const std::vector<OutputImageParam> buffers = output_buffers(where);
    if (buffers.size() != 1) fail(where, "this Func has ", buffers.size(), " values. Pick one of output_buffers().");
    return buffers[0];
}

}  // namespace mh
