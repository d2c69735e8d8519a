// IEEE half floats, which no Type has: they are stored as uint16 and computed with as float32.
#pragma once

#include "minihalide/expr.hpp"

namespace mh::api {

/// The float32 that a half's bits stand for, exactly.
Expr half_to_float(const Expr& bits);
/// The bits of the half nearest to a float32, with ties to even.
Expr float_to_half(const Expr& value);

}  // namespace mh::api
