#include "vir/partition.hpp"

#include <numeric>

#include "bounds/interval.hpp"
#include "ir/index.hpp"

namespace mh::vir {
namespace {

using ir::Expr;

constexpr int64_t kLongestPeriod = 24;

class Partitioner : public ir::Rewriter {
public:
    Partitioner(const std::vector<Expr>& roots, const std::vector<Expr>& offsets, Expr variable)
        : variable_(variable), moves_(variable) {
        replace(variable, variable);
        visit(roots, [&](Expr e) {
            if (e->op != Op::Loop) return e->reads_memory;
            const ir::LoopView loop{e};
            const Expr first = counters_(loop.begin()).lo;
            counters_.bind(loop.counter(), {first, max(first, counters_(loop.end()).hi - 1)});
            for (size_t i = 0; i < loop.carried(); ++i) carried_.add(loop.variable(i));
            return true;
        });
        visit(offsets, [&](Expr e) { return e->type == ir::kIndex && moves_(e) && (in_address_.insert(e->id), true); });
    }

    Interior interior;

private:
    // Restricts the interior to where each of these is not negative, if all can be solved.
    bool assume(std::initializer_list<Expr> facts) {
        std::vector<ir::Solution> solutions;
        for (Expr fact : facts) {
            solutions.push_back(solve_non_negative(fact, variable_));
            if (fact->reads_memory || carried_(fact) || (!solutions.back().first && !solutions.back().last))
                return false;
        }
        facts_.insert(facts_.end(), facts);
        for (const auto [first, last] : solutions) {
            if (first) interior.begin = interior.begin ? max(interior.begin, counters_(first).hi) : counters_(first).hi;
            if (last) interior.end = interior.end ? min(interior.end, counters_(last).lo + 1) : counters_(last).lo + 1;
        }
        return true;
    }

    bool is_implied(Expr slack) const {
        return std::any_of(facts_.begin(), facts_.end(), [&](Expr fact) { return provably_at_most(fact, slack); });
    }

    Expr rebuild(Expr old, ir::Exprs args) override {
        const Expr e = Rewriter::rebuild(old, args);
        if (e->op != old->op || e->args.size() < 2 || e[0]->type != ir::kIndex) return e;
        if (e->op == Op::Lt || e->op == Op::Le) {
            const Expr slack = e[1] - e[0] - (e->op == Op::Lt ? 1 : 0);
            return is_implied(slack)        ? e->builder->boolean(true)
                   : is_implied(-1 - slack) ? e->builder->boolean(false)
                                            : e;
        }
        if (!in_address_.find(old->id)) return e;
        if (e->op == Op::Wrap && !moves_(e[1]) && !moves_(e[2]) && assume({e[0] - e[1], e[1] + e[2] - 1 - e[0]}))
            return e[0];
        if ((e->op == Op::Min || e->op == Op::Max) && moves_(e[0]) != moves_(e[1])) {
            const Expr moving = e[moves_(e[0]) ? 0 : 1], limit = e[moves_(e[0]) ? 1 : 0];
            if (assume({e->op == Op::Min ? limit - moving : moving - limit})) return moving;
        }
        return e;
    }

    // Loops keep their variables, which the intervals know them by.
    bool renames_loops() const override { return false; }

    const Expr variable_;
    ir::Dependence moves_, carried_;
    bounds::Intervals counters_;
    IdSet in_address_;
    std::vector<Expr> facts_;
};

// 0 if the index is not made of the variable, constants and divisions by constants alone.
int64_t period_of(Expr e, Expr variable) {
    if (e == variable) return 1;
    if ((e->op == Op::Div || e->op == Op::Mod) && e->type == ir::kIndex && is_const(e[1]) &&
        e[1]->value <= kLongestPeriod) {
        const int64_t period = period_of(e[0], variable) * e[1]->value;
        return period <= kLongestPeriod ? period : 0;
    }
    int64_t period = e->op == Op::Sum ? 1 : 0;
    for (size_t i = 0; period != 0 && i < e->args.size(); ++i) period = std::lcm(period, period_of(e[i], variable));
    return period;
}

std::vector<Expr> roots_of(const std::vector<ir::Write>& writes) {
    std::vector<Expr> roots;
    for (const ir::Write& write : writes) roots.insert(roots.end(), {write.offset, write.value});
    return roots;
}

}  // namespace

Interior find_interior(const std::vector<ir::Write>& writes, Expr variable) {
    const std::vector<Expr> roots = roots_of(writes);
    std::vector<Expr> offsets;
    offsets.reserve(writes.size());
    for (const ir::Write& write : writes) offsets.push_back(write.offset);
    visit(roots, [&](Expr e) {
        if (e->op == Op::Load) offsets.push_back(e[1]);
        return e->reads_memory;
    });

    // Addresses go first, so that the comparisons of a constant border find the facts that decide them.
    Partitioner simplify(roots, offsets, variable);
    for (Expr offset : offsets) {
        if (!offset->reads_memory) simplify(offset);
    }
    std::vector<ir::Write> simplified = writes;
    for (ir::Write& write : simplified)
        write = {write.buffer, write.base, simplify(write.offset), simplify(write.value)};
    Interior interior = simplify.interior;
    interior.writes = std::move(simplified);

    visit(roots_of(interior.writes), [&](Expr e) {
        const int64_t period =
            e->op == Op::Div || e->op == Op::Mod ? std::lcm<int64_t>(interior.period, period_of(e, variable)) : 0;
        if (period != 0 && period <= kLongestPeriod) interior.period = static_cast<int>(period);
        return (e->variables & variable->variables) != 0;
    });
    return interior;
}

}  // namespace mh::vir
