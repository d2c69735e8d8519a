// Operators that move elements by a fixed rule. Most are views, which cost nothing.
#include <algorithm>
#include <climits>

#include "arguments.hpp"
#include "minihalide/boundary_conditions.hpp"
#include "minihalide/operators.hpp"

namespace mh::dnn {
namespace {

Tensors transpose(const Operation& operation) {
    require_inputs(operation, 1, 1);
    const int rank = operation[0].rank();
    const std::vector<int64_t> given = operation.integers("perm");
    return {transposed(operation[0], given.empty() ? row_major(rank) : axes_or_first(given, rank, rank))};
}

Tensors concat(const Operation& operation) {
    require_inputs(operation, operation.inputs.size(), operation.inputs.size());
    return {concatenated(operation.inputs, axis_of(operation.integer("axis"), operation[0].rank()))};
}

Tensors split(const Operation& operation) {
    require_inputs(operation, 1, 2);
    const int axis = axis_of(operation.integer("axis", 0), operation[0].rank());
    const int64_t whole = operation[0].extent(axis), count = static_cast<int64_t>(operation.node.outputs.size());
    if (operation.integer("num_outputs", count) != count) fail("it has ", count, " outputs, which is not num_outputs");
    std::vector<int64_t> extents = operation.list(1, "split");
    if (extents.empty() && count > 0) {
        extents.assign(count, (whole + count - 1) / count);
        if (operation.find("num_outputs")) extents.back() = whole - extents[0] * (count - 1);
    }
    int64_t total = 0;
    for (const int64_t extent : extents) total += extent_of(extent, "the extent of a part");
    if (total != whole || static_cast<int64_t>(extents.size()) != count) {
        fail("an extent of ", whole, " cannot be split into ", extents, " for ", count, " outputs");
    }
    Tensors parts;
    int64_t first = 0;
    for (const int64_t extent : extents) {
        parts.push_back(sliced(operation[0], axis, first, static_cast<int>(extent)));
        first += extent;
    }
    return parts;
}

/// Python's start:end:step along an axis.
Tensor slice_axis(const Tensor& tensor, int axis, int64_t start, int64_t end, int64_t step) {
    if (step == 0) fail("a step is 0");
    const int64_t extent = tensor.extent(axis);
    if (extent == 0) return tensor;
    step = std::clamp(step, -extent, extent);
    const int64_t highest = step > 0 ? extent : extent - 1;
    start = std::clamp<int64_t>(start < 0 ? start + extent : start, 0, highest);
    end = std::clamp<int64_t>(end < 0 ? end + extent : end, step > 0 ? 0 : -1, highest);
    const int64_t count = (end - start + step + (step > 0 ? -1 : 1)) / step;
    return sliced(tensor, axis, start, static_cast<int>(std::max<int64_t>(count, 0)), step);
}

Tensors slice(const Operation& operation) {
    require_inputs(operation, operation.find("starts") ? 1 : 3, 5);
    const std::vector<int64_t> starts = operation.list(1, "starts"), ends = operation.list(2, "ends");
    const std::vector<int64_t> steps =
        operation.has(4) ? integers_of(operation[4]) : std::vector<int64_t>(starts.size(), 1);
    if (ends.size() != starts.size() || steps.size() != starts.size()) {
        fail("its starts ", starts, ", ends ", ends, " and steps ", steps, " differ in length");
    }
    Tensor result = operation[0];
    const std::vector<int> axes = axes_or_first(operation.list(3, "axes"), starts.size(), result.rank());
    for (size_t i = 0; i < axes.size(); ++i) result = slice_axis(result, axes[i], starts[i], ends[i], steps[i]);
    return {result};
}

/// The place in 0..extent-1 that a padded position reads. The compiler finds the interior of its own border rules.
Expr source_place(const Expr& place, int extent, const std::string& mode) {
    if (mode == "constant" || mode == "edge" || extent == 1) return clamp(place, 0, extent - 1);
    const Var i;
    Func places;
    places(i) = i;
    return (mode == "wrap" ? BoundaryConditions::repeat_image(places, {{0, extent}})
                           : BoundaryConditions::mirror_interior(places, {{0, extent}}))(place);
}

/// `before` and `after` have a width for each axis, and a negative one crops. `outside` is a scalar.
Tensor padded(Tensor input, std::vector<int64_t> before, std::vector<int64_t> after, const std::string& mode,
              const Tensor& outside) {
    std::vector<int64_t> extents;
    for (int axis = 0; axis < input.rank(); ++axis) {
        for (const int64_t width : {before[axis], after[axis]}) extent_of(width, "a pad", -kMostElements);
        extents.push_back(input.extent(axis) + before[axis] + after[axis]);
        const int64_t first = std::max<int64_t>(-before[axis], 0);
        const int64_t kept = input.extent(axis) - first + std::min<int64_t>(after[axis], 0);
        input = sliced(input, axis, first, static_cast<int>(std::max<int64_t>(kept, 0)));
        before[axis] += first;
    }
    const Shape shape = shape_from(extents);
    if (shape == input.shape()) return input;
    const bool is_constant = mode == "constant";
    if (input.size() == 0 && size_of(shape) > 0 && !is_constant) fail("it has no element to repeat");
    return formula(input.type(), shape, input.order(), {input, outside}, [=](Index index) {
        if (input.size() == 0) return outside({});
        Expr is_inside = const_true();
        for (int axis = 0; axis < input.rank(); ++axis) {
            const int extent = input.extent(axis);
            if (shape[axis] == extent) continue;
            const Expr place = index[axis] - before[axis];
            is_inside = is_inside && place >= 0 && place < extent;
            index[axis] = source_place(place, extent, mode);
        }
        return is_constant ? select(is_inside, input(index), outside({})) : input(index);
    });
}

Tensors pad(const Operation& operation) {
    require_inputs(operation, operation.find("pads") ? 1 : 2, 4);
    const Tensor& input = operation[0];
    const std::vector<int64_t> widths = operation.list(1, "pads"), given = operation.list(3, "axes");
    const size_t count = operation.has(3) ? given.size() : input.rank();
    if (widths.size() != 2 * count) fail("it needs two pads for each of ", count, " axes, but has ", widths);
    const std::vector<int> axes = axes_or_first(given, count, input.rank());
    std::vector<int64_t> before(input.rank()), after(input.rank());
    for (size_t i = 0; i < count; ++i) {
        before[axes[i]] = widths[i];
        after[axes[i]] = widths[count + i];
    }
    // Some exporters leave the value out by giving an empty one.
    const Tensor outside = operation.has(2) && operation[2].size() > 0
                               ? scalar_of(operation[2], "its constant")
                               : constant(input.type(), {}, {operation.real("value", 0)});
    require_same_type(input, outside);
    return {padded(input, before, after, operation.word("mode", "constant"), outside)};
}

Tensors center_crop_pad(const Operation& operation) {
    require_inputs(operation, 2, 2);
    const Tensor& input = operation[0];
    const Shape wanted = shape_from(integers_of(operation[1]));
    const std::vector<int> axes = axes_or_first(operation.integers("axes"), wanted.size(), input.rank());
    std::vector<int64_t> before(input.rank()), after(input.rank());
    for (size_t i = 0; i < axes.size(); ++i) {
        const int growth = wanted[i] - input.extent(axes[i]);
        before[axes[i]] = growth / 2;
        after[axes[i]] = growth - growth / 2;
    }
    return {padded(input, before, after, "constant", constant(input.type(), {}, {0}))};
}

Tensors expand(const Operation& operation) {
    require_inputs(operation, 2, 2);
    const Tensor& input = operation[0];
    const Shape shape = broadcast_shape(input.shape(), shape_from(integers_of(operation[1])));
    if (size_of(shape) == input.size()) return {reshaped(input, shape)};
    stored(input);
    return {formula(input.type(), shape, shape.size() == input.shape().size() ? input.order() : Order(), {input},
                    [input](const Index& index) { return input.broadcast(index); })};
}

Tensors tile(const Operation& operation) {
    require_inputs(operation, 2, 2);
    Tensor result = operation[0];
    const Shape repeats = shape_from(integers_of(operation[1]));
    if (repeats.size() != result.shape().size())
        fail("the repeats ", repeats, " do not fit the shape ", result.shape());
    for (int axis = 0; axis < result.rank(); ++axis) {
        if (repeats[axis] == 1) continue;
        const View& view = *stored(result).view();
        const Tensor copies = strided(result, spliced(result.shape(), axis, 0, {repeats[axis]}), view.offset,
                                      spliced(view.strides, axis, 0, {0}));
        result = reshaped(copies, spliced(result.shape(), axis, 1, {repeats[axis] * result.extent(axis)}));
    }
    return {result};
}

/// The side of the blocks of DepthToSpace or SpaceToDepth.
int block_side(const Operation& operation) {
    require_inputs(operation, 1, 1);
    if (operation[0].rank() != 4) fail("it needs four axes, but its input has the shape ", operation[0].shape());
    return extent_of(operation.integer("blocksize"), "the block size", 1);
}

Tensors depth_to_space(const Operation& operation) {
    const int side = block_side(operation);
    const Shape& from = operation[0].shape();
    const int64_t area = int64_t{side} * side;
    if (from[1] % area != 0) fail("its ", from[1], " channels are no multiple of ", area);
    const Shape shape = shape_from({from[0], from[1] / area, int64_t{from[2]} * side, int64_t{from[3]} * side});
    const Tensor blocks =
        operation.word("mode") == "CRD"
            ? transposed(reshaped(operation[0], {from[0], shape[1], side, side, from[2], from[3]}), {0, 1, 4, 2, 5, 3})
            : transposed(reshaped(operation[0], {from[0], side, side, shape[1], from[2], from[3]}), {0, 3, 4, 1, 5, 2});
    return {reshaped(blocks, shape)};
}

Tensors space_to_depth(const Operation& operation) {
    const int side = block_side(operation);
    const Shape& from = operation[0].shape();
    if (from[2] % side != 0 || from[3] % side != 0) fail("blocks of ", side, " do not fit the shape ", from);
    const int channels = extent_of(int64_t{from[1]} * side, "an extent");
    const Shape shape = shape_from({from[0], int64_t{channels} * side, from[2] / side, from[3] / side});
    const Tensor blocks = reshaped(operation[0], {from[0], from[1], shape[2], side, shape[3], side});
    const bool is_channel_major = operation.word("mode") == "CRD";
    return {reshaped(transposed(blocks, is_channel_major ? Order{0, 1, 3, 5, 2, 4} : Order{0, 3, 5, 1, 2, 4}), shape)};
}

Tensors triangle(const Operation& operation) {
    require_inputs(operation, 1, 2);
    const Tensor& input = operation[0];
    if (input.rank() < 2) fail("it needs matrices, but its input has the shape ", input.shape());
    const int64_t given = operation.has(1) ? integers_of(scalar_of(operation[1], "k"))[0] : 0;
    const int64_t diagonal = std::clamp(given, -kMostElements, kMostElements);
    const bool is_upper = operation.integer("upper", 1) != 0;
    return {formula(input.type(), input.shape(), input.order(), {input}, [=](const Index& index) {
        const Expr above = index.back() - index[index.size() - 2];
        return select(is_upper ? above >= diagonal : above <= diagonal, input(index), make_zero(input.type()));
    })};
}

}  // namespace

Operators movement_operators() {
    return {
        {"Transpose", transpose, Operator::Fusing, "perm"},
        {"Concat", concat, Operator::Fusing, "axis"},
        {"Split", split, Operator::Fusing, "axis split num_outputs", 0b10, INT_MAX},
        {"Slice", slice, Operator::Fusing, "starts ends axes", 0b11110},
        {"Pad", pad, Operator::Plain, "mode=constant|reflect|edge|wrap pads value", 0b1010},
        {"CenterCropPad", center_crop_pad, Operator::Plain, "axes", 0b10},
        {"Expand", expand, Operator::Fusing, "", 0b10},
        {"Tile", tile, Operator::Fusing, "", 0b10},
        {"DepthToSpace", depth_to_space, Operator::Fusing, "blocksize mode=DCR|CRD"},
        {"SpaceToDepth", space_to_depth, Operator::Fusing, "blocksize mode=DCR|CRD"},
        {"Trilu", triangle, Operator::Plain, "upper", 0b10},
    };
}

}  // namespace mh::dnn
