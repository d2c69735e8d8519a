#include "minihalide/operators.hpp"

#include <algorithm>

#include "api/types.hpp"
#include "graph/build.hpp"
#include "minihalide/func.hpp"
#include "minihalide/math.hpp"
#include "support/error.hpp"

namespace mh {
namespace {

using api::convert;
using api::describe;
using api::is_signed_constant;
using api::node_of;

/// Arithmetic is not defined on bool or on floats of 16 bits, so it goes by way of a wider type.
graph::Expr as_number(const graph::Expr& value) {
    if (api::is_short_float(value->type)) return convert(Float(32), value);
    return value->type.is_bool() ? convert(UInt(8), value) : value;
}

/// Changes the sign bit of a float of 16 bits.
Expr with_sign_bit(Op op, const graph::Expr& value, int mask) {
    const graph::Expr bits = reinterpret<uint16_t>(Expr(value)).node();
    return reinterpret(value->type, Expr(graph::make(op, UInt(16), {bits, graph::integer_constant(UInt(16), mask)})));
}

Expr binary(Op op, const graph::Expr& a, const graph::Expr& b) {
    const graph::Expr left = as_number(a);
    return Expr(convert(a->type, graph::make(op, left->type, {left, as_number(b)})));
}

Expr arithmetic(Op op, const Operand& a, const Operand& b) {
    const auto [left, right] = api::match_types(a, b, name_of(op));
    return binary(op, left, right);
}

Expr& assign(Op op, Expr& a, const Operand& b) {
    const graph::Expr& left = node_of(a, name_of(op), b.where);
    a = binary(op, left, convert(left->type, node_of(b.expr(), name_of(op), b.where)));
    return a;
}

Expr compare(Op op, const Operand& a, const Operand& b, const char* operation) {
    const auto is_handle = [](const Expr& value) { return value.defined() && value.type() == Handle(); };
    if (op == Op::Eq && is_handle(a.expr()) && is_handle(b.expr())) {
        return reinterpret<uint64_t>(a.expr()) == reinterpret<uint64_t>(b.expr());
    }
    const auto [left, right] = api::match_types(a, b, operation);
    if (op == Op::Eq && left->type.is_bool()) return Expr(graph::make(op, Bool(), {left, right}));
    return Expr(graph::make(op, Bool(), {as_number(left), as_number(right)}));
}

Expr logic(Op op, const Operand& a, const Operand& b, const char* operation) {
    const auto [left, right] = api::adopt_literals(a, b, operation);
    api::require_bool(a.is_literal ? right : left, operation, a.where);
    api::require_bool(right, operation, b.where);
    return Expr(graph::make(op, Bool(), {left, right}));
}

Expr bitwise(Op op, const Operand& a, const Operand& b) {
    const auto [left, right] = api::adopt_literals(a, b, name_of(op));
    api::require_integer(left, name_of(op), a.where);
    api::require_integer(right, name_of(op), b.where);
    if (left->type.code() != right->type.code()) {
        fail(a.where, name_of(op), " needs both sides signed or both unsigned, but ", describe(left), " and ",
             describe(right), ". Cast one of them.");
    }
    const Type type = left->type.with_bits(std::max(left->type.bits(), right->type.bits()));
    return Expr(graph::make(op, type, {convert(type, left), convert(type, right)}));
}

Expr shift(Op op, const Operand& a, const Operand& count) {
    const Op reverse = op == Op::Shl ? Op::Shr : Op::Shl;
    const graph::Expr value = node_of(a.expr(), name_of(op), a.where);
    const graph::Expr amount = node_of(count.expr(), name_of(op), count.where);
    api::require_integer(value, name_of(op), a.where);
    api::require_integer(amount, name_of(op), count.where);
    const Type type = value->type.with_bits(std::max(value->type.bits(), count.is_literal ? 1 : amount->type.bits()));
    const auto shifted = [&](Op way, const Expr& by) {
        return binary(way, convert(type, value), convert(type, by.node()));
    };
    if (amount->type.is_uint()) return shifted(op, count.expr());
    if (amount->op == Op::Const) return amount->value < 0 ? shifted(reverse, -count) : shifted(op, count.expr());
    return select(count.expr() < 0, shifted(reverse, -count), shifted(op, count.expr()));
}

Expr count_bits(Op op, const Expr& value, const char* operation, SourceLocation where) {
    const graph::Expr& node = node_of(value, operation, where);
    api::require_integer(node, operation, where);
    if (node->type.is_bool()) return op == Op::Popcount ? value : !value;
    return Expr(graph::make(op, node->type, {node}));
}

Expr bound_of(const Expr& value, const Expr& limit, const char* operation, SourceLocation where) {
    const Type type = node_of(value, operation, where)->type;
    graph::Expr converted = api::convert_exactly(type, node_of(limit, operation, where));
    if (converted) return Expr(std::move(converted));
    fail(where, "the bounds of ", operation, " must fit in ", type, ", the type of its value, but ",
         describe(limit.node()), ". Cast the bound or the value.");
}

Expr bits_of(const Expr& value, const char* operation, SourceLocation where) {
    return reinterpret(UInt(node_of(value, operation, where)->type.bits()), value);
}

Expr saturate_integer(Type type, Expr value) {
    const Type from = value.type();
    if (api::highest_of(type) < api::highest_of(from)) value = min(value, api::highest_of(type));
    if (api::lowest_of(type) > api::lowest_of(from)) value = max(value, api::lowest_of(type));
    return cast(type, value);
}

Expr saturate_float(Type type, const Expr& value) {
    const Type from = value.type();
    // max turns NaN into its second operand, which for an unsigned type is the 0 that is wanted.
    const Expr number = type.is_int() ? select(is_nan(value), 0, value) : value;
    const Expr above = max(number, api::lowest_of(type));
    const Expr highest = make_const(type, api::highest_of(type));
    if (api::convert_exactly(from, highest.node())) return cast(type, min(above, cast(from, highest)));
    // The limit rounds up to the first float that is out of range.
    return select(value >= cast(from, highest), highest, cast(type, above));
}

}  // namespace

Expr operator+(const Operand& a, const Operand& b) { return arithmetic(Op::Add, a, b); }
Expr operator-(const Operand& a, const Operand& b) { return arithmetic(Op::Sub, a, b); }
Expr operator*(const Operand& a, const Operand& b) { return arithmetic(Op::Mul, a, b); }
Expr operator/(const Operand& a, const Operand& b) { return arithmetic(Op::Div, a, b); }

Expr operator%(const Operand& a, const Operand& b) {
    const auto [left, right] = api::match_types(a, b, "%");
    if (!left->type.is_float()) return binary(Op::Mod, left, right);
    const Expr dividend(left), divisor(right);
    return dividend - divisor * floor(dividend / divisor);
}

Expr operator-(const Operand& a) {
    const graph::Expr value = node_of(a.expr(), "-", a.where);
    if (api::is_short_float(value->type)) return with_sign_bit(Op::Xor, value, 0x8000);
    if (value->type.is_float()) return Expr(graph::negated(value));
    return value->op == Op::Const ? make_const(value->type, -static_cast<uint64_t>(value->value)) : 0 - a.expr();
}

Expr& operator+=(Expr& a, const Operand& b) { return assign(Op::Add, a, b); }
Expr& operator-=(Expr& a, const Operand& b) { return assign(Op::Sub, a, b); }
Expr& operator*=(Expr& a, const Operand& b) { return assign(Op::Mul, a, b); }
Expr& operator/=(Expr& a, const Operand& b) { return assign(Op::Div, a, b); }

Expr operator==(const Operand& a, const Operand& b) { return compare(Op::Eq, a, b, "=="); }
Expr operator!=(const Operand& a, const Operand& b) { return !compare(Op::Eq, a, b, "!="); }
Expr operator<(const Operand& a, const Operand& b) { return compare(Op::Lt, a, b, "<"); }
Expr operator<=(const Operand& a, const Operand& b) { return compare(Op::Le, a, b, "<="); }
Expr operator>(const Operand& a, const Operand& b) { return compare(Op::Lt, b, a, ">"); }
Expr operator>=(const Operand& a, const Operand& b) { return compare(Op::Le, b, a, ">="); }

Expr operator&&(const Operand& a, const Operand& b) { return logic(Op::And, a, b, "&&"); }
Expr operator||(const Operand& a, const Operand& b) { return logic(Op::Or, a, b, "||"); }
Expr operator!(const Operand& a) { return logic(Op::Xor, a, const_true(), "!"); }

Expr operator&(const Operand& a, const Operand& b) { return bitwise(Op::And, a, b); }
Expr operator|(const Operand& a, const Operand& b) { return bitwise(Op::Or, a, b); }
Expr operator^(const Operand& a, const Operand& b) { return bitwise(Op::Xor, a, b); }

Expr operator~(const Operand& a) {
    const graph::Expr value = node_of(a.expr(), "~", a.where);
    api::require_integer(value, "~", a.where);
    return a.expr() ^ make_const(value->type, -1);
}

Expr operator<<(const Operand& a, const Operand& count) { return shift(Op::Shl, a, count); }
Expr operator>>(const Operand& a, const Operand& count) { return shift(Op::Shr, a, count); }

Expr detail::lesser(const Operand& a, const Operand& b) { return arithmetic(Op::Min, a, b); }
Expr detail::greater(const Operand& a, const Operand& b) { return arithmetic(Op::Max, a, b); }

Expr clamp(const Expr& value, const Expr& lowest, const Expr& highest, SourceLocation where) {
    return max(min(value, bound_of(value, highest, "clamp", where)), bound_of(value, lowest, "clamp", where));
}

Expr unsafe_promise_clamped(const Expr& value, const Expr& lowest, const Expr& highest, SourceLocation where) {
    constexpr const char* kName = "unsafe_promise_clamped";
    const Expr below = highest.defined() ? min(value, bound_of(value, highest, kName, where)) : value;
    return lowest.defined() ? max(below, bound_of(value, lowest, kName, where)) : below;
}

Expr abs(const Expr& value, SourceLocation where) {
    const Type type = node_of(value, "abs", where)->type;
    if (api::is_short_float(type)) return with_sign_bit(Op::And, value.node(), 0x7FFF);
    if (type.is_float()) return Expr(graph::make(Op::Abs, type, {value.node()}));
    return type.is_uint() ? value : absd(value, make_const(type, 0));
}

Expr absd(const Expr& a, const Expr& b, SourceLocation where) {
    const auto [left, right] = api::match_types({a, where}, {b, where}, "absd");
    if (left->type.is_float()) return abs(a - b);
    if (left->type.is_bool()) return a ^ b;
    return Expr(graph::make(Op::Absd, UInt(left->type.bits()), {left, right}));
}

Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false, SourceLocation where) {
    const graph::Expr test = api::to_condition(condition, "select", where);
    const auto [yes, no] = api::match_choices(if_true, if_false, "select", where);
    return Expr(graph::make(Op::Select, yes->type, {test, yes, no}));
}

