"""Views that walk each axis by a step: slices, transposes, flips, new axes and broadcasts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .._array import Array
from .._errors import Unsupported
from .._graph import Node, Scalar
from .._layout import Layout, Shape
from .._native import Expr, select
from .._storage import View
from .operands import constant
from .pointwise import layout_like

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from .._graph import Index
    from .._lowering import Lowering


class Walk(NamedTuple):
    """How a view goes through one axis of its base."""

    #: The view's axis, or None if it stays at `start`.
    axis: int | None
    #: A negative one counts from the end.
    start: int = 0
    step: int = 1
    #: Whether it visits every element. It then starts at 0 or -1.
    is_whole: bool = True
    #: Whether the start and the step are likely to be the same at another size.
    stays: bool = True


class Strided(NamedTuple):
    """A View. An axis that no walk follows repeats its elements."""

    shape: Shape
    walks: tuple[Walk, ...]
    is_read_only: bool = False

    def read(self, base: Node) -> Node:
        if self.shape == base.shape and all(walk == Walk(axis) for axis, walk in enumerate(self.walks)):
            return base
        return _Seen(self, base)

    def write(self, base: Node, value: Node) -> Node:
        if self.is_read_only:
            raise Unsupported("the array is read-only")
        if not all(walk.is_whole for walk in self.walks):
            return _Overwritten(self, base, value)
        back = {walk.axis: walk._replace(axis=axis) for axis, walk in enumerate(self.walks)}
        walks = tuple(back.get(axis, Walk(None, is_whole=False)) for axis in range(len(self.shape)))
        return Strided(base.shape, walks).read(value)

    def apply(self, base: NDArray[Any]) -> NDArray[Any]:
        key: list[Any] = []
        for walk, extent in zip(self.walks, base.shape, strict=True):
            stop = 0 if walk.axis is None else walk.start % extent + self.shape[walk.axis] * walk.step
            key.append(walk.start if walk.axis is None else slice(walk.start, None if stop < 0 else stop, walk.step))
        followed = [walk.axis for walk in self.walks if walk.axis is not None]
        new = [axis for axis in range(len(self.shape)) if axis not in followed]
        view = base[(*key, ..., *[None] * len(new))].transpose([*map([*followed, *new].index, range(len(self.shape)))])
        return np.broadcast_to(view, self.shape) if self.is_read_only else view


class _Walking(Node):
    """Its first operand is the view's base."""

    def __init__(self, label: str, shape: Shape, layout: Layout, view: Strided, operands: Sequence[Node]) -> None:
        self.walks = view.walks
        self.numbers = {
            axis: (constant(walk.start, walk.stays), constant(walk.step, walk.stays or abs(walk.step) <= 8))
            for axis, walk in enumerate(view.walks)
            if not walk.is_whole
        }
        key = tuple((walk.axis, walk.start < 0, walk.step == 1, walk.is_whole) for walk in view.walks)
        numbers = [each for pair in self.numbers.values() for each in pair]
        super().__init__(label, shape, operands[0].dtype, (*operands, *numbers), key, layout)

    def start(self, lowering: Lowering, axis: int) -> Expr:
        walk = self.walks[axis]
        offset = Expr(walk.start) if walk.is_whole else lowering.value(self.numbers[axis][0])
        return lowering.extent(self.operands[0], axis) + offset if walk.start < 0 else offset

    def step(self, lowering: Lowering, axis: int) -> Expr:
        return lowering.value(self.numbers[axis][1])


