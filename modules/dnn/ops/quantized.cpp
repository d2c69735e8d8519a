// Quantized operators. Each QLinear one is the float operator between DequantizeLinear and QuantizeLinear, which is
// also how a QDQ model spells it, and a product looks through its dequantized inputs to their integers.
#include "ops/quantized.hpp"

#include <cstring>

#include "layers/operands.hpp"
#include "layers/product.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "minihalide/reductions.hpp"
#include "ops/convolution.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {
namespace {

using Values = std::vector<Expr>;

bool is_byte(Type type) { return type == Int(8) || type == UInt(8); }

Tensor optional(const Operation& operation, size_t input) { return operation.has(input) ? operation[input] : Tensor(); }

// A scale or a zero for the whole tensor, or for each index along an axis.
Tensor factor(const Tensor& values, const Tensor& tensor, int64_t axis) {
    if (!values.defined() || values.size() == 1) return along(values, 0, 0);
    const int own = axis_of(axis, tensor.rank());
    if (values.shape() != Shape{tensor.extent(own)})
        fail("a scale or zero point of ", values.shape(), " does not fit axis ", own, " of ", tensor.shape());
    return along(values, own, tensor.rank());
}

Tensor dequantized(const Tensor& integers, const Tensor& scale, const Tensor& zero) {
    if (integers.type().is_float() || !scale.type().is_float() || (zero.defined() && zero.type() != integers.type()))
        fail("it needs integers, a float scale, and a zero point of the integers' type");
    // Bytes are kept unsigned in memory, so signed ones that have just been made are looked through.
    const auto& made = integers.node().quantization;
    if (made && zero.defined() && zero.size() == 1) {
        const Tensor moved = pointwise(UInt(8), {zero}, [](const Values& x) { return cast<uint8_t>(x[0]) ^ 128; });
        return dequantized(made->integers, scale, moved);
    }
    const Type type = scale.type();
    const Tensor result = pointwise(type, {centered(integers, zero, Float(32)), scale},
                                    [type](const Values& x) { return cast(type, x[0] * cast<float>(x[1])); });
    result.node().quantization = std::make_shared<Quantization>(Quantization{integers, scale, zero});
    return result;
}

// `sums * scale + bias`, which a quantization after it folds its own scale into.
Tensor scaled(const Tensor& sums, const Tensor& scale, const Tensor& bias) {
    const Tensor result =
        pointwise(Float(32), {sums, scale, bias}, [](const Values& x) { return cast<float>(x[0]) * x[1] + x[2]; });
    result.node().quantization = std::make_shared<Quantization>(Quantization{sums, scale, {}, bias});
    return result;
}

Tensor divided(const Tensor& reals, const Tensor& scale) {
    return pointwise(Float(32), {reals, scale}, [](const Values& x) { return cast<float>(x[0]) / cast<float>(x[1]); });
}

// After a product, whose scales are rounded anyway, a division would take as long as a short sum.
Tensor in_steps(const Tensor& reals, const Tensor& scale) {
    if (!pending_anchor(reals) || !scale.is_constant()) return divided(reals, scale);
    if (const auto& made = reals.node().quantization; made && made->bias.defined())
        return scaled(made->integers, divided(made->scale, scale), divided(made->bias, scale));
    return pointwise(Float(32), {reals, divided(constant(Float(32), {}, {1}), scale)},
                     [](const Values& x) { return cast<float>(x[0]) * x[1]; });
}

Tensor quantized(const Tensor& reals, const Tensor& scale, const Tensor& given_zero, Type type) {
    if (!scale.type().is_float() || !type.is_int_or_uint() || type.is_bool() || type.bits() > 16)
        fail("it needs a float scale, and a zero point of 8 or 16 bits");
    const Tensor zero = given_zero.defined() ? given_zero : constant(type, {}, {0});
    if (type == Int(8)) {
        const auto flip = [](const Tensor& bytes, Type to) {
            return pointwise(to, {bytes}, [to](const Values& x) { return cast(to, cast<uint8_t>(x[0]) ^ 128); });
        };
        const Tensor bytes = quantized(reals, scale, flip(zero, UInt(8)), UInt(8)), result = flip(bytes, type);
        result.node().quantization = std::make_shared<Quantization>(Quantization{bytes});
        return result;
    }
    const auto& made = reals.node().quantization;
    if (made && made->scale.defined() && made->integers.type() == type && is_same_number(made->scale, scale) &&
        is_same_number(made->zero, zero))
        return made->integers;
    const Tensor rounded = pointwise(Float(32), {in_steps(reals, scale), zero}, [=](const Values& x) {
        const Expr offset = cast<float>(x[1]);
        return round(
            clamp(x[0], static_cast<float>(type.lowest()) - offset, static_cast<float>(type.highest()) - offset));
    });
    const Tensor result = pointwise(type, {rounded, zero},
                                    [=](const Values& x) { return cast(type, cast<int>(x[0]) + cast<int>(x[1])); });
    std::tie(result.node().rounded, result.node().zero) = std::pair(rounded, zero);
    return result;
}

Tensors quantize_linear(const Operation& operation) {
    const int64_t axis = operation.integer("axis", 1), code = operation.integer("output_dtype", 0);
    const Type type = operation.has(2) ? operation[2].type() : code != 0 ? type_from_onnx(code) : UInt(8);
    return {quantized(operation[0], factor(operation[1], operation[0], axis),
                      factor(optional(operation, 2), operation[0], axis), type)};
}

// The integers at this place among the inputs, with their scale and zero after them.
Tensor dequantized_input(const Operation& operation, size_t first, int64_t axis) {
    const Tensor& integers = operation[first];
    return dequantized(integers, factor(operation[first + 1], integers, axis),
                       factor(optional(operation, first + 2), integers, axis));
}

Tensor quantized_output(const Operation& operation, const Tensor& reals, size_t scale, Type usual) {
    const Tensor zero = optional(operation, scale + 1);
    return quantized(reals, factor(operation[scale], reals, 1), factor(zero, reals, 1),
                     zero.defined() ? zero.type() : usual);
}

Tensors dynamic_quantize_linear(const Operation& operation) {
    const Tensor all = reshaped(operation[0], {static_cast<int>(operation[0].size())});
    const auto extreme = [&](const char* op) {
        const Node node{operation.node.name, op, "", 13, {}, {0}, {{"keepdims", Attribute::Integer, {0}}}};
        return stored(find_operator(node)->apply({node, {all}})[0]);
    };
    if (all.type() != Float(32)) fail("its input must be float32");
    const Tensor low = extreme("ReduceMin");
    const Tensor scale = stored(pointwise(Float(32), {low, extreme("ReduceMax")}, [](const Values& x) {
        const Expr range = max(x[1], 0) - min(x[0], 0);
        return select(range == 0, 1.0F, range / 255);
    }));
    const Tensor zero = stored(pointwise(
        UInt(8), {low, scale}, [](const Values& x) { return saturating_cast<uint8_t>(round(-min(x[0], 0) / x[1])); }));
    return {quantized(operation[0], scale, zero, UInt(8)), scale, zero};
}

// A bias in steps of the product of the scales.
Tensor dequantized_bias(const Operation& operation, size_t bias) {
    if (!operation.has(bias)) return {};
    return pointwise(Float(32), {operation[bias], along(operation[1], 0, 1), along(operation[4], 0, 1)},
                     [](const Values& x) { return cast<float>(x[0]) * (cast<float>(x[1]) * cast<float>(x[2])); });
}

// Applies one of ONNX's own operators, under this node's name and attributes.
Tensor apply_as(const char* op, const Operation& operation, const Tensors& inputs) {
    Node node = operation.node;
    std::tie(node.op, node.domain, node.opset) = std::tuple(op, "", 13);
    return find_operator(node)->apply({node, inputs})[0];
}

Tensor dequantized_weights(const Operation& operation, int64_t axis) {
    const Tensor weights = dequantized_input(operation, 3, axis);
    weights.node().is_fixed = !key_of(operation, {3, 4, 5}).empty();
    return weights;
}

Tensors qlinear_conv(const Operation& operation) {
    const Tensor reals = apply_as(
        "Conv", operation,
        {dequantized_input(operation, 0, 1), dequantized_weights(operation, 0), dequantized_bias(operation, 8)});
    return {quantized_output(operation, reals, 6, operation[0].type())};
}

Tensors qlinear_matmul(const Operation& operation) {
    const Tensor reals =
        apply_as("MatMul", operation, {dequantized_input(operation, 0, -2), dequantized_weights(operation, -1)});
    return {quantized_output(operation, reals, 6, operation[0].type())};
}

Tensors qgemm(const Operation& operation) {
    const float alpha = operation.real("alpha", 1);
    Tensor bias = dequantized_bias(operation, 6);
    if (bias.defined()) bias = pointwise(Float(32), {bias}, [alpha](const Values& x) { return x[0] * alpha; });
    const Tensor reals = apply_as("Gemm", operation,
                                  {dequantized_input(operation, 0, 0),
                                   dequantized_weights(operation, operation.integer("transB", 0) != 0 ? 0 : 1), bias});
    return {operation.has(7) ? quantized_output(operation, reals, 7, operation[0].type()) : reals};
}

// onnxruntime's own: so many inputs with their scales and zeros, and then those of the output.
template <size_t Count>
Tensors qlinear(const Operation& operation) {
    Tensors inputs;
    for (size_t i = 0; i < Count; ++i) inputs.push_back(dequantized_input(operation, 3 * i, 1));
    const Tensor reals = apply_as(operation.node.op.c_str() + std::strlen("QLinear"), operation, inputs);
    return {quantized_output(operation, reals, 3 * Count, operation[0].type())};
}

Tensors qlinear_concat(const Operation& operation) {
    Tensors parts;
    for (size_t i = 2; i < operation.inputs.size(); i += 3)
        parts.push_back(quantized_output(operation, dequantized_input(operation, i, 1), 0, operation[2].type()));
    return {apply_as("Concat", operation, parts)};
}

void require_bytes(const Operation& operation) {
    for (size_t i = 0; i < 2; ++i) {
        if (!is_byte(operation[i].type()) || (operation.has(i + 2) && operation[i + 2].type() != operation[i].type()))
            fail("its inputs must be bytes, with zero points of their own types");
    }
}

Tensors conv_integer(const Operation& operation) {
    require_bytes(operation);
    Convolution convolution = convolution_of(operation, 0, 1, SIZE_MAX);
    convolution.zero = factor(optional(operation, 2), convolution.input, 1);
    convolution.weight_zero = factor(optional(operation, 3), convolution.weights, 0);
    convolution.key = key_of(operation, {1, 3});
    return {pointwise(Int(32), {convolve(convolution)}, [](const Values& x) { return cast<int>(x[0]); })};
}

Tensors matmul_integer(const Operation& operation) {
    require_bytes(operation);
    const auto zero = [&](size_t side, int axis) {
        const Tensor given = optional(operation, side + 2);
        if (!given.defined() || given.rank() < 2) return factor(given, operation[side], axis);
        if (broadcast_shape(given.shape(), operation[side].shape()) != operation[side].shape())
            fail("a zero point is larger than its matrix");
        return given;
    };
    return {multiply(operation[0], operation[1], key_of(operation, {1, 3}), zero(0, -2), zero(1, -1))};
}

// Null unless it is made of bytes, with one scale for all, or else for each index along this axis.
const Quantization* bytes_of(const Tensor& tensor, int axis) {
    const Quantization* found = tensor.node().quantization.get();
    if (!found || tensor.type() != Float(32) || !is_byte(found->integers.type())) return nullptr;
    const auto fits = [&](const Tensor& factor) {
        return !factor.defined() || factor.size() == 1 || (axis >= 0 && factor.rank() == tensor.rank() - axis);
    };
    return fits(found->scale) && fits(found->zero) ? found : nullptr;
}

}  // namespace

