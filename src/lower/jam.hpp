// Loops within expressions that take the same steps, such as the copies of an unrolled sum, become one loop. Their
// accumulators then hide each other's latency, and what they have in common is computed once.
#pragma once

#include "ir/node.hpp"

namespace mh::lower {

void jam_loops(std::vector<ir::Expr>& values);

}  // namespace mh::lower
