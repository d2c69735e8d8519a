// The messages of onnx.proto as the file has them: values go by name, and nothing is checked against anything else.
#pragma once

#include "onnx/weights.hpp"

namespace mh::dnn::onnx {

/// Counts what a model is made of, so that a small file cannot take much time or memory.
class Budget {
public:
    /// Each throws at its limit. A part is a name, an attribute, a tensor or a function.
    void add_node();
    void add_parts(size_t count);
    void add_inlined_bytes(size_t count);

private:
    size_t nodes_ = 0, parts_ = 0, inlined_bytes_ = 0;
};

struct AttributeMessage {
    Attribute attribute;
    /// Within a function, the attribute of the call that it stands for.
    std::string reference;
    std::shared_ptr<StoredTensor> tensor;
};

/// By name.
using AttributeMessages = std::map<std::string, AttributeMessage>;
/// The version of each domain.
using Opsets = std::map<std::string, int>;

struct NodeMessage {
    std::string name, op, domain, overload;
    std::vector<std::string> inputs, outputs;
    AttributeMessages attributes;
};

struct FunctionMessage {
    std::vector<std::string> inputs, outputs;
    AttributeMessages defaults;
    std::vector<NodeMessage> nodes;
    Opsets opsets;
};

struct PortMessage {
    std::string name;
    bool is_tensor = false;
    int64_t code = 0;
    std::optional<std::vector<int64_t>> shape;
};

struct ModelMessage {
    std::vector<NodeMessage> nodes;
    std::vector<std::shared_ptr<StoredTensor>> initializers;
    std::vector<PortMessage> inputs, outputs;
    Opsets opsets;
    /// By function_key.
    std::map<std::string, FunctionMessage> functions;
};

/// What a function and its calls have in common. No name holds a line break.
inline std::string function_key(const std::string& domain, const std::string& name, const std::string& overload) {
    return domain + '\n' + name + '\n' + overload;
}

ModelMessage read_messages(Source& source);

}  // namespace mh::dnn::onnx