Tuple select(const Tuple& conditions, const Tuple& if_true, const Tuple& if_false, SourceLocation where) {
    if (if_true.size() != if_false.size() || conditions.size() != if_true.size()) {
        fail(where, "the Tuples of select must have one size, but there are ", conditions.size(), " conditions, ",
             if_true.size(), " values if true and ", if_false.size(), " if false.");
    }
    Tuple result = if_true;
    for (size_t i = 0; i < result.size(); ++i) result[i] = select(conditions[i], if_true[i], if_false[i], where);
    return result;
}

Tuple select(const Expr& condition, const Tuple& if_true, const Tuple& if_false, SourceLocation where) {
    return select(Tuple(std::vector<Expr>(if_true.size(), condition)), if_true, if_false, where);
}

Expr select(const Expr& condition, const FuncRef& if_true, const FuncRef& if_false, SourceLocation where) {
    return select(condition, if_true.operator Expr(), if_false.operator Expr(), where);
}

Expr mux(const Expr& index, const std::vector<Expr>& values, SourceLocation where) {
    if (values.empty()) fail(where, "mux needs at least one value to choose from, but the list is empty.");
    api::require_integer(node_of(index, "mux", where), "the index of mux", where);
    Expr result = values.back();
    for (const Expr& value : values) {
        const graph::Expr& node = node_of(value, "mux", where);
        if (result.defined() && is_signed_constant(result.node()) && node->type != Int(32)) {
            result = cast(node->type, result);
        }
    }
    for (size_t i = values.size() - 1; i-- > 0;) result = select(index == Operand(i, where), values[i], result, where);
    return result;
}

