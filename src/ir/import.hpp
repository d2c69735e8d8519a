// Turns the user's graph into the compiler's expressions, inlining as it goes.
#pragma once

#include "ir/pipeline.hpp"

namespace mh::ir {

/// Inlined reductions of this many constant steps are written out, which lets their taps be narrowed and paired.
constexpr int64_t kMostUnrolledSteps = 32;

/// Fills in the definitions of the functions that are not marked `inlined`.
/// With `parts_products`, an Fma that is not strict rounds twice.
void import_definitions(Pipeline& pipeline, const Arguments& arguments, bool narrow_storage,
                        bool parts_products = false);

/// Expressions of the arguments alone.
std::vector<Expr> import_expressions(const std::vector<graph::Expr>& expressions, const Arguments& arguments);
/// The same for one int32, as an index.
Expr import_index(const graph::Expr& e, const Arguments& arguments);

}  // namespace mh::ir
