#include "lower/cases.hpp"

#include "bounds/facts.hpp"
#include "ir/index.hpp"
#include "lower/margins.hpp"

namespace mh::lower {
namespace {

using ir::Block;
using ir::Expr;
using ir::Stmt;

constexpr size_t kMostCandidates = 6;
// The first splits may repeat some of the reads; the others must share them out.
constexpr int kFreeSplits = 3, kMostSplits = 64;

bool is_connective(Expr e) { return e->type.is_bool() && (e->op == Op::And || e->op == Op::Or || e->op == Op::Xor); }

// Rewrites with one condition known.
class Decided : public ir::Rewriter {
public:
    Decided(Expr condition, bool holds) : condition_(condition), value_(condition->builder->boolean(holds)) {
        visit_all();
        replace(condition, value_);
    }

private:
    // A condition on the arguments alone has no variable to be found by.
    Expr rebuild(Expr old, ir::Exprs rewritten) override {
        std::vector<Expr> args(rewritten.begin(), rewritten.end());
        for (Expr& arg : args) {
            if (arg == condition_) arg = value_;
        }
        return Rewriter::rebuild(old, args);
    }

    const Expr condition_, value_;
};

class Separator {
public:
    void add(Stmt loop, Block& out) {
        for (Expr condition : splits_ < kMostSplits ? candidates(loop) : std::vector<Expr>()) {
            if (pays(loop, condition) && split(loop, condition, out)) return;
        }
        out.push_back(std::move(loop));
    }

private:
    static std::vector<Expr> values_of(const Stmt& loop) {
        std::vector<Expr> values;
        for (const ir::Write& write : loop.body.back().writes) values.push_back(write.value);
        return values;
    }

    static void add_parts(Expr condition, ir::Dependence& moves, std::vector<Expr>& found) {
        if (found.size() == kMostCandidates || is_const(condition)) return;
        if (is_connective(condition) && moves(condition)) {
            for (Expr part : condition->args) add_parts(part, moves, found);
            return;
        }
        const bool is_bound = (condition->op == Op::Lt || condition->op == Op::Le) && condition[0]->type == ir::kIndex;
        if (!condition->reads_memory && (is_bound || !moves(condition)) &&
            std::count(found.begin(), found.end(), condition) == 0)
            found.push_back(condition);
    }

    static std::vector<Expr> candidates(const Stmt& loop) {
        std::vector<Expr> found;
        ir::Dependence moves(loop.variable);
        visit(values_of(loop), [&](Expr e) {
            if (!e->reads_memory || e->op == Op::Loop) return false;
            if (e->op == Op::Select && (e[1]->reads_memory || e[2]->reads_memory)) add_parts(e[0], moves, found);
            return true;
        });
        return found;
    }

    // 1 or 0 if the condition decides this test, else -1.
    static int decision(Expr test, Expr condition, bool holds, int depth = 8) {
        if (test == condition) return holds ? 1 : 0;
        if (depth == 0 || !is_connective(test) || test->op == Op::Xor) return -1;
        const int deciding = test->op == Op::Or ? 1 : 0;
        const bool decided = decision(test[0], condition, holds, depth - 1) == deciding ||
                             decision(test[1], condition, holds, depth - 1) == deciding;
        return decided ? deciding : -1;
    }

    static void find_loads(Expr e, Expr condition, bool holds, ir::Dependence& moves, IdSet& seen,
                           std::vector<Expr>& loads) {
        visit(e, seen, [&](Expr node) {
            if (!node->reads_memory || !moves(node)) return false;
            if (node->op == Op::Load) loads.push_back(node);
            const int chosen = node->op == Op::Select ? decision(node[0], condition, holds) : -1;
            if (chosen >= 0) find_loads(node[2 - chosen], condition, holds, moves, seen, loads);
            return chosen < 0;
        });
    }

    bool pays(const Stmt& loop, Expr condition) const {
        ir::Dependence moves(loop.variable);
        IdSet seen[2];
        std::vector<Expr> loads[2];
        for (int holds = 0; holds < 2; ++holds) {
            for (Expr value : values_of(loop))
                find_loads(value, condition, holds == 1, moves, seen[holds], loads[holds]);
        }
        const auto shared = static_cast<size_t>(
            std::count_if(loads[0].begin(), loads[0].end(), [&](Expr load) { return seen[1].find(load->id); }));
        const size_t first = loads[0].size() - shared, second = loads[1].size() - shared;
        // A branch inside the loop serves well enough to skip reads, but not to choose between them.
        if (first + second == 0 || (!moves(condition) && (first == 0 || second == 0))) return false;
        return shared == 0 || (splits_ < kFreeSplits && shared <= first + second);
    }

    static Stmt decided(Stmt loop, Expr condition, bool holds, Expr slack) {
        Decided decide(condition, holds);
        bounds::Facts facts;
        if (slack) facts.know(holds ? slack : -1 - slack);
        for (ir::Write& write : loop.body.back().writes) write.value = facts(decide(write.value));
        return loop;
    }

    bool split(const Stmt& loop, Expr condition, Block& out) {
        if (!depends_on(condition, loop.variable)) {
            ++splits_;
            for (const bool holds : {true, false}) {
                Block body;
                add(decided(loop, condition, holds, {}), body);
                append_if(out, holds ? condition : invert(condition), std::move(body));
            }
            return true;
        }
        const Expr slack = ir::Coordinates().slack_of(condition);
        const auto [first, last] = solve_non_negative(slack, loop.variable);
        if (!first && !last) return false;
        ++splits_;
        Stmt left = decided(loop, condition, !first, slack),
             right = decided(loop, condition, static_cast<bool>(first), slack);
        left.end = right.begin = clamp(first ? first : last + 1, loop.begin, loop.end);
        left.end = min(left.end, loop.end);
        left.facts.padding = 0;
        add(std::move(left), out);
        add(std::move(right), out);
        return true;
    }

    int splits_ = 0;
};

}  // namespace

void separate_cases(Block& block) {
    Block result;
    for (Stmt& stmt : block) {
        // A condition on a running sum would pass for one that is the same all along the loop.
        const auto adds = [](const Stmt& inner) { return inner.kind == Stmt::Assign; };
        if (stmt.kind == Stmt::Vector && std::none_of(stmt.body.begin(), stmt.body.end(), adds)) {
            for (Stmt& part : separate_margins(std::move(stmt))) Separator().add(std::move(part), result);
        } else {
            separate_cases(stmt.body);
            result.push_back(std::move(stmt));
        }
    }
    block = std::move(result);
}

}  // namespace mh::lower
