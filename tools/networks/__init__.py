"""Well-known networks as ONNX models, written from their published architectures, for the tests and the benchmark."""

import os
from collections.abc import Callable

import numpy as np
import onnx

from .builder import Array, Builder, Shape
from .classifiers import efficientnet, mobilenet_v2, resnet18, resnet50, squeezenet
from .int8 import quantize
from .unet import unet
from .vit import vit
from .yolo import yolo

# Or else onnxruntime reports its use over the network.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

ARCHITECTURES: dict[str, Callable[[Builder, Shape], onnx.ModelProto]] = {
    build.__name__: build for build in (resnet18, resnet50, mobilenet_v2, squeezenet, efficientnet, unet, yolo, vit)
}
SEEDED = [*ARCHITECTURES, "resnet50_int8", "mobilenet_v2_int8"]


def usual_shape(name: str) -> list[int]:
    side = {"unet": 256, "yolo": 640}.get(name, 224)
    return [1, 3, side, side]


def noise(shape: list[int], seed: int = 1) -> Array:
    """Stands for a normalized image."""
    return np.random.default_rng(seed).standard_normal(shape, np.float32)


def seeded(name: str) -> onnx.ModelProto:
    """One of SEEDED, at its usual size."""
    shape = usual_shape(name)
    if name.endswith("_int8"):
        return quantize(seeded(name.removesuffix("_int8")), ({"image": noise(shape, seed)} for seed in (2, 3)))
    return ARCHITECTURES[name](Builder(), ["batch", *shape[1:]] if name == "vit" else shape)
