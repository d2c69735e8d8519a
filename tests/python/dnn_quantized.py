"""Steps of random int8 graphs. Each maps floats to floats, by way of bytes."""

import functools

import numpy as np
from dnn_compare import FULL_RANGE
from dnn_layers import BLOCKS, filters, grouping, pool, window
from dnn_random import CHANNELS, require


def grid(net, values):
    """A scale and a zero point, which may leave the extremes to saturate."""
    low, high = min(values.min(), 0), max(values.max(), 0.1)
    scale = np.float32((high - low) / 255 * net.random.uniform(0.8, 1.1))
    zero = np.clip(np.round(-low / scale), 0, 255) + np.iinfo(net.bytes).min
    return net.initializer(scale), net.initializer(net.bytes(zero))


def to_bytes(net, x):
    """The bytes, the scale and the zero point of x: those that it came from, if it did."""
    maker = next((node for node in net.nodes if x in node.output), None)
    if maker and maker.op_type == "DequantizeLinear":
        return list(maker.input)
    parameters = grid(net, net.values[x])
    return [net.op("QuantizeLinear", x, *parameters), *parameters]


def rounded(net, x):
    return net.op("DequantizeLinear", *to_bytes(net, x))


def weight_bytes(net, weights, axis):
    """With one scale for all, or one for each channel. Signed ones are symmetric."""
    others = tuple(each for each in range(weights.ndim) if each != axis) if net.chance(0.7) else None
    most = 127 if FULL_RANGE else 63
    scale = (np.abs(weights).max(others, keepdims=True) / most).astype(np.float32)
    signed = net.bytes == np.int8 or net.chance(0.8)
    dtype, zero = (np.int8, 0) if signed else (np.uint8, net.between(100, 150))
    whole = np.clip(np.round(weights / scale) + zero, np.iinfo(dtype).min, np.iinfo(dtype).max).astype(dtype)
    scale = scale.reshape(-1 if others else ())
    return whole, scale, np.full(scale.shape, zero, dtype)


def product(net, operator, x, weights, axis, **attributes):
    """A Conv, Gemm or MatMul between QuantizeLinear and DequantizeLinear nodes, or as one QLinear node."""
    data, weights = to_bytes(net, x), weight_bytes(net, weights, axis)
    operands = [net.op("DequantizeLinear", *data), net.op("DequantizeLinear", *weights, axis=axis)]
    bias = []
    if operator != "MatMul" and net.chance(0.8):
        scale = net.values[data[1]] * weights[1]
        bias = [np.round(net.floats([weights[0].shape[axis]], 0.3) / scale).astype(np.int32)]
        operands.append(net.op("DequantizeLinear", *bias, scale, np.zeros(scale.shape, np.int32), axis=0))
    y = net.op(operator, *operands, **attributes)
    if operator != "Gemm" and net.chance(net.share_of_qlinear):
        parameters = grid(net, net.values[y])
        y = net.op(f"QLinear{operator}", *data, *weights, *parameters, *bias, **attributes)
        return net.op("DequantizeLinear", y, *parameters)
    return rounded(net, net.activate(y, net.pick([None, None, "relu", "relu6"])))


def convolve(net, x, attributes, groups, channels):
    return product(net, "Conv", x, filters(net, x, attributes, groups, channels), 0, group=groups, **attributes)


def conv(net, x):
    return convolve(net, x, window(net, x), *grouping(net, net.shape(x)[1]))


def dense(net, x):
    x = net.op("Flatten", x) if net.chance() else x
    inner = net.shape(x)[-1]
    require(inner < 5000)
    weights = net.floats([inner, net.pick(CHANNELS)], inner**-0.5)
    if net.rank(x) == 2 and net.chance():
        return product(net, "Gemm", x, weights.T, 0, transB=1)
    return product(net, "MatMul", x, weights, 1)


def integer_product(net, x):
    """Of bytes with a scale that is found at run time, as dynamic quantization has it."""
    data, scale, zero = net.ops(3, "DynamicQuantizeLinear", x)
    if net.chance():
        operator, attributes = "ConvInteger", window(net, x)
        weights = filters(net, x, attributes, 1, net.pick(CHANNELS))
    else:
        operator, attributes = "MatMulInteger", {}
        weights = net.floats([net.shape(x)[-1], net.pick(CHANNELS)], net.shape(x)[-1] ** -0.5)
    whole = np.clip(weights * 50 + 120, 0, 255).astype(np.uint8)
    sums = net.op("Cast", net.op(operator, data, whole, zero, np.uint8(120), **attributes), to=1)
    return rounded(net, net.op("Mul", sums, net.op("Mul", scale, net.scalar(0.0201))))


def between_bytes(step):
    return lambda net, x: rounded(net, step(net, rounded(net, x)))


def other(net, x):
    return net.op(net.pick(["GlobalAveragePool", "Sigmoid", "LeakyRelu", "Relu", "Softmax"]), x)


def arithmetic(net, x):
    return net.op(net.pick(["Add", "Mul"]), x, rounded(net, net.like(x)))


QUANTIZED = [
    *[conv] * 5,
    dense,
    integer_product,
    *(between_bytes(functools.partial(block, layer=convolve)) for block in BLOCKS),
    *map(between_bytes, (pool, other, arithmetic)),
]
