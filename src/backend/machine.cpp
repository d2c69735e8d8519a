#include "backend/machine.hpp"

#include "backend/arm64/emitter.hpp"
#include "backend/arm64/isa.hpp"
#include "backend/x86/emitter.hpp"
#include "backend/x86/isa.hpp"

namespace mh::backend {

// The other one is compiled too, and the linker leaves it out.
#if defined(__aarch64__)
namespace native = arm64;
#else
namespace native = x86;
#endif

std::unique_ptr<vir::Isa> isa_for(vir::Builder& code, const runtime::Target& target) {
    return std::make_unique<native::Isa>(code, target);
}

MachineCode assemble(vir::Module& module, const runtime::Target& target, bool wants_listing) {
    return native::assemble(module, target, wants_listing);
}

}  // namespace mh::backend
