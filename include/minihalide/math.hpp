// Functions of floats. All are branch-free formulas that vectorize, and give the same bits on every target.
//
// A float64 argument gives float64; a float of 16 bits is rounded back, and anything else gives float32.
// docs/language.md lists the errors.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

/// A whole number, as a float. `round` sends ties to even.
MH_API Expr floor(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr ceil(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr round(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr trunc(const Expr& x, SourceLocation where = SourceLocation::here());
/// x - trunc(x).
MH_API Expr fract(const Expr& x, SourceLocation where = SourceLocation::here());

/// Classifies a float.
MH_API Expr is_nan(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr is_inf(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr is_finite(const Expr& x, SourceLocation where = SourceLocation::here());

/// a * b + c of floats, rounded once.
MH_API Expr fma(const Expr& a, const Expr& b, const Expr& c, SourceLocation where = SourceLocation::here());
/// The same formula with every operation in it rounded on its own. It does not reach into the Funcs that it calls.
MH_API Expr strict_float(const Expr& x, SourceLocation where = SourceLocation::here());

/// The square root, correctly rounded.
MH_API Expr sqrt(const Expr& x, SourceLocation where = SourceLocation::here());
/// e to the power x.
MH_API Expr exp(const Expr& x, SourceLocation where = SourceLocation::here());
/// The natural logarithm.
MH_API Expr log(const Expr& x, SourceLocation where = SourceLocation::here());
/// x to the power y, as in C. A signed integer constant `y` multiplies instead, and keeps the type of `x`.
MH_API Expr pow(const Expr& x, const Expr& y, SourceLocation where = SourceLocation::here());
/// The sine and cosine of an angle in radians.
MH_API Expr sin(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr cos(const Expr& x, SourceLocation where = SourceLocation::here());
/// The tangent, and the inverses of the three.
MH_API Expr tan(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr asin(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr acos(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr atan(const Expr& x, SourceLocation where = SourceLocation::here());
/// The hyperbolic functions and their inverses.
MH_API Expr sinh(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr cosh(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr tanh(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr asinh(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr acosh(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr atanh(const Expr& x, SourceLocation where = SourceLocation::here());
/// The error function, of a float32.
MH_API Expr erf(const Expr& x, SourceLocation where = SourceLocation::here());
/// sqrt(x * x + y * y).
MH_API Expr hypot(const Expr& x, const Expr& y, SourceLocation where = SourceLocation::here());
/// The angle of the point (x, y), in [-pi, pi], as in C. `x` is converted to the type of `y`.
MH_API Expr atan2(const Expr& y, const Expr& x, SourceLocation where = SourceLocation::here());

/// Halide's names for approximations of float32. Here they are the ordinary functions, 1 / x and 1 / sqrt(x).
MH_API Expr fast_sin(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr fast_cos(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr fast_exp(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr fast_log(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr fast_inverse(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr fast_inverse_sqrt(const Expr& x, SourceLocation where = SourceLocation::here());
/// exp(log(x) * y) in float32, and 0 where x is 0. A signed integer constant `y` multiplies, as for pow.
MH_API Expr fast_pow(const Expr& x, const Expr& y, SourceLocation where = SourceLocation::here());

}  // namespace mh
