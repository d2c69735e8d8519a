#include "minihalide/callable.hpp"

#include "api/compiled_pipeline.hpp"
#include "api/slots.hpp"
#include "minihalide/realizable.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using detail::CallArgument;

std::string describe(bool is_buffer, Type type, int dimensions) {
    if (!is_buffer) return concat("a scalar of ", type);
    return concat("a buffer", type == Type() ? "" : concat(" of ", type),
                  dimensions == AnyDims ? "" : concat(" in ", dimensions, " dimensions"));
}

/// The place in a signature of one of a pipeline's inputs, or its size.
size_t place_in(const std::vector<PipelineArgument>& signature, const graph::ParameterPtr& input) {
    size_t place = signature.size();
    for (size_t i = 0; i < signature.size(); ++i) {
        if (signature[i].parameter == input) return i;
        if (!signature[i].parameter && signature[i].name == input->name) place = i;
    }
    return place;
}

}  // namespace

PipelineArgument::PipelineArgument(std::shared_ptr<graph::Parameter> source)
    : PipelineArgument(source->name, source->is_buffer ? InputBuffer : InputScalar, source->type, source->dimensions) {
    parameter = std::move(source);
}

struct Callable::State {
    void check(const std::vector<CallArgument>& given) const {
        if (given.size() != signature.size()) {
            fail_call({}, "this Callable takes ", signature.size(), " arguments, but is given ", given.size(),
                      ". Pass its inputs, and then a buffer for each value of each output.");
        }
        for (size_t i = 0; i < given.size(); ++i) {
            const PipelineArgument& wanted = signature[i];
            if (given[i].is_buffer == wanted.is_buffer() && (given[i].type == wanted.type || given[i].type == Type()) &&
                (given[i].dimensions == wanted.dimensions || given[i].dimensions == AnyDims)) {
                continue;
            }
            fail_call({}, "argument ", i + 1, " of this Callable, '", wanted.name, "', must be ",
                      describe(wanted.is_buffer(), wanted.type, wanted.dimensions), ", but is ",
                      describe(given[i].is_buffer, given[i].type, given[i].dimensions), ". Pass exactly that type.");
        }
    }

    void run(const std::vector<CallArgument>& given, api::CallContext& context) const {
        api::CompiledPipeline::Slots slots(*compiled);
        const runtime::Target resolved = target.resolved();
        std::vector<size_t> queries;
        for (size_t i = 0; i < places.size(); ++i) {
            if (places[i] == kEmbedded) {
                api::write_slots(*compiled->arguments()[i], slots.of(i), {});
                slots.note(i, api::storage_of(*compiled->arguments()[i]), resolved);
                continue;
            }
            const CallArgument& argument = given[places[i]];
            if (!argument.address) {
                fail_call({}, "the buffer for '", signature[places[i]].name,
                          "' is null or undefined. Pass a real one.");
            }
            if (argument.is_buffer) {
                api::write_slots(buffer_of(argument), slots.of(i));
                slots.note(i, buffer_of(argument).storage(), resolved);
                if (buffer_of(argument).is_bounds_query()) queries.push_back(i);
            } else {
                *slots.of(i) = api::word_at(argument.address, argument.type);
            }
        }
        if (queries.empty()) return compiled->run(slots, target, resolved, context, {});
        compiled->infer_shapes(queries, slots, target, {});
        for (const size_t i : queries) api::read_shape(slots.of(i), buffer_of(given[places[i]]));
    }

    static const RawBuffer& buffer_of(const CallArgument& argument) {
        return *static_cast<const RawBuffer*>(argument.address);
    }

    static constexpr size_t kEmbedded = SIZE_MAX;

    std::shared_ptr<const api::CompiledPipeline> compiled;
    Target target;
    JITHandlers handlers;
    std::vector<PipelineArgument> signature;
    /// For each of the pipeline's arguments, its place in the signature.
    std::vector<size_t> places;
};

