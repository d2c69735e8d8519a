"""Subscripts: reading and assigning."""

from __future__ import annotations

import math
import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import Array, member, wrap
from .._calls import call, traces
from .._errors import Unsupported
from .._graph import Node, Scalar
from .._layout import Shape
from .._number import Number, plain
from .._storage import Kind, Lazy, through
from .operands import DType, active_trace, array_of, node_of, result_of, type_of
from .views import Strided, Walk, broadcast, plane, seen_through

# A loop over small pieces first goes to the real library, and in the end makes the whole call run undecorated.
_MOST_TRACED_PIECES = 48
_MOST_PIECES = 1000
# A stencil's slices leave out a few elements at the ends.
_WIDEST_MARGIN = 16


def _is_integer(item: Any) -> bool:
    if isinstance(item, Lazy):
        return item.kind is not Kind.ARRAY and item.dtype.kind in "iu"
    return isinstance(plain(item), int | np.integer) and not isinstance(item, bool)


def is_basic(item: Any) -> bool:
    """Whether this part of a subscript gives a view."""
    return item is None or item is ... or type(item) is slice or _is_integer(item)


def _walk(item: Any, extent: int, axis: int) -> tuple[Walk, int]:
    """The walk of an int or a slice, and how many elements it visits."""
    if type(item) is not slice:
        start = operator.index(item)
        if not -extent <= start < extent:
            raise IndexError(f"index {start} is out of bounds for an axis with size {extent}")
        return Walk(None, start, 1, False, type(item) is int and abs(start) <= _WIDEST_MARGIN), 1
    places = range(extent)[item]
    start, step = places.start, places.step
    if len(places) == extent and abs(step) == 1:
        return Walk(axis, min(step, 0), step), extent
    if step < 0 if item.start is None else operator.index(item.start) < 0:
        start -= extent
    is_given = type(item.start) in (int, type(None)) and type(item.step) in (int, type(None))
    is_small = max(abs(start), abs(step)) <= _WIDEST_MARGIN
    is_stencil = item.start is None or item.stop is None or extent - len(places) * abs(step) <= 2 * _WIDEST_MARGIN
    return Walk(axis, start, step, False, is_given and is_small and (is_stencil or start == 0)), len(places)


def without_ellipsis(items: Sequence[Any], rank: int, used: int) -> list[Any]:
    """A subscript that has an item for every axis. `used` is how many axes it names."""
    places = [place for place, item in enumerate(items) if item is ...] or [len(items)]
    if used > rank or len(places) > 1:
        raise Unsupported("there are too many indices")
    return [*items[: places[0]], *[slice(None)] * (rank - used), *items[places[0] + 1 :]]


def basic_view(shape: Shape, items: Sequence[Any]) -> Strided:
    """What ints, slices, None and `...` select."""
    walks: list[Walk] = []
    sizes: list[int] = []
    for item in without_ellipsis(items, len(shape), sum(item is not None and item is not ... for item in items)):
        if item is None:
            sizes.append(1)
            continue
        walk, count = _walk(item, shape[len(walks)], len(sizes))
        walks.append(walk)
        sizes += [] if walk.axis is None else [count]
    return Strided(tuple(sizes), tuple(walks))


def sliced(array: Array, items: Sequence[Any]) -> Array:
    """The view that a basic subscript gives, even of one element."""
    view = basic_view(array.shape, items)
    return seen_through(array, view, view.shape)


def _is_one_piece_too_many() -> bool:
    trace = active_trace()
    trace.piece_count += 1
    return trace.piece_count > _MOST_TRACED_PIECES


def _element(view: Array) -> Any:
    storage, trace = view.storage, view.storage.trace
    if not storage.is_known and not _is_one_piece_too_many() and trace.can_grow():
        return result_of(view.node)
    if storage.pending or trace.is_repeatable or storage.is_known:
        return view.looked_at("it reads single elements in a loop")[()]
    assert storage.memory is not None
    return through(view.views, storage.memory)[()]


