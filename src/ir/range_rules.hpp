// The range of each op, from the ranges of its operands.
#pragma once

#include "ir/node.hpp"

namespace mh::ir {

/// Sets `range` and `wraps`.
void infer_range(Node& node);

/// The range of weight * x.
Range scaled(const Range& x, int64_t weight);

}  // namespace mh::ir
