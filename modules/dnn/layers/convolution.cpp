#include "layers/convolution.hpp"

#include <algorithm>

#include "layers/operands.hpp"
#include "layers/tiles.hpp"
#include "minihalide/operators.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {
namespace {

bool is_pointwise(const Window& window) {
    return window.size == 1 && window.stride == 1 && window.output == window.input;
}

// Depthwise work is light for its bytes, so it shares a pass with the convolutions on both sides of it.
bool is_worth_nesting(const Convolution& consumer) {
    const TensorNode* anchor = pending_anchor(consumer.input);
    if (machine().is_device || !anchor || !anchor->convolution || consumer.windows.size() != 2 ||
        consumer.input.is_constant())
        return false;
    const Convolution& producer = *anchor->convolution;
    const bool is_large = consumer.input.size() * 4 / consumer.input.extent(0) > kNearBytes * machine().threads;
    if (consumer.is_depthwise())
        return is_large && !producer.nests_input && !producer.is_depthwise() && winograd_tile(producer) == 0;
    return producer.is_depthwise() && consumer.groups == 1 && (is_large || producer.nests_input) &&
           std::all_of(consumer.windows.begin(), consumer.windows.end(), is_pointwise);
}

Tensor by_best_method(const Convolution& convolution) {
    if (convolution.is_depthwise()) return convolve_depthwise(convolution);
    const int size = winograd_tile(convolution);
    return size > 0 ? convolve_by_winograd(convolution, size) : convolve_directly(convolution);
}

}  // namespace

Shape Convolution::shape() const {
    Shape result{input.extent(0), weights.extent(0)};
    for (const Window& window : windows) result.push_back(window.output);
    return result;
}

int Convolution::taps() const {
    return static_cast<int>(size_of({weights.shape().begin() + 2, weights.shape().end()}));
}

int64_t Convolution::operations() const { return 2 * size_of(shape()) * weights.extent(1) * taps(); }

Expr padded(const Formula& input, const Shape& shape, const Index& index, const Expr& outside) {
    Index inside = index;
    for (size_t axis = 2; axis < shape.size(); ++axis) inside[axis] = clamp(index[axis], 0, shape[axis] - 1);
    Expr value = input(inside);
    for (size_t axis = shape.size(); axis-- > 2;)
        value = select(index[axis] >= 0 && index[axis] < shape[axis], value, outside);
    return value;
}

Tensor convolve(Convolution convolution) {
    if (convolution.input.size() == 0 || convolution.weights.size() == 0) {
        const Type type = convolution.input.type().is_float() ? convolution.input.type() : Int(32);
        const Tensor bias = convolution.bias;
        return formula(type, convolution.shape(), channels_last(convolution.input.rank()), {bias},
                       [=](const Index& index) { return bias.defined() ? bias({index[1]}) : make_zero(type); });
    }
    convolution.nests_input = is_worth_nesting(convolution);
    if (!convolution.nests_input && pending_anchor(convolution.input)) stored(convolution.input);
    // Nothing is packed until a layer needs it, since a normalization may yet be folded into the weights.
    const auto define = [convolution, chosen = Tensor()](Layer& layer, const Index& index) mutable {
        if (!chosen.defined()) chosen = by_best_method(convolution);
        return chosen.node().define(layer, index);
    };
    const Tensor result =
        !convolution.input.type().is_float()
            ? by_best_method(convolution)
            : anchored(convolution.input.type(), convolution.shape(), channels_last(convolution.input.rank()),
                       {convolution.weights, convolution.bias}, define);
    result.node().is_constant &= convolution.input.is_constant();
    result.node().convolution = std::make_shared<Convolution>(convolution);
    return result;
}

}  // namespace mh::dnn
