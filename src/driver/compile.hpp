// The compiler, seen from outside: a pipeline and what is known of its arguments go in, something runnable comes out.
#pragma once

#include <memory>
#include <utility>

#include "graph/function.hpp"
#include "runtime/target.hpp"

namespace mh::driver {

/// Everything that compiled code assumes. Compilation reads nothing else of the arguments.
struct Variant {
    runtime::Target target;
    /// (slot, value) for the slots that are compile-time constants, such as unit strides and channel counts.
    std::vector<std::pair<int, int64_t>> known_slots;
    /// Some buffer spans 2 GiB or more.
    bool wide_offsets = false;
    /// An output is the very memory of an input, which Executable::can_run_in_place allowed.
    bool in_place = false;
};

/// The coordinates [min, max] of one dimension; empty if max < min.
struct Span {
    int64_t min, max;
};

/// One compiled variant. Every method may be called from many threads at once.
class Executable {
public:
    virtual ~Executable() = default;

    /// Whether each buffer holds all that the pipeline touches of it, and no coordinate overflows.
    virtual bool fits(const int64_t* slots) const = 0;
    /// For each of the pipeline's arguments, the region touched (nothing for scalars and unused buffers). It follows
    /// from the scalars and the buffers' shapes. An output's may exceed its buffer, as when an update scatters.
    /// Throws if a coordinate overflows.
    virtual std::vector<std::vector<Span>> required_regions(const int64_t* slots) const = 0;
    /// False if neither of those two depends on a slot.
    virtual bool checks(int /*slot*/) const { return true; }
    /// Whether a variant with `in_place` is right when these two arguments have one address, shape and element size.
    virtual bool can_run_in_place(int input, int output) const = 0;
    /// Gives a runtime::Status. The slots must fit, no output may be empty, and no output may overlap another buffer.
    virtual int run(const int64_t* slots) const = 0;
    /// The schedule, the loop nest, lane widths, slow paths and the compile time.
    virtual std::string explain() const = 0;
    /// The functions, each after its callees, with what was scheduled automatically. None if schedules are ignored.
    virtual std::vector<graph::Function> scheduled_functions() const { return {}; }
};

/// The host's where a pipeline has no directives for a device that needs them, and the default device for any.
runtime::Target resolve_target(const graph::Pipeline& pipeline, runtime::Target target);

/// Throws mh::Error for an illegal schedule or an unbounded read. It never changes the pipeline. Not for the oracle.
std::unique_ptr<Executable> compile(const graph::Pipeline& pipeline, const Variant& variant);

/// Expressions of the arguments alone, such as an output's size, prepared so that evaluating takes nanoseconds.
class HostExpressions {
public:
    HostExpressions(const std::vector<graph::Expr>& expressions, const std::vector<graph::ParameterPtr>& arguments);
    ~HostExpressions();
    /// Writes one word per expression. It reads only the slots that the expressions use.
    void evaluate(const int64_t* slots, int64_t* words) const;
    bool reads(int slot) const;

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace mh::driver
