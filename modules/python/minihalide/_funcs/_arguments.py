"""What a pipeline reads: arrays, and scalars that change between runs."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from .. import _native
from .._arguments import from_dlpack
from .._errors import Error
from .._native import Expr, Type
from ._channels import Channels
from ._values import TypeLike, Value


def native_coordinates(index: Any) -> list[Any]:
    """The coordinates of `f[index]`, innermost first."""
    return [_native.variable("_") if at is ... else at for at in (index[::-1] if type(index) is tuple else [index])]


def native_region(bounds: Sequence[Any], may_be_open: bool = False) -> list[Any]:
    """(min, extent) pairs, innermost first."""
    for pair in bounds:
        if not (pair is None and may_be_open) and not (isinstance(pair, Sequence) and len(pair) == 2):
            raise Error(f"the bounds of an axis are a pair (min, extent), but this is given {pair!r}.")
    return list(reversed(bounds))


def _bounds_of(array: _native.Buffer | _native.ImageParam) -> list[tuple[Expr, Expr]]:
    return [(array.min(d), array.extent(d)) for d in reversed(range(array.dimensions()))]


class Readable:
    """An array that formulas read, as `image[y, x]`."""

    _handle: _native.Buffer | _native.ImageParam
    # Indexing never ends, so iterating must not fall back on it.
    __iter__ = None

    def __getitem__(self, index: Any) -> Expr:
        return self._handle.call(native_coordinates(index))

    def name(self) -> str:
        """The name that errors call it by."""
        return self._handle.name()

    def type(self) -> Type:
        """The type of its elements."""
        return self._handle.type()

    def dimensions(self) -> int:
        """How many axes it has."""
        return self._handle.dimensions()

    def bounds(self) -> list[tuple[Expr, Expr]]:
        """The first coordinate and the extent of each axis."""
        return _bounds_of(self._handle)

    def __repr__(self) -> str:
        return f"<{type(self).__name__} {self.name()!r} of {self.type()} in {self.dimensions()} dimensions>"


class Buffer(Readable):
    """A view of an array, for formulas to read. Nothing is copied, and each run sees the present contents.

    It takes anything with the buffer protocol or DLPack, in any layout. `mins` gives the first coordinates.
    """

    def __init__(self, array: Any, name: str = "", mins: Sequence[int] | None = None) -> None:
        is_foreign = not isinstance(array, np.ndarray) and hasattr(array, "__dlpack__")
        self._array = (from_dlpack(array) if is_foreign else np.asarray(array)).view()
        self._view = _native.Buffer(self._array, name)
        if mins is not None:
            if len(mins) != self._array.ndim:
                raise Error(f"this array has {self._array.ndim} axes, but mins has {len(mins)}. Give one for each.")
            self._view.set_min(mins[::-1])
        self._channels = Channels.of(self.shape, mins[-1] if mins is not None and len(mins) else 0)

    @cached_property
    def _handle(self) -> _native.Buffer | _native.ImageParam:  # type: ignore[override]
        if not self._channels.extent:
            return self._view
        # Only an ImageParam can have its channels compiled in.
        image = ImageParam(self._view.type(), self._view.dimensions(), self._view.name())
        image.set(self)
        return image._handle

    def bounds(self) -> list[tuple[Expr, Expr]]:
        """The first coordinate and the extent of each axis, as constants."""
        return _bounds_of(self._view)

    @property
    def shape(self) -> tuple[int, ...]:
        """The extent of each axis."""
        return self._array.shape

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> np.ndarray[Any, Any]:
        return np.array(self._array, dtype, copy=copy)


def as_buffer(array: Any) -> Buffer:
    """A Buffer itself, or a view of an array."""
    return array if isinstance(array, Buffer) else Buffer(array)


def as_readable(array: Any) -> Readable:
    """A Buffer or an ImageParam itself, or a view of an array."""
    return array if isinstance(array, Readable) else Buffer(array)


class ImageParam(Readable):
    """An input array of one type and rank, which can be replaced between runs."""

    _handle: _native.ImageParam

    def __init__(self, type: TypeLike, dimensions: int, name: str = "") -> None:
        self._handle = _native.ImageParam(type, dimensions, name)
        self._channels = Channels()

    @property
    def shape(self) -> tuple[Expr, ...]:
        """The extent of each axis of whichever array it has at run time."""
        return tuple(extent for _, extent in self.bounds())

    def set(self, array: Any) -> None:
        """Makes later runs read this array or Buffer, which is not copied."""
        buffer = as_buffer(array)
        self._handle.set(buffer._view)
        if buffer._channels != self._channels:
            self._handle.fix_channels(*buffer._channels)
            self._channels = buffer._channels

    def reset(self) -> None:
        """Lets go of its array."""
        self._handle.set(None)


class Param(Expr):
    """A scalar that can change between runs without compiling again."""

    def __init__(self, type: TypeLike, name: str = "", value: float | np.generic = 0) -> None:
        self._handle = _native.Param(type, name)
        super().__init__(self._handle.value())
        self.set(value)

    def name(self) -> str:
        """Its name."""
        return self._handle.name()

    def set(self, value: float | np.generic) -> None:
        """Sets the value for later runs. An integer Param must be able to hold it exactly."""
        number = value.item() if isinstance(value, np.generic) else value
        self._handle.set(number)
        self._value = number

    def get(self) -> Any:
        """Its present value, as a NumPy scalar."""
        return self.dtype.type(self._value)

    def set_range(self, min: Value, max: Value) -> None:
        """Makes each run check that its value lies within these limits."""
        self._handle.set_range(_native.literal(self.type(), min), _native.literal(self.type(), max))
