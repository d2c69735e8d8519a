#include "api/compiled_pipeline.hpp"

#include <algorithm>
#include <mutex>

#include "api/slots.hpp"
#include "driver/buffer_view.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "graph/traverse.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using graph::Field;
using graph::field_offset;
using graph::FunctionPtr;
using graph::ParameterPtr;

void require_one_region(const std::vector<ParameterPtr>& tuple, SourceLocation where) {
    for (size_t i = 1; i < tuple.size(); ++i) {
        for (int d = 0; d < tuple[i]->dimensions; ++d) {
            if (constraint_of(tuple[i], place_of(d, Field::Min)) ||
                constraint_of(tuple[i], place_of(d, Field::Extent))) {
                fail(where, "the min or extent of '", tuple[i]->name,
                     "' is constrained, but the buffers of a Tuple take those from the first. Constrain that one.");
            }
        }
    }
}

graph::Pipeline pipeline_for(const PipelineSource& source, const std::vector<FunctionPtr>& functions,
                             SourceLocation where) {
    graph::Pipeline pipeline{{}, graph::parameters_of(functions), source.auto_schedule};
    std::vector<ParameterPtr>& arguments = pipeline.arguments;
    std::vector<ParameterPtr> written;
    for (const FunctionPtr& function : source.outputs) {
        const std::vector<ParameterPtr>& buffers = output_buffers_of(*function);
        require_one_region(buffers, where);
        pipeline.outputs.push_back({function, buffers});
        written.insert(written.end(), buffers.begin(), buffers.end());
    }
    // Formulas and constraints may use the shapes of the outputs, which still come last.
    arguments.insert(arguments.end(), written.begin(), written.end());
    add_constraining_parameters(arguments, source.requirements);
    for (const ParameterPtr& buffer : written) {
        arguments.erase(std::remove(arguments.begin(), arguments.end(), buffer), arguments.end());
    }
    arguments.insert(arguments.end(), written.begin(), written.end());
    return pipeline;
}

/// A copy, which later directives do not reach.
graph::Pipeline copy_of(const graph::Pipeline& pipeline, bool strict_float) {
    graph::Pipeline copy = graph::snapshot(pipeline);
    if (!strict_float) return copy;
    graph::Rewriter part_products([](const graph::Expr& node) {
        if (!node->is_contracted) return node;
        const graph::Expr product = graph::make(Op::Mul, node->type, {node->args[0], node->args[1]});
        return graph::make(Op::Add, node->type, {product, node->args[2]});
    });
    for (const FunctionPtr& function : graph::functions_in_order(copy)) {
        for (graph::Stage& stage : function->stages) graph::rewrite(stage, part_products);
    }
    return copy;
}

}  // namespace

const std::vector<ParameterPtr>& output_buffers_of(graph::Function& function) {
    static std::mutex mutex;
    const std::lock_guard<std::mutex> lock(mutex);
    const bool is_defined = !function.stages.empty();
    const std::vector<Type>& types = is_defined ? function.types : function.required_types;
    for (size_t i = function.output_buffers.size(); i < types.size(); ++i) {
        const auto buffer = std::make_shared<graph::Parameter>();
        buffer->name = types.size() == 1 ? function.name : concat(function.name, ".", i);
        buffer->type = types[i];
        buffer->is_buffer = true;
        buffer->dimensions = is_defined ? static_cast<int>(function.args.size()) : function.required_dimensions;
        function.output_buffers.push_back(buffer);
    }
    return function.output_buffers;
}

bool is_embedded(const graph::Parameter& parameter) {
    return parameter.buffer && parameter.buffer->parameter.lock().get() == &parameter;
}

CompiledPipeline::CompiledPipeline(const PipelineSource& source, bool strict_float, SourceLocation where)
    : functions_(graph::functions_in_order(source.outputs)),
      source_(pipeline_for(source, functions_, where)),
      constraints_(source_.arguments, source.requirements),
      program_(copy_of(source_, strict_float), constraints_.fixed_slots()),
      first_slots_{graph::kFirstArgumentSlot},
      revisions_(count_revisions()) {
    for (const ParameterPtr& argument : arguments()) {
        first_slots_.push_back(first_slots_.back() + graph::slot_count(*argument));
    }
    input_count_ = arguments().size();
    for (const graph::Output& output : source_.outputs) input_count_ -= output.buffers.size();
    for (const graph::Output& output : source_.outputs) {
        first_of_tuple_.insert(first_of_tuple_.end(), output.buffers.size(), input_count_ + first_of_tuple_.size());
    }
}

// Revisions only grow, so their sum changes whenever one does.
uint64_t CompiledPipeline::count_revisions() const {
    uint64_t sum = 0;
    for (const FunctionPtr& function : functions_) sum += function->revision;
    for (const ParameterPtr& argument : arguments()) sum += argument->revision;
    return sum;
}

