"""Where the installed cv2's numbers are not those of OpenCV 5.0, which are ours: we follow it, or leave it the call."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._graph import Node, Scalar
from .._number import Number
from .._trace import current_trace
from . import arguments as take
from .constants import CV_32F, CV_32S
from .dialect import dialect, refuse_before
from .nodes import Element, Mat, apply

# In the order of the depths' codes.
_DTYPES = [np.dtype(code) for code in ("u1", "i1", "u2", "i2", "i4", "f4", "f8")]


def refuse_under_ipp(difference: str) -> None:
    """Leaves the call to a cv2 that hands it to Intel's library. Each call checks whether that is switched off."""
    uses_ipp, trace = dialect().uses_ipp, current_trace()
    if uses_ipp and trace:
        take.require(not uses_ipp(), f"IPP {difference}, unless cv2.ipp.setUseIPP(False) is called")
        trace.numbers.require(uses_ipp, [], False)


def arithmetic(name: str, first: Any, second: Any, option: Any, depth: int) -> Mat:
    """add and subtract with a mask as the option, multiply and divide with a scale, and absdiff."""
    rest = () if name == "absdiff" else (option, depth)
    if not dialect().is_installed:
        return apply(name, first, second, *rest)
    dtypes = {side.dtype for side in (first, second) if take.is_image(side)}
    take.require(depth < len(_DTYPES) and dtypes <= set(_DTYPES), "the depth is not supported")
    result = _DTYPES[depth] if depth >= 0 else next(iter(dtypes))
    _check_depths(name, dtypes, result)
    if take.is_image(first) and take.is_image(second):
        return apply(name, first, second, *rest)

    (source,) = dtypes
    scalar = second if take.is_image(first) else first
    nodes = scalar if type(scalar) is tuple else (scalar,)
    is_whole = all(not isinstance(node, Node) or node.dtype.kind != "f" for node in nodes)
    if name == "divide" and result.kind != "f":
        is_safe = is_whole and result.kind == "u" if scalar is first else all(_known(node, 1) != 0 for node in nodes)
        take.require(is_safe, "cv2's versions disagree about this division by zero")
    if not dialect().has_float_scalars:
        return apply(name, first, second, *rest)

    if name in ("multiply", "divide"):
        take.require(not isinstance(option, Node), "this cv2 scales a scalar in another order")
        if source == np.float32:
            first, second = (_in_single_precision(side) if side is scalar else side for side in (first, second))
        return apply(name, first, second, *rest)
    if name == "absdiff" and source.kind != "f":
        limits = np.iinfo(source)
        take.require(all(limits.min <= _known(node, 0) <= limits.max for node in nodes), "this cv2 clips the scalar")
    if is_whole or source.kind == "f":
        return apply(name, first, second, *rest)
    take.require(source.itemsize <= 2, "this cv2 adds a fraction to int32 in single precision")
    floats = (side if side is scalar else apply("convertTo", side, CV_32F, 1, 0) for side in (first, second))
    exact = apply(name, *floats, *(rest and (option, CV_32F)))
    return apply("convertTo", exact, _DTYPES.index(result), 1, 0)


def _check_depths(name: str, dtypes: set[np.dtype[Any]], result: np.dtype[Any]) -> None:
    """Each version has its own working precision for mixed depths. These mixtures are exact in all of them."""
    if name in ("divide", "absdiff") and _DTYPES[CV_32S] in dtypes:
        refuse_before(5, "wraps or rounds int32")
    widest = max((dtype.itemsize for dtype in dtypes if dtype != result or result != np.float32), default=0)
    is_exact = name != "divide" and widest <= (1 if name == "multiply" and result != np.float32 else 2)
    take.require(dtypes == {result} or is_exact, "cv2's versions disagree about this mixture of depths")


def _known(node: Node | int, otherwise: int) -> Any:
    """A scalar's value, unless it is computed. Comparing a Number makes later calls agree."""
    if isinstance(node, Scalar):
        value: Number | float = node.value
        return value
    return otherwise if isinstance(node, Node) else node


def _in_single_precision(scalar: Any) -> Any:
    if type(scalar) is tuple:
        return tuple(map(_in_single_precision, scalar))
    return Element(scalar, (), np.float32) if isinstance(scalar, Node) else scalar
