// What can be proved about the order in which an update visits its reduction domain.
#pragma once

#include "graph/function.hpp"

namespace mh::schedule {

/// Whether it is an update's call of its own function.
inline bool reads_itself(const graph::Node& node) { return node.op == Op::Call && !node.function; }

/// The reduction variables at different values of which one iteration may store where another stores or reads.
std::vector<std::string> racing_variables(const graph::Stage& stage);

}  // namespace mh::schedule
