// Convolution as a sum over its taps and the channels of a group.
#include "layers/convolution.hpp"
#include "layers/operands.hpp"
#include "layers/panels.hpp"
#include "layers/tiles.hpp"
#include "minihalide/operators.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {
namespace {

constexpr int kMostPacked = 8;

// The input with its padding, and with each group's channels rounded up to `depth`.
Tensor staged_input(const Convolution& convolution, const Operands& operands, int depth) {
    const Tensor& input = operands.input;
    const int own = convolution.weights.extent(1);
    Shape shape{input.extent(0), convolution.groups * depth};
    for (const Window& window : convolution.windows)
        shape.push_back(window.before + window.input + std::max(window.overhang(), 0));
    const bool is_packed = depth <= kMostPacked && convolution.taps() > 1 && convolution.groups == 1;
    // Bytes are multiplied in runs, which must lie together.
    const bool is_ready = input.view() && !is_packed && (operands.run == 1 || input.view()->strides[1] == 1);
    if (shape == input.shape() && (is_ready || convolution.nests_input)) return input;
    const auto at = [=, windows = convolution.windows, groups = convolution.groups](Index index) {
        // The weights of the added channels are zero.
        if (depth != own)
            index[1] = groups == 1 ? min(index[1], own - 1) : index[1] / depth * own + min(index[1] % depth, own - 1);
        for (size_t d = 0; d < windows.size(); ++d) index[d + 2] = index[d + 2] - windows[d].before;
        return padded(input, input.shape(), index, make_const(input.type(), operands.zero));
    };
    return formula(input.type(), shape, channels_last(input.rank()), {input}, at);
}

}  // namespace

Tensor convolve_directly(const Convolution& given) {
    Convolution convolution = given;
    const Shape shape = convolution.shape();
    const int rank = static_cast<int>(shape.size()), channels = shape[1], groups = convolution.groups;
    const Operands operands(convolution.input, convolution.zero, convolution.weights, convolution.weight_zero);
    const int run = operands.run, own = convolution.weights.extent(1), depth = (own + run - 1) / run * run;
    convolution.nests_input &= depth == own;
    const Tensor input = staged_input(convolution, operands, depth);
    const Order order = channels_last(rank);
    const Tile tile = choose_tile(channels / groups, groups > 1, shape[order[1]], shape[order[2]]);

    Shape steps(convolution.weights.shape().begin() + 2, convolution.weights.shape().end());
    steps.push_back(depth / run);
    const Tensor weights = operands.weights;
    std::vector<int> axes{0};
    for (int axis = 2; axis <= rank; ++axis) axes.push_back(axis < rank ? axis : 1);
    const Panels panels(weights, axes, tile.channels, run, convolution.key);
    const Tensor bias = operands.zero == 0 ? convolution.bias : panels.correction(operands.zero);

    const auto define = [=](Layer& layer, const Index& index) {
        const Layer* staged = input.view() ? nullptr : &layer.nest(input, "padded");
        // A few channels are packed, so they and the taps of a row follow each other in memory, and are one loop.
        const bool joins = staged && groups == 1 && depth <= kMostPacked && convolution.windows.back().dilation == 1;
        Shape lengths(steps.rbegin(), steps.rend());
        if (joins) lengths[0] *= std::exchange(lengths[1], 1);
        const Expr group = groups == 1 ? Expr(0) : index[1] / tile.channels / (channels / groups / tile.channels);
        const auto add = [&](Expr sum, Index r) {
            if (joins) std::tie(r[0], r[1]) = std::pair(r[0] % steps.back(), r[0] / steps.back());
            Index source{index[0], {}}, step(r.rbegin(), r.rend());
            for (int d = 0; d < rank - 2; ++d)
                source.push_back(index[d + 2] * convolution.windows[d].stride +
                                 step[d] * convolution.windows[d].dilation);
            for (int i = 0; i < run; ++i) {
                step.back() = r[0] * run + i;
                source[1] = group * depth + step.back();
                sum += cast(operands.type, staged ? (*staged)(source) : input(source)) *
                       cast(operands.type, panels(index[1], step));
            }
            return sum;
        };
        layer.kind = staged && staged->operations > 0 ? staged->kind + ", direct" : "direct";
        layer.operations += convolution.operations();
        return define_product(layer, {tile, lengths, bias.defined() ? bias({index[1]}) : make_zero(operands.type), add,
                                      panels.tensor().size() * weights.type().bytes(),
                                      input.size() * (convolution.nests_input ? 8 : input.type().bytes())});
    };
    return anchored(operands.type, shape, order, {panels.tensor(), bias}, define);
}

}  // namespace mh::dnn
