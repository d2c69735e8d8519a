// Arithmetic, comparisons, choices and casts.
//
// Nothing is promoted to int. Of two types, a float beats an integer; otherwise the wider wins, signed if either is.
// A bare C++ integer takes the other side's type, and must fit in it.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

/// Integers wrap; floats are IEEE.
MH_API Expr operator+(const Operand& a, const Operand& b);
MH_API Expr operator-(const Operand& a, const Operand& b);
MH_API Expr operator*(const Operand& a, const Operand& b);
MH_API Expr operator-(const Operand& a);
/// Euclidean on integers (-7 / 2 is -4), and 0 for a zero divisor.
MH_API Expr operator/(const Operand& a, const Operand& b);
/// Never negative on integers, and 0 for a zero divisor. On floats it has the divisor's sign.
MH_API Expr operator%(const Operand& a, const Operand& b);

/// Rebinds `a`, which keeps its type: `b` is cast to it first.
MH_API Expr& operator+=(Expr& a, const Operand& b);
MH_API Expr& operator-=(Expr& a, const Operand& b);
MH_API Expr& operator*=(Expr& a, const Operand& b);
MH_API Expr& operator/=(Expr& a, const Operand& b);

/// Comparisons give bool. With a NaN, only != is true.
MH_API Expr operator==(const Operand& a, const Operand& b);
MH_API Expr operator!=(const Operand& a, const Operand& b);
MH_API Expr operator<(const Operand& a, const Operand& b);
MH_API Expr operator<=(const Operand& a, const Operand& b);
MH_API Expr operator>(const Operand& a, const Operand& b);
MH_API Expr operator>=(const Operand& a, const Operand& b);

/// Logic on bools. Both sides are always evaluated.
MH_API Expr operator&&(const Operand& a, const Operand& b);
MH_API Expr operator||(const Operand& a, const Operand& b);
MH_API Expr operator!(const Operand& a);

// An Expr's refused conversion to bool makes C++'s own logical operators match as well as those. These match better.
namespace detail {
template <typename T>
using IfExpr = std::enable_if_t<std::is_base_of_v<Expr, T>, Expr>;
template <typename A, typename B>
using IfExprAndNumber = std::enable_if_t<
    (std::is_base_of_v<Expr, A> && std::is_scalar_v<B>) || (std::is_scalar_v<A> && std::is_base_of_v<Expr, B>), Expr>;

struct ExprOperand {
    template <typename T, typename = IfExpr<T>>
    ExprOperand(const T& value, SourceLocation where = SourceLocation::here()) : operand(value, where) {}

    Operand operand;
};
}  // namespace detail

#define MH_EXPR_LOGIC(symbol)                                                     \
    template <typename A>                                                         \
    detail::IfExpr<A> operator symbol(const A& a, const detail::ExprOperand& b) { \
        return Operand(a, b.operand.where) symbol b.operand;                      \
    }                                                                             \
    template <typename A, typename B>                                             \
    detail::IfExprAndNumber<A, B> operator symbol(const A& a, const B& b) {       \
        return Operand(a, {}) symbol Operand(b, {});                              \
    }
MH_EXPR_LOGIC(&&)
MH_EXPR_LOGIC(||)
#undef MH_EXPR_LOGIC
template <typename A>
detail::IfExpr<A> operator!(const A& a) {
    return !Operand(a, {});
}

/// Bitwise operations on integers of one signedness.
MH_API Expr operator&(const Operand& a, const Operand& b);
MH_API Expr operator|(const Operand& a, const Operand& b);
MH_API Expr operator^(const Operand& a, const Operand& b);
MH_API Expr operator~(const Operand& a);

/// A negative count shifts the other way, a wider count widens the result, and counts are taken modulo the width.
MH_API Expr operator<<(const Operand& a, const Operand& count);
MH_API Expr operator>>(const Operand& a, const Operand& count);

class Pixel;

