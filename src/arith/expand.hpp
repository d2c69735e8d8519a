// Ops that no processor has, in terms of simpler ones.
#pragma once

#include "ir/builder.hpp"

namespace mh::arith {

/// For scalar code. Null if the op is basic, as division is when neither operand is negative and the divisor is not 0.
ir::Expr expand(ir::Expr e);

/// An Op::Wrap other than a clamp, however far outside its coordinate is.
ir::Expr wrap_by_division(ir::Expr wrap);

/// The operand of a cast from float to integer, changed so that a conversion that saturates gives the cast's result.
ir::Expr within_reach(ir::Expr cast);

/// For vector code, where less is basic.
ir::Expr expand_for_lanes(ir::Expr e);

}  // namespace mh::arith
