#include "ir/prune.hpp"

#include "ir/traverse.hpp"

namespace mh::ir {
namespace {

class Pruner : public Rewriter {
public:
    Pruner() { visit_reads(); }

    void mark(Expr e) {
        if (!seen_.insert(e->id)) return;
        if (const auto* carried = carried_.find(e->id)) {
            const auto [loop, i] = *carried;
            mark(LoopView{loop}.initial(i));
            return mark(LoopView{loop}.next(i));
        }
        if (e->op == Op::Loop) {
            const LoopView loop{e};
            for (size_t i = 0; i < loop.carried(); ++i) carried_[loop.variable(i)->id] = {e, i};
            for (Expr part : {loop.begin(), loop.end(), loop.condition()}) mark(part);
            return;
        }
        for (Expr arg : e->args) mark(arg);
        if (e->op != Op::Result) return;
        observed_.insert(LoopView{e[0]}.variable(e->value)->id);
        mark(LoopView{e[0]}.variable(e->value));
    }

private:
    bool renames_loops() const override { return false; }

    Expr rebuild(Expr e, Exprs args) override {
        if (e->op == Op::Result) {
            const LoopView pruned{args[0]};
            size_t i = 0;
            while (i < pruned.carried() && pruned.variable(i) != LoopView{e[0]}.variable(e->value)) ++i;
            // Only something that is itself being dropped uses a value that has been.
            return i == pruned.carried()
                       ? e
                       : e->builder->source(Op::Result, e->type, args, static_cast<int64_t>(i), e->range);
        }
        if (e->op != Op::Loop) return Rewriter::rebuild(e, args);
        std::vector<Expr> kept(args.begin(), args.begin() + LoopView::kHeader);
        int64_t observed = 0;
        for (const bool wants_observed : {true, false}) {
            for (size_t at = LoopView::kHeader; at < args.size(); at += 3) {
                if (!seen_.find(args[at]->id) || (observed_.find(args[at]->id) != nullptr) != wants_observed) continue;
                kept.insert(kept.end(), args.begin() + at, args.begin() + at + 3);
                observed += wants_observed ? 1 : 0;
            }
        }
        return e->builder->opaque(Op::Loop, kIndex, kept, observed);
    }

    IdSet seen_, observed_;
    IdMap<std::pair<Expr, size_t>> carried_;
};

}  // namespace

void prune_loops(std::vector<Expr*> roots) {
    Pruner prune;
    for (const Expr* root : roots) prune.mark(*root);
    for (Expr* root : roots) *root = prune(*root);
}

}  // namespace mh::ir
