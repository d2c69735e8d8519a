"""The kind in which two numbers are combined: by NumPy 2's rules, or by those of pixels."""

from __future__ import annotations

from functools import cache, reduce
from typing import Any

import numpy as np

from .tape import LIMITS, PYTHON_KINDS, Number, fits, kind_of

_NARROW = ("bool", "bool_", "int8", "uint8", "int16", "uint16")
_SAMPLES: dict[str, Any] = {"bool": False, "int": 0, "float": 0.0}


@cache
def numpy_kind(a: str, b: str) -> str:
    """A Python number adapts to a NumPy one. Two Python numbers stay one, and two of its bools add as integers."""
    if a in PYTHON_KINDS and b in PYTHON_KINDS:
        return "float" if "float" in (a, b) else "int"
    return kind_of(np.result_type(_SAMPLES.get(a, a), _SAMPLES.get(b, b)))


@cache
def pixel_kind(a: str, b: str) -> str:
    """As in C++, a float beats an integer and the wider wins. Narrow integers become Python's, which do not wrap."""
    kinds = ["int" if kind in _NARROW else "float" if kind == "float64" else kind for kind in (a, b)]
    return next(k for k in ("float", "float32", "uint64", "int64", "uint32", "int32", "int") if k in kinds)


def pixel_choice(numbers: list[Number], constants: list[Any]) -> str:
    """The kind of a choice between numbers: their own, if they have one and it holds the constants among them."""
    pairs = list(zip(numbers, constants, strict=True))
    own = {number.kind for number, constant in pairs if constant is None or number.kind not in PYTHON_KINDS}
    own = own or {number.kind for number in numbers}
    if own == {"bool", "bool_"} or len(own) == 1:
        kind = max(own)
        if all(constant is None or _holds(kind, number, constant) for number, constant in pairs):
            return kind
    return reduce(pixel_kind, (number.kind for number in numbers))


def _holds(kind: str, number: Number, constant: Any) -> bool:
    if kind.startswith("bool"):
        return number.type == "bool_"
    if kind in LIMITS:
        return not number.is_float and fits(number.bounds, kind)
    return kind != "float32" or bool(abs(constant) < 1e38 and float(np.float32(constant)) == constant)
