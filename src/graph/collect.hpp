// Gathering the functions and parameters of a pipeline.
#pragma once

#include "graph/function.hpp"

namespace mh::graph {

/// Whether a wrapper lists this consumer.
bool serves(const Wrapper& wrapper, const Function& consumer);

/// The other functions that a function calls, each once. Here and below, wrappers take the places of what they wrap.
std::vector<FunctionPtr> callees_of(const Function& function);

/// The roots and all that they call, each once, and each after its callees.
std::vector<FunctionPtr> functions_in_order(const std::vector<FunctionPtr>& roots);
std::vector<FunctionPtr> functions_in_order(const Pipeline& pipeline);

/// Throws if a pipeline of these functions has more stages than the limit.
void require_few_stages(const std::vector<FunctionPtr>& functions, SourceLocation where);

/// The parameters that these functions and their schedules use, each once, in order of first use.
std::vector<ParameterPtr> parameters_of(const std::vector<FunctionPtr>& functions);

/// A copy that shares the parameters but no function, so that later directives do not reach it. A level at
/// kOutermost becomes the level at which that loop's function is computed.
Pipeline snapshot(const Pipeline& pipeline);

}  // namespace mh::graph
