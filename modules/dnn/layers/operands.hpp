// The two sides of a sum of products, in the types that the machine multiplies fastest.
#pragma once

#include "tensor.hpp"

namespace mh::dnn {

/// Whether both are one constant number, and the same. An undefined one is 0.
bool is_same_number(const Tensor& a, const Tensor& b);

/// `integers - zero`, exactly, in a wider type. An undefined zero is 0.
Tensor centered(const Tensor& integers, const Tensor& zero, Type type);

/// Wide numbers stay as they are. Bytes become unsigned and signed bytes, four of whose products are one instruction;
/// or, where the machine or the zero points do not allow that, centered int16 on both sides, which go in pairs.
struct Operands {
    /// The zeros broadcast to their tensors, and are undefined for floats.
    Operands(const Tensor& input, const Tensor& zero, const Tensor& weights, const Tensor& weight_zero,
             bool may_keep_zero = true);

    Tensor input, weights;
    /// That of the sums.
    Type type;
    /// How many steps of a sum go together.
    int run = 1;
    /// The input's value for 0. The sums are too large by this times the sum of the weights.
    int zero = 0;
};

}  // namespace mh::dnn
