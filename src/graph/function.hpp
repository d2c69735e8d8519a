// Functions over integer grids, and pipelines of them.
#pragma once

#include "graph/expr.hpp"
#include "graph/schedule.hpp"
#include "graph/statement.hpp"

namespace mh::graph {

/// `f(args) = values`, for every point of its pure variables and, in order, of its reduction domain.
struct Stage {
    /// int32. A dimension is pure where its entry is the bare Var `Function::args[d]`; in the first stage all are.
    /// A pure variable stands bare and in its own place in every read of the function by its own stage.
    std::vector<Expr> args;
    /// All are evaluated before any is stored.
    std::vector<Expr> values;
    std::shared_ptr<ReductionDomain> domain;
    /// Null, or a bool: the points where it is false are skipped.
    Expr predicate;
    /// A first stage that stores nothing: an output keeps what its buffer holds. Its values are constants.
    bool is_undefined = false;
    /// The same for some elements of a first stage that has a predicate.
    std::vector<int> undefined_values;
    /// Set for a function's only stage if outside code computes it, a region at a time. Its values are constants, and
    /// `reads` has two Calls or Reads for each input: the lowest and the highest corner that a point needs. The
    /// callback's words are the slots of a buffer for each of the function's values, and then of one for each input.
    std::shared_ptr<const runtime::Callback> external;
    std::vector<Expr> reads;
    /// Not empty for a function's only stage if it is a procedure. `reads` then has one Call of each of its targets:
    /// functions with a domain and one value, which nothing else calls, and which hold their definitions when it
    /// starts. Element i of the procedure's function is target i when it has ended, over that target's domain.
    std::vector<Statement> body;
    StageSchedule schedule;
    SourceLocation where;
    /// The first of these whose `condition` holds on a call takes this stage's place, before the compiler sees it. One
    /// with a `failure` ends the call instead.
    std::vector<Stage> specializations;
    Expr condition;
    std::shared_ptr<const std::string> failure;
};

struct Function {
    std::string name;
    std::vector<std::string> args;
    std::vector<Type> types;
    /// The pure definition, then the updates.
    std::vector<Stage> stages;
    /// Empty, or one range per dimension outside which the function is never called. This is how an Image is made:
    /// its dimensions are (channel, x, y), and each coordinate of each call is a constant inside the range, an Op::Wrap
    /// into the range, or a bare pure variable of a caller whose own range lies inside it.
    std::vector<Range> domain;
    FunctionSchedule schedule;
    std::vector<Wrapper> wrappers;
    /// `snapshot` made it, so its calls go through their wrappers already.
    bool is_snapshot = false;
    /// What its definition must have, unless empty or negative.
    std::vector<Type> required_types;
    int required_dimensions = -1;
    /// The buffers that hold its values when it is an output. They are made when first asked for.
    std::vector<ParameterPtr> output_buffers;
    /// It has been called by another function or compiled, so it takes no more updates.
    bool is_frozen = false;
    /// Grows with every directive, so that whoever compiled it can tell that the code is out of date.
    uint32_t revision = 0;
};

/// A function that is stored in buffer arguments, one per tuple element, all over the same region.
struct Output {
    FunctionPtr function;
    std::vector<ParameterPtr> buffers;
};

/// What gets compiled. At run time its arguments arrive as an array of 64-bit slots: first the thread count and the
/// address of its runtime::Call; then, for
/// each of `arguments` in order, a scalar's word, or a buffer's address (of the element at its mins) followed by the
/// min, extent and stride (in elements, of any sign) of each dimension.
struct Pipeline {
    std::vector<Output> outputs;
    /// Every parameter that the functions or their schedules use, and the outputs' buffers.
    std::vector<ParameterPtr> arguments;
    /// Schedule each function that has no directives automatically.
    bool auto_schedule = false;
};

constexpr int kThreadsSlot = 0;
constexpr int kCallSlot = 1;
constexpr int kFirstArgumentSlot = 2;
constexpr int kMaxDimensions = 16;
/// Every coordinate lies within this distance of zero, and no extent exceeds it; calls check that.
constexpr int64_t kMaxCoordinate = (int64_t{1} << 30) - 1;

inline int slot_count(const Parameter& parameter) { return parameter.is_buffer ? 1 + 3 * parameter.dimensions : 1; }
/// The place of a field, counted from its buffer's first slot.
constexpr int field_offset(int dimension, Field field) { return 1 + 3 * dimension + static_cast<int>(field); }

}  // namespace mh::graph
