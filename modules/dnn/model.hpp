// A network as plain data, as it is read from a file.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "minihalide/type.hpp"

namespace mh::dnn {

/// Extents in ONNX's order, the outermost first. Each may be 0, and their product is at most kMostElements.
using Shape = std::vector<int>;

constexpr int64_t kMostElements = (int64_t{1} << 30) - 1;
constexpr int kMostAxes = 12;

/// Dense elements, aligned to their type, that never change.
struct Data {
    Type type;
    Shape shape;
    std::shared_ptr<const void> elements;
};

struct Attribute {
    enum Kind : uint8_t { Integer, Integers, Real, Reals, Text, Tensor, Other };

    std::string name;
    Kind kind = Other;
    /// A single number is a list of one.
    std::vector<int64_t> integers;
    std::vector<float> reals;
    std::string text;
    Data tensor;
};

struct Node {
    /// Its name is never empty, and no other node has it. The domain is empty for ONNX's own.
    std::string name, op, domain;
    /// The version of its domain that the model imports.
    int opset = 0;
    /// Places in Model::values, or -1 for one that is left out.
    std::vector<int> inputs, outputs;
    std::vector<Attribute> attributes;
};

struct Rearrangement;

struct Value {
    std::string name;
    /// For an initializer.
    std::optional<Data> data;
    /// Set once a plan has rearranged the elements in their own memory, so that weights are not held twice.
    mutable std::shared_ptr<const Rearrangement> rearrangement = {};
};

/// An input or an output, as the model declares it.
struct Port {
    int value = -1;
    /// Empty if an output does not say.
    Type type;
    /// With -1 for an extent that is not fixed; nothing if the rank is not either.
    std::optional<std::vector<int64_t>> shape;
};

/// Each value has one source: an input, an initializer, or a node that comes before all the nodes that read it.
struct Model {
    std::vector<Value> values;
    std::vector<Node> nodes;
    /// The inputs leave out those that have an initializer.
    std::vector<Port> inputs, outputs;
};

/// The element type with this number in ONNX's TensorProto.DataType. Throws if we have none.
Type type_from_onnx(int64_t code);

}  // namespace mh::dnn
