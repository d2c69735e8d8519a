"""Dosovitskiy et al., "An image is worth 16x16 words", with the parameters named as in Hugging Face's."""

import math

import numpy as np
import onnx

from .builder import Builder, Shape
from .classifiers import CLASSES

PATCH = 16
HEAD = 64


def linear(net: Builder, x: str, before: int, after: int, name: str) -> str:
    weights = net.parameter(f"{name}.weight", (after, before), before**-0.5)
    return net.op("Add", net.parameter(f"{name}.bias", [after], 0.1), net.op("MatMul", x, weights.T))


def normalize(net: Builder, x: str, width: int, name: str) -> str:
    scale, bias = net.parameter(f"{name}.weight", [width], 0.1, 1), net.parameter(f"{name}.bias", [width], 0.1)
    if net.opset >= 17:
        return net.op("LayerNormalization", x, scale, bias, axis=-1, epsilon=1e-12)
    x = net.op("Sub", x, net.op("ReduceMean", x, axes=[-1]))
    variance = net.op("ReduceMean", net.op("Pow", x, net.scalar(2)), axes=[-1])
    x = net.op("Div", x, net.op("Sqrt", net.op("Add", variance, net.scalar(1e-12))))
    return net.op("Add", net.op("Mul", x, scale), bias)


def gelu(net: Builder, x: str) -> str:
    if net.opset >= 20:
        return net.op("Gelu", x, approximate="none")
    gate = net.op("Add", net.op("Erf", net.op("Div", x, net.scalar(math.sqrt(2)))), net.scalar(1))
    return net.op("Mul", net.op("Mul", x, gate), net.scalar(0.5))


def attend(net: Builder, x: str, width: int, name: str) -> str:
    def heads(part: str, order: list[int]) -> str:
        y = linear(net, x, width, width, f"{name}.attention.{part}")
        shape = net.vector(net.extent(y, 0), net.extent(y, 1), width // HEAD, HEAD)
        return net.op("Transpose", net.op("Reshape", y, shape), perm=order)

    query, key, value = heads("query", [0, 2, 1, 3]), heads("key", [0, 2, 3, 1]), heads("value", [0, 2, 1, 3])
    scores = net.op("Div", net.op("MatMul", query, key), net.scalar(math.sqrt(HEAD)))
    y = net.op("Transpose", net.op("MatMul", net.op("Softmax", scores, axis=-1), value), perm=[0, 2, 1, 3])
    y = net.op("Reshape", y, net.vector(net.extent(y, 0), net.extent(y, 1), width))
    return linear(net, y, width, width, f"{name}.output.dense")


def embed(net: Builder, shape: Shape, width: int) -> str:
    """A token for the class, then one for each patch."""
    image = net.input("image", shape)
    x = net.conv(image, (3, width), PATCH, PATCH, pad=0, name="vit.embeddings.patch_embeddings.projection", norm=None)
    front = net.op("Slice", net.op("Shape", x), net.constant([0]), net.constant([2]), net.constant([0]))
    x = net.op("Transpose", net.op("Reshape", x, net.op("Concat", front, net.constant([-1]), axis=0)), perm=[0, 2, 1])
    # This is token.expand(batch, -1, -1), in which each -1 has to become 1.
    wanted = net.op("Reshape", net.vector(net.extent(image, 0), -1, -1), net.constant([-1]))
    ones = net.op("ConstantOfShape", net.op("Shape", wanted), value=onnx.numpy_helper.from_array(np.ones(1, np.int64)))
    wanted = net.op("Where", net.op("Equal", wanted, net.op("Mul", ones, net.constant(-1))), ones, wanted)
    token = net.op("Expand", net.parameter("vit.embeddings.cls_token", (1, 1, width), 0.1), wanted)
    tokens = 1 + math.prod(int(str(side)) // PATCH for side in shape[2:])
    places = net.parameter("vit.embeddings.position_embeddings", (1, tokens, width), 0.1)
    return net.op("Add", net.op("Concat", token, x, axis=1), places)


def vit(net: Builder, shape: Shape, width: int = 768, depth: int = 12) -> onnx.ModelProto:
    """ViT-B/16 by default. The image's size is fixed."""
    x = embed(net, shape, width)
    for index in range(depth):
        layer = f"vit.encoder.layer.{index}"
        y = attend(net, normalize(net, x, width, f"{layer}.layernorm_before"), width, f"{layer}.attention")
        x = net.op("Add", y, x)
        y = normalize(net, x, width, f"{layer}.layernorm_after")
        y = gelu(net, linear(net, y, width, 4 * width, f"{layer}.intermediate.dense"))
        x = net.op("Add", linear(net, y, 4 * width, width, f"{layer}.output.dense"), x)
    x = net.op("Gather", normalize(net, x, width, "vit.layernorm"), net.constant(0), axis=1)
    return net.model({net.dense(x, (width, CLASSES), "classifier"): [shape[0], CLASSES]})
