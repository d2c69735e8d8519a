// Operators that move elements to or from the places that another tensor gives.
//
// An index that is outside is an error if it is constant. One that is computed in a call is moved to the nearest end.
#include <algorithm>

#include "arguments.hpp"
#include "minihalide/operators.hpp"

namespace mh::dnn {
namespace {

/// From 0 to extent - 1, for a place that may count from the end.
int64_t checked_place(int64_t place, int extent) {
    if (place < -extent || place >= extent) fail("the index ", place, " is outside an extent of ", extent);
    return place < 0 ? place + extent : place;
}

/// The same in a formula.
Expr nearest_place(const Expr& given, int extent) {
    const Expr place = cast<int>(clamp(given, -extent, extent - 1));
    return clamp(select(place < 0, place + extent, place), 0, extent - 1);
}

/// Checks the indices, which go round these extents, and gives their places if they are constant.
std::vector<int64_t> known_places(const Tensor& indices, const Shape& extents) {
    const Type type = indices.type();
    if (type != Int(32) && type != Int(64)) fail("its indices are ", type, ", but must be int32 or int64");
    if (indices.size() > 0 && size_of(extents) == 0) fail("it has indices into an extent of 0");
    if (!indices.is_constant()) return {};
    std::vector<int64_t> places = integers_of(indices);
    for (size_t i = 0; i < places.size(); ++i) places[i] = checked_place(places[i], extents[i % extents.size()]);
    return places;
}

Tensors gather(const Operation& operation) {
    require_inputs(operation, 2, 2);
    const Tensor &data = operation[0], &indices = operation[1];
    const int axis = axis_of(operation.integer("axis", 0), data.rank()), count = indices.rank();
    const Shape shape = spliced(data.shape(), axis, 1, indices.shape());
    const std::vector<int64_t> places = known_places(indices, {data.extent(axis)});
    const int64_t step = places.size() > 1 ? places[1] - places[0] : 1;
    const auto is_uneven = [step](int64_t place, int64_t next) { return next - place != step; };
    if (!places.empty() && step > 0 && std::adjacent_find(places.begin(), places.end(), is_uneven) == places.end()) {
        return {reshaped(sliced(data, axis, places[0], static_cast<int>(places.size()), step), shape)};
    }
    for (const Tensor& input : operation.inputs) stored(input);
    return {formula(data.type(), shape, count == 1 ? data.order() : Order(), operation.inputs, [=](const Index& index) {
        const Expr place = nearest_place(indices(part_of(index, axis, axis + count)), data.extent(axis));
        return data(spliced(index, axis, count, {place}));
    })};
}

/// The axis of GatherElements or ScatterElements, along which the indices replace their own place.
int element_axis(const Operation& operation) {
    const Tensor &data = operation[0], &indices = operation[1];
    const int axis = axis_of(operation.integer("axis", 0), data.rank());
    bool fits = indices.rank() == data.rank();
    for (int i = 0; fits && i < data.rank(); ++i) fits = i == axis || indices.extent(i) <= data.extent(i);
    if (!fits) fail("indices of the shape ", indices.shape(), " do not fit data of the shape ", data.shape());
    return axis;
}

Tensors gather_elements(const Operation& operation) {
    require_inputs(operation, 2, 2);
    const Tensor &data = operation[0], &indices = operation[1];
    const int axis = element_axis(operation);
    known_places(indices, {data.extent(axis)});
    stored(data);
    return {formula(data.type(), indices.shape(), indices.order(), operation.inputs, [=](const Index& index) {
        return data(spliced(index, axis, 1, {nearest_place(indices(index), data.extent(axis))}));
    })};
}

/// How many coordinates each index of GatherND or ScatterND has. The first `batch` axes are shared.
int tuple_length(const Tensor& data, const Tensor& indices, int batch) {
    if (batch >= indices.rank() || indices.extent(-1) > data.rank() - batch ||
        part_of(indices.shape(), 0, batch) != part_of(data.shape(), 0, batch)) {
        fail("indices of the shape ", indices.shape(), " do not fit data of the shape ", data.shape());
    }
    return indices.extent(-1);
}

/// The shape of the slices that those indices choose, all together.
Shape chosen_shape(const Tensor& data, const Tensor& indices, int batch) {
    return spliced(data.shape(), 0, batch + indices.extent(-1), part_of(indices.shape(), 0, indices.rank() - 1));
}

Tensors gather_tuples(const Operation& operation) {
    require_inputs(operation, 2, 2);
    const Tensor &data = operation[0], &indices = operation[1];
    const int batch = extent_of(operation.integer("batch_dims", 0), "batch_dims");
    const int length = tuple_length(data, indices, batch), outer = indices.rank() - 1;
    known_places(indices, part_of(data.shape(), batch, batch + length));
    for (const Tensor& input : operation.inputs) stored(input);
    return {formula(data.type(), chosen_shape(data, indices, batch), {}, operation.inputs, [=](const Index& index) {
        Index places;
        for (int i = 0; i < length; ++i) {
            const Expr given = indices(spliced(index, outer, static_cast<int>(index.size()) - outer, {i}));
            places.push_back(nearest_place(given, data.extent(batch + i)));
        }
        return data(spliced(index, batch, outer - batch, places));
    })};
}

/// `data`, with the slices under its first `length` axes replaced: the one that is `targets[i]` in row-major order by
/// slice i of the updates. The targets are turned round, so that each element is found and not sent.
Tensor scattered(const Tensor& data, int length, const std::vector<int64_t>& targets, const Tensor& updates) {
    require_same_type(data, updates);
    if (updates.size() == 0) return data;
    const int count = static_cast<int>(targets.size());
    const Shape outer = part_of(data.shape(), 0, length);
    std::vector<double> numbers(size_of(outer), -1);
    for (int i = 0; i < count; ++i) numbers[targets[i]] = i;
    const Tensor sources = constant(Int(32), outer, numbers);
    const Tensor slices = stored(reshaped(updates, spliced(data.shape(), 0, length, {count})));
    return formula(data.type(), data.shape(), {}, {data, sources, slices}, [=](const Index& index) {
        const Expr source = sources(part_of(index, 0, length));
        return select(source < 0, data(index), slices(spliced(index, 0, length, {clamp(source, 0, count - 1)})));
    });
}

void require_updates(const Operation& operation, const Shape& shape) {
    if (operation[2].shape() != shape) fail("its updates have the shape ", operation[2].shape(), ", and not ", shape);
}

Tensors scatter_tuples(const Operation& operation) {
    require_inputs(operation, 3, 3);
    const Tensor &data = operation[0], &indices = operation[1];
    const int length = tuple_length(data, indices, 0);
    require_updates(operation, chosen_shape(data, indices, 0));
    const std::vector<int64_t> places = known_places(indices, part_of(data.shape(), 0, length));
    std::vector<int64_t> targets(size_of(part_of(indices.shape(), 0, indices.rank() - 1)));
    for (size_t i = 0; i < places.size(); ++i) {
        int64_t& target = targets[i / length];
        target = target * data.extent(static_cast<int>(i % length)) + places[i];
    }
    return {scattered(data, length, targets, operation[2])};
}

Tensors scatter_elements(const Operation& operation) {
    require_inputs(operation, 3, 3);
    const Tensor &data = operation[0], &indices = operation[1];
    const int axis = element_axis(operation);
    require_updates(operation, indices.shape());
    known_places(indices, {data.extent(axis)});
    const Tensor targets = formula(Int(32), indices.shape(), {}, {indices}, [=](const Index& index) {
        Expr target = 0;
        for (int i = 0; i < data.rank(); ++i) {
            target = target * data.extent(i) + (i == axis ? nearest_place(indices(index), data.extent(i)) : index[i]);
        }
        return target;
    });
    return {scattered(data, data.rank(), integers_of(targets), operation[2])};
}

Tensors one_hot(const Operation& operation) {
    require_inputs(operation, 3, 3);
    const Tensor &indices = stored(operation[0]), &values = stored(operation[2]);
    const int axis = axis_of(operation.integer("axis", -1), indices.rank() + 1);
    const double wanted = reals_of(scalar_of(operation[1], "its depth"))[0];
    if (!(wanted >= 1 && wanted <= kMostElements)) fail("its depth cannot be ", wanted);
    if (values.shape() != Shape{2}) fail("it needs two values, but they have the shape ", values.shape());
    const int depth = static_cast<int>(wanted);
    const Shape shape = spliced(indices.shape(), axis, 0, {depth});
    return {formula(values.type(), shape, {}, {indices, values}, [=](const Index& index) {
        const Expr place = saturating_cast<int>(indices(spliced(index, axis, 1, {})));
        return select(place == index[axis] || place == index[axis] - depth, values({1}), values({0}));
    })};
}

}  // namespace

Operators indexing_operators() {
    return {
        {"Gather", gather, Operator::Fusing, "axis"},
        {"GatherElements", gather_elements, Operator::Plain, "axis"},
        {"GatherND", gather_tuples, Operator::Fusing, "batch_dims"},
        {"ScatterND", scatter_tuples, Operator::Plain, "reduction=none", 0b10},
        {"ScatterElements", scatter_elements, Operator::Plain, "axis reduction=none", 0b10},
        {"Scatter", scatter_elements, Operator::Plain, "axis", 0b10},
        {"OneHot", one_hot, Operator::Fusing, "axis", 0b10},
    };
}

}  // namespace mh::dnn
