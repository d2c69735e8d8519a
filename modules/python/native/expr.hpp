// Python's values as Exprs.
#pragma once

#include "bindings.hpp"
#include "minihalide/expr.hpp"

namespace mh::python {

/// An Expr, what converts to one, or a number: an int is int32, a float float32, and a NumPy scalar keeps its type.
Expr to_expr(nb::handle value);
/// The same for each item of a sequence.
std::vector<Expr> to_exprs(nb::handle values);

}  // namespace mh::python
