#include "net/inputs.hpp"

#include <algorithm>

#include "fail.hpp"
#include "tensor.hpp"

namespace mh::dnn {
namespace {

constexpr int kBfloatDepth = 8;

std::string declared_shape(const Declaration& input) {
    std::vector<std::string> extents;
    for (const int64_t extent : input.shape.value_or(std::vector<int64_t>()))
        extents.push_back(extent < 0 ? "any" : text(extent));
    return text(extents);
}

std::vector<int> reversed(const Shape& shape) { return {shape.rbegin(), shape.rend()}; }

Buffer<> uninitialized(Type type, const Shape& shape) {
    return Buffer<>::allocate(type, reversed(shape), {}, Buffer<>::Fill::Nothing, {});
}

/// The elements of a dense Buffer under another type, each of which must hold its value.
template <typename From, typename To>
Buffer<> converted(const Buffer<>& source) {
    const Buffer<> result = uninitialized(type_of<To>(), shape_of(source));
    const auto* from = static_cast<const From*>(source.as_const().data());
    std::transform(from, from + source.number_of_elements(), static_cast<To*>(result.data()), [&](From value) {
        if constexpr (std::is_same_v<To, int32_t>) {
            if (const auto real = static_cast<double>(value); real < INT32_MIN || real > INT32_MAX) {
                fail("the output '", source.name(), "' holds ", value,
                     ", which this OpenCV's cv::Mat cannot. Pass an mh::Buffer, or use OpenCV 5.");
            }
        }
        return static_cast<To>(value);
    });
    return result;
}

/// A dense Buffer under another shape.
Buffer<> with_shape(const Buffer<>& source, const Shape& shape) {
    Buffer<> result(source.type(), const_cast<void*>(source.as_const().data()), reversed(shape));
    result.raw_buffer()->storage()->owner = source.shared_contents();
    return result;
}

/// Planes that lie below one another, as blobFromImage gives them.
Shape stacked_shape(const Declaration& input, const std::vector<int64_t>& declared, int rows, int columns) {
    Shape shape(declared.begin(), declared.end() - 1);
    // The rows are shared among the other axes. Of several that are free, all but the innermost are 1.
    int free = -1;
    int64_t fixed = 1;
    for (int axis = 0; axis < static_cast<int>(shape.size()); ++axis) {
        if (shape[axis] < 0) free = axis, shape[axis] = 1;
        fixed = std::min<int64_t>(fixed * shape[axis], int64_t{1} << 31);
    }
    if (free >= 0 && fixed > 0 && rows % fixed == 0) {
        shape[free] = static_cast<int>(rows / fixed);
    } else if (rows != fixed) {
        fail("the input '", input.name, "' has the shape ", declared_shape(input), ", but is given ", rows, " rows of ",
             columns, ", which are not its planes below one another. Give blobFromImage the model's size.");
    }
    shape.push_back(columns);
    return shape;
}

Buffer<> tensor_of(const Declaration& declared, const Input& input) {
    if (!input.elements.defined()) fail("the input '", declared.name, "' is given an empty array. Fill it first.");
    Buffer<> elements = input.elements;
    Shape shape = shape_of(elements);
    size_of(shape);
    const bool is_interleaved = input.form == Input::Interleaved;
    if (input.form != Input::Exact && elements.dimensions() == (is_interleaved ? 3 : 2)) {
        const ImageAxes axes = axes_of_image(declared, shape[0], shape[1], is_interleaved ? shape[2] : 1);
        if (axes.channel >= 0 && axes.channel < axes.column) elements = elements.transposed({2, 0, 1});
        shape = axes.shape;
    }
    const Type type = elements.type();
    const bool widens = input.form >= Input::Mat && type == Int(32) && declared.type == Int(64);
    const bool is_mask = input.form >= Input::Mat && type == UInt(8) && declared.type == Bool();
    require_declared(declared, widens || is_mask ? declared.type : type, shape);
    elements = dense(elements);
    if (widens) elements = converted<int32_t, int64_t>(elements);
    if (is_mask) elements = converted<uint8_t, bool>(elements);
    return shape == shape_of(elements) ? elements : with_shape(elements, shape);
}

}  // namespace

Buffer<> view_of_axes(Type type, const void* data, const std::vector<int64_t>& extents,
                      const std::vector<int64_t>& steps) {
    std::vector<RawDimension> dimensions;
    for (size_t axis = extents.size(); axis-- > 0;) {
        const int64_t stride = extents[axis] > 1 ? steps[axis] / type.bytes() : 1;
        if (extents[axis] > kMostElements || std::abs(stride) > INT32_MAX)
            fail("an array of the shape ", extents, " is too large for a network. Pass a smaller batch.");
        dimensions.emplace_back(0, static_cast<int>(extents[axis]), static_cast<int>(stride));
    }
    return {type, data, dimensions};
}

Type type_of_mat_depth(int depth) {
    return depth == DEPTH_16F ? Float(16) : depth == kBfloatDepth ? BFloat(16) : type_of_depth(depth, {});
}

int mat_depth_of(Type type) { return type == Float(16) ? DEPTH_16F : type.is_bfloat() ? kBfloatDepth : depth_of(type); }

Buffer<> in_old_depths(const Buffer<>& output, SourceLocation where) {
    try {
        if (output.type() == Bool()) return converted<bool, uint8_t>(output);
        if (output.type().is_bfloat()) return converted<bfloat16_t, float>(output);
        if (output.type() == Int(64)) return converted<int64_t, int32_t>(output);
        if (output.type() == UInt(64)) return converted<uint64_t, int32_t>(output);
        return output.type() == UInt(32) ? converted<uint32_t, int32_t>(output) : output;
    } catch (const Error& error) {
        throw RuntimeError(error.what(), where);
    }
}

ImageAxes axes_of_image(const Declaration& input, int rows, int columns, int channels) {
    if (!input.shape)
        return channels == 1 ? ImageAxes{{rows, columns}, -1, 1} : ImageAxes{{rows, columns, channels}, 2, 1};
    const std::vector<int64_t>& declared = *input.shape;
    const int rank = static_cast<int>(declared.size());
    if (rank < 3) {
        if (channels > 1) return {{rows, columns, channels}, 2, 1};
        if (rank == 0 && rows == 1 && columns == 1) return {};
        if (rank == 1 && rows == 1) return {{columns}, -1, 0};
        return rank == 1 && columns == 1 ? ImageAxes{{rows}} : ImageAxes{{rows, columns}, -1, 1};
    }
    const auto fits = [&](int axis, int extent) { return declared[axis] < 0 || declared[axis] == extent; };
    const int first = rank - 3, last = rank - 1;
    const bool fits_planar = fits(first, channels) && fits(first + 1, rows) && fits(last, columns);
    const bool fits_interleaved = fits(first, rows) && fits(first + 1, columns) && fits(last, channels);
    Shape shape(first, 1);
    // An extent that the model fixes is a better sign of where the channels are than one that it leaves free.
    const bool is_interleaved = declared[last] == channels ? !(fits_planar && declared[first] == channels)
                                                           : channels > 1 && fits_interleaved && !fits_planar;
    if (is_interleaved && (channels > 1 || columns > 1)) {
        shape.insert(shape.end(), {rows, columns, channels});
        return {shape, last, last - 1};
    }
    if (channels == 1) return {stacked_shape(input, declared, rows, columns), -1, last};
    shape.insert(shape.end(), {channels, rows, columns});
    return {shape, first, last};
}

void require_declared(const Declaration& input, Type type, const Shape& shape) {
    if (type != input.type) {
        fail("the input '", input.name, "' is ", input.type.name(), ", but is given ", type.name(),
             ". Convert it first.");
    }
    const auto fits = [](int64_t declared, int extent) { return declared < 0 || declared == extent; };
    if (input.shape && !std::equal(input.shape->begin(), input.shape->end(), shape.begin(), shape.end(), fits)) {
        fail("the input '", input.name, "' has the shape ", declared_shape(input), ", but is given ", shape,
             ". Resize or reshape it first.");
    }
}

void require_count(const std::vector<Declaration>& declared, size_t count) {
    if (count == declared.size()) return;
    fail("it has ", declared.size(), declared.size() == 1 ? " input (" : " inputs (", names_of(declared),
         "), but is given ", count, ". Pass one array for each.");
}

std::string names_of(const std::vector<Declaration>& declared) {
    std::string names;
    for (const Declaration& each : declared) names += (names.empty() ? "'" : ", '") + each.name + "'";
    return names;
}

Shape shape_of(const Buffer<>& buffer) {
    Shape shape;
    for (int d = buffer.dimensions() - 1; d >= 0; --d) shape.push_back(buffer.extent(d));
    return shape;
}

Buffer<> dense(const Buffer<>& buffer) {
    // Naming the elements brings them back from a device.
    const void* data = buffer.as_const().data();
    const Shape shape = shape_of(buffer);
    if (size_of(shape) == 0) return uninitialized(buffer.type(), shape);
    if (!data) fail("'", buffer.name(), "' has no memory. Allocate and fill it first.");
    bool is_dense = true, is_exact = true;
    for (int d = 0, stride = 1; d < buffer.dimensions(); stride *= buffer.extent(d++)) {
        is_dense &= buffer.stride(d) == stride || buffer.extent(d) == 1;
        is_exact &= buffer.stride(d) == stride && buffer.min(d) == 0;
    }
    if (is_dense) return is_exact ? buffer : with_shape(buffer, shape);
    Buffer<> copy = uninitialized(buffer.type(), shape), source = buffer.alias();
    source.set_min(std::vector<int>(shape.size(), 0));
    copy.copy_from(source);
    return copy;
}

std::vector<Buffer<>> tensors_of(const std::vector<Declaration>& declared, const std::vector<Input>& inputs) {
    require_count(declared, inputs.size());
    std::vector<Buffer<>> tensors;
    tensors.reserve(inputs.size());
    for (size_t i = 0; i < inputs.size(); ++i) tensors.push_back(tensor_of(declared[i], inputs[i]));
    return tensors;
}

}  // namespace mh::dnn
