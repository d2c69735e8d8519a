// Each formula is the plain one in twice the width: the compiler narrows the lanes and picks the instruction from the
// ranges of the values. Only 64 bits, which cannot widen, need another.
#include "minihalide/fixed_point.hpp"

#include <algorithm>

#include "api/types.hpp"
#include "graph/build.hpp"
#include "minihalide/operators.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

struct Pair {
    Expr a, b;
    Type type;

    bool can_widen() const { return type.bits() < 64; }
    Type wide() const { return type.with_bits(std::max(2 * type.bits(), 8)); }
    Expr wide_sum() const { return cast(wide(), a) + cast(wide(), b); }
    Expr wide_difference() const { return cast(Int(wide().bits()), a) - cast(Int(wide().bits()), b); }
    Expr lowest() const { return make_const(type, api::lowest_of(type)); }
    Expr highest() const { return make_const(type, api::highest_of(type)); }
};

Pair matched(const Operand& a, const Operand& b, const char* operation) {
    const auto [left, right] = api::match_types(a, b, operation);
    return {Expr(left), Expr(right), left->type};
}

Pair integers(const Operand& a, const Operand& b, const char* operation) {
    Pair pair = matched(a, b, operation);
    api::require_integer(pair.a.node(), operation, a.where);
    return pair;
}

Pair widenable(Pair pair, const char* operation, SourceLocation where) {
    if (pair.can_widen()) return pair;
    fail(where, operation, " needs operands of at most 32 bits, but ", api::describe(pair.a.node()),
         ". Cast them to a narrower type.");
}

Expr widened(const Operand& a, const char* operation) {
    const Pair p = widenable(integers(a, a, operation), operation, a.where);
    return cast(p.wide(), p.a);
}

Expr widened_right(const Operand& a, const Operand& b, const char* operation) {
    const Type type = api::node_of(a.expr(), operation, a.where)->type;
    if (b.is_literal || api::node_of(b.expr(), operation, b.where)->type.widen().bits() == type.bits())
        return cast(type, b.expr());
    fail(a.where, operation, " needs a right side of half the width of its left side, but ",
         api::describe(a.expr().node()), " and ", api::describe(b.expr().node()), ". Cast one of them.");
}

Expr by_byte(Expr (*divide)(const Operand&, const Operand&), const Operand& a, const Operand& b,
             const char* operation) {
    const Type type = widenable(integers(a, a, operation), operation, a.where).type;
    const graph::Expr divisor = api::convert_exactly(UInt(8), api::node_of(b.expr(), operation, b.where));
    if (!divisor)
        fail(b.where, operation, " divides by a uint8, but ", api::describe(b.expr().node()), ". Cast it, or use /.");
    const Type common = type.with_bits(std::max(type.bits(), 16));
    return cast(type, divide(cast(common, a.expr()), cast(common, Expr(divisor) - 1) + 1));
}

}  // namespace

Expr widening_add(const Operand& a, const Operand& b) {
    return widenable(matched(a, b, "widening_add"), "widening_add", a.where).wide_sum();
}

Expr widening_sub(const Operand& a, const Operand& b) {
    const Pair pair = widenable(matched(a, b, "widening_sub"), "widening_sub", a.where);
    return pair.type.is_float() ? cast(pair.wide(), pair.a) - cast(pair.wide(), pair.b) : pair.wide_difference();
}

Expr widening_mul(const Operand& a, const Operand& b) {
    const Type wide = widenable(matched(a, b, "widening_mul"), "widening_mul", a.where).wide();
    // Each side widens from its own type, so that an unsigned one keeps its value beside a signed one.
    const auto [left, right] = api::adopt_literals(a, b, "widening_mul");
    return cast(wide, Expr(left)) * cast(wide, Expr(right));
}

Expr saturating_add(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "saturating_add");
    if (p.can_widen()) return saturating_cast(p.type, p.wide_sum());
    if (p.type.is_uint()) return p.a + min(p.b, ~p.a);
    return clamp(p.a, p.lowest() - min(p.b, 0), p.highest() - max(p.b, 0)) + p.b;
}

Expr saturating_sub(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "saturating_sub");
    if (p.can_widen()) return saturating_cast(p.type, p.wide_difference());
    if (p.type.is_uint()) return p.a - min(p.a, p.b);
    return clamp(p.a, p.lowest() + max(p.b, 0), p.highest() + min(p.b, 0)) - p.b;
}

