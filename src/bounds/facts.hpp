// Dropping the clamps, borders and comparisons that some facts decide.
#pragma once

#include "bounds/interval.hpp"
#include "ir/coordinates.hpp"

namespace mh::bounds {

/// Rewrites what depends on the variables that it has been told about.
class Facts : public ir::Rewriter {
public:
    /// The variable lies in [begin, end).
    void know(Expr variable, Expr begin, Expr end);

    /// This index is not negative.
    void know(Expr non_negative);

    /// From now on, takes the clamps and borders within these indices to have no effect along `variable`, and notes
    /// for which of its values that is so. `roots` hold all the loops that the indices may be in.
    void assume_interior(Expr variable, const std::vector<Expr>& indices, const std::vector<Expr>& roots);
    /// The interior cannot depend on this variable, which is bound inside the loop.
    void exclude(Expr variable) { inner_.add(variable); }

    /// The interior so far; null where it has no limit.
    Expr begin, end;
    /// If set, borders that the variable does not move are assumed away too, and this gathers the condition for that.
    Expr elsewhere;

private:
    Expr rebuild(Expr old, ir::Exprs args) override;
    // The intervals know the loops by their variables.
    bool renames_loops() const override { return false; }
    bool is_implied(Expr slack) const;
    bool assume(std::initializer_list<Expr> facts);

    /// Indices that are not negative.
    std::vector<Expr> facts_;
    Expr variable_;
    ir::Dependence moves_, inner_;
    Intervals counters_;
    IdSet in_address_;
    ir::Coordinates index_;
};

}  // namespace mh::bounds
