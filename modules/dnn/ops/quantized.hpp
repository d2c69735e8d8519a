// Products of dequantized tensors, computed on their integers.
#pragma once

#include "layers/convolution.hpp"

namespace mh::dnn {

/// Each is undefined unless both sides come from bytes, with scales that can be taken out of the sums.
Tensor convolve_quantized(const Convolution& convolution);
Tensor multiply_quantized(const Tensor& a, const Tensor& b, bool turns_a, bool turns_b, const std::string& key);

}  // namespace mh::dnn