const Callable::State& Callable::state() const {
    if (!state_) fail({}, "this Callable is undefined. Get one from compile_to_callable.");
    return *state_;
}

int Callable::call(JITUserContext* user, std::vector<CallArgument> arguments) const {
    api::CallContext context(user, state().handlers);
    for (CallArgument& argument : arguments) {
        if (!argument.is_buffer || !argument.address) continue;
        argument.type = State::buffer_of(argument).type;
        argument.dimensions = State::buffer_of(argument).dimensions;
    }
    return context.guard([&] {
        state_->check(arguments);
        state_->run(arguments, context);
    });
}

int Callable::call_argv_fast(size_t count, const void* const* addresses) const {
    const std::vector<PipelineArgument>& signature = state().signature;
    if (count != signature.size() + 1) {
        fail_call({}, "this Callable takes a context and ", signature.size(), " arguments, but is given ", count,
                  " addresses.");
    }
    std::vector<CallArgument> arguments;
    for (const PipelineArgument& wanted : signature) {
        arguments.push_back({wanted.is_buffer(), wanted.type, wanted.dimensions, addresses[arguments.size() + 1]});
    }
    return call(*static_cast<JITUserContext* const*>(addresses[0]), std::move(arguments));
}

void Callable::check_types(const std::vector<CallArgument>& arguments) const {
    api::CallContext(nullptr, state().handlers).guard([&] { state_->check(arguments); });
}

Callable Pipeline::compile_to_callable(const std::vector<PipelineArgument>& inputs, const Target& target,
                                       SourceLocation where) const {
    const auto state = std::make_shared<Callable::State>(
        Callable::State{compiled_for(target, where), target, jit_handlers(), inputs, {}});
    for (const graph::ParameterPtr& argument : state->compiled->arguments()) {
        if (state->places.size() >= state->compiled->input_count()) {
            state->places.push_back(state->signature.size());
            state->signature.emplace_back(argument);
            continue;
        }
        const size_t place = place_in(inputs, argument);
        if (place == inputs.size() && !api::is_embedded(*argument)) {
            fail(where, "the pipeline uses '", argument->name,
                 "', which is not among the arguments. Add it to the list.");
        }
        if (place < inputs.size() && std::count(state->places.begin(), state->places.end(), place) > 0)
            fail(where, "the pipeline uses two inputs named '", argument->name, "'. Give each its own name.");
        state->places.push_back(place == inputs.size() ? Callable::State::kEmbedded : place);
        if (place == inputs.size()) continue;
        const PipelineArgument& listed = inputs[place];
        if (listed.is_buffer() != argument->is_buffer || listed.type != argument->type ||
            listed.dimensions != argument->dimensions) {
            fail(where, "'", listed.name, "' is ", describe(argument->is_buffer, argument->type, argument->dimensions),
                 ", but is listed as ", describe(listed.is_buffer(), listed.type, listed.dimensions), ".");
        }
    }
    state->compiled->dense_variant(target, where);
    Callable callable;
    callable.state_ = state;
    return callable;
}

std::vector<PipelineArgument> Pipeline::infer_arguments(SourceLocation where) const {
    const auto compiled = compiled_for(Target(), where);
    std::vector<PipelineArgument> inputs;
    for (size_t i = 0; i < compiled->input_count(); ++i) {
        if (api::is_embedded(*compiled->arguments()[i])) continue;
        const PipelineArgument input(compiled->arguments()[i]);
        auto place = inputs.begin();
        while (place != inputs.end() && (place->kind == input.kind ? place->name <= input.name : place->is_buffer())) {
            ++place;
        }
        inputs.insert(place, input);
    }
    return inputs;
}

Callable detail::Realizable::compile_to_callable(const std::vector<PipelineArgument>& inputs, const Target& target,
                                                 SourceLocation where) const {
    return pipeline_.compile_to_callable(inputs, target, where);
}

std::vector<PipelineArgument> detail::Realizable::infer_arguments(SourceLocation where) const {
    return pipeline_.infer_arguments(where);
}

}  // namespace mh
