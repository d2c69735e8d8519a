// Where a condition chooses between different reads, as in images that are put side by side, each case gets a vector
// loop of its own. One loop would make the reads of all, and would have no interior.
#pragma once

#include "ir/stmt.hpp"

namespace mh::lower {

void separate_cases(ir::Block& block);

}  // namespace mh::lower
