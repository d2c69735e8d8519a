// A Net inside a Kernel. The layers that read its Images join the Kernel's pipeline, and the others are one external
// stage of that.
#include <algorithm>

#include "fail.hpp"
#include "minihalide/external.hpp"
#include "minihalide/known_size.hpp"
#include "minihalide/operators.hpp"
#include "net/inputs.hpp"
#include "net/state.hpp"
#include "tensor.hpp"

namespace mh::dnn {
namespace {

/// The rows and the columns of an image: its own if those are constants, and else the only ones that the model takes.
std::pair<int, int> size_for(const Declaration& input, const Image& image) {
    if (const auto own = known_size(image)) return {own->second, own->first};
    Shape shape;
    if (input.shape) shape.assign(input.shape->begin(), input.shape->end());
    const int rank = static_cast<int>(shape.size()), channels = image.channels();
    if (rank > 1 && shape[0] < 0) shape[0] = 1;
    if (rank >= 3 && shape[rank - 3] < 0) shape[rank - 3] = channels;
    if (!input.shape || std::any_of(shape.begin(), shape.end(), [](int extent) { return extent < 0; })) {
        fail("inside a Kernel, the size of the input '", input.name,
             "' must be fixed, by the model or by the Kernel. Resize the image to a constant size first.");
    }
    const bool is_interleaved = rank >= 3 && shape.back() == channels && shape[rank - 3] != channels;
    const int columns = rank == 0 ? 1 : std::max(shape[rank - (is_interleaved ? 2 : 1)], 1);
    const int rows = static_cast<int>(size_of(shape) / columns / channels);
    return {rows, columns};
}

void require_axes(const Declaration& input, const Image& image, const ImageAxes& axes, SourceLocation where) {
    const auto extent = [&](int axis) {
        return axis < 0 ? 1 : axis < static_cast<int>(axes.shape.size()) ? axes.shape[axis] : 0;
    };
    const int columns = extent(axes.column);
    if (size_of(axes.shape) == 0 || columns == 0 || extent(axes.channel) != image.channels() ||
        (axes.channel >= 0 && axes.channel == axes.column)) {
        fail("the input '", input.name, "' is given ", image.channels(), " channel(s) for the shape ", axes.shape,
             ", with channels on axis ", axes.channel, " and columns on axis ", axes.column, ". Correct its axes.");
    }
    const int rows = static_cast<int>(size_of(axes.shape) / columns / image.channels());
    require(image.cols() == columns && image.rows() == rows,
            {text("the network's input '", input.name, "' takes an image of ", columns, "x", rows, ", but is given "),
             image.cols(), "x", image.rows(), ". Resize it first."},
            where);
}

FusedInput fused_input(const Declaration& input, const Image& image, const ImageAxes* given, SourceLocation where) {
    if (!image.defined()) fail("the input '", input.name, "' is given no image.");
    if (input.decides_shapes)
        fail("the input '", input.name, "' decides a shape. Call this network outside the Kernel.");
    const auto [rows, columns] = given ? std::pair(0, 0) : size_for(input, image);
    const ImageAxes axes = given ? *given : axes_of_image(input, rows, columns, image.channels());
    require_axes(input, image, axes, where);
    const Type type = image.depth() == DEPTH_16F ? Float(16) : image.element_type();
    require_declared(input, type, axes.shape);
    const auto at = [image, axes, type, where](const Index& index) {
        Expr row = 0;
        for (int axis = 0; axis < static_cast<int>(index.size()); ++axis) {
            if (axis != axes.channel && axis != axes.column && axes.shape[axis] > 1)
                row = row * axes.shape[axis] + index[axis];
        }
        const Pixel pixel = image(axes.column < 0 ? Expr(0) : index[axes.column], row, where);
        return cast(type, Expr(axes.channel < 0 ? pixel : pixel[index[axes.channel]]));
    };
    // All the channels of a pixel come from the same work.
    const int rank = static_cast<int>(axes.shape.size());
    return {type, axes.shape, rank == 4 && axes.column == 3 ? channels_last(rank) : row_major(rank), at};
}

/// A head's elements where the plan expects them.
Buffer<> placed(const Buffer<>& computed, const Plan::Head& head) {
    bool is_in_place = computed.size_in_bytes() == static_cast<size_t>(head.elements) * computed.type().bytes();
    for (int d = 0; d < computed.dimensions(); ++d)
        is_in_place &= computed.extent(d) == 1 || computed.stride(d) == head.dimensions[d].stride;
    const std::vector<int> length{static_cast<int>(head.elements)};
    if (is_in_place) return {computed.type(), computed.data(), length};
    const Buffer<> memory = Buffer<>::allocate(computed.type(), length, {}, Buffer<>::Fill::Nothing, {});
    Buffer<>(computed.type(), memory.data(), head.dimensions).copy_from(computed);
    return memory;
}

/// Element i of its Tuple is output i, flat.
Func rest_of(const std::shared_ptr<const Plan>& plan, SourceLocation where) {
    std::vector<ExternalInput> heads;
    for (const Plan::Head& head : plan->heads()) {
        Region whole;
        for (const RawDimension& dimension : head.dimensions) whole.emplace_back(0, dimension.extent);
        heads.push_back({head.func, whole});
    }
    std::vector<Type> types;
    for (const auto& output : plan->outputs()) types.push_back(output.first);
    const auto run = [plan](const std::vector<Buffer<>>& computed, const std::vector<Buffer<>>& flat) {
        std::vector<Buffer<>> inputs;
        for (size_t i = 0; i < computed.size(); ++i) inputs.push_back(placed(computed[i], plan->heads()[i]));
        const std::vector<Buffer<>> outputs = plan->run(inputs);
        for (size_t i = 0; i < outputs.size(); ++i) {
            const std::vector<int> length{static_cast<int>(outputs[i].number_of_elements())};
            Buffer<>(flat[i]).copy_from(Buffer<>(outputs[i].type(), outputs[i].data(), length));
        }
    };
    Func rest("network");
    rest.define_external(types, {Var("i")}, heads, run, where);
    return rest.compute_root();
}

Image image_of(const Func& rest, int place, const Shape& shape, SourceLocation where) {
    const int columns = shape.empty() ? 1 : shape.back();
    const auto pixel = [&](const Expr& x, const Expr& y) -> Pixel {
        const FuncRef all = rest(y * columns + x);
        const Expr element = rest.outputs() == 1 ? Expr(all) : Expr(all[place]);
        if (element.type() == Float(16)) return saturate_cast(DEPTH_16F, Pixel(cast<float>(element)));
        return element.type().is_bfloat() ? cast<float>(element) : element;
    };
    return per_pixel({columns, static_cast<int>(size_of(shape) / columns)}, pixel, where);
}

}  // namespace

std::vector<Image> Net::run(const std::vector<Image>& images, const std::vector<ImageAxes>& axes,
                            SourceLocation where) const {
    NetState& net = state(where);
    try {
        require_count(net.inputs, images.size());
        std::vector<FusedInput> inputs;
        for (size_t i = 0; i < images.size(); ++i)
            inputs.push_back(fused_input(net.inputs[i], images[i], i < axes.size() ? &axes[i] : nullptr, where));
        const std::shared_ptr<const Plan> plan = net.fused_plan(inputs, settings_);
        const Func rest = rest_of(plan, where);
        std::vector<Image> results;
        for (const auto& output : plan->outputs()) {
            const int place = static_cast<int>(results.size());
            if (size_of(output.second) == 0)
                fail("the output '", net.outputs[place].name, "' is empty, which no Image is.");
            results.push_back(image_of(rest, place, output.second, where));
        }
        return results;
    } catch (const Error&) {
        rethrow_in(net.name, where);
    }
}

}  // namespace mh::dnn
