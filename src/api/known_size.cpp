#include "minihalide/known_size.hpp"

#include <algorithm>

#include "graph/traverse.hpp"
#include "ir/import.hpp"

namespace mh {

std::optional<std::pair<int, int>> known_size(const Image& image) {
    // Importing recurses, and this is the caller's stack.
    constexpr int kDeepest = 256;
    const std::vector<graph::Expr> extents{image.cols().node(), image.rows().node()};
    std::vector<graph::ParameterPtr> parameters;
    for (const graph::Node* node : graph::post_order(extents)) {
        if (node->depth > kDeepest) return {};
        if (node->parameter && std::count(parameters.begin(), parameters.end(), node->parameter) == 0)
            parameters.push_back(node->parameter);
    }
    ir::Builder builder;
    const std::vector<ir::Expr> folded = ir::import_expressions(extents, ir::Arguments(builder, parameters, {}));
    if (!is_const(folded[0]) || !is_const(folded[1])) return {};
    return std::pair(static_cast<int>(folded[0]->value), static_cast<int>(folded[1]->value));
}

}  // namespace mh
