#include "api/constraints.hpp"

#include <algorithm>
#include <cstdlib>

#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh::api {
namespace {

using graph::Field;
using graph::field_offset;
using graph::ParameterPtr;

/// The deleter of what a stored constraint has in place of a parameter that owns it, directly or through others.
struct StandIn {
    std::weak_ptr<graph::Parameter> original;

    void operator()(const graph::Parameter* placeholder) const { delete placeholder; }
};

template <typename Replace>
graph::Expr replace_parameters(const graph::Expr& value, const Replace& replace) {
    return graph::Rewriter([&](const graph::Expr& node) {
        if (!node->parameter) return node;
        graph::Node copy = *node;
        copy.parameter = replace(node->parameter);
        return graph::share(std::move(copy));
    })(value);
}

bool owns(const ParameterPtr& owner, const ParameterPtr& parameter) {
    return owner == parameter || graph::find_node(owner->constraints, [&](const graph::Node& node) {
               return node.parameter && owns(node.parameter, parameter);
           });
}

void append_expressions(const PipelineRequirement& requirement, std::vector<graph::Expr>& expressions) {
    expressions.push_back(requirement.condition.node());
    for (const detail::MessagePart& part : requirement.message) {
        if (part.value.defined()) expressions.push_back(part.value.node());
    }
}

PipelineRequirement limit_of(const ParameterPtr& scalar, int place, const Expr& limit) {
    const Expr value(graph::scalar(scalar));
    const bool is_lowest = place == kLowest;
    return {is_lowest ? value >= limit : value <= limit,
            {concat("the Param '", scalar->name, "' must be at ", is_lowest ? "least" : "most"), limit, "but is", value,
             "in this call. Set a value in its range."},
            place};
}

/// Gives each dimension whose stride is 0 one that steps over all those that have theirs.
void fill_strides(int dimensions, int64_t* fields) {
    const auto stride = [&](int d) -> int64_t& { return fields[field_offset(d, Field::Stride)]; };
    const auto reach = [&](int d) {
        return std::abs(stride(d)) * std::max<int64_t>(fields[field_offset(d, Field::Extent)], 1);
    };
    bool has_unit = false;
    for (int d = 0; d < dimensions; ++d) has_unit |= stride(d) == 1;
    for (int d = 0; d < dimensions; ++d) {
        if (stride(d) != 0) continue;
        int64_t step = 1;
        for (int other = 0; other < dimensions && (d > 0 || has_unit); ++other) step = std::max(step, reach(other));
        stride(d) = std::min<int64_t>(step, int64_t{INT32_MAX} + 1);
    }
}

}  // namespace

void set_constraint(const ParameterPtr& parameter, int place, const graph::Expr& value) {
    parameter->constraints.resize(parameter->is_buffer ? 3 * parameter->dimensions : 2);
    parameter->constraints[place] = replace_parameters(value, [&](const ParameterPtr& used) {
        return owns(used, parameter) ? ParameterPtr(new graph::Parameter, StandIn{used}) : used;
    });
    ++parameter->revision;
}

graph::Expr constraint_of(const ParameterPtr& parameter, int place) {
    if (parameter->constraints.empty()) return nullptr;
    // A buffer that is gone is in no pipeline, and so constrains nothing.
    bool is_gone = false;
    const graph::Expr value = replace_parameters(parameter->constraints[place], [&](const ParameterPtr& used) {
        const StandIn* stand_in = std::get_deleter<StandIn>(used);
        ParameterPtr original = stand_in ? stand_in->original.lock() : used;
        is_gone |= !original;
        return original;
    });
    return is_gone ? nullptr : value;
}

void add_constraining_parameters(std::vector<ParameterPtr>& parameters,
                                 const std::vector<PipelineRequirement>& requirements) {
    const auto add_those_of = [&](const std::vector<graph::Expr>& expressions) {
        for (const graph::Node* node : graph::post_order(expressions)) {
            if (!node->parameter) continue;
            if (std::count(parameters.begin(), parameters.end(), node->parameter) == 0) {
                parameters.push_back(node->parameter);
            }
        }
    };
    std::vector<graph::Expr> expressions;
    for (const PipelineRequirement& requirement : requirements) append_expressions(requirement, expressions);
    add_those_of(expressions);
    // The list grows meanwhile.
    for (size_t next = 0; next < parameters.size(); ++next) {
        const ParameterPtr parameter = parameters[next];
        for (int place = 0; place < static_cast<int>(parameter->constraints.size()); ++place)
            add_those_of({constraint_of(parameter, place)});
    }
}

