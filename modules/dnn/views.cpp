// Where tensors lie in memory, and the rearrangements that move nothing.
#include <algorithm>

#include "fail.hpp"
#include "memory.hpp"
#include "planner.hpp"

namespace mh::dnn {
namespace {

constexpr int64_t kCacheLine = 64;
constexpr int kDeepestRepeated = 4;

// Rows start on cache lines where that wastes little, and do not all fall into the same few sets of the cache.
int64_t row_pitch(int64_t extent, Type type) {
    const int64_t line = kCacheLine / type.bytes(), whole = (extent + line - 1) / line * line;
    if (3 * whole > 4 * extent) return extent;
    return whole * type.bytes() % 2048 == 0 ? whole + line : whole;
}

View new_place(const Tensor& like, const Shape& shape, const Order& order, bool is_constant, bool is_dense) {
    Shape padded = shape;
    const auto row = std::find_if(order.begin(), order.end(), [&](int axis) { return shape[axis] > 1; });
    if (!is_dense && !is_constant && row != order.end() && size_of(shape) > shape[*row] &&
        size_of(shape) < kMostElements / 2)
        padded[*row] = static_cast<int>(row_pitch(shape[*row], like.type()));
    const auto storage = std::make_shared<Storage>(like.type(), size_of(padded));
    if (is_constant) {
        const std::shared_ptr<void> memory = allocate(storage->elements * like.type().bytes());
        storage->owner = memory;
        storage->contents = Buffer<>(like.type(), memory.get(), std::vector{static_cast<int>(storage->elements)});
    }
    return {storage, 0, dense_strides(padded, order)};
}

void settle(const Tensor& tensor, const Order& order, const View& place) {
    Planner::current().add_layer(tensor, order, place);
    TensorNode& node = tensor.node();
    node.view = place;
    node.order = order;
    node.depth = 0;
    node.at = nullptr;
    node.define = nullptr;
    node.anchor = nullptr;
    node.convolution = nullptr;
    node.rounded = {};
}

Tensor copy_of(const Tensor& tensor) {
    return formula(tensor.type(), tensor.shape(), tensor.order(), {tensor}, tensor);
}

Order without_single_axes(Order order, const Shape& shape) {
    order.erase(std::remove_if(order.begin(), order.end(), [&](int axis) { return shape[axis] == 1; }), order.end());
    return order;
}

bool has_order(const Tensor& tensor, const Order& order) {
    return without_single_axes(tensor.order(), tensor.shape()) == without_single_axes(order, tensor.shape());
}

// The strides that give the same row-major sequence under another shape, if there are any.
std::optional<std::vector<int64_t>> restrided(const Shape& from, const std::vector<int64_t>& strides, const Shape& to) {
    std::vector<int64_t> result(to.size(), 0);
    // The elements of the present run of evenly spaced ones that no new axis has taken yet, and their distance.
    int64_t left = 1, step = 0;
    size_t old = from.size();
    for (size_t axis = to.size(); axis-- > 0;) {
        while (left % to[axis] != 0) {
            if (from[--old] == 1) continue;
            if (left > 1 && strides[old] != step * left) return {};
            if (left == 1) step = strides[old];
            left *= from[old];
        }
        result[axis] = step;
        step *= to[axis];
        left /= to[axis];
    }
    return result;
}

// The order that is nearest to the tensor's own, of those in which it can take the shape. Axes that are joined must lie
// side by side, and each such group goes where the innermost of its long axes is, so channels stay innermost.
Order order_for_reshaping(const Tensor& tensor, const Shape& shape) {
    constexpr int kLongestShort = 4;
    const Order& own = tensor.order();
    std::vector<int> groups(tensor.rank()), places(tensor.rank() + 1, INT32_MAX);
    int64_t before = 1, after = 1;
    for (int axis = 0, next = 0, group = 0; axis < tensor.rank(); ++axis) {
        const int place = static_cast<int>(std::find(own.begin(), own.end(), axis) - own.begin());
        places[group] = std::min(places[group], place + (tensor.extent(axis) > kLongestShort ? 0 : kMostAxes));
        groups[axis] = group;
        for (before *= tensor.extent(axis); after < before;) after *= shape[next++];
        if (after == before) ++group;
    }
    Order order = row_major(tensor.rank());
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return places[groups[a]] < places[groups[b]]; });
    return order;
}

}  // namespace

std::vector<int64_t> dense_strides(const Shape& shape, const Order& order) {
    std::vector<int64_t> strides(shape.size());
    int64_t stride = 1;
    for (const int axis : order) stride *= std::max(shape[axis], 1), strides[axis] = stride / std::max(shape[axis], 1);
    return strides;
}

const Tensor& stored(const Tensor& tensor) {
    if (!tensor.view())
        settle(tensor, tensor.order(), new_place(tensor, tensor.shape(), tensor.order(), tensor.is_constant(), false));
    return tensor;
}

