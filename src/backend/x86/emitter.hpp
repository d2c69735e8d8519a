// Encodes x86-64.
#pragma once

#include "backend/machine.hpp"

namespace mh::backend::x86 {

MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing);

}  // namespace mh::backend::x86
