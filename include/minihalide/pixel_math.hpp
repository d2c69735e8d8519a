// Functions of Pixels. Each works on every channel, and is chosen when any of its arguments is a Pixel.
//
// select, min, max, clamp and absd do not promote: arguments of one type keep it, and an int or a double constant
// takes the other argument's type where that holds it exactly.
#pragma once

#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/pixel.hpp"

namespace mh {

namespace detail {

template <typename... Ts>
using IfPixels = std::enable_if_t<(is_pixel<Ts> || ...) && ((is_pixel<Ts> || is_one_value<Ts>)&&...), Pixel>;

MH_API Pixel select_pixel(const Pixel& condition, const Pixel& if_true, const Pixel& if_false, SourceLocation where);
MH_API Pixel fma_pixel(const Pixel& a, const Pixel& b, const Pixel& c, SourceLocation where);
MH_API Pixel abs_pixel(const Pixel& value, SourceLocation where);

}  // namespace detail

/// Rounds half to even, then clamps to the type. NaN gives 0, and the infinities give the limits.
MH_API Pixel saturate_cast(Type type, const Pixel& value, SourceLocation where = SourceLocation::here());
/// The same, to a depth such as CV_8U. CV_16F gives a rounded float32, of which per_pixel makes a CV_16F image.
MH_API Pixel saturate_cast(int depth, const Pixel& value, SourceLocation where = SourceLocation::here());
/// The same, to a C++ type.
template <typename T>
Pixel saturate_cast(const Pixel& value, SourceLocation where = SourceLocation::here()) {
    return saturate_cast(type_of<T>(), value, where);
}

/// Converts as for an Expr: integers wrap, and floats truncate.
template <typename P>
detail::IfPixels<P> cast(Type type, const P& value, SourceLocation where = SourceLocation::here()) {
    return value.map([&](const Expr& channel) { return cast(type, channel, where); });
}
template <typename T, typename P>
detail::IfPixels<P> cast(const P& value, SourceLocation where = SourceLocation::here()) {
    return cast(type_of<T>(), value, where);
}

/// `if_true` where the condition is not zero, else `if_false`. Both are always evaluated.
template <typename C, typename A, typename B>
detail::IfPixels<C, A, B> select(const C& condition, const A& if_true, const B& if_false,
                                 SourceLocation where = SourceLocation::here()) {
    return detail::select_pixel(condition, if_true, if_false, where);
}

/// a * b + c of floats, rounded once if the CPU has FMA.
template <typename A, typename B, typename C>
detail::IfPixels<A, B, C> fma(const A& a, const B& b, const C& c, SourceLocation where = SourceLocation::here()) {
    return detail::fma_pixel(a, b, c, where);
}

/// The magnitude, in the promoted type.
template <typename P>
detail::IfPixels<P> abs(const P& value, SourceLocation where = SourceLocation::here()) {
    return detail::abs_pixel(value, where);
}

#define MH_PIXEL_BINARY(function, name)                                                                      \
    template <typename A, typename B>                                                                        \
    detail::IfPixels<A, B> function(const A& a, const B& b, SourceLocation where = SourceLocation::here()) { \
        return detail::combine(detail::Operator::name, a, b, where);                                         \
    }

/// As for Exprs. More than two arguments may be given to min and max.
MH_PIXEL_BINARY(min, Min)
MH_PIXEL_BINARY(max, Max)
MH_PIXEL_BINARY(absd, Absd)
MH_PIXEL_BINARY(pow, Pow)
MH_PIXEL_BINARY(atan2, Atan2)
#undef MH_PIXEL_BINARY

template <typename A, typename B, typename C, typename... Rest>
detail::IfPixels<A, B, C, Rest...> min(const A& a, const B& b, const C& c, const Rest&... rest) {
    return min(a, min(Pixel(b), c, rest...));
}
template <typename A, typename B, typename C, typename... Rest>
detail::IfPixels<A, B, C, Rest...> max(const A& a, const B& b, const C& c, const Rest&... rest) {
    return max(a, max(Pixel(b), c, rest...));
}

/// max(min(value, highest), lowest).
template <typename V, typename L, typename H>
detail::IfPixels<V, L, H> clamp(const V& value, const L& lowest, const H& highest,
                                SourceLocation where = SourceLocation::here()) {
    return max(min(Pixel(value), highest, where), lowest, where);
}

#define MH_PIXEL_UNARY(function, keeps_integers)                                                  \
    template <typename P>                                                                         \
    detail::IfPixels<P> function(const P& value, SourceLocation where = SourceLocation::here()) { \
        if (keeps_integers && !value.type(where).is_float()) return value;                        \
        return value.map([&](const Expr& channel) { return function(channel, where); });          \
    }

/// A whole number of the same type. `round` sends ties to even.
MH_PIXEL_UNARY(floor, true)
MH_PIXEL_UNARY(ceil, true)
MH_PIXEL_UNARY(round, true)
MH_PIXEL_UNARY(trunc, true)
/// As for Exprs: integers become float32.
MH_PIXEL_UNARY(sqrt, false)
MH_PIXEL_UNARY(exp, false)
MH_PIXEL_UNARY(log, false)
MH_PIXEL_UNARY(sin, false)
MH_PIXEL_UNARY(cos, false)
MH_PIXEL_UNARY(tanh, false)
/// Classifies a float.
MH_PIXEL_UNARY(is_nan, false)
MH_PIXEL_UNARY(is_inf, false)
MH_PIXEL_UNARY(is_finite, false)
#undef MH_PIXEL_UNARY

}  // namespace mh
