// Walking and rewriting expressions, each node once.
#pragma once

#include "ir/builder.hpp"
#include "support/id_map.hpp"

namespace mh::ir {

/// Calls `enter` on each node not yet seen, and goes on to its operands if that returns true.
template <typename Enter>
void visit(Expr e, IdSet& seen, const Enter& enter) {
    if (!seen.insert(e->id) || !enter(e)) return;
    for (Expr arg : e->args) visit(arg, seen, enter);
}

template <typename Enter>
void visit(Exprs roots, const Enter& enter) {
    IdSet seen;
    for (Expr root : roots) visit(root, seen, enter);
}

/// Answers whether expressions depend on any of some variables. What a loop carries depends on all that the loop does.
class Dependence {
public:
    Dependence() = default;
    explicit Dependence(Expr variable) { add(variable); }

    void add(Expr variable);
    bool operator()(Expr e);

private:
    uint64_t filter_ = 0;
    IdMap<bool> known_;
};

inline bool depends_on(Expr e, Expr variable) { return Dependence(variable)(e); }

/// Rebuilds expressions, and so folds them again, with some nodes replaced.
class Rewriter {
public:
    virtual ~Rewriter() = default;

    /// `from` must contain a variable.
    void replace(Expr from, Expr to);
    Expr operator()(Expr e);

protected:
    /// Makes the rewriter visit everything that reads memory.
    void visit_reads() { visits_reads_ = true; }
    void visit_all() {
        filter_ = ~uint64_t{0};
        visit_reads();
    }
    /// Gives the new form of `e`, whose operands became `args`.
    virtual Expr rebuild(Expr e, Exprs args);
    virtual bool renames_loops() const { return true; }

private:
    Expr rewrite_loop(LoopView loop);

    uint64_t filter_ = 0;
    bool visits_reads_ = false;
    IdMap<Expr> done_;
};

inline Expr substitute(Expr e, Expr variable, Expr value) {
    Rewriter rewriter;
    rewriter.replace(variable, value);
    return rewriter(e);
}

/// The range of a counter that runs over [begin, end).
inline Range counter_range(Expr begin, Expr end) {
    return {begin->range.lo, std::max(begin->range.lo, end->range.hi - 1)};
}

/// A loop's operands, with `carried` as (variable, initial, next) triples; gives each carried value's final state.
std::vector<Expr> make_loop(Expr counter, Expr begin, Expr end, const std::vector<Expr>& carried, Expr condition = {});

}  // namespace mh::ir
