"""The installed cv2's functions, called in a kernel."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any

from .._calls import traces
from . import arguments as take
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


def _apply_color_map(cv2: Any, src: Any, colormap: Any) -> Any:
    """The colours are those of the installed cv2, so minihalide.cv lacks this function."""
    from .._numpy.tables import tabulated

    take.require(take.is_image(src) and len(src.shape) == 2, "src must be gray")
    return tabulated(lambda levels, code: cv2.applyColorMap(levels[None], code)[0], src, take.whole(colormap))


def register(cv2: Any, real: Any) -> None:
    """Makes kernels call our version in place of a real function, under its conventions."""
    if real.__name__ == "createCLAHE":
        traces(real, always=True)(_module("clahe").creating_without_a_break(real))
    elif real.__name__ == "applyColorMap":
        traces(real)(partial(_apply_color_map, cv2))
    elif version := _version_of(real.__name__):
        traces(real)(following(dialect_of(cv2), version))
