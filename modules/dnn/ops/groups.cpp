#include "groups.hpp"

#include <algorithm>
#include <utility>

namespace mh::dnn {
namespace {

// Vectors that lie across groups are taken this many at a time, if no group is larger than kMostInTile.
constexpr int kTileVectors = 4, kMostInTile = 256;
// Rows are taken several at a time, so that each pass has other work while it waits for one row's result.
constexpr int kTileElements = 4096, kMostRows = 32;
// Larger groups are folded in parts of about this many elements, so that memory is read in order.
constexpr int kPartElements = 64;
constexpr int kWays = 4;
// The neighbouring threads of a device that share a row.
constexpr int kDeviceLanes = 32;

}  // namespace

AxisSet axis_set(const std::vector<int64_t>& axes, int rank) {
    AxisSet set = 0;
    for (const int64_t axis : axes) set |= 1U << axis_of(axis, rank);
    return set;
}

Shape without(Shape shape, AxisSet axes) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
        if ((axes >> axis & 1) != 0) shape[axis] = 1;
    }
    return shape;
}

Tensor joined(const Tensor& tensor, AxisSet axes) {
    const View* view = tensor.view();
    if (view == nullptr || tensor.size() == 0) return tensor;
    Shape shape = tensor.shape();
    int line = -1;
    for (const int axis : tensor.order()) {
        if (shape[axis] == 1 || (axes >> axis & 1) == 0) continue;
        if (line >= 0 && view->strides[axis] == view->strides[line] * shape[line]) {
            shape[line] *= std::exchange(shape[axis], 1);
        } else {
            line = axis;
        }
    }
    return shape == tensor.shape() ? tensor : strided(tensor, shape, view->offset, view->strides);
}

Groups::Groups(Layer& layer, const Tensor& source, AxisSet axes)
    : layer_(layer), source_(source), axes_(axes), lanes_(machine().is_device ? kDeviceLanes : machine().lanes) {
    for (const int axis : source.order()) {
        if (source.extent(axis) == 1) continue;
        (is_folded(axis) ? lines_ : kept_).push_back(axis);
        if (is_folded(axis)) count_ *= source.extent(axis);
    }
    if (!lines_.empty() && (kept_.empty() || lines_[0] == innermost_of(source.order(), source.shape()))) {
        if (source.extent(lines_[0]) < lanes_ && lanes_ > 8) lanes_ = 8;
        is_by_rows_ = source.extent(lines_[0]) >= lanes_;
        if (!is_by_rows_) lanes_ = std::max(lanes_, machine().lanes);
    }
    is_whole_ = kept_.empty() || (!is_by_rows_ && count_ > kMostInTile);
}

// Along `parts_axis`, a folded one, it holds partial results.
Formula Groups::stage(const std::string& name, const Formula& value, AxisSet ignored, int parts_axis) {
    Step step{Func(name), {}, {}};
    std::vector<int> axes;
    Index own(source_.rank(), 0);
    for (const int axis : source_.order()) {
        if (source_.extent(axis) == 1 || ((ignored >> axis & 1) != 0 && axis != parts_axis)) continue;
        axes.push_back(axis);
        own[axis] = layer_.axes[axis];
        step.loops.push_back(layer_.axes[axis]);
    }
    if (!kept_.empty()) step.vector = layer_.axes[kept_[0]];
    if (is_by_rows_ && !axes.empty() && axes[0] == lines_[0]) step.vector = step.loops[0];
    step.func(step.loops) = value(own);
    steps_.push_back(step);
    return [func = step.func, axes](const Index& index) -> Expr {
        Index coordinates;
        for (const int axis : axes) coordinates.push_back(index[axis]);
        return func(coordinates);
    };
}

// Over so many of the innermost lines, of which the first is done already if the vectors lie along it.
Expr Groups::fold_lines(Fold fold, const Formula& term, const Index& index, size_t lines) const {
    if (lines == (is_by_rows_ ? 1 : 0)) return term(index);
    const int axis = lines_[lines - 1];
    const Line line = [&](const Expr& i) { return fold_lines(fold, term, with(index, axis, i), lines - 1); };
    return folded(fold, source_.extent(axis), line, lines == 1 ? kWays : 1);
}

// Each lane folds its own elements of a row. The last vector is moved back to end with the row.
Formula Groups::fold_in_lanes(const std::string& name, Fold fold, const Formula& term) {
    const int axis = lines_[0], length = source_.extent(axis), rest = length % lanes_;
    const Formula row = [&](const Index& index) {
        const Expr& lane = index[axis];
        const Line vector = [&](const Expr& i) { return term(with(index, axis, i * lanes_ + lane)); };
        Expr whole = folded(fold, length / lanes_, vector, kWays);
        if (rest == 0) return whole;
        Expr last = term(with(index, axis, lane + (length - lanes_)));
        if (fold != Fold::Min && fold != Fold::Max) {
            last = select(lane >= lanes_ - rest, last, neutral(fold, last.type()));
        }
        return combine(fold, whole, last);
    };
    const Formula rows = [&](const Index& index) { return fold_lines(fold, row, index, lines_.size()); };
    return [this, fold, axis, lanes = stage(name + "_lanes", rows, axes_, axis)](const Index& index) {
        const Line lane = [&](const Expr& i) { return lanes(with(index, axis, i)); };
        return folded(fold, lanes_, lane, lanes_);
    };
}

