// Convolutions, matrix products, and the batch normalization that folds into them.
#include "ops/convolution.hpp"

#include "layers/product.hpp"
#include "minihalide/math.hpp"
#include "minihalide/operators.hpp"
#include "ops/quantized.hpp"
#include "tensor_node.hpp"

namespace mh::dnn {
namespace {

using Values = std::vector<Expr>;

Tensor converted(const Tensor& tensor, Type type) {
    if (!tensor.defined() || tensor.type() == type) return tensor;
    return pointwise(type, {tensor}, [type](const Values& x) { return cast(type, x[0]); });
}

// Floats of 16 bits are summed in 32, and any integers in doubles.
Type working_type(const Operation& operation) {
    const Type type = operation[0].type();
    for (const Tensor& input : operation.inputs) {
        if (input.defined() && input.type() != type)
            fail("its inputs are of ", type.name(), " and of ", input.type().name());
    }
    return !type.is_float() || type.bits() == 64 ? Float(64) : Float(32);
}

Tensors conv(const Operation& operation) {
    Convolution convolution = convolution_of(operation, 0, 1, 2);
    if (const Tensor result = convolve_quantized(convolution); result.defined()) return {result};
    const Type type = working_type(operation);
    for (Tensor* each : {&convolution.input, &convolution.weights, &convolution.bias}) *each = converted(*each, type);
    return {converted(convolve(convolution), operation[0].type())};
}

// Along one axis of a transposed convolution.
struct Spread {
    int size, stride, dilation, before, output;
};

std::vector<Spread> spreads_of(const Operation& operation) {
    const Tensor &input = operation[0], &weights = operation[1];
    const size_t count = input.rank() - 2;
    const auto list = [&](const char* name, size_t length, int64_t usual) {
        const std::vector<int64_t> values = operation.integers(name, std::vector<int64_t>(length, usual));
        if (values.size() != length) fail(name, " must have ", length, " values, but is ", values);
        return values;
    };
    const auto strides = list("strides", count, 1), dilations = list("dilations", count, 1),
               pads = list("pads", 2 * count, 0), extra = list("output_padding", count, 0);
    const std::vector<int64_t> asked = operation.integers("output_shape");
    if (!asked.empty() && asked.size() != count && asked.size() != count + 2)
        fail("output_shape must have ", count, " values");
    const std::string mode = operation.word("auto_pad", "NOTSET");
    std::vector<Spread> spreads;
    for (size_t d = 0; d < count; ++d) {
        const int size = weights.shape()[d + 2], stride = extent_of(strides[d], "a stride", 1),
                  dilation = extent_of(dilations[d], "a dilation", 1);
        const int64_t length = input.shape()[d + 2];
        const int64_t full =
            extent_of(stride * (length - 1) + extent_of(extra[d], "output_padding") + int64_t{size - 1} * dilation + 1,
                      "an extent", 1);
        int64_t before = extent_of(pads[d], "a pad"), output = full - before - extent_of(pads[d + count], "a pad");
        if (!asked.empty() || mode.rfind("SAME", 0) == 0) {
            output = asked.empty() ? length * stride : extent_of(asked[asked.size() - count + d], "an extent");
            const int64_t total = std::max<int64_t>(full - output, 0);
            before = mode == "SAME_UPPER" ? total / 2 : total - total / 2;
        }
        spreads.push_back({size, stride, dilation, static_cast<int>(before), extent_of(output, "an extent", 1)});
    }
    return spreads;
}

// Each phase of the strides is an ordinary convolution, so they are its channels, which are then spread out.
Tensors conv_transpose(const Operation& operation) {
    const Type type = working_type(operation);
    const Tensor input = converted(operation[0], type), weights = converted(operation[1], type);
    const int groups = extent_of(operation.integer("group", 1), "group", 1);
    if (input.rank() < 3 || weights.rank() != input.rank() || weights.extent(0) != input.extent(1) ||
        input.extent(1) % groups != 0 || weights.size() == 0)
        fail("weights of the shape ", weights.shape(), " in ", groups, " groups do not fit an input of ",
             input.shape());
    const std::vector<Spread> spreads = spreads_of(operation);
    const int depth = input.extent(1) / groups, own = weights.extent(1), rank = input.rank();
    Convolution convolution{input, {}, {}, {}, {}, groups, {}, key_of(operation, {1})};
    Shape phased{0, depth}, shape{input.extent(0), extent_of(int64_t{own} * groups, "the channels")},
        phases{groups, own};
    for (int d = 0; d < rank - 2; ++d) {
        const Spread& spread = spreads[d];
        const int taps = (spread.size - 1) * spread.dilation / spread.stride + 1,
                  length = (spread.before + spread.output - 1) / spread.stride + 1;
        convolution.windows.push_back({taps, 1, 1, taps - 1, 0, input.extent(d + 2), length});
        phased.push_back(taps), shape.push_back(spread.output), phases.push_back(spread.stride);
    }
    phased[0] = static_cast<int>(size_of(phases));
    const int group_size = phased[0] / groups;
    convolution.weights = formula(type, phased, {}, {weights}, [=](const Index& index) {
        Index source{index[0] / group_size * depth + index[1], index[0] % own};
        Expr phase = index[0] % group_size / own, exists = Expr(true);
        for (int d = 0; d < rank - 2; phase /= spreads[d++].stride) {
            const Spread& spread = spreads[d];
            const Expr place = (phased[d + 2] - 1 - index[d + 2]) * spread.stride + phase % spread.stride;
            exists = exists && place % spread.dilation == 0 && place / spread.dilation < spread.size;
            source.push_back(min(place / spread.dilation, spread.size - 1));
        }
        return select(exists, weights(source), make_zero(type));
    });
    const Tensor gathered = convolve(convolution), bias = operation.has(2) ? converted(operation[2], type) : Tensor();
    if (bias.defined() && bias.shape() != Shape{shape[1]})
        fail("its bias must have the shape [", shape[1], "], but has ", bias.shape());
    const Tensor result = formula(type, shape, channels_last(rank), {gathered, bias}, [=](const Index& index) {
        Index source{index[0], groups == 1 ? index[1] : index[1] / own * group_size + index[1] % own};
        for (int d = 0, step = own; d < rank - 2; step *= spreads[d++].stride) {
            source[1] += (index[d + 2] + spreads[d].before) % spreads[d].stride * step;
            source.push_back((index[d + 2] + spreads[d].before) / spreads[d].stride);
        }
        return bias.defined() ? gathered(source) + bias({index[1]}) : gathered(source);
    });
    return {converted(result, operation[0].type())};
}

Tensor product(const Operation& operation, bool turns_a, bool turns_b) {
    const std::string key = key_of(operation, {1});
    if (const Tensor result = multiply_quantized(operation[0], operation[1], turns_a, turns_b, key); result.defined())
        return result;
    // Wide integers are summed as they are, which is exact, and wraps.
    const Type own = operation[0].type(), usual = working_type(operation), type = own.bits() >= 32 ? own : usual;
    const auto side = [&](int i, bool turns) {
        if (!turns || operation[i].rank() < 2) return converted(operation[i], type);
        std::vector<int> axes = row_major(operation[i].rank());
        std::swap(axes[0], axes[1]);
        return converted(transposed(operation[i], {axes.rbegin(), axes.rend()}), type);
    };
    return multiply(side(0, turns_a), side(1, turns_b), key);
}

Tensors gemm(const Operation& operation) {
    const bool takes_batches = operation.node.opset >= 29;
    if ((takes_batches ? operation[0].rank() == 0 : operation[0].rank() != 2) || operation[1].rank() != 2)
        fail("its inputs must be matrices, but are ", operation[0].shape(), " and ", operation[1].shape());
    const float alpha = operation.real("alpha", 1), beta = operation.real("beta", 1);
    Tensors terms{product(operation, operation.integer("transA", 0) != 0, operation.integer("transB", 0) != 0)};
    if (operation.has(2) && beta != 0) terms.push_back(operation[2]);
    if (broadcast_shape(terms[0].shape(), terms.back().shape()) != terms[0].shape())
        fail("its third input, of ", terms.back().shape(), ", is larger than the product");
    const Type type = operation[0].type();
    return {pointwise(type, terms, [=](const Values& x) {
        const auto times = [&](const Expr& term, float factor) {
            const Expr wide = cast(x[0].type(), term);
            return factor == 1 ? wide : (wide.type().is_float() ? wide : cast<double>(wide)) * factor;
        };
        return cast(type, x.size() == 1 ? times(x[0], alpha) : times(x[0], alpha) + times(x[1], beta));
    })};
}

Tensors batch_normalization(const Operation& operation) {
    const Tensor& input = operation[0];
    if (!input.type().is_float() || input.rank() == 0) fail("its input must have floats and an axis");
    const Type type = input.type().bits() == 64 ? Float(64) : Float(32);
    const int channels = input.rank() > 1 ? input.extent(1) : 1;
    Tensors terms;
    for (int i = 1; i < 5; ++i) {
        if (operation[i].shape() != Shape{channels})
            fail("input ", i, " must have the shape [", channels, "], but has ", operation[i].shape());
        terms.push_back(converted(operation[i], type));
    }
    const float epsilon = operation.real("epsilon", 1e-5F);
    const Tensor scale =
        pointwise(type, {terms[0], terms[3]}, [=](const Values& x) { return x[0] / sqrt(x[1] + epsilon); });
    const auto shift_after = [&](const Tensor& bias) {
        return pointwise(type, {scale, terms[1], terms[2], bias},
                         [](const Values& x) { return (x[3] - x[2]) * x[0] + x[1]; });
    };
    const Tensor none = constant(type, {}, {0});
    const auto& before = input.node().convolution;
    if (before && before->weights.type() == type && before->weights.is_constant() && scale.is_constant()) {
        Convolution folded = *before;
        folded.weights = pointwise(type, {folded.weights, along(scale, 0, input.rank())},
                                   [](const Values& x) { return x[0] * x[1]; });
        folded.bias = shift_after(folded.bias.defined() ? folded.bias : none);
        folded.key = folded.key.empty() ? "" : key_of(operation, {1, 4});
        return {convolve(folded)};
    }
    const auto by_channel = [&](const Tensor& values) {
        return along(values, std::min(input.rank() - 1, 1), input.rank());
    };
    return {pointwise(input.type(), {input, by_channel(scale), by_channel(shift_after(none))},
                      [=](const Values& x) { return cast(x[0].type(), cast(type, x[0]) * x[1] + x[2]); })};
}

}  // namespace

Tensor along(const Tensor& values, int axis, int rank) {
    if (!values.defined() || values.size() == 1) return values.defined() ? reshaped(values, {}) : values;
    Shape shape(rank - axis, 1);
    shape[0] = static_cast<int>(values.size());
    return reshaped(values, shape);
}

std::string key_of(const Operation& operation, std::initializer_list<size_t> inputs) {
    for (const size_t input : inputs) {
        if (operation.has(input) && !operation[input].node().is_fixed) return {};
    }
    return operation.node.name;
}

Convolution convolution_of(const Operation& operation, size_t input, size_t weights, size_t bias) {
    Convolution result{operation[input], operation[weights], operation.has(bias) ? operation[bias] : Tensor()};
    const Shape &in = result.input.shape(), &own = result.weights.shape();
    result.groups = extent_of(operation.integer("group", 1), "group", 1);
    if (in.size() < 3 || in.size() > 8 || own.size() != in.size() || int64_t{own[1]} * result.groups != in[1] ||
        own[0] % result.groups != 0)
        fail("weights of the shape ", own, " in ", result.groups, " groups do not fit an input of ", in);
    if (result.bias.defined() && result.bias.shape() != Shape{own[0]})
        fail("its bias must have the shape [", own[0], "], but has ", result.bias.shape());
    const std::vector<int64_t> kernel(own.begin() + 2, own.end());
    if (operation.integers("kernel_shape", kernel) != kernel)
        fail("its kernel_shape is not that of its weights, ", kernel);
    result.windows = windows_of(operation, in, {own.begin() + 2, own.end()});
    result.key = key_of(operation, {weights});
    return result;
}

Operators convolution_operators() {
    return {
        {"BatchNormalization", batch_normalization, Operator::Fusing, "epsilon momentum spatial=1 training_mode=0"},
        {"Conv", conv, Operator::Fusing, kConvolutionAttributes},
        {"ConvTranspose", conv_transpose, Operator::Fusing,
         "auto_pad=NOTSET|SAME_UPPER|SAME_LOWER|VALID dilations group kernel_shape output_padding output_shape pads "
         "strides"},
        {"Gemm", gemm, Operator::Fusing, "alpha beta transA transB"},
        {"MatMul",
         [](const Operation& operation) {
             return Tensors{converted(product(operation, false, false), operation[0].type())};
         },
         Operator::Fusing},
    };
}

}  // namespace mh::dnn
