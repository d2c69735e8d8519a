// Ops that no processor has, in terms of simpler ones.
#pragma once

#include "ir/builder.hpp"

namespace mh::arith {

/// For scalar code. Null if the op is basic, as division is when neither operand is negative and the divisor is not 0.
ir::Expr expand(ir::Expr e);

/// For vector code, where less is basic.
ir::Expr expand_for_lanes(ir::Expr e);

}  // namespace mh::arith