// The outermost line is cut into parts, and what is left over joins their results.
Formula Groups::fold_in_parts(const std::string& name, Fold fold, const Formula& term) {
    const int axis = lines_.back(), length = source_.extent(axis);
    const int size = std::clamp(kPartElements / (count_ / length), 1, length), rest = length % size;
    const auto from = [this, fold, term, axis](const Index& index, const Expr& first, int count) {
        const Line line = [&](const Expr& i) {
            return fold_lines(fold, term, with(index, axis, first + i), lines_.size() - 1);
        };
        return folded(fold, count, line, lines_.size() == 1 ? kWays : 1);
    };
    const Formula part = [&](const Index& index) { return from(index, index[axis] * size, size); };
    return [=, parts = stage(name + "_parts", part, axes_, axis)](const Index& index) {
        const Expr whole = folded(fold, length / size, [&](const Expr& i) { return parts(with(index, axis, i)); });
        return rest == 0 ? whole : combine(fold, whole, from(index, length - rest, rest));
    };
}

Formula Groups::fold(const std::string& name, Fold fold, const Formula& term, const Finish& finish) {
    Formula total = [&](const Index& index) { return fold_lines(fold, term, index, lines_.size()); };
    if (is_by_rows_) {
        total = fold_in_lanes(name, fold, term);
    } else if (count_ > kMostInTile) {
        total = fold_in_parts(name, fold, term);
    }
    return per_group(name, [&](const Index& index) { return finish ? finish(total(index)) : total(index); });
}

Formula Groups::place_of_extreme(Fold extreme, bool takes_last, const Formula& place) {
    const Formula best = fold("extreme", extreme, [&](const Index& index) { return element(index); });
    const Fold choice = takes_last ? Fold::Max : Fold::Min;
    return fold("place", choice, [&](const Index& index) {
        // A NaN is never worse, so that each group has a place.
        const Expr is_worse = extreme == Fold::Max ? element(index) < best(index) : element(index) > best(index);
        return select(is_worse, neutral(choice, Int(32)), place(index));
    });
}

// Puts the loops over one tile of groups innermost, and gives the place of their statistics.
LoopLevel Groups::schedule_output() {
    Func& output = layer_.output;
    const Var &across = layer_.axes[kept_[0]], column("column"), tile("tile");
    const int width = is_by_rows_ ? std::clamp(kTileElements / count_, 1, kMostRows) : kTileVectors * lanes_;
    output.split(across, across, column, width).split(across, across, tile, 1);
    std::vector<VarOrRVar> loops;
    for (const int axis : layer_.order) {
        if (is_folded(axis) || layer_.shape[axis] == 1) loops.emplace_back(layer_.axes[axis]);
    }
    const int inner = innermost_of(layer_.order, layer_.shape);
    loops.emplace(is_folded(inner) ? loops.end() : loops.begin(), column);
    loops.emplace_back(tile);
    for (const int axis : kept_) loops.emplace_back(layer_.axes[axis]);
    output.reorder(loops);

    if (is_folded(inner) && (is_by_rows_ || layer_.shape[inner] > kWays)) {
        output.vectorize(layer_.axes[inner], lanes_);
    } else {
        output.vectorize(column, lanes_);
        if (is_folded(inner)) output.unroll(layer_.axes[inner]);
    }

    int shared = kept_[0], tasks = (layer_.shape[shared] + width - 1) / width;
    for (size_t i = 1; i < kept_.size(); ++i) {
        if (layer_.shape[kept_[i]] < std::min(tasks, 4 * machine().threads)) continue;
        shared = kept_[i];
        tasks = layer_.shape[shared];
    }
    layer_.parallelize(layer_.axes[shared], tasks, source_.size() * static_cast<int64_t>(2 * steps_.size()));
    return {output, tile};
}

void Groups::schedule() {
    if (machine().is_device) {
        for (const Step& step : steps_) launch_by_element(step.func);
        return launch_by_element(layer_.output);
    }
    if (is_whole_) layer_.schedule_plainly();
    const LoopLevel place = is_whole_ ? LoopLevel::root() : schedule_output();
    const bool has_threads = is_whole_ && layer_.shares(source_.size() / kWays);
    for (Step& step : steps_) {
        step.func.compute_at(place);
        if (step.vector) step.func.vectorize(*step.vector, lanes_);
        if (has_threads && step.loops.size() > 1) step.func.parallel(step.loops.back());
    }
}

Tensor grouped(Type type, const Shape& shape, const Tensor& source, AxisSet axes, Tensors others,
               const std::function<Expr(Groups&, const Index&)>& define) {
    if (size_of(shape) == 0) return constant({type, shape, nullptr});
    const Order order = (others.empty() ? source : others[0]).order();
    others.push_back(source);
    return anchored(type, shape, order, others, [=](Layer& layer, const Index& index) {
        const auto groups = std::make_shared<Groups>(layer, source, axes);
        layer.kind = "reduction";
        layer.schedule = [groups] { groups->schedule(); };
        return cast(type, define(*groups, index));
    });
}

}  // namespace mh::dnn
