#include "api/types.hpp"

#include <algorithm>
#include <cmath>

#include "api/half.hpp"
#include "graph/build.hpp"
#include "graph/print.hpp"
#include "graph/traverse.hpp"
#include "minihalide/var.hpp"
#include "support/error.hpp"
#include "support/limits.hpp"

namespace mh::api {
namespace {

/// A constant as sign * magnitude, if it is a whole number below 2^64.
struct Whole {
    bool is_negative;
    uint64_t magnitude;
};

std::optional<Whole> as_whole(const graph::Expr& constant) {
    if (const auto real = graph::as_float(constant)) {
        if (*real != std::floor(*real) || std::fabs(*real) >= 0x1p64) return std::nullopt;
        return Whole{*real < 0, static_cast<uint64_t>(std::fabs(*real))};
    }
    const auto word = static_cast<uint64_t>(constant->value);
    return constant->type.is_int() && constant->value < 0 ? Whole{true, -word} : Whole{false, word};
}

graph::Expr convert_constant_exactly(Type type, const graph::Expr& constant) {
    if (type.is_float() && constant->type.is_float()) {
        const graph::Expr result = convert(type, constant);
        return graph::as_float(result) == graph::as_float(constant) ? result : nullptr;
    }
    const std::optional<Whole> whole = as_whole(constant);
    if (!whole) return nullptr;
    if (type.is_float()) {
        const graph::Expr result = convert(type, constant);
        const std::optional<Whole> back = as_whole(result);
        return back && back->magnitude == whole->magnitude ? result : nullptr;
    }
    const uint64_t limit = whole->is_negative ? -static_cast<uint64_t>(lowest_of(type)) : highest_of(type);
    if (whole->magnitude > limit) return nullptr;
    return graph::integer_constant(type,
                                   static_cast<int64_t>(whole->is_negative ? -whole->magnitude : whole->magnitude));
}

template <typename Integer>
graph::Expr integer_to_float(Type type, Integer value) {
    // Straight to float, since rounding by way of double could round twice.
    return graph::float_constant(type, type.bits() == 32 ? static_cast<float>(value) : static_cast<double>(value));
}

graph::Expr adopt(const Operand& literal, const graph::Expr& other, const char* operation) {
    graph::Expr result = convert_constant_exactly(other->type, literal.expr().node());
    if (result) return result;
    fail(literal.where, "the number ", graph::to_string(literal.expr().node()),
         " must fit in the type of the other side of ", operation, ", but ", describe(other),
         ". Cast that side to a wider type first.");
}

Type common_type(Type a, Type b) {
    if (a.is_float() != b.is_float()) return a.is_float() ? a : b;
    const int bits = std::max(a.bits(), b.bits());
    if (a.code() == b.code()) return a.with_bits(bits);
    return a.is_float() ? Float(std::max(bits, 32)) : Int(bits);
}

void require_number(const graph::Expr& value, const char* operation, SourceLocation where) {
    if (!value->type.is_handle()) return;
    fail(where, operation, " needs numbers, but ", describe(value), ". Use reinterpret<uint64_t>() for its address.");
}

bool is_placeholder(const Expr& coordinate) {
    return coordinate.defined() && coordinate.node()->op == Op::Var && Var::is_placeholder(coordinate.node()->name);
}

}  // namespace

const graph::Expr& node_of(const Expr& value, const char* operation, SourceLocation where) {
    if (!value.defined()) fail(where, "an undefined Expr was given to ", operation, ". Assign it a value first.");
    return value.node();
}

std::vector<graph::Expr> nodes_of(const std::vector<Expr>& values, const char* operation, SourceLocation where) {
    std::vector<graph::Expr> nodes;
    nodes.reserve(values.size());
    for (const Expr& value : values) nodes.push_back(node_of(value, operation, where));
    return nodes;
}

void require_valid(Type type, SourceLocation where) {
    const int bits = type.bits();
    if (type.is_vector()) fail(where, "values are scalars, but ", type, " is a vector. Use vectorize() instead.");
    if (type.is_bool() || type == Handle() || type == BFloat(16) || (type.is_int_or_uint() && bits == 8)) return;
    if (type.code() <= Type::Float && (bits == 16 || bits == 32 || bits == 64)) return;
    fail(where, "there is no type ", type, ". Use bool, an integer of 8, 16, 32 or 64 bits, or a float of 16 to 64.");
}

std::string describe(const graph::Expr& value) { return concat(graph::to_string(value), " is ", value->type); }

graph::Expr convert(Type type, const graph::Expr& value) {
    if (value->type == type) return value;
    if (const auto word = graph::as_integer(value)) {
        if (!type.is_float()) return graph::integer_constant(type, *word);
        return value->type.is_int() ? integer_to_float(type, *word)
                                    : integer_to_float(type, static_cast<uint64_t>(*word));
    }
    if (const auto real = graph::as_float(value)) {
        if (type.is_float()) return graph::float_constant(type, *real);
        if (graph::Expr whole = convert_constant_exactly(type, graph::float_constant(Float(64), std::trunc(*real)))) {
            return whole;
        }
    }
    if (is_short_float(value->type)) return convert(type, widen_short_float(Expr(value)).node());
    if (is_short_float(type)) return round_to_short_float(type, Expr(value)).node();
    return graph::make(Op::Cast, type, {value});
}

graph::Expr convert_exactly(Type type, const graph::Expr& value) {
    if (type.is_handle() != value->type.is_handle()) return nullptr;
    graph::Expr source = value;
    while (!type.can_represent(source->type)) {
        if (source->op == Op::Const) return convert_constant_exactly(type, source);
        if (source->op != Op::Cast || !source->type.can_represent(source->args[0]->type)) return nullptr;
        source = graph::Expr(source->args[0]);
    }
    return convert(type, source);
}

graph::Expr to_float(const Expr& value, const char* operation, SourceLocation where) {
    const graph::Expr& node = node_of(value, operation, where);
    require_number(node, operation, where);
    return node->type == Float(64) ? node : convert(Float(32), node);
}

Expr like_argument(const Expr& argument, const Expr& result) {
    return is_short_float(argument.type()) ? Expr(convert(argument.type(), result.node())) : result;
}

graph::Expr to_index(const Expr& value, const char* role, SourceLocation where) {
    if (!value.defined()) fail(where, role, " is an undefined Expr. Assign it a value first.");
    graph::Expr index = value.type().is_float() ? nullptr : convert_exactly(Int(32), value.node());
    if (index) return index;
    fail(where, role, " must be an integer that int32 can hold, but ", describe(value.node()), ". Use cast<int>().");
}

graph::Expr to_bound(const Expr& value, const char* role, SourceLocation where) {
    graph::Expr bound = to_index(value, role, where);
    require_depth_within_limit(bound->depth, where);
    if (graph::depends_on_arguments_alone(bound)) return bound;
    fail(where, role, " may depend only on Params and the shapes of ImageParams, but it is ", graph::to_string(bound),
         ". Pass the value in a Param.");
}

std::vector<Expr> expand_placeholder(const std::vector<Expr>& coordinates, int count, SourceLocation where) {
    if (std::count_if(coordinates.begin(), coordinates.end(), is_placeholder) > 1) {
        fail(where, "the placeholder _ may stand only once among the coordinates. Name the other dimensions.");
    }
    std::vector<Expr> expanded;
    for (const Expr& coordinate : coordinates) {
        if (!is_placeholder(coordinate)) expanded.push_back(coordinate);
        for (int d = 0; d < count && is_placeholder(coordinate); ++d) expanded.push_back(Var::implicit(d));
    }
    return expanded;
}

std::vector<graph::Expr> to_coordinates(const std::vector<Expr>& given, const std::string& callee, int rank,
                                        SourceLocation where) {
    const std::vector<Expr> coordinates = expand_placeholder(given, rank + 1 - static_cast<int>(given.size()), where);
    if (static_cast<int>(coordinates.size()) != rank) {
        fail(where, "'", callee, "' has ", rank, " dimensions, but is given ", coordinates.size(),
             " coordinates. Give one for each dimension.");
    }
    const std::string role = concat("a coordinate of '", callee, "'");
    std::vector<graph::Expr> nodes;
    nodes.reserve(coordinates.size());
    for (const Expr& coordinate : coordinates) nodes.push_back(to_index(coordinate, role.c_str(), where));
    return nodes;
}

Operands adopt_literals(const Operand& a, const Operand& b, const char* operation) {
    const graph::Expr left = node_of(a.expr(), operation, a.where);
    const graph::Expr right = node_of(b.expr(), operation, b.where);
    require_number(left, operation, a.where);
    require_number(right, operation, b.where);
    if (a.is_literal && !b.is_literal) return {adopt(a, right, operation), right};
    if (b.is_literal && !a.is_literal) return {left, adopt(b, left, operation)};
    return {left, right};
}

Operands match_types(const Operand& a, const Operand& b, const char* operation) {
    const auto [left, right] = adopt_literals(a, b, operation);
    const Type type = common_type(left->type, right->type);
    return {convert(type, left), convert(type, right)};
}

Operands match_choices(const Expr& a, const Expr& b, const char* operation, SourceLocation where) {
    graph::Expr first = node_of(a, operation, where), second = node_of(b, operation, where);
    if (is_signed_constant(first) && !second->type.is_handle()) first = convert(second->type, first);
    if (is_signed_constant(second) && !first->type.is_handle()) second = convert(first->type, second);
    if (first->type == second->type) return {first, second};
    fail(where, "both values of ", operation, " must have one type, but ", describe(first), " and ", describe(second),
         ". Cast one of them.");
}

graph::Expr to_condition(const Expr& value, const char* operation, SourceLocation where) {
    const graph::Expr& test = node_of(value, operation, where);
    // A C++ bool arrives as an int.
    if (is_signed_constant(test)) return convert(Bool(), test);
    if (!test->type.is_bool()) require_bool(test, concat("the condition of ", operation).c_str(), where);
    return test;
}

void require_integer(const graph::Expr& value, const char* operation, SourceLocation where) {
    if (value->type.is_int_or_uint()) return;
    fail(where, operation, " needs integers, but ", describe(value), ". Cast or reinterpret it to an integer type.");
}

void require_float(const graph::Expr& value, const char* operation, SourceLocation where) {
    if (!value->type.is_float()) fail(where, operation, " needs floats, but ", describe(value), ". Use cast<float>().");
}

void require_bool(const graph::Expr& value, const char* operation, SourceLocation where) {
    if (value->type.is_bool()) return;
    fail(where, operation, " needs a bool, but ", describe(value), ". Compare it with something, as in != 0.");
}

}  // namespace mh::api
