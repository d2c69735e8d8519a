#include "separable.hpp"

#include <algorithm>

#include "layer.hpp"

namespace mh::dnn {
namespace {

/// The results of a pass, and its axis.
using Rows = std::vector<std::pair<Func, int>>;

Formula kept(const Formula& value, const Layer& layer, const Index& own, const Func& func) {
    const auto in_order = [order = layer.order](const Index& index) {
        Index coordinates;
        for (const int axis : order) coordinates.push_back(index[axis]);
        return coordinates;
    };
    func(in_order(own)) = value(own);
    return [=](const Index& index) -> Expr { return func(in_order(index)); };
}

void schedule_rows(Layer& layer, const Rows& rows, const Shape& input, int64_t work) {
    const int inner = innermost_of(layer.order, layer.shape);
    const int shared = innermost_of({layer.order.rbegin(), layer.order.rend()}, layer.shape);
    for (auto [func, axis] : rows) {
        // A loop of its own, since threads split the other one.
        const Var row(text("row", axis));
        layer.output.split(layer.axes[axis], layer.axes[axis], row, 1);
        const int along = innermost_of(layer.order, input);
        func.compute_at(layer.output, row);
        if (along >= 0) func.vectorize(layer.axes[along], machine().lanes * 4 / func.type().bytes());
    }
    if (inner < 0) return;
    const bool has_rows_inside = std::any_of(rows.begin(), rows.end(), [&](auto& row) { return row.second == inner; });
    if (!has_rows_inside) layer.output.vectorize(layer.axes[inner], machine().lanes * 4 / layer.output.type().bytes());
    if (shared != inner) layer.parallelize(layer.axes[shared], layer.shape[shared], work);
}

}  // namespace

Tensor filtered(const Tensor& input, const Shape& shape, const Separable& filter) {
    if (size_of(shape) == 0) return constant({input.type(), shape, nullptr});
    Tensors inputs = filter.tables;
    inputs.push_back(input);
    return anchored(input.type(), shape, input.order(), inputs, [=](Layer& layer, const Index& index) {
        Formula value = [&](const Index& at) { return filter.start(input(at)); };
        Rows rows;
        int64_t taps = 0;
        size_t left = filter.passes.size();
        // The outermost axis goes first, so that a row of its results serves a row of the output.
        for (auto axis = layer.order.rbegin(); axis != layer.order.rend(); ++axis) {
            for (const Pass& pass : filter.passes) {
                if (pass.axis != *axis) continue;
                value = [&pass, before = value](const Index& at) {
                    return pass.at(at[pass.axis], [&](const Expr& i) { return before(with(at, pass.axis, i)); });
                };
                taps += pass.taps;
                if (--left == 0 || !filter.keeps_rows) continue;
                rows.emplace_back(Func(text("along_axis_", pass.axis)), pass.axis);
                value = kept(value, layer, index, rows.back().first);
            }
        }
        layer.kind = filter.kind;
        if (machine().is_device) {
            layer.schedule = [=, &layer] {
                for (const auto& row : rows) launch_by_element(row.first);
                launch_by_element(layer.output);
            };
        } else if (!rows.empty()) {
            layer.schedule = [=, &layer] { schedule_rows(layer, rows, input.shape(), size_of(shape) * taps); };
        }
        return cast(input.type(), filter.finish(value(index), index));
    });
}

}  // namespace mh::dnn
