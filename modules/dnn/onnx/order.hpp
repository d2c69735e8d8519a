// The order and the names of a model's nodes.
#pragma once

#include "model.hpp"

namespace mh::dnn::onnx {

/// Names the nodes that have no name, or that of an earlier one.
void name_nodes(std::vector<Node>& nodes);
/// Puts each node after those that it reads, and otherwise keeps their order. Throws at a cycle.
void sort_nodes(Model& model);

}  // namespace mh::dnn::onnx
