"""`a[mask]` and `np.nonzero(mask)`, whose lengths are not known until they are computed, and assigning by them."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._array import Array, wrap
from .._calls import call_real
from .._errors import Unsupported
from .._graph import Data, Node, Scalar
from .._layout import Shape
from .._number import Number
from .._storage import Kind, Lazy
from .indexing import assigned_node, is_basic, sliced, without_ellipsis
from .pointwise import chosen, converted
from .views import broadcast, plane, rearranging

_MOST_PLANES = 4


class Selection(Array):
    """It keeps all the elements beside the mask, which covers their leading axes, for as long as it can."""

    __slots__ = ("_whole", "is_deferred", "mask")

    def __init__(self, whole: Array, mask: Array, dtype: Any = None) -> None:
        """Nothing else may write to either."""
        self._whole, self.mask = whole, mask
        self.is_deferred = True
        self.dtype, self.kind, self.views, self._read = np.dtype(dtype or whole.dtype), Kind.ARRAY, (), None

    @property
    def whole(self) -> Array:
        return self._whole

    @property
    def ndim(self) -> int:
        return self._whole.ndim - self.mask.ndim + 1 if self.is_deferred else len(self.shape)

    def __getattr__(self, name: str) -> Any:
        if name not in ("shape", "storage"):
            return super().__getattr__(name)
        real = self._selected()
        self.shape, self.storage, self.is_deferred = real.shape, real.storage, False
        del self._whole, self.mask
        return getattr(self, name)

    def _selected(self) -> Any:
        return call_real(
            np.ndarray.__getitem__, (self.whole, self.mask), {}, "it needs the elements that a mask selects"
        )


class Place(Node):
    """Each element's place in C's order among some axes of another node, which is not read."""

    is_cheap = True

    def __init__(self, like: Node, axes: Shape) -> None:
        if math.prod(like.shape[axis] for axis in axes) >= 2**31 - 1:
            raise Unsupported("the array is too large")
        super().__init__("place", like.shape, np.int32, (like,), axes)
        self.axes = axes

    def extent(self, lowering: Any, axis: int) -> Any:
        return lowering.extent(self.operands[0], axis)

    def element(self, lowering: Any, index: Any) -> Any:
        place = lowering.zero
        for axis in self.axes:
            place = place * lowering.extent(self, axis) + index[axis]
        return place


class _Coordinates(Selection):
    """One of the arrays that np.nonzero gives."""

    __slots__ = ("_found", "axis")

    def __init__(self, mask: Array, axis: int, found: list[Any]) -> None:
        """Those of all axes share `found`, so that NumPy searches once."""
        super().__init__(mask, mask, np.intp)
        self.axis, self._found = axis, found

    @property
    def whole(self) -> Array:
        # It is not kept, since a break computes all that is.
        return wrap(converted(Place(self.mask.node, (self.axis,)), self.dtype))

    def _selected(self) -> Any:
        if not self._found:
            self._found += call_real(np.nonzero, (self.mask,), {}, "it needs the places that a mask selects")
        return self._found[self.axis]


def nonzero(array: Array) -> tuple[Array, ...]:
    """np.nonzero."""
    if not array.shape:
        raise Unsupported("it is given a scalar")
    mask, found = wrap(converted(array.node, bool)), list[Any]()
    return tuple(_Coordinates(mask, axis, found) for axis in range(array.ndim))


def with_mask_for_coordinates(array: Array, items: tuple[Any, ...]) -> tuple[Any, ...]:
    """`a[np.nonzero(mask)]` is `a[mask]`, if their shapes agree. Any other subscript stays as it is."""
    if not items or type(items[0]) is not _Coordinates or not items[0].is_deferred:
        return items
    mask = items[0].mask
    axes = [
        each.axis
        for each in items[: mask.ndim]
        if type(each) is _Coordinates and each.is_deferred and each.mask is mask
    ]
    is_same = axes == [*range(mask.ndim)] and array.shape[: mask.ndim] == mask.shape
    return (mask, *items[mask.ndim :]) if is_same else items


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
    if where is not True or not (out is None or (type(out) is Selection and out.is_deferred)):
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


def _assign_planes(array: Array, items: Sequence[Any], value: Any) -> None:
    """`image[..., [0, 2]] = value`: ints for one short axis, and slices for the others."""
    items = without_ellipsis(items, array.ndim, sum(item is not ... for item in items))
    axis, *others = [axis for axis, item in enumerate(items) if type(item) is not slice]
    places = items[axis]
    is_listed = not others and type(places) in (list, tuple) and {*map(type, places)} == {int}
    if not is_listed or max(len(places), array.shape[axis]) > _MOST_PLANES:
        raise Unsupported("it assigns through an array of indices")
    if isinstance(value, Lazy) and value.is_deferred:
        raise Unsupported("the value was selected by a mask")
    targets = [sliced(array, [*items[:axis], place, *items[axis + 1 :]]) for place in places]
    shape = (*targets[0].shape[:axis], len(places), *targets[0].shape[axis:])
    node = broadcast(assigned_node(value, array.dtype, array.ndim), shape)
    for place, target in enumerate(targets):
        target.assign(plane(node, axis, place))


def assign_masked(array: Array, items: tuple[Any, ...], value: Any) -> None:
    """`array[items] = value`, for a subscript that is not basic."""
    items = with_mask_for_coordinates(array, items)
    if any(isinstance(each, Lazy) and each.is_deferred for each in items):
        raise Unsupported("its index was selected by a mask")
    found = masked(array, items)
    if not found:
        return _assign_planes(array, items, value)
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