Expr mux(const Expr& index, std::initializer_list<FuncRef> values, SourceLocation where) {
    return mux(index, std::vector<Expr>(values.begin(), values.end()), where);
}

Tuple mux(const Expr& index, const std::vector<Tuple>& values, SourceLocation where) {
    std::vector<std::vector<Expr>> choices(values.empty() ? 1 : values[0].size());
    for (const Tuple& value : values) {
        if (value.size() != choices.size()) {
            fail(where, "the Tuples of mux must have one size, but there are ", choices.size(), " and ", value.size(),
                 " elements.");
        }
        for (size_t i = 0; i < choices.size(); ++i) choices[i].push_back(value[i]);
    }
    std::vector<Expr> chosen;
    chosen.reserve(choices.size());
    for (const std::vector<Expr>& element : choices) chosen.push_back(mux(index, element, where));
    return Tuple(chosen);
}

Expr cast(Type type, const Expr& value, SourceLocation where) {
    api::require_valid(type, where);
    const graph::Expr& node = node_of(value, "cast", where);
    const bool is_null = type.is_handle() && graph::as_integer(node) == 0;
    if (type.is_handle() != node->type.is_handle() && !is_null) {
        fail(where, "there is no cast between a handle and a number, but ", describe(node), " and is cast to ", type,
             ". Use reinterpret, by way of uint64.");
    }
    return Expr(convert(type, node));
}

