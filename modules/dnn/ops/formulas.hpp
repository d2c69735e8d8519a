// Functions of one element that ONNX has and Expr lacks. All keep a NaN.
#pragma once

#include "minihalide/expr.hpp"

namespace mh::dnn {

/// factor / (1 + e^-x).
Expr times_sigmoid(const Expr& factor, const Expr& x);
/// erf(x), with the precision of float32.
Expr error_function(const Expr& x);
/// x times the normal distribution below x, and the usual approximation of that by tanh.
Expr gelu(const Expr& x);
Expr gelu_by_tanh(const Expr& x);
/// log(1 + x) and e^x - 1, which are also exact near 0.
Expr log_one_plus(const Expr& x);
Expr exp_minus_one(const Expr& x);
/// log(1 + e^x), and x times the tanh of that.
Expr softplus(const Expr& x);
Expr mish(const Expr& x);

/// The remainder of a division that truncates, which has the sign of `a`, and of one that floors, with that of `b`.
Expr truncated_remainder(const Expr& a, const Expr& b);
Expr floored_remainder(const Expr& a, const Expr& b);
/// In the type of the base, which may be an integer.
Expr power(const Expr& base, const Expr& exponent);
/// A count that is negative, or as large as the type, shifts everything out.
Expr shifted(const Expr& x, const Expr& count, bool is_left);

}  // namespace mh::dnn
