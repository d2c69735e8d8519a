// Integer arithmetic that never overflows on the way. Operands are matched as for +.
#pragma once

#include "minihalide/expr.hpp"

namespace mh {

/// The exact result, in twice the width (so of at most 32 bits). A difference is signed, and so is a mixed product.
MH_API Expr widening_add(const Operand& a, const Operand& b);
MH_API Expr widening_sub(const Operand& a, const Operand& b);
MH_API Expr widening_mul(const Operand& a, const Operand& b);
/// `a` in twice its width, shifted.
MH_API Expr widening_shift_left(const Operand& a, const Operand& count);
MH_API Expr widening_shift_right(const Operand& a, const Operand& count);
/// a + b, a - b and a * b, where `b` has half the width of `a`.
MH_API Expr widen_right_add(const Operand& a, const Operand& b);
MH_API Expr widen_right_sub(const Operand& a, const Operand& b);
MH_API Expr widen_right_mul(const Operand& a, const Operand& b);

/// The exact result, clamped to the operands' type.
MH_API Expr saturating_add(const Operand& a, const Operand& b);
MH_API Expr saturating_sub(const Operand& a, const Operand& b);

/// (a + b) / 2 and (a - b) / 2, rounded down.
MH_API Expr halving_add(const Operand& a, const Operand& b);
MH_API Expr halving_sub(const Operand& a, const Operand& b);
/// (a + b + 1) / 2, rounded down.
MH_API Expr rounding_halving_add(const Operand& a, const Operand& b);

/// a / 2^count to the nearest integer, ties upwards. A negative count shifts left.
MH_API Expr rounding_shift_right(const Operand& a, const Operand& count);
/// The same with the count negated.
MH_API Expr rounding_shift_left(const Operand& a, const Operand& count);

/// a * b / 2^count, rounded down or to nearest, and clamped to the operands' type (of at most 32 bits).
MH_API Expr mul_shift_right(const Operand& a, const Operand& b, const Operand& count);
MH_API Expr rounding_mul_shift_right(const Operand& a, const Operand& b, const Operand& count);

/// Integer division and remainder as in C, and 0 for a zero divisor.
MH_API Expr div_round_to_zero(const Operand& a, const Operand& b);
MH_API Expr mod_round_to_zero(const Operand& a, const Operand& b);

/// /, div_round_to_zero and % of an integer of at most 32 bits by a uint8 (0 for 256), in the type of `a`.
MH_API Expr fast_integer_divide(const Operand& a, const Operand& b);
MH_API Expr fast_integer_divide_round_to_zero(const Operand& a, const Operand& b);
MH_API Expr fast_integer_modulo(const Operand& a, const Operand& b);

}  // namespace mh
