// Operators that read a shape, change only the shape, or make a tensor from one.
#include <algorithm>
#include <cmath>

#include "arguments.hpp"
#include "minihalide/operators.hpp"

namespace mh::dnn {
namespace {

Tensor filled(const Shape& shape, const Tensor& value) {
    return formula(value.type(), shape, {}, {value}, [value](const Index&) { return value({}); });
}

Tensors identity(const Operation& operation) {
    require_inputs(operation, 1, 1);
    return {operation[0]};
}

const char* objection_to_training(const Model& model, const Node& node) {
    if (node.inputs.size() < 3 || node.inputs[2] < 0) return nullptr;
    const std::optional<Data>& mode = model.values[node.inputs[2]].data;
    const bool is_off = mode && mode->type.is_bool() && size_of(mode->shape) == 1 &&
                        *static_cast<const uint8_t*>(mode->elements.get()) == 0;
    return is_off ? nullptr : "a training_mode that is not the constant false";
}

Tensors dropout(const Operation& operation) {
    require_inputs(operation, 1, 3);
    if (!operation.wants(1)) return {operation[0]};
    const Type mask = operation.node.opset < 10 ? operation[0].type() : Bool();
    return {operation[0], filled(operation[0].shape(), constant(mask, {}, {1}))};
}

Tensors shape(const Operation& operation) {
    require_inputs(operation, 1, 1);
    const Shape& extents = operation[0].shape();
    const int64_t rank = operation[0].rank();
    const auto place = [rank](int64_t axis) { return std::clamp<int64_t>(axis < 0 ? axis + rank : axis, 0, rank); };
    const int64_t first = place(operation.integer("start", 0));
    const int64_t last = std::max(first, place(operation.integer("end", rank)));
    return {integer_constant({static_cast<int>(last - first)}, {extents.begin() + first, extents.begin() + last})};
}

Tensors size(const Operation& operation) {
    require_inputs(operation, 1, 1);
    return {integer_constant({}, {operation[0].size()})};
}

Tensors reshape(const Operation& operation) {
    require_inputs(operation, 2, 2);
    const Tensor& input = operation[0];
    const std::vector<int64_t> wanted = integers_of(operation[1]);
    const bool zero_copies = operation.integer("allowzero", 0) == 0;
    std::vector<int64_t> extents = wanted;
    int open = -1;
    for (int axis = 0; axis < static_cast<int>(extents.size()); ++axis) {
        if (extents[axis] == 0 && zero_copies) {
            extents[axis] = input.extent(axis_of(axis, input.rank()));
        } else if (extents[axis] == -1 && open < 0) {
            open = axis;
            extents[axis] = 1;
        }
    }
    Shape shape = shape_from(extents);
    const int64_t known = size_of(shape);
    if (open >= 0 && known > 0) shape[open] = static_cast<int>(input.size() / known);
    if (size_of(shape) != input.size() || (open >= 0 && known == 0)) {
        fail("the shape ", input.shape(), " cannot become ", wanted);
    }
    return {reshaped(input, shape)};
}

Tensors flatten(const Operation& operation) {
    require_inputs(operation, 1, 1);
    const Tensor& input = operation[0];
    const int rank = input.rank();
    const int64_t given = operation.integer("axis", 1);
    const int axis = given == rank ? rank : axis_of(given, rank);
    return {reshaped(
        input, shape_from({size_of(part_of(input.shape(), 0, axis)), size_of(part_of(input.shape(), axis, rank))}))};
}

Tensors squeeze(const Operation& operation) {
    require_inputs(operation, 1, 2);
    const Tensor& input = operation[0];
    const std::vector<int> axes = distinct_axes(operation.list(1, "axes"), input.rank());
    Shape shape;
    for (int axis = 0; axis < input.rank(); ++axis) {
        const int extent = input.extent(axis);
        const bool goes = axes.empty() ? extent == 1 : std::count(axes.begin(), axes.end(), axis) > 0;
        if (goes && extent != 1) fail("axis ", axis, " of the shape ", input.shape(), " is not 1");
        if (!goes) shape.push_back(extent);
    }
    return {reshaped(input, shape)};
}

Tensors unsqueeze(const Operation& operation) {
    require_inputs(operation, operation.find("axes") ? 1 : 2, 2);
    const Tensor& input = operation[0];
    const std::vector<int64_t> given = operation.list(1, "axes");
    if (given.size() > kMostAxes) fail("it adds ", given.size(), " axes, but a tensor has at most ", kMostAxes);
    const std::vector<int> axes = distinct_axes(given, input.rank() + static_cast<int>(given.size()));
    Shape shape;
    for (int axis = 0, next = 0; axis < input.rank() + static_cast<int>(axes.size()); ++axis) {
        shape.push_back(std::count(axes.begin(), axes.end(), axis) > 0 ? 1 : input.extent(next++));
    }
    return {reshaped(input, shape)};
}

Tensors constant_of_shape(const Operation& operation) {
    require_inputs(operation, 1, 1);
    const Attribute* value = operation.find("value");
    if (value && value->kind != Attribute::Tensor) fail("its attribute 'value' must be a tensor");
    return {filled(shape_from(integers_of(operation[0])),
                   value ? scalar_of(constant(value->tensor), "its value") : constant(Float(32), {}, {0}))};
}

Tensors range(const Operation& operation) {
    require_inputs(operation, 3, 3);
    const Type type = operation[0].type();
    if (type.is_uint()) fail("it takes no ", type);
    // A long double holds every int64 and every double.
    long double numbers[3];
    for (int i = 0; i < 3; ++i) {
        require_same_type(operation[0], operation[i]);
        const Tensor number = scalar_of(operation[i], "each input");
        numbers[i] = type.is_float() ? static_cast<long double>(reals_of(number)[0]) : integers_of(number)[0];
    }
    const auto [start, limit, delta] = numbers;
    const double count = std::ceil(static_cast<double>((limit - start) / delta));
    if (delta == 0 || !(count <= kMostElements)) fail("there is no end from ", start, " to ", limit, " by ", delta);
    const auto exactly = [type](long double number) {
        return type.is_float() ? Expr(static_cast<double>(number)) : Expr(static_cast<int64_t>(number));
    };
    return {formula(type, {static_cast<int>(std::max(count, 0.0))}, {}, {},
                    [type, first = exactly(start), step = exactly(delta)](const Index& index) {
                        return cast(type, first + cast(step.type(), index[0]) * step);
                    })};
}

Tensors eye_like(const Operation& operation) {
    require_inputs(operation, 1, 1);
    const Tensor& input = operation[0];
    if (input.rank() != 2) fail("it needs a matrix, but its input has the shape ", input.shape());
    const Type type = operation.find("dtype") ? type_from_onnx(operation.integer("dtype")) : input.type();
    const int64_t diagonal = std::clamp(operation.integer("k", 0), -kMostElements, kMostElements);
    return {formula(type, input.shape(), {}, {},
                    [=](const Index& index) { return cast(type, index[1] - index[0] == diagonal); })};
}

}  // namespace

Operators shape_operators() {
    return {
        {"Identity", identity, Operator::Pointwise},
        {"Dropout", dropout, Operator::Pointwise, "ratio seed", 0, 2, objection_to_training},
        {"Shape", shape, Operator::ShapeOnly, "start end"},
        {"Size", size, Operator::ShapeOnly},
        {"Reshape", reshape, Operator::Fusing, "allowzero", 0b10},
        {"Flatten", flatten, Operator::Fusing, "axis"},
        {"Squeeze", squeeze, Operator::Fusing, "axes", 0b10},
        {"Unsqueeze", unsqueeze, Operator::Fusing, "axes", 0b10},
        {"ConstantOfShape", constant_of_shape, Operator::Plain, "value", 0b1},
        {"Range", range, Operator::Plain, "stash_type", 0b111},
        {"EyeLike", eye_like, Operator::ShapeOnly, "dtype k"},
    };
}

}  // namespace mh::dnn
