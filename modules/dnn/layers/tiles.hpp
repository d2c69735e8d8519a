// The schedule that convolutions and matrix products share: a tile of sums stays in registers, with vectors along its
// channels. Each step multiplies vectors of weights by one broadcast input for each of the tile's points.
#pragma once

#include "layer.hpp"

namespace mh::dnn {

/// What a core keeps near it, in bytes: about half of a second-level cache.
constexpr int64_t kNearBytes = 400 << 10;

struct Tile {
    int channels = 1, columns = 1, rows = 1;
    /// For one step of all the tiles.
    double cycles = 0;
};

/// The fastest for an output of these extents. With `must_divide`, its channels divide theirs.
Tile choose_tile(int channels, bool must_divide, int width, int height);

/// The Vars of a tile's inner loops.
struct TileVars {
    Var channel{"ci"}, column{"xi"}, row{"yi"};
};

/// Splits the first three dimensions of `consumer`, as far as it has them, into tiles. Their outer loops keep the
/// names.
void split_into_tiles(Func& consumer, const Tile& tile);
/// Computes `sums`, which has one update and the dimensions of `consumer`, for each tile at that one's loop `at`.
void keep_in_registers(Func& sums, const Func& consumer, const Var& at);

/// Cuts a layer's loop into strips for threads and caches, and gives those that it nests their places.
/// `loop` has `extent` steps, each of which touches so many bytes. It gives the loop over the strips.
Var split_into_strips(Layer& layer, const Var& loop, int extent, int64_t bytes_each, bool is_shared);

/// A sum of products at each point of a layer.
struct Product {
    Tile tile;
    /// The lengths of the sum's loops, the fastest first.
    Shape steps;
    /// What it starts from, and gives the sum so far with the products of one step added.
    Expr initial;
    std::function<Expr(Expr sum, const Index& step)> add;
    /// The bytes of the weights and of the input.
    int64_t weight_bytes = 0, input_bytes = 0;
    /// Whether the third dimension shares the weights, as the second does.
    bool has_rows = true;
};

/// Makes it the layer's anchor, and gives its value.
Expr define_product(Layer& layer, const Product& product);

}  // namespace mh::dnn