Constraints::Constraints(const std::vector<ParameterPtr>& arguments, std::vector<PipelineRequirement> requirements)
    : requirements_(std::move(requirements)) {
    std::vector<graph::Expr> expressions;
    int first_slot = graph::kFirstArgumentSlot;
    for (const ParameterPtr& argument : arguments) {
        for (int place = 0; place < static_cast<int>(argument->constraints.size()); ++place) {
            const graph::Expr value = constraint_of(argument, place);
            if (value && argument->is_buffer) {
                shapes_.push_back({argument.get(), first_slot + 1 + place, place, value});
                expressions.push_back(value);
                if (const auto constant = graph::as_integer(value)) {
                    fixed_slots_.emplace_back(shapes_.back().slot, *constant);
                }
            } else if (value) {
                requirements_.push_back(limit_of(argument, place, Expr(value)));
            }
        }
        if (argument->host_alignment > 0) alignments_.push_back({argument.get(), first_slot, argument->host_alignment});
        first_slot += graph::slot_count(*argument);
    }
    for (const PipelineRequirement& requirement : requirements_) append_expressions(requirement, expressions);
    word_count_ = expressions.size();
    if (word_count_ > 0) expressions_ = std::make_unique<driver::HostExpressions>(expressions, arguments);
}

void Constraints::check(const int64_t* slots, SourceLocation where) const {
    for (const Alignment& wanted : alignments_) {
        if (slots[wanted.slot] % wanted.bytes == 0) continue;
        fail_call(where, "the address of '", wanted.buffer->name, "' must be a multiple of ", wanted.bytes,
                  " bytes. Pass aligned memory, or lower set_host_alignment.");
    }
    if (!expressions_) return;
    std::vector<int64_t> words(word_count_);
    expressions_->evaluate(slots, words.data());
    const int64_t* word = words.data();
    for (const Shape& shape : shapes_) {
        if (slots[shape.slot] == *word++) continue;
        const char* field = shape.place % 3 == 0 ? "min" : shape.place % 3 == 1 ? "extent" : "stride";
        fail_call(where, "the ", field, " of dimension ", shape.place / 3, " of '", shape.buffer->name,
                  "' is constrained to be ", word[-1], ", but is ", slots[shape.slot],
                  ". Pass such a buffer, or lift the constraint with set_", field, "(Expr()).");
    }
    for (const PipelineRequirement& requirement : requirements_) {
        const bool holds = *word++ != 0;
        std::string text;
        for (const detail::MessagePart& part : requirement.message) {
            if (part.value.defined()) ++word;
            if (holds) continue;
            if (!text.empty()) text += " ";
            text += part.value.defined() ? graph::to_string(graph::make(Op::Const, part.value.type(), {}, word[-1]))
                                         : part.text;
        }
        if (!holds) fail_call(where, text);
    }
}

void Constraints::lay_out(const graph::Parameter& buffer, int first_slot, int64_t* slots, bool evaluate) const {
    std::vector<int64_t> words(word_count_);
    const auto apply = [&](bool to_strides) {
        if (evaluate && expressions_) expressions_->evaluate(slots, words.data());
        for (int d = 0; d < buffer.dimensions; ++d) slots[first_slot + field_offset(d, Field::Stride)] = 0;
        for (size_t i = 0; i < shapes_.size(); ++i) {
            const Shape& shape = shapes_[i];
            if (shape.buffer != &buffer || (shape.place % 3 == 2) != to_strides) continue;
            if (evaluate) slots[shape.slot] = words[i];
            for (const auto& [slot, value] : fixed_slots_) {
                if (slot == shape.slot) slots[slot] = value;
            }
        }
        fill_strides(buffer.dimensions, slots + first_slot);
    };
    // Strides come second, because they are often written in terms of extents.
    apply(false);
    apply(true);
}

}  // namespace mh::api
