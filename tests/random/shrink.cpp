#include "random/shrink.hpp"

#include <set>

namespace mh::test {
namespace {

void add_nearest_of_kind(const ChoiceTree& tree, char kind, std::vector<ChoiceTree>& found) {
    for (const ChoiceTree& child : tree.children) {
        if (child.kind == kind) {
            found.push_back(child);
        } else {
            add_nearest_of_kind(child, kind, found);
        }
    }
}

/// What could take the place of a node, the boldest first.
std::vector<ChoiceTree> simpler_than(const ChoiceTree& node) {
    std::vector<ChoiceTree> edits = {{node.kind, {}, {}}};
    add_nearest_of_kind(node, node.kind, edits);
    for (size_t i = node.children.size(); i-- > 0;) {
        std::vector<ChoiceTree>& children = edits.emplace_back(node).children;
        children.erase(children.begin() + static_cast<int>(i));
    }
    for (size_t i = 0; i < node.values.size(); ++i) {
        const int value = node.values[i];
        for (int smaller : std::set<int>{0, value / 2, value < 100 ? value - 1 : 0}) {
            if (smaller >= 0 && smaller < value) edits.emplace_back(node).values[i] = smaller;
        }
    }
    return edits;
}

/// Falls with every accepted edit, so shrinking ends.
std::pair<size_t, int64_t> size_of(ChoiceTree& tree) {
    const std::vector<ChoiceTree*> nodes = nodes_of(tree);
    int64_t sum = 0;
    for (const ChoiceTree* node : nodes) {
        for (int value : node->values) sum += value;
    }
    return {nodes.size(), sum};
}

}  // namespace

ChoiceTree shrink(ChoiceTree tree, const StillFails& still_fails, int attempts) {
    const auto improve_node = [&](size_t index) {
        for (ChoiceTree& edit : simpler_than(*nodes_of(tree)[index])) {
            ChoiceTree edited = tree;
            *nodes_of(edited)[index] = std::move(edit);
            if (to_text(edited) == to_text(tree) || attempts-- <= 0) continue;
            std::optional<ChoiceTree> smaller = still_fails(edited);
            if (!smaller || size_of(*smaller) >= size_of(tree)) continue;
            tree = std::move(*smaller);
            return true;
        }
        return false;
    };
    for (bool improved = true; improved;) {
        improved = false;
        for (size_t index = 0; attempts > 0 && index < nodes_of(tree).size();) {
            if (improve_node(index)) {
                improved = true;
            } else {
                ++index;
            }
        }
    }
    return tree;
}

}  // namespace mh::test
