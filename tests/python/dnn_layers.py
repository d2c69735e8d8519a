"""Steps of random graphs: convolutions, products and the blocks that networks make of them."""

import math

import numpy as np
from dnn_random import CHANNELS, require


def window(net, x, dilate=True):
    """The attributes of a convolution or a pooling. Most are what networks use, since those have their own code."""
    axes = net.rank(x) - 2
    require(1 <= axes <= 3)
    if net.chance(0.6):
        size, stride = net.pick([1, 1, 3, 3, 3, 3, 5, 7, 2]), net.pick([1, 1, 1, 2])
        pad = net.pick([size // 2, size // 2, 0])
        return {"kernel_shape": [size] * axes, "strides": [stride] * axes, "pads": [pad] * 2 * axes}
    sizes = [net.between(1, 5) for _ in range(axes)]
    attributes = {"kernel_shape": sizes, "strides": [net.pick([1, 1, 2, 3]) for _ in sizes]}
    if net.chance(0.2):
        # Where a stride passes over the last elements, onnxruntime's padding is negative.
        require(all(stride <= size for stride, size in zip(attributes["strides"], sizes, strict=True)))
        return attributes | {"auto_pad": net.pick(["SAME_UPPER", "SAME_LOWER", "VALID"])}
    if dilate and net.chance(0.4):
        attributes["dilations"] = [net.between(1, 3) for _ in sizes]
    return attributes | {"pads": [net.between(0, size - net.chance(0.8)) for size in sizes * 2]}


def same(net, x, size, stride=1):
    axes = net.rank(x) - 2
    require(1 <= axes <= 3)
    return {"kernel_shape": [size] * axes, "strides": [stride] * axes, "pads": [size // 2] * 2 * axes}


def grouping(net, channels):
    """The groups and the output channels of a convolution."""
    kind = net.pick(["dense", "dense", "dense", "depthwise", "grouped"])
    if kind == "dense":
        return 1, net.pick(CHANNELS)
    if kind == "depthwise":
        return channels, channels * net.pick([1, 1, 1, 2, 3])
    groups = net.pick([count for count in range(1, channels + 1) if channels % count == 0])
    return groups, groups * net.pick([1, 2, 3, 4, 8, 16, 17])


def filters(net, x, attributes, groups, channels):
    shape = [channels, net.shape(x)[1] // groups, *attributes["kernel_shape"]]
    require(math.prod(shape) < 500_000)
    return net.floats(shape, math.prod(shape[1:]) ** -0.5)


def bias(net, channels):
    return [net.weight(net.floats([channels], 0.3))] if net.chance(0.8) else []


def batch_norm(net, x):
    require(net.rank(x) >= 2)
    scale, shift, mean, variance = net.floats([4, net.shape(x)[1]])
    return net.op("BatchNormalization", x, scale, shift, mean, np.abs(variance) + 0.5, epsilon=net.pick([1e-5, 0.1]))


def finish(net, x):
    """What often follows a product, and is fused with it."""
    if net.chance(0.15):
        x = batch_norm(net, x)
    if net.chance(0.1):
        x = net.op(net.pick(["Add", "Mul"]), x, net.like(x))
    return net.activate(x, net.pick([None, None, "relu", "relu", "relu6", "silu"]))


def convolve(net, x, attributes, groups, channels):
    weights = net.weight(filters(net, x, attributes, groups, channels))
    return finish(net, net.op("Conv", x, weights, *bias(net, channels), group=groups, **attributes))


def conv(net, x):
    return convolve(net, x, window(net, x), *grouping(net, net.shape(x)[1]))


def conv_transpose(net, x):
    attributes = window(net, x)
    groups, channels = grouping(net, net.shape(x)[1])
    if net.chance(0.4):
        attributes["output_padding"] = [net.between(0, stride - 1) for stride in attributes["strides"]]
    weights = filters(net, x, attributes, groups, channels)
    weights = net.weight(weights.reshape(net.shape(x)[1], -1, *weights.shape[2:]))
    return finish(net, net.op("ConvTranspose", x, weights, *bias(net, channels), group=groups, **attributes))


def residual(net, x, layer=convolve):
    y = layer(net, x, same(net, x, net.pick([1, 3, 3])), 1, net.pick(CHANNELS))
    y = layer(net, y, same(net, x, net.pick([1, 3])), 1, net.shape(x)[1])
    return net.activate(net.op("Add", *net.pick([(x, y), (y, x)])), net.pick([None, "relu"]))


def inverted_residual(net, x, layer=convolve):
    depthwise = same(net, x, net.pick([3, 3, 5]), net.pick([1, 1, 2]))
    wide = net.pick([*CHANNELS, 144, 192])
    y = layer(net, layer(net, x, same(net, x, 1), 1, wide), depthwise, wide, wide)
    if net.chance(0.15):
        # Another reader keeps it from being fused away.
        net.results.append(y)
    y = layer(net, y, same(net, x, 1), 1, net.pick([net.shape(x)[1], net.pick(CHANNELS)]))
    return net.op("Add", x, y) if net.shape(x) == net.shape(y) else y


def diamond(net, x, layer=convolve):
    branches = [
        layer(net, x, same(net, x, net.pick([1, 3, 5])), 1, net.pick(CHANNELS)) if net.chance(0.8) else x
        for _ in range(net.between(2, 4))
    ]
    return net.op("Concat", *branches, axis=1)


def squeeze_and_excite(net, x):
    pointwise = same(net, x, 1)
    gate = convolve(net, net.op("GlobalAveragePool", x), pointwise, 1, net.pick(CHANNELS))
    gate = convolve(net, gate, pointwise, 1, net.shape(x)[1])
    return net.op("Mul", x, net.op(net.pick(["Sigmoid", "HardSigmoid"]), gate))


def pool(net, x):
    operator = net.pick(["MaxPool", "MaxPool", "AveragePool", "AveragePool", "LpPool"])
    attributes = window(net, x, dilate=False)
    # onnxruntime gives an element where a window is larger than its padded input.
    before, after = np.reshape(attributes.get("pads", [0] * 2 * (net.rank(x) - 2)), (2, -1))
    room = before + net.shape(x)[2:] + after - attributes["kernel_shape"]
    require(all(room >= 0))
    if operator == "AveragePool":
        attributes["count_include_pad"] = net.between(0, 1)
    if "auto_pad" not in attributes and net.chance(0.3):
        # Until opset 22, onnxruntime infers a window that starts past the input, and then does not compute it.
        require(net.opset >= 22 or all(-room % attributes["strides"] + after < attributes["kernel_shape"]))
        attributes["ceil_mode"] = 1
    return net.op(operator, x, **attributes)


def global_pool(net, x):
    require(net.rank(x) >= 3)
    return net.op(net.pick(["GlobalAveragePool", "GlobalMaxPool", "GlobalLpPool"]), x)


def gemm(net, x):
    x = x if net.rank(x) == 2 else net.op("Flatten", x, axis=net.axis(x))
    flip_a, flip_b = int(net.chance(0.2)), int(net.chance())
    rows, inner = net.shape(x)[:: -1 if flip_a else 1]
    columns = net.pick(CHANNELS)
    require(inner * columns < 500_000)
    operands = [net.weight(net.floats([inner, columns][:: -1 if flip_b else 1], inner**-0.5), 0.2)]
    if net.chance(0.8):
        operands.append(net.weight(net.floats(net.pick([[columns], [columns], [], [rows, 1], [rows, columns]]))))
    factors = {"alpha": net.pick([1.0, 1.0, -0.5]), "beta": net.pick([1.0, 1.0, 0.0, 2.0])}
    return finish(net, net.op("Gemm", x, *operands, transA=flip_a, transB=flip_b, **factors))


def matmul(net, x):
    require(net.rank(x) >= 1)
    left = net.rank(x) >= 2 and net.chance(0.25)
    inner = net.shape(x)[-2 if left else -1]
    batch = [net.pick([1, extent if extent > 1 else 2]) for extent in net.shape(x)[:-2]][net.between(0, 2) :]
    matrix = [inner, net.pick(CHANNELS)][:: -1 if left else 1]
    shape = net.pick([matrix, matrix, batch + matrix, batch + matrix, [inner]])
    require(math.prod(shape) < 500_000)
    other = net.weight(net.floats(shape, inner**-0.5), 0.3)
    return finish(net, net.op("MatMul", *((other, x) if left else (x, other))))


def attention(net, x):
    require(net.rank(x) >= 2)
    order = [*range(net.rank(x) - 2), net.rank(x) - 1, net.rank(x) - 2]
    scores = net.op("MatMul", net.op("Div", x, net.scalar(net.shape(x)[-1])), net.op("Transpose", x, perm=order))
    return net.op("MatMul", net.op("Softmax", scores, axis=-1), x)


BLOCKS = [residual, inverted_residual, diamond]
LAYERS = [*[conv] * 6, *BLOCKS, conv_transpose, squeeze_and_excite, pool, pool, global_pool, gemm, matmul]
PRODUCTS = [gemm, matmul, matmul, attention]
