// Symbolic bounds on expressions.
#pragma once

#include "ir/pipeline.hpp"
#include "ir/traverse.hpp"

namespace mh::bounds {

using ir::Box;
using ir::Expr;
using ir::Interval;

Interval hull(const Interval& a, const Interval& b);
/// Grows `box` to hold `other`.
void include(Box& box, const Box& other);

/// Bounds on Op::Wrap of the indices `x` into [first, first + extent).
Interval wrapped(const Interval& x, Border border, Expr first, Expr extent);

/// Bounds expressions while some variables range over intervals; any other variable stands for itself.
///
/// Wider intervals for the variables never give narrower bounds. Storage that is sized at an outer loop therefore holds
/// whatever is computed at an inner one.
class Intervals {
public:
    void bind(Expr variable, const Interval& interval);
    /// The counter of a loop over [begin, end), which may themselves range over intervals.
    void bind_counter(Expr counter, Expr begin, Expr end);
    /// The variable may take any value in its constant range.
    void bind_unknown(Expr variable) { varies_.add(variable); }
    /// Of an integer, as indices. They never read memory.
    Interval operator()(Expr e);

private:
    /// Holds while `valid` does, which excludes overflow and NaN. All null if nothing is known.
    struct Reals {
        Expr lo, hi, valid;
    };

    bool is_point(Expr e) { return !e->reads_memory && !varies_(e); }
    Interval of_integer(Expr e);
    Interval of_arithmetic(Expr e);
    Interval of_conversion(Expr e);
    Reals reals(Expr e);
    Reals of_real(Expr e);

    ir::Dependence varies_;
    IdMap<Interval> integers_;
    IdMap<Reals> reals_;
};

}  // namespace mh::bounds
