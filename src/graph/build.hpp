// Making nodes. Nothing here checks or converts types: that is the API's job.
#pragma once

#include <optional>

#include "graph/function.hpp"

namespace mh::graph {

/// Shares a node and sets its depth. However deep a chain of these is, destroying it takes little stack.
Expr share(Node node);

Expr make(Op op, Type type, std::vector<Expr> args, int64_t value = 0);
/// The same node over other operands.
Expr with_args(const Node& node, std::vector<Expr> args);

/// An integer or a bool, wrapped to the type.
Expr integer_constant(Type type, int64_t value);
/// A float, rounded to the type.
Expr float_constant(Type type, double value);
Expr variable(std::string name, std::shared_ptr<ReductionDomain> domain = nullptr);
Expr scalar(const ParameterPtr& parameter);
Expr field(const ParameterPtr& buffer, int dimension, Field which);
Expr read(const ParameterPtr& buffer, std::vector<Expr> coordinates);
Expr call(const FunctionPtr& function, std::vector<Expr> coordinates, int element = 0);
Expr call_back(std::shared_ptr<const runtime::Callback> callback, Type type, std::vector<Expr> operands);
Expr wrap(Expr coordinate, const Range& range, Border border);
/// A float with its sign flipped: a constant, or a product with -1.
Expr negated(const Expr& value);

/// The word of an integer or bool constant.
std::optional<int64_t> as_integer(const Expr& expr);
std::optional<double> as_float(const Expr& expr);

/// The depth of the deepest expression in a function's definitions, and in a snapshot's directives too.
int depth_of(const Function& function);

}  // namespace mh::graph
