// Matrix products.
#pragma once

#include "tensor.hpp"

namespace mh::dnn {

/// NumPy's matmul. Both are of one wide type, or hold bytes from which their zeros are taken, and then the result
/// is int32. `key` names `b` among all the model's plans, and is empty if it may differ.
Tensor multiply(Tensor a, Tensor b, const std::string& key, const Tensor& a_zero = {}, const Tensor& b_zero = {});

}  // namespace mh::dnn
