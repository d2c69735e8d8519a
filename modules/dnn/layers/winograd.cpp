// Winograd's method for 3x3 convolutions. A tile of m x m results takes (m + 2)^2 products for each pair of channels,
// in place of 9 m^2, between transforms that only add and scale. The points are 0, 1, -1 and infinity, and 2 and -2.
#include "layers/convolution.hpp"
#include "layers/tiles.hpp"
#include "minihalide/operators.hpp"
#include "planner.hpp"

namespace mh::dnn {
namespace {

using Values = std::vector<Expr>;

Values transform_input(const Values& d) {
    if (d.size() == 4) return {d[0] - d[2], d[1] + d[2], d[2] - d[1], d[1] - d[3]};
    const Expr even = d[4] - 4.0F * d[2], odd = d[3] - 4.0F * d[1], far_even = d[4] - d[2], far_odd = d[3] - d[1];
    return {
        far_even + 4.0F * (d[0] - d[2]), even + odd, even - odd, far_even + 2.0F * far_odd, far_even - 2.0F * far_odd,
        (d[5] - d[3]) - 4.0F * far_odd};
}

Values transform_weights(const Values& g, int size) {
    const Expr ends = g[0] + g[2];
    if (size == 2) return {g[0], (ends + g[1]) * 0.5F, (ends - g[1]) * 0.5F, g[2]};
    const Expr far = g[0] + 4.0F * g[2];
    return {g[0] * 0.25F,
            (ends + g[1]) * (-1.0F / 6),
            (ends - g[1]) * (-1.0F / 6),
            (far + 2.0F * g[1]) * (1.0F / 24),
            (far - 2.0F * g[1]) * (1.0F / 24),
            g[2]};
}

Values transform_output(const Values& m) {
    const Expr sum = m[1] + m[2], difference = m[1] - m[2];
    if (m.size() == 4) return {m[0] + sum, difference - m[3]};
    const Expr far_sum = m[3] + m[4], far_difference = m[3] - m[4];
    return {m[0] + sum + far_sum, difference + 2.0F * far_difference, sum + 4.0F * far_sum,
            difference + 8.0F * far_difference + m[5]};
}

// The element (i, j) of a square of this side, transformed along both axes. Unrolling i and j folds the choices away.
Expr transformed(const std::function<Values(const Values&)>& transform, int side, const Expr& i, const Expr& j,
                 const std::function<Expr(int, int)>& at) {
    Values columns;
    for (int x = 0; x < side; ++x) {
        Values column;
        for (int y = 0; y < side; ++y) column.push_back(at(x, y));
        columns.push_back(mux(j, transform(column)));
    }
    return mux(i, transform(columns));
}

int pieces(int whole, int size) { return (whole + size - 1) / size; }

Tile tile_for(const Convolution& convolution, int size) {
    return choose_tile(convolution.weights.extent(0), false, pieces(convolution.windows[1].output, size),
                       pieces(convolution.windows[0].output, size));
}

// [block, j, i, input channel, channel of the block].
Tensor transformed_weights(const Convolution& convolution, int size, int block) {
    const Tensor weights = convolution.weights;
    const int channels = weights.extent(0);
    const auto define = [=](Layer& layer, const Index& index) {
        const Expr channel = min(index[0] * block + index[4], channels - 1);
        layer.schedule = [&layer] {
            const std::vector<Var>& axes = layer.axes;
            layer.output.reorder(axes[2], axes[1], axes[4], axes[3])
                .unroll(axes[2])
                .unroll(axes[1])
                .vectorize(axes[4], machine().lanes);
            layer.parallelize(axes[0], layer.shape[0], size_of(layer.shape));
        };
        return transformed([size](const Values& g) { return transform_weights(g, size); }, 3, index[2], index[1],
                           [&](int x, int y) {
                               return weights({channel, index[3], y, x});
                           });
    };
    const Shape shape{pieces(channels, block), size + 2, size + 2, weights.extent(1), block};
    return Planner::current().packed(convolution.key.empty() ? "" : convolution.key + " by Winograd",
                                     anchored(Float(32), shape, {}, {weights}, define));
}

// Each is over channels, the columns and rows of the tiles, a tile's own columns and rows, and the batch.
struct Stages {
    Var c{"c"}, x{"x"}, y{"y"}, i{"i"}, j{"j"}, block{"block"}, n{"n"};
    Func inputs{"transformed"}, sums{"sums"}, products{"products"}, results{"results"};
};

void schedule_winograd(Layer& layer, Stages s, const Tile& tile, int size, int depth) {
    const std::vector<Var> loops = layer.output.args();
    const int lanes = machine().lanes, side = size + 2, threads = machine().threads;
    const int columns = pieces(layer.shape[3], size), rows = pieces(layer.shape[2], size),
              blocks = pieces(layer.shape[1], tile.channels);
    // A strip's transformed input stays near the core, unless the weights are so large that reading them again is
    // worse.
    const int64_t row_bytes = int64_t{4} * side * side * columns * depth,
                  weight_bytes = int64_t{4} * side * side * depth * layer.shape[1];
    const bool shares = layer.shares(layer.operations / 128);
    int strip_rows = static_cast<int>(std::clamp<int64_t>(std::max(kNearBytes, weight_bytes) / 2 / row_bytes, 1, rows));
    if (shares && blocks < threads) strip_rows = std::min(strip_rows, pieces(rows, threads));
    strip_rows = std::min(pieces(pieces(rows, pieces(rows, strip_rows)), tile.rows) * tile.rows, rows);
    const int strips = pieces(rows, strip_rows);
    const bool shares_strips =
        shares && strips >= threads && (strips % threads == 0 || strips > 3 * threads || blocks < threads);

    const TileVars inner;
    const Var strip("strip");
    layer.output.split(loops[0], loops[0], inner.channel, tile.channels)
        .split(loops[2], loops[2], inner.row, size)
        .split(loops[2], strip, loops[2], strip_rows)
        .reorder(inner.channel, loops[1], inner.row, loops[2], loops[0], strip)
        .vectorize(inner.channel);
    if (shares) layer.output.parallel(shares_strips ? strip : loops[0]);

    s.inputs.compute_at(layer.output, strip)
        .bound(s.c, 0, depth)
        .bound(s.x, 0, columns)
        .bound(s.i, 0, side)
        .bound(s.j, 0, side);
    s.inputs.reorder_storage(s.c, s.i, s.j, s.x, s.y)
        .reorder(s.i, s.j, s.c, s.x, s.y)
        .unroll(s.i)
        .unroll(s.j)
        .vectorize(s.c, lanes);
    if (shares && !shares_strips) s.inputs.parallel(s.y);

    s.products.compute_at(layer.output, loops[0])
        .bound(s.c, 0, tile.channels)
        .bound(s.x, 0, columns)
        .bound(s.i, 0, side)
        .bound(s.j, 0, side);
    if (strips == 1) s.products.bound(s.y, 0, rows);
    s.products.reorder_storage(s.c, s.i, s.j, s.x, s.y);
    split_into_tiles(s.products, tile);
    keep_in_registers(s.sums, s.products, s.c);

    s.results.compute_at(layer.output, loops[2])
        .bound(s.c, 0, tile.channels)
        .bound(s.x, 0, columns)
        .bound(s.i, 0, size)
        .bound(s.j, 0, size);
    s.results.reorder_storage(s.c, s.i, s.x, s.j, s.y)
        .reorder(s.i, s.j, s.c, s.x, s.y)
        .unroll(s.i)
        .unroll(s.j)
        .vectorize(s.c, lanes);
}

}  // namespace

int winograd_tile(const Convolution& convolution) {
    const auto fits = [](const Window& window) {
        return window.size == 3 && window.stride == 1 && window.dilation == 1;
    };
    const std::vector<Window>& windows = convolution.windows;
    if (machine().is_device || convolution.input.type() != Float(32) || convolution.groups != 1 ||
        windows.size() != 2 || !fits(windows[0]) || !fits(windows[1]) || !convolution.weights.is_constant())
        return 0;
    // In cycles. Weights come from memory, and each point of a transform takes a few vector operations.
    constexpr double kBytesPerCycle = 8, kCyclesPerPoint = 2.5;
    const int channels = convolution.weights.extent(0), depth = convolution.weights.extent(1), lanes = machine().lanes;
    double least = 9.0 * depth * choose_tile(channels, false, windows[1].output, windows[0].output).cycles;
    int best = 0;
    for (const int size : {2, 4}) {
        const double points = (size + 2) * (size + 2),
                     tiles = pieces(windows[0].output, size) * pieces(windows[1].output, size);
        const double products = points * depth * tile_for(convolution, size).cycles,
                     reads = 4 * points * depth * channels / kBytesPerCycle;
        const double cycles = std::max(products, reads) +
                              kCyclesPerPoint * points * tiles * (pieces(channels, lanes) + pieces(depth, lanes));
        if (cycles < least && 2 * points * depth * channels < kMostElements)
            std::tie(least, best) = std::pair(cycles, size);
    }
    return best;
}

Tensor convolve_by_winograd(const Convolution& convolution, int size) {
    const Tensor input = stored(convolution.input, channels_last(4));
    const Tile tile = tile_for(convolution, size);
    const Tensor weights = transformed_weights(convolution, size, tile.channels);
    const int depth = input.extent(1), top = convolution.windows[0].before, left = convolution.windows[1].before;
    const auto define = [=](Layer& layer, const Index& index) {
        Stages s;
        s.inputs(s.c, s.x, s.y, s.i, s.j, s.n) = transformed(transform_input, size + 2, s.i, s.j, [&](int x, int y) {
            return padded(input, input.shape(), {s.n, s.c, s.y * size + (y - top), s.x * size + (x - left)}, 0.0F);
        });
        const std::vector<Var> point{s.c, s.x, s.y, s.i, s.j, s.block, s.n};
        const RDom r(0, depth, "r");
        s.sums(point) = 0.0F;
        s.sums(point) += s.inputs(r, s.x, s.y, s.i, s.j, s.n) * weights({s.block, s.j, s.i, r, s.c});
        s.products(point) = s.sums(point);
        s.results(point) = transformed(transform_output, size + 2, s.i, s.j, [&](int x, int y) {
            return Expr(s.products(s.c, s.x, s.y, x, y, s.block, s.n));
        });
        layer.kind = text("Winograd ", size, "x", size);
        layer.operations += convolution.operations();
        layer.schedule = [=, &layer] { schedule_winograd(layer, s, tile, size, depth); };
        const Expr result = s.results(index[1] % tile.channels, index[3] / size, index[2] / size, index[3] % size,
                                      index[2] % size, index[1] / tile.channels, index[0]);
        return convolution.bias.defined() ? result + convolution.bias({index[1]}) : result;
    };
    return anchored(Float(32), convolution.shape(), channels_last(4), {input, weights, convolution.bias}, define);
}

}  // namespace mh::dnn
