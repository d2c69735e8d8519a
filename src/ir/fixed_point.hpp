// Float arithmetic that never rounds, done in integers, whose lanes can be narrower.
#pragma once

#include "ir/builder.hpp"

namespace mh::ir {

/// The int32 that a float converts to, if that float is made of small integers and of constants with few binary
/// digits, such as round(1.5 a - 0.5 b). Otherwise null.
Expr in_fixed_point(Expr real);

}  // namespace mh::ir
