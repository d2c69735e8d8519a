"""`per_pixel` and `prange`: Python's own control flow, for each pixel and in a kernel's loops."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, overload

import numpy as np

from ._errors import Error
from ._kernel import Kernel

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from ._adapt import Adapter

#: In the order of cv2's constants.
_BORDERS = ("constant", "replicate", "reflect", "wrap", "reflect_101")
_BORDER_ISOLATED = 16


class PerPixel(Kernel):
    """A function of (y, x, ...). Calls take the rest of its arguments, and `shape` and `out`."""

    _can_run_plainly = False
    _dtype: np.dtype[Any] | None = None
    _border: tuple[int, tuple[float, ...]] = (0, ())

    def __init__(
        self,
        function: Callable[..., Any],
        dtype: DTypeLike | None = None,
        border: str | int = "reflect_101",
        border_value: float | Sequence[float] = 0,
    ) -> None:
        if not isinstance(function, FunctionType):
            raise Error(f"per_pixel takes a function of (y, x, ...), but got {function!r}. Name options, as in dtype=.")
        super().__init__(function)
        code = function.__code__
        if code.co_argcount < 2 or {"shape", "out"} & {*code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]}:
            raise Error(f"'{code.co_name}' must start with the parameters (y, x), and have none named shape or out.")
        try:
            self._dtype = None if dtype is None else np.dtype(dtype)
            number = _BORDERS.index(border) if isinstance(border, str) else border & ~_BORDER_ISOLATED
            self._border = (range(len(_BORDERS)).index(number), tuple(map(float, np.ravel(border_value))))
        except (TypeError, ValueError):
            raise Error(
                f"dtype must be NumPy's, border one of {', '.join(_BORDERS)} or cv2's constant, and border_value "
                f"numbers, but they are {dtype!r}, {border!r} and {border_value!r}."
            ) from None

    def _options(self) -> dict[str, Any]:
        return {"dtype": self._dtype, "border": self._border[0], "border_value": self._border[1]}

    def _parameter_names(self) -> list[str]:
        return super()._parameter_names()[2:]

    def _traced_function(self, adapter: Adapter) -> Callable[..., Any]:
        from ._control.pixels import traced_pixels

        assert isinstance(self.__wrapped__, FunctionType)
        clone = adapter.clone(self.__wrapped__)

        def call(*args: Any, shape: Any = None, **kwargs: Any) -> Any:
            return traced_pixels(clone, args, kwargs, shape, self._dtype, self._border)

        return call


@overload
def per_pixel(
    function: Callable[..., Any],
    /,
    *,
    dtype: DTypeLike | None = None,
    border: str | int = "reflect_101",
    border_value: float | Sequence[float] = 0,
) -> PerPixel: ...
@overload
def per_pixel(
    *, dtype: DTypeLike | None = None, border: str | int = "reflect_101", border_value: float | Sequence[float] = 0
) -> Callable[[Callable[..., Any]], PerPixel]: ...
def per_pixel(
    function: Callable[..., Any] | None = None,
    /,
    *,
    dtype: DTypeLike | None = None,
    border: str | int = "reflect_101",
    border_value: float | Sequence[float] = 0,
) -> Any:
    """Compiles a function of (y, x, ...) that gives one pixel, with any of Python's branches and loops in it.

    The result is rounded and clamped to `dtype`. Reads outside an image follow `border`: "constant", "replicate",
    "reflect", "wrap", "reflect_101", or cv2's constant. A call's `shape` defaults to the size of its first image.
    """

    def decorate(function: Callable[..., Any]) -> PerPixel:
        return PerPixel(function, dtype, border, border_value)

    return decorate if function is None else decorate(function)


def prange(*bounds: int) -> range:
    """`range`, with the promise that no iteration touches an element that another stores, except to accumulate."""
    return range(*bounds)
