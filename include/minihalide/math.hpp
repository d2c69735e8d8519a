// Functions of floats. All are branch-free formulas that vectorize, and give the same bits on every target.
//
// A float64 argument gives float64; anything else is converted to float32. docs/language.md lists the errors.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

/// A whole number, as a float. `round` sends ties to even.
MH_API Expr floor(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr ceil(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr round(const Expr& x, SourceLocation where = SourceLocation::here());
MH_API Expr trunc(const Expr& x, SourceLocation where = SourceLocation::here());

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
/// The hyperbolic tangent.
MH_API Expr tanh(const Expr& x, SourceLocation where = SourceLocation::here());
/// The angle of the point (x, y), in [-pi, pi], as in C. `x` is converted to the type of `y`.
MH_API Expr atan2(const Expr& y, const Expr& x, SourceLocation where = SourceLocation::here());

}  // namespace mh
