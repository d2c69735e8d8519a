"""The same architectures with their published weights, from Hugging Face."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
import onnx

from .builder import Array, Builder, Shape
from .classifiers import resnet18, resnet50
from .vit import vit

SIDE = 224


class Pretrained(NamedTuple):
    architecture: Callable[[Builder, Shape], onnx.ModelProto]
    #: Of red, green and blue between 0 and 1.
    mean: tuple[float, ...] = (0.485, 0.456, 0.406)
    deviation: tuple[float, ...] = (0.229, 0.224, 0.225)

    def blob(self, rgb: Array) -> Array:
        """The input for an 8-bit image that is SIDE pixels each way."""
        return np.ascontiguousarray(((rgb / 255 - self.mean) / self.deviation).transpose(2, 0, 1)[None], np.float32)


PRETRAINED = {
    "timm/resnet18.a1_in1k": Pretrained(resnet18),
    "timm/resnet50.a1_in1k": Pretrained(resnet50),
    "google/vit-base-patch16-224": Pretrained(vit, (0.5,) * 3, (0.5,) * 3),
}


def pretrained(name: str, fold: bool = True) -> onnx.ModelProto:
    """One of PRETRAINED, for any batch. Its weights are downloaded once."""
    from huggingface_hub import hf_hub_download
    from safetensors.numpy import load_file

    weights = load_file(hf_hub_download(name, "model.safetensors"))
    return PRETRAINED[name].architecture(Builder(weights, fold=fold), ["batch", 3, SIDE, SIDE])
