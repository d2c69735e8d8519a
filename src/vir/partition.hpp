// The interior of a vector loop: where no address is clamped or wrapped, so that loads are dense.
#pragma once

#include "ir/stmt.hpp"

namespace mh::vir {

struct Interior {
    /// What the loop does for the iterations from `begin` up to `end`; these may lie outside the loop's own bounds.
    std::vector<ir::Write> writes;
    /// Null where there is no limit.
    ir::Expr begin, end;
    /// The loop variable is divided by constants; their pattern repeats after this many iterations.
    int period = 1;
};

Interior find_interior(const std::vector<ir::Write>& writes, ir::Expr variable);

}  // namespace mh::vir
