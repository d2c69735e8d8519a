// What an operator is given, and the table of operators.
#pragma once

#include "fail.hpp"
#include "tensor.hpp"

namespace mh::dnn {

/// One node with its inputs. An attribute of the wrong kind throws.
struct Operation {
    const Node& node;
    Tensors inputs;

    /// Whether an optional input is given, and whether an output is wanted.
    bool has(size_t input) const { return input < inputs.size() && inputs[input].defined(); }
    bool wants(size_t output) const { return output < node.outputs.size() && node.outputs[output] >= 0; }
    /// Throws if it is left out.
    const Tensor& operator[](size_t input) const;

    /// Null if it is absent.
    const Attribute* find(const std::string& name) const;
    /// An attribute, or its default. Without a default, it throws if it is absent.
    int64_t integer(const std::string& name, std::optional<int64_t> usual = {}) const;
    float real(const std::string& name, std::optional<float> usual = {}) const;
    std::string word(const std::string& name, const std::string& usual = {}) const;
    std::vector<int64_t> integers(const std::string& name, const std::vector<int64_t>& usual = {}) const;
    /// A list that newer opsets give as an input, and older ones as an attribute. Empty if neither is there.
    std::vector<int64_t> list(size_t input, const std::string& name) const;
};

/// From 0 to rank - 1, for an axis that may count from the end. Throws if it is outside.
int axis_of(int64_t axis, int rank);
/// Throws unless it is from `least` to kMostElements.
int extent_of(int64_t value, const char* what, int least = 0);

struct Operator {
    /// What it may be given, of tensors that are not stored yet.
    enum Kind : uint8_t {
        /// Any cheap formula. What holds an anchored tensor is stored first.
        Plain,
        /// Anything, since it reads each input at the result's own index, with broadcasting.
        Pointwise,
        /// Anything, since it decides for itself what to store.
        Fusing,
        /// Anything, since it reads no element.
        ShapeOnly
    };

    /// With "domain." before it, unless it is ONNX's own.
    const char* name;
    Tensors (*apply)(const Operation&);
    Kind kind;
    /// The attributes that it knows, with spaces between. `mode=edge|wrap` also gives all the values that it takes,
    /// of a text or a single integer. Any other attribute or value is refused when the model is loaded.
    const char* attributes = "";
    /// A bit for each input whose values it needs while planning. Those of the graph's inputs that flow into one are
    /// constants of the plan.
    uint32_t shaping_inputs = 0;
    /// A node that wants any later output is refused when the model is loaded.
    int most_outputs = 1;
    /// Whatever else we lack of a node, or null. It is asked when the model is loaded.
    const char* (*objection)(const Model&, const Node&) = nullptr;
};

using Operators = std::vector<Operator>;

const Operators& all_operators();
/// Null for one that we lack.
const Operator* find_operator(const Node& node);
/// Throws, naming them all, if any node has an operator, attribute or output that we lack.
void require_supported(const Model& model);

}  // namespace mh::dnn
