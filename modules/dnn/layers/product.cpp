#include "layers/product.hpp"

#include "fail.hpp"
#include "layers/operands.hpp"
#include "layers/panels.hpp"
#include "layers/tiles.hpp"
#include "minihalide/operators.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {
namespace {

// Rows of `a` against panels of `b`. Both have at least two axes, and are not empty.
Tensor multiply_matrices(const Operands& operands, const Shape& shape, const std::string& key) {
    const Tensor b = operands.weights;
    const int rank = static_cast<int>(shape.size()), run = operands.run, own = b.extent(-2), channels = b.extent(-1);
    const int depth = (own + run - 1) / run * run, batch_axes = b.rank() - 2;
    Tensor a = operands.input;
    if (depth != own) {
        Shape wider = a.shape();
        wider.back() = depth;
        a = formula(a.type(), wider, {}, {a},
                    [a, own](Index index) { return index.back() = min(index.back(), own - 1), a(index); });
    }
    a = run > 1 ? stored(a, row_major(a.rank())) : stored(a);
    const bool has_rows = rank > 2 && (b.rank() == 2 || b.extent(-3) == 1);
    const Tile tile = choose_tile(channels, false, shape[rank - 2], has_rows ? shape[rank - 3] : 1);

    std::vector<int> axes{b.rank() - 1};
    for (int axis = 0; axis + 1 < b.rank(); ++axis) axes.push_back(axis);
    const Panels panels(b, axes, tile.channels, run, key);
    const Tensor start = operands.zero == 0 ? Tensor() : panels.correction(operands.zero);

    const auto define = [=](Layer& layer, const Index& index) {
        const auto add = [&](Expr sum, const Index& r) {
            Index row = index, step(index.end() - 2 - batch_axes, index.end() - 1);
            for (int i = 0; i < run; ++i) {
                row.back() = step.back() = r[0] * run + i;
                sum += cast(operands.type, a.broadcast(row)) * cast(operands.type, panels(index.back(), step));
            }
            return sum;
        };
        layer.kind = "product";
        layer.operations += 2 * size_of(shape) * own;
        return define_product(layer, {tile,
                                      {depth / run},
                                      start.defined() ? start({index.back()}) : make_zero(operands.type),
                                      add,
                                      int64_t{depth} * channels * b.type().bytes(),
                                      a.size() * a.type().bytes(),
                                      has_rows});
    };
    return anchored(operands.type, shape, {}, {a, panels.tensor()}, define);
}

}  // namespace

Tensor multiply(Tensor a, Tensor b, const std::string& key, const Tensor& a_zero, const Tensor& b_zero) {
    if (a.rank() == 0 || b.rank() == 0 || a.extent(-1) != b.extent(b.rank() == 1 ? 0 : -2))
        fail("matrices of the shapes ", a.shape(), " and ", b.shape(), " cannot be multiplied");
    const bool is_row = a.rank() == 1, is_column = b.rank() == 1;
    if (is_row) a = reshaped(a, {1, a.extent(0)});
    if (is_column) b = reshaped(b, {b.extent(0), 1});
    Shape shape = broadcast_shape({a.shape().begin(), a.shape().end() - 2}, {b.shape().begin(), b.shape().end() - 2}),
          result = shape;
    shape.insert(shape.end(), {a.extent(-2), b.extent(-1)});
    if (!is_row) result.push_back(a.extent(-2));
    if (!is_column) result.push_back(b.extent(-1));
    const Type type = a.type().bits() > 8 ? a.type() : Int(32);
    if (a.size() == 0 || b.size() == 0)
        return formula(type, result, {}, {}, [type](const Index&) { return make_zero(type); });
    return reshaped(multiply_matrices({a, a_zero, b, b_zero, b.rank() == 2}, shape, key), result);
}

}  // namespace mh::dnn
