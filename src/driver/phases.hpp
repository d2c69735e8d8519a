// The compiler's table of contents.
#pragma once

#include <functional>

#include "backend/machine.hpp"
#include "backend/opencl/steps.hpp"
#include "driver/compile.hpp"
#include "lower/lower.hpp"

namespace mh::runtime {
struct Device;
}

namespace mh::driver {

/// Both are empty for the interpreter.
struct Generated {
    backend::MachineCode code;
    std::string report;
};

/// What the phases made. The expressions belong to `builder`.
struct Compilation {
    explicit Compilation(const graph::Pipeline& source) : pipeline(source) {}

    ir::Builder builder;
    ir::Pipeline pipeline;
    lower::Lowered lowered;
    /// One of these is filled in, as `pipeline.is_on_device` says.
    Generated host;
    backend::opencl::Steps steps;
    /// The functions that are computed whole, since they do not fit in a block or a thread.
    std::vector<int> moved_out;
};

/// With `assumed`, code for OpenCL is for such a device, and not for one of this machine's.
std::unique_ptr<Compilation> run_phases(const graph::Pipeline& source, const Variant& variant, bool wants_report,
                                        const runtime::Device* assumed = nullptr);
Generated machine_code_for(const ir::LoopNest& nest, const Variant& variant, bool wants_report);

/// Runs `work` with the stack that recursion over expressions of this depth needs.
void with_stack_for(int depth, const std::function<void()>& work);
int depth_of(const graph::Pipeline& pipeline);

}  // namespace mh::driver
