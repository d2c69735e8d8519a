// Fixed-point idioms. They are found by ranges, so they do not depend on how the user spelled the casts.
#include "arith/narrow.hpp"
#include "ir/index.hpp"

namespace mh::arith {
namespace {

bool is_exact(Expr e, Op op) { return e->op == op && !e->wraps; }

}  // namespace

Expr Narrower::lift(Expr e, int wanted) {
    if (e->op == Op::Shr && is_const(e[1])) return lift_shift(bare(e[0]), static_cast<int>(e[1]->value));
    if ((e->op == Op::Min || e->op == Op::Max) && is_const(e[1])) return lift_clamp(e, wanted);
    // A conversion that saturates, and makes 0 of NaN, needs no clamp to the limits of an unsigned type before it.
    if (e->op != Op::Cast || e->type != Int(32) || !lanes_.support().converts_with_saturation()) return {};
    const auto unrounded = [](Expr x) { return x->op == Op::Round ? x[0] : x; };
    const Expr top = unrounded(e[0]);
    if (top->type != Float(32) || top->op != Op::Min || top[0]->op != Op::Max || top[0][1] != like(top, 0)) return {};
    if (wanted > 16 || top[1] != like(top, (1 << wanted) - 1)) return {};
    const bool rounds = top != e[0] || top[0][0]->op == Op::Round;
    const Expr words = lanes_.node(rounds ? Op::RoundToInt : Op::Cast, e->type, {real(unrounded(top[0][0]))}, 1);
    const Expr halves = lanes_.node(Op::Pack, wanted == 16 ? UInt(16) : Int(16), {words});
    return wanted == 16 ? halves : lanes_.node(Op::Pack, UInt(8), {halves});
}

Expr Narrower::lift_shift(Expr x, int count) {
    if (count > 30 || is_shared(x)) return {};
    if (Expr dot = is_exact(x, Op::Add) ? three_bytes(x, count) : Expr()) return dot;
    const bool rounds = is_exact(x, Op::Add) && is_const(x[1], int64_t{1} << (count - 1));
    const Expr body = rounds ? bare(x[0]) : x;

    if (rounds && count == 1 && is_exact(body, Op::Add)) {
        const Type type = ir::narrowest_type(hull(body[0]->range, body[1]->range));
        if (lanes_.has(Op::Average, type))
            return lanes_.binary(Op::Average, type, bits(body[0], type.bits()), bits(body[1], type.bits()));
    }
    if (const Type type = ir::narrowest_type(body->range);
        rounds && count <= type.bits() && lanes_.has(Op::MulRound, type, true))
        return lanes_.node(Op::MulRound, type, {bits(body, type.bits())}, count);
    // The rest shift by a fixed count, to which a constant multiplier can be scaled.
    if (ir::narrowest_type(x->range).bits() <= 16 && !(rounds && natural_width(body) == 16 && fits(body, Int(16))))
        return {};
    const bool is_product = is_exact(body, Op::Mul) && !fits(body, Int(16));
    const Expr a = is_product ? body[0] : body;
    if (!is_product && !rounds) return {};
    if (is_product && !fits(body[1], Int(32))) return {};
    const int fixed = rounds ? 15 : 16;
    const Expr b = (is_product ? cast(Int(64), body[1]) : builder_.constant(Int(64), 1)) *
                   (int64_t{1} << std::max(fixed - count, 0));
    const ir::Range both = hull(a->range, b->range);
    const Type type = both.lo < 0 || rounds ? Int(16) : UInt(16);
    if (!fits(both, type)) return {};
    if (!rounds)
        return lanes_.shift(Op::Shr, type, lanes_.binary(Op::MulHigh, type, bits(a, 16), bits(b, 16)),
                            std::max(count - 16, 0));
    const bool overflows = a->range.lo == INT16_MIN && b->range.lo == INT16_MIN;
    return count <= 15 && !overflows && lanes_.has(Op::MulRound, type)
               ? lanes_.binary(Op::MulRound, type, bits(a, 16), bits(b, 16))
               : Expr();
}

// A clamp into a narrower type is a saturating op, followed by whatever bounds lie inside that type.
Expr Narrower::lift_clamp(Expr e, int wanted) {
    Expr x = bare(e[0]);
    ir::Range limits = ir::range_of(Int(64));
    (e->op == Op::Min ? limits.hi : limits.lo) = e[1]->range.lo;
    if (x->op == (e->op == Op::Min ? Op::Max : Op::Min) && is_const(x[1]) && !is_shared(x)) {
        (e->op == Op::Min ? limits.lo : limits.hi) = x[1]->range.lo;
        x = bare(x[0]);
    }
    const Type type = ir::narrowest_type(e->range);
    if (type.bits() > 16 || fits(x, type)) return {};
    const Expr sum = is_exact(x, Op::Add) || is_exact(x, Op::Sub) ? saturate(x, type) : Expr();
    const int width = ir::narrowest_type(x->range).bits();
    if (!sum && (wanted > type.bits() || width == type.bits() || width == 64 || !fits(x, Int(width)))) return {};

    Expr result = sum ? sum : bits(x, std::max(width, std::min(natural_width(x), 32)));
    while (width_of(result) > type.bits()) {
        const int to = width_of(result) / 2;
        result = lanes_.node(Op::Pack, to == type.bits() ? type : Int(to), {result});
    }
    const ir::Range reached = intersection(x->range, ir::range_of(type));
    if (limits.hi < reached.hi)
        result = lanes_.binary(Op::Min, type, result, lanes_.constant(static_cast<int64_t>(limits.hi), type.bits()));
    if (limits.lo > reached.lo)
        result = lanes_.binary(Op::Max, type, result, lanes_.constant(static_cast<int64_t>(limits.lo), type.bits()));
    return result;
}

Expr Narrower::saturate(Expr x, Type type) {
    Op op = x->op == Op::Add ? Op::AddSat : Op::SubSat;
    Expr b = x[1];
    if (op == Op::AddSat && is_const(b) && b->range.lo < 0 && type.is_uint()) {
        op = Op::SubSat;
        b = 0 - cast(Int(64), b);
    }
    if (!fits(x[0], type) || !fits(b, type) || !lanes_.has(op, type)) return {};
    return lanes_.binary(op, type, bits(x[0], type.bits()), bits(b, type.bits()));
}

// A threshold that is wider than what it is compared with is clamped to that range once, outside the loop.
Expr Narrower::narrow_comparison(Expr e) {
    const bool limit_first = !varies_(e[0]);
    Expr x = e[limit_first ? 1 : 0], limit = e[limit_first ? 0 : 1];
    if (x->type == ir::kIndex) {
        const Offset parts = split_offset(x - limit);
        x = parts.tabular + parts.varying;
        limit = 0 - parts.uniform;
    }
    if (varies_(limit) || !varies_(x) || !fits(x, Int(32)) || limit->range.magnitude() > ir::Wide{1} << 61) return {};
    const Type type = ir::narrowest_type(x->range);
    if (fits(limit, type) && e[0]->type != ir::kIndex) return {};

    limit = cast(ir::kIndex, limit) + (e->op != Op::Lt ? 0 : limit_first ? 1 : -1);
    const Expr inside =
        clamp(limit, like(limit, static_cast<int64_t>(x->range.lo)), like(limit, static_cast<int64_t>(x->range.hi)));
    const Expr possible = e->op == Op::Eq ? equal(inside, limit)
                          : limit_first   ? at_most(limit, inside)
                                          : at_most(inside, limit);
    const Expr a = bits(x, type.bits()), b = bits(inside, type.bits());
    const Expr test = lanes_.binary(e->op == Op::Eq ? Op::Eq : Op::Le, type, limit_first ? b : a, limit_first ? a : b);
    return is_const(possible, 1) ? test
                                 : lanes_.node(Op::And, type, {test, lanes_.broadcast(possible, type.bits())}, 1);
}

}  // namespace mh::arith
