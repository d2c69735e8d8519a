#include "layers/operands.hpp"

#include <algorithm>

#include "layer.hpp"
#include "minihalide/operators.hpp"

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

Tensor centered(const Tensor& integers, const Tensor& zero, Type type) {
    if (is_always(zero, 0))
        return pointwise(type, {integers}, [type](const std::vector<Expr>& x) { return cast(type, x[0]); });
    return pointwise(type, {integers, zero}, [type](const std::vector<Expr>& x) {
        return x[0].type().bits() > 16 ? cast(type, x[0] - x[1]) : cast(type, x[0]) - cast(type, x[1]);
    });
}

Operands::Operands(const Tensor& given, const Tensor& given_zero, const Tensor& given_weights,
                   const Tensor& weight_zero, bool may_keep_zero)
    : input(given), weights(given_weights), type(given.type().is_float() ? given.type() : Int(32)) {
    if (type.is_float()) return;
    const bool has_one_zero = !given_zero.defined() || (given_zero.is_constant() && given_zero.size() == 1);
    if (machine().has_byte_products && !machine().is_device && has_one_zero && may_keep_zero && weights.is_constant() &&
        is_always(weight_zero, weights.type().is_int() ? 0 : 128)) {
        zero = (given_zero.defined() ? static_cast<int>(integers_of(given_zero)[0]) : 0) +
               (input.type().is_int() ? 128 : 0);
        input = with_sign(input, UInt(8));
        weights = with_sign(weights, Int(8));
        run = 4;
    } else {
        input = centered(input, given_zero, Int(16));
        weights = centered(weights, weight_zero, Int(16));
        run = 2;
    }
}

}  // namespace mh::dnn
