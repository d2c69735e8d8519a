#include "layers/operands.hpp"

#include <algorithm>

#include "layer.hpp"
#include "minihalide/operators.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {
namespace {

bool is_always(const Tensor& zero, int value) {
    if (!zero.defined() || !zero.is_constant()) return !zero.defined() && value == 0;
    const std::vector<int64_t> values = integers_of(zero);
    return std::all_of(values.begin(), values.end(), [&](int64_t each) { return each == value; });
}

Tensor with_sign(const Tensor& bytes, Type type) {
    if (bytes.type() == type) return bytes;
    return pointwise(type, {bytes},
                     [type](const std::vector<Expr>& x) { return cast(type, cast<uint8_t>(x[0]) ^ 128); });
}

}  // namespace

bool is_same_number(const Tensor& a, const Tensor& b) {
    const auto number = [](const Tensor& tensor) { return tensor.defined() ? reals_of(tensor)[0] : 0; };
    const auto is_number = [](const Tensor& tensor) {
        return !tensor.defined() || (tensor.is_constant() && tensor.size() == 1);
    };
    return is_number(a) && is_number(b) && number(a) == number(b);
}

Tensor centered(const Tensor& integers, const Tensor& zero, Type type) {
    const Tensor result =
        is_always(zero, 0)
            ? pointwise(type, {integers}, [type](const std::vector<Expr>& x) { return cast(type, x[0]); })
            : pointwise(type, {integers, zero}, [type](const std::vector<Expr>& x) {
                  return x[0].type().bits() > 16 ? cast(type, x[0] - x[1]) : cast(type, x[0]) - cast(type, x[1]);
              });
    // Integers that never reach memory need not be made.
    if (type == Float(32) && integers.node().rounded.defined() && is_same_number(integers.node().zero, zero)) {
        result.node().at = [integers, usual = result.node().at](const Index& index) {
            return integers.view() ? usual(index) : integers.node().rounded(index);
        };
    }
    return result;
}

Operands::Operands(const Tensor& given, const Tensor& given_zero, const Tensor& given_weights,
                   const Tensor& weight_zero, bool may_keep_zero)
    : input(given), weights(given_weights), type(given.type().bits() > 8 ? given.type() : Int(32)) {
    if (type == given.type()) return;
    const bool has_one_zero = !given_zero.defined() || (given_zero.is_constant() && given_zero.size() == 1);
    if (machine().byte_products != Type() && !machine().is_device && has_one_zero && may_keep_zero &&
        weights.is_constant() && is_always(weight_zero, weights.type().is_int() ? 0 : 128)) {
        const Type bytes = machine().byte_products;
        zero = (given_zero.defined() ? static_cast<int>(integers_of(given_zero)[0]) : 0) +
               static_cast<int>(bytes.lowest() - input.type().lowest());
        input = with_sign(input, bytes);
        weights = with_sign(weights, Int(8));
        run = 4;
    } else {
        input = centered(input, given_zero, Int(16));
        weights = centered(weights, weight_zero, Int(16));
        run = 2;
    }
}

}  // namespace mh::dnn
