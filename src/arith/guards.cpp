#include "arith/guards.hpp"

#include <map>

#include "ir/traverse.hpp"

namespace mh::arith {
namespace {

using ir::Expr;

// Operations that pay for a branch that may be mispredicted, and for one that goes the same way along a row.
constexpr int64_t kWorthAnyBranch = 14, kWorthSteadyBranch = 5;
// Each branch costs compile time for all those around it, so deeper choices share the innermost.
constexpr int kDeepestBranch = 64;

int64_t cost_of(Expr e) {
    if (e->args.size() == 0 || (e->variables == 0 && !e->reads_memory)) return 0;
    if (e->op == Op::Loop) return 100;
    if (e->op == Op::Load) return e[1]->reads_memory ? 12 : 1;
    if (e->op == Op::Div || e->op == Op::Mod || e->op == Op::Sqrt) return 6;
    return e->type == ir::kIndex || (e->op == Op::Cast && e->type.is_float() == e[0]->type.is_float()) ? 0 : 1;
}

// The condition under which an op looks at an operand, and whether that is when it holds; null if it always does.
std::pair<Expr, bool> need_of(Expr e, size_t operand) {
    if (e->op == Op::Select && operand > 0) return {e[0], operand == 1};
    if (e->type.is_bool() && (e->op == Op::And || e->op == Op::Or) && operand == 1) return {e[0], e->op == Op::And};
    return {};
}

// A Loop's bounds and initial values, which come before its variables exist.
bool is_evaluated_once(size_t operand) {
    constexpr size_t kHeader = ir::LoopView::kHeader;
    return operand < kHeader ? operand == 1 || operand == 2 : (operand - kHeader) % 3 == 1;
}

// Every node belongs to the innermost region that holds all its uses.
class Guarder : public ir::Rewriter {
public:
    Guarder(const std::vector<Expr>& nodes, const std::vector<Expr>& roots, Expr lane,
            const std::vector<int>& unguarded)
        : regions_(1) {
        visit_all();
        if (lane) varies_.add(lane);
        for (Expr root : roots) home_[root->id] = 0;
        for (auto e = nodes.rbegin(); e != nodes.rend(); ++e) place_operands(*e);
        for (size_t r = regions_.size(); r-- > 1;) regions_[regions_[r].parent].cost += regions_[r].cost;
        for (Region& region : regions_) {
            const bool steady = region.condition && !region.condition->reads_memory && !varies_(region.condition);
            region.is_guarded = region.condition && region.cost - 2 * std::max<int64_t>(region.arms - 1, 0) >=
                                                        (steady ? kWorthSteadyBranch : kWorthAnyBranch);
        }
        for (const int r : unguarded) regions_[r].is_guarded = false;
        for (Expr e : nodes) note_crossings(e);
    }

    /// The regions that turned out to need their own results: one condition may be tested twice, the second arm
    /// needing what the first test chose. Nothing that was rewritten may be used if there are any.
    std::vector<int> circular;

    bool has_guards() const {
        return std::any_of(regions_.begin(), regions_.end(), [](const Region& region) { return region.is_guarded; });
    }

private:
    struct Region {
        int parent = 0, depth = 0;
        // Null for the root and for a loop's body.
        Expr condition;
        bool holds = false, is_guarded = false;
        int64_t cost = 0;
        // Its nodes that are used from outside, and the outside nodes that it uses.
        std::vector<Expr> exports, shared;
        Expr guard;
        bool is_started = false;
        // How many ops choose its values. Each has to be moved in and out of the branch.
        int64_t arms = 0;
    };

    int child(int parent, Expr key, Expr condition, bool holds) {
        const auto [found, is_new] =
            children_.try_emplace({parent, 2 * key->id + (holds ? 1 : 0)}, static_cast<int>(regions_.size()));
        if (is_new) regions_.push_back({parent, regions_[parent].depth + 1, condition, holds, false, 0, {}, {}, {}});
        return found->second;
    }

    int region_of_use(Expr e, size_t operand) {
        const int home = home_[e->id];
        if (e->op == Op::Loop) return is_evaluated_once(operand) ? home : child(home, e, {}, false);
        const auto [condition, holds] = need_of(e, operand);
        return condition && regions_[home].depth < kDeepestBranch ? child(home, condition, condition, holds) : home;
    }

    void place_operands(Expr e) {
        regions_[home_[e->id]].cost += cost_of(e);
        for (size_t i = 0; i < e->args.size(); ++i) {
            int a = region_of_use(e, i), b = home_.find(e[i]->id) ? home_[e[i]->id] : a;
            if (a != home_[e->id] && e->op == Op::Select) ++regions_[a].arms;
            while (a != b) regions_[a].depth > regions_[b].depth ? a = regions_[a].parent : b = regions_[b].parent;
            home_[e[i]->id] = a;
        }
    }

