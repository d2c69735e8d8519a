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

/// How vectors cover an interior.
struct Cover {
    /// The lanes are a whole number of periods. The period is 1 if the interior's would take too much code.
    int lanes, period;
    /// The iterations that vectors may take. The first is in step with the period, unless there is none.
    ir::Expr start, last;
};

/// With about so many lanes, and at most `most_lanes`.
Cover cover(const ir::Stmt& loop, const Interior& interior, int lanes, int most_lanes);

}  // namespace mh::vir
