// Instructions come one chain after another, which keeps few values alive. A processor looks only so far ahead, though,
// so long chains are interleaved as far as the registers allow.
#pragma once

#include "vir/code.hpp"

namespace mh::backend {

/// `registers` is the number of vector registers.
void interleave_chains(vir::Function& function, int registers);

}  // namespace mh::backend
