"""`a[mask]`, whose length is not known until it is computed, and assigning to it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._array import Array, wrap
from .._calls import call_real
from .._errors import Unsupported
from .._graph import Data, Node, Scalar
from .._number import Number
from .._storage import Kind, Lazy
from .indexing import assigned_node, is_basic, sliced, without_ellipsis
from .pointwise import chosen
from .views import broadcast, rearranging


class Selection(Array):
    """It keeps all the elements beside the mask, which covers their leading axes, for as long as it can."""

    __slots__ = ("is_deferred", "mask", "whole")

    def __init__(self, whole: Array, mask: Array) -> None:
        """Nothing else may write to either."""
        self.whole, self.mask = whole, mask
        self.is_deferred = True
        self.dtype, self.kind, self.views, self._read = whole.dtype, Kind.ARRAY, (), None

    @property
    def ndim(self) -> int:
        return self.whole.ndim - self.mask.ndim + 1 if self.is_deferred else len(self.shape)

    def __getattr__(self, name: str) -> Any:
        if name not in ("shape", "storage"):
            return super().__getattr__(name)
        reason = "it needs the elements that a mask selects"
        real = call_real(np.ndarray.__getitem__, (self.whole, self.mask), {}, reason)
        self.shape, self.storage, self.is_deferred = real.shape, real.storage, False
        del self.whole, self.mask
        return getattr(self, name)


def _is_same(a: Node, b: Node, seen: set[tuple[Node, Node]]) -> bool:
    """Whether two nodes are sure to be equal, as are those of `~mask` written twice."""
    if a is b or (a, b) in seen:
        return True
    if (a.key, a.shape, len(a.operands)) != (b.key, b.shape, len(b.operands)) or isinstance(a, Data):
        return False
    if isinstance(a, Scalar) and isinstance(b, Scalar):
        return (
            a.value is b.value
            or not isinstance(a.value, Number)
            and repr(a.value) == repr(b.value)
            and not isinstance(b.value, Number)
        )
    seen.add((a, b))
    return all(_is_same(*pair, seen) for pair in zip(a.operands, b.operands, strict=True))


def _require_same_mask(selection: Selection, mask: Array, rank: int) -> None:
    if selection.whole.ndim != rank or not _is_same(selection.mask.node, mask.node, set()):
        raise Unsupported("its operands were selected by different masks")


def _is_mask(item: Any) -> bool:
    return isinstance(item, Lazy) and item.dtype.kind == "b" and bool(item.shape)


def masked(array: Array, items: Sequence[Any]) -> tuple[Array, Array, int] | None:
    """If a subscript has a mask: the view that its other items give, the mask, and the axis where that begins."""
    masks = [item for item in items if _is_mask(item)]
    if not masks:
        return None
    mask = masks[0]
    if not all(item is mask or is_basic(item) for item in items) or len(masks) > 1:
        raise Unsupported("a mask is combined with other arrays")
    items = without_ellipsis(items, array.ndim, sum(i is not None and i is not ... for i in items) + mask.ndim - 1)
    place = next(place for place, item in enumerate(items) if item is mask)
    first = sum(item is None or type(item) is slice for item in items[:place])
    view = sliced(array, [*items[:place], *[slice(None)] * mask.ndim, *items[place + 1 :]])
    if view.shape[first : first + mask.ndim] != mask.shape:
        raise Unsupported("the mask's shape differs")
    return view, mask, first


def spread(mask: Array, rank: int, first: int = 0) -> Node:
    """A mask that begins at an axis, so that it broadcasts against an array of that rank."""
    return rearranging(mask.shape, [*range(mask.ndim), *[None] * (rank - first - mask.ndim)]).read(mask.node)


def select(view: Array, mask: Array, first: int) -> Selection:
    """What `masked` describes."""
    if first:
        raise Unsupported("the mask does not begin at the first axis")
    return Selection(wrap(view.node), wrap(mask.node))


def apply_to_selections(
    function: Callable[..., Array], values: Sequence[Any], out: Any = None, where: Any = True
) -> Any:
    """Calls an element-wise function on all the elements, whether they are selected or not."""
    given = [*values, out] if out is not None else values
    selections = [each for each in given if isinstance(each, Selection) and each.is_deferred]
    if where is not True or not (out is None or any(out is each for each in selections)):
        raise Unsupported("an operand was selected by a mask")
    first = selections[0]
    wholes = []
    for each in given:
        if any(each is selection for selection in selections):
            _require_same_mask(each, first.mask, first.whole.ndim)
            each = each.whole
        elif isinstance(each, Lazy) and len(each.shape) >= first.ndim:
            raise Unsupported("only some operands were selected by a mask")
        wholes.append(each)
    if out is None:
        return Selection(function(*wholes), first.mask)
    function(*wholes)
    return out


def assign_masked(array: Array, items: Sequence[Any], value: Any) -> None:
    """`array[items] = value`, for a subscript that is not basic."""
    found = masked(array, items)
    if not found:
        raise Unsupported("it assigns through an array of indices")
    view, mask, first = found
    if isinstance(value, Selection) and value.is_deferred and not first:
        _require_same_mask(value, mask, view.ndim)
        node = assigned_node(value.whole, view.dtype, view.ndim)
    elif isinstance(value, Lazy) and value.is_deferred:
        raise Unsupported("the mask does not begin at the first axis")
    else:
        node = assigned_node(value, view.dtype, view.ndim)
        if len(node.shape) > (0 if first else view.ndim - mask.ndim):
            raise Unsupported("it assigns a value for each selected element")
    view.assign(broadcast(chosen(spread(mask, view.ndim, first), node, view.node), view.shape))
