"""What a traced function computes, as immutable nodes.

Code that is compiled from one graph runs every later graph with the same keys, whatever its sizes and numbers. So the
methods that take a Lowering may use only what the key holds: the rank, the dtype, the layout with its channel count,
and the `key` that the node was given. Any other size or number must be a Scalar among the operands.
"""

from __future__ import annotations

from collections.abc import Hashable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ._errors import Unsupported, user_line
from ._layout import Layout, Shape, layout_of
from ._native import is_fortran

if TYPE_CHECKING:
    from numpy.typing import DTypeLike, NDArray

    from ._lowering import Lowering
    from ._native import Expr, Image

    Index = tuple[Expr, ...]

_LARGEST_EXTENT = 2**30 - 1


class Node:
    """An array that is described. A subclass gives `extent` and `element`."""

    #: Whether it is better written out at each use than made an image that the compiler may store.
    is_cheap = False

    def __init__(
        self,
        label: str,
        shape: Shape,
        dtype: DTypeLike,
        operands: Sequence[Node] = (),
        key: Hashable = None,
        layout: Layout | None = None,
    ) -> None:
        self.label = label
        self.shape = shape
        self.dtype = np.dtype(dtype)
        if self.dtype.kind not in "biuf" or self.dtype.itemsize > 8 or not self.dtype.isnative:
            raise Unsupported(f"the dtype {self.dtype} is not compiled")
        if shape and not 0 < min(shape) <= max(shape) <= _LARGEST_EXTENT:
            raise Unsupported(f"the shape {shape} is empty or too large")
        self.operands = tuple(operands)
        self.layout = layout or layout_of(shape)
        self.key = (type(self), label, self.dtype, self.layout, key)
        self.where = user_line()

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        """The int32 size of its layout's x axis or of one of its row axes."""
        raise NotImplementedError

    def element(self, lowering: Lowering, index: Index) -> Expr:
        """Its value, of its dtype, at one int32 for each axis. At an index outside it, any value will do."""
        raise NotImplementedError


class Scalar(Node):
    """A number, which may be a kernel's argument. Its dtype must hold it, or round it if that is a float.

    It is compiled in if the function's source has it as a literal, and until it is seen to change. With `varies`,
    or if it is neither, it is passed at each call.
    """

    is_cheap = True

    def __init__(self, value: Any, dtype: DTypeLike, varies: bool = False) -> None:
        super().__init__("number", (), dtype)
        self.value = value
        self.varies = varies


def size(value: int) -> Scalar:
    """A size that may differ at the next call."""
    return Scalar(value, np.int32, varies=True)


class Stored(Node):
    """A node that is an Image already, in its layout. A subclass gives `image`."""

    is_cheap = True

    def __init__(
        self,
        label: str,
        shape: Shape,
        dtype: DTypeLike,
        operands: Sequence[Node] = (),
        key: Hashable = None,
        layout: Layout | None = None,
    ) -> None:
        layout = layout or layout_of(shape)
        # An Image knows only the product of these.
        self.row_sizes = {axis: size(shape[axis]) for axis in layout.row_axes} if len(layout.row_axes) > 1 else {}
        super().__init__(label, shape, dtype, (*operands, *self.row_sizes.values()), key, layout)

    def image(self, lowering: Lowering) -> Image:
        raise NotImplementedError

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        if axis in self.row_sizes:
            return lowering.value(self.row_sizes[axis])
        image = lowering.image(self)
        return image.width if axis == self.layout.x_axis else image.height


class Data(Stored):
    """An array in memory: the call's argument of that index, or else one that stays the same from call to call."""

    def __init__(self, array: NDArray[Any], argument: int | None = None, layout: Layout | None = None) -> None:
        super().__init__("array", array.shape, array.dtype, layout=layout or layout_of(array.shape, is_fortran(array)))
        self.array = array
        self.argument = argument


class _Rearranged(Node):
    def extent(self, lowering: Lowering, axis: int) -> Expr:
        return lowering.extent(self.operands[0], axis)

    def element(self, lowering: Lowering, index: Index) -> Expr:
        return lowering.element(self.operands[0], index)


def in_layout(node: Node, layout: Layout) -> Node:
    """The same values, computed and stored in another order."""
    return _Rearranged("copy", node.shape, node.dtype, (node,), layout=layout)


def in_c_order(node: Node) -> Node:
    """The same values, which a new array holds in C's order."""
    return in_layout(node, layout_of(node.shape)) if node.layout.is_fortran else node


class Call(Node):
    """An operation that gives whole Images, each of which a Result picks. A subclass gives `images`."""

    is_cheap = True

    def __init__(self, label: str, operands: Sequence[Node], key: Hashable = None) -> None:
        super().__init__(label, (), np.bool_, operands, key)

    def images(self, lowering: Lowering) -> Sequence[Image]:
        """It should use `self.operands` and no other reference to them, so that `_parts.describe` can replace them."""
        raise NotImplementedError


class Result(Stored):
    """One of a Call's Images, which has that layout."""

    def __init__(self, call: Call, index: int, shape: Shape, dtype: DTypeLike, layout: Layout | None = None) -> None:
        super().__init__(call.label, shape, dtype, (call,), index, layout)
        self.call = call
        self.index = index

    def image(self, lowering: Lowering) -> Image:
        return lowering.images(self.call)[self.index]


def in_order(outputs: Sequence[Node]) -> dict[Node, int]:
    """Numbers all that the outputs depend on, each node after its operands."""
    order: dict[Node, int] = {}
    stack = [(node, False) for node in reversed(outputs)]
    while stack:
        node, is_ready = stack.pop()
        if node in order:
            continue
        if is_ready or not node.operands:
            order[node] = len(order)
        else:
            stack.append((node, True))
            stack += [(operand, False) for operand in reversed(node.operands)]
    return order
