// Sums of products. They are kept n-ary until here, so that terms can be paired for dot-product instructions.
#include "arith/factors.hpp"
#include "arith/narrow.hpp"
#include "ir/range_rules.hpp"
#include "support/bits.hpp"

namespace mh::arith {
namespace {

int64_t times(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) * static_cast<uint64_t>(b));
}
uint64_t magnitude(int64_t weight) { return weight < 0 ? 0 - static_cast<uint64_t>(weight) : weight; }
bool is_single_bit(uint64_t n) { return (n & (n - 1)) == 0; }

}  // namespace

void Narrower::flatten(Expr e, int64_t weight, int width, bool is_top, Terms& terms) {
    weight = extend(weight, width, true);
    if (weight == 0) return;
    if (!varies_(e)) {
        terms.uniform = terms.uniform + cast(UInt(64), e) * weight;
        return;
    }
    const bool same_bits = (!e->wraps || ir::width_of(e->type) >= width) && !is_tabular(e);
    if (e->op == Op::Cast && same_bits && !(e->wraps && is_shared(e)) && !e[0]->type.is_float() &&
        !e[0]->type.is_bool())
        return flatten(e[0], weight, width, false, terms);
    if (is_top || (same_bits && !is_shared(e))) {
        // A part that fits narrower lanes is added up there.
        const bool opens = is_top || 2 * fit(e) > width;
        if (e->op == Op::Mul && is_const(e[1])) return flatten(e[0], times(weight, e[1]->value), width, false, terms);
        if (opens && e->op == Op::Mul) return terms.varying.push_back({e[0], e[1], weight});
        if (opens && (e->op == Op::Add || e->op == Op::Sub)) {
            flatten(e[0], weight, width, false, terms);
            return flatten(e[1], e->op == Op::Add ? weight : times(weight, -1), width, false, terms);
        }
        if (opens && e->op == Op::Sum) {
            terms.uniform = terms.uniform + times(weight, e->value);
            for (size_t i = 0; i < e->args.size(); ++i)
                flatten(e[i], times(weight, e->weights[i]), width, false, terms);
            return;
        }
    }
    terms.varying.push_back({e, {}, weight});
}

// The taps of a symmetric filter are added first, where that stays within 16 bits.
void Narrower::merge_equal_weights(std::vector<Term>& terms, int width) {
    for (size_t i = 0; width == 32 && i < terms.size(); ++i) {
        for (size_t j = i + 1; j < std::min(terms.size(), i + 64) && !terms[i].factor; ++j) {
            if (terms[j].factor || magnitude(terms[j].weight) != magnitude(terms[i].weight)) continue;
            if (natural_width(terms[i].atom) > 16 || natural_width(terms[j].atom) > 16) continue;
            const Expr a = cast(Int(32), terms[i].atom), b = cast(Int(32), terms[j].atom);
            const Expr both = terms[j].weight == terms[i].weight ? a + b : a - b;
            if (!fits(both, Int(16))) continue;
            terms[i].atom = both;
            terms.erase(terms.begin() + static_cast<ptrdiff_t>(j--));
        }
    }
}

// `total` may be null.
Expr Narrower::add_dot(Expr total, Expr a, Expr b) {
    const Type type = Int(width_of(a));
    if (total && lanes_.has(Op::DotAdd, type)) return lanes_.node(Op::DotAdd, type, {total, a, b});
    const Expr dot = lanes_.node(Op::Dot, type, {a, b});
    return total ? lanes_.binary(Op::Add, total, dot) : dot;
}

// Takes out products of a byte and a signed byte, four at a time.
Expr Narrower::add_fours(Expr total, std::vector<Term>& terms) {
    const Type first = lanes_.has(Op::DotAdd, UInt(8)) ? UInt(8) : Int(8);
    if (!lanes_.has(Op::DotAdd, first)) return total;
    std::vector<Term> products, rest;
    for (Term term : terms) {
        Expr a = term.atom, b = term.factor;
        if (!b && a->op == Op::Mul && !a->wraps) std::tie(a, b) = std::pair(a[0], a[1]);
        if (b && !(fits(a, first) && fits(b, Int(8)))) std::swap(a, b);
        const bool is_product = a && b && term.weight == 1 && fits(a, first) && fits(b, Int(8)) &&
                                natural_width(a) == 8 && natural_width(b) == 8;
        is_product ? products.push_back({a, b, 1}) : rest.push_back(term);
    }
    if (products.empty() || products.size() % 4 != 0) return total;
    for (auto four = products.begin(); four != products.end(); four += 4) {
        const auto side = [&](Expr Term::*which) {
            const auto pair = [&](int i) { return lanes_.zip(bits(four[i].*which, 8), bits(four[i + 1].*which, 8)); };
            return lanes_.zip(pair(0), pair(2));
        };
        total = lanes_.node(Op::DotAdd, Int(32), {total, side(&Term::atom), side(&Term::factor)},
                            first.is_int() ? kOfSignedBytes : kOfBytes);
    }
    terms = std::move(rest);
    return total;
}

