// A loop nest for a device, cut into kernels and what the host does between them.
#pragma once

#include "backend/opencl/kernel.hpp"
#include "ir/arguments.hpp"

namespace mh::backend::opencl {

/// The host keeps its variables in slots after the call's, so its expressions have none.
struct Step {
    enum Kind : uint8_t {
        For,       // `body` for `slot` from the first value up to the second
        If,        // `body` if the value
        Allocate,  // `slot` is the address of so many bytes on the device
        Free,      // the memory whose address is in `slot`
        Fail,      // ends the call with that runtime::Status
        Launch,    // kernel number `slot`
        OnHost,    // runs `statements` on the CPU; the values are the slots of the addresses that they use
    };
    Kind kind;
    int slot = 0;
    std::vector<ir::Expr> values;
    std::vector<Step> body;
    ir::Block statements;
    /// For explain: what it stores last, and why that is on the host.
    std::string name;
    const char* reason = nullptr;
};

struct Steps {
    std::vector<Step> body;
    std::vector<Kernel> kernels;
    int slot_count = 0;

    /// Of all the kernels.
    std::string source() const;
};

Steps cut_into_steps(const ir::LoopNest& nest, const ir::Arguments& arguments, const Limits& limits);

}  // namespace mh::backend::opencl
