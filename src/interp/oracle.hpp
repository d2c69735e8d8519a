// The reference for what a pipeline means. It ignores schedules, and shares no bounds or arithmetic with the compiler.
#pragma once

#include <cstdint>
#include <vector>

#include "graph/function.hpp"

namespace mh::interp {

/// Fills the outputs' buffers, after every value is known, so they may overlap the inputs. It reads only what the
/// values need (one arm of a select), and throws, with nothing written, on a read outside a buffer or a function's
/// domain. False, with nothing written, if the call was stopped during a loop.
bool run_oracle(const graph::Pipeline& pipeline, const int64_t* slots);

/// The word of an expression that has no free variables. `arguments` lays out the slots, as in a graph::Pipeline.
int64_t evaluate_oracle(const graph::Expr& expr, const std::vector<graph::ParameterPtr>& arguments,
                        const int64_t* slots);

}  // namespace mh::interp
