// What the user requires of the arguments of every call: ranges of scalars, shapes of buffers, and other conditions.
#pragma once

#include "driver/compile.hpp"
#include "minihalide/pipeline.hpp"

namespace mh::aot {
struct Entry;
}

namespace mh::api {

/// The places among a parameter's constraints: of a scalar's limits, and of a buffer's fields.
constexpr int kLowest = 0, kHighest = 1;
constexpr int place_of(int dimension, graph::Field field) { return graph::field_offset(dimension, field) - 1; }

/// Sets and reads one constraint, which depends on arguments alone. Null stands for none.
void set_constraint(const graph::ParameterPtr& parameter, int place, const graph::Expr& value);
graph::Expr constraint_of(const graph::ParameterPtr& parameter, int place);

/// A bool that depends on arguments alone, and what to say if it is false.
struct PipelineRequirement {
    Expr condition;
    std::vector<detail::MessagePart> message;
    /// kLowest or kHighest, if it is the limit of a scalar.
    int limit = -1;
};

/// Appends the parameters that are used only by the requirements or by the constraints of those in the list.
void add_constraining_parameters(std::vector<graph::ParameterPtr>& parameters,
                                 const std::vector<PipelineRequirement>& requirements);

/// The constraints of a pipeline's arguments as they are now, prepared for checking.
class Constraints {
public:
    Constraints(const std::vector<graph::ParameterPtr>& arguments, std::vector<PipelineRequirement> requirements);

    /// (slot, value) for those that are constants.
    const std::vector<std::pair<int, int64_t>>& fixed_slots() const { return fixed_slots_; }
    /// Throws a RuntimeError for the first that a call breaks.
    void check(const int64_t* slots, SourceLocation where) const;
    /// Gives the buffer at `first_slot` the min and extents that its constraints ask for, and strides that keep its
    /// elements apart. Without `evaluate`, only the constants count.
    void lay_out(const graph::Parameter& buffer, int first_slot, int64_t* slots, bool evaluate) const;

private:
    friend struct aot::Entry;
    /// A slot, the field that it holds, and what that must be.
    struct Shape {
        const graph::Parameter* buffer;
        int slot, place;
        graph::Expr value;
    };
    struct Alignment {
        const graph::Parameter* buffer;
        int slot, bytes;
    };

    std::vector<Shape> shapes_;
    std::vector<Alignment> alignments_;
    std::vector<PipelineRequirement> requirements_;
    std::vector<std::pair<int, int64_t>> fixed_slots_;
    /// A word for each shape, and then for each requirement one and those of its message.
    std::unique_ptr<driver::HostExpressions> expressions_;
    size_t word_count_ = 0;
};

}  // namespace mh::api
