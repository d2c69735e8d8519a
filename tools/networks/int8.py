"""Quantizes a network with onnxruntime's tool, as its users do."""

import logging
import tempfile
from collections.abc import Iterable
from pathlib import Path

import onnx

from .builder import Array


class Samples:
    """What the tool calls a calibration data reader."""

    def __init__(self, samples: Iterable[dict[str, Array]]) -> None:
        self.samples = iter(samples)

    def get_next(self) -> dict[str, Array] | None:
        return next(self.samples, None)


def quantize(
    model: onnx.ModelProto,
    samples: Iterable[dict[str, Array]],
    *,
    form: str = "QDQ",
    activations: str = "QUInt8",
    weights: str = "QInt8",
    per_channel: bool = True,
    reduce_range: bool = False,
) -> onnx.ModelProto:
    """The form is QDQ or QOperator. The defaults are what onnxruntime runs fastest on x86."""
    from onnxruntime import quantization

    # It warns of every choice but its own.
    logging.getLogger().setLevel(logging.ERROR)
    with tempfile.TemporaryDirectory() as folder:
        source, result = Path(folder, "float.onnx"), Path(folder, "int8.onnx")
        onnx.save(model, source)
        quantization.quantize_static(
            source,
            result,
            Samples(samples),
            quant_format=quantization.QuantFormat[form],
            activation_type=quantization.QuantType[activations],
            weight_type=quantization.QuantType[weights],
            per_channel=per_channel,
            reduce_range=reduce_range,
        )
        return onnx.load(result)
