"""Reshaping, which gives a view or a copy as the strides allow."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._array import Array, wrap
from .._graph import Node
from .._layout import Shape, layout_of
from .._native import Expr
from .._storage import through
from .operands import constant
from .views import rearranged, seen_through

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._graph import Index
    from .._lowering import Lowering

#: In `image.reshape(rows // n, n, columns // n, n)`, up to this n is compiled in.
LARGEST_BIN = 8


def _groups(old: Shape, new: Shape) -> tuple[tuple[tuple[int, ...], tuple[int, ...]], ...]:
    """The shortest runs of old and of new axes that hold equally many elements. Axes of one element are in none."""
    left = [[axis for axis, n in enumerate(shape) if n != 1] for shape in (old, new)]
    groups = []
    while left[0]:
        taken = ([left[0].pop(0)], [left[1].pop(0)])
        while excess := math.prod(old[axis] for axis in taken[0]) - math.prod(new[axis] for axis in taken[1]):
            taken[excess > 0].append(left[excess > 0].pop(0))
        groups.append((tuple(taken[0]), tuple(taken[1])))
    return tuple(groups)


class Reshaped(Node):
    """Its first operand's elements, in C's order."""

    def __init__(self, base: Node, shape: Shape) -> None:
        self.groups = _groups(base.shape, shape)
        self.kept = {new[0]: old[0] for old, new in self.groups if len(old) == len(new) == 1}
        layout = layout_of(shape)
        varying = [axis for axis in (*layout.row_axes, layout.x_axis) if axis is not None and axis not in self.kept]
        self.sizes = {axis: constant(shape[axis], len(shape) >= 4 and shape[axis] <= LARGEST_BIN) for axis in varying}
        super().__init__("reshape", shape, base.dtype, (base, *self.sizes.values()), self.groups)
        self.is_cheap = base.is_cheap

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        if axis in self.sizes:
            return lowering.value(self.sizes[axis])
        return lowering.extent(self.operands[0], self.kept[axis])

    def element(self, lowering: Lowering, index: Index) -> Expr:
        base = self.operands[0]
        places = [lowering.zero] * base.layout.rank
        for old, new in self.groups:
            place = index[new[0]]
            for axis in new[1:]:
                place = place * lowering.extent(self, axis) + index[axis]
            for axis in reversed(old[1:]):
                places[axis] = place % lowering.extent(base, axis)
                place //= lowering.extent(base, axis)
            places[old[0]] = place
        return lowering.element(base, tuple(places))


def unreshaped(node: Node) -> Node:
    """A node with the same elements in the same order, which may be quicker to read."""
    return node.operands[0] if isinstance(node, Reshaped) else node


def reshaped(node: Node, shape: Shape) -> Node:
    """A node in another shape."""
    node = unreshaped(node)
    return node if node.shape == shape else Reshaped(node, shape)


class _Reshape(NamedTuple):
    shape: Shape

    def read(self, base: Node) -> Node:
        return reshaped(base, self.shape)

    def write(self, base: Node, value: Node) -> Node:
        return reshaped(value, base.shape)

    def apply(self, base: NDArray[Any]) -> NDArray[Any]:
        return base.reshape(self.shape)


def laid_out(array: Array) -> NDArray[Any]:
    """A real array with its strides, which is not to be read. Later calls must have the same strides."""
    storage = array.storage
    if storage.memory is None:
        assert storage.pending
        return through(
            array.views, np.empty(storage.pending.shape, storage.pending.dtype, storage.pending.layout.order)
        )
    if storage.argument is not None:
        storage.trace.numbers.require(getattr, [storage.argument, ["strides"]], storage.memory.strides)
    return through(array.views, storage.memory)


def reshape(array: Array, shape: Shape) -> Array:
    """For a shape that has no -1."""
    long_axes = [axis for axis, n in enumerate(array.shape) if n != 1]
    if [array.shape[axis] for axis in long_axes] == [n for n in shape if n != 1]:
        return rearranged(array, [None if n == 1 else long_axes.pop(0) for n in shape])
    real = laid_out(array)
    try:
        if not real.flags.c_contiguous:
            real.reshape(shape, copy=False)
    except ValueError:
        return wrap(reshaped(array.node, shape))
    return seen_through(array, _Reshape(shape), shape)
