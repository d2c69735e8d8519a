// Recognising the updates whose steps can be regrouped. Float sums and products count, though their rounding changes.
#pragma once

#include <optional>

#include "graph/function.hpp"

namespace mh::schedule {

/// How one element of an update takes in a partial result.
struct Merge {
    /// The partial result of no steps.
    graph::Expr identity;
    /// In terms of the variables old_name(i) and part_name(i), which have the types of the elements.
    graph::Expr value;
    /// False if it subtracts, which Halide does not reorder.
    bool commutes = true;
};

std::string old_name(size_t element);
std::string part_name(size_t element);

/// One Merge per element, if the update is a sum, product, min, max, and, or, xor, unsigned saturating sum, complex
/// product, or a min or max that carries other elements along; or a Tuple of these.
std::optional<std::vector<Merge>> find_merges(const graph::Stage& stage);

/// Whether it has merges, or overwrites without reading.
bool is_associative(const graph::Stage& stage);

}  // namespace mh::schedule