def get_item(array: Array, key: Any) -> Any:
    """`array[key]`. A view shares the storage even of a constant, which `call` would leave to the real library."""
    items = key if type(key) is tuple else (key,)
    storage = array.storage
    if storage.trace.piece_count > _MOST_PIECES and not storage.trace.has_effects and not storage.trace.is_strict:
        raise storage.trace.fail(Unsupported("it works element by element"))
    if array.kind is Kind.ARRAY and all(map(is_basic, items)) and storage.trace.is_current:
        try:
            view = sliced(array, items)
            return view if view.shape or any(item is ... for item in items) else _element(view)
        except Unsupported:
            pass
    if items and isinstance(items[0], Lazy) and items[0].is_deferred:
        from .selection import with_mask_for_coordinates

        key = with_mask_for_coordinates(array, items)
    return call(operator.getitem, (array, key), {})


@traces(operator.getitem)
def _get_by_arrays(array: Any, key: Any) -> Any:
    from .lookup import looked_up
    from .selection import masked, select

    items = key if type(key) is tuple else (key,)
    if not isinstance(array, Array) or array.kind is Kind.PYTHON_SCALAR:
        raise Unsupported("it is given no array")
    if all(map(is_basic, items)):
        node = sliced(array, items).node
        return wrap(node) if any(item is ... for item in items) else result_of(node)
    found = masked(array, items)
    return select(*found) if found else looked_up(array, items)


def assigned_node(value: Any, dtype: DType, rank: int) -> Node:
    """What is assigned, in the target's dtype, and without leading axes of one element beyond the target's rank."""
    if isinstance(value, Lazy | Number) and type_of(value) is float and dtype.kind in "iu":
        value = value.looked_at() if isinstance(value, Lazy) else value.pin()  # NumPy raises unless it fits
    if isinstance(value, np.generic) or type(value) in (bool, int, float):
        item = np.empty(1, dtype)
        item[0] = value
        return Scalar(item.item(), dtype)
    node = node_of(value if isinstance(value, Number) else array_of(value, dtype), dtype)
    while len(node.shape) > rank and node.shape[0] == 1 and isinstance(value, Lazy):
        node = plane(node, 0, 0)
    return node


@traces(operator.setitem, deferred=True)
def _set_item(array: Any, key: Any, value: Any) -> None:
    items = key if type(key) is tuple else (key,)
    if not isinstance(array, Array) or array.kind is not Kind.ARRAY:
        raise Unsupported("it is given no array")
    if array.is_deferred:
        raise Unsupported("its target was selected by a mask")
    if not all(map(is_basic, items)):
        from .selection import assign_masked

        return assign_masked(array, items, value)
    if isinstance(value, Lazy) and value.is_deferred:
        raise Unsupported("the value was selected by a mask")
    target = sliced(array, items)
    is_itself = isinstance(value, Lazy) and value.storage is target.storage and value.views == target.views
    if is_itself and target.storage.pending:
        return None  # `a[i] += b` has written it already
    whole = target.storage.read()
    if target.size * 8 < math.prod(whole.shape) and _is_one_piece_too_many():
        raise Unsupported("it assigns small pieces in a loop")
    return target.assign(broadcast(assigned_node(value, array.dtype, target.ndim), target.shape))


@traces(member("fill"))
def _fill(array: Array, value: Any) -> None:
    if isinstance(value, Lazy | list | tuple) and np.shape(value):
        raise Unsupported("the value is no scalar")
    _set_item(array, ..., value)


@traces(np.copyto)
def _copy_to(dst: Array, src: Any, casting: Any = "same_kind", where: Any = True) -> None:
    from .ufuncs import store

    src = src if isinstance(src, Number) or type(src) in (int, float) else array_of(src)
    own = type_of(src)
    if not np.can_cast(np.result_type(own(), dst.dtype) if isinstance(own, type) else own, dst.dtype, casting):
        raise Unsupported("the cast is not allowed")
    store(dst, assigned_node(src, dst.dtype, dst.ndim), where)


@traces(np.putmask)
def _put_mask(array: Array, mask: Any, values: Any) -> None:
    from .ufuncs import store

    mask = array_of(mask)
    if isinstance(values, Lazy) and not np.can_cast(values.dtype, array.dtype):
        raise Unsupported("the cast is not safe")
    node = assigned_node(values, array.dtype, array.ndim)
    if mask.shape != array.shape or node.shape not in ((), array.shape):
        raise Unsupported("the shapes differ")
    store(array, node, mask.astype(bool))
