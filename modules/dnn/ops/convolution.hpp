// What the float and the quantized convolutions share.
#pragma once

#include "layers/convolution.hpp"

namespace mh::dnn {

constexpr const char* kConvolutionAttributes =
    "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape pads strides";

/// From the attributes and the inputs at these places. Throws unless their shapes fit.
Convolution convolution_of(const Operation& operation, size_t input, size_t weights, size_t bias);
/// A name for what is packed of these inputs, or nothing if another plan could have other values for them.
std::string key_of(const Operation& operation, std::initializer_list<size_t> inputs);
/// A list of values, or one, or none, so that it broadcasts along an axis of a tensor of this rank.
Tensor along(const Tensor& values, int axis, int rank);

}  // namespace mh::dnn
