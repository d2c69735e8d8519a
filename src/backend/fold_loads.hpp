// Memory operands, and the end of instructions that have no use.
#pragma once

#include "vir/code.hpp"

namespace mh::backend {

/// Lets instructions read memory themselves, in place of a load that nothing else uses.
void fold_loads(vir::Function& function);

}  // namespace mh::backend