// Takes out the terms that can go two at a time through a dot product.
Expr Narrower::add_pairs(Expr total, Terms& terms, int width) {
    if (!options_.optional_rules || !lanes_.has(Op::Dot, Int(width))) return total;
    const int half = width / 2;
    const Type first_type = half == 8 ? UInt(8) : Int(half);
    std::vector<Term> pairable, rest;
    for (Term term : terms.varying) {
        if (term.factor && !(fits(term.atom, first_type) && fits(term.factor, Int(half))))
            std::swap(term.atom, term.factor);
        const bool small_factor = term.factor ? term.weight == 1 && fits(term.factor, Int(half))
                                              : fits(ir::Range{term.weight, term.weight}, Int(half));
        if (half == 16 && small_factor && !term.factor && !is_single_bit(magnitude(term.weight)) &&
            !fits(term.atom, first_type) && fits(term.atom, UInt(16))) {
            term.atom = cast(Int(32), term.atom) - 32768;
            terms.uniform = terms.uniform + 32768 * term.weight;
        }
        const bool paired = small_factor && fits(term.atom, first_type) && !is_tabular(term.atom) &&
                            (half == 16 || natural_width(term.atom) == 8);
        (paired ? pairable : rest).push_back(term);
    }
    const auto factor = [&](const Term& term) {
        return term.factor ? term.factor : builder_.constant(Int(32), term.weight);
    };
    const auto add = [&](Expr a, Expr b) { total = add_dot(total, a, b); };
    if (!pairable.empty() && !total && !is_const(terms.uniform, 0) && lanes_.has(Op::DotAdd, Int(width))) {
        total = lanes_.broadcast(std::exchange(terms.uniform, like(terms.uniform, 0)), width);
    }
    for (size_t i = 0; i < pairable.size(); ++i) {
        const Term& a = pairable[i];
        // The byte form saturates, so it is exact only while both products fit in 16 bits together.
        const auto exact = [&](const Term& b) {
            return half == 16 || fits(cast(Int(32), a.atom) * cast(Int(32), factor(a)) +
                                          cast(Int(32), b.atom) * cast(Int(32), factor(b)),
                                      Int(16));
        };
        const auto partner = std::find_if(pairable.begin() + static_cast<ptrdiff_t>(i) + 1, pairable.end(), exact);
        if (partner != pairable.end()) {
            add(lanes_.zip(bits(a.atom, half), bits(partner->atom, half)),
                lanes_.zip(bits(factor(a), half), bits(factor(*partner), half)));
            pairable.erase(partner);
        } else if (half == 16 && (a.factor || magnitude(a.weight) != 1)) {
            const auto alone = [&](Expr e) {
                return e->range.lo >= 0 ? bits(e, width) : lanes_.zip(bits(e, half), lanes_.constant(0, half));
            };
            add(alone(a.atom), alone(factor(a)));
        } else {
            rest.push_back(a);
        }
    }
    terms.varying = std::move(rest);
    return total;
}

// (a sum of three bytes with large weights) >> count, or null. Two dot products in a row need just one shuffle.
Expr Narrower::three_bytes(Expr x, int count) {
    if (!fits(x, Int(32)) || fit(x) != 32 || !lanes_.has(Op::Dot, Int(16)) || !lanes_.has(Op::Dot, Int(32))) return {};
    Terms terms{{}, builder_.constant(UInt(64), 0)};
    flatten(x, 1, 32, true, terms);
    const std::vector<Term>& bytes = terms.varying;
    if (bytes.size() != 3 || !is_const(terms.uniform) || std::any_of(bytes.begin(), bytes.end(), [&](const Term& term) {
            return term.factor || is_tabular(term.atom) || !fits(term.atom, UInt(8));
        }))
        return {};
    // Scaled up to shift by whole bytes, the shift may become part of a shuffle. Scaled down, more weights factor.
    const int down = std::min(count, __builtin_ctzll(bytes[0].weight | bytes[1].weight | bytes[2].weight));
    const bool is_large =
        std::any_of(bytes.begin(), bytes.end(), [](const Term& term) { return magnitude(term.weight) > INT16_MAX; });
    for (int attempt = 0; attempt < (is_large ? 3 : 2); ++attempt) {
        const int up = attempt == 0 ? down + (-count & 7) : 0;
        const auto scaled = [&](int64_t n) { return times(n >> down, int64_t{1} << up); };
        const auto found = (attempt < 2 ? factor_exactly : factor_with_rest)(
            {scaled(bytes[0].weight), scaled(bytes[1].weight), scaled(bytes[2].weight)});
        if (!found || !fits(ir::scaled(x->range, int64_t{1} << std::max(up - down, 0)), Int(32))) continue;
        const auto pair = [&](int i) {
            return lanes_.zip(bits(bytes[found->terms[i]].atom, 8), bits(bytes[found->terms[i + 1]].atom, 8));
        };
        const Expr all = lanes_.zip(pair(0), pair(2));
        const auto packed = [&](const auto& weights) {
            const int width = 32 / static_cast<int>(weights.size());
            int64_t word = 0;
            for (size_t i = 0; i < weights.size(); ++i) word |= extend(weights[i], width, false) << width * i;
            return lanes_.constant(word, 32);
        };
        const auto halves = [&](const auto& weights) {
            return lanes_.node(Op::Dot, Int(32), {all, packed(weights)}, kOfBytes);
        };
        Expr total = add_dot(lanes_.constant(scaled(extend(terms.uniform->value, 32, true)), 32), halves(found->small),
                             packed(found->large));
        if (attempt == 2) {
            total = lanes_.has(Op::DotAdd, UInt(8))
                        ? lanes_.node(Op::DotAdd, Int(32), {total, all, packed(found->rest)}, kOfBytes)
                        : add_dot(total, halves(found->rest), lanes_.constant(0x10001, 32));
        }
        return lanes_.shift(Op::Shr, x->range.lo < 0 ? Int(32) : UInt(32), total, count - down + up);
    }
    return {};
}

