#include "ir/index.hpp"

#include "ir/range_rules.hpp"
#include "ir/traverse.hpp"
#include "support/bits.hpp"

namespace mh::ir {
namespace {

// Absurd constants wrap here in place of being undefined; the checks on entry refuse what they lead to.
int64_t multiply_add(int64_t a, int64_t b, int64_t c) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b) + static_cast<uint64_t>(c));
}

void add_atom(std::vector<Linear::Term>& terms, Expr atom, int64_t weight) {
    auto at = terms.begin();
    while (at != terms.end() && at->atom->id < atom->id) ++at;
    if (at == terms.end() || at->atom != atom) {
        if (weight != 0) terms.insert(at, {atom, weight});
    } else if ((at->weight = multiply_add(weight, 1, at->weight)) == 0) {
        terms.erase(at);
    }
}

// e % m + m * (e / m) is e. This is what makes the fused channel and x of an interleaved row dense again.
bool recombine(Linear& sum) {
    for (const auto [remainder, weight] : sum.terms) {
        if (remainder->op != Op::Mod || !is_const(remainder[1])) continue;
        for (const auto [quotient, scale] : sum.terms) {
            if (quotient->op != Op::Div || quotient[0] != remainder[0] || quotient[1] != remainder[1]) continue;
            if (scale != weight * remainder[1]->value) continue;
            sum.add(remainder, -weight).add(quotient, -scale).add(remainder[0], weight);
            return true;
        }
    }
    return false;
}

Wide upper_bound(const Linear& sum, int effort) {
    const Wide plain = sum.range().hi;
    if (effort == 0 || sum.terms.size() < 2) return plain;
    // The newest atom is tried first, as it may contain the others.
    for (auto term = sum.terms.rbegin(); term != sum.terms.rend(); ++term) {
        const Expr atom = term->atom;
        const int64_t weight = term->weight;
        if (atom->op == Op::Min || atom->op == Op::Max) {
            Linear rest = sum;
            rest.add(atom, -weight);
            const Wide a = upper_bound(Linear(rest).add(atom[0], weight), effort - 1);
            const Wide b = upper_bound(rest.add(atom[1], weight), effort - 1);
            return std::min(plain, (atom->op == Op::Min) == (weight > 0) ? std::min(a, b) : std::max(a, b));
        }
        if (atom->op == Op::Div && is_const(atom[1]) && atom[1]->value > 0 && atom[1]->value < 65536) {
            // m * (e / m) lies between e - (m - 1) and e.
            const int64_t m = atom[1]->value;
            Linear scaled(sum.constant * m + (weight < 0 ? -weight * (m - 1) : 0));
            for (const auto& other : sum.terms) {
                if (other.atom != atom) scaled.add(other.atom, other.weight * m);
            }
            const Wide bound = upper_bound(scaled.add(atom[0], weight), effort - 1);
            return std::min(plain, bound >= 0 ? bound / m : -((m - 1 - bound) / m));
        }
    }
    return plain;
}

Expr fold_extreme(Op op, Expr a, Expr b) {
    const bool is_min = op == Op::Min;
    if (provably_at_most(a, b)) return is_min ? a : b;
    if (provably_at_most(b, a)) return is_min ? b : a;
    // Unions of regions would otherwise pile up operands that one of the others already beats.
    for (const auto& [nested, other] : {std::pair{a, b}, std::pair{b, a}}) {
        if (nested->op != op) continue;
        for (int side = 0; side < 2; ++side) {
            const Range gap = Linear(other).add(nested[side], -1).range();
            if (is_min ? gap.hi <= 0 : gap.lo >= 0) return binary(op, nested[1 - side], other);
        }
    }
    const bool in_order = is_const(b) || (!is_const(a) && a->id < b->id);
    return in_order ? Expr() : a->builder->unfolded(op, kIndex, {b, a});
}

