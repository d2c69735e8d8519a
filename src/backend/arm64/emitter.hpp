// Encodes AArch64.
#pragma once

#include "backend/machine.hpp"

namespace mh::backend::arm64 {

MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing);

}  // namespace mh::backend::arm64
