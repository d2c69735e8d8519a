// Convolutions, and the ways of computing them.
#pragma once

#include "layer.hpp"
#include "ops/window.hpp"

namespace mh::dnn {

struct Convolution {
    /// [batch, channels, ...] and [channels, channels of a group, ...]. Both are of one float type, or hold integers
    /// from which `zero` and `weight_zero` are to be taken. Only floats have a bias, of one axis.
    Tensor input, weights, bias, zero, weight_zero;
    int groups = 1;
    std::vector<Window> windows;
    /// Names the weights among all the model's plans; empty if they may differ.
    std::string key;
    /// Whether the layer before it is computed in its own loops.
    bool nests_input = false;

    Shape shape() const;
    int taps() const;
    bool is_depthwise() const { return groups > 1 && weights.extent(1) == 1; }
    /// By the direct method.
    int64_t operations() const;
};

/// Its result: for integers, int32, or floats that are whole numbers.
Tensor convolve(Convolution convolution);

/// An input of this shape at any spatial coordinates.
Expr padded(const Formula& input, const Shape& shape, const Index& index, const Expr& outside);

Tensor convolve_directly(const Convolution& convolution);
Tensor convolve_depthwise(const Convolution& convolution);
/// The width of the tiles of Winograd's method that would be fastest, or 0 if the direct one is.
int winograd_tile(const Convolution& convolution);
Tensor convolve_by_winograd(const Convolution& convolution, int size);

}  // namespace mh::dnn
