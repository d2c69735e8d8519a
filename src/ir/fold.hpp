// The rules applied as expressions are built. Each keeps the value exactly and gives something cheaper.
#pragma once

#include "ir/node.hpp"

namespace mh::ir {

/// The folded form of an op that has some operand that is not constant, or null.
Expr fold(Op op, Type type, Exprs args, int64_t value);

}  // namespace mh::ir
