// What a Target's features change in the formulas. Each edits a snapshot, which nothing else refers to.
#pragma once

#include "graph/function.hpp"

namespace mh::api {

/// Parts the products that definitions fused with sums from them again.
void part_products(graph::Pipeline& snapshot);

/// Whether a function's last values can be left out without changing the others.
bool has_independent_values(const graph::Function& function);

/// Leaves out the values of each output that have no buffer. They must be independent.
void drop_unstored_values(graph::Pipeline& snapshot);

/// A place among a pipeline's arguments, and a dimension of that buffer.
using BufferDimension = std::pair<size_t, int>;

/// Makes each read that is outside its buffer in one of these dimensions take the nearest element inside.
void clamp_reads(graph::Pipeline& snapshot, const std::vector<BufferDimension>& dimensions);

}  // namespace mh::api
