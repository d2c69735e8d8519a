// A loop nest that the CPU runs: as machine code, or else interpreted.
#pragma once

#include <optional>

#include "driver/phases.hpp"
#include "runtime/code_pages.hpp"
#include "runtime/task.hpp"

namespace mh::driver {

class HostCode {
public:
    /// The nest, and the compilation that owns its expressions, are kept only if there is no machine code.
    HostCode(const backend::MachineCode& code, ir::LoopNest nest, std::shared_ptr<const Compilation> compilation,
             const runtime::Target& target, int depth);

    /// Gives a runtime::Status.
    int run(const int64_t* slots) const {
        return entry_ ? runtime::run_body(entry_, slots, poisons_) : interpret(slots);
    }

private:
    int interpret(const int64_t* slots) const;

    runtime::Body entry_ = nullptr;
    bool poisons_;
    int depth_;
    std::optional<runtime::CodePages> pages_;
    ir::LoopNest nest_;
    std::shared_ptr<const Compilation> compilation_;
};

}  // namespace mh::driver
