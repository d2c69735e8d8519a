// Fetches what a tile of long sums will need next, while it is busy.
//
// A matrix product reads one panel of weights for many tiles, and then waits for the next. Spread over all the steps
// of those tiles, fetching that panel costs nothing.
#pragma once

#include "ir/stmt.hpp"

namespace mh::lower {

void prefetch_panels(ir::LoopNest& nest);

}  // namespace mh::lower
