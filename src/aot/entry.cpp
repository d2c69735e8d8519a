#include "aot/entry.hpp"

#include "aot/text.hpp"
#include "driver/residents.hpp"
#include "graph/build.hpp"
#include "graph/collect.hpp"
#include "minihalide/operators.hpp"
#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::aot {
namespace {

using graph::Field;
using graph::field_offset;

constexpr int kColors = 3;

// As a Callable matches them: by identity, or else by name. It is the list's size if there is no match.
size_t place_in(const std::vector<PipelineArgument>& inputs, const graph::ParameterPtr& parameter) {
    const auto is_it = [&](const PipelineArgument& each) { return each.parameter == parameter; };
    const auto has_name = [&](const PipelineArgument& each) { return !each.parameter && each.name == parameter->name; };
    const auto found = std::find_if(inputs.begin(), inputs.end(), is_it);
    return (found != inputs.end() ? found : std::find_if(inputs.begin(), inputs.end(), has_name)) - inputs.begin();
}

MessagePart shown(const detail::MessagePart& part) {
    if (!part.value.defined()) return part.text;
    if (const char* text = text_in(*part.value.node())) return text;
    const Type type = part.value.type();
    return type.is_float() && type.bits() == 16 ? cast<float>(part.value) : part.value;
}

bool fixes(const SlotValues& values, int slot) {
    return std::any_of(values.begin(), values.end(), [&](const auto& known) { return known.first == slot; });
}

}  // namespace

Entry::Entry(const api::CompiledPipeline& compiled, const std::vector<PipelineArgument>& inputs, SourceLocation where)
    : pipeline(compiled.program_.pipeline()), fixed(compiled.constraints_.fixed_slots()) {
    number_slots();
    for (const PipelineArgument& listed : inputs)
        arguments.push_back(
            {listed.name, listed.type, listed.is_buffer() ? "mh_input" : "mh_scalar", listed.dimensions});
    for (size_t i = compiled.input_count(); i < pipeline.arguments.size(); ++i) arguments.push_back(describe(i));
    passed = arguments.size();
    for (size_t i = 0; i < compiled.input_count(); ++i) add_input(i, inputs, where);
    add_constraints(compiled.constraints_);
    for (const graph::FunctionPtr& function : graph::functions_in_order(pipeline)) {
        for (const graph::Stage& stage : function->stages)
            add_failures(stage, Expr(graph::integer_constant(Bool(), 1)));
    }
    add_usual_layouts();
}

void Entry::add_input(size_t index, const std::vector<PipelineArgument>& inputs, SourceLocation where) {
    const graph::Parameter& parameter = *pipeline.arguments[index];
    const size_t place = place_in(inputs, pipeline.arguments[index]);
    if (place == inputs.size()) {
        if (api::is_embedded(parameter)) return compile_in(index, where);
        fail(where, "the pipeline uses '", parameter.name, "', which is not among the arguments. Add it to the list.");
    }
    const PipelineArgument& listed = inputs[place];
    if (listed.is_buffer() != parameter.is_buffer || listed.type != parameter.type ||
        listed.dimensions != parameter.dimensions)
        fail(where, "'", listed.name, "' is listed with another type or rank than the pipeline uses.");
    if (arguments[place].slot != 0)
        fail(where, "the pipeline uses two inputs named '", listed.name, "'. Give each its own name.");
    arguments[place] = describe(index);
}

void Entry::add_usual_layouts() {
    SlotValues planar, interleaved;
    for (size_t i = 0; i < passed; ++i) {
        const int slot = arguments[i].slot, dimensions = arguments[i].dimensions;
        if (slot == 0 || dimensions == 0) continue;
        planar.emplace_back(slot + field_offset(0, Field::Stride), 1);
        const bool has_colors = dimensions == 3 && !fixes(fixed, slot + field_offset(0, Field::Stride));
        interleaved.emplace_back(slot + field_offset(0, Field::Stride), has_colors ? kColors : 1);
        if (!has_colors) continue;
        interleaved.insert(interleaved.end(), {{slot + field_offset(2, Field::Min), 0},
                                               {slot + field_offset(2, Field::Extent), kColors},
                                               {slot + field_offset(2, Field::Stride), 1}});
    }
    add_layout(planar);
    // Beside tensors of a higher rank, one of three dimensions is no image.
    if (std::all_of(arguments.begin(), arguments.end(), [](const Argument& each) { return each.dimensions <= 3; }))
        add_layout(interleaved);
}

