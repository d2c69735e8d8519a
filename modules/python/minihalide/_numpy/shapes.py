"""Functions that rearrange axes, and those that tell an array's shape."""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from .._array import Array, member, wrap
from .._calls import traces
from .._errors import Unsupported
from .._graph import in_c_order
from .._storage import Kind, Lazy
from .creation import as_array
from .indexing import sliced
from .operands import active_trace, axes_of, integers, result_of, stand_in
from .reshape import laid_out, reshape, reshaped
from .views import broadcasting, rearranged, seen_through


def _viewable(value: Any) -> Array:
    if isinstance(value, Lazy) and value.kind is not Kind.ARRAY:
        raise Unsupported("it is given a scalar")
    return as_array(value)


def _on_stand_in(function: Callable[..., Any], like: Any, args: Any, kwargs: Any) -> Any:
    args, kwargs = active_trace().adapter.restore((args, kwargs))
    return function(like, *args, **kwargs)


def _permute(function: Callable[..., Any], value: Any, /, *args: Any, **kwargs: Any) -> Array:
    """NumPy permutes a stand-in, whose extents number its axes."""
    array = _viewable(value)
    numbered = _on_stand_in(function, stand_in(tuple(range(2, array.ndim + 2))), args, kwargs)
    return rearranged(array, [n - 2 for n in numbered.shape])


def _change_shape(function: Callable[..., Any], value: Any, /, *args: Any, **kwargs: Any) -> Array:
    """For a function that keeps the elements in order."""
    array = _viewable(value)
    if {"order", "copy"} & kwargs.keys() or any(isinstance(each, str | Lazy) for each in args):
        raise Unsupported("it is given an order, or several arrays")
    result = _on_stand_in(function, stand_in(array.shape), args, kwargs)
    if not isinstance(result, np.ndarray):
        raise Unsupported("it is given several arrays")
    return reshape(array, result.shape)


def _ask(function: Callable[..., Any], value: Any, /, *args: Any, **kwargs: Any) -> Any:
    if not isinstance(value, Lazy) or value.dtype.kind not in "biuf" or value.dtype.itemsize > 8:
        raise Unsupported("it is given no array")
    return _on_stand_in(function, stand_in(value.shape, value.dtype), args, kwargs)


def _register(version: Callable[..., Any], functions: str, members: str = "") -> None:
    for function in (*[getattr(np, name) for name in functions.split()], *map(member, members.split())):
        traces(function)(partial(version, function))


_register(_permute, "transpose swapaxes moveaxis rollaxis matrix_transpose", "transpose swapaxes T mT")
_register(_change_shape, "reshape squeeze expand_dims atleast_1d atleast_2d atleast_3d", "reshape squeeze")
_register(_ask, "shape ndim size iscomplexobj isrealobj")


@traces(member("flatten"))
def _flatten(value: Any) -> Array:
    array = as_array(value)
    return wrap(reshaped(array.node, (array.size,)))


@traces(np.ravel, member("ravel"))
def ravel(value: Any) -> Array:
    array = as_array(value)
    return reshape(array, (array.size,)) if laid_out(array).flags.c_contiguous else _flatten(array)


@traces(np.broadcast_to)
def _broadcast_to(array: Any, shape: Any) -> Array:
    array, shape = as_array(array), integers(shape)
    return seen_through(array, broadcasting(array.shape, shape), shape)


@traces(np.flip)
def _flip(m: Any, axis: Any = None) -> Any:
    array = _viewable(m)
    axes = axes_of(axis, array.ndim)
    return array[tuple(slice(None, None, -1 if each in axes else 1) for each in range(array.ndim))]


traces(np.flipud)(lambda m: _flip(m, 0))
traces(np.fliplr)(lambda m: _flip(m, 1))


@traces(np.rot90)
def _rot90(m: Any, k: Any = 1, axes: Any = (0, 1)) -> Any:
    array, turns = _viewable(m), operator.index(k) % 4
    first, second = axes_of(axes, array.ndim)
    flipped = _flip(array, [(), (second,), (first, second), (first,)][turns])
    return flipped.swapaxes(first, second) if turns % 2 else flipped


def along(array: Array, axis: int, item: Any) -> Array:
    """The view that an int or a slice of one axis gives."""
    return sliced(array, (*[slice(None)] * axis, item))


def _split(function: Callable[..., Any], ary: Any, indices_or_sections: Any, axis: Any = 0) -> list[Array]:
    array = _viewable(ary)
    (axis,) = axes_of(axis, array.ndim)
    pieces = _on_stand_in(function, np.arange(array.shape[axis]), (indices_or_sections,), {})
    if not all(map(len, pieces)):
        raise Unsupported("a piece is empty")
    return [along(array, axis, slice(int(piece[0]), int(piece[-1]) + 1)) for piece in pieces]


_register(_split, "split array_split")
traces(np.hsplit)(lambda ary, sections: _split(np.split, ary, sections, min(np.ndim(ary) - 1, 1)))
traces(np.vsplit)(lambda ary, sections: _split(np.split, ary, sections, 0 if np.ndim(ary) > 1 else 1))
traces(np.dsplit)(lambda ary, sections: _split(np.split, ary, sections, 2))


@traces(np.take, member("take"))
def _take(a: Any, indices: Any, axis: Any = None, *, mode: str = "raise") -> Any:
    from .lookup import gathered

    array = ravel(a) if axis is None else as_array(a)
    (axis,) = axes_of(axis, array.ndim)
    indices, count = as_array(indices), array.shape[axis]
    if indices.dtype.kind not in "iu" or indices.dtype == np.uint64 or mode not in ("raise", "clip", "wrap"):
        raise Unsupported("the indices or the mode are unusual")
    if mode != "raise":
        indices = indices.astype(np.int64)
        indices = as_array(indices.clip(0, count - 1) if mode == "clip" else np.remainder(indices, count))
    return result_of(in_c_order(gathered(array, {axis: indices}, axis).node))


@traces(member("view"))
def _view(array: Array, dtype: Any = None) -> Array:
    if dtype is not None:
        raise Unsupported("it changes the dtype")
    return sliced(_viewable(array), ())
