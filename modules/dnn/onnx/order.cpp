#include "onnx/order.hpp"

#include <set>

#include "fail.hpp"

namespace mh::dnn::onnx {

void name_nodes(std::vector<Node>& nodes) {
    std::set<std::string_view> taken = {""};
    std::vector<size_t> unnamed;
    for (size_t i = 0; i < nodes.size(); ++i) {
        if (!taken.insert(nodes[i].name).second) unnamed.push_back(i);
    }
    // No number is tried twice, which keeps the time linear.
    size_t spare = nodes.size();
    for (const size_t i : unnamed) {
        std::string& name = nodes[i].name;
        const std::string stem = (name.empty() ? nodes[i].op : name) + "_";
        name = stem + std::to_string(i);
        while (!taken.insert(name).second) name = stem + std::to_string(spare++);
    }
}

void sort_nodes(Model& model) {
    const int count = static_cast<int>(model.nodes.size());
    std::vector<int> writer(model.values.size(), -1);
    for (int i = 0; i < count; ++i) {
        for (const int output : model.nodes[i].outputs) {
            if (output >= 0) writer[output] = i;
        }
    }
    enum State : uint8_t { Unseen, Waiting, Placed };
    std::vector<State> states(count, Unseen);
    std::vector<size_t> inputs_seen(count, 0);
    std::vector<int> stack;
    std::vector<Node> sorted;
    sorted.reserve(count);
    for (int root = 0; root < count; ++root) {
        if (states[root] == Unseen) stack.push_back(root);
        while (!stack.empty()) {
            const int top = stack.back();
            Node& node = model.nodes[top];
            states[top] = Waiting;
            if (inputs_seen[top] == node.inputs.size()) {
                states[top] = Placed;
                sorted.push_back(std::move(node));
                stack.pop_back();
                continue;
            }
            const int input = node.inputs[inputs_seen[top]++];
            if (input < 0 || writer[input] < 0 || states[writer[input]] == Placed) continue;
            if (states[writer[input]] == Waiting) {
                fail("the graph has a cycle: node '", node.name, "' reads '", model.values[input].name,
                     "', which depends on it.");
            }
            stack.push_back(writer[input]);
        }
    }
    model.nodes = std::move(sorted);
}

}  // namespace mh::dnn::onnx
