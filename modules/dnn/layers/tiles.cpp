#include "layers/tiles.hpp"

#include <algorithm>

#include "minihalide/operators.hpp"
#include "minihalide/rdom.hpp"

namespace mh::dnn {
namespace {

constexpr int kMostVectors = 8;
constexpr int kWarp = 32, kLeastSlices = 4, kMostSlices = 16, kEnoughDeviceThreads = 400000;

int pieces(int whole, int size) { return (whole + size - 1) / size; }

// A core starts two products and two loads in a cycle, and a sum waits four cycles for the one before it.
double cycles_of(int vectors, int points) {
    const double products = vectors * points / 2.0, loads = (vectors + points) / 2.0;
    // What is left over tips the balance towards fewer loads, above all of weights, and fewer turns of the loop.
    return std::max({products, loads, 4.0}) + 0.12 * vectors + 0.03 * points + 0.3;
}

// A thread takes one channel, so that a warp's weights and results are neighbours, and a few columns that share them.
// That leaves a small layer too few threads, so the warps of a block each take a slice of the sum.
Expr define_on_device(Layer& layer, const Product& product, std::vector<Var> point, Region region) {
    const int channels = std::min(layer.shape[layer.order[0]], kWarp), columns = product.tile.columns,
              length = product.steps[0];
    int slices = 1;
    for (int count = 2; count <= kMostSlices; ++count) {
        const bool is_useful =
            size_of(product.steps) / count >= 16 && size_of(layer.shape) / columns * count <= kEnoughDeviceThreads;
        if (length % count == 0 && (count <= kLeastSlices || is_useful)) slices = count;
    }
    region[0].extent = length / slices;
    const RDom r(region, "r");
    const Var slice("slice");
    Index step{r[0] + slice * (length / slices)};
    for (int d = 1; d < r.dimensions(); ++d) step.emplace_back(r[d]);
    const std::vector<Var> loops = point;
    point.push_back(slice);
    Func sums("sums"), parts("parts");
    sums(point) = make_zero(product.initial.type());
    sums(point) = product.add(sums(point), step);
    parts(point) = sums(point);
    layer.schedule = [=, &layer]() mutable {
        const TileVars inner;
        layer.output.tile(loops[0], loops[1], inner.channel, inner.column, channels, columns)
            .gpu_threads(inner.channel, inner.column);
        for (const Var& loop : loops) layer.output.gpu_blocks(loop);
        parts.compute_at(layer.output, loops[0])
            .reorder(loops[1], loops[0], slice)
            .unroll(loops[1])
            .gpu_threads(loops[0], slice);
        for (Layer& input : layer.nested) input.output.compute_root();
    };
    Expr total = product.initial;
    Index at(point.begin(), point.end());
    for (int i = 0; i < slices; ++i) at.back() = i, total += parts(at);
    return total;
}

}  // namespace

Tile choose_tile(int channels, bool must_divide, int width, int height) {
    const Machine& on = machine();
    if (on.is_device) return {channels, pieces(width, pieces(width, 8)), 1};
    Tile best{1, 1, 1, 1e300};
    for (int block = 1; block <= std::min(channels, kMostVectors * on.lanes); ++block) {
        if (must_divide ? channels % block != 0 : block % on.lanes != 0 && block != channels) continue;
        const int vectors = pieces(block, on.lanes), most = (on.registers - 1) / vectors - 1;
        for (int rows = 1; rows <= std::min(height, most); ++rows) {
            for (int columns = 1; columns <= std::min(width, most / rows); ++columns) {
                // A short last block has masks, and a second copy of the code.
                const double blocks = pieces(channels, block) * (channels % block == 0 ? 1 : 1.03);
                const double cycles = blocks * pieces(width, columns) * pieces(height, rows) *
                                      cycles_of(vectors, rows * columns) * (1 + 1e-3 * rows);
                if (cycles < best.cycles) best = {block, columns, rows, cycles};
            }
        }
    }
    return best;
}

void split_into_tiles(Func& consumer, const Tile& tile) {
    const std::vector<Var> loops = consumer.args();
    const TileVars inner;
    consumer.split(loops[0], loops[0], inner.channel, tile.channels)
        .split(loops[1], loops[1], inner.column, tile.columns);
    if (loops.size() > 2) {
        consumer.split(loops[2], loops[2], inner.row, tile.rows).unroll(inner.row);
        consumer.reorder(inner.channel, inner.column, inner.row, loops[0], loops[1], loops[2]);
    } else {
        consumer.reorder(inner.channel, inner.column, loops[0], loops[1]);
    }
    consumer.vectorize(inner.channel).unroll(inner.column);
}

void keep_in_registers(Func& sums, const Func& consumer, const Var& at) {
    const std::vector<Var> loops = sums.args();
    std::vector<VarOrRVar> order(loops.begin(), loops.end());
    for (const RVar& step : sums.rvars()) order.emplace_back(step);
    sums.compute_at(consumer, at).update().reorder(order);
    for (Stage stage : {Stage(sums), sums.update()}) {
        stage.vectorize(loops[0]);
        for (size_t d = 1; d < std::min<size_t>(loops.size(), 3); ++d) stage.unroll(loops[d]);
    }
}

Var split_into_strips(Layer& layer, const Var& loop, int extent, int64_t bytes_each, bool is_shared) {
    const Var strip("strip"), part("part");
    const int threads = is_shared ? std::min(machine().threads, extent) : 1, each = pieces(extent, threads);
    const int strips =
        pieces(each, static_cast<int>(std::max<int64_t>(kNearBytes / std::max<int64_t>(bytes_each, 1), 1)));
    if (layer.is_outermost) {
        layer.output.split(loop, part, loop, each).split(loop, strip, loop, pieces(each, strips));
        if (threads > 1) layer.output.parallel(part);
        layer.strip = LoopLevel(layer.output, strip);
        layer.strips = LoopLevel(layer.output, part);
    }
    for (Layer& input : layer.nested) {
        std::tie(input.strip, input.strips) = std::pair(layer.strip, layer.strips);
        input.output.compute_at(*layer.strip);
        // Only whole rows slide, and a copy is not worth it.
        const size_t whole = input.order.size() == 4 ? 2 : 1;
        for (size_t d = 0; d < whole; ++d)
            input.output.bound(input.axes[input.order[d]], 0, input.shape[input.order[d]]);
        if (input.slides && (strips > 1 || !layer.is_outermost)) input.output.store_at(*layer.strips);
        input.schedule();
    }
    return strip;
}

namespace {

void schedule_product(Layer& layer, const Product& product, Func sums) {
    const Tile& tile = product.tile;
    Func& output = layer.output;
    const std::vector<Var> loops = output.args();
    const auto extent = [&](size_t d) { return d < loops.size() ? layer.shape[layer.order[d]] : 1; };
    split_into_tiles(output, tile);

    // Strips are of rows, or else of columns; a batch of matrices is left to the threads whole.
    const size_t cut = extent(2) > 1 && product.has_rows ? 2 : 1;
    const int steps = pieces(extent(cut), cut == 2 ? tile.rows : tile.columns),
              blocks = pieces(extent(0), tile.channels);
    int64_t repeats = 1;
    size_t widest = cut;
    for (size_t d = cut + 1; d < loops.size(); ++d) {
        repeats *= extent(d);
        if (extent(d) > 1 && (widest == cut || extent(d) > extent(widest))) widest = d;
    }
    const int threads = machine().threads;
    const auto use = [&](int count) { return 1.0 * count / (pieces(count, threads) * threads); };
    const bool shares = layer.shares(layer.operations / 32),
               shares_batch = shares && widest != cut && use(extent(widest)) > 0.85;
    // Each thread reads all of the operand that is not cut, and nested work is only shared by strips.
    const double bias = !layer.nested.empty() && layer.nested.front().operations > 0 ? 0.7
                        : product.weight_bytes > product.input_bytes                 ? 1.05
                                                                                     : 0.95;
    const bool shares_channels = shares && !shares_batch && use(blocks) * bias > use(steps);
    const bool holds_weights = product.weight_bytes <= kNearBytes && !shares_channels;
    const int64_t bytes_each = product.input_bytes / repeats / steps * (holds_weights ? 2 : 1);
    const Var strip = split_into_strips(layer, loops[cut], steps, shares_channels ? bytes_each / 2 : bytes_each,
                                        shares && !shares_batch && !shares_channels);

    // Weights that stay near the core are read again for each tile, and otherwise the input is, for each block.
    std::vector<VarOrRVar> order(loops.begin() + 1, loops.begin() + static_cast<ptrdiff_t>(cut) + 1);
    order.insert(holds_weights ? order.begin() : order.end(), loops[0]);
    if (layer.is_outermost) order.emplace_back(strip);
    output.reorder(order);
    if (shares_channels) output.parallel(loops[0]);
    if (shares_batch) output.parallel(loops[widest]);
    keep_in_registers(sums, output, loops[holds_weights ? 0 : 1]);
}

}  // namespace

Expr define_product(Layer& layer, const Product& product) {
    std::vector<Var> point;
    for (const int axis : layer.order) point.push_back(layer.axes[axis]);
    Region region;
    for (const int length : product.steps) region.emplace_back(0, length);
    if (machine().is_device) return define_on_device(layer, product, point, region);
    const RDom r(region, "r");
    Index step;
    for (int d = 0; d < r.dimensions(); ++d) step.emplace_back(r[d]);
    Func sums("sums");
    sums(point) = product.initial;
    sums(point) = product.add(sums(point), step);
    layer.schedule = [&layer, product, sums] { schedule_product(layer, product, sums); };
    return sums(point);
}

}  // namespace mh::dnn
