#include "onnx/weights.hpp"

#include <algorithm>
#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <cstring>

#include "fail.hpp"
#include "memory.hpp"
#include "onnx/real_path.hpp"

namespace mh::dnn {
namespace {

/// The fields of TensorProto.
enum : uint8_t {
    kDims = 1,
    kDataType = 2,
    kSegment = 3,
    kFloatData = 4,
    kInt32Data = 5,
    kInt64Data = 7,
    kName = 8,
    kRawData = 9,
    kDoubleData = 10,
    kUint64Data = 11,
    kExternalData = 13,
    kDataLocation = 14
};

struct ElementType {
    const char* name;
    Type type = {};
    /// The field that lists its elements, or 0 for a type that we lack.
    uint8_t field = 0;
};

/// In the order of TensorProto.DataType.
constexpr ElementType kElementTypes[] = {{"undefined"},
                                         {"float", Float(32), kFloatData},
                                         {"uint8", UInt(8), kInt32Data},
                                         {"int8", Int(8), kInt32Data},
                                         {"uint16", UInt(16), kInt32Data},
                                         {"int16", Int(16), kInt32Data},
                                         {"int32", Int(32), kInt32Data},
                                         {"int64", Int(64), kInt64Data},
                                         {"string"},
                                         {"bool", Bool(), kInt32Data},
                                         {"float16", Float(16), kInt32Data},
                                         {"double", Float(64), kDoubleData},
                                         {"uint32", UInt(32), kUint64Data},
                                         {"uint64", UInt(64), kUint64Data},
                                         {"complex64"},
                                         {"complex128"},
                                         {"bfloat16", BFloat(16), kInt32Data},
                                         {"float8e4m3fn"},
                                         {"float8e4m3fnuz"},
                                         {"float8e5m2"},
                                         {"float8e5m2fnuz"},
                                         {"uint4"},
                                         {"int4"},
                                         {"float4e2m1"},
                                         {"float8e8m0"},
                                         {"uint2"},
                                         {"int2"},
                                         {"float6e2m3"},
                                         {"float6e3m2"}};

ElementType element_type(int64_t code) {
    return static_cast<uint64_t>(code) < std::size(kElementTypes) ? kElementTypes[code] : ElementType{"unknown"};
}

}  // namespace

Type type_from_onnx(int64_t code) {
    const ElementType element = element_type(code);
    if (element.field == 0) {
        fail("the element type ", element.name, " (", code,
             ") is not supported. Use bool, integers of 8 to 64 bits, or floats of 16 to 64.");
    }
    return element.type;
}

namespace onnx {
namespace {

Encoding encoding_of(uint32_t field) {
    return field == kFloatData ? Encoding::Fixed32 : field == kDoubleData ? Encoding::Fixed64 : Encoding::Varint;
}

uint64_t bytes_of(const Data& data) {
    uint64_t bytes = data.type.bytes();
    for (const int extent : data.shape) bytes *= extent;
    return bytes;
}

Data without_elements(const StoredTensor& tensor) {
    if (tensor.is_sparse) fail("sparse tensors are not supported. Export it dense.");
    return {type_from_onnx(tensor.code), checked_shape(tensor.extents), nullptr};
}

std::shared_ptr<const void> read_raw(Source& source, Range range, Type type) {
    const std::shared_ptr<void> block = allocate(range.size());
    source.copy(range, block.get());
    if (type.is_bool()) {
        auto* flags = static_cast<uint8_t*>(block.get());
        std::transform(flags, flags + range.size(), flags, [](uint8_t flag) { return flag != 0; });
    }
    return block;
}

[[noreturn]] void fail_count(const Data& data, const char* relation) {
    fail("it lists ", relation, " numbers than a ", data.type.name(), " tensor of the shape ", data.shape, " has.");
}

std::shared_ptr<const void> read_listed(Source& source, const StoredTensor& tensor, const Data& data) {
    const uint32_t field = element_type(tensor.code).field;
    const uint64_t bytes = bytes_of(data), width = data.type.bytes();
    const std::shared_ptr<void> block = allocate(bytes);
    char* const elements = static_cast<char*>(block.get());
    uint64_t filled = 0;
    for (Fields fields(source, tensor.message); fields.next();) {
        if (fields.number() != field) continue;
        Range rest = fields.numbers(encoding_of(field));
        if (encoding_of(field) != Encoding::Varint) {
            if (rest.size() > bytes - filled) fail_count(data, "more");
            source.copy(rest, elements + filled);
            filled += rest.size();
            continue;
        }
        for (; rest.size() > 0; filled += width) {
            if (filled == bytes) fail_count(data, "more");
            uint64_t number = take_varint(source, rest);
            if (data.type.is_bool()) number = number != 0 ? 1 : 0;
            std::memcpy(elements + filled, &number, width);
        }
    }
    if (filled < bytes) fail_count(data, "fewer");
    return block;
}

void read_external_entry(Fields fields, StoredTensor& tensor) {
    std::string key, value;
    while (fields.next()) {
        if (fields.number() == 1) key = fields.name();
        if (fields.number() == 2) value = fields.name();
    }
    if (key == "location") tensor.location = value;
    if (key == "offset") tensor.offset = value;
    if (key == "length") tensor.length = value;
}

uint64_t byte_count(const std::string& digits, const char* what, uint64_t usual) {
    if (digits.empty()) return usual;
    uint64_t count = 0;
    const auto [end, error] = std::from_chars(digits.data(), digits.data() + digits.size(), count);
    if (error != std::errc() || *end != '\0') fail("its ", what, " '", digits, "' is not a number of bytes.");
    return count;
}

/// With its last slash.
std::string folder_of(const std::string& path) {
    const size_t slash = path.find_last_of(kSeparators);
    return slash == std::string::npos ? "./" : path.substr(0, slash + 1);
}

/// The real path of a weight file. A download cache makes the model and its weights links into one other folder, so a
/// link may also lead beside the model's real file.
std::string resolve(const std::string& model, const std::string& location) {
    if (model.empty()) fail("it is in the file '", location, "'. Load the model by its path, not from memory.");
    if (location.empty()) fail("it is external, but names no file.");
    if (location[0] != '/' && ("/" + location + "/").find("/../") == std::string::npos) {
        std::string real = real_path(folder_of(model) + location), folder = real_path(folder_of(model));
        if (folder.back() != '/') folder += '/';
        if ((real + "/").rfind(folder, 0) == 0 || folder_of(real) == folder_of(real_path(model))) return real;
    }
    fail("its file '", location, "' leaves the model's folder. Put it inside, and name it by a relative path.");
}

}  // namespace

bool StoredTensor::is_supported() const { return !is_sparse && element_type(code).field != 0; }

StoredTensor read_tensor(Fields fields) {
    StoredTensor tensor;
    tensor.message = fields.rest();
    while (fields.next()) {
        switch (fields.number()) {
            case kDims: fields.append_to(tensor.extents, 256); break;
            case kDataType: tensor.code = fields.integer(); break;
            case kSegment: fail("tensors in segments are not supported.");
            case kName: tensor.name = fields.name(); break;
            case kRawData: tensor.raw = fields.bytes(); break;
            case kExternalData: read_external_entry(fields.message(), tensor); break;
            case kDataLocation: tensor.is_external = fields.integer() == 1; break;
            case kFloatData:
            case kInt32Data:
            case kInt64Data:
            case kDoubleData:
            case kUint64Data: tensor.listed_bytes += fields.numbers(encoding_of(fields.number())).size(); break;
            default: break;
        }
    }
    return tensor;
}

Shape checked_shape(const std::vector<int64_t>& extents) {
    if (extents.size() > kMostAxes) fail("it has ", extents.size(), " axes; the limit is ", kMostAxes, ".");
    // An empty tensor is held to the limit too, so that no product of its extents overflows.
    int64_t product = 1;
    for (const int64_t extent : extents) {
        if (extent < 0) fail("its shape ", extents, " has a negative extent.");
        if (extent > kMostElements / product) {
            fail("its shape ", extents, " is beyond the limit of ", kMostElements, " elements.");
        }
        product *= std::max<int64_t>(extent, 1);
    }
    return {extents.begin(), extents.end()};
}

Data copy_of(Type type, const std::vector<int64_t>& extents, const void* elements) {
    Data data = {type, checked_shape(extents), nullptr};
    Source source(std::string_view(static_cast<const char*>(elements), bytes_of(data)));
    data.elements = read_raw(source, source.all(), type);
    return data;
}

Weights::Part Weights::external_part(const StoredTensor& tensor, uint64_t bytes) {
    std::string& path = real_paths_[tensor.location];
    if (path.empty()) {
        path = resolve(path_, tensor.location);
        files_[path].size = Source(path).all().size();
    }
    File& file = files_[path];
    const uint64_t offset = byte_count(tensor.offset, "offset", 0), length = byte_count(tensor.length, "length", 0);
    if (length != 0 && length != bytes) fail("its length is ", length, " bytes, but its shape needs ", bytes, ".");
    if (offset > file.size || bytes > file.size - offset) {
        fail("it needs ", bytes, " bytes from byte ", offset, " of '", tensor.location, "', which has only ", file.size,
             ". Is that file truncated, or a git-lfs pointer?");
    }
    const auto [part, is_new] = file.parts.try_emplace({offset, bytes, type_from_onnx(tensor.code).is_bool()});
    if (is_new) file.claimed += bytes;
    if (file.claimed > file.size) fail("the tensors in '", tensor.location, "' overlap: they are larger than it.");
    return {path, {offset, offset + bytes}, part->second};
}

void Weights::check(const StoredTensor& tensor) {
    if (tensor.loaded) return;
    const Data data = without_elements(tensor);
    const uint64_t bytes = bytes_of(data);
    const bool has_raw = tensor.raw && tensor.raw->size() > 0, has_list = tensor.listed_bytes > 0;
    if (tensor.is_external ? has_raw || has_list : has_raw && has_list) fail("its elements are given twice.");
    if (tensor.is_external) {
        external_part(tensor, bytes);
    } else if (has_list) {
        // A varint takes at least a byte.
        const bool is_varint = encoding_of(element_type(tensor.code).field) == Encoding::Varint;
        if (tensor.listed_bytes < (is_varint ? bytes / data.type.bytes() : bytes)) fail_count(data, "fewer");
    } else if (const uint64_t given = has_raw ? tensor.raw->size() : 0; given != bytes) {
        fail("it has ", given, " bytes, but a ", data.type.name(), " tensor of the shape ", data.shape, " needs ",
             bytes, ".");
    }
}

const Data& Weights::load(StoredTensor& tensor) {
    if (tensor.loaded) return *tensor.loaded;
    check(tensor);
    Data data = without_elements(tensor);
    if (tensor.is_external) {
        const Part part = external_part(tensor, bytes_of(data));
        if (!part.elements) {
            Source file(part.path);
            part.elements = read_raw(file, part.range, data.type);
        }
        data.elements = part.elements;
    } else if (tensor.listed_bytes > 0) {
        data.elements = read_listed(model_, tensor, data);
    } else {
        data.elements = read_raw(model_, tensor.raw.value_or(Range()), data.type);
    }
    return tensor.loaded.emplace(std::move(data));
}

}  // namespace onnx
}  // namespace mh::dnn
