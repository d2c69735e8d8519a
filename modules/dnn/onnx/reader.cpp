#include "onnx/reader.hpp"

#include <algorithm>

#include "fail.hpp"
#include "onnx/messages.hpp"
#include "onnx/order.hpp"

namespace mh::dnn {
namespace onnx {
namespace {

constexpr int kDeepestCall = 64;

/// The attributes of a node by its names for them, with references followed.
using Arguments = std::map<std::string, const AttributeMessage*>;

/// The graph, or one call of a function.
struct Scope {
    const Opsets& opsets;
    int depth = 0;
    /// What goes before the names of its nodes and values.
    std::string prefix;
    std::map<std::string, int> values;
    Arguments attributes;
};

/// The tensor that a Constant node stands for.
std::shared_ptr<StoredTensor> constant_of(const Arguments& arguments) {
    const auto& [name, message] = *arguments.begin();
    if (message->tensor) return message->tensor;
    const Attribute& attribute = message->attribute;
    const bool is_real = attribute.kind == Attribute::Real || attribute.kind == Attribute::Reals;
    const bool is_list = attribute.kind == Attribute::Reals || attribute.kind == Attribute::Integers;
    if (attribute.kind > Attribute::Reals || name != text(is_real ? "value_float" : "value_int", is_list ? "s" : "")) {
        fail("a Constant has the attribute '", name, "', which is unknown or of the wrong type.");
    }
    std::vector<int64_t> extents;
    if (is_list) extents.push_back(static_cast<int64_t>(attribute.reals.size() + attribute.integers.size()));
    auto tensor = std::make_shared<StoredTensor>();
    tensor->loaded = is_real ? copy_of(Float(32), extents, attribute.reals.data())
                             : copy_of(Int(64), extents, attribute.integers.data());
    return tensor;
}

/// Turns names into places, and calls into their functions' nodes. Weights are read last, so that a refusal is quick.
class Linker {
public:
    Linker(Source& source, const std::string& path) : file_(read_messages(source)), weights_(source, path) {}

    Model link() {
        Scope graph = {file_.opsets};
        for (const auto& tensor : file_.initializers) define(value_of(tensor->name, graph), tensor);
        std::vector<const PortMessage*> inputs;
        for (const PortMessage& input : file_.inputs) {
            const int value = value_of(input.name, graph);
            if (facts_[value].tensor) continue;
            define(value);
            inputs.push_back(&input);
        }
        for (const NodeMessage& node : file_.nodes) add_node(node, graph);
        name_nodes(model_.nodes);
        find_readers();
        for (const PortMessage* input : inputs) model_.inputs.push_back(port_of(*input, graph, true));
        for (const PortMessage& output : file_.outputs) model_.outputs.push_back(port_of(output, graph, false));
        if (model_.outputs.empty()) fail("the graph has no output.");
        for (const AttributeTensor& use : attribute_tensors_) load_attribute(use);
        visit_initializers(false);
        sort_nodes(model_);
        find_readers();
        visit_initializers(true);
        return std::move(model_);
    }

private:
    struct Facts {
        bool is_defined = false, is_used = false;
        /// A node that reads it.
        int reader = -1;
        std::shared_ptr<StoredTensor> tensor;
    };
    struct AttributeTensor {
        size_t node, attribute;
        StoredTensor* tensor;
    };

    int value_of(const std::string& name, Scope& scope) {
        if (name.empty()) return -1;
        const auto [place, is_new] = scope.values.try_emplace(name, static_cast<int>(facts_.size()));
        if (is_new) {
            model_.values.push_back({scope.prefix + name, std::nullopt});
            facts_.emplace_back();
        }
        return place->second;
    }

    std::vector<int> values_of(const std::vector<std::string>& names, Scope& scope) {
        std::vector<int> values;
        values.reserve(names.size());
        for (const std::string& name : names) {
            count_part(scope, name.size());
            values.push_back(value_of(name, scope));
        }
        return values;
    }

