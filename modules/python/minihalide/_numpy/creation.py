"""New arrays, copies and conversions."""

from __future__ import annotations

import copy
import math
from functools import partial
from typing import Any

import numpy as np

from .._array import Array, member, wrap
from .._calls import collect, traces
from .._errors import Unsupported
from .._graph import Node, Scalar, in_c_order, in_layout
from .._layout import Shape, layout_of
from .._number import Number
from .._storage import Kind, Lazy, Origin, Storage
from .operands import DType, active_trace, array_of, integers, node_of, operand, real_dtype, result_of, type_of
from .pointwise import converted

# Up to so many elements, filling real memory costs less than a break would if Python then needed them.
_MOST_FILLED = 1 << 16


def _in_order(node: Node, order: Any) -> Node:
    if order not in ("C", "K", None):
        raise Unsupported(f"the order is {order!r}")
    return in_c_order(node) if order == "C" else node


@traces(member("astype"), np.astype, deferred=True)
def astype(array: Array, dtype: Any, order: str = "K", casting: Any = "unsafe", *, copy: bool = True) -> Any:
    dtype = real_dtype(dtype)
    if not np.can_cast(array.dtype, dtype, casting):
        raise Unsupported("the cast is not allowed")
    if array.is_deferred:
        from .selection import apply_to_selections

        return apply_to_selections(lambda whole: astype(whole, dtype), [array])
    if not copy and array.kind is Kind.ARRAY:
        return as_array(array, dtype, order)
    return wrap(_in_order(converted(array.node, dtype), order), array.kind)


@traces(copy.copy, copy.deepcopy)
def _copy(array: Any, order: str = "K") -> Array:
    if not isinstance(array, Array):
        raise Unsupported("it is given no array")
    return wrap(_in_order(array.node, order), array.kind)


traces(member("copy"))(lambda array, order="C": _copy(array, order))


@traces(np.array)
def _array(value: Any, dtype: Any = None, *, copy: bool | None = True, order: Any = "K", ndmin: int = 0) -> Array:
    dtype = None if dtype is None else real_dtype(dtype)
    array = array_of(value, dtype)
    is_fit = array.kind is Kind.ARRAY and (dtype is None or dtype == array.dtype)
    if is_fit and not copy and order not in ("K", None):
        from .reshape import laid_out

        is_fit = order == "C" and laid_out(array).flags.c_contiguous
    if copy is False and not (is_fit and array is value):
        raise Unsupported("it must copy")
    if copy or not is_fit:
        array = wrap(_in_order(node_of(array, dtype), order))
    return array[(None,) * (ndmin - array.ndim)] if ndmin > array.ndim else array


@traces(np.asarray, np.asanyarray)
def as_array(value: Any, dtype: Any = None, order: Any = None, *, copy: bool | None = None) -> Array:
    return _array(value, dtype, copy=copy, order=order)


traces(np.copy)(lambda a, order="K": _array(a, order=order))
traces(np.ascontiguousarray)(lambda a, dtype=None: _array(a, dtype, copy=None, order="C", ndmin=1))


def _scalar_type(dtype: DType, value: Any) -> Array:
    array = as_array(value, dtype)
    return array if array.shape else result_of(array.node)


for _code in "?bBhHiIlLqQefd":
    traces(np.dtype(_code).type)(partial(_scalar_type, np.dtype(_code)))


def _spread(node: Node, shape: Shape, order: str) -> Node:
    from .views import broadcast

    node = in_c_order(broadcast(node, shape))
    if order == "F" and len(shape) > 1 and not layout_of(shape, True).is_fortran:
        raise Unsupported("the array is no image, and the order is Fortran's")
    return in_layout(node, layout_of(shape, True)) if order == "F" else node


def _filled(shape: Shape, dtype: DType, value: Any, order: Any) -> Array:
    if isinstance(value, Number) or collect(value, []) or np.ndim(value := active_trace().adapter.restore(value)):
        return wrap(_spread(node_of(array_of(value, dtype), dtype), shape, order))
    item = np.full((), value, dtype)
    node = _spread(Scalar(item.item(), dtype), shape, order)
    is_zero = not any(item.tobytes())
    if math.prod(shape) > ((active_trace().most_known or math.inf) if is_zero else _MOST_FILLED):
        return wrap(node)
    # Python can use it as a constant, while compiled code need not read it.
    memory = np.zeros(shape, dtype, order) if is_zero else np.full(shape, item, order=order)
    storage = Storage(active_trace(), memory, Origin.CONSTANT)
    storage.data = node
    return Array(storage, shape, dtype)


@traces(np.full, always=True)
def _full(shape: Any, fill_value: Any, dtype: Any = None, order: Any = "C") -> Array:
    if order not in ("C", "F"):
        raise Unsupported(f"the order is {order!r}")
    shape = integers(shape)
    return _filled(
        shape, np.dtype(type_of(operand(fill_value))) if dtype is None else real_dtype(dtype), fill_value, order
    )


@traces(np.full_like, always=True)
def _full_like(like: Any, fill_value: Any, dtype: Any = None, order: Any = "K", *, shape: Any = None) -> Array:
    if not isinstance(like, Lazy):
        raise Unsupported("it is given no array")
    order = like.node.layout.order if order == "K" else order
    return _full(like.shape if shape is None else shape, fill_value, like.dtype if dtype is None else dtype, order)


def _register_filled(real: Any, real_like: Any, value: int) -> None:
    traces(real, always=True)(lambda shape, dtype=None, order="C": _full(shape, value, real_dtype(dtype), order))
    traces(real_like, always=True)(lambda like, *args, **kwargs: _full_like(like, value, *args, **kwargs))


_register_filled(np.zeros, np.zeros_like, 0)
_register_filled(np.empty, np.empty_like, 0)
_register_filled(np.ones, np.ones_like, 1)
