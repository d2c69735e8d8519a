"""The installed cv2's functions, called in a kernel."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._calls import traces
from . import arithmetic, clahe, dnn, filters, geometry, layout, statistics
from .dialect import dialect_of, following
from .function import Function


def _version_of(name: str) -> Callable[..., Any] | None:
    if name == "apply":
        return clahe.apply_with_settings_of
    for module in (arithmetic, dnn, filters, geometry, layout, statistics):
        if isinstance(found := getattr(module, name, None), Function):
            return found.__wrapped__
    return None


def register(cv2: Any, real: Any) -> None:
    """Makes kernels call our version in place of a real function, under its conventions."""
    if real.__name__ == "createCLAHE":
        traces(real, always=True)(clahe.creating_without_a_break(real))
    elif version := _version_of(real.__name__):
        traces(real)(following(dialect_of(cv2), version))
