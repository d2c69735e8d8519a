// A row that is read at an offset, as when an image is padded or shifted, may lie outside its source for a long way.
// Each of those margins gets a vector loop of its own, in which the border's rule is a plain or a mirrored read.
#pragma once

#include "ir/stmt.hpp"

namespace mh::lower {

/// Gives a vector loop with no running sums as it is, or as three.
ir::Block separate_margins(ir::Stmt loop);

}  // namespace mh::lower
