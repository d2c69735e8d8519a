// The algebra of coordinates.
#pragma once

#include "ir/builder.hpp"

namespace mh::ir {

/// A constant plus weighted terms of type kIndex: an Op::Sum while it is worked on.
struct Linear {
    struct Term {
        Expr atom;
        int64_t weight;
    };
    int64_t constant = 0;
    /// Sorted by id, with no zero weights.
    std::vector<Term> terms;

    explicit Linear(int64_t constant = 0) : constant(constant) {}
    explicit Linear(Expr e) { add(e, 1); }

    Linear& add(Expr e, int64_t weight);
    int64_t weight_of(Expr atom) const;
    Range range() const;
    Expr build(Builder& builder);
};

/// The constant term of an index.
inline int64_t constant_part(Expr e) { return e->op == Op::Sum || is_const(e) ? e->value : 0; }

/// A bound on an index that sees through min, max and division: min(x + 7, n) - x is at most 7.
Wide upper_bound(Expr e);
/// The same for the length of a window, however deep the clamps that only cut it short.
Wide window_bound(Expr e);
/// Whether a <= b is certain.
bool provably_at_most(Expr a, Expr b);

/// The folded form of an op whose first operand is an index, or null.
Expr fold_index(Op op, Exprs args);

/// The values of `variable` for which `e >= 0`: from `first` on, or up to `last`. Both are null if `e` is not a linear
/// function of the variable, or of its quotient by a constant.
struct Solution {
    Expr first, last;
};
Solution solve_non_negative(Expr e, Expr variable);

}  // namespace mh::ir
