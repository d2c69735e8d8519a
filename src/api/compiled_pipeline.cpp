#include "api/compiled_pipeline.hpp"

#include <algorithm>
#include <mutex>

#include "api/slots.hpp"
#include "driver/buffer_view.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "runtime/short_lock.hpp"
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
                             size_t dropped_values, SourceLocation where) {
    graph::require_few_stages(functions, where);
    graph::Pipeline pipeline{{}, graph::parameters_of(functions), source.auto_schedule};
    std::vector<ParameterPtr>& arguments = pipeline.arguments;
    std::vector<ParameterPtr> written;
    for (const FunctionPtr& function : source.outputs) {
        std::vector<ParameterPtr> buffers = output_buffers_of(*function);
        buffers.resize(buffers.size() - dropped_values);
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
graph::Pipeline copy_of(const graph::Pipeline& pipeline, const CompileOptions& options) {
    graph::Pipeline copy = graph::snapshot(pipeline);
    if (options.strict_float) part_products(copy);
    if (options.dropped_values > 0) drop_unstored_values(copy);
    return copy;
}

bool has_one_size(const graph::Output& output) {
    const std::vector<graph::Bound>& bounds = output.function->schedule.bounds;
    for (size_t d = 0; d < output.function->args.size(); ++d) {
        const auto fixes_it = [&](const graph::Bound& bound) {
            return bound.dimension == static_cast<int>(d) && bound.range.extent &&
                   graph::as_integer(bound.range.extent);
        };
        if (std::none_of(bounds.begin(), bounds.end(), fixes_it)) return false;
    }
    return !bounds.empty();
}

/// Code that is for one size loses nothing by being for one shape of its Buffers, whose strides are then displacements.
std::vector<std::pair<int, int64_t>> shapes_worth_knowing(const graph::Pipeline& pipeline) {
    std::vector<std::pair<int, int64_t>> shapes;
    if (!std::all_of(pipeline.outputs.begin(), pipeline.outputs.end(), has_one_size)) return shapes;
    int first_slot = graph::kFirstArgumentSlot;
    for (const ParameterPtr& argument : pipeline.arguments) {
        const int count = graph::slot_count(*argument);
        if (is_embedded(*argument) && argument->buffer->raw.dimensions == argument->dimensions) {
            std::vector<int64_t> slots(count);
            write_slots(argument->buffer->raw, slots.data());
            for (int i = 1; i < count; ++i) shapes.emplace_back(first_slot + i, slots[i]);
        }
        first_slot += count;
    }
    return shapes;
}

/// The oracle finds what it reads only by running.
runtime::Target compiler_for(const Target& target) {
    runtime::Target compiler = target.resolved();
    compiler.backend = std::max(compiler.backend, runtime::Backend::Interpreter);
    return compiler;
}

}  // namespace

const std::vector<ParameterPtr>& output_buffers_of(graph::Function& function) {
    static std::mutex mutex;
    const runtime::ShortLock lock(mutex);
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

CompiledPipeline::CompiledPipeline(const PipelineSource& source, const CompileOptions& options, SourceLocation where)
    : functions_(graph::functions_in_order(source.outputs)),
      source_(pipeline_for(source, functions_, options.dropped_values, where)),
      constraints_(source_.arguments, source.requirements),
      known_shapes_(shapes_worth_knowing(source_)),
      program_(copy_of(source_, options), fixed_slots(true)),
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

CompiledPipeline::FixedSlots CompiledPipeline::fixed_slots(bool with_known_shapes) const {
    FixedSlots fixed = constraints_.fixed_slots();
    if (with_known_shapes) fixed.insert(fixed.end(), known_shapes_.begin(), known_shapes_.end());
    return fixed;
}

const SpecializedProgram& CompiledPipeline::adapted(const Adaptation& adaptation) const {
    const auto& [has_known_shapes, clamped] = adaptation;
    if (has_known_shapes && clamped.empty()) return program_;
    const runtime::ShortLock lock(mutex_);
    auto found = adapted_.find(adaptation);
    if (found == adapted_.end()) {
        graph::Pipeline copy = graph::snapshot(program_.pipeline());
        clamp_reads(copy, clamped);
        auto program = std::make_unique<SpecializedProgram>(std::move(copy), fixed_slots(has_known_shapes));
        found = adapted_.emplace(adaptation, std::move(program)).first;
    }
    return *found->second;
}

/// The dimensions in which a call may read outside an input.
std::vector<BufferDimension> CompiledPipeline::overruns(const SpecializedProgram& program, const Target& target,
                                                        int64_t* slots) const {
    const auto view = [&](size_t i) { return driver::BufferView{*arguments()[i], slots + first_slots_[i]}; };
    for (size_t i = input_count_; i < arguments().size(); ++i) {
        if (driver::is_empty(view(i).region())) return {};
    }
    slots[graph::kThreadsSlot] = 1;
    slots[graph::kCallSlot] = 0;
    const auto executable = program.variant_for(compiler_for(target), slots);
    if (executable->fits(slots)) return {};
    const std::vector<driver::Region> regions = executable->required_regions(slots);
    std::vector<BufferDimension> found;
    for (size_t i = 0; i < input_count_; ++i) {
        for (int d = 0; d < static_cast<int>(regions[i].size()); ++d) {
            const driver::Span needed = regions[i][d], held = view(i).span(d);
            if (needed.min < held.min || needed.max > held.max) found.emplace_back(i, d);
        }
    }
    return found;
}

// NoAsserts is how a program says that the reads outside its buffers do not matter, as in an arm of a select that is
// not chosen. Clamping those, and only where they occur, keeps them safe and costs the other calls nothing.
const SpecializedProgram& CompiledPipeline::program_for(const Target& target, int64_t* slots) const {
    const auto holds = [&](const std::pair<int, int64_t>& shape) { return slots[shape.first] == shape.second; };
    const bool has_known_shapes = std::all_of(known_shapes_.begin(), known_shapes_.end(), holds);
    const SpecializedProgram& checked = has_known_shapes ? program_ : adapted({false, {}});
    if (!target.has_feature(Target::NoAsserts)) return checked;
    return adapted({has_known_shapes, overruns(checked, target, slots)});
}

void CompiledPipeline::cancel() const {
    program_.cancel();
    const runtime::ShortLock lock(mutex_);
    for (const auto& entry : adapted_) entry.second->cancel();
}

void CompiledPipeline::run(Slots& slots, const Target& target, const runtime::Target& resolved, CallContext& context,
                           SourceLocation where) const {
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
    program_for(target, slots.data()).run(resolved, slots.data(), where, &context, slots.residents);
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
    const SpecializedProgram& program = adapted({known_shapes_.empty(), {}});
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
        const auto regions = program.variant_for(compiler_for(target), slots.data())->required_regions(slots.data());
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
    return program_for(target.without_feature(Target::NoAsserts), slots.data())
        .variant_for(target.resolved(), slots.data());
}

}  // namespace mh::api
