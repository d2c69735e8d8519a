"""How an array of any rank is seen as an image of channels, columns and rows."""

from __future__ import annotations

from functools import lru_cache
from typing import Literal, NamedTuple

Shape = tuple[int, ...]

_MOST_CHANNELS = 32
_MOST_PLANES = 4


class Layout(NamedTuple):
    """An axis that is in none of the three has one element. It is part of a graph's key."""

    channel_axis: int | None
    x_axis: int | None
    row_axes: tuple[int, ...]
    channels: int
    rank: int

    @property
    def is_fortran(self) -> bool:
        """Whether x runs down the columns. A new array of this layout has Fortran's order, as in NumPy."""
        return self.x_axis is not None and bool(self.row_axes) and self.x_axis < self.row_axes[0]

    @property
    def order(self) -> Literal["C", "F"]:
        return "F" if self.is_fortran else "C"


def image_layout(shape: Shape) -> Layout:
    """cv2's view of (rows, columns) or (rows, columns, channels), and of one column."""
    if len(shape) == 3:
        return Layout(2, 1, (0,), shape[2], 3)
    return Layout(None, 1 if len(shape) == 2 else None, (0,) if shape else (), 1, len(shape))


@lru_cache(maxsize=256)
def layout_of(shape: Shape, is_fortran: bool = False) -> Layout:
    """The layout that computes fastest. The rows of a C-contiguous array always have one stride in it."""
    axes = list(range(len(shape)))
    while len(axes) > 3 and shape[axes[0]] == 1:
        del axes[0]
    channel = None
    is_planar = len(axes) == 3 and shape[axes[0]] <= _MOST_PLANES < shape[-1]
    if len(axes) >= 3 and shape[-1] <= _MOST_CHANNELS and not is_planar:
        channel = axes.pop()
    elif is_planar:
        channel = axes.pop(0)
    elif len(axes) == 2 and shape[1] <= _MOST_PLANES and shape[0] > 64 * shape[1]:
        channel = axes.pop()  # a list of points or colours
    x = axes.pop(0 if is_fortran and len(axes) == 2 else -1) if axes else None
    return Layout(channel, x, tuple(axes), 1 if channel is None else shape[channel], len(shape))
