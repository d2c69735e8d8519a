// Real branches around the costly arms of selects.
#pragma once

#include "ir/stmt.hpp"

namespace mh::arith {

/// Puts into an Op::Guard what only one side of a condition needs, wherever skipping it is worth a branch. In a vector
/// loop `lane` is the variable that tells the lanes apart; otherwise it is null.
void add_guards(std::vector<ir::Write>& writes, ir::Expr lane);

/// `value`, which is only looked at where `condition` holds.
ir::Expr guarded(ir::Expr condition, ir::Expr value);

}  // namespace mh::arith
