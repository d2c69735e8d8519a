#include "lower/interior.hpp"

#include "bounds/facts.hpp"
#include "ir/index.hpp"

namespace mh::lower {

using ir::Expr;

Expr assume_no_borders(std::vector<ir::Write>& writes) {
    const std::vector<Expr> roots = roots_of(writes);
    // Of those that differ in a constant, only the least. Each is not negative in the interior.
    std::vector<Expr> slacks;
    const auto add = [&](Expr slack) {
        const auto known =
            std::find_if(slacks.begin(), slacks.end(), [&](Expr other) { return is_const(other - slack); });
        if (known == slacks.end()) return slacks.push_back(slack);
        if ((slack - *known)->value < 0) *known = slack;
    };
    bounds::Intervals counters;
    ir::Dependence is_unknown;
    visit(roots, [&](Expr e) {
        if (e->op == Op::Loop) {
            const ir::LoopView loop{e};
            for (size_t i = 0; i < loop.carried(); ++i) is_unknown.add(loop.variable(i));
            const bool is_counted =
                is_const(loop.condition()) && !loop.begin()->reads_memory && !loop.end()->reads_memory;
            if (!is_counted || is_unknown(loop.begin()) || is_unknown(loop.end())) is_unknown.add(loop.counter());
            counters.bind_counter(loop.counter(), loop.begin(), loop.end());
        }
        return true;
    });
    visit(roots, [&](Expr e) {
        if (e->op != Op::Wrap || e->type != ir::kIndex || e->variables == 0 || e->reads_memory || is_unknown(e))
            return true;
        add(e[0] - e[1]);
        add(e[1] + e[2] - 1 - e[0]);
        return true;
    });

    Expr condition = roots[0]->builder->boolean(true);
    bounds::Facts facts;
    for (const Expr slack : slacks) {
        const Expr holds = at_most(0, counters(slack).lo);
        if (is_const(holds, 0) || slack->variables == 0) continue;
        condition = condition & holds;
        facts.know(slack);
    }
    rewrite(writes, facts);
    return condition;
}

}  // namespace mh::lower