    static void add(std::vector<Expr>& list, Expr e) {
        if (std::find(list.begin(), list.end(), e) == list.end()) list.push_back(e);
    }

    void note_crossings(Expr e) {
        for (size_t i = 0; i < e->args.size(); ++i) {
            const Expr operand = e[i];
            if (operand->args.size() == 0) continue;
            const int home = home_[operand->id];
            int use = region_of_use(e, i);
            if (use == home && use != home_[e->id]) add(regions_[use].exports, operand);
            // Were it first computed inside a guard, it would have to be computed again after. The outermost guard
            // within the same loop is the one that asks for it.
            int outermost = -1;
            for (; use != home; use = regions_[use].parent) outermost = regions_[use].is_guarded ? use : outermost;
            const bool is_cheap = operand->type == ir::kIndex || (operand->op == Op::Load && cost_of(operand) == 1);
            if (outermost >= 0 && (!is_cheap || operand->op == Op::Result) && operand->op != Op::Loop)
                add(regions_[outermost].shared, operand);
        }
    }

    // Lanes that an enclosing condition has ruled out should not keep an arm alive.
    Expr full_condition(int r) {
        const Region& region = regions_[r];
        const Expr own = region.holds ? (*this)(region.condition) : invert((*this)(region.condition));
        const Region& outer = regions_[region.parent];
        return outer.is_guarded && varies_(outer.condition) && varies_(region.condition)
                   ? full_condition(region.parent) & own
                   : own;
    }

    Expr result_for(int r, Expr operand) {
        if (!regions_[r].guard) {
            if (std::exchange(regions_[r].is_started, true)) {
                circular.push_back(r);
                return operand;
            }
            std::vector<Expr> args{full_condition(r)};
            for (const std::vector<Expr>* list : {&regions_[r].exports, &regions_[r].shared}) {
                for (Expr e : *list) args.push_back((*this)(e));
            }
            regions_[r].guard =
                operand->builder->opaque(Op::Guard, ir::kIndex, args, static_cast<int64_t>(regions_[r].exports.size()));
        }
        const std::vector<Expr>& exports = regions_[r].exports;
        return operand->builder->source(Op::Result, operand->type, {regions_[r].guard},
                                        std::find(exports.begin(), exports.end(), operand) - exports.begin(),
                                        operand->range);
    }

    Expr rebuild(Expr e, ir::Exprs rewritten) override {
        std::vector<Expr> args(rewritten.begin(), rewritten.end());
        for (size_t i = 1; i < args.size() && need_of(e, i).first; ++i) {
            const int r = region_of_use(e, i);
            if (r == home_[e->id]) break;
            if (regions_[r].is_guarded && home_[e[i]->id] == r && e[i]->args.size() > 0) args[i] = result_for(r, e[i]);
        }
        return Rewriter::rebuild(e, args);
    }

    bool renames_loops() const override { return false; }

    std::vector<Region> regions_;
    std::map<std::pair<int, uint32_t>, int> children_;
    IdMap<int> home_;
    ir::Dependence varies_;
};

}  // namespace

void add_guards(std::vector<ir::Write>& writes, Expr lane) {
    const std::vector<Expr> roots = roots_of(writes);
    std::vector<Expr> nodes;
    bool chooses = false, calls_back = false;
    visit(roots, [&](Expr e) {
        nodes.push_back(e);
        chooses |= need_of(e, 1).first && e->type != ir::kIndex && (e->variables != 0 || e->reads_memory);
        calls_back |= e->op == Op::Extern;
        return true;
    });
    // Both arms of a select make their callbacks.
    if (!chooses || calls_back) return;
    std::sort(nodes.begin(), nodes.end(), [](Expr a, Expr b) { return a->id < b->id; });
    constexpr int kMostAttempts = 4;
    std::vector<int> unguarded;
    for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
        Guarder guard(nodes, roots, lane, unguarded);
        if (!guard.has_guards()) return;
        std::vector<ir::Write> guarded_writes = writes;
        rewrite(guarded_writes, guard);
        if (guard.circular.empty()) return writes.swap(guarded_writes);
        unguarded.insert(unguarded.end(), guard.circular.begin(), guard.circular.end());
    }
}

Expr guarded(Expr condition, Expr value) {
    if (is_const(condition)) return value;
    ir::Builder& builder = *value->builder;
    return builder.source(Op::Result, value->type, {builder.opaque(Op::Guard, ir::kIndex, {condition, value}, 1)}, 0,
                          value->range);
}

}  // namespace mh::arith
