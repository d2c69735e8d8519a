// Funcs that are written inside a formula: reductions and lambdas.
#pragma once

#include "minihalide/func.hpp"

namespace mh {

namespace detail {

enum class Reduction : uint8_t { Sum, SaturatingSum, Product, Minimum, Maximum, Argmin, Argmax };

/// Defines `func` as the reduction and calls it. An undefined `domain` stands for the only RDom that `value` uses.
MH_API Tuple reduce(Reduction kind, const RDom& domain, const Expr& value, const Func& func, SourceLocation where);
MH_API Func lambda(const std::vector<Var>& vars, const Expr& value, SourceLocation where);

}  // namespace detail

// Each reduces over the given RDom, or else over the only one in `value`; all other variables stay free. It defines a
// new Func of that name, or the given Func, which must have no definition and can be scheduled afterwards.
#define MH_REDUCTION(Result, name, kind, element)                                                            \
    inline Result name(const RDom& domain, const Expr& value, const Func& func,                              \
                       SourceLocation where = SourceLocation::here()) {                                      \
        return detail::reduce(detail::Reduction::kind, domain, value, func, where) element;                  \
    }                                                                                                        \
    inline Result name(const RDom& domain, const Expr& value, const std::string& func = #name,               \
                       SourceLocation where = SourceLocation::here()) {                                      \
        return name(domain, value, Func(func), where);                                                       \
    }                                                                                                        \
    inline Result name(const Expr& value, const Func& func, SourceLocation where = SourceLocation::here()) { \
        return name(RDom(), value, func, where);                                                             \
    }                                                                                                        \
    inline Result name(const Expr& value, const std::string& func = #name,                                   \
                       SourceLocation where = SourceLocation::here()) {                                      \
        return name(RDom(), value, Func(func), where);                                                       \
    }

/// The sum, in the type of the value: wrapping, or clamped at each step.
MH_REDUCTION(Expr, sum, Sum, [0])
MH_REDUCTION(Expr, saturating_sum, SaturatingSum, [0])
/// The product, the least value and the greatest.
MH_REDUCTION(Expr, product, Product, [0])
MH_REDUCTION(Expr, minimum, Minimum, [0])
MH_REDUCTION(Expr, maximum, Maximum, [0])
/// The coordinates of the first least or greatest value, and then that value.
MH_REDUCTION(Tuple, argmin, Argmin, )
MH_REDUCTION(Tuple, argmax, Argmax, )
#undef MH_REDUCTION

/// A new Func of these Vars with this value. Without Vars, it is one of the value's implicit variables.
inline Func lambda(const Expr& value, SourceLocation where = SourceLocation::here()) {
    return detail::lambda({_}, value, where);
}
inline Func lambda(const Var& x, const Expr& value, SourceLocation where = SourceLocation::here()) {
    return detail::lambda({x}, value, where);
}
inline Func lambda(const Var& x, const Var& y, const Expr& value, SourceLocation where = SourceLocation::here()) {
    return detail::lambda({x, y}, value, where);
}
inline Func lambda(const Var& x, const Var& y, const Var& z, const Expr& value,
                   SourceLocation where = SourceLocation::here()) {
    return detail::lambda({x, y, z}, value, where);
}
inline Func lambda(const Var& x, const Var& y, const Var& z, const Var& w, const Expr& value,
                   SourceLocation where = SourceLocation::here()) {
    return detail::lambda({x, y, z, w}, value, where);
}
inline Func lambda(const Var& x, const Var& y, const Var& z, const Var& w, const Var& v, const Expr& value,
                   SourceLocation where = SourceLocation::here()) {
    return detail::lambda({x, y, z, w, v}, value, where);
}

}  // namespace mh
