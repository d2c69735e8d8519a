// What the reader's tests and its fuzzer share.
#pragma once

#include <set>

#include "model.hpp"
#include "model_writer.hpp"

namespace mh::dnn {

/// A small valid model that has most of what the reader knows. Its opset comes last, so that it needs every byte.
inline std::string varied_model() {
    using namespace onnx_writer;
    const std::string one = field(5, tensor("", kFloat, {1}, real_field(4, 1)));
    const std::string graph =
        node("F", {"a", "c"}, {"y"}, in_domain("my") + real("slope", 2)) +
        node("Conv", {"x", "w", ""}, {"a"}, named("conv") + integers("pads", {0, 0}) + word("auto_pad", "NOTSET")) +
        node("Constant", {}, {"c"}, integers("value_ints", {1, 2})) +
        node("ConstantOfShape", {"s"}, {"z"}, attribute("value", 4, one)) +
        initializer("w", kFloat, {1, 1, 2}, raw<float>({1, 2})) + initializer("s", kInt64, {1}, packed_field(7, {3})) +
        initializer("unused", kString, {1}, external("w.bin", "0", "4")) + input("x", {-1, 1, 4}) + output("y") +
        output("z");
    const Names body = {bare_node("Elu", {"p"}, {"t"}, attribute("alpha", 1, field(21, "slope"))),
                        bare_node("Reshape", {"t", "q"}, {"r"})};
    return integer_field(1, 8) + function("my", "F", {"p", "q"}, {"r"}, body) + model(graph);
}

/// Whether it is within the limits, with bools that are 0 or 1. It reads every byte, for a sanitizer to see.
inline bool is_sound(const Data& data) {
    int64_t count = 1;
    for (const int extent : data.shape) {
        count *= extent;
        if (extent < 0 || count > kMostElements) return false;
    }
    if (!data.elements || data.type.bits() == 0 || data.shape.size() > kMostAxes) return false;
    const auto* bytes = static_cast<const volatile uint8_t*>(data.elements.get());
    int bits = 0;
    for (int64_t i = 0; i < count * data.type.bytes(); ++i) bits |= bytes[i];
    return !data.type.is_bool() || bits <= 1;
}

inline bool is_sound(const Attribute& attribute) {
    if (attribute.kind == Attribute::Integer) return attribute.integers.size() == 1;
    if (attribute.kind == Attribute::Real) return attribute.reals.size() == 1;
    return attribute.kind != Attribute::Tensor || is_sound(attribute.tensor);
}

/// The first promise of model.hpp that it breaks, or nothing.
inline std::string broken_promise(const Model& model) {
    std::set<int> defined;
    for (size_t i = 0; i < model.values.size(); ++i) {
        const std::optional<Data>& data = model.values[i].data;
        if (data && !is_sound(*data)) return "an initializer is unsound";
        if (data) defined.insert(static_cast<int>(i));
    }
    for (const Port& input : model.inputs) {
        if (!defined.insert(input.value).second || input.type.bits() == 0) return "an input is unsound";
    }
    std::set<std::string> names = {""};
    for (const Node& node : model.nodes) {
        if (!names.insert(node.name).second) return "a node has no name of its own";
        for (const int input : node.inputs) {
            if (input != -1 && defined.count(input) == 0) return "a value is read before it is defined";
        }
        for (const int output : node.outputs) {
            if (output != -1 && !defined.insert(output).second) return "a value is defined twice";
        }
        for (const Attribute& attribute : node.attributes) {
            if (!is_sound(attribute)) return "an attribute is unsound";
        }
    }
    for (const Port& output : model.outputs) {
        if (defined.count(output.value) == 0) return "an output is not defined";
    }
    return "";
}

}  // namespace mh::dnn