namespace detail {
MH_API Expr lesser(const Operand& a, const Operand& b);
MH_API Expr greater(const Operand& a, const Operand& b);
template <typename A, typename B>
using IfOneIsNumber =
    std::enable_if_t<std::is_arithmetic_v<A> != std::is_arithmetic_v<B> && std::is_convertible_v<const A&, Operand> &&
                     std::is_convertible_v<const B&, Operand> && !std::is_base_of_v<Pixel, A> &&
                     !std::is_base_of_v<Pixel, B>>;
}  // namespace detail

/// The least of its arguments: a < b ? a : b, so `b` if either is NaN.
inline Expr min(const Expr& a, const Expr& b, SourceLocation where = SourceLocation::here()) {
    return detail::lesser({a, where}, {b, where});
}
template <typename A, typename B, typename = detail::IfOneIsNumber<A, B>>
Expr min(const A& a, const B& b, SourceLocation where = SourceLocation::here()) {
    return detail::lesser({a, where}, {b, where});
}
template <typename... Rest>
Expr min(const Operand& a, const Operand& b, const Operand& c, const Rest&... rest) {
    if constexpr (sizeof...(rest) == 0) {
        return detail::lesser(a, detail::lesser(b, c));
    } else {
        return detail::lesser(a, mh::min(b, c, rest...));
    }
}

/// The greatest of its arguments: a > b ? a : b, so `b` if either is NaN.
inline Expr max(const Expr& a, const Expr& b, SourceLocation where = SourceLocation::here()) {
    return detail::greater({a, where}, {b, where});
}
template <typename A, typename B, typename = detail::IfOneIsNumber<A, B>>
Expr max(const A& a, const B& b, SourceLocation where = SourceLocation::here()) {
    return detail::greater({a, where}, {b, where});
}
template <typename... Rest>
Expr max(const Operand& a, const Operand& b, const Operand& c, const Rest&... rest) {
    if constexpr (sizeof...(rest) == 0) {
        return detail::greater(a, detail::greater(b, c));
    } else {
        return detail::greater(a, mh::max(b, c, rest...));
    }
}

/// max(min(value, highest), lowest) in the type of `value`, to which the bounds must convert without loss.
MH_API Expr clamp(const Expr& value, const Expr& lowest, const Expr& highest,
                  SourceLocation where = SourceLocation::here());

/// The promise that a value lies within bounds, either of which may be undefined. It is kept by clamping.
MH_API Expr unsafe_promise_clamped(const Expr& value, const Expr& lowest, const Expr& highest,
                                   SourceLocation where = SourceLocation::here());

/// The value itself. The compiler finds the steady part of a loop without these hints.
inline Expr likely(const Expr& value) { return value; }
inline Expr likely_if_innermost(const Expr& value) { return value; }

/// The point between two values of one type. The weight is a float from 0 to 1, or unsigned with its greatest value
/// for 1. Integers, of at most 32 bits, round to nearest after the weight is truncated to their own width.
MH_API Expr lerp(const Expr& if_zero, const Expr& if_one, const Expr& weight,
                 SourceLocation where = SourceLocation::here());

/// The magnitude; of an integer, as the unsigned type of its width.
MH_API Expr abs(const Expr& value, SourceLocation where = SourceLocation::here());
/// |a - b| without overflow; of integers, as the unsigned type of their width.
MH_API Expr absd(const Expr& a, const Expr& b, SourceLocation where = SourceLocation::here());

/// One of two values of one type; a signed integer constant takes the other's type. Both are always evaluated.
MH_API Expr select(const Expr& condition, const Expr& if_true, const Expr& if_false,
                   SourceLocation where = SourceLocation::here());
/// The same for each element of two Tuples, under one condition or one each.
MH_API Tuple select(const Expr& condition, const Tuple& if_true, const Tuple& if_false,
                    SourceLocation where = SourceLocation::here());
MH_API Tuple select(const Tuple& conditions, const Tuple& if_true, const Tuple& if_false,
                    SourceLocation where = SourceLocation::here());
/// Two calls of single values, which would otherwise convert to Expr and to Tuple alike.
MH_API Expr select(const Expr& condition, const FuncRef& if_true, const FuncRef& if_false,
                   SourceLocation where = SourceLocation::here());
