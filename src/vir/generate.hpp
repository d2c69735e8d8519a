// From the loop nest to instructions.
#pragma once

#include "vir/vector_loop.hpp"

namespace mh::vir {

/// Adds the nest's functions, each a runtime::Body, to the module that `code` writes to.
void generate(const ir::LoopNest& nest, const Options& options, Module& module, Builder& code, Isa& isa);

}  // namespace mh::vir
