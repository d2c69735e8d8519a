// Small models for the tests of Net, with weights that are exact in any order of summing.
#pragma once

#include "dnn/model_writer.hpp"
#include "minihalide/dnn.hpp"

namespace mh::onnx_writer {

inline dnn::Net net_of(const std::string& graph) {
    const std::string bytes = model(graph);
    return dnn::load(bytes.data(), bytes.size());
}

/// Multiples of 1/8, from -1 to 1.
inline std::string eighths(const std::string& name, const Extents& shape) {
    std::vector<float> values(1);
    for (const int64_t extent : shape) values.resize(values.size() * extent);
    for (size_t i = 0; i < values.size(); ++i) values[i] = static_cast<float>((i * i + 3 * i) % 17) / 8 - 1;
    return initializer(name, kFloat, shape, raw(values));
}

/// A 3x3 convolution that keeps the size.
inline std::string convolution(const std::string& from, const std::string& to, int inputs, int outputs) {
    return eighths(to + "_weights", {outputs, inputs, 3, 3}) +
           node("Conv", {from, to + "_weights"}, {to}, named(to) + integers("pads", {1, 1, 1, 1}));
}

/// From `image` to ten `scores`.
inline std::string classifier(const Extents& shape) {
    return input("image", shape) + convolution("image", "conv1", 3, 16) + node("Relu", {"conv1"}, {"features"}) +
           node("GlobalMaxPool", {"features"}, {"pooled"}, named("pool")) + node("Flatten", {"pooled"}, {"flat"}) +
           eighths("classes", {16, 10}) + node("Gemm", {"flat", "classes"}, {"scores"}, named("fc")) + output("scores");
}

}  // namespace mh::onnx_writer
