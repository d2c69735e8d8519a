"""Functions that continue an array beyond its ends, or repeat its elements."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._array import Array, member, wrap
from .._calls import traces
from .._errors import Unsupported
from .._graph import Node, Scalar, in_c_order, size
from .._layout import Shape
from .._native import Expr, select
from .creation import as_array
from .indexing import assigned_node
from .operands import active_trace, axes_of, constant, integers
from .pointwise import layout_like
from .reshape import laid_out, reshaped
from .shapes import ravel

if TYPE_CHECKING:
    from .._graph import Index
    from .._lowering import Lowering

# np.pad's modes, as the library's borders.
_BORDERS = {"constant": 1, "edge": 1, "symmetric": 2, "wrap": 3, "reflect": 4}
_WIDEST_CONSTANT = 32


def _folded_back(place: Expr, extent: Expr, mode: str) -> Expr:
    """For the axes that an Image has no border on."""
    if mode in ("constant", "edge"):
        return _native.max(_native.min(place, extent - 1), 0)
    if mode == "wrap":
        return place % extent
    period = extent * 2 - (2 if mode == "reflect" else 0)
    place %= period
    return select(place < extent, place, period - place - int(mode == "symmetric"))


class _Continued(Node):
    """Its base, begun at an offset in some axes, and continued by one of np.pad's modes."""

    def __init__(self, base: Node, shape: Shape, offsets: dict[int, int], mode: str, fill: Sequence[Node] = ()) -> None:
        self.mode, self.fill = mode, fill
        self.offsets = {axis: constant(n, abs(n) <= _WIDEST_CONSTANT) for axis, n in offsets.items()}
        self.sizes = {axis: size(shape[axis]) for axis in offsets if shape[axis] != base.shape[axis]}
        operands = (base, *fill, *self.offsets.values(), *self.sizes.values())
        super().__init__(
            "pad", shape, base.dtype, operands, (mode, tuple(offsets), tuple(self.sizes)), layout_like(shape, [base])
        )

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        return lowering.value(self.sizes[axis]) if axis in self.sizes else lowering.extent(self.operands[0], axis)

    def element(self, lowering: Lowering, index: Index) -> Expr:
        base, places, is_inside = self.operands[0], [*index], Expr(True)
        layout = base.layout
        bordered = (layout.x_axis, *layout.row_axes) if len(layout.row_axes) <= 1 else ()
        for axis, offset in self.offsets.items():
            place, extent = index[axis] - lowering.value(offset), lowering.extent(base, axis)
            is_inside &= (place >= 0) & (place < extent)
            places[axis] = place if axis in bordered else _folded_back(place, extent, self.mode)
        if bordered:
            axes = (layout.x_axis, *(layout.row_axes or (None,)), layout.channel_axis)
            x, y, channel = (lowering.zero if axis is None else places[axis] for axis in axes)
            value = lowering.image(base).element(x, y, channel, _BORDERS[self.mode])
        else:
            value = lowering.element(base, tuple(places))
        return select(is_inside, value, lowering.value(self.fill[0])) if self.fill else value


@traces(np.pad)
def _pad(array: Any, pad_width: Any, mode: Any = "constant", **options: Any) -> Array:
    array = as_array(array)
    widths = np.asarray(active_trace().adapter.restore(pad_width))
    value = options.pop("constant_values", 0) if mode == "constant" else 0
    if mode not in _BORDERS or options or widths.dtype.kind != "i" or widths.min() < 0 or not array.shape:
        raise Unsupported("its mode, options or widths are unusual")
    if isinstance(value, tuple | list):
        values = np.broadcast_to(active_trace().adapter.restore(value), (array.ndim, 2))
        value = values[0, 0] if values.tobytes() == values[0, 0].tobytes() * values.size else values
    if np.ndim(value):
        raise Unsupported("it pads with several values")
    pairs = np.broadcast_to(widths, (array.ndim, 2)).tolist()
    shape = tuple(n + before + after for n, (before, after) in zip(array.shape, pairs, strict=True))
    offsets = {axis: before for axis, (before, after) in enumerate(pairs) if before or after}
    fill = [assigned_node(np.asarray(value)[()] if type(value) is int else value, array.dtype, 0)]
    node = _Continued(array.node, shape, offsets, mode, fill if mode == "constant" else ())
    # NumPy keeps Fortran's order only for a contiguous array.
    return wrap(node if node.layout.is_fortran and laid_out(array).flags.fnc else in_c_order(node))


@traces(np.roll)
def _roll(a: Any, shift: Any, axis: Any = None) -> Array:
    array = as_array(a)
    if axis is None:
        return wrap(reshaped(_roll(ravel(array), shift, 0).node, array.shape))
    offsets: dict[int, int] = {}
    for distance, each in np.broadcast(integers(shift), integers(axis)):
        (each,) = axes_of(each, array.ndim)
        offsets[each] = offsets.get(each, 0) + int(distance)
    offsets = {each: n if abs(n) <= _WIDEST_CONSTANT else n % array.shape[each] for each, n in offsets.items()}
    return wrap(_Continued(array.node, array.shape, offsets, "wrap"))


class _Repeated(Node):
    """Each element of an axis, so many times."""

    def __init__(self, base: Node, axis: int, count: Scalar) -> None:
        self.axis = axis
        shape = (*base.shape[:axis], base.shape[axis] * count.value, *base.shape[axis + 1 :])
        super().__init__("repeat", shape, base.dtype, (base, count), axis)

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        base, count = self.operands
        return lowering.extent(base, axis) * lowering.value(count) if axis == self.axis else lowering.extent(base, axis)

    def element(self, lowering: Lowering, index: Index) -> Expr:
        base, count = self.operands
        places = [*index]
        places[self.axis] //= lowering.value(count)
        return lowering.element(base, tuple(places))


@traces(np.repeat, member("repeat"))
def _repeat(a: Any, repeats: Any, axis: Any = None) -> Array:
    array, count = ravel(a) if axis is None else as_array(a), operator.index(repeats)
    (axis,) = axes_of(axis, array.ndim)
    return wrap(_Repeated(array.node, axis, constant(count, type(repeats) is int and count <= _WIDEST_CONSTANT)))


@traces(np.tile)
def _tile(array: Any, reps: Any) -> Array:
    from .views import broadcast

    array, counts = as_array(array), integers(reps)
    counts = (1,) * (array.ndim - len(counts)) + counts
    own = (1,) * (len(counts) - array.ndim) + array.shape
    node = broadcast(array.node, tuple(count if n == 1 else n for n, count in zip(own, counts, strict=True)))
    shape = tuple(map(operator.mul, own, counts))
    offsets = {axis: 0 for axis, n in enumerate(shape) if n != node.shape[axis]}
    return wrap(in_c_order(_Continued(node, shape, offsets, "wrap") if offsets else node))
