"""Contrast-limited adaptive histogram equalization, which cv2 offers as an object."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .._calls import traces
from .._trace import current_trace
from . import arguments as take
from .arguments import Pair
from .function import Function, function
from .nodes import Mat, apply, into


@function
def _CLAHE(src: Mat, dst: Mat, clipLimit: float, tileGridSize: Pair) -> Mat:
    return into(dst, apply("CLAHE", take.image(src), take.number(clipLimit), take.pair(tileGridSize, 8)))


class CLAHE:
    """Equalizes each tile of a grid, with a limit on the gain, and blends between the tiles."""

    def __init__(self, clipLimit: float = 40.0, tileGridSize: Pair = (8, 8)) -> None:
        self.setClipLimit(clipLimit)
        self.setTilesGridSize(tileGridSize)

    def apply(self, src: Mat, dst: Mat = None) -> Mat:
        """The equalized image, from uint8 or uint16 of one channel."""
        return _CLAHE(src, dst, self._limit, self._grid)

    def getClipLimit(self) -> float:
        """The limit on the gain; 0 for none."""
        return self._limit

    def setClipLimit(self, clipLimit: float) -> None:
        """Sets that limit."""
        self._limit = clipLimit

    def getTilesGridSize(self) -> tuple[int, ...]:
        """How many tiles there are across and down."""
        return self._grid

    def setTilesGridSize(self, tileGridSize: Pair) -> None:
        """Sets those numbers."""
        self._grid = tuple(tileGridSize)


def createCLAHE(clipLimit: float = 40.0, tileGridSize: Pair = (8, 8)) -> CLAHE:
    """An object whose `apply` equalizes an image tile by tile."""
    return CLAHE(clipLimit, tileGridSize)


@traces(CLAHE.apply, always=True)
def apply_with_settings_of(equalizer: Any, src: Mat, dst: Mat = None) -> Mat:
    """`apply` for an object from outside the kernel, ours or cv2's. Each call checks that its settings are the same."""
    trace = current_trace()
    assert trace and isinstance(_CLAHE, Function)
    real = trace.adapter.restore(equalizer)
    settings = _settings(real)
    take.require(not settings[2], "a bit shift is not supported")
    trace.numbers.require(_settings, [[real]], settings)
    return _CLAHE.__wrapped__(src, dst, *settings[:2])


def _settings(equalizer: Any) -> tuple[float, Pair, int]:
    return equalizer.getClipLimit(), equalizer.getTilesGridSize(), getattr(equalizer, "getBitShift", int)()


def creating_without_a_break(create: Callable[..., Any]) -> Callable[..., Any]:
    """The traced version of cv2's createCLAHE, which depends on its arguments alone."""

    def version(*args: Any, **kwargs: Any) -> Any:
        trace = current_trace()
        assert trace
        real_args, real_kwargs = trace.adapter.restore((args, kwargs))
        return trace.adapter.made(create(*real_args, **real_kwargs))

    return version