Tensor convolve_quantized(const Convolution& given) {
    const Quantization *input = bytes_of(given.input, -1), *weights = bytes_of(given.weights, 0);
    if (!input || !weights || (given.bias.defined() && given.bias.type() != Float(32))) return {};
    const int rank = given.input.rank();
    // Another plan may see only floats here, and pack those in the same shape.
    const std::string key = given.key.empty() ? "" : given.key + " as integers";
    const Tensor sums = convolve(
        {input->integers, weights->integers, {}, input->zero, weights->zero, given.groups, given.windows, key});
    const Tensor scale = pointwise(Float(32), {input->scale, along(weights->scale, 1, rank)},
                                   [](const Values& x) { return x[0] * x[1]; });
    const Tensor bias = given.bias.defined() ? along(given.bias, 1, rank) : constant(Float(32), {}, {0});
    return scaled(sums, scale, bias);
}

Tensor multiply_quantized(const Tensor& a, const Tensor& b, bool turns_a, bool turns_b, const std::string& key) {
    const Quantization *left = bytes_of(a, -1), *right = bytes_of(b, b.rank() < 2 ? -1 : turns_b ? 0 : b.rank() - 1);
    if (!left || !right || (turns_a && a.rank() != 2)) return {};
    const auto turned = [](const Tensor& matrix, bool turns) { return turns ? transposed(matrix, {1, 0}) : matrix; };
    const Tensor sums = multiply(turned(left->integers, turns_a), turned(right->integers, turns_b), key, left->zero,
                                 along(right->zero, 0, 1));
    const Tensor scale =
        pointwise(Float(32), {left->scale, along(right->scale, 0, 1)}, [](const Values& x) { return x[0] * x[1]; });
    return pointwise(Float(32), {sums, scale}, [](const Values& x) { return cast<float>(x[0]) * x[1]; });
}

