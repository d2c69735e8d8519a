// undef and the random numbers are marked nodes until a definition resolves them.
#pragma once

#include "graph/function.hpp"

namespace mh::api {

/// Turns each undef of the function's next stage into a predicate, a read of the old value, or Stage::is_undefined.
void resolve_undef(const graph::FunctionPtr& function, graph::Stage& stage);

/// Turns each random number into a hash of the stage's reduction variables and of these pure ones.
void resolve_random(graph::Stage& stage, const std::vector<std::string>& pure_variables);

}  // namespace mh::api
