// What a Tensor is made of, for the planner and the layers that look inside one.
#pragma once

#include "minihalide/buffer.hpp"
#include "tensor.hpp"

namespace mh::dnn {

struct Convolution;

/// A run of elements. Layers read it as an array of one dimension, so any view of it is only index arithmetic.
struct Storage {
    Storage(Type type, int64_t elements);

    Type type;
    int64_t elements;
    ImageParam parameter;
    /// For a constant: its elements, and what keeps them alive if that Buffer does not.
    Buffer<> contents;
    std::shared_ptr<const void> owner;
    /// Its place among the network's inputs or outputs, if it is one.
    int input = -1, output = -1;
    /// Whether several layers each write a part of it.
    bool is_joined = false;
    /// For any other: the steps between which it is in use, and its place in the arena.
    int first_step = -1, last_step = -1;
    int64_t offset = 0;
};

/// Real numbers as `(integers - zero) * scale + bias`, where the others broadcast to the integers and may be undefined.
/// With no scale, signed bytes as unsigned ones that are 128 higher.
struct Quantization {
    Tensor integers, scale, zero, bias;
};

struct TensorNode {
    Type type;
    Shape shape;
    Order order;
    bool is_constant = false;
    /// Whether it is the same in every plan of the model.
    bool is_fixed = false;
    /// The node that made it.
    const Node* source = nullptr;
    /// Tensors with the same number were made in the same way from the same shapes, so their formulas are alike.
    int recipe = 0;
    /// For an initializer that nothing but the node being applied reads.
    const Value* expendable = nullptr;

    /// One of these three is set.
    std::optional<View> view;
    Formula at;
    std::function<Expr(Layer&, const Index&)> define;

    /// For pointwise work, the anchored tensor before it.
    std::shared_ptr<TensorNode> anchor;
    /// How many formulas are nested in it.
    int depth = 0;

    /// What it is the result of, where a later operator can do better for knowing.
    std::shared_ptr<const Convolution> convolution;
    std::shared_ptr<const Quantization> quantization;
    /// For integers: the floats that they were rounded to, before this zero point was added.
    Tensor rounded, zero;
};

/// An initializer in blocks along one axis: the strides are those within a block.
struct Rearrangement {
    std::shared_ptr<Storage> storage;
    int axis, block;
    std::vector<int64_t> strides;
};

/// Its elements, wherever they now lie.
Tensor initializer(const Value& value);
/// The anchored tensor that would be computed with this one, or null.
const TensorNode* pending_anchor(const Tensor& tensor);
/// A tensor in memory.
Tensor tensor_at(const View& view, const Shape& shape);
/// With no gaps.
std::vector<int64_t> dense_strides(const Shape& shape, const Order& order);
/// Computes or copies it into a place.
void store_into(const Tensor& tensor, const View& place);
/// Makes it cheap to read many times.
void share(const Tensor& tensor);

}  // namespace mh::dnn
