"""The node for a formula of its operands' elements, with NumPy's broadcasting and casts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._graph import Node
from .._layout import Layout, Shape, layout_of
from .._native import Expr

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .._graph import Index
    from .._lowering import Lowering

Formula = Callable[..., Expr]

_COSTLY = {"power", "float_power", "exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "floor_divide", "remainder"}
_COSTLY |= {f"{arc}{name}{kind}" for arc in ("", "arc") for name in ("sin", "cos", "tan") for kind in ("", "h")}
_LONGEST_TABULATED = 32


class Pointwise(Node):
    """The label, the dtypes and the key must determine the formula."""

    def __init__(
        self, label: str, dtype: DTypeLike, operands: Sequence[Node], formula: Formula, key: Hashable = None
    ) -> None:
        shapes = {operand.shape for operand in operands} - {()}
        shape = np.broadcast_shapes(*shapes) if len(shapes) > 1 else next(iter(shapes), ())
        #: For each axis of each operand, the result's axis, or None where one element is repeated.
        self.axes = tuple(
            tuple(axis if n == shape[axis] else None for axis, n in enumerate(each.shape, len(shape) - len(each.shape)))
            for each in operands
        )
        super().__init__(label, shape, dtype, operands, (key, self.axes), layout_like(shape, operands))
        self.formula = formula
        inner = [each for each in operands if isinstance(each, Pointwise) and each.source]
        sources = {isinstance(each, Pointwise) and each.source or each for each in operands if each.shape}
        self.steps: int = 1 + max((each.steps for each in inner), default=0)
        self.is_costly: bool = label in _COSTLY and self.dtype.kind == "f" or any(each.is_costly for each in inner)
        source = sources.pop() if len(sources) == 1 and self.steps <= _LONGEST_TABULATED else None
        #: The array of bytes of which, with some scalars, it is a function.
        self.source: Node | None = source if source and source.dtype == np.uint8 else None

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        pairs = zip(self.operands, self.axes, strict=True)
        return reduce(lowering.unify, [lowering.extent(each, axes.index(axis)) for each, axes in pairs if axis in axes])

    def element(self, lowering: Lowering, index: Index) -> Expr:
        if self.source and self.is_costly:
            return self._from_table(lowering, self.source, index)
        values = [
            lowering.element(operand, tuple(lowering.zero if axis is None else index[axis] for axis in axes))
            for operand, axes in zip(self.operands, self.axes, strict=True)
        ]
        return self.formula(*values)

    def _from_table(self, lowering: Lowering, source: Node, index: Index) -> Expr:
        """A byte has so few values that the formula is computed once for each."""

        def entry(byte: Expr, *_: Expr) -> Expr:
            return _evaluated(self, lowering, {source: cast(byte, np.uint8)})

        table = _native.per_element(256, 1, 1, entry, self.where.number if self.where else 0)
        return table.element(cast(lowering.element(source, index), np.int32), 0, 0)


def _evaluated(node: Node, lowering: Lowering, values: dict[Node, Expr]) -> Expr:
    if not node.shape:
        return lowering.value(node)
    if node not in values:
        assert isinstance(node, Pointwise)
        values[node] = node.formula(*[_evaluated(each, lowering, values) for each in node.operands])
    return values[node]


def layout_like(shape: Shape, operands: Sequence[Node]) -> Layout:
    """As in NumPy, a result has Fortran's order if all of its operands that have an order do."""
    orders = {each.layout.is_fortran for each in operands if len(each.shape) - each.shape.count(1) > 1}
    return layout_of(shape, orders == {True})


def cast(value: Expr, dtype: DTypeLike) -> Expr:
    """The conversion that NumPy does."""
    source, target = value.dtype, np.dtype(dtype)
    if source == target:
        return value
    if source == np.float16:
        return cast(_native.cast(np.float32, value), target)
    if target.kind == "b":
        return value != 0
    if source.kind == "f" and target.kind != "f" and target.itemsize < 4:
        value = _native.cast(np.int32, value)  # so that it wraps, as compiled C does
    return _native.cast(target, value)


def converted(node: Node, dtype: DTypeLike) -> Node:
    """A node in another dtype."""
    if node.dtype == dtype:
        return node
    result = Pointwise("astype", dtype, (node,), lambda value: cast(value, dtype))
    result.is_cheap = node.is_cheap
    return result


def chosen(condition: Node, if_true: Node, if_false: Node) -> Node:
    """np.where of a bool node and two of one dtype."""
    return Pointwise("where", if_true.dtype, (condition, if_true, if_false), _native.select)


def number(like: Expr, value: Any) -> Expr:
    """A constant of another value's type."""
    return _native.constant(like.type(), value)
