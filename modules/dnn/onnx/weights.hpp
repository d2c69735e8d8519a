// The tensors of a model: where their elements lie, and how they get into memory.
#pragma once

#include <map>
#include <tuple>

#include "model.hpp"
#include "onnx/wire.hpp"

namespace mh::dnn::onnx {

/// A TensorProto whose elements are not read yet.
struct StoredTensor {
    std::string name;
    /// A TensorProto.DataType.
    int64_t code = 0;
    std::vector<int64_t> extents;
    Range message;
    std::optional<Range> raw;
    /// The bytes in fields of numbers, such as float_data.
    uint64_t listed_bytes = 0;
    bool is_sparse = false, is_external = false;
    /// The entries of external_data.
    std::string location, offset, length;
    std::optional<Data> loaded;

    /// Whether it is of a type and a form that we have.
    bool is_supported() const;
};

StoredTensor read_tensor(Fields fields);

/// Throws if it is beyond kMostAxes or kMostElements, or an extent is negative.
Shape checked_shape(const std::vector<int64_t>& extents);

/// A tensor with a copy of these elements.
Data copy_of(Type type, const std::vector<int64_t>& extents, const void* elements);

/// Loads the tensors of one model.
class Weights {
public:
    /// The path is empty for a model in memory.
    Weights(Source& model, std::string path) : model_(model), path_(std::move(path)) {}

    /// Throws if its type, its shape and its bytes disagree, or its file is not to be read. It reads no element.
    void check(const StoredTensor& tensor);
    /// Reads it, if that is not done yet.
    const Data& load(StoredTensor& tensor);

private:
    struct File {
        uint64_t size = 0, claimed = 0;
        /// By offset, length, and whether they are of bool. Tied weights share their bytes.
        std::map<std::tuple<uint64_t, uint64_t, bool>, std::shared_ptr<const void>> parts;
    };
    struct Part {
        const std::string& path;
        Range range;
        std::shared_ptr<const void>& elements;
    };

    Part external_part(const StoredTensor& tensor, uint64_t bytes);

    Source& model_;
    std::string path_;
    /// The real path of each location, and the file at each real path.
    std::map<std::string, std::string> real_paths_;
    std::map<std::string, File> files_;
};

}  // namespace mh::dnn::onnx
