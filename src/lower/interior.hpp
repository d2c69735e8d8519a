// The points of a tile at which no border is reached.
#pragma once

#include "ir/stmt.hpp"

namespace mh::lower {

/// Drops the borders of what the writes read, as far as a test can tell beforehand, and gives that test.
ir::Expr assume_no_borders(std::vector<ir::Write>& writes);

}  // namespace mh::lower
