// The values of a network while it is planned. A Tensor is a formula until something needs it in memory, so chains of
// operators fuse by themselves, and only `stored` makes a layer.
#pragma once

#include <functional>

#include "minihalide/func.hpp"
#include "model.hpp"

namespace mh::dnn {

struct Layer;
struct Storage;
struct TensorNode;

/// One int32 coordinate for each axis.
using Index = std::vector<Expr>;
/// The axes as they lie in memory, the innermost first.
using Order = std::vector<int>;
/// It is called later, once for each layer that reads it, so it captures by value and makes no Tensor.
using Formula = std::function<Expr(const Index&)>;

/// A place in memory. Offsets and strides count elements.
struct View {
    std::shared_ptr<Storage> storage;
    int64_t offset = 0;
    std::vector<int64_t> strides;
};

/// Copies share everything, so all of them see it when one is stored.
class Tensor {
public:
    /// An input that is left out.
    Tensor() = default;
    explicit Tensor(std::shared_ptr<TensorNode> node) : node_(std::move(node)) {}

    bool defined() const { return node_ != nullptr; }
    Type type() const;
    const Shape& shape() const;
    int rank() const { return static_cast<int>(shape().size()); }
    /// The extent of an axis; -1 is the last.
    int extent(int axis) const { return shape()[axis < 0 ? axis + rank() : axis]; }
    int64_t size() const;
    /// How it lies in memory, or would if it were stored.
    const Order& order() const;
    /// Whether it follows from weights and shapes alone. Such a tensor is computed while planning.
    bool is_constant() const;
    /// Null unless it is in memory.
    const View* view() const;

    /// Its element, inside a Formula. Each coordinate must be provably within the shape: clamp it where it is not.
    Expr operator()(const Index& index) const;
    /// The same with the index of a result that it is broadcast to.
    Expr broadcast(const Index& index) const;

    TensorNode& node() const { return *node_; }
    const std::shared_ptr<TensorNode>& shared() const { return node_; }

private:
    std::shared_ptr<TensorNode> node_;
};

using Tensors = std::vector<Tensor>;

/// The number of elements. Throws for a negative extent, or past the limits.
int64_t size_of(const Shape& shape);
/// The last axis innermost.
Order row_major(int rank);
/// Axis 1 innermost, and then the last, as convolutions want it.
Order channels_last(int rank);
/// NumPy's rule. Throws if the shapes do not fit.
Shape broadcast_shape(const Shape& a, const Shape& b);

/// A constant.
Tensor constant(const Data& data);
/// A constant of these numbers, converted to the type.
Tensor constant(Type type, const Shape& shape, const std::vector<double>& numbers);
Tensor integer_constant(const Shape& shape, const std::vector<int64_t>& numbers);

/// Any formula of `inputs`, which lists every Tensor that it reads. An empty order is row_major. An input that it reads
/// more than once for each of that one's elements should be `stored` first.
Tensor formula(Type type, const Shape& shape, const Order& order, const Tensors& inputs, Formula at);
/// `combine` of the inputs' elements, with broadcasting. It fuses with the convolution or reduction before it.
Tensor pointwise(Type type, const Tensors& inputs, std::function<Expr(const std::vector<Expr>&)> combine);
/// A formula with Funcs of its own, which sets `layer.schedule` for them and for the layer's output. Only pointwise
/// work of the same shape follows it in its layer, so `index` is always the layer's own Vars.
Tensor anchored(Type type, const Shape& shape, const Order& order, const Tensors& inputs,
                std::function<Expr(Layer& layer, const Index& index)> define);

/// Puts it in memory, unless it is there.
const Tensor& stored(const Tensor& tensor);
/// It, or a copy of it, in memory in this order. Only the innermost axis is sure to have stride 1.
Tensor stored(const Tensor& tensor, const Order& order);
/// Other elements of a stored tensor, at no cost: as in NumPy, this gives slices, transposes and broadcasts.
/// The offset counts from the start of the storage, as that of `source.view()` does.
Tensor strided(const Tensor& source, const Shape& shape, int64_t offset, const std::vector<int64_t>& strides);
/// Axis i of the result is `axes[i]` of the tensor.
Tensor transposed(const Tensor& tensor, const std::vector<int>& axes);
/// The same elements in row-major order under another shape. It copies only where strides cannot express that.
Tensor reshaped(const Tensor& tensor, const Shape& shape);
/// Parts that are still formulas are computed straight into their places.
Tensor concatenated(const Tensors& parts, int axis);

/// The elements of a constant, in row-major order. Throws for any other tensor.
std::vector<int64_t> integers_of(const Tensor& tensor);
std::vector<double> reals_of(const Tensor& tensor);

}  // namespace mh::dnn