Expr saturating_cast(Type type, const Expr& value, SourceLocation where) {
    api::require_valid(type, where);
    const Type from = node_of(value, "saturating_cast", where)->type;
    if (type.is_float()) return cast(type, value);
    return from.is_float() ? saturate_float(type, Expr(as_number(value.node()))) : saturate_integer(type, value);
}

Expr reinterpret(Type type, const Expr& value, SourceLocation where) {
    api::require_valid(type, where);
    const graph::Expr& node = node_of(value, "reinterpret", where);
    if (node->type.bits() != type.bits()) {
        fail(where, "reinterpret to ", type, " needs a value of ", type.bits(), " bits, but ", describe(node),
             ". Cast it to that width first.");
    }
    if (node->type == type || (node->type.is_int_or_uint() && type.is_int_or_uint())) return cast(type, value);
    return Expr(graph::make(Op::Reinterpret, type, {node}));
}

Expr extract_bits(Type type, const Expr& value, const Expr& lowest, SourceLocation where) {
    api::require_valid(type, where);
    const Expr bits = bits_of(value, "extract_bits", where);
    api::require_integer(node_of(lowest, "extract_bits", where), "the position of extract_bits", where);
    const int width = std::max({type.bits(), bits.type().bits(), 8});
    const Expr shifted = cast(UInt(width), bits) >> cast(lowest.type().with_bits(width), lowest);
    return reinterpret(type, cast(UInt(type.bits()), select(abs(lowest) < width, shifted, 0)));
}

Expr concat_bits(const std::vector<Expr>& parts, SourceLocation where) {
    const std::vector<graph::Expr> nodes = api::nodes_of(parts, "concat_bits", where);
    const size_t width = nodes.empty() ? 0 : nodes.size() * nodes[0]->type.bits();
    if (width != 8 && width != 16 && width != 32 && width != 64) {
        fail(where, "the parts of concat_bits must add up to 8, 16, 32 or 64 bits, but have ", width, ".");
    }
    const Type part = nodes[0]->type, whole = UInt(static_cast<int>(width));
    Expr bits = make_zero(whole);
    for (size_t i = 0; i < parts.size(); ++i) {
        if (nodes[i]->type != part) {
            fail(where, "the parts of concat_bits must all be ", part, ", but ", describe(nodes[i]), ". Cast it.");
        }
        bits = bits | (cast(whole, bits_of(parts[i], "concat_bits", where)) << (i * part.bits()));
    }
    return reinterpret(part.with_bits(whole.bits()), bits, where);
}

Expr popcount(const Expr& value, SourceLocation where) { return count_bits(Op::Popcount, value, "popcount", where); }

Expr count_leading_zeros(const Expr& value, SourceLocation where) {
    return count_bits(Op::Clz, value, "count_leading_zeros", where);
}

Expr count_trailing_zeros(const Expr& value, SourceLocation where) {
    api::require_integer(node_of(value, "count_trailing_zeros", where), "count_trailing_zeros", where);
    return popcount(~value & (value - 1));
}

}  // namespace mh
