#include "bounds/interval.hpp"

#include <cmath>

#include "ir/index.hpp"

namespace mh::bounds {
namespace {

using ir::kIndex;
using ir::Wide;

// Past this, an integer is not safe to do index arithmetic on.
constexpr Wide kLargest = Wide{1} << 60;

Interval constant_interval(Expr e) {
    const auto end = [&](Wide bound) {
        return e->builder->index(static_cast<int64_t>(std::clamp(bound, -kLargest, kLargest)));
    };
    return {end(e->range.lo), end(e->range.hi)};
}

Interval ordered(Expr a, Expr b) { return {min(a, b), max(a, b)}; }

// For an op that is monotonic in each operand by itself.
Interval corners(Op op, const Interval& a, const Interval& b) {
    if (b.is_point() && b.lo->range.lo >= 0 && !b.lo->range.may_be_nan)
        return {binary(op, a.lo, b.lo), binary(op, a.hi, b.lo)};
    return hull(ordered(binary(op, a.lo, b.lo), binary(op, a.hi, b.lo)),
                ordered(binary(op, a.lo, b.hi), binary(op, a.hi, b.hi)));
}

Interval choose(Expr condition, const Interval& a, const Interval& b) {
    return {select(condition, a.lo, b.lo), select(condition, a.hi, b.hi)};
}

Expr is_finite(Expr e) {
    Expr magnitude = e->builder->make(Op::Abs, e->type, {e});
    return e->range.may_be_nan || e->range.magnitude() == ir::kUnbounded
               ? less(magnitude, e->builder->real(e->type, INFINITY))
               : e->builder->boolean(true);
}

}  // namespace

Interval hull(const Interval& a, const Interval& b) { return {min(a.lo, b.lo), max(a.hi, b.hi)}; }

void include(Box& box, const Box& other) {
    if (box.empty()) box = other;
    for (size_t d = 0; d < box.size(); ++d) box[d] = hull(box[d], other[d]);
}

Interval wrapped(const Interval& x, Border border, Expr first, Expr extent) {
    const Expr last = first + max(extent, 1) - 1;
    if (border == Border::Repeat) return choose(at_most(first, x.lo) & at_most(x.hi, last), x, {first, last});
    Interval reach = x;
    if (border != Border::Clamp) {
        // What lies past one end comes back no further than its mirror image.
        const int gap = border == Border::Reflect ? 1 : 0;
        reach = {min(x.lo, last * 2 + gap - x.hi), max(x.hi, first * 2 - gap - x.lo)};
    }
    // The upper end is clamped last so that both usually fold for a region that spans the whole extent.
    return {clamp(reach.lo, first, last), min(max(reach.hi, first), last)};
}

void Intervals::bind(Expr variable, const Interval& interval) {
    varies_.add(variable);
    integers_[variable->id] = interval;
}

void Intervals::bind_counter(Expr counter, Expr begin, Expr end) {
    const Expr first = (*this)(begin).lo;
    bind(counter, {first, max(first, (*this)(end).hi - 1)});
}

Interval Intervals::of_arithmetic(Expr e) {
    Intervals& of = *this;
    if (e->op == Op::Sum) {
        ir::Linear lo(e->value), hi(e->value);
        for (size_t i = 0; i < e->args.size(); ++i) {
            const Interval term = of(e[i]);
            const int64_t weight = e->weights[i];
            lo.add(weight > 0 ? term.lo : term.hi, weight);
            hi.add(weight > 0 ? term.hi : term.lo, weight);
        }
        return {lo.build(*e->builder), hi.build(*e->builder)};
    }
    const Interval a = of(e[0]);
    if (e->op == Op::Cast) return a;
    const Interval b = of(e[1]);
    switch (e->op) {
        case Op::Add: return {a.lo + b.lo, a.hi + b.hi};
        case Op::Sub: return {a.lo - b.hi, a.hi - b.lo};
        case Op::Mul: return a.is_point() ? corners(Op::Mul, b, a) : corners(Op::Mul, a, b);
        case Op::Min:
        case Op::Max: return {binary(e->op, a.lo, b.lo), binary(e->op, a.hi, b.hi)};
        case Op::Div: {
            if (b.is_point() || e[1]->range.lo > 0) return corners(Op::Div, a, b);
            const Expr most = max(0 - a.lo, a.hi);
            return {0 - most, most};
        }
        case Op::Mod:
            if (a.is_point() && b.is_point()) return {a.lo % b.lo, a.lo % b.lo};
            return {like(a.lo, 0), max(max(0 - b.lo, b.hi) - 1, 0)};
        case Op::Shr:
            return corners(Op::Div, a, {like(a.lo, int64_t{1} << e[1]->value), like(a.lo, int64_t{1} << e[1]->value)});
        default: {  // Absd
            const Interval gap{a.lo - b.hi, a.hi - b.lo};
            return {max(max(gap.lo, 0 - gap.hi), 0), max(gap.hi, 0 - gap.lo)};
        }
    }
}

Interval Intervals::of_conversion(Expr e) {
    const Reals real = reals(e[0]);
    if (!real.lo || e->type != Int(32)) return constant_interval(e);
    ir::Builder& builder = *e->builder;
    const Expr fits =
        less(builder.real(real.lo->type, -0x1p31), real.lo) & less(real.hi, builder.real(real.lo->type, 0x1p31));
    const auto end = [&](Expr bound) { return cast(kIndex, cast(e->type, bound)); };
    return choose(real.valid & fits, {end(real.lo), end(real.hi)}, constant_interval(e));
}

Interval Intervals::of_integer(Expr e) {
    Intervals& of = *this;
    const auto too_large = [](Expr operand) {
        return operand->type != kIndex && operand->range.magnitude() > kLargest;
    };
    switch (e->op) {
        case Op::Cast:
            if (e[0]->type.is_float()) return of_conversion(e);
            break;
        case Op::Select:
            if (is_point(e[0])) return choose(e[0], of(e[1]), of(e[2]));
            return hull(of(e[1]), of(e[2]));
        case Op::Wrap:
            if (is_point(e[1]) && is_point(e[2]))
                return wrapped(of(e[0]), static_cast<Border>(e->value), of(e[1]).lo, of(e[2]).lo);
            return {of(e[1]).lo, of(e[1]).hi + max(of(e[2]).hi, 1) - 1};
        case Op::Shr:
            if (!is_const(e[1]) || e[1]->value > 60) return constant_interval(e);
            break;
        case Op::Mul:
            if (e->type != kIndex && std::max(e[0]->range.magnitude(), e[1]->range.magnitude()) > Wide{1} << 31)
                return constant_interval(e);
            break;
        case Op::Sum:
        case Op::Add:
        case Op::Sub:
        case Op::Div:
        case Op::Mod:
        case Op::Min:
        case Op::Max:
        case Op::Absd: break;
        default: return constant_interval(e);
    }
    if (std::any_of(e->args.begin(), e->args.end(), too_large)) return constant_interval(e);
    const Interval exact = of_arithmetic(e), whole = constant_interval(e);
    if (e->wraps) return choose(at_most(whole.lo, exact.lo) & at_most(exact.hi, whole.hi), exact, whole);
    // The rules for an unknown divisor are coarser than the range, by which a clamp around this may have folded away.
    const bool is_coarse = e->op == Op::Mod ? !is_const(e[1]) : e->op == Op::Div && !of(e[1]).is_point();
    if (is_coarse && !exact.is_point()) return {max(exact.lo, whole.lo), min(exact.hi, whole.hi)};
    return exact;
}

Interval Intervals::operator()(Expr e) {
    if (is_point(e) && (e->type == kIndex || e->range.magnitude() <= kLargest))
        return {cast(kIndex, e), cast(kIndex, e)};
    if (const Interval* known = integers_.find(e->id)) return *known;
    const Interval result = of_integer(e);
    return integers_[e->id] = result;
}

Intervals::Reals Intervals::of_real(Expr e) {
    ir::Builder& builder = *e->builder;
    if (e->op == Op::Cast && !e[0]->type.is_float()) {
        if (e[0]->range.magnitude() > kLargest) return {};
        const Interval whole = (*this)(e[0]);
        return {cast(e->type, whole.lo), cast(e->type, whole.hi), builder.boolean(true)};
    }
    constexpr Op kMonotonic[] = {Op::Cast, Op::Floor, Op::Ceil, Op::Trunc, Op::Round, Op::Sqrt, Op::Abs,   Op::Add,
                                 Op::Sub,  Op::Mul,   Op::Div,  Op::Min,   Op::Max,   Op::Fma,  Op::Select};
    if (std::find(std::begin(kMonotonic), std::end(kMonotonic), e->op) == std::end(kMonotonic)) return {};
    Interval in[3];
    Expr valid = builder.boolean(true);
    for (size_t i = e->op == Op::Select ? 1 : 0; i < e->args.size(); ++i) {
        const Reals operand = reals(e[i]);
        if (!operand.lo) return {};
        in[i] = {operand.lo, operand.hi};
        valid = valid & operand.valid;
    }
    const Interval &a = in[0], &b = in[1], &c = in[2];
    const auto apply = [&](std::initializer_list<Expr> args) { return builder.make(e->op, e->type, args); };
    Interval out;
    switch (e->op) {
        case Op::Add:
        case Op::Min:
        case Op::Max: out = {apply({a.lo, b.lo}), apply({a.hi, b.hi})}; break;
        case Op::Sub: out = {a.lo - b.hi, a.hi - b.lo}; break;
        case Op::Div: valid = valid & (less(0, b.lo) | less(b.hi, 0)); [[fallthrough]];
        case Op::Mul: out = corners(e->op, a, b); break;
        case Op::Fma: {
            const auto with = [&](Expr z) {
                return hull(ordered(apply({a.lo, b.lo, z}), apply({a.hi, b.lo, z})),
                            ordered(apply({a.lo, b.hi, z}), apply({a.hi, b.hi, z})));
            };
            out = {with(c.lo).lo, with(c.hi).hi};
            break;
        }
        case Op::Abs: out = {like(a.lo, 0), max(apply({a.lo}), apply({a.hi}))}; break;
        case Op::Select: out = hull(b, c); break;
        default: out = {apply({a.lo}), apply({a.hi})}; break;
    }
    return {out.lo, out.hi, valid & is_finite(out.lo) & is_finite(out.hi)};
}

Intervals::Reals Intervals::reals(Expr e) {
    if (is_point(e)) return {e, e, is_finite(e)};
    if (const Reals* known = reals_.find(e->id)) return *known;
    Reals result = of_real(e);
    if (!result.lo && !e->range.may_be_nan && e->range.magnitude() < ir::kUnbounded) {
        result = {like(e, static_cast<int64_t>(e->range.lo)), like(e, static_cast<int64_t>(e->range.hi)),
                  e->builder->boolean(true)};
    }
    return reals_[e->id] = result;
}

}  // namespace mh::bounds
