#include "onnx/messages.hpp"

#include <algorithm>

#include "fail.hpp"

namespace mh::dnn::onnx {
namespace {

constexpr size_t kMostNodes = 250'000, kMostParts = 2'000'000, kMostInlinedBytes = 256 << 20;
/// Operators seldom change, and an attribute that we do not know is refused anyway: so a few future opsets pass.
constexpr int kOldestOpset = 7, kNewestOpset = 40;
constexpr int kStringCode = 8;

std::string domain_of(const Fields& field) {
    std::string domain = field.name();
    return domain == "ai.onnx" ? "" : domain;
}

void read_opset(Fields fields, Opsets& opsets) {
    enum : uint8_t { kDomain = 1, kVersion = 2 };
    std::string domain;
    int64_t version = 0;
    while (fields.next()) {
        if (fields.number() == kDomain) domain = domain_of(fields);
        if (fields.number() == kVersion) version = fields.integer();
    }
    if (domain.empty() && (version < kOldestOpset || version > kNewestOpset)) {
        fail("opset ", version, " is not supported, only ", kOldestOpset, " to ", kNewestOpset,
             ". Export the model with one of those, or use onnx.version_converter.");
    }
    opsets[domain] = static_cast<int>(std::clamp<int64_t>(version, 0, INT32_MAX));
}

/// -1 unless it is fixed.
int64_t read_extent(Fields fields) {
    enum : uint8_t { kValue = 1, kParameter = 2 };
    int64_t extent = -1;
    while (fields.next()) {
        if (fields.number() == kValue) extent = fields.integer();
        if (fields.number() == kParameter) extent = -1;
    }
    return extent;
}

std::shared_ptr<StoredTensor> read_sparse_tensor(Fields fields) {
    enum : uint8_t { kValues = 1 };
    auto tensor = std::make_shared<StoredTensor>();
    while (fields.next()) {
        if (fields.number() == kValues) *tensor = read_tensor(fields.message());
    }
    tensor->is_sparse = true;
    return tensor;
}

/// The kind for an AttributeProto.AttributeType.
Attribute::Kind kind_of(int64_t type) {
    constexpr Attribute::Kind kKinds[] = {Attribute::Other,  Attribute::Real,  Attribute::Integer, Attribute::Text,
                                          Attribute::Tensor, Attribute::Other, Attribute::Reals,   Attribute::Integers};
    return static_cast<uint64_t>(type) < std::size(kKinds) ? kKinds[type] : Attribute::Other;
}

/// Makes it hold what its kind says, and nothing else. A writer may leave out a number that is zero.
void settle(AttributeMessage& message) {
    Attribute& attribute = message.attribute;
    if (attribute.name.empty()) fail("an attribute has no name.");
    if (!message.reference.empty()) return;
    const Attribute::Kind kind = attribute.kind;
    const size_t integers = kind == Attribute::Integers ? attribute.integers.size() : kind == Attribute::Integer;
    const size_t reals = kind == Attribute::Reals ? attribute.reals.size() : kind == Attribute::Real;
    if (attribute.integers.size() > integers || attribute.reals.size() > reals ||
        (kind != Attribute::Text && !attribute.text.empty()) ||
        (kind != Attribute::Other && (kind == Attribute::Tensor) != (message.tensor != nullptr))) {
        fail("the attribute '", attribute.name, "' does not hold what its type says.");
    }
    attribute.integers.resize(integers);
    attribute.reals.resize(reals);
}

/// Reads the messages that count against the budget.
class Parser {
public:
    ModelMessage read_model(Fields fields) {
        enum : uint8_t { kGraph = 7, kOpsetImport = 8, kFunctions = 25 };
        bool has_graph = false;
        while (next_part(fields)) {
            if (fields.number() == kGraph) read_graph(fields.message());
            if (fields.number() == kOpsetImport) read_opset(fields.message(), model_.opsets);
            if (fields.number() == kFunctions) read_function(fields.message());
            has_graph = has_graph || fields.number() == kGraph;
        }
        if (!has_graph || model_.opsets.empty()) {
            fail("the file is truncated or not an ONNX model: it has no ", has_graph ? "opset" : "graph", ".");
        }
        return std::move(model_);
    }

private:
    bool next_part(Fields& fields) {
        if (!fields.next()) return false;
        budget_.add_parts(1);
        return true;
    }

    void read_attribute(Fields fields, AttributeMessages& attributes) {
        enum : uint8_t { kName = 1, kF, kI, kS, kT, kFloats = 7, kInts, kType = 20, kReference, kSparse };
        AttributeMessage message;
        Attribute& attribute = message.attribute;
        while (fields.next()) {
            switch (fields.number()) {
                case kName: attribute.name = fields.name(); break;
                case kF:
                case kFloats: fields.append_to(attribute.reals); break;
                case kI:
                case kInts: fields.append_to(attribute.integers, kMostElements); break;
                case kS: attribute.text = fields.text(); break;
                case kT: message.tensor = std::make_shared<StoredTensor>(read_tensor(fields.message())); break;
                case kType: attribute.kind = kind_of(fields.integer()); break;
                case kReference: message.reference = fields.name(); break;
                case kSparse: message.tensor = read_sparse_tensor(fields.message()); break;
                default: break;
            }
        }
        settle(message);
        if (attribute.name == "value_string" || attribute.name == "value_strings") {
            message.tensor = std::make_shared<StoredTensor>();
            message.tensor->code = kStringCode;
        }
        const auto [place, is_new] = attributes.try_emplace(attribute.name);
        if (!is_new) fail("a node has the attribute '", attribute.name, "' twice.");
        place->second = std::move(message);
    }

