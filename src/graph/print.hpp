// Expressions and stages as text, for messages.
#pragma once

#include "graph/function.hpp"

namespace mh::graph {

/// The formula, with "..." for whatever lies past about `limit` characters.
std::string to_string(const Expr& expr, size_t limit = 120);

/// "f" for a pure definition, then "f.update(0)" and so on.
std::string stage_name(const Function& function, int stage);

/// "x, y, c".
std::string join(const std::vector<std::string>& names);

}  // namespace mh::graph