Expr halving_add(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "halving_add");
    return p.can_widen() ? cast(p.type, p.wide_sum() >> 1) : (p.a & p.b) + ((p.a ^ p.b) >> 1);
}

Expr halving_sub(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "halving_sub");
    return p.can_widen() ? cast(p.type, p.wide_difference() >> 1) : (p.a >> 1) - (p.b >> 1) - (~p.a & p.b & 1);
}

Expr rounding_halving_add(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "rounding_halving_add");
    return p.can_widen() ? cast(p.type, (p.wide_sum() + 1) >> 1) : (p.a | p.b) - ((p.a ^ p.b) >> 1);
}

Expr rounding_shift_right(const Operand& a, const Operand& count) {
    const Expr floored = a >> count;
    const Type type = floored.type();
    const std::optional<int64_t> bits = graph::as_integer(count.expr().node());
    if (bits && *bits <= 0) return floored;
    if (bits && *bits < type.bits() && type.bits() < 64) {
        return cast(type, (cast(type.with_bits(2 * type.bits()), a.expr()) + (int64_t{1} << (*bits - 1))) >> *bits);
    }
    const Expr last_lost_bit = (cast(type, a.expr()) >> cast(UInt(type.bits()), count.expr() - 1)) & 1;
    return floored + select(count.expr() > 0, last_lost_bit, 0);
}

Expr mul_shift_right(const Operand& a, const Operand& b, const Operand& count) {
    const Pair p = widenable(integers(a, b, "mul_shift_right"), "mul_shift_right", a.where);
    return saturating_cast(p.type, widening_mul(p.a, p.b) >> count);
}

Expr rounding_mul_shift_right(const Operand& a, const Operand& b, const Operand& count) {
    const Pair p = widenable(integers(a, b, "rounding_mul_shift_right"), "rounding_mul_shift_right", a.where);
    const Expr product = widening_mul(p.a, p.b);
    const int64_t bits = graph::as_integer(api::node_of(count.expr(), ">>", count.where)).value_or(0);
    // A product leaves this much room at the top of its type, so it need not widen again.
    const bool has_room = bits > 0 && bits <= p.type.bits();
    return saturating_cast(
        p.type, has_room ? (product + (int64_t{1} << (bits - 1))) >> bits : rounding_shift_right(product, count));
}

Expr widening_shift_left(const Operand& a, const Operand& count) { return widened(a, "widening_shift_left") << count; }
Expr widening_shift_right(const Operand& a, const Operand& count) {
    return widened(a, "widening_shift_right") >> count;
}

Expr widen_right_add(const Operand& a, const Operand& b) { return a + widened_right(a, b, "widen_right_add"); }
Expr widen_right_sub(const Operand& a, const Operand& b) { return a - widened_right(a, b, "widen_right_sub"); }
Expr widen_right_mul(const Operand& a, const Operand& b) { return a * widened_right(a, b, "widen_right_mul"); }

Expr rounding_shift_left(const Operand& a, const Operand& count) {
    if (api::node_of(count.expr(), "rounding_shift_left", count.where)->type.is_uint()) return a << count;
    const Expr opposite = -count;
    Operand negated(opposite, count.where);
    negated.is_literal = count.is_literal;
    return rounding_shift_right(a, negated);
}

Expr div_round_to_zero(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "div_round_to_zero");
    if (p.type.is_uint()) return p.a / p.b;
    const Expr size = cast(p.type, abs(p.a) / abs(p.b));
    return select((p.a ^ p.b) < 0, -size, size);
}

Expr mod_round_to_zero(const Operand& a, const Operand& b) {
    const Pair p = integers(a, b, "mod_round_to_zero");
    if (p.type.is_uint()) return p.a % p.b;
    const Expr size = cast(p.type, abs(p.a) % abs(p.b));
    return select(p.a < 0, -size, size);
}

Expr fast_integer_divide(const Operand& a, const Operand& b) {
    return by_byte(mh::operator/, a, b, "fast_integer_divide");
}
Expr fast_integer_modulo(const Operand& a, const Operand& b) {
    return by_byte(mh::operator%, a, b, "fast_integer_modulo");
}

Expr fast_integer_divide_round_to_zero(const Operand& a, const Operand& b) {
    return by_byte(div_round_to_zero, a, b, "fast_integer_divide_round_to_zero");
}

}  // namespace mh
