// An Image is computed only inside its domain, which decides the borders of the larger Images that it reads.
#pragma once

#include "ir/pipeline.hpp"

namespace mh::bounds {

void drop_unreachable_borders(ir::Pipeline& pipeline);

}  // namespace mh::bounds