void CompiledPipeline::run(Slots& slots, const Target& target, CallContext& context, SourceLocation where) const {
    for (size_t i = input_count_; i < arguments().size(); ++i) {
        const size_t first = first_of_tuple_[i - input_count_];
        const driver::BufferView own{*arguments()[i], slots.of(i)}, of_first{*arguments()[first], slots.of(first)};
        for (int d = 0; i != first && d < own.dimensions(); ++d) {
            if (own.min(d) == of_first.min(d) && own.extent(d) == of_first.extent(d)) continue;
            fail_call(where, "the Buffers of a Tuple must have the same coordinates, but that of '", own.parameter.name,
                      "' differs from the first in dimension ", d, ".");
        }
    }
    constraints_.check(slots.data(), where);
    program_.run(target.resolved(), slots.data(), where, &context);
}

void CompiledPipeline::lay_out(size_t argument, Slots& slots, SourceLocation where) const {
    const driver::BufferView view{*arguments()[argument], slots.of(argument)};
    if (argument >= input_count_) {
        const int64_t* first = slots.of(first_of_tuple_[argument - input_count_]);
        if (first != view.slots) std::copy_n(first + 1, 3 * view.dimensions(), slots.of(argument) + 1);
    }
    const driver::Region wanted = view.region();
    constraints_.lay_out(view.parameter, first_slots_[argument], slots.data(), true);
    for (int d = 0; d < view.dimensions(); ++d) {
        if (view.stride(d) > INT32_MAX) {
            fail_call(where, "'", view.parameter.name, "' would need a stride of 2^31 or more. Ask for less of it.");
        }
        if (driver::is_empty(wanted) || (view.min(d) <= wanted[d].min && wanted[d].max <= view.span(d).max)) continue;
        fail_call(where, "'", view.parameter.name, "' is needed from ", wanted[d].min, " to ", wanted[d].max,
                  " in dimension ", d, ", but is constrained to run from ", view.min(d), " to ", view.span(d).max,
                  ". Loosen the constraint, or ask for less.");
    }
}

void CompiledPipeline::infer_shapes(const std::vector<size_t>& buffers, Slots& slots, const Target& target,
                                    SourceLocation where) const {
    // The oracle finds what it reads only by running.
    runtime::Target compiler = target.resolved();
    compiler.backend = std::max(compiler.backend, runtime::Backend::Interpreter);
    slots.data()[graph::kThreadsSlot] = 1;
    slots.data()[graph::kCallSlot] = 0;
    for (const size_t i : buffers) {
        for (int d = 0; i < input_count_ && d < arguments()[i]->dimensions; ++d) {
            int64_t& extent = slots.of(i)[field_offset(d, Field::Extent)];
            extent = std::max<int64_t>(extent, 1);
        }
        constraints_.lay_out(*arguments()[i], first_slots_[i], slots.data(), false);
    }
    // What is read of a buffer may depend on the shapes of the others, and on its own.
    constexpr int kMaxRounds = 16;
    for (int round = 0; round < kMaxRounds; ++round) {
        const std::vector<int64_t> before(slots.data(), slots.of(arguments().size()));
        const auto regions = program_.variant_for(compiler, slots.data())->required_regions(slots.data());
        for (const size_t i : buffers) {
            if (regions[i].empty() || driver::is_empty(regions[i])) continue;
            for (int d = 0; d < arguments()[i]->dimensions; ++d) {
                slots.of(i)[field_offset(d, Field::Min)] = regions[i][d].min;
                slots.of(i)[field_offset(d, Field::Extent)] = regions[i][d].max - regions[i][d].min + 1;
            }
            lay_out(i, slots, where);
        }
        if (std::equal(before.begin(), before.end(), slots.data())) return;
    }
    fail_call(where, "the regions needed of the buffers keep changing with their shapes. Give those shapes yourself.");
}

std::shared_ptr<const driver::Executable> CompiledPipeline::dense_variant(const Target& target,
                                                                          SourceLocation where) const {
    std::vector<int64_t> slots(first_slots_.back());
    slots[graph::kThreadsSlot] = 1;
    for (size_t i = 0; i < arguments().size(); ++i) {
        const graph::Parameter& argument = *arguments()[i];
        int64_t* first = &slots[first_slots_[i]];
        if (!argument.is_buffer || argument.buffer) {
            write_slots(argument, first, where);
            continue;
        }
        for (int d = 0; d < argument.dimensions; ++d) first[field_offset(d, Field::Extent)] = 1;
        constraints_.lay_out(argument, first_slots_[i], slots.data(), false);
    }
    return program_.variant_for(target.resolved(), slots.data());
}

}  // namespace mh::api
