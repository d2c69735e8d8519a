#include "arith/expand.hpp"

#include "arith/guards.hpp"
#include "support/bits.hpp"

namespace mh::arith {
namespace {

using ir::Expr;
using ir::kIndex;
using ir::Wide;
__extension__ using Unsigned = unsigned __int128;

Expr high_half(Expr x, Unsigned multiplier, int bits) {
    const auto word = static_cast<int64_t>(multiplier);
    if (bits == 64) return binary(Op::MulHigh, x, like(x, word));
    return cast(x->type, cast(UInt(2 * bits), x) * word >> bits);
}

// Multiplies by the reciprocal, rounded up. That is exact while the rounding error times x stays below one unit.
Expr divide_by_constant(Expr dividend, Wide divisor) {
    const int bits = std::max(ir::narrowest_type(dividend->range).bits(), 16);
    const Expr x = cast(UInt(bits), dividend);
    if (divisor > x->range.hi) return like(x, 0);
    const auto d = static_cast<Unsigned>(divisor);
    const int log = floor_log2(static_cast<uint64_t>(d));
    if ((d & (d - 1)) == 0) return x >> log;
    for (int shift = 0; shift <= log; ++shift) {
        const Unsigned unit = Unsigned{1} << (bits + shift), multiplier = unit / d + 1;
        if ((multiplier * d - unit) * static_cast<Unsigned>(x->range.hi) < unit)
            return high_half(x, multiplier, bits) >> shift;
    }
    // The multiplier needs one bit more than there is; its top bit is added back as an average with x.
    const Expr low = high_half(x, (Unsigned{1} << bits) * ((Unsigned{2} << log) - d) / d + 1, bits);
    return (low + ((x - low) >> 1)) >> log;
}

Expr expand_division(Expr e) {
    const Expr a = e[0], b = e[1];
    if (a->range.lo >= 0 && b->range.lo > 0 && !is_const(b)) return {};
    const Type type = e->type == kIndex ? Int(64) : e->type, magnitude = type.with_code(Type::UInt);
    const Expr x = cast(type, a), d = cast(type, b);
    // Rounding down a negative quotient is the complement of dividing the complement. The mask only states the range.
    const Expr sign = a->range.lo >= 0 ? like(x, 0) : x >> (type.bits() - 1);
    const int significant = ir::narrowest_type(a->range).bits() - 1;
    const Expr positive = cast(
        magnitude, a->range.lo >= 0
                       ? x
                       : e->builder->unfolded(Op::And, type, {x ^ sign, like(x, INT64_MAX >> (63 - significant))}));
    const Expr size = e->builder->make(Op::Absd, magnitude, {d, like(d, 0)});
    const Expr quotient =
        cast(type, is_const(b) ? divide_by_constant(positive, b->range.magnitude()) : positive / max(size, 1)) ^ sign;
    const Expr result = select(equal(d, 0), like(d, 0), select(less(d, 0), 0 - quotient, quotient));
    return cast(e->type, result);
}

Expr expand_remainder(Expr e) {
    const Expr a = e[0], b = e[1];
    if (e->type == kIndex) {
        const Expr x = cast(Int(64), a), d = cast(Int(64), b);
        return cast(kIndex, x % d);
    }
    return select(equal(b, 0), b, a - a / b * b);
}

Expr expand_wrap(Expr e) {
    const auto border = static_cast<Border>(e->value);
    const Expr x = cast(kIndex, e[0]), first = cast(kIndex, e[1]), extent = max(cast(kIndex, e[2]), 1),
               last = first + extent - 1;
    if (border == Border::Clamp) return cast(e->type, clamp(x, first, last));
    const int gap = border == Border::Reflect ? 1 : 0;
    const bool repeats = border == Border::Repeat;
    const Expr before = repeats ? x + extent : first * 2 - gap - x, after = repeats ? x - extent : last * 2 + gap - x;
    const Expr reach = repeats ? extent : extent - (1 - gap);
    // Only a coordinate more than one image away needs the general rule.
    const Expr near = select(less(x, first), before, select(less(last, x), after, x));
    const Expr is_far = less(x, first - reach) | less(last + reach, x);
    return cast(e->type, select(is_far, guarded(is_far, cast(kIndex, wrap_by_division(e))), near));
}

Expr expand_cast(Expr e) {
    const Expr x = e[0];
    if (e->type.is_float() && x->type == UInt(64) && !fits(x, Int(64))) {
        // Halving keeps the lowest bit, so that the one rounding still sees it.
        const Expr whole = cast(Int(64), x), half = cast(e->type, (x >> 1) | (x & 1));
        return select(less(whole, 0), half + half, cast(e->type, whole));
    }
    if (x->type.is_float() && e->type == UInt(64)) {
        const Expr top = e->builder->real(x->type, 0x1p63);
        return cast(e->type, select(less(x, top), cast(Int(64), x), cast(Int(64), x - top) ^ INT64_MIN));
    }
    return {};
}

Expr count_bits(Expr x) {
    x = x - ((x >> 1) & 0x5555555555555555);
    x = (x & 0x3333333333333333) + ((x >> 2) & 0x3333333333333333);
    x = (x + (x >> 4)) & 0x0F0F0F0F0F0F0F0F;
    for (int shift = 8; shift < x->type.bits(); shift *= 2) x = x + (x >> shift);
    return x & 127;
}

}  // namespace

Expr wrap_by_division(Expr e) {
    const Expr first = cast(kIndex, e[1]), extent = max(cast(kIndex, e[2]), 1), offset = cast(kIndex, e[0]) - first;
    if (static_cast<Border>(e->value) == Border::Repeat) return cast(e->type, first + offset % extent);
    const int gap = static_cast<Border>(e->value) == Border::Reflect ? 1 : 0;
    const Expr period = max((extent - (1 - gap)) * 2, 1);
    // Mirroring first leaves a division with no signs. The 0 only states the range.
    const Expr mirrored = max(max(offset, -gap - offset), 0), is_far = at_most(period, mirrored);
    const Expr phase = select(is_far, guarded(is_far, mirrored % period), mirrored);
    return cast(e->type, first + min(phase, period - gap - phase));
}

Expr expand(Expr e) {
    switch (e->op) {
        case Op::Div: return e->type.is_float() ? Expr() : expand_division(e);
        case Op::Mod: return expand_remainder(e);
        case Op::Wrap: return expand_wrap(e);
        case Op::Cast: return expand_cast(e);
        default: return {};
    }
}

Expr within_reach(Expr cast) {
    const Expr x = cast[0];
    if (fits(x, cast->type)) return x;
    const double top = cast->type.bits() == 64 ? 0x1p63 : 0x1p31;
    ir::Builder& builder = *x->builder;
    return select(less(builder.make(Op::Abs, x->type, {x}), builder.real(x->type, top)), x,
                  builder.real(x->type, -top));
}

Expr expand_for_lanes(Expr e) {
    if (Expr expansion = expand(e)) return expansion;
    const Expr x = e->args.size() > 0 ? e[0] : Expr();
    switch (e->op) {
        case Op::Div: {
            if (e->type.is_float()) return {};
            // A float quotient cannot round up to the next integer while it has a bit to spare.
            const Wide largest = std::max(x->range.hi, e[1]->range.hi);
            if (largest > UINT32_MAX) return {};
            const Type real = Float(largest < 1 << 23 ? 32 : 64);
            return cast(e->type, cast(real, x) / cast(real, e[1]));
        }
        case Op::Popcount: return cast(e->type, count_bits(cast(x->type.with_code(Type::UInt), x)));
        case Op::Clz: {
            Expr smeared = cast(x->type.with_code(Type::UInt), x);
            for (int shift = 1; shift < x->type.bits(); shift *= 2) smeared = smeared | (smeared >> shift);
            return cast(e->type, count_bits(smeared ^ -1));
        }
        case Op::Cast:
            if (x->type == Float(32) && e->type == Int(64))
                return e->builder->unfolded(Op::Cast, e->type, {cast(Float(64), x)});
            if (!e->type.is_float() || x->type.is_float() || fits(x, Int(32)) || !fits(x, UInt(32))) return {};
            // Both halves convert exactly, so only their sum rounds.
            return cast(e->type, cast(UInt(32), x) >> 16) * 65536 + cast(e->type, cast(UInt(32), x) & 0xFFFF);
        default: return {};
    }
}

}  // namespace mh::arith
