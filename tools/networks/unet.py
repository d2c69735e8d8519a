"""Ronneberger et al., "U-Net", padded so that the result is as large as the image."""

import onnx

from .builder import Builder, Shape

CLASSES = 3
WIDTHS = [32, 64, 128, 256, 512]


def double_conv(net: Builder, x: str, before: int, after: int) -> str:
    return net.conv(net.conv(x, (before, after), 3, 1, "relu"), (after, after), 3, 1, "relu")


def unet(net: Builder, shape: Shape) -> onnx.ModelProto:
    """The image's sides are multiples of 16."""
    x = double_conv(net, net.input("image", shape), 3, WIDTHS[0])
    skipped = []
    for width in WIDTHS[:-1]:
        skipped.append(x)
        x = double_conv(net, net.max_pool(x, 2, 2), width, 2 * width)
    for width in reversed(WIDTHS[:-1]):
        weights = net.parameter("", (2 * width, width, 2, 2), (2 * width) ** -0.5)
        x = net.op("ConvTranspose", x, weights, net.parameter("", [width], 0.1), kernel_shape=[2, 2], strides=[2, 2])
        x = double_conv(net, net.op("Concat", skipped.pop(), x, axis=1), 2 * width, width)
    return net.model({net.conv(x, (WIDTHS[0], CLASSES), norm=None): [shape[0], CLASSES, *shape[2:]]})
