// Encodes x86-64.
#pragma once

#include "runtime/target.hpp"
#include "vir/code.hpp"

namespace mh::backend {

struct MachineCode {
    /// Position-independent; the entry is at `entry`.
    std::vector<uint8_t> bytes;
    size_t entry = 0;
    int inner_spills = 0;
    std::string listing;
};

namespace x86 {

MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing);

}  // namespace x86
}  // namespace mh::backend