Tensor stored(const Tensor& tensor, const Order& order) {
    if (has_order(tensor, order)) {
        const Order own = without_single_axes(order, tensor.shape());
        if (stored(tensor).view()->strides.empty() || own.empty() || tensor.view()->strides[own[0]] == 1) return tensor;
    }
    Tensor copy = copy_of(tensor);
    copy.node().order = order;
    return stored(copy);
}

void store_into(const Tensor& tensor, const View& place) {
    const Order order = tensor_at(place, tensor.shape()).order();
    const bool is_free = !tensor.view() && !tensor.is_constant();
    if (is_free && has_order(tensor, order)) return settle(tensor, tensor.order(), place);
    Planner::current().add_layer(copy_of(tensor), order, place);
}

void share(const Tensor& tensor) {
    const auto& quantization = tensor.node().quantization;
    // Each reader of a constant computes it anew, which would double at every level of a deep formula.
    if (tensor.is_constant() && (quantization || tensor.node().depth <= kDeepestRepeated)) return;
    if (!quantization) return void(stored(tensor));
    for (const Tensor& part : {quantization->integers, quantization->scale, quantization->zero}) {
        if (part.defined()) share(part);
    }
    tensor.node().anchor = nullptr;
}

Tensor strided(const Tensor& source, const Shape& shape, int64_t offset, const std::vector<int64_t>& strides) {
    return tensor_at({stored(source).view()->storage, offset, strides}, shape);
}

Tensor transposed(const Tensor& tensor, const std::vector<int>& axes) {
    std::vector<int> sorted = axes;
    std::sort(sorted.rbegin(), sorted.rend());
    if (sorted != row_major(tensor.rank())) fail(axes, " is no order of the axes of the shape ", tensor.shape());
    Shape shape;
    for (const int axis : axes) shape.push_back(tensor.extent(axis));
    if (tensor.view() || pending_anchor(tensor)) {
        std::vector<int64_t> strides;
        for (const int axis : axes) strides.push_back(stored(tensor).view()->strides[axis]);
        return strided(tensor, shape, tensor.view()->offset, strides);
    }
    Order order = tensor.order();
    for (int& axis : order) axis = static_cast<int>(std::find(axes.begin(), axes.end(), axis) - axes.begin());
    return formula(tensor.type(), shape, order, {tensor}, [tensor, axes](const Index& index) {
        Index source(index.size());
        for (size_t i = 0; i < axes.size(); ++i) source[axes[i]] = index[i];
        return tensor(source);
    });
}

Tensor reshaped(const Tensor& tensor, const Shape& shape) {
    if (size_of(shape) != tensor.size()) fail("the shape ", tensor.shape(), " cannot become ", shape);
    if (shape == tensor.shape()) return tensor;
    if (tensor.size() == 0) return constant({tensor.type(), shape, nullptr});
    const Order fitting = order_for_reshaping(tensor, shape);
    if (!tensor.view()) {
        const bool keeps_order =
            pending_anchor(tensor) || restrided(tensor.shape(), dense_strides(tensor.shape(), tensor.order()), shape);
        const Order order = keeps_order ? tensor.order() : fitting;
        settle(tensor, order, new_place(tensor, tensor.shape(), order, tensor.is_constant(), true));
    }
    const View& view = *tensor.view();
    if (const auto strides = restrided(tensor.shape(), view.strides, shape))
        return strided(tensor, shape, view.offset, *strides);
    Tensor copy = copy_of(tensor);
    copy.node().order = fitting;
    return reshaped(copy, shape);
}

Tensor concatenated(const Tensors& parts, int axis) {
    Shape shape = parts[0].shape();
    const Tensor* leader = parts.data();
    bool is_constant = true;
    int64_t length = 0;
    for (const Tensor& part : parts) {
        if (part.rank() == parts[0].rank()) shape[axis] = part.extent(axis);
        if (part.shape() != shape || part.type() != parts[0].type())
            fail("a ", parts[0].type().name(), " tensor of ", parts[0].shape(), " and a ", part.type().name(),
                 " one of ", part.shape(), " cannot be joined along axis ", axis);
        length += part.extent(axis);
        is_constant &= part.is_constant();
        const auto rank = [](const Tensor& tensor) {
            return std::pair(pending_anchor(tensor) != nullptr, tensor.size());
        };
        if (rank(part) > rank(*leader)) leader = &part;
    }
    if (parts.size() == 1) return parts[0];
    shape[axis] = static_cast<int>(std::min(length, kMostElements + 1));
    const View whole = new_place(*leader, shape, leader->order(), is_constant, false);
    whole.storage->is_joined = true;
    View place = whole;
    for (const Tensor& part : parts) {
        store_into(part, place);
        place.offset += part.extent(axis) * place.strides[axis];
    }
    return tensor_at(whole, shape);
}

}  // namespace mh::dnn
