// Convolution in which each channel reads only one of the input's.
#include "layers/convolution.hpp"
#include "layers/operands.hpp"
#include "layers/tiles.hpp"
#include "minihalide/operators.hpp"
#include "planner.hpp"

namespace mh::dnn {
namespace {

// The largest divisor up to `most`, unless that is tiny.
int even_share(int extent, int most) {
    for (int size = most; size > most / 2; --size) {
        if (extent % size == 0) return size;
    }
    return std::min(extent, most);
}

// Neighbours in a row share their loads. One vector of channels goes through a whole strip, with its weights in
// registers and its last rows in the nearest cache.
void schedule_depthwise(Layer& layer, int64_t input_bytes) {
    if (machine().is_device) return;
    const std::vector<Var> loops = layer.output.args();
    const TileVars inner;
    const int width = layer.shape[layer.order[1]], height = layer.shape[layer.order[2]];
    layer.output.split(loops[1], loops[1], inner.column, even_share(width, 7)).unroll(inner.column);
    layer.output.split(loops[0], loops[0], inner.channel, machine().lanes).vectorize(inner.channel);
    split_into_strips(layer, loops[2], height, 2 * input_bytes / layer.shape[0] / height,
                      layer.shares(layer.operations / 16));
    layer.output.reorder(inner.channel, inner.column, loops[1], loops[2], loops[0]);
}

// Whether each window holds the row that is nearest to any of its rows in the padding.
bool holds_nearest(const Window& window) {
    return window.dilation == 1 && window.before < window.size && window.overhang() < window.size;
}

}  // namespace

Tensor convolve_depthwise(const Convolution& convolution) {
    const Shape shape = convolution.shape();
    const int rank = static_cast<int>(shape.size()), multiplier = shape[1] / convolution.groups;
    // Sums of so few bytes are exact in floats, which need no shuffles.
    const bool is_integer = !convolution.input.type().is_float();
    const Type type = !is_integer ? convolution.input.type() : convolution.taps() <= 256 ? Float(32) : Float(64);
    Tensor input = convolution.input, weights = convolution.weights;
    if (!convolution.nests_input) input = stored(input, channels_last(rank));
    if (is_integer) {
        input = centered(input, convolution.zero, type);
        weights = centered(weights, convolution.weight_zero, type);
    }
    Order by_taps = row_major(rank);
    std::rotate(by_taps.begin(), by_taps.end() - 1, by_taps.end());
    weights = Planner::current().packed(convolution.key, formula(type, weights.shape(), by_taps, {weights}, weights));

    const auto define = [=](Layer& layer, const Index& index) {
        Layer* producer = convolution.nests_input ? &layer.nest(input, "expanded") : nullptr;
        Region region;
        for (int axis = rank; axis-- > 2;) region.emplace_back(0, weights.extent(axis));
        const RDom r(region, "r");
        Index source{index[0], index[1] / multiplier}, tap{index[1], 0};
        for (int axis = 2; axis < rank; ++axis) {
            const Window& window = convolution.windows[axis - 2];
            tap.push_back(r[rank - 1 - axis]);
            source.push_back(index[axis] * window.stride + tap[axis] * window.dilation - window.before);
        }
        const auto read = [&](const Index& inside) { return producer ? (*producer)(inside) : input(inside); };
        Func sums("sums");
        sums(index) = convolution.bias.defined() ? cast(type, convolution.bias({index[1]})) : make_zero(type);
        // A row has fewer weights than inputs, so it is they that are zero outside.
        Expr weight = weights(tap);
        for (int axis = 2; axis < rank - 1 && holds_nearest(convolution.windows[axis - 2]); ++axis) {
            weight = select(source[axis] >= 0 && source[axis] < input.extent(axis), weight, make_zero(type));
            source[axis] = clamp(source[axis], 0, input.extent(axis) - 1);
        }
        sums(index) += padded(read, input.shape(), source, make_zero(type)) * weight;
        if (producer) producer->slides = true;
        layer.kind = producer ? producer->kind + ", depthwise" : "depthwise";
        layer.operations += convolution.operations();
        layer.schedule = [&layer, bytes = input.size() * type.bytes()] { schedule_depthwise(layer, bytes); };
        return Expr(sums(index));
    };
    return anchored(type, shape, channels_last(rank), {weights, convolution.bias}, define);
}

}  // namespace mh::dnn
