"""From a graph to the library's Images."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

from . import _native
from ._errors import Error
from ._graph import Call, Data, Node, Scalar, Stored
from ._layout import Layout
from ._native import Expr, Image

if TYPE_CHECKING:
    from ._graph import Index

# Longer chains are cut into images, which bounds the recursion. The compiler inlines them again.
_LONGEST_CHAIN = 24


class Lowering:
    """Nodes reach their operands through this, which makes each size and each Image once."""

    def __init__(self, leaves: dict[Node, Any]) -> None:
        """`leaves` has the Image of each Data, and the Expr of each Scalar."""
        self._leaves = leaves
        self._extents: dict[tuple[Node, int], Expr] = {}
        self._images: dict[tuple[Node, Layout], Image] = {}
        self._calls: dict[Call, Sequence[Image]] = {}
        # These three are keyed on the ids of Exprs, which their values keep alive.
        self._equal: dict[int, tuple[Expr, Expr]] = {}
        self._products: dict[tuple[int, ...], tuple[Expr, list[Expr]]] = {}
        self._rows: dict[tuple[int, ...], tuple[Expr, list[Expr], list[Expr]]] = {}
        self.zero = Expr(0)

    def lower(self, nodes: Iterable[Node]) -> None:
        """Prepares nodes, each after its operands."""
        nodes = list(nodes)
        uses = Counter(operand for node in nodes for operand in node.operands)
        chains: dict[Node, int] = {}
        for node in nodes:
            chains[node] = 1 + max((chains[operand] for operand in node.operands), default=0)
            is_shared = uses[node] > 1 and not node.is_cheap
            try:
                if isinstance(node, Call):
                    self.images(node)
                    continue
                for axis in range(node.layout.rank):
                    self.extent(node, axis)
                if isinstance(node, Stored) or is_shared or chains[node] > _LONGEST_CHAIN:
                    self.image(node)
                    chains[node] = 0
            except Error as error:
                raise type(error)(error.cause, node.where) from None

    def extent(self, node: Node, axis: int) -> Expr:
        """The size of any axis of a node."""
        if (node, axis) not in self._extents:
            layout = node.layout
            varies = axis == layout.x_axis or axis in layout.row_axes
            self._extents[node, axis] = node.extent(self, axis) if varies else Expr(node.shape[axis])
        return self._representative(self._extents[node, axis])

    def unify(self, a: Expr, b: Expr) -> Expr:
        """One of two sizes that are equal in every graph of these keys. Reading by either then needs no border."""
        a, b = self._representative(a), self._representative(b)
        if a is not b:
            _native.require_equal(a, b)
            self._equal[id(b)] = (a, b)
        return a

    def value(self, node: Node) -> Expr:
        """The value of a node of one element, such as a Scalar."""
        return self.element(node, (self.zero,) * node.layout.rank)

    def element(self, node: Node, index: Index) -> Expr:
        """A node's value at one int32 for each axis. An index outside it is safe, and gives any value."""
        if isinstance(node, Scalar):
            value: Expr = self._leaves[node]
            return value
        layout = node.layout
        if (node, layout) not in self._images:
            return node.element(self, index)
        x, channel = (self.zero if axis is None else index[axis] for axis in (layout.x_axis, layout.channel_axis))
        row = self._join([index[axis] for axis in layout.row_axes], self._row_extents(node, layout))
        return self._images[node, layout].element(x, row, channel)

    def image(self, node: Node, layout: Layout | None = None) -> Image:
        """A node as an Image, in its own layout or in another, which must then be part of the asker's key."""
        layout = layout or node.layout
        if (node, layout) in self._images:
            return self._images[node, layout]
        if isinstance(node, Stored) and layout == node.layout:
            image = self._leaves[node] if isinstance(node, Data) else node.image(self)
            if node.row_sizes:
                self.unify(image.height, self._product(self._row_extents(node, layout)))
        else:
            image = self._define(node, layout)
        self._images[node, layout] = image
        return image

    def images(self, call: Call) -> Sequence[Image]:
        """All that a Call gives."""
        if call not in self._calls:
            self._calls[call] = call.images(self)
        return self._calls[call]

    def _define(self, node: Node, layout: Layout) -> Image:
        extents = self._row_extents(node, layout)

        def formula(x: Expr, y: Expr, channel: Expr) -> Expr:
            places = {layout.x_axis: x, layout.channel_axis: channel}
            places.update(zip(layout.row_axes, self._split(y, extents), strict=True))
            return self.element(node, tuple(places.get(axis, self.zero) for axis in range(layout.rank)))

        width = Expr(1) if layout.x_axis is None else self.extent(node, layout.x_axis)
        line = node.where.number if node.where else 0
        return _native.per_element(width, self._product(extents), layout.channels, formula, line)

    def _representative(self, extent: Expr) -> Expr:
        while id(extent) in self._equal:
            extent = self._equal[id(extent)][0]
        return extent

    def _row_extents(self, node: Node, layout: Layout) -> list[Expr]:
        return [self.extent(node, axis) for axis in layout.row_axes]

    def _product(self, extents: list[Expr]) -> Expr:
        if len(extents) <= 1:
            return extents[0] if extents else Expr(1)
        key = tuple(map(id, extents))
        if key not in self._products:
            self._products[key] = (self._product(extents[:-1]) * extents[-1], extents)
        return self._products[key][0]

    def _split(self, row: Expr, extents: list[Expr]) -> list[Expr]:
        index, rest = [], row
        for extent in reversed(extents[1:]):
            index.append(rest % extent)
            rest = rest // extent
        index = [rest, *reversed(index)] if extents else []
        self._rows[tuple(map(id, index))] = (row, extents, index)
        return index

    def _join(self, index: list[Expr], extents: list[Expr]) -> Expr:
        if not index:
            return self.zero
        # The compiler would not see that joining undoes splitting.
        split = self._rows.get(tuple(map(id, index)))
        if split and all(self._representative(a) is b for a, b in zip(split[1][1:], extents[1:], strict=True)):
            return split[0]
        row = index[0]
        for place, extent in zip(index[1:], extents[1:], strict=True):
            row = row * extent + place
        return row