class _Seen(_Walking):
    def __init__(self, view: Strided, base: Node) -> None:
        followed = [walk.axis for walk in view.walks if walk.axis is not None]
        layout = layout_like(view.shape, [base] if followed == sorted(followed) and not view.is_read_only else [])
        self.whole = {walk.axis: axis for axis, walk in enumerate(view.walks) if walk.is_whole}
        varying = [axis for axis in (*layout.row_axes, layout.x_axis) if axis is not None and axis not in self.whole]
        # With its length compiled in, a table such as np.zeros(256) is indexed without a test.
        is_table = not base.shape and len(view.shape) == 1
        self.sizes = {axis: Scalar(view.shape[axis], np.int32, varies=not is_table) for axis in varying}
        super().__init__("view", view.shape, layout, view, (base, *self.sizes.values()))
        self.is_cheap = base.is_cheap

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        if axis in self.sizes:
            return lowering.value(self.sizes[axis])
        return lowering.extent(self.operands[0], self.whole[axis])

    def element(self, lowering: Lowering, index: Index) -> Expr:
        places = []
        for axis, walk in enumerate(self.walks):
            if walk.axis is None:
                places.append(self.start(lowering, axis))
            elif walk.is_whole:
                places.append(index[walk.axis] if walk.step == 1 else self.start(lowering, axis) - index[walk.axis])
            else:
                distance = index[walk.axis] if walk.step == 1 else index[walk.axis] * self.step(lowering, axis)
                places.append(distance + self.start(lowering, axis))
        return lowering.element(self.operands[0], tuple(places))


class _Overwritten(_Walking):
    def __init__(self, view: Strided, base: Node, value: Node) -> None:
        super().__init__("assign", base.shape, base.layout, view, (base, value))

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        base, value = self.operands[:2]
        walk, extent = self.walks[axis], lowering.extent(base, axis)
        return lowering.unify(extent, lowering.extent(value, walk.axis)) if walk.is_whole else extent  # type: ignore[arg-type]

    def element(self, lowering: Lowering, index: Index) -> Expr:
        base, value = self.operands[:2]
        places = [lowering.zero] * value.layout.rank
        is_inside = Expr(True)
        for axis, (walk, place) in enumerate(zip(self.walks, index, strict=True)):
            start = self.start(lowering, axis)
            if walk.axis is None:
                is_inside &= place == start
            elif walk.is_whole:
                places[walk.axis] = place if walk.step == 1 else start - place
            else:
                place = place - start
                if walk.step != 1:
                    is_inside &= place % self.step(lowering, axis) == 0
                    place //= self.step(lowering, axis)
                is_inside &= (place >= 0) & (place < lowering.extent(value, walk.axis))
                places[walk.axis] = place
        return select(is_inside, lowering.element(value, tuple(places)), lowering.element(base, index))


def seen_through(array: Array, view: View, shape: Shape) -> Array:
    """An Array that shares another's storage."""
    if 0 in shape or 0 in array.shape:
        raise Unsupported("the array is empty")
    return Array(array.storage, shape, array.dtype, (*array.views, view))


def rearranging(shape: Shape, axes: Sequence[int | None]) -> Strided:
    """The view whose axes are these of its base. None is a new one; those left out must have one element."""
    walks = [Walk(axes.index(axis)) if axis in axes else Walk(None, is_whole=False) for axis in range(len(shape))]
    return Strided(tuple(1 if axis is None else shape[axis] for axis in axes), tuple(walks))


def rearranged(array: Array, axes: Sequence[int | None]) -> Array:
    """`rearranging`, of an Array."""
    view = rearranging(array.shape, axes)
    return seen_through(array, view, view.shape)


def broadcasting(shape: Shape, target: Shape) -> Strided:
    """The view that np.broadcast_to gives."""
    offset = len(target) - len(shape)
    if offset < 0 or any(n not in (1, target[axis]) for axis, n in enumerate(shape, offset)):
        raise ValueError(f"could not broadcast input array from shape {shape} into shape {target}")
    walks = [Walk(axis) if n == target[axis] else Walk(None, is_whole=False) for axis, n in enumerate(shape, offset)]
    return Strided(target, tuple(walks), is_read_only=True)


def broadcast(node: Node, shape: Shape) -> Node:
    """A node, repeated to a shape."""
    return broadcasting(node.shape, shape).read(node)


def plane(node: Node, axis: int, place: int) -> Node:
    """A node at one place of an axis, without that axis."""
    walks = [Walk(each - (each > axis)) for each in range(len(node.shape))]
    walks[axis] = Walk(None, place, is_whole=False)
    return Strided(node.shape[:axis] + node.shape[axis + 1 :], tuple(walks)).read(node)
