#include "ir/traverse.hpp"

namespace mh::ir {

void Dependence::add(Expr variable) {
    filter_ |= variable->variables;
    known_[variable->id] = true;
}

bool Dependence::operator()(Expr e) {
    if ((e->variables & filter_) == 0) return false;
    if (const bool* known = known_.find(e->id)) return *known;
    const bool depends = std::any_of(e->args.begin(), e->args.end(), [&](Expr arg) { return (*this)(arg); });
    return known_[e->id] = depends;
}

void Rewriter::replace(Expr from, Expr to) {
    filter_ |= from->variables;
    done_[from->id] = to;
}

Expr Rewriter::rebuild(Expr e, Exprs args) {
    return std::equal(args.begin(), args.end(), e->args.begin()) ? e : e->builder->remake(e, args);
}

// Each copy of a loop binds variables of its own, so that one copy may end up inside another.
Expr Rewriter::rewrite_loop(LoopView loop) {
    Builder& builder = *loop.loop->builder;
    const Expr begin = (*this)(loop.begin()), end = (*this)(loop.end());
    replace(loop.counter(), builder.variable(kIndex, counter_range(begin, end), builder.name_of(loop.counter())));
    for (size_t i = 0; i < loop.carried(); ++i) {
        const Expr old = loop.variable(i);
        replace(old, builder.variable(old->type, old->range, builder.name_of(old)));
    }
    std::vector<Expr> args;
    for (Expr arg : loop.loop->args) args.push_back((*this)(arg));
    return builder.remake(loop.loop, args);
}

Expr Rewriter::operator()(Expr e) {
    if ((e->variables & filter_) == 0 && !(visits_reads_ && e->reads_memory)) return e;
    if (const Expr* done = done_.find(e->id)) return *done;
    Expr result;
    if (e->op == Op::Loop && renames_loops()) {
        result = rewrite_loop({e});
    } else if (e->op == Op::Select && is_const((*this)(e[0]))) {
        result = (*this)(e[(*this)(e[0])->value ? 1 : 2]);
    } else if (e->args.size() <= 4) {
        Expr args[4];
        for (size_t i = 0; i < e->args.size(); ++i) args[i] = (*this)(e[i]);
        result = rebuild(e, {args, e->args.size()});
    } else {
        std::vector<Expr> args;
        for (Expr arg : e->args) args.push_back((*this)(arg));
        result = rebuild(e, args);
    }
    return done_[e->id] = result;
}

std::vector<Expr> make_loop(Expr counter, Expr begin, Expr end, const std::vector<Expr>& carried, Expr condition) {
    Builder& builder = *counter->builder;
    std::vector<Expr> args{counter, begin, end, condition ? condition : builder.boolean(true)};
    args.insert(args.end(), carried.begin(), carried.end());
    const LoopView loop{builder.opaque(Op::Loop, kIndex, args, static_cast<int64_t>(carried.size() / 3))};
    std::vector<Expr> results;
    for (size_t i = 0; i < loop.carried(); ++i) {
        const Range range = hull(loop.initial(i)->range, loop.next(i)->range);
        results.push_back(
            builder.source(Op::Result, loop.variable(i)->type, {loop.loop}, static_cast<int64_t>(i), range));
    }
    return results;
}

}  // namespace mh::ir