Operators quantized_operators() {
    return {
        {"ConvInteger", conv_integer, Operator::Fusing, kConvolutionAttributes},
        {"DequantizeLinear",
         [](const Operation& operation) {
             return Tensors{dequantized_input(operation, 0, operation.integer("axis", 1))};
         },
         Operator::Pointwise, "axis block_size=0 output_dtype=0"},
        {"DynamicQuantizeLinear", dynamic_quantize_linear, Operator::Plain, "", 0, 3},
        {"MatMulInteger", matmul_integer, Operator::Fusing},
        {"QLinearConv", qlinear_conv, Operator::Fusing, kConvolutionAttributes},
        {"QLinearMatMul", qlinear_matmul, Operator::Fusing},
        {"QuantizeLinear", quantize_linear, Operator::Pointwise,
         "axis block_size=0 output_dtype=0|2|3|4|5 precision=0|1 saturate"},
        {"com.microsoft.QGemm", qgemm, Operator::Fusing, "alpha transA transB"},
        {"com.microsoft.QLinearAdd", qlinear<2>, Operator::Pointwise},
        {"com.microsoft.QLinearAveragePool", qlinear<1>, Operator::Plain,
         "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID ceil_mode channels_last=0 count_include_pad kernel_shape pads "
         "strides"},
        {"com.microsoft.QLinearConcat", qlinear_concat, Operator::Fusing, "axis"},
        {"com.microsoft.QLinearGlobalAveragePool", qlinear<1>, Operator::Plain, "channels_last=0"},
        {"com.microsoft.QLinearLeakyRelu", qlinear<1>, Operator::Pointwise, "alpha"},
        {"com.microsoft.QLinearMul", qlinear<2>, Operator::Pointwise},
        {"com.microsoft.QLinearSigmoid", qlinear<1>, Operator::Pointwise},
        {"com.microsoft.QLinearSoftmax", qlinear<1>, Operator::Plain, "axis opset=13|14|15|16|17|18|19|20|21"},
    };
}

}  // namespace mh::dnn
