#include "lower/margins.hpp"

#include "bounds/facts.hpp"
#include "ir/index.hpp"

namespace mh::lower {
namespace {

using ir::Expr;
using ir::Stmt;

// Scalar code serves for margins up to this wide.
constexpr int64_t kNarrowMargin = 8;

// The only border along the row, if its margins may be wide; or null.
Expr shifted_border(const Stmt& loop) {
    ir::Dependence moves(loop.variable);
    Expr found;
    bool is_alone = true;
    visit(roots_of(loop.body.back().writes), [&](Expr e) {
        const bool is_border = e->op == Op::Wrap && moves(e);
        is_alone &= e->op != Op::Loop && !(is_border && found);
        if (is_border) found = e;
        return is_alone && moves(e);
    });
    if (!found || !is_alone || found->type != ir::kIndex || found->reads_memory || moves(found[1]) || moves(found[2]))
        return {};
    Expr shift = found[0];
    for (const auto [atom, weight] : ir::Linear(found[0]).terms) {
        if (weight == 1 && moves(atom)) shift = shift - atom;
    }
    return shift->variables == 0 && shift->range.magnitude() > kNarrowMargin ? found : Expr();
}

// Puts something in the place of a border. Each call checks that the index under that fits an int32, so comparisons of
// it, such as those of a constant border, can be made on indices, where facts decide them.
class Replaced : public ir::Rewriter {
public:
    Replaced(Expr border, Expr replacement) : index_(border[0]) { replace(border, replacement); }

private:
    Expr rebuild(Expr old, ir::Exprs args) override {
        const Expr narrow = cast(Int(32), index_);
        if (!ir::is_comparison(old->op) || (args[0] != narrow && args[1] != narrow))
            return Rewriter::rebuild(old, args);
        const auto side = [&](int i) { return args[i] == narrow ? index_ : cast(ir::kIndex, args[i]); };
        return binary(old->op, side(0), side(1));
    }

    const Expr index_;
};

// The same place, for an index that lies `outwards` (-1 or 1) of `edge`, by way of one that is likely to be inside.
Expr brought_back(Expr border, Expr edge, int outwards) {
    const auto rule = static_cast<Border>(border->value);
    if (rule == Border::Clamp) return edge;
    const Expr index = rule == Border::Repeat ? border[0] - max(border[2], 1) * outwards
                                              : edge * 2 - border[0] + (rule == Border::Reflect ? outwards : 0);
    return border->builder->remake(border, {index, border[1], border[2]});
}

}  // namespace

ir::Block separate_margins(Stmt loop) {
    const Expr border = shifted_border(loop);
    if (!border) return {std::move(loop)};
    const Expr index = border[0], first = border[1], last = first + max(border[2], 1) - 1;
    const Expr entry = solve_non_negative(index - first, loop.variable).first;
    const Expr exit = solve_non_negative(index - last - 1, loop.variable).first;
    if (!entry || !exit) return {std::move(loop)};

    ir::Block parts;
    const auto add = [&](Expr begin, Expr end, Expr replacement, std::initializer_list<Expr> non_negatives) {
        Stmt& part = parts.emplace_back(loop);
        std::tie(part.begin, part.end) = std::pair(begin, end);
        part.facts.is_margin = replacement != index;
        part.facts.padding = 0;
        bounds::Facts facts;
        for (const Expr fact : non_negatives) facts.know(fact);
        rewrite(part.body.back().writes, Replaced(border, replacement));
        rewrite(part.body.back().writes, facts);
    };
    const Expr left = min(max(entry, loop.begin), loop.end), right = min(max(exit, left), loop.end);
    add(loop.begin, left, brought_back(border, first, -1), {first - 1 - index});
    add(left, right, index, {index - first, last - index});
    add(right, loop.end, brought_back(border, last, 1), {index - last - 1});
    return parts;
}

}  // namespace mh::lower
