#include "vir/partition.hpp"

#include <numeric>

#include "bounds/facts.hpp"
#include "ir/index.hpp"

namespace mh::vir {
namespace {

using ir::Expr;

constexpr int64_t kLongestPeriod = 24;
constexpr int kFewCopies = 3, kMostCopiedOperations = 1500;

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

    bounds::Facts simplify;
    simplify.assume_interior(variable, offsets, roots);
    Interior interior{writes, {}, {}, 1};
    rewrite(interior.writes, simplify);
    interior.begin = simplify.begin;
    interior.end = simplify.end;

    visit(roots_of(interior.writes), [&](Expr e) {
        const int64_t period =
            e->op == Op::Div || e->op == Op::Mod ? std::lcm<int64_t>(interior.period, period_of(e, variable)) : 0;
        if (period != 0 && period <= kLongestPeriod) interior.period = static_cast<int>(period);
        return (e->variables & variable->variables) != 0;
    });
    return interior;
}

Cover cover(const ir::Stmt& loop, const Interior& interior, int lanes, int most_lanes) {
    // Lanes for a whole number of periods take so many copies of the body.
    const int copies = std::lcm(lanes, interior.period) / lanes;
    int64_t operations = 0;
    if (copies > kFewCopies) visit(roots_of(interior.writes), [&](Expr e) { return ++operations, e->variables != 0; });
    int period = copies * lanes <= most_lanes && copies * operations <= kMostCopiedOperations ? interior.period : 1;
    lanes = std::lcm(lanes, period);
    if (loop.facts.most > 0 && loop.facts.most < lanes) lanes = static_cast<int>(loop.facts.most);
    if (lanes % period != 0) period = 1;

    const Expr first =
        min(round_up(interior.begin ? max(interior.begin, loop.begin) : loop.begin, period), max(loop.end, loop.begin));
    return {lanes, period, !interior.begin && is_const(loop.begin % period, 0) ? loop.begin : first,
            interior.end ? max(min(interior.end, loop.end), first) : loop.end};
}

}  // namespace mh::vir
