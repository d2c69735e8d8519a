#include "layers/panels.hpp"

#include <cstring>

#include "fail.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/reductions.hpp"
#include "planner.hpp"

namespace mh::dnn {
namespace {

// Puts the packed weights where the initializer was, and makes that a formula of them.
Tensor pack_in_place(const Tensor& packed, const Tensor& weights, const std::vector<int>& axes, int block) {
    const std::shared_ptr<Storage> storage = weights.view()->storage;
    const std::vector<int64_t> strides = dense_strides(packed.shape(), packed.order());
    const View scratch{Planner::current().scratch(packed.type(), packed.size()), 0, strides};
    Planner::current().add_layer(packed, packed.order(), scratch);

    Rearrangement layout{storage, axes[0], block, std::vector<int64_t>(axes.size(), 1)};
    for (size_t i = 1; i < axes.size(); ++i) layout.strides[axes[i]] = strides[i];
    const Value& value = *weights.node().expendable;
    value.rearrangement = std::make_shared<Rearrangement>(layout);
    std::memcpy(storage->contents.data(), scratch.storage->contents.data(), packed.size() * packed.type().bytes());
    weights.node() = initializer(value).node();
    return tensor_at({storage, 0, strides}, packed.shape());
}

}  // namespace

Tensor initializer(const Value& value) {
    const Data& data = value.data.value();
    if (!value.rearrangement) return constant(data);
    const Rearrangement layout = *value.rearrangement;
    const Tensor all = tensor_at({layout.storage, 0, {1}}, {static_cast<int>(layout.storage->elements)});
    const int block_size = all.extent(0) / data.shape[layout.axis] * layout.block;
    Planner::current().note(text("rearranged", layout.axis, " ", layout.block, layout.strides));
    return formula(data.type, data.shape, {}, {all}, [=](Index index) {
        Expr offset = index[layout.axis] / layout.block * block_size;
        index[layout.axis] = index[layout.axis] % layout.block;
        for (size_t axis = 0; axis < index.size(); ++axis)
            offset += index[axis] * static_cast<int>(layout.strides[axis]);
        return all({offset});
    });
}

Panels::Panels(const Tensor& weights, const std::vector<int>& axes, int block, int run, const std::string& key)
    : channels_(weights.extent(axes[0])), block_(block), run_(run) {
    const int depth = weights.extent(axes.back());
    Shape shape;
    for (const int axis : axes) shape.push_back(weights.extent(axis));
    shape[0] = (channels_ + block - 1) / block;
    shape.back() = (depth + run - 1) / run;
    shape.insert(shape.end(), {block, run});
    const Tensor packed = formula(weights.type(), shape, {}, {weights}, [=, channels = channels_](const Index& index) {
        const Expr step = index[axes.size() - 1] * run + index.back();
        Index source(axes.size());
        for (size_t i = 1; i < axes.size(); ++i) source[axes[i]] = index[i];
        source[axes[0]] = min(index[0] * block + index[axes.size()], channels - 1);
        source[axes.back()] = min(step, depth - 1);
        return depth % run == 0 ? weights(source) : select(step < depth, weights(source), make_zero(weights.type()));
    });
    const bool fits = weights.node().expendable && weights.view() && run == 1 && packed.size() == weights.size();
    packed_ = Planner::current().packed(
        key, packed, [&] { return fits ? pack_in_place(packed, weights, axes, block) : stored(packed); });
}

Expr Panels::operator()(const Expr& channel, const Index& step) const {
    Index index{channel / block_};
    index.insert(index.end(), step.begin(), step.end() - 1);
    index.insert(index.end(),
                 {step.back() / run_, packed_.extent(0) == 1 ? channel : channel % block_, step.back() % run_});
    return packed_(index);
}

Tensor Panels::correction(int zero) const {
    const int steps = static_cast<int>(packed_.size() / packed_.extent(0) / block_ / run_);
    const Tensor flat = reshaped(packed_, {packed_.extent(0), steps, block_, run_});
    const Tensor sums = formula(Int(32), {flat.extent(0), block_}, {}, {flat}, [=, run = run_](const Index& index) {
        const RDom r(0, run, 0, steps);
        return sum(r, cast<int>(flat({index[0], r.y, index[1], r.x})) + 0 * r.x) * -zero;
    });
    return strided(sums, {channels_}, stored(sums).view()->offset, {1});
}

}  // namespace mh::dnn
