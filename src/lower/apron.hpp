// Borders along a stored row, written out beside it so that its readers need no test.
#pragma once

#include "lower/regions.hpp"
#include "lower/stage_builder.hpp"

namespace mh::lower {

/// Copies into the parts of `region.needed` that lie left and right of the function's domain.
ir::Block fill_apron(const Context& context, int function, const Region& region);

}  // namespace mh::lower
