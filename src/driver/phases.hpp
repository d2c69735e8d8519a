// The compiler's table of contents.
#pragma once

#include <functional>

#include "backend/x86/emitter.hpp"
#include "driver/compile.hpp"
#include "lower/lower.hpp"

namespace mh::driver {

/// What the phases made. The expressions belong to `builder`.
struct Compilation {
    Compilation(const graph::Pipeline& source, const Variant& variant, bool wants_report, bool wants_listing);

    ir::Builder builder;
    ir::Pipeline pipeline;
    lower::Lowered lowered;
    /// Both are empty for the interpreter.
    backend::MachineCode code;
    std::string report;
};

/// Runs `work` with the stack that recursion over expressions of this depth needs.
void with_stack_for(int depth, const std::function<void()>& work);
int depth_of(const graph::Pipeline& pipeline);

}  // namespace mh::driver