Entry::Entry(const api::TracedKernel& kernel, SourceLocation where) : pipeline(kernel.program_->pipeline()) {
    number_slots();
    const auto index_at = [&](int slot) {
        return std::find(first_slots_.begin(), first_slots_.end(), slot) - first_slots_.begin();
    };
    SlotValues interleaved, planar;
    const auto image = [&](const api::TracedKernel::ImageSlots& slots) {
        const int first = slots.first_slot;
        for (int d = 0; d < 3; ++d) fixed.emplace_back(first + field_offset(d, Field::Min), 0);
        fixed.emplace_back(first + field_offset(0, Field::Extent), slots.channels);
        shapes.emplace_back(fixed.back().first, graph::integer_constant(Int(32), slots.channels));
        if (slots.channels == 1) fixed.emplace_back(first + field_offset(0, Field::Stride), 1);
        interleaved.insert(interleaved.end(), {{first + field_offset(0, Field::Stride), 1},
                                               {first + field_offset(1, Field::Stride), slots.channels}});
        planar.emplace_back(first + field_offset(1, Field::Stride), 1);
        Argument argument = describe(index_at(first));
        argument.is_image = true;
        return argument;
    };
    arguments.resize(kernel.argument_count_);
    for (const auto& input : kernel.inputs_) arguments[input.argument] = image(input);
    for (const auto& scalar : kernel.scalars_) arguments[scalar.argument] = describe(index_at(scalar.first_slot));
    for (size_t i = 0; i < arguments.size(); ++i) arguments[i].name = concat("argument", i + 1);
    const graph::Expr* size = kernel.host_formulas_.data();
    for (const auto& output : kernel.outputs_) {
        arguments.push_back(image(output));
        for (const int d : {1, 2}) shapes.emplace_back(output.first_slot + field_offset(d, Field::Extent), *size++);
    }
    passed = arguments.size();
    for (const auto& value : kernel.captured_) compile_in(index_at(value.first_slot), where);
    for (const api::Requirement& requirement : kernel.requirements_)
        checks.push_back({requirement.condition, requirement.message, "requirement_failed"});
    add_layout(interleaved);
    add_layout(planar);
}

void Entry::number_slots() {
    for (const graph::ParameterPtr& argument : pipeline.arguments)
        first_slots_.push_back(std::exchange(slot_count, slot_count + graph::slot_count(*argument)));
}

Entry::Argument Entry::describe(size_t index) const {
    const graph::ParameterPtr& parameter = pipeline.arguments[index];
    Argument argument{parameter->name, parameter->type, parameter->is_buffer ? "mh_input" : "mh_scalar",
                      parameter->dimensions, first_slots_[index]};
    argument.alignment = std::max(parameter->host_alignment, parameter->type.bytes());
    for (const graph::Output& output : pipeline.outputs) {
        const size_t place =
            std::find(output.buffers.begin(), output.buffers.end(), parameter) - output.buffers.begin();
        if (place == output.buffers.size()) continue;
        argument.role = driver::keeps_contents(*output.function) ? "mh_updated" : "mh_output";
        if (place > 0) argument.tuple = first_slots_[index - place];
    }
    return argument;
}

// What it holds now becomes a constant.
void Entry::compile_in(size_t index, SourceLocation where) {
    const graph::Parameter& parameter = *pipeline.arguments[index];
    const int slot = first_slots_[index];
    if (!parameter.is_buffer) return void(presets.emplace_back(slot, parameter.word));
    if (!parameter.buffer || !parameter.buffer->raw.host || parameter.buffer->raw.dimensions != parameter.dimensions)
        fail(where, "'", parameter.name,
             "' is compiled into the file, but has no elements of its rank. Give it a Buffer.");
    const RawBuffer& raw = parameter.buffer->raw;
    if (raw.device_dirty())
        fail(where, "'", parameter.name, "' was last written on a device. Call copy_to_host() first.");
    std::vector<int64_t> held{bit_cast<int64_t>(raw.host)};
    for (int d = 0; d < raw.dimensions; ++d)
        held.insert(held.end(), {raw.dim[d].min, raw.dim[d].extent, raw.dim[d].stride});
    const driver::BufferView from{parameter, held.data()};
    std::vector<int64_t> dense = held;
    int64_t elements = 1;
    for (int i = 0; i < raw.dimensions; ++i) {
        const int d = dimensions_by_stride(from)[i];
        dense[field_offset(d, Field::Stride)] = std::exchange(elements, elements * from.extent(d));
    }
    Argument& argument = arguments.emplace_back(describe(index));
    argument.data.resize(elements * parameter.type.bytes() / 8 + 1);
    dense[0] = bit_cast<int64_t>(argument.data.data());
    copy_region(from, {parameter, dense.data()}, from.region());
    for (int i = 1; i < static_cast<int>(dense.size()); ++i) fixed.push_back(presets.emplace_back(slot + i, dense[i]));
}

void Entry::add_constraints(const api::Constraints& constraints) {
    for (const auto& shape : constraints.shapes_) shapes.emplace_back(shape.slot, shape.value);
    for (const api::PipelineRequirement& requirement : constraints.requirements_) {
        Check check{requirement.condition.node(), {}, "requirement_failed"};
        if (requirement.limit >= 0)
            check.code = requirement.limit == api::kLowest ? "param_too_small" : "param_too_large";
        for (const detail::MessagePart& part : requirement.message) {
            if (!check.message.empty()) check.message.emplace_back(" ");
            check.message.push_back(shown(part));
        }
        checks.push_back(std::move(check));
    }
}

// A specialization changes no result, so only those that fail are looked at.
void Entry::add_failures(const graph::Stage& stage, Expr reached) {
    if (stage.failure)
        checks.push_back(
            {(!reached).node(), {"no specialization fits this call: " + *stage.failure}, "specialize_fail"});
    for (const graph::Stage& special : stage.specializations) {
        add_failures(special, reached && Expr(special.condition));
        reached = reached && !Expr(special.condition);
    }
}

void Entry::add_layout(const SlotValues& wanted) {
    SlotValues layout;
    for (const auto& known : wanted) {
        if (!fixes(fixed, known.first)) layout.push_back(known);
    }
    if (std::count(layouts.begin(), layouts.end(), layout) == 0) layouts.push_back(std::move(layout));
}

}  // namespace mh::aot
