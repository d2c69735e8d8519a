// Adding definitions to functions, with every rule that they must follow.
#pragma once

#include "graph/function.hpp"
#include "minihalide/expr.hpp"

namespace mh::api {

/// Whether float products that are added or subtracted become Op::Fma.
enum class Contraction : uint8_t { Off, On };

/// A function without a definition. An empty name is made up, and one that is taken gets a suffix.
graph::FunctionPtr new_function(const std::string& name);

/// Adds `function(coordinates) = values`: the pure definition, or else an update. Gives the stage's index, and freezes
/// the functions that it calls. Changes nothing if it throws.
int define(const graph::FunctionPtr& function, const std::vector<graph::Expr>& coordinates,
           const std::vector<graph::Expr>& values, Contraction contraction, SourceLocation where);

/// Ends the adding of updates. Many threads may do this to one function at once.
void freeze(graph::Function& function);

/// Throws unless it has a definition. `use` completes "so it cannot be ...".
void require_defined(const graph::Function& function, const char* use, SourceLocation where);

/// The Vars _0, _1 and so on, over which a Func that only reads an array is defined.
std::vector<Expr> numbered_variables(int count);

}  // namespace mh::api
