// The oracle's own reading of graph/op.hpp, on words.
#pragma once

#include <cstdint>

#include "graph/expr.hpp"

namespace mh::interp {

/// The word of a node that depends on nothing but its operands' words. Those that it does not have are ignored.
int64_t oracle_op(const graph::Node& node, int64_t a, int64_t b, int64_t c);

/// The word of the element at `address`.
int64_t oracle_load(Type type, const void* address);

/// Writes a word as an element.
void oracle_store(Type type, void* address, int64_t word);

}  // namespace mh::interp
