"""Arrays side by side, and the differences between neighbours."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from .._array import Array, wrap
from .._calls import traces
from .._errors import Unsupported
from .._graph import Node
from .._native import Expr, select
from .creation import as_array
from .operands import array_of, axes_of, real_dtype
from .pointwise import converted, layout_like
from .shapes import along, ravel
from .views import rearranging

if TYPE_CHECKING:
    from .._graph import Index
    from .._lowering import Lowering

# Every piece is computed at every place, unless the axis is unrolled.
_MOST_PIECES = 32


class _Joined(Node):
    """Pieces one after another along an axis; if they lack that axis, each is one element of it."""

    def __init__(self, pieces: Sequence[Node], axis: int, is_new_axis: bool) -> None:
        self.axis, self.is_new_axis = axis, is_new_axis
        others = {piece.shape[:axis] + piece.shape[axis + (not is_new_axis) :] for piece in pieces}
        if len(others) > 1 or len({len(piece.shape) for piece in pieces}) > 1 or len(pieces) > _MOST_PIECES:
            raise Unsupported("the shapes differ, or there are very many arrays")
        rest, length = others.pop(), sum(1 if is_new_axis else piece.shape[axis] for piece in pieces)
        shape = (*rest[:axis], length, *rest[axis:])
        super().__init__("join", shape, pieces[0].dtype, pieces, (axis, is_new_axis), layout_like(shape, pieces))

    def _lengths(self, lowering: Lowering) -> list[Expr]:
        return [Expr(1) if self.is_new_axis else lowering.extent(piece, self.axis) for piece in self.operands]

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        if axis == self.axis:
            return reduce(operator.add, self._lengths(lowering))
        own = axis - (self.is_new_axis and axis > self.axis)
        return reduce(lowering.unify, [lowering.extent(piece, own) for piece in self.operands])

    def element(self, lowering: Lowering, index: Index) -> Expr:
        before, place, after = index[: self.axis], index[self.axis], index[self.axis + 1 :]
        start, result = lowering.zero, None
        for piece, length in zip(self.operands, self._lengths(lowering), strict=True):
            own = () if self.is_new_axis else (place if result is None else place - start,)
            value = lowering.element(piece, (*before, *own, *after))
            result = value if result is None else select(place < start, result, value)
            start = start + length
        assert result is not None
        return result


def _pieces(arrays: Any, dtype: Any, casting: Any) -> list[Node]:
    if not isinstance(arrays, list | tuple | Array) or not len(arrays):
        raise Unsupported("it is given no sequence of arrays")
    pieces = [*map(array_of, arrays)]
    dtype = np.result_type(*[piece.dtype for piece in pieces]) if dtype is None else real_dtype(dtype)
    if not all(np.can_cast(piece.dtype, dtype, casting) for piece in pieces):
        raise Unsupported("the cast is not allowed")
    return [converted(piece.node, dtype) for piece in pieces]


@traces(np.stack)
def stack(arrays: Any, axis: Any = 0, *, dtype: Any = None, casting: Any = "same_kind") -> Array:
    axis, pieces = operator.index(axis), _pieces(arrays, dtype, casting)
    return wrap(_Joined(pieces, axes_of(axis, len(pieces[0].shape) + 1)[0], True))


@traces(np.concatenate)
def _concatenate(arrays: Any, /, axis: Any = 0, *, dtype: Any = None, casting: Any = "same_kind") -> Array:
    if axis is None:
        arrays, axis = [*map(ravel, arrays)], 0
    axis, pieces = operator.index(axis), _pieces(arrays, dtype, casting)
    return wrap(_Joined(pieces, axes_of(axis, len(pieces[0].shape))[0], False))


def _register_stack(function: Any, axis: int, widened: list[list[int | None]]) -> None:
    """`widened` has, for each low rank, the axes that such an array is given first."""

    def version(tup: Any, *, dtype: Any = None, casting: Any = "same_kind") -> Array:
        pieces = _pieces(tup, dtype, casting)
        if function is np.dstack and all(len(piece.shape) == 2 for piece in pieces):
            return wrap(_Joined(pieces, axis, True))
        for place, piece in enumerate(pieces):
            if len(piece.shape) < len(widened):
                pieces[place] = rearranging(piece.shape, widened[len(piece.shape)]).read(piece)
        return wrap(_Joined(pieces, min(axis, len(pieces[0].shape) - 1), False))

    traces(function)(version)


_register_stack(np.vstack, 0, [[None, None], [None, 0]])
_register_stack(np.hstack, 1, [[None]])
_register_stack(np.column_stack, 1, [[None, None], [0, None]])
_register_stack(np.dstack, 2, [[None, None, None], [None, 0, None], [0, 1, None]])


@traces(np.append)
def _append(arr: Any, values: Any, axis: Any = None) -> Array:
    return _concatenate((arr, values), axis)


@traces(np.diff)
def _diff(a: Any, n: Any = 1, axis: Any = -1, prepend: Any = None, append: Any = None) -> Any:
    array, count = as_array(a), operator.index(n)
    (axis,) = axes_of(axis, array.ndim)
    if count < 1:
        raise Unsupported("the order is not positive")
    edge = (*array.shape[:axis], 1, *array.shape[axis + 1 :])
    pieces = [as_array(each) for each in (prepend, array, append) if each is not None]
    if len(pieces) > 1:
        array = _concatenate([each if each.shape else np.broadcast_to(each, edge) for each in pieces], axis)
    difference: Any = np.not_equal if array.dtype.kind == "b" else np.subtract
    for _ in range(count):
        array = difference(along(array, axis, slice(1, None)), along(array, axis, slice(-1)))
    return array


@traces(np.gradient)
def _gradient(f: Any, *, axis: Any = None) -> Any:
    array = as_array(f)
    if array.dtype.kind == "b":
        raise Unsupported("the array is bool")
    array = array if array.dtype.kind == "f" else array.astype(np.float64)
    slopes = []
    for each in axes_of(axis, array.ndim):
        if array.shape[each] < 3:
            raise Unsupported("an axis is too short")
        rows = np.pad(array, [(int(other == each),) * 2 for other in range(array.ndim)], "edge")
        # At the ends the difference spans one step, and elsewhere two.
        steps = np.full(array.shape[each], 0.5, array.dtype)
        steps[[0, -1]] = 1
        difference = along(as_array(rows), each, slice(2, None)) - along(as_array(rows), each, slice(-2))
        slopes.append(difference * steps.reshape(-1, *[1] * (array.ndim - 1 - each)))
    return slopes[0] if len(slopes) == 1 else tuple(slopes)
