// Floats of 16 bits. The compiler only moves them, so conversions are formulas on their bits.
#pragma once

#include "minihalide/expr.hpp"

namespace mh::api {

/// The float32 that a half's bits stand for, exactly.
Expr half_to_float(const Expr& bits);
/// The bits of the half nearest to a float32, with ties to even.
Expr float_to_half(const Expr& value);

/// A float16 or a bfloat16 as float32.
Expr widen_short_float(const Expr& value);
/// The float16 or bfloat16 nearest to a wider float or an integer.
Expr round_to_short_float(Type type, const Expr& value);

}  // namespace mh::api
