#include "arith/lanes.hpp"

#include "support/bits.hpp"
#include "support/error.hpp"

namespace mh::arith {
namespace {

bool is_constant(Expr lanes) { return lanes->op == Op::Broadcast && is_const(lanes[0]); }

// The load that fills each lane exactly, or null.
Expr broadcast_load(Expr lanes) {
    if (lanes->op != Op::Broadcast) return {};
    const Expr scalar = bare(lanes[0]);
    return scalar->op == Op::Load && scalar->type.bits() == width_of(lanes) ? scalar : Expr();
}

Expr address_of(Expr load) { return load[0] + load[1] * load->type.bytes(); }

}  // namespace

Expr LaneBuilder::broadcast(Expr scalar, int width) {
    if (scalar->type.is_float()) return node(Op::Broadcast, scalar->type, {scalar});
    if (is_const(scalar))
        scalar = builder_.constant(UInt(width), scalar->type.is_bool() ? -scalar->value : scalar->value);
    return node(Op::Broadcast, UInt(width), {scalar});
}

Expr LaneBuilder::binary(Op op, Type type, Expr a, Expr b) {
    return has(op, type) ? node(op, type, {a, b}) : expand(op, type, a, b);
}

Expr LaneBuilder::expand(Op op, Type type, Expr a, Expr b) {
    const int width = type.bits();
    const auto sign_bit = [&] { return constant(static_cast<int64_t>(uint64_t{1} << (width - 1)), width); };
    switch (op) {
        case Op::Lt: return binary(op, Int(width), binary(Op::Xor, a, sign_bit()), binary(Op::Xor, b, sign_bit()));
        case Op::Le:
            if (has(Op::Min, type)) return binary(Op::Eq, binary(Op::Min, type, a, b), a);
            return invert(binary(Op::Lt, type, b, a));
        case Op::Min: return node(Op::Select, type, {binary(Op::Lt, type, a, b), a, b});
        case Op::Max: return node(Op::Select, type, {binary(Op::Lt, type, a, b), b, a});
        case Op::Absd:
            if (type.is_int() && is_constant(b) && b[0]->value == 0 && has(Op::Abs, type))
                return node(Op::Abs, type, {a});
            return binary(Op::Sub, binary(Op::Max, type, a, b), binary(Op::Min, type, a, b));
        case Op::Shr: {
            const Expr sign = binary(Op::Lt, type, a, constant(0, width));
            return binary(Op::Xor, binary(op, UInt(width), binary(Op::Xor, a, sign), b), sign);
        }
        case Op::Mul: {
            MH_ASSERT(width == 64);
            const Type half = UInt(64);
            const Expr cross = binary(Op::Add, binary(Op::MulWide, half, shift(Op::Shr, half, a, 32), b),
                                      binary(Op::MulWide, half, a, shift(Op::Shr, half, b, 32)));
            return binary(Op::Add, binary(Op::MulWide, half, a, b), shift(Op::Shl, half, cross, 32));
        }
        default: MH_UNREACHABLE();
    }
}

Expr LaneBuilder::shift(Op op, Type type, Expr a, int count) {
    const int width = type.bits();
    if (count == 0) return a;
    if (op == Op::Shl && count == 1) return binary(Op::Add, a, a);
    if (count >= width && (op == Op::Shl || type.is_uint())) return constant(0, width);
    count = std::min(count, width - 1);
    if (op == Op::Shl) type = UInt(width);
    if (has(op, type, true)) return node(op, type, {a}, count);
    // Shifting the sign bit in as a bit like any other, and then subtracting it, extends it.
    const Expr sign = constant(int64_t{1} << (width - 1 - count), width);
    return binary(Op::Sub, binary(Op::Xor, shift(op, UInt(width), a, count), sign), sign);
}

Expr LaneBuilder::invert(Expr mask) { return binary(Op::Xor, mask, constant(-1, width_of(mask))); }

Expr LaneBuilder::zip(Expr low, Expr high) {
    const int width = width_of(low);
    const Expr first = broadcast_load(low), second = first ? broadcast_load(high) : Expr();
    if (second && first[2] == second[2] && is_const(address_of(second) - address_of(first), width / 8)) {
        const Type both = UInt(2 * width);
        return broadcast(builder_.source(Op::Load, both, {address_of(first), builder_.index(0), first[2]}, first->value,
                                         ir::range_of(both)),
                         2 * width);
    }
    if (!is_constant(low) || !is_constant(high)) return node(Op::Zip, UInt(2 * width), {low, high});
    return constant(
        static_cast<int64_t>(static_cast<uint64_t>(low[0]->value) | static_cast<uint64_t>(high[0]->value) << width),
        2 * width);
}

Expr LaneBuilder::resize(Expr value, int width, const ir::Range& range) {
    while (width_of(value) < width) {
        const int from = width_of(value);
        value = range.lo < 0 ? node(Op::Extend, Int(2 * from), {value}) : zip(value, constant(0, from));
    }
    while (width_of(value) > width) {
        const int to = width_of(value) / 2;
        const Type type(fits(range, Int(to)) ? Type::Int : Type::UInt, to);
        if (value->op == Op::Zip || value->op == Op::Extend) {
            value = value[0];
        } else {
            const int fitting = !fits(range, type) || !has(Op::Pack, type) ? 0
                                : type.is_int()                            ? kFitsSigned
                                                                           : kFitsUnsigned;
            value = node(Op::Truncate, UInt(to), {value}, fitting);
        }
    }
    return value;
}

Expr LaneBuilder::resize_mask(Expr mask, int width) {
    while (width_of(mask) < width) mask = zip(mask, mask);
    return resize(mask, width, {-1, 0});
}

}  // namespace mh::arith
