// Writes ONNX models for tests. A message is its bytes, and `+` joins the fields of one.
#pragma once

#include <cstdint>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

namespace mh::onnx_writer {

using Names = std::vector<std::string>;
using Extents = std::vector<int64_t>;

/// TensorProto.DataType.
enum Code : uint8_t {
    kFloat = 1,
    kUint8,
    kInt8,
    kUint16,
    kInt16,
    kInt32,
    kInt64,
    kString,
    kBool,
    kFloat16,
    kDouble,
    kUint32,
    kUint64,
    kBfloat16 = 16
};

/// Single fields.
inline std::string field(uint32_t number, const std::string& bytes) {
    std::string out;
    protozero::pbf_writer(out).add_bytes(number, bytes);
    return out;
}
inline std::string integer_field(uint32_t number, int64_t value) {
    std::string out;
    protozero::pbf_writer(out).add_int64(number, value);
    return out;
}
inline std::string real_field(uint32_t number, float value) {
    std::string out;
    protozero::pbf_writer(out).add_float(number, value);
    return out;
}

/// Repeated fields.
inline std::string fields(uint32_t number, const Names& list) {
    std::string out;
    for (const std::string& bytes : list) out += field(number, bytes);
    return out;
}
inline std::string integer_fields(uint32_t number, const Extents& list) {
    std::string out;
    for (const int64_t value : list) out += integer_field(number, value);
    return out;
}
inline std::string packed_field(uint32_t number, const Extents& list) {
    std::string out;
    protozero::pbf_writer(out).add_packed_int64(number, list.begin(), list.end());
    return out;
}

template <typename T>
std::string bytes_of(const std::vector<T>& list) {
    return list.empty() ? "" : std::string(reinterpret_cast<const char*>(list.data()), list.size() * sizeof(T));
}

/// A TensorProto, and the fields that give its elements.
inline std::string tensor(const std::string& name, int code, const Extents& shape, const std::string& elements) {
    return integer_fields(1, shape) + integer_field(2, code) + field(8, name) + elements;
}
template <typename T>
std::string raw(const std::vector<T>& list) {
    return field(9, bytes_of(list));
}
inline std::string external(const std::string& file, const std::string& offset = "", const std::string& length = "") {
    const auto entry = [](const std::string& key, const std::string& value) {
        return value.empty() ? "" : field(13, field(1, key) + field(2, value));
    };
    return entry("location", file) + entry("offset", offset) + entry("length", length) + integer_field(14, 1);
}

/// Fields of a node. `type` is an AttributeProto.AttributeType.
inline std::string attribute(const std::string& name, int type, const std::string& value) {
    return field(5, field(1, name) + value + integer_field(20, type));
}
inline std::string real(const std::string& name, float value) { return attribute(name, 1, real_field(2, value)); }
inline std::string integer(const std::string& name, int64_t value) {
    return attribute(name, 2, integer_field(3, value));
}
inline std::string word(const std::string& name, const std::string& value) {
    return attribute(name, 3, field(4, value));
}
inline std::string integers(const std::string& name, const Extents& list) {
    return attribute(name, 7, integer_fields(8, list));
}
inline std::string named(const std::string& name) { return field(3, name); }
inline std::string in_domain(const std::string& domain) { return field(7, domain); }

/// A NodeProto, and a ValueInfoProto, in which an extent of -1 is dynamic.
inline std::string bare_node(const std::string& op, const Names& inputs, const Names& outputs,
                             const std::string& more = "") {
    return fields(1, inputs) + fields(2, outputs) + field(4, op) + more;
}
inline std::string value_info(const std::string& name, int code, const Extents& shape) {
    std::string axes;
    for (const int64_t extent : shape) axes += field(1, extent == -1 ? field(2, "n") : integer_field(1, extent));
    return field(1, name) + field(2, field(1, integer_field(1, code) + field(2, axes)));
}

/// Fields of a graph.
inline std::string node(const std::string& op, const Names& inputs, const Names& outputs,
                        const std::string& more = "") {
    return field(1, bare_node(op, inputs, outputs, more));
}
inline std::string initializer(const std::string& name, int code, const Extents& shape, const std::string& elements) {
    return field(5, tensor(name, code, shape, elements));
}
inline std::string input(const std::string& name, const Extents& shape, int code = kFloat) {
    return field(11, value_info(name, code, shape));
}
inline std::string output(const std::string& name) { return field(12, field(1, name)); }

/// Fields of a model.
inline std::string opset(const std::string& domain, int64_t version) {
    return field(8, field(1, domain) + integer_field(2, version));
}
inline std::string function(const std::string& domain, const std::string& name, const Names& inputs,
                            const Names& outputs, const Names& bare_nodes, const std::string& more = "") {
    return field(
        25, field(1, name) + fields(4, inputs) + fields(5, outputs) + fields(7, bare_nodes) + field(10, domain) + more);
}
inline std::string model(const std::string& graph, int64_t version = 17) {
    return integer_field(1, 8) + field(7, graph) + opset("", version);
}

}  // namespace mh::onnx_writer
