#include "arguments.hpp"

#include <algorithm>
#include <numeric>

namespace mh::dnn {

void require_inputs(const Operation& operation, size_t least, size_t most) {
    if (operation.inputs.size() > most) fail("it has ", operation.inputs.size(), " inputs, but takes at most ", most);
    for (size_t i = 0; i < least; ++i) static_cast<void>(operation[i]);
}

void require_same_type(const Tensor& a, const Tensor& b) {
    if (a.type() != b.type()) fail("its inputs are ", a.type(), " and ", b.type(), ", but must have one type");
}

Tensor scalar_of(const Tensor& tensor, const char* what) {
    if (tensor.size() != 1) fail(what, " must be one number, but has the shape ", tensor.shape());
    return reshaped(tensor, {});
}

std::vector<int> distinct_axes(const std::vector<int64_t>& axes, int rank) {
    std::vector<int> result;
    for (const int64_t given : axes) {
        const int axis = axis_of(given, rank);
        if (std::count(result.begin(), result.end(), axis) > 0) fail("axis ", axis, " is twice in ", axes);
        result.push_back(axis);
    }
    return result;
}

std::vector<int> axes_or_first(std::vector<int64_t> axes, size_t count, int rank) {
    if (axes.empty()) {
        axes.resize(count);
        std::iota(axes.begin(), axes.end(), 0);
    }
    if (axes.size() != count) fail("it has values for ", count, " axes, but its axes are ", axes);
    return distinct_axes(axes, rank);
}

Shape shape_from(const std::vector<int64_t>& extents) {
    Shape shape;
    for (const int64_t extent : extents) shape.push_back(extent_of(extent, "an extent"));
    size_of(shape);
    return shape;
}

Tensor sliced(const Tensor& tensor, int axis, int64_t first, int count, int64_t step) {
    if (count == tensor.extent(axis) && step == 1) return tensor;
    Shape shape = tensor.shape();
    shape[axis] = count;
    std::vector<int64_t> strides = stored(tensor).view()->strides;
    const int64_t offset = tensor.view()->offset + (count > 0 ? first * strides[axis] : 0);
    if (count > 1) strides[axis] *= step;
    return strided(tensor, shape, offset, strides);
}

}  // namespace mh::dnn
