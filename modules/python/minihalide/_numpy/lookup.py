"""Subscripts that hold arrays of integers: tables, and coordinates."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .._array import Array
from .._errors import Unsupported
from .._graph import Node, size
from .._native import Expr, select
from .indexing import is_basic, sliced, without_ellipsis
from .operands import active_trace, array_of, result_of
from .pointwise import Pointwise, cast, layout_like
from .views import broadcast

if TYPE_CHECKING:
    from .._graph import Index
    from .._lowering import Lowering


class _Gathered(Node):
    """A table at indices of one shape, for some of its axes. That shape's axes come `first` in the result."""

    def __init__(self, table: Node, indices: dict[int, Node], first: int) -> None:
        self.axes, self.first = tuple(indices), first
        self.others = [axis for axis in range(len(table.shape)) if axis not in indices]
        rest, common = [table.shape[axis] for axis in self.others], indices[self.axes[0]].shape
        self.rank = len(common)
        shape = (*rest[:first], *common, *rest[first:])
        layout = layout_like(shape, [] if rest else [*indices.values()])
        super().__init__("lookup", shape, table.dtype, (table, *indices.values()), (self.axes, first), layout)

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        table, *indices = self.operands
        if not 0 <= axis - self.first < self.rank:
            return lowering.extent(table, self.others[axis if axis < self.first else axis - self.rank])
        extent = lowering.extent(indices[0], axis - self.first)
        for other in indices[1:]:
            extent = lowering.unify(extent, lowering.extent(other, axis - self.first))
        return extent

    def element(self, lowering: Lowering, index: Index) -> Expr:
        table, *indices = self.operands
        lowering.image(table)  # so that the compiler may store it
        end = self.first + self.rank
        places = dict(zip(self.others, index[: self.first] + index[end:], strict=True))
        for axis, node in zip(self.axes, indices, strict=True):
            places[axis] = cast(lowering.element(node, index[self.first : end]), np.int32)
        return lowering.element(table, tuple(places[axis] for axis in sorted(places)))


class _Bytes(Node):
    """The first 256 rows of a table. With that known length a lookup needs no border, and bytes fit in registers."""

    def __init__(self, table: Node) -> None:
        super().__init__("table", (256, *table.shape[1:]), table.dtype, (table,))

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        return lowering.extent(self.operands[0], axis) if axis else Expr(256)

    def element(self, lowering: Lowering, index: Index) -> Expr:
        return lowering.element(self.operands[0], index)


def _is_outside(index: Expr, count: Expr) -> Expr:
    if index.dtype == np.uint64:
        index = cast(index, np.int64)  # as NumPy does
    dtype = np.result_type(index.dtype, np.int32)
    index, count = cast(index, dtype), cast(count, dtype)
    return (index >= count) | (index < -count)


def _counted_from_start(index: Expr, count: Expr) -> Expr:
    index = cast(index, np.int32)
    return select(index < 0, index + count, index)


def _check(indices: Array, count: int, axis: int) -> None:
    from .folds import reduced

    message = f"an index is out of bounds for axis {axis} with size {count}"
    limits = np.iinfo(indices.dtype)
    if indices.storage.is_known:
        values = indices.looked_at()
        if np.min(values) < -count or np.max(values) >= count:
            raise IndexError(message)
    elif limits.min < -count or limits.max >= count:
        outside = Pointwise("is outside", bool, (indices.node, size(count)), _is_outside)
        failed = reduced("maximum", outside, tuple(range(indices.ndim)))
        active_trace().check(failed, lambda: IndexError(message), outside)


def _places(indices: Array, count: int) -> Node:
    node = indices.node
    if node.dtype.kind == "u" and node.dtype.itemsize < 8:
        return node
    return Pointwise("index", np.int32, (node, size(count)), _counted_from_start)


def gathered(table: Array, indices: dict[int, Array], first: int) -> Array:
    """The table at arrays of indices for some of its axes, whose common shape stands at `first` among the others."""
    if any(each.dtype.kind not in "iu" for each in indices.values()):
        raise Unsupported("an index is not of integers")
    try:
        shape = np.broadcast_shapes(*[each.shape for each in indices.values()])
    except ValueError:
        raise Unsupported("the indices' shapes differ") from None
    places = {axis: broadcast(_places(each, table.shape[axis]), shape) for axis, each in indices.items()}
    node = table.node
    if [*places] == [0] and places[0].dtype == np.uint8 and table.shape[0] >= 256:
        node = _Bytes(node)
    result = _Gathered(node, places, first)
    for axis, each in indices.items():
        _check(each, table.shape[axis], axis)
    return result_of(result)


def looked_up(array: Array, items: Sequence[Any]) -> Array:
    """`array[items]`, where some items are arrays of integers."""
    # Beside an array, an int is an array too, in that it decides where their axes go.
    places = [
        place for place, item in enumerate(items) if item is not None and item is not ... and type(item) is not slice
    ]
    are_adjacent = places[-1] - places[0] == len(places) - 1
    items = without_ellipsis(items, array.ndim, sum(item is not None and item is not ... for item in items))
    indices, axis, first = {}, 0, None
    for item in items:
        if item is not None and type(item) is not slice and first is None:
            first = axis
        if not is_basic(item):
            indices[axis] = array_of(item)
        axis += item is None or type(item) is slice or not is_basic(item)
    table = sliced(array, [item if is_basic(item) else slice(None) for item in items])
    return gathered(table, indices, first or 0 if are_adjacent else 0)
