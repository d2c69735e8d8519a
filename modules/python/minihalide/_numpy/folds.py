"""Reducing a node's axes: short ones element by element, and long ones by the library's folds."""

from __future__ import annotations

import math
from collections.abc import Hashable, Sequence
from functools import partial, reduce
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

import numpy as np

from .. import _native
from .._errors import Unsupported
from .._graph import Node, Scalar, Stored
from .._layout import Layout
from .._native import Expr, Image, select
from .pointwise import Pointwise, converted, number
from .reshape import LARGEST_BIN
from .ufuncs import computed
from .views import plane, rearranging

if TYPE_CHECKING:
    from .._lowering import Lowering

_FOLDS = {"add": 0, "minimum": 1, "maximum": 2}
_MOST_FRAMES = 32
_MOST_ENTRIES = 4
# `(a - a.min()) / (a.max() - a.min())` needs two folds. A result keeps alive the node whose id its key holds.
_results: WeakValueDictionary[Hashable, Node] = WeakValueDictionary()


class _Folded(Stored):
    """It keeps the layout's axes, with one element along x, along the rows, or both."""

    def __init__(self, name: str, base: Node, layout: Layout, axes: Sequence[int]) -> None:
        self.along = (layout.x_axis in axes, any(axis in axes for axis in layout.row_axes))
        self.source_layout = layout
        shape = tuple(1 if axis in axes else n for axis, n in enumerate(base.shape))
        dtype = base.dtype if name != "add" else np.float64 if base.dtype.kind == "f" else np.int64
        own = layout._replace(row_axes=()) if self.along[1] else layout
        super().__init__(name, shape, dtype, (base,), (self.along, layout), own)

    def image(self, lowering: Lowering) -> Image:
        source = lowering.image(self.operands[0], self.source_layout)
        return _native.fold(source, _FOLDS[self.label], *self.along, self.where.number if self.where else 0)


def is_short(node: Node, axis: int) -> bool:
    """Whether an axis holds channels, frames or the like, so that another length may have other code."""
    rank, layout, length = len(node.shape), node.layout, node.shape[axis]
    if axis != layout.x_axis and axis not in layout.row_axes:
        return True
    if rank >= 4 and length <= LARGEST_BIN:
        return True
    image_rank = 2 if layout.channel_axis is None or layout.channel_axis < axis else 3
    return length <= _MOST_FRAMES and axis < rank - image_rank or rank == 1 and length <= _MOST_ENTRIES


def planes(node: Node, axis: int) -> list[Node]:
    """Each element of an axis."""
    return [plane(node, axis, place) for place in range(node.shape[axis])]


def _ordered(name: str, x: Expr) -> Expr:
    """An integer that sorts as the float does, with NaN beyond all else."""
    bits = _native.reinterpret(f"i{x.dtype.itemsize}", x)
    largest = np.iinfo(bits.dtype).max
    return select(_native.is_nan(x), number(bits, largest if name == "maximum" else -largest - 1), _flipped(bits))


def _flipped(bits: Expr) -> Expr:
    return select(bits < 0, bits ^ number(bits, np.iinfo(bits.dtype).max), bits)


def _folded(name: str, node: Node, axes: list[int]) -> Node:
    """Folds long axes, and keeps each with one element."""
    layout = node.layout
    if set(layout.row_axes) <= set(axes) and layout.row_axes:
        return _Folded(name, node, layout, axes)
    if layout.x_axis not in axes:
        raise Unsupported("it reduces only some of the leading axes")
    node = _Folded(name, node, layout, [layout.x_axis])
    for axis in axes:
        if axis != layout.x_axis:
            rows = tuple(each for each in layout.row_axes if each != axis)
            node = _Folded(name, node, layout._replace(x_axis=axis, row_axes=rows), [axis])
    return node


def _long(name: str, node: Node, axes: list[int], dtype: np.dtype[np.generic]) -> Node:
    if name not in _FOLDS:
        raise Unsupported("the axis is long")
    if node.label == "astype" and name != "add" and np.can_cast(node.operands[0].dtype, node.dtype):
        node = node.operands[0]  # that keeps the order, and narrow values fold quicker
    key = (id(node), name, *axes, dtype)
    result = _results[key] = _results.get(key) or _fold_in_carrier(name, node, axes, dtype)
    return result


def _fold_in_carrier(name: str, node: Node, axes: list[int], dtype: np.dtype[np.generic]) -> Node:
    own = node.dtype
    carrier = {"b1": "u1", "f2": "f4", "u8": "i8" if name == "add" else "u8"}.get(own.str[1:], own)
    node = converted(node, carrier)
    if name == "add" or own.kind != "f":
        return converted(_folded(name, node, axes), dtype)
    # The library's extremes pass over NaN.
    keys = Pointwise("order", f"i{node.dtype.itemsize}", (node,), partial(_ordered, name), name)
    best = _folded(name, keys, axes)
    return converted(
        Pointwise("value", carrier, (best,), lambda bits: _native.reinterpret(carrier, _flipped(bits))), dtype
    )


def reduced(name: str, node: Node, axes: Sequence[int], dtype: np.dtype[np.generic] | None = None) -> Node:
    """Reduces by the ufunc of that name, in a dtype that holds the node's values. The axes are dropped."""
    dtype = node.dtype if dtype is None else dtype
    short = [axis for axis in axes if is_short(node, axis)]
    long = [axis for axis in axes if axis not in short]
    # Terms are added in float32, as NumPy does along the last axis.
    working = np.dtype(np.float32) if dtype == np.float16 else dtype
    if long:
        is_logical = name == "add" and dtype.kind == "b"
        is_wide = name == "add" and dtype.kind == "f"
        node = _long("maximum" if is_logical else name, node, long, np.dtype(float) if is_wide else dtype)
        kept = [axis for axis in range(len(node.shape)) if axis not in long]
        node, short = rearranging(node.shape, kept).read(node), [*map(kept.index, short)]
    elif math.prod(node.shape[axis] for axis in short) > _MOST_FRAMES**2:
        raise Unsupported("it has many short axes")
    else:
        node = converted(node, working)
    for axis in sorted(short, reverse=True):
        node = reduce(partial(computed, name), planes(node, axis))
    if name == "add" and dtype.kind == "f":
        node = computed(name, node, Scalar(0, node.dtype))  # NumPy's sums are never -0.0
    return converted(node, dtype)