// Whole multiples of the divisor move out of a quotient, and out of a remainder altogether.
Expr fold_division(Op op, Expr a, Expr b) {
    Builder& builder = *a->builder;
    if (!is_const(b)) return a->range.lo >= 0 && a->range.hi < b->range.lo ? (op == Op::Div ? like(a, 0) : a) : Expr();
    const int64_t m = b->value;
    if (m == 0) return b;
    if (m == INT64_MIN) return {};
    if (m < 0) return op == Op::Div ? 0 - a / -m : a % -m;
    const Linear sum(a);
    Linear whole(floor_div(sum.constant, m)), rest(floor_mod(sum.constant, m));
    for (const auto [atom, weight] : sum.terms) weight % m == 0 ? whole.add(atom, weight / m) : rest.add(atom, weight);
    const Expr left = rest.build(builder);
    const Expr quotient = builder.unfolded(Op::Div, kIndex, {left, b});
    if (quotient->range.lo == quotient->range.hi) {
        const auto known = static_cast<int64_t>(quotient->range.lo);
        return op == Op::Div ? whole.build(builder) + known : left - known * m;
    }
    return op == Op::Div ? whole.add(quotient, 1).build(builder) : builder.unfolded(Op::Mod, kIndex, {left, b});
}

Expr fold_comparison(Op op, Expr a, Expr b) {
    Builder& builder = *a->builder;
    if (op == Op::Eq) {
        const Range gap = Linear(a).add(b, -1).range();
        return gap.lo > 0 || gap.hi < 0 ? builder.boolean(false) : gap.lo == gap.hi ? builder.boolean(true) : Expr();
    }
    const Expr least = op == Op::Lt ? a + 1 : a;
    if (provably_at_most(least, b)) return builder.boolean(true);
    return provably_at_most(b + 1, least) ? builder.boolean(false) : Expr();
}

Expr fold_wrap(Expr x, Expr first, Expr extent) {
    if (extent->range.hi <= 1) return first;
    if (x->op == Op::Wrap && x[1] == first && x[2] == extent) return x;
    return provably_at_most(first, x) && provably_at_most(x + 1, first + extent) ? x : Expr();
}

}  // namespace

Linear& Linear::add(Expr e, int64_t weight) {
    if (terms.empty()) terms.reserve(6);
    constant = multiply_add(constant_part(e), weight, constant);
    if (e->op == Op::Sum) {
        for (size_t i = 0; i < e->args.size(); ++i) add_atom(terms, e[i], multiply_add(e->weights[i], weight, 0));
    } else if (!is_const(e)) {
        add_atom(terms, e, weight);
    }
    return *this;
}

int64_t Linear::weight_of(Expr atom) const {
    for (const Term& term : terms) {
        if (term.atom == atom) return term.weight;
    }
    return 0;
}

Range Linear::range() const {
    Range total{constant, constant};
    for (const Term& term : terms) {
        const Range part = scaled(term.atom->range, term.weight);
        total = {total.lo + part.lo, total.hi + part.hi};
    }
    return total;
}

Expr Linear::build(Builder& builder) {
    while (recombine(*this)) {
    }
    if (terms.empty()) return builder.index(constant);
    if (terms.size() == 1 && terms[0].weight == 1 && constant == 0) return terms[0].atom;
    constexpr size_t kUsual = 16;
    Expr usual_atoms[kUsual];
    int64_t usual_weights[kUsual];
    std::vector<Expr> many_atoms(terms.size() > kUsual ? terms.size() : 0);
    std::vector<int64_t> many_weights(many_atoms.size());
    Expr* atoms = many_atoms.empty() ? usual_atoms : many_atoms.data();
    int64_t* weights = many_atoms.empty() ? usual_weights : many_weights.data();
    for (size_t i = 0; i < terms.size(); ++i) {
        atoms[i] = terms[i].atom;
        weights[i] = terms[i].weight;
    }
    return builder.unfolded(Op::Sum, kIndex, {atoms, terms.size()}, constant, weights);
}