Expr Narrower::product(const Term& term, int width) {
    if (!term.factor) return bits(term.atom, width);
    const ir::Range both = hull(term.atom->range, term.factor->range);
    const Type half = ir::narrowest_type(both).with_bits(width / 2);
    if (width == 64 && fits(both, half))
        return lanes_.binary(Op::MulWide, half.with_bits(64), bits(term.atom, 64), bits(term.factor, 64));
    return lanes_.binary(Op::Mul, bits(term.atom, width), bits(term.factor, width));
}

// Terms whose weights differ only in sign share one multiplication.
Expr Narrower::add_weighted(Expr total, std::vector<Term>& terms, int width) {
    std::stable_sort(terms.begin(), terms.end(), [](const Term& a, const Term& b) {
        return std::pair(magnitude(a.weight), a.weight < 0) < std::pair(magnitude(b.weight), b.weight < 0);
    });
    Expr negative;
    for (size_t i = 0, end = 0; i < terms.size(); i = end) {
        const int64_t weight = terms[i].weight;
        const uint64_t size = magnitude(weight);
        Expr group = product(terms[i], width);
        for (end = i + 1; end < terms.size() && magnitude(terms[end].weight) == size; ++end) {
            group = lanes_.binary(terms[end].weight == weight ? Op::Add : Op::Sub, group, product(terms[end], width));
        }
        if (is_single_bit(size)) {
            group = lanes_.shift(Op::Shl, UInt(width), group, floor_log2(size));
        } else if (end == i + 1 && !terms[i].factor) {
            group = product({terms[i].atom, builder_.constant(UInt(64), static_cast<int64_t>(size)), 1}, width);
        } else {
            group = lanes_.binary(Op::Mul, group, lanes_.constant(static_cast<int64_t>(size), width));
        }
        Expr& side = weight < 0 ? negative : total;
        side = side ? lanes_.binary(Op::Add, side, group) : group;
    }
    return negative ? lanes_.binary(Op::Sub, total ? total : lanes_.constant(0, width), negative) : total;
}

Expr Narrower::gains(const RunningSum& sum) {
    constexpr int64_t kWeight = 1;
    return builder_.opaque(Op::Sum, sum.term->type, {stored(sum.term)}, 0, &kWeight);
}

Expr Narrower::sum(Expr e, int width) {
    Terms terms{{}, builder_.constant(UInt(64), 0)};
    flatten(e, 1, width, true, terms);
    const auto multiplies = [](const Term& term) { return term.factor || !is_single_bit(magnitude(term.weight)); };
    if (width == 8 && std::any_of(terms.varying.begin(), terms.varying.end(), multiplies)) width = 16;
    if (options_.optional_rules) merge_equal_weights(terms.varying, width);

    // What is the same in every iteration is added up first, and so outside the loop.
    std::vector<Term> fixed, moving;
    // So is what a loop carries, which the dot products then add to.
    bool is_carried = false;
    for (const Term& term : terms.varying) {
        const bool carries = term.atom->op == Op::Var && term.atom != options_.lane && !term.factor && term.weight == 1;
        is_carried |= carries;
        (carries || (is_tabular(term.atom) && (!term.factor || !varies_(term.factor))) ? fixed : moving)
            .push_back(term);
    }
    terms.varying = std::move(moving);
    Expr total = add_weighted({}, fixed, width);
    if (is_carried && width == 32 && options_.optional_rules) total = add_fours(total, terms.varying);
    total = add_pairs(total, terms, width);
    const bool subtracts_first = !total && std::all_of(terms.varying.begin(), terms.varying.end(),
                                                       [](const Term& term) { return term.weight < 0; });
    if (subtracts_first) return add_weighted(lanes_.broadcast(terms.uniform, width), terms.varying, width);
    total = add_weighted(total, terms.varying, width);
    return is_const(terms.uniform, 0) ? total : lanes_.binary(Op::Add, total, lanes_.broadcast(terms.uniform, width));
}

}  // namespace mh::arith