/// select(c0, v0, c1, v1, ..., otherwise): the value after the first condition that holds.
template <typename V0, typename C1, typename V1, typename V2, typename... Rest>
auto select(const Operand& c0, const V0& v0, const C1& c1, const V1& v1, const V2& next, const Rest&... rest) {
    if constexpr (sizeof...(rest) == 0) {
        return select(c0.expr(), v0, select(Operand(c1).expr(), v1, next, c0.where), c0.where);
    } else {
        return select(c0.expr(), v0, select(Operand(c1, c0.where), v1, next, rest...), c0.where);
    }
}
template <typename C, typename... Rest, typename = std::enable_if_t<std::is_same_v<C, Tuple>>>
Tuple select(const C& c0, const Tuple& v0, const Tuple& c1, const Tuple& v1, const Tuple& next, const Rest&... rest) {
    return select(c0, v0, select(c1, v1, next, rest...));
}

/// values[index], or the last value if there is none at that index.
MH_API Expr mux(const Expr& index, const std::vector<Expr>& values, SourceLocation where = SourceLocation::here());
inline Expr mux(const Expr& index, std::initializer_list<Expr> values, SourceLocation where = SourceLocation::here()) {
    return mux(index, std::vector<Expr>(values), where);
}
inline Expr mux(const Expr& index, const Tuple& values, SourceLocation where = SourceLocation::here()) {
    return mux(index, values.as_vector(), where);
}
MH_API Expr mux(const Expr& index, std::initializer_list<FuncRef> values,
                SourceLocation where = SourceLocation::here());
/// The same for each element of Tuples.
MH_API Tuple mux(const Expr& index, const std::vector<Tuple>& values, SourceLocation where = SourceLocation::here());
inline Tuple mux(const Expr& index, std::initializer_list<Tuple> values,
                 SourceLocation where = SourceLocation::here()) {
    return mux(index, std::vector<Tuple>(values), where);
}

/// Converts: integers wrap, floats truncate towards zero, and bool keeps the low bit.
MH_API Expr cast(Type type, const Expr& value, SourceLocation where = SourceLocation::here());
template <typename T>
Expr cast(const Expr& value, SourceLocation where = SourceLocation::here()) {
    return cast(type_of<T>(), value, where);
}

/// Clamps to the range of the type, then truncates. To an integer, NaN gives 0 and the infinities give the limits.
MH_API Expr saturating_cast(Type type, const Expr& value, SourceLocation where = SourceLocation::here());
template <typename T>
Expr saturating_cast(const Expr& value, SourceLocation where = SourceLocation::here()) {
    return saturating_cast(type_of<T>(), value, where);
}

/// The same bits as another type of that width.
MH_API Expr reinterpret(Type type, const Expr& value, SourceLocation where = SourceLocation::here());
template <typename T>
Expr reinterpret(const Expr& value, SourceLocation where = SourceLocation::here()) {
    return reinterpret(type_of<T>(), value, where);
}

/// The bits of a value from bit `lowest` up, as a type of any width. Bits beyond either end of the value are zero.
MH_API Expr extract_bits(Type type, const Expr& value, const Expr& lowest,
                         SourceLocation where = SourceLocation::here());
template <typename T>
Expr extract_bits(const Expr& value, const Expr& lowest, SourceLocation where = SourceLocation::here()) {
    return extract_bits(type_of<T>(), value, lowest, where);
}
/// Values of one type side by side in a wider type of that kind, the first in the lowest bits.
MH_API Expr concat_bits(const std::vector<Expr>& parts, SourceLocation where = SourceLocation::here());

/// Counts bits of an integer, in its own type. Zero has as many leading and trailing zeros as it has bits.
MH_API Expr popcount(const Expr& value, SourceLocation where = SourceLocation::here());
MH_API Expr count_leading_zeros(const Expr& value, SourceLocation where = SourceLocation::here());
MH_API Expr count_trailing_zeros(const Expr& value, SourceLocation where = SourceLocation::here());

}  // namespace mh