    void count_part(const Scope& scope, size_t bytes) {
        budget_.add_parts(1);
        if (scope.depth > 0) budget_.add_inlined_bytes(scope.prefix.size() + bytes);
    }

    void define(int value, std::shared_ptr<StoredTensor> tensor = nullptr) {
        if (value < 0) return;
        if (facts_[value].is_defined) fail("the value '", model_.values[value].name, "' is defined twice.");
        facts_[value].is_defined = true;
        facts_[value].tensor = std::move(tensor);
    }

    Arguments arguments_of(const NodeMessage& node, const Scope& scope) {
        Arguments arguments;
        for (const auto& [name, own] : node.attributes) {
            count_part(scope, name.size() + own.reference.size());
            const AttributeMessage* message = &own;
            if (!own.reference.empty()) {
                if (scope.depth == 0) fail("the attribute '", name, "' refers to another, but is in no function.");
                const auto given = scope.attributes.find(own.reference);
                if (given == scope.attributes.end()) continue;
                message = given->second;
            }
            const Attribute& attribute = message->attribute;
            count_part(scope, attribute.text.size() + 8 * attribute.integers.size() + 4 * attribute.reals.size());
            arguments[name] = message;
        }
        return arguments;
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    void add_node(const NodeMessage& message, Scope& scope) {
        budget_.add_node();
        const std::string key = function_key(message.domain, message.op, message.overload);
        count_part(scope, key.size() + message.name.size());
        Node node = {message.name, message.op, message.domain};
        if (scope.depth > 0) node.name = scope.prefix + (node.name.empty() ? node.op : node.name);
        node.inputs = values_of(message.inputs, scope);
        node.outputs = values_of(message.outputs, scope);
        Arguments arguments = arguments_of(message, scope);
        if (const auto function = file_.functions.find(key); function != file_.functions.end()) {
            add_call(node, std::move(arguments), function->second, scope.depth + 1);
        } else if (node.op == "Constant" && node.domain.empty()) {
            if (!node.inputs.empty() || node.outputs.size() != 1 || arguments.size() != 1) {
                fail("the Constant '", node.name, "' must have no input, one output and one attribute.");
            }
            define(node.outputs[0], constant_of(arguments));
        } else {
            add_operator(std::move(node), arguments, scope);
        }
    }

    void add_operator(Node node, const Arguments& arguments, const Scope& scope) {
        const Opsets& opsets = scope.opsets.count(node.domain) > 0 ? scope.opsets : file_.opsets;
        const auto opset = opsets.find(node.domain);
        if (opset == opsets.end()) {
            fail("the operator ", node.op, " is of the domain '", node.domain.empty() ? "ai.onnx" : node.domain,
                 "', for which the model imports no opset.");
        }
        node.opset = opset->second;
        for (const int output : node.outputs) define(output);
        for (const auto& [name, message] : arguments) {
            if (message->attribute.kind == Attribute::Tensor) {
                attribute_tensors_.push_back({model_.nodes.size(), node.attributes.size(), message->tensor.get()});
            }
            node.attributes.emplace_back(message->attribute).name = name;
        }
        model_.nodes.push_back(std::move(node));
    }

    // NOLINTNEXTLINE(misc-no-recursion)
    void add_call(const Node& call, Arguments arguments, const FunctionMessage& function, int depth) {
        if (depth > kDeepestCall) {
            fail("the function '", call.op, "' calls itself, or is more than ", kDeepestCall, " calls deep.");
        }
        if (call.inputs.size() > function.inputs.size() || call.outputs.size() > function.outputs.size()) {
            fail("a call of the function '", call.op, "' has more inputs or outputs than it.");
        }
        Scope scope = {function.opsets, depth, (call.name.empty() ? call.op : call.name) + "/"};
        scope.attributes = std::move(arguments);
        for (const auto& [name, usual] : function.defaults) {
            count_part(scope, name.size());
            if (usual.reference.empty()) scope.attributes.emplace(name, &usual);
        }
        for (size_t i = 0; i < function.inputs.size(); ++i) {
            count_part(scope, function.inputs[i].size());
            scope.values.emplace(function.inputs[i], i < call.inputs.size() ? call.inputs[i] : -1);
        }
        for (size_t i = 0; i < call.outputs.size(); ++i) {
            count_part(scope, function.outputs[i].size());
            if (call.outputs[i] >= 0) scope.values.emplace(function.outputs[i], call.outputs[i]);
        }
        for (const NodeMessage& node : function.nodes) add_node(node, scope);
    }

    void find_readers() {
        for (size_t i = 0; i < model_.nodes.size(); ++i) {
            for (const int input : model_.nodes[i].inputs) {
                if (input < 0) continue;
                facts_[input].is_used = true;
                facts_[input].reader = static_cast<int>(i);
                if (!facts_[input].is_defined) fail_about("the value", input, "nothing defines it.");
            }
        }
    }

    /// It names a reader, since that operator is often the real cause.
    [[noreturn]] void fail_about(const char* role, int value, const char* cause) const {
        std::string reader;
        if (const int i = facts_[value].reader; i >= 0) {
            reader = text(", which node '", model_.nodes[i].name, "' (", model_.nodes[i].op, ") reads");
        }
        fail(role, " '", model_.values[value].name, "'", reader, ": ", cause);
    }

    Port port_of(const PortMessage& message, Scope& graph, bool is_input) {
        Port port = {value_of(message.name, graph), Type(), message.shape};
        facts_[port.value].is_used = true;
        try {
            if (!facts_[port.value].is_defined) fail("nothing defines it.");
            if (is_input && !message.is_tensor) fail("it is not declared as a tensor.");
            if (is_input || message.code != 0) port.type = type_from_onnx(message.code);
            std::vector<int64_t> least = port.shape.value_or(std::vector<int64_t>());
            std::replace(least.begin(), least.end(), -1, 1);
            checked_shape(least);
        } catch (const Error& error) {
            fail_about(is_input ? "the input" : "the output", port.value, error.what());
        }
        return port;
    }

    void load_attribute(const AttributeTensor& use) {
        Node& node = model_.nodes[use.node];
        Attribute& attribute = node.attributes[use.attribute];
        try {
            attribute.tensor = weights_.load(*use.tensor);
        } catch (const Error& error) {
            fail("the attribute '", attribute.name, "' of node '", node.name, "' (", node.op, "): ", error.what());
        }
    }

    /// Checks the initializers, or loads them. An unused one is not read: it becomes an empty tensor.
    void visit_initializers(bool load) {
        const Data nothing = copy_of(Float(32), {0}, nullptr);
        for (size_t value = 0; value < facts_.size(); ++value) {
            const Facts& facts = facts_[value];
            if (!facts.tensor) continue;
            try {
                if (load) {
                    model_.values[value].data = facts.is_used ? weights_.load(*facts.tensor) : nothing;
                } else if (facts.is_used || facts.tensor->is_supported()) {
                    weights_.check(*facts.tensor);
                }
            } catch (const Error& error) {
                fail_about("the tensor", static_cast<int>(value), error.what());
            }
        }
    }

    const ModelMessage file_;
    Weights weights_;
    Budget budget_;
    Model model_;
    /// For each of the model's values.
    std::vector<Facts> facts_;
    std::vector<AttributeTensor> attribute_tensors_;
};

}  // namespace
}  // namespace onnx

Model read_model(const std::string& path) {
    onnx::Source source(path);
    return onnx::Linker(source, path).link();
}

Model read_model(const void* bytes, size_t size) {
    onnx::Source source(std::string_view(static_cast<const char*>(bytes), bytes ? size : 0));
    return onnx::Linker(source, "").link();
}

}  // namespace mh::dnn
