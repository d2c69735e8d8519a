"""The arguments of a kernel's call, as the flat values that a plan checks and as what the traced function gets."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._errors import Error
from ._number import NUMBER_TYPES

if TYPE_CHECKING:
    from numpy.typing import NDArray

_STRUCTURE = "(structure)"


def as_array(value: Any) -> NDArray[Any] | None:
    """The memory of an ndarray, a DLPack tensor or a buffer, without a copy; None for anything else."""
    if isinstance(value, np.ndarray):
        # Other subclasses, such as masked arrays, have arithmetic of their own.
        return np.asarray(value) if type(value) in (np.ndarray, np.memmap) else None
    if isinstance(value, (type, str, bytes, np.generic, *NUMBER_TYPES)) or value is None:
        return None
    if hasattr(type(value), "__dlpack__"):
        return from_dlpack(value)
    try:
        return np.asarray(memoryview(value))
    except TypeError:
        return None


def from_dlpack(tensor: Any) -> NDArray[Any]:
    """A tensor's memory."""
    # Torch only marks such a view, and DLPack would give the values from before.
    if any(getattr(tensor, mark, bool)() for mark in ("is_neg", "is_conj")):
        raise Error("this tensor is a negated or conjugated view. Pass tensor.resolve_neg().resolve_conj().")
    try:
        return np.from_dlpack(tensor)
    except (BufferError, RuntimeError) as error:
        raise Error(
            f"a {type(tensor).__name__} cannot be shared with NumPy ({error}). Pass one that is on the CPU, has one"
            " of NumPy's dtypes, and needs no gradient."
        ) from None


def is_dask(value: Any) -> bool:
    """Whether it is a Dask array. Dask is not imported to find out."""
    return isinstance(value, getattr(sys.modules.get("dask.array"), "Array", ()))


def _is_on_device(value: Any) -> bool:
    return isinstance(value, _native.DeviceArray)


def _is_opened(value: Any) -> bool:
    """Whether it is a container whose items are values of their own. A plan compares a tuple of numbers whole."""
    if type(value) is tuple:
        return any(
            _is_opened(item) or is_dask(item) or _is_on_device(item) or as_array(item) is not None for item in value
        )
    return type(value) in (list, dict)


def _build(leaves: Iterator[Any], container: Any, value: Any) -> Any:
    if not _is_opened(value):
        return next(leaves)
    build = partial(_build, leaves, container)
    return tuple(map(build, value)) if type(value) is tuple else container(value, build)


class Arguments:
    """A call, as the dispatcher sees it. Where it holds containers or foreign arrays, that is a rewritten call."""

    def __init__(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.args, self.kwargs = args, kwargs
        self.values: list[Any] = []
        structure = tuple(self._flatten(value) for value in (*args, *kwargs.values()))
        self.is_rewritten = any(
            a is not b for a, b in zip(self.values, (*args, *kwargs.values()), strict=False)
        ) or any(structure)
        self.keywords = tuple(kwargs)
        if self.is_rewritten:
            self.keywords = (_STRUCTURE,)
            self.values.append((structure, *kwargs))

    def _flatten(self, value: Any) -> Any:
        if not _is_opened(value):
            array = value if type(value) is np.ndarray else as_array(value)
            self.values.append(value if array is None else array)
            return None
        keys = tuple(value) if type(value) is dict else ()
        return (type(value), keys, *map(self._flatten, value.values() if keys else value))

    def has_dask(self) -> bool:
        return any(map(is_dask, self.values))

    def has_device_array(self) -> bool:
        return any(map(_is_on_device, self.values))

    def as_call(self) -> tuple[tuple[Any, ...], dict[str, Any]]:
        count = len(self.values) - len(self.keywords)
        return tuple(self.values[:count]), dict(zip(self.keywords, self.values[count:], strict=True))

    def rebuild(self, leaf: Any, container: Any) -> tuple[list[Any], dict[str, Any]]:
        """The original call, with `leaf(index)` for each value, and `container(real, adapt)` for each list or dict."""
        build = partial(_build, map(leaf, range(len(self.values))), container)
        return [build(value) for value in self.args], {name: build(value) for name, value in self.kwargs.items()}
