"""Convolutional networks that give a score for each of 1,000 classes."""

import onnx

from .builder import Builder, Shape

CLASSES = 1000


def resnet(net: Builder, shape: Shape, depths: list[int], bottleneck: bool) -> onnx.ModelProto:
    """He et al., "Deep residual learning for image recognition", with the stride in the 3x3 convolution."""
    x = net.conv(net.input("image", shape), (3, 64), 7, 2, "relu", name="conv1", norm="bn1")
    x = net.max_pool(x, 3, 2, 1)
    channels = 64
    for stage, depth in enumerate(depths):
        width = 64 << stage
        for block in range(depth):
            stride = 2 if stage > 0 and block == 0 else 1
            layers = [(width, 1, 1), (width, 3, stride), (4 * width, 1, 1)]
            if not bottleneck:
                layers = [(width, 3, stride), (width, 3, 1)]
            x = residual(net, x, channels, layers, f"layer{stage + 1}.{block}")
            channels = layers[-1][0]
    return net.model({net.dense(net.pool_all(x), (channels, CLASSES), "fc"): [shape[0], CLASSES]})


def residual(net: Builder, x: str, channels: int, layers: list[tuple[int, int, int]], block: str) -> str:
    """Each layer is its channels, size and stride."""
    y, before = x, channels
    for index, (after, size, stride) in enumerate(layers, 1):
        activation, gain = (None, 0.5) if index == len(layers) else ("relu", 1.0)
        name, norm = f"{block}.conv{index}", f"{block}.bn{index}"
        y = net.conv(y, (before, after), size, stride, activation, name=name, norm=norm, gain=gain)
        before = after
    if before != channels:
        stride = max(layer[2] for layer in layers)
        x = net.conv(x, (channels, before), 1, stride, name=f"{block}.downsample.0", norm=f"{block}.downsample.1")
    return net.op("Relu", net.op("Add", y, x))


def resnet18(net: Builder, shape: Shape) -> onnx.ModelProto:
    return resnet(net, shape, [2, 2, 2, 2], bottleneck=False)


def resnet50(net: Builder, shape: Shape) -> onnx.ModelProto:
    return resnet(net, shape, [3, 4, 6, 3], bottleneck=True)


def squeeze_and_excite(net: Builder, x: str, channels: int, squeezed: int) -> str:
    gate = net.conv(net.op("GlobalAveragePool", x), (channels, squeezed), activation="silu", norm=None)
    return net.op("Mul", net.op("Sigmoid", net.conv(gate, (squeezed, channels), norm=None)), x)


def inverted_residuals(
    net: Builder, shape: Shape, stages: list[tuple[int, int, int, int, int]], activation: str, excite: bool
) -> onnx.ModelProto:
    """Each stage is its expansion, channels, blocks, stride and size."""
    x = net.conv(net.input("image", shape), (3, 32), 3, 2, activation)
    channels = 32
    for expansion, after, blocks, first_stride, size in stages:
        for stride in [first_stride] + [1] * (blocks - 1):
            wide = channels * expansion
            y = x if expansion == 1 else net.conv(x, (channels, wide), activation=activation)
            y = net.conv(y, (wide, wide), size, stride, activation, groups=wide)
            if excite:
                y = squeeze_and_excite(net, y, wide, channels // 4)
            # A random gate halves what passes.
            gain = 1.8 if excite else 1.0
            if stride == 1 and channels == after:
                x = net.op("Add", x, net.conv(y, (wide, after), gain=gain / 2))
            else:
                x = net.conv(y, (wide, after), gain=gain)
            channels = after
    x = net.conv(x, (channels, 1280), activation=activation)
    return net.model({net.dense(net.pool_all(x), (1280, CLASSES)): [shape[0], CLASSES]})


def mobilenet_v2(net: Builder, shape: Shape) -> onnx.ModelProto:
    """Sandler et al., "MobileNetV2: inverted residuals and linear bottlenecks"."""
    stages = [(1, 16, 1, 1, 3), (6, 24, 2, 2, 3), (6, 32, 3, 2, 3), (6, 64, 4, 2, 3), (6, 96, 3, 1, 3)]
    return inverted_residuals(net, shape, [*stages, (6, 160, 3, 2, 3), (6, 320, 1, 1, 3)], "relu6", excite=False)


def efficientnet(net: Builder, shape: Shape) -> onnx.ModelProto:
    """B0 of Tan and Le, "EfficientNet: rethinking model scaling for convolutional neural networks"."""
    stages = [(1, 16, 1, 1, 3), (6, 24, 2, 2, 3), (6, 40, 2, 2, 5), (6, 80, 3, 2, 3), (6, 112, 3, 1, 5)]
    return inverted_residuals(net, shape, [*stages, (6, 192, 4, 2, 5), (6, 320, 1, 1, 3)], "silu", excite=True)


def squeezenet(net: Builder, shape: Shape) -> onnx.ModelProto:
    """Version 1.1 of Iandola et al., "SqueezeNet"."""
    x = net.conv(net.input("image", shape), (3, 64), 3, 2, "relu", pad=0, norm=None)
    channels = 64
    for stage in ([16, 16], [32, 32], [48, 48, 64, 64]):
        x = net.max_pool(x, 3, 2, ceil=True)
        for width in stage:
            x = net.conv(x, (channels, width), activation="relu", norm=None)
            halves = [net.conv(x, (width, 4 * width), size, activation="relu", norm=None) for size in (1, 3)]
            x = net.op("Concat", *halves, axis=1)
            channels = 8 * width
    x = net.conv(x, (channels, CLASSES), activation="relu", norm=None)
    return net.model({net.pool_all(x): [shape[0], CLASSES]})
