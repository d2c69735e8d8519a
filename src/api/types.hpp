// The rules by which the types of operands are checked, matched and converted.
#pragma once

#include <utility>

#include "graph/function.hpp"
#include "minihalide/expr.hpp"

namespace mh::api {

/// The node of an argument of `operation`. Throws if it is undefined.
const graph::Expr& node_of(const Expr& value, const char* operation, SourceLocation where);
std::vector<graph::Expr> nodes_of(const std::vector<Expr>& values, const char* operation, SourceLocation where);

/// Throws unless values can have this type.
void require_valid(Type type, SourceLocation where);

/// "<formula> is <type>", for messages.
std::string describe(const graph::Expr& value);

/// The limits of an integer type.
constexpr int64_t lowest_of(Type type) { return type.lowest(); }
constexpr uint64_t highest_of(Type type) { return type.highest(); }

/// Op::Cast, left out where the type is right already and folded on constants.
graph::Expr convert(Type type, const graph::Expr& value);

/// The value as that type, or null unless that provably loses nothing.
graph::Expr convert_exactly(Type type, const graph::Expr& value);

/// Whether it is float16 or bfloat16, which are computed with as float32.
constexpr bool is_short_float(Type type) { return type.is_float() && type.bits() == 16; }

/// A float64 as it is, and anything else as float32.
graph::Expr to_float(const Expr& value, const char* operation, SourceLocation where);

/// The result of a function of `to_float(argument)`, rounded back if the argument has 16 bits.
Expr like_argument(const Expr& argument, const Expr& result);

/// An integer that int32 can hold, as int32. `role` says what it is for.
graph::Expr to_index(const Expr& value, const char* role, SourceLocation where);
/// The same for a value that must be known before any loop starts.
graph::Expr to_bound(const Expr& value, const char* role, SourceLocation where);
/// The coordinates with `_`, if it is among them, replaced by `count` implicit variables.
std::vector<Expr> expand_placeholder(const std::vector<Expr>& coordinates, int count, SourceLocation where);
/// The coordinates of a call of `callee`, in which `_` stands for those that are missing.
std::vector<graph::Expr> to_coordinates(const std::vector<Expr>& given, const std::string& callee, int rank,
                                        SourceLocation where);

using Operands = std::pair<graph::Expr, graph::Expr>;

/// Both nodes, after a bare C++ integer has taken the other side's type.
Operands adopt_literals(const Operand& a, const Operand& b, const char* operation);
/// Both nodes, converted to their common type.
Operands match_types(const Operand& a, const Operand& b, const char* operation);
/// Both nodes, which must have one type once a signed integer constant has taken the other's.
Operands match_choices(const Expr& a, const Expr& b, const char* operation, SourceLocation where);

/// Whether it could have been a bare C++ integer before it became an Expr.
inline bool is_signed_constant(const graph::Expr& value) { return value->op == Op::Const && value->type.is_int(); }

/// The bool that `operation` tests.
graph::Expr to_condition(const Expr& value, const char* operation, SourceLocation where);

/// Throws unless it is an integer (or a bool), a float, or a bool.
void require_integer(const graph::Expr& value, const char* operation, SourceLocation where);
void require_float(const graph::Expr& value, const char* operation, SourceLocation where);
void require_bool(const graph::Expr& value, const char* operation, SourceLocation where);

}  // namespace mh::api