    NodeMessage read_node(Fields fields) {
        enum : uint8_t { kInput = 1, kOutput, kName, kOpType, kAttribute, kDomain = 7, kOverload };
        budget_.add_node();
        NodeMessage node;
        while (next_part(fields)) {
            switch (fields.number()) {
                case kInput: node.inputs.push_back(fields.name()); break;
                case kOutput: node.outputs.push_back(fields.name()); break;
                case kName: node.name = fields.name(); break;
                case kOpType: node.op = fields.name(); break;
                case kAttribute: read_attribute(fields.message(), node.attributes); break;
                case kDomain: node.domain = domain_of(fields); break;
                case kOverload: node.overload = fields.name(); break;
                default: break;
            }
        }
        if (node.op.empty()) fail("the node '", node.name, "' has no operator.");
        return node;
    }

    void read_tensor_type(Fields fields, PortMessage& port) {
        enum : uint8_t { kElementType = 1, kShape = 2, kDim = 1 };
        port.is_tensor = true;
        while (fields.next()) {
            if (fields.number() == kElementType) port.code = fields.integer();
            if (fields.number() != kShape) continue;
            std::vector<int64_t>& shape = port.shape.emplace();
            for (Fields axes = fields.message(); next_part(axes);) {
                if (axes.number() == kDim) shape.push_back(read_extent(axes.message()));
            }
        }
    }

    PortMessage read_port(Fields fields) {
        enum : uint8_t { kName = 1, kType = 2, kTensorType = 1 };
        PortMessage port;
        while (fields.next()) {
            if (fields.number() == kName) port.name = fields.name();
            if (fields.number() != kType) continue;
            for (Fields type = fields.message(); type.next();) {
                if (type.number() == kTensorType) read_tensor_type(type.message(), port);
            }
        }
        if (port.name.empty()) fail("an input or an output of the graph has no name.");
        return port;
    }

    void add_initializer(std::shared_ptr<StoredTensor> tensor) {
        if (tensor->name.empty()) fail("an initializer has no name.");
        model_.initializers.push_back(std::move(tensor));
    }

    void read_graph(Fields fields) {
        enum : uint8_t { kNode = 1, kInitializer = 5, kInput = 11, kOutput = 12, kSparseInitializer = 15 };
        while (next_part(fields)) {
            switch (fields.number()) {
                case kNode: model_.nodes.push_back(read_node(fields.message())); break;
                case kInitializer:
                    add_initializer(std::make_shared<StoredTensor>(read_tensor(fields.message())));
                    break;
                case kInput: model_.inputs.push_back(read_port(fields.message())); break;
                case kOutput: model_.outputs.push_back(read_port(fields.message())); break;
                case kSparseInitializer: add_initializer(read_sparse_tensor(fields.message())); break;
                default: break;
            }
        }
    }

    void read_function(Fields fields) {
        enum : uint8_t { kName = 1, kInput = 4, kOutput, kNode = 7, kOpset = 9, kDomain, kDefault, kOverload = 13 };
        FunctionMessage function;
        std::string name, domain, overload;
        while (next_part(fields)) {
            switch (fields.number()) {
                case kName: name = fields.name(); break;
                case kInput: function.inputs.push_back(fields.name()); break;
                case kOutput: function.outputs.push_back(fields.name()); break;
                case kNode: function.nodes.push_back(read_node(fields.message())); break;
                case kOpset: read_opset(fields.message(), function.opsets); break;
                case kDomain: domain = domain_of(fields); break;
                case kDefault: read_attribute(fields.message(), function.defaults); break;
                case kOverload: overload = fields.name(); break;
                default: break;
            }
        }
        if (!model_.functions.emplace(function_key(domain, name, overload), std::move(function)).second) {
            fail("the function '", name, "' is defined twice.");
        }
    }

    ModelMessage model_;
    Budget budget_;
};

/// Names the files that are most often taken for a model.
void refuse_lookalikes(Source& source) {
    const std::string_view start = source.glimpse(source.all()).substr(0, Source::kGlimpse);
    if (start.empty()) fail("the file is empty. Download or export the model again.");
    if (start.rfind("version https://git-lfs", 0) == 0) {
        fail("the file is a git-lfs pointer, not the model. Fetch it with `git lfs pull`.");
    }
    if (start.rfind("PK\3\4", 0) == 0) {
        fail("the file is a zip archive, such as a PyTorch checkpoint, not an ONNX model. Export it to ONNX.");
    }
    const auto is_text = [](char c) { return (c >= ' ' && c <= '~') || c == '\n' || c == '\r' || c == '\t'; };
    if (std::all_of(start.begin(), start.end(), is_text)) fail("the file is text, not a binary ONNX model.");
}

}  // namespace

void Budget::add_node() {
    if (++nodes_ > kMostNodes) fail("the model is beyond the limit of ", kMostNodes, " nodes.");
}

void Budget::add_parts(size_t count) {
    parts_ += count;
    if (parts_ > kMostParts) fail("the model is beyond the limit of ", kMostParts, " names, attributes and tensors.");
}

void Budget::add_inlined_bytes(size_t count) {
    inlined_bytes_ += count;
    if (inlined_bytes_ > kMostInlinedBytes) {
        fail("the model's functions expand beyond the limit of ", kMostInlinedBytes >> 20, " MB.");
    }
}

ModelMessage read_messages(Source& source) {
    refuse_lookalikes(source);
    return Parser().read_model({source, source.all()});
}

}  // namespace mh::dnn::onnx
