"""Writes an ONNX graph one layer at a time, in the forms that PyTorch's exporter gives."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import numpy.typing as npt
import onnx
from onnx import helper, numpy_helper

Array = npt.NDArray[Any]
Shape = Sequence[int | str | None]
EPSILON = 1e-5
# Of the variance: what random weights must gain to make up for each activation.
GAINS = {None: 1.0, "relu": 2.0, "relu6": 2.0, "silu": 2.2}


class Builder:
    """Values are names. Parameters come from `weights`, by PyTorch's names, or else from the seed."""

    def __init__(
        self, weights: Mapping[str, Array] | None = None, *, fold: bool = True, opset: int = 17, seed: int = 0
    ) -> None:
        self.weights = weights
        self.fold = fold
        self.opset = opset
        self.random = np.random.default_rng(seed)
        self.nodes: list[onnx.NodeProto] = []
        self.inputs: list[onnx.ValueInfoProto] = []
        self.initializers: list[onnx.TensorProto] = []

    def input(self, name: str, shape: Shape, dtype: npt.DTypeLike = np.float32) -> str:
        self.inputs.append(helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(np.dtype(dtype)), shape))
        return name

    def initializer(self, value: Array) -> str:
        self.initializers.append(numpy_helper.from_array(value, f"weight_{len(self.initializers)}"))
        return self.initializers[-1].name

    def constant(self, value: npt.ArrayLike, dtype: npt.DTypeLike = np.int64) -> str:
        return self.op("Constant", value=numpy_helper.from_array(np.array(value, dtype)))

    def scalar(self, value: float) -> str:
        return self.constant(value, np.float32)

    def ops(self, count: int, operator: str, *inputs: str | Array, **attributes: Any) -> list[str]:
        """Adds a node with `count` outputs. An array among its inputs becomes an initializer."""
        name = f"{operator}_{len(self.nodes)}"
        names = [value if isinstance(value, str) else self.initializer(value) for value in inputs]
        outputs = [f"{name}_{index}" for index in range(count)]
        self.nodes.append(helper.make_node(operator, names, outputs, name, **attributes))
        return outputs

    def op(self, operator: str, *inputs: str | Array, **attributes: Any) -> str:
        return self.ops(1, operator, *inputs, **attributes)[0]

    def parameter(self, name: str, shape: Sequence[int], spread: float, mean: float = 0.0) -> Array:
        """The named weights, or uniform ones with that mean and standard deviation."""
        if self.weights is not None:
            return self.weights[name].astype(np.float32).reshape(shape)
        return (self.random.random(shape, np.float32) - 0.5) * (spread * math.sqrt(12)) + mean

    def activate(self, x: str, activation: str | None) -> str:
        if activation == "relu":
            return self.op("Relu", x)
        if activation == "relu6" and self.opset < 11:
            return self.op("Clip", x, min=0.0, max=6.0)
        if activation == "relu6":
            return self.op("Clip", x, self.scalar(0), self.scalar(6))
        if activation == "silu":
            return self.op("Mul", x, self.op("Sigmoid", x))
        return x

    def conv(
        self,
        x: str,
        channels: tuple[int, int],
        size: int = 1,
        stride: int = 1,
        activation: str | None = None,
        *,
        groups: int = 1,
        pad: int | None = None,
        name: str = "",
        norm: str | None = "",
        gain: float = 1.0,
    ) -> str:
        """From channels[0] to channels[1], then the batch normalization called `norm` or, if that is None, a bias."""
        shape = (channels[1], channels[0] // groups, size, size)
        weights = self.parameter(f"{name}.weight", shape, gain * math.sqrt(GAINS[activation] / math.prod(shape[1:])))
        window = {
            "dilations": [1, 1],
            "group": groups,
            "kernel_shape": [size, size],
            "pads": [size // 2 if pad is None else pad] * 4,
            "strides": [stride, stride],
        }
        if norm is None:
            x = self.op("Conv", x, weights, self.parameter(f"{name}.bias", shape[:1], 0.1), **window)
            return self.activate(x, activation)
        scale, bias, mean, variance = (
            self.parameter(f"{norm}.{part}", shape[:1], 0.1, centre)
            for part, centre in (("weight", 1), ("bias", 0), ("running_mean", 0), ("running_var", 1))
        )
        if self.fold:
            scale = scale / np.sqrt(variance + EPSILON)
            x = self.op("Conv", x, weights * scale[:, None, None, None], bias - mean * scale, **window)
        else:
            x = self.op("Conv", x, weights, **window)
            x = self.op("BatchNormalization", x, scale, bias, mean, variance, epsilon=EPSILON, momentum=0.9)
        return self.activate(x, activation)

    def max_pool(self, x: str, size: int, stride: int, pad: int = 0, *, ceil: bool = False) -> str:
        window = {"dilations": [1, 1], "kernel_shape": [size, size], "pads": [pad] * 4, "strides": [stride, stride]}
        return self.op("MaxPool", x, ceil_mode=int(ceil), **window)

    def pool_all(self, x: str) -> str:
        return self.op("Flatten", self.op("GlobalAveragePool", x), axis=1)

    def dense(self, x: str, channels: tuple[int, int], name: str = "") -> str:
        weights = self.parameter(f"{name}.weight", channels[::-1], channels[0] ** -0.5)
        bias = self.parameter(f"{name}.bias", channels[1:], 0.1)
        return self.op("Gemm", x, weights, bias, alpha=1.0, beta=1.0, transB=1)

    def extent(self, x: str, axis: int) -> str:
        """x.shape[axis], read when the network runs."""
        return self.op("Gather", self.op("Shape", x), self.constant(axis), axis=0)

    def vector(self, *items: str | int) -> str:
        """Of integers, some of them computed."""
        parts = [
            self.constant([item]) if isinstance(item, int) else self.op("Unsqueeze", item, self.constant([0]))
            for item in items
        ]
        return self.op("Concat", *parts, axis=0)

    def model(self, outputs: Mapping[str, Shape]) -> onnx.ModelProto:
        """With those float outputs."""
        results = [helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, s) for name, s in outputs.items()]
        graph = helper.make_graph(self.nodes, "main_graph", self.inputs, results, self.initializers)
        return helper.make_model(graph, opset_imports=[helper.make_opsetid("", self.opset)], ir_version=9)
