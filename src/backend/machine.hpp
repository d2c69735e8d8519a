// The back end for a CPU target.
#pragma once

#include <memory>

#include "runtime/target.hpp"
#include "vir/isa.hpp"

namespace mh::backend {

struct MachineCode {
    /// Position-independent; the entry is at `entry`.
    std::vector<uint8_t> bytes;
    size_t entry = 0;
    int inner_spills = 0;
    std::string listing;
};

/// Selects its instructions, into `code`.
std::unique_ptr<vir::Isa> isa_for(vir::Builder& code, const runtime::Target& target);
/// Allocates registers, and encodes.
MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing);

}  // namespace mh::backend