namespace {

// An index that is at least `e`, or with `direction` -1 at most, since it lacks the clamps against fixed limits.
Expr unclamped(Expr e, int64_t direction, int depth) {
    if (depth == 0 || e->variables == 0) return e;
    const auto operand = [&](size_t i, int64_t sign = 1) { return unclamped(e[i], direction * sign, depth - 1); };
    if (e->op == Op::Div && e[1]->range.lo > 0 && is_const(e[1])) return operand(0) / e[1];
    if (e->op == Op::Min || e->op == Op::Max) {
        const bool cuts = (e->op == Op::Min) == (direction > 0);
        if (cuts && (e[0]->variables == 0 || e[1]->variables == 0)) return operand(e[0]->variables == 0 ? 1 : 0);
        return binary(e->op, operand(0), operand(1));
    }
    if (e->op != Op::Sum) return e;
    Linear sum(e->value);
    for (size_t i = 0; i < e->args.size(); ++i) sum.add(operand(i, e->weights[i] > 0 ? 1 : -1), e->weights[i]);
    return sum.build(*e->builder);
}

}  // namespace

Wide window_bound(Expr e) { return std::min(upper_bound(e), upper_bound(unclamped(e, 1, 48))); }

Wide upper_bound(Expr e) { return upper_bound(Linear(e), 5); }

bool provably_at_most(Expr a, Expr b) {
    if (a == b || a->range.hi <= b->range.lo) return true;
    if (a->range.lo > b->range.lo || a->range.hi > b->range.hi) return Linear(a).add(b, -1).range().hi <= 0;
    return upper_bound(Linear(a).add(b, -1), 2) <= 0;
}

Expr fold_index(Op op, Exprs args) {
    const Expr a = args[0], b = args.size() > 1 ? args[1] : Expr();
    Builder& builder = *a->builder;
    switch (op) {
        case Op::Add:
        case Op::Sub: return is_const(b, 0) ? a : Linear(a).add(b, op == Op::Add ? 1 : -1).build(builder);
        case Op::Mul:
            if (is_const(a)) return b * a;
            if (is_const(b)) return b->value == 1 ? a : Linear().add(a, b->value).build(builder);
            // Distributing over the first operand leaves each loop's share of an address in a term of its own.
            if (a->op == Op::Sum) {
                Linear sum;
                sum.add(b, a->value);
                for (size_t i = 0; i < a->args.size(); ++i) sum.add(a[i] * b, a->weights[i]);
                return sum.build(builder);
            }
            return {};
        case Op::Div:
        case Op::Mod: return fold_division(op, a, b);
        case Op::Min:
        case Op::Max: return fold_extreme(op, a, b);
        case Op::Eq:
        case Op::Lt:
        case Op::Le: return fold_comparison(op, a, b);
        case Op::Wrap: return fold_wrap(a, b, args[2]);
        case Op::And: return is_const(b, 0) ? b : Expr();
        default: return {};
    }
}

Solution solve_non_negative(Expr e, Expr variable) {
    Dependence dependence(variable);
    constexpr int kMostDivisions = 16;
    for (int divisions = 0; divisions <= kMostDivisions; ++divisions) {
        const Linear sum(e);
        const Linear::Term* found = nullptr;
        for (const Linear::Term& term : sum.terms) {
            if (!dependence(term.atom)) continue;
            if (found) return {};
            found = &term;
        }
        if (!found) return {};
        const auto [atom, weight] = *found;
        const Expr rest = e - atom * weight;
        const Expr limit = weight > 0 ? (weight - 1 - rest) / weight : rest / -weight;
        if (atom == variable) return weight > 0 ? Solution{limit, {}} : Solution{{}, limit};
        if (atom->op != Op::Div || !is_const(atom[1])) return {};
        const int64_t m = atom[1]->value;
        e = weight > 0 ? atom[0] - limit * m : limit * m + (m - 1) - atom[0];
    }
    return {};
}

}  // namespace mh::ir
