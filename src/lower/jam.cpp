#include "lower/jam.hpp"

#include "ir/traverse.hpp"

namespace mh::lower {
namespace {

using ir::Expr;
using ir::LoopView;

// More would not stay in registers.
constexpr size_t kMostCarried = 30;

bool contains_any(Expr loop, const std::vector<Expr>& others) {
    bool found = false;
    visit(loop->args, [&](Expr e) {
        found |= std::find(others.begin(), others.end(), e) != others.end();
        return !found && e->reads_memory;
    });
    return found;
}

// Sets of outermost loops that always run to the same end, and need nothing of each other or of any other loop here.
std::vector<std::vector<Expr>> find_alike(const std::vector<Expr>& values) {
    std::vector<Expr> loops;
    visit(values, [&](Expr e) {
        if (e->op == Op::Loop) loops.push_back(e);
        return e->op != Op::Loop && e->reads_memory;
    });
    std::vector<std::vector<Expr>> sets;
    if (loops.size() < 2) return sets;
    for (Expr e : loops) {
        const LoopView loop{e};
        if (!is_const(loop.condition(), 1) || loop.observed() < loop.carried() || contains_any(e, loops)) continue;
        const auto set = std::find_if(sets.begin(), sets.end(), [&](const std::vector<Expr>& known) {
            const LoopView first{known[0]};
            return first.begin() == loop.begin() && first.end() == loop.end() &&
                   (known.size() + 1) * loop.carried() <= kMostCarried;
        });
        set == sets.end() ? sets.push_back({e}) : set->push_back(e);
    }
    return sets;
}

}  // namespace

void jam_loops(std::vector<Expr>& values) {
    ir::Rewriter merged;
    bool changed = false;
    for (const std::vector<Expr>& set : find_alike(values)) {
        if (set.size() < 2) continue;
        const LoopView first{set[0]};
        // New variables, since a loop that is also the start of an outer one's value lives on with the old.
        const auto fresh = [](Expr old) { return old->builder->variable(old->type, old->range, "jammed"); };
        const Expr counter = fresh(first.counter());
        std::vector<Expr> nexts, carried;
        for (Expr e : set) {
            const LoopView loop{e};
            ir::Rewriter renamed;
            renamed.replace(loop.counter(), counter);
            for (size_t i = 0; i < loop.carried(); ++i) renamed.replace(loop.variable(i), fresh(loop.variable(i)));
            for (size_t i = 0; i < loop.carried(); ++i) {
                nexts.push_back(renamed(loop.next(i)));
                carried.insert(carried.end(), {renamed(loop.variable(i)), loop.initial(i), {}});
            }
        }
        jam_loops(nexts);
        for (size_t i = 0; i < nexts.size(); ++i) carried[3 * i + 2] = nexts[i];
        const std::vector<Expr> results = make_loop(counter, first.begin(), first.end(), carried);
        auto result = results.begin();
        for (Expr e : set) {
            for (size_t i = 0; i < LoopView{e}.carried(); ++i, ++result)
                merged.replace(
                    e->builder->source(Op::Result, (*result)->type, {e}, static_cast<int64_t>(i), (*result)->range),
                    *result);
        }
        changed = true;
    }
    for (size_t i = 0; changed && i < values.size(); ++i) values[i] = merged(values[i]);
}

}  // namespace mh::lower
