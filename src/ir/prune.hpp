// Drops what loops carry in vain.
#pragma once

#include "ir/node.hpp"

namespace mh::ir {

/// Afterwards each loop carries first the values that are used after it, and then those that they or its condition
/// need.
void prune_loops(std::vector<Expr*> roots);

}  // namespace mh::ir
