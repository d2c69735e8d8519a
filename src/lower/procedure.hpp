// Explicit loops around stores. They run in program order, except where another order provably gives the same.
#pragma once

#include "lower/stage_builder.hpp"

namespace mh::lower {

ir::Block lower_procedure(Context& context, const ir::Stage& stage);

}  // namespace mh::lower
