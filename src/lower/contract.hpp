// What a pipeline asks of its arguments.
#pragma once

#include "lower/lower.hpp"
#include "lower/regions.hpp"

namespace mh::lower {

/// Demands each output over the whole of its buffer.
void demand_outputs(Demand& demand, const ir::Pipeline& pipeline, const ir::Arguments& arguments);

/// Gives everything but the loop nest.
Lowered derive_contract(const ir::Pipeline& pipeline, const Plan& plan, const ir::Arguments& arguments);

}  // namespace mh::lower
