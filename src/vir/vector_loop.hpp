// Code for a vector loop: whole vectors over the interior, then whatever the ends need.
#pragma once

#include "ir/stmt.hpp"
#include "vir/scalars.hpp"

namespace mh::vir {

struct Options {
    bool wide_offsets = false;
    bool optional_rules = true;
    bool wants_report = false;
};

struct LoopContext {
    Builder& code;
    Isa& isa;
    Scalars& scalars;
    const ir::LoopNest& nest;
    const Options& options;
    /// Generates a block as scalar code.
    std::function<void(const ir::Block&)> scalar_block;
};

/// Gives a line for the report, if one is wanted.
std::string generate_vector_loop(const ir::Stmt& loop, const LoopContext& context);

}  // namespace mh::vir
