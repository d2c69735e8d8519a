// The register allocator, for every target.
//
// It makes one pass, emitting as it goes, and evicts the value whose next use is furthest. On entering a loop it gives
// the registers that the loop's own values leave free to the outside values that are used most; the rest are read from
// memory. Where two paths meet, the second is moved into the state of the first.
#pragma once

#include "backend/emitter.hpp"

namespace mh::backend {

/// Gives the number of vector spills within innermost loops.
int allocate_and_emit(vir::Function& function, Emitter& emitter);

}  // namespace mh::backend
