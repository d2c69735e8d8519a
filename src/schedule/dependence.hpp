// What can be proved about the order in which an update visits its reduction domain.
#pragma once

#include "graph/function.hpp"

namespace mh::schedule {

/// The reduction variables at different values of which one iteration may store where another stores or reads.
std::vector<std::string> racing_variables(const graph::Stage& stage);

/// Whether each value only accumulates into its own element, by an operation that is associative and commutative.
/// Sums and products of floats count, though their rounding depends on the order.
bool accumulates_in_any_order(const graph::Stage& stage);

}  // namespace mh::schedule
