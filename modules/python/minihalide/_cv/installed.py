"""The installed cv2's functions, called in a kernel."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

from .._calls import traces
from .dialect import dialect_of, following
from .function import Function

# The commonest come first, and a first call imports only as many as it must.
_MODULES = ("layout", "filters", "arithmetic", "statistics", "geometry", "dnn")


def _module(name: str) -> Any:
    return import_module(f".{name}", __package__)


def _version_of(name: str) -> Callable[..., Any] | None:
    if name == "apply":
        return _module("clahe").apply_with_settings_of  # type: ignore[no-any-return]
    for module in map(_module, _MODULES):
        if isinstance(found := getattr(module, name, None), Function):
            return found.__wrapped__
    return None


def register(cv2: Any, real: Any) -> None:
    """Makes kernels call our version in place of a real function, under its conventions."""
    if real.__name__ == "createCLAHE":
        traces(real, always=True)(_module("clahe").creating_without_a_break(real))
    elif version := _version_of(real.__name__):
        traces(real)(following(dialect_of(cv2), version))
