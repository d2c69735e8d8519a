// Making and reading formulas, and constants.
#include <algorithm>
#include <cstring>
#include <numeric>

#include "fail.hpp"
#include "minihalide/operators.hpp"
#include "planner.hpp"

namespace mh::dnn {
namespace {

// A longer chain of formulas is cut by storing, which bounds the depth of recursion and the size of a layer.
constexpr int kDeepest = 48;

Tensor make(Type type, const Shape& shape, const Order& order, const Tensors& inputs) {
    size_of(shape);
    const auto node = std::make_shared<TensorNode>();
    node->type = type;
    node->shape = shape;
    node->order = order.empty() ? row_major(static_cast<int>(shape.size())) : order;
    node->source = Planner::current().node;
    node->recipe = Planner::current().note(text(shape, node->order, type.name()));
    node->is_constant = true;
    for (const Tensor& input : inputs) {
        if (!input.defined()) continue;
        if (input.node().depth >= kDeepest) stored(input);
        node->is_constant &= input.is_constant();
        node->depth = std::max(node->depth, input.node().depth + 1);
    }
    return Tensor(node);
}

void store_anchors(const Tensors& inputs) {
    for (const Tensor& input : inputs) {
        if (input.defined() && pending_anchor(input)) stored(input);
    }
}

template <typename T>
T element_at(const View& view, int64_t offset) {
    T element;
    std::memcpy(&element, view.storage->contents.raw_buffer()->host + offset * sizeof(T), sizeof(T));
    return element;
}

template <typename Number>
Number number_at(const View& view, int64_t offset) {
    const Type type = view.storage->type;
    if (type == Float(16)) return static_cast<Number>(static_cast<float>(element_at<float16_t>(view, offset)));
    if (type.is_bfloat()) return static_cast<Number>(static_cast<float>(element_at<bfloat16_t>(view, offset)));
    if (type == Float(32)) return static_cast<Number>(element_at<float>(view, offset));
    if (type == Float(64)) return static_cast<Number>(element_at<double>(view, offset));
    uint64_t word = 0;
    std::memcpy(&word, view.storage->contents.raw_buffer()->host + offset * type.bytes(), type.bytes());
    const int spare = 64 - 8 * type.bytes();
    return type.is_int() ? static_cast<Number>(static_cast<int64_t>(word << spare) >> spare)
                         : static_cast<Number>(word);
}

template <typename Number>
std::vector<Number> numbers_of(const Tensor& tensor) {
    if (!tensor.is_constant())
        fail("one of its inputs decides a shape or a setting, but is computed from the network's data");
    const View& view = *stored(tensor).view();
    std::vector<Number> numbers(tensor.size());
    for (int64_t i = 0; i < tensor.size(); ++i) {
        int64_t offset = view.offset, rest = i;
        for (int axis = tensor.rank(); axis-- > 0; rest /= tensor.extent(axis))
            offset += rest % tensor.extent(axis) * view.strides[axis];
        numbers[i] = number_at<Number>(view, offset);
    }
    Planner::current().note({reinterpret_cast<const char*>(numbers.data()), numbers.size() * sizeof(Number)});
    return numbers;
}

Expr load(const Tensor& tensor, const Index& index, Layer& layer) {
    const View& view = *tensor.view();
    const Type type = tensor.type();
    if (tensor.is_constant() && tensor.size() == 1 && type != UInt(64)) {
        layer.trace +=
            text(" ", type.name(), "=", std::hexfloat, type.is_float() ? number_at<double>(view, view.offset) : 0, ",",
                 type.is_float() ? 0 : number_at<int64_t>(view, view.offset));
        if (type.is_float()) return cast(type, Expr(number_at<double>(view, view.offset)));
        return make_const(type, number_at<int64_t>(view, view.offset));
    }
    layer.note_read(view.storage);
    // A tensor is often read many times in a row.
    if (std::exchange(layer.last_read, &tensor.node()) != &tensor.node())
        layer.trace += text(type.name(), tensor.shape(), view.offset, view.strides);
    Expr offset = static_cast<int>(view.offset);
    for (int axis = 0; axis < tensor.rank(); ++axis) {
        if (tensor.extent(axis) > 1) offset = offset + index[axis] * static_cast<int>(view.strides[axis]);
    }
    return view.storage->parameter(offset);
}

// What a definition makes or fails at belongs to its own node, and not to the one that happens to need it.
Expr define(const TensorNode& node, Layer& layer, const Index& index) {
    Planner& planner = Planner::current();
    const auto outer = std::pair(std::exchange(planner.node, node.source), std::exchange(planner.recipe, node.recipe));
    // What it makes must not take the recipes of what its operator made next.
    planner.note("defined");
    Expr value = node.define(layer, index);
    std::tie(planner.node, planner.recipe) = outer;
    return value;
}

template <typename Number>
Tensor constant_of(const Shape& shape, const std::vector<Number>& numbers) {
    if (size_of(shape) != static_cast<int64_t>(numbers.size()))
        fail("the shape ", shape, " does not hold ", numbers.size(), " numbers");
    const auto copy = std::make_shared<std::vector<Number>>(numbers);
    return constant({type_of<Number>(), shape, {copy, copy->data()}});
}

}  // namespace

Storage::Storage(Type type, int64_t elements) : type(type), elements(elements), parameter(type, 1) {
    parameter.dim(0).set_bounds(0, static_cast<int>(elements)).set_stride(1);
}

Type Tensor::type() const { return node_->type; }
const Shape& Tensor::shape() const { return node_->shape; }
int64_t Tensor::size() const { return size_of(node_->shape); }
const Order& Tensor::order() const { return node_->order; }
bool Tensor::is_constant() const { return node_->is_constant; }
const View* Tensor::view() const { return node_->view ? &*node_->view : nullptr; }

Expr Tensor::operator()(const Index& index) const {
    Layer& layer = *Planner::current().layer;
    if (static_cast<int>(index.size()) != rank()) throw InternalError("a tensor is read with the wrong number of axes");
    if (is_constant() && !layer.is_constant) stored(*this);
    if (view()) return load(*this, index, layer);
    for (auto [known, end] = layer.known.equal_range(node_.get()); known != end; ++known) {
        bool is_same = true;
        for (int axis = 0; axis < rank(); ++axis)
            is_same &= extent(axis) == 1 || known->second.index[axis].same_as(index[axis]);
        if (!is_same) continue;
        layer.trace += "@" + std::to_string(known->second.place);
        return known->second.value;
    }
    layer.trace += " r" + std::to_string(node_->recipe);
    const Expr value = node_->define ? define(*node_, layer, index) : node_->at(index);
    if (value.type() != type()) fail("a formula of ", value.type().name(), " stands for a tensor of ", type().name());
    if (node_->source && std::count(layer.sources.begin(), layer.sources.end(), node_->source) == 0)
        layer.sources.push_back(node_->source);
    layer.known.emplace(node_.get(), Layer::Known{index, value, layer.known.size()});
    return value;
}

Expr Tensor::broadcast(const Index& index) const {
    Index own(index.end() - rank(), index.end());
    for (int axis = 0; axis < rank(); ++axis) {
        if (extent(axis) == 1 && !node_->define && !node_->anchor) own[axis] = 0;
    }
    return (*this)(own);
}

int64_t size_of(const Shape& shape) {
    if (shape.size() > kMostAxes) fail("a tensor has ", shape.size(), " axes, and the limit is ", kMostAxes);
    int64_t size = 1;
    for (const int extent : shape) {
        if (extent < 0) fail("the shape ", shape, " has a negative extent");
        if ((size *= std::max(extent, 1)) > kMostElements)
            fail("a tensor of the shape ", shape, " is past the limit of ", kMostElements, " elements");
    }
    return std::count(shape.begin(), shape.end(), 0) > 0 ? 0 : size;
}

Order row_major(int rank) {
    Order order(rank);
    std::iota(order.rbegin(), order.rend(), 0);
    return order;
}

Order channels_last(int rank) {
    Order order = row_major(rank);
    if (rank > 2) std::rotate(order.begin(), order.end() - 2, order.end() - 1);
    return order;
}

Shape broadcast_shape(const Shape& a, const Shape& b) {
    if (a.size() < b.size()) return broadcast_shape(b, a);
    Shape shape = a;
    for (size_t i = 1; i <= b.size(); ++i) {
        int &own = shape[a.size() - i], other = b[b.size() - i];
        if (own != other && own != 1 && other != 1) fail("the shapes ", a, " and ", b, " do not broadcast");
        if (own == 1) own = other;
    }
    return shape;
}

Tensor tensor_at(const View& view, const Shape& shape) {
    Order order = row_major(static_cast<int>(shape.size()));
    const auto step = [&](int axis) {
        return shape[axis] == 1 || view.strides[axis] == 0 ? INT64_MAX : std::abs(view.strides[axis]);
    };
    std::stable_sort(order.begin(), order.end(), [&](int a, int b) { return step(a) < step(b); });
    Tensor tensor = make(view.storage->type, shape, order, {});
    tensor.node().view = view;
    tensor.node().is_constant = view.storage->contents.defined();
    return tensor;
}

Tensor constant(const Data& data) {
    const auto storage = std::make_shared<Storage>(data.type, size_of(data.shape));
    storage->owner = data.elements;
    storage->contents =
        Buffer<>(data.type, const_cast<void*>(data.elements.get()), std::vector{static_cast<int>(storage->elements)});
    return tensor_at({storage, 0, dense_strides(data.shape, row_major(static_cast<int>(data.shape.size())))},
                     data.shape);
}

Tensor constant(Type type, const Shape& shape, const std::vector<double>& numbers) {
    if (type == Float(32)) return constant_of(shape, std::vector<float>(numbers.begin(), numbers.end()));
    const Tensor reals = constant_of(shape, numbers);
    if (type == Float(64)) return reals;
    return pointwise(type, {reals}, [type](const std::vector<Expr>& x) {
        return type.is_bool() ? x[0] != 0 : type.is_float() ? cast(type, x[0]) : saturating_cast(type, x[0]);
    });
}

Tensor integer_constant(const Shape& shape, const std::vector<int64_t>& numbers) { return constant_of(shape, numbers); }

Tensor formula(Type type, const Shape& shape, const Order& order, const Tensors& inputs, Formula at) {
    store_anchors(inputs);
    Tensor tensor = make(type, shape, order, inputs);
    tensor.node().at = std::move(at);
    return tensor;
}

Tensor anchored(Type type, const Shape& shape, const Order& order, const Tensors& inputs,
                std::function<Expr(Layer&, const Index&)> define) {
    store_anchors(inputs);
    Tensor tensor = make(type, shape, order, inputs);
    tensor.node().define = std::move(define);
    return tensor;
}

const TensorNode* pending_anchor(const Tensor& tensor) {
    const TensorNode& node = tensor.node();
    return node.view ? nullptr : node.define ? &node : node.anchor && !node.anchor->view ? node.anchor.get() : nullptr;
}

Tensor pointwise(Type type, const Tensors& inputs, std::function<Expr(const std::vector<Expr>&)> combine) {
    Shape shape;
    for (const Tensor& input : inputs) shape = broadcast_shape(shape, input.shape());
    // A layer has one anchor. The leader holds it, if there is one, and gives the order.
    const Tensor* leader = nullptr;
    for (const Tensor& input : inputs) {
        const bool has_anchor = pending_anchor(input) != nullptr;
        if (input.shape() != shape || (has_anchor && input.is_constant())) {
            if (has_anchor || !input.is_constant()) stored(input);
        } else if (has_anchor && leader && pending_anchor(*leader)) {
            if (pending_anchor(*leader) != pending_anchor(input)) stored(input);
        } else if (!leader || has_anchor || (leader->is_constant() && !input.is_constant())) {
            leader = &input;
        }
    }
    Tensor tensor = make(type, shape, leader ? leader->order() : Order(), inputs);
    if (leader && pending_anchor(*leader))
        tensor.node().anchor = leader->node().define ? leader->shared() : leader->node().anchor;
    tensor.node().at = [inputs, combine = std::move(combine)](const Index& index) {
        std::vector<Expr> elements;
        elements.reserve(inputs.size());
        for (const Tensor& input : inputs) elements.push_back(input.broadcast(index));
        return combine(elements);
    };
    return tensor;
}

std::vector<int64_t> integers_of(const Tensor& tensor) {
    if (tensor.type().is_float()) fail("one of its inputs must hold integers, but is ", tensor.type().name());
    return numbers_of<int64_t>(tensor);
}

std::vector<double> reals_of(const Tensor& tensor) { return numbers_of<double>(tensor); }

}  // namespace mh::dnn
