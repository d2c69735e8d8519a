"""A detector shaped like YOLOv8n, with the head that turns its maps into boxes and scores."""

import numpy as np
import onnx

from .builder import Builder, Shape

CLASSES = 80
# Each side of a box is a distribution over this many distances.
BINS = 16


def conv(net: Builder, x: str, before: int, after: int, size: int = 1, stride: int = 1) -> str:
    return net.conv(x, (before, after), size, stride, "silu")


def partial_stage(net: Builder, x: str, before: int, after: int, blocks: int = 1, shortcut: bool = False) -> str:
    """Half of the channels pass through the blocks, and every step of theirs is kept."""
    half = after // 2
    parts = net.ops(2, "Split", conv(net, x, before, after), net.constant([half, half]), axis=1)
    for _ in range(blocks):
        y = net.conv(conv(net, parts[-1], half, half, 3), (half, half), 3, 1, "silu", gain=0.5 if shortcut else 1.0)
        parts.append(net.op("Add", parts[-1], y) if shortcut else y)
    return conv(net, net.op("Concat", *parts, axis=1), half * len(parts), after)


def pyramid_pool(net: Builder, x: str, channels: int) -> str:
    parts = [conv(net, x, channels, channels // 2)]
    for _ in range(3):
        parts.append(net.max_pool(parts[-1], 5, 1, 2))
    return net.conv(net.op("Concat", *parts, axis=1), (2 * channels, channels), activation="silu", gain=0.5)


def double(net: Builder, x: str) -> str:
    scales = net.constant([1, 1, 2, 2], np.float32)
    how = {"coordinate_transformation_mode": "asymmetric", "mode": "nearest", "nearest_mode": "floor"}
    return net.op("Resize", x, "", scales, cubic_coeff_a=-0.75, **how)


def predict(net: Builder, x: str, channels: int) -> str:
    """The bins and the scores of every cell of one map."""
    branches = [
        net.conv(conv(net, conv(net, x, channels, width, 3), width, width, 3), (width, width), norm=None)
        for width in (4 * BINS, CLASSES)
    ]
    shape = net.vector(net.extent(x, 0), 4 * BINS + CLASSES, -1)
    return net.op("Reshape", net.op("Concat", *branches, axis=1), shape)


def cells(net: Builder, x: str, stride: int) -> tuple[str, str]:
    """The centres of a map's cells, and the pixels that each stands for."""
    height, width = net.extent(x, 2), net.extent(x, 3)
    axes = []
    for extent, shape in ((width, [1, -1]), (height, [-1, 1])):
        steps = net.op("Range", net.scalar(0), net.op("Cast", extent, to=onnx.TensorProto.FLOAT), net.scalar(1))
        line = net.op("Reshape", net.op("Add", steps, net.scalar(0.5)), net.constant(shape))
        axes.append(net.op("Unsqueeze", net.op("Expand", line, net.vector(height, width)), net.constant([-1])))
    centres = net.op("Reshape", net.op("Concat", *axes, axis=-1), net.constant([-1, 2]))
    value = onnx.numpy_helper.from_array(np.array([stride], np.float32))
    return centres, net.op("ConstantOfShape", net.vector(net.op("Mul", height, width), 1), value=value)


def decode(net: Builder, bins: str, maps: list[str]) -> str:
    """The centre and size of each cell's box, in pixels."""
    grids = [cells(net, x, 8 << level) for level, x in enumerate(maps)]
    centres, strides = (
        net.op("Transpose", net.op("Concat", *parts, axis=0), perm=[1, 0]) for parts in zip(*grids, strict=True)
    )
    batch, count = net.extent(bins, 0), net.extent(bins, 2)
    x = net.op("Transpose", net.op("Reshape", bins, net.vector(batch, 4, BINS, count)), perm=[0, 2, 1, 3])
    x = net.op("Conv", net.op("Softmax", x, axis=1), np.arange(BINS, dtype=np.float32).reshape(1, BINS, 1, 1))
    x = net.op("Reshape", x, net.vector(batch, 4, count))
    near, far = (net.op("Slice", x, net.constant([at]), net.constant([at + 2]), net.constant([1])) for at in (0, 2))
    centres = net.op("Unsqueeze", centres, net.constant([0]))
    low, high = net.op("Sub", centres, near), net.op("Add", centres, far)
    middle = net.op("Div", net.op("Add", low, high), net.scalar(2))
    return net.op("Mul", net.op("Concat", middle, net.op("Sub", high, low), axis=1), strides)


def yolo(net: Builder, shape: Shape) -> onnx.ModelProto:
    """The image's sides are multiples of 32."""
    x = conv(net, net.input("image", shape), 3, 16, 3, 2)
    stages = {}
    for width, blocks in ((32, 1), (64, 2), (128, 2), (256, 1)):
        x = stages[width] = partial_stage(net, conv(net, x, width // 2, width, 3, 2), width, width, blocks, True)
    x = stages[256] = pyramid_pool(net, x, 256)
    for width in (128, 64):
        x = stages[width] = partial_stage(
            net, net.op("Concat", double(net, x), stages[width], axis=1), 3 * width, width
        )
    maps = [x]
    for width in (64, 128):
        x = net.op("Concat", conv(net, x, width, width, 3, 2), stages[2 * width], axis=1)
        x = partial_stage(net, x, 3 * width, 2 * width)
        maps.append(x)
    x = net.op("Concat", *(predict(net, x, 64 << level) for level, x in enumerate(maps)), axis=2)
    bins, scores = net.ops(2, "Split", x, net.constant([4 * BINS, CLASSES]), axis=1)
    result = net.op("Concat", decode(net, bins, maps), net.op("Sigmoid", scores), axis=1)
    return net.model({result: [shape[0], 4 + CLASSES, "cells"]})
