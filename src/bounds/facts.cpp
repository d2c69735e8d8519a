#include "bounds/facts.hpp"

#include "ir/index.hpp"

namespace mh::bounds {

namespace {

// Arithmetic that means the same as an index. The depth keeps the search short.
bool never_wraps(Expr e, int depth = 6) {
    if (e->type == ir::kIndex || is_const(e) || e->op == Op::Load || e->op == Op::Call) return true;
    if (e->op == Op::Cast && !e->wraps && e[0]->type.is_float()) return true;
    return depth > 0 && !e->wraps &&
           std::all_of(e->args.begin(), e->args.end(), [&](Expr arg) { return never_wraps(arg, depth - 1); });
}

}  // namespace

void Facts::know(Expr variable, Expr first, Expr limit) {
    replace(variable, variable);
    facts_.insert(facts_.end(), {variable - first, limit - 1 - variable});
}

void Facts::know(Expr non_negative) {
    replace(non_negative, non_negative);
    facts_.push_back(non_negative);
}

void Facts::assume_interior(Expr variable, const std::vector<Expr>& indices, const std::vector<Expr>& roots) {
    replace(variable, variable);
    moves_.add(variable_ = variable);
    if (elsewhere) visit_all();
    visit(roots, [&](Expr e) {
        if (e->op != Op::Loop) return e->reads_memory;
        const ir::LoopView loop{e};
        for (size_t i = 0; i < loop.carried(); ++i) inner_.add(loop.variable(i));
        // A long search would leave no interior, and is better tested as it goes.
        const Expr span = loop.end() - loop.begin();
        // A copy, which forgets its answers, since more variables are to come.
        ir::Dependence varies = inner_;
        varies.add(variable);
        if (span->reads_memory || varies(span) || varies(loop.begin()) || !is_const(loop.condition())) {
            if (!is_const(span) || span->value > 64 || loop.begin()->variables != 0 || loop.begin()->reads_memory)
                inner_.add(loop.counter());
        }
        counters_.bind_counter(loop.counter(), loop.begin(), loop.end());
        return true;
    });
    visit(indices, [&](Expr e) {
        return e->type == ir::kIndex && (moves_(e) || (elsewhere && e->op == Op::Wrap && e->variables != 0)) &&
               (in_address_.insert(e->id), true);
    });
    // Addresses go first, so that the comparisons of a constant border find the facts that decide them.
    for (Expr index : indices) {
        if (!index->reads_memory) (*this)(index);
    }
}

// Restricts the interior to where each of these is not negative, if all can be solved.
bool Facts::assume(std::initializer_list<Expr> facts) {
    std::vector<ir::Solution> solutions;
    std::vector<Expr> conditions;
    for (Expr fact : facts) {
        if (is_implied(fact)) continue;
        if (elsewhere && !moves_(fact)) {
            if (fact->reads_memory || inner_(fact) || !counters_(fact).is_point()) return false;
            conditions.push_back(at_most(0, fact));
            continue;
        }
        solutions.push_back(solve_non_negative(fact, variable_));
        if (fact->reads_memory || inner_(fact) || (!solutions.back().first && !solutions.back().last)) return false;
    }
    facts_.insert(facts_.end(), facts);
    for (Expr condition : conditions) elsewhere = elsewhere & condition;
    for (const auto [first, last] : solutions) {
        if (first) begin = begin ? max(begin, counters_(first).hi) : counters_(first).hi;
        if (last) end = end ? min(end, counters_(last).lo + 1) : counters_(last).lo + 1;
    }
    return true;
}

bool Facts::is_implied(Expr slack) const {
    return slack->range.lo >= 0 || std::any_of(facts_.begin(), facts_.end(), [&](Expr fact) {
               return (fact->variables & slack->variables) != 0 && ir::Linear(slack).add(fact, -1).range().lo >= 0;
           });
}

Expr Facts::rebuild(Expr old, ir::Exprs args) {
    const Expr e = Rewriter::rebuild(old, args);
    if (e->op != old->op || e->args.size() < 2) return e;
    const bool compares = e->op == Op::Lt || e->op == Op::Le;
    if (e[0]->type != ir::kIndex && !(compares && e[0]->type == Int(32) && never_wraps(e))) return e;
    if (compares) {
        const Expr slack = index_.slack_of(e);
        return is_implied(slack) ? e->builder->boolean(true) : is_implied(-1 - slack) ? e->builder->boolean(false) : e;
    }
    const bool may_assume = in_address_.find(old->id) != nullptr;
    if (e->op == Op::Wrap) {
        const Expr before = e[0] - e[1], after = e[1] + e[2] - 1 - e[0];
        const bool inside = may_assume && !moves_(e[1]) && !moves_(e[2]) ? assume({before, after})
                                                                         : is_implied(before) && is_implied(after);
        return inside ? e[0] : e;
    }
    if (may_assume && (e->op == Op::Min || e->op == Op::Max) && moves_(e[0]) != moves_(e[1])) {
        const Expr moving = e[moves_(e[0]) ? 0 : 1], limit = e[moves_(e[0]) ? 1 : 0];
        if (assume({e->op == Op::Min ? limit - moving : moving - limit})) return moving;
    }
    return e;
}

}  // namespace mh::bounds
