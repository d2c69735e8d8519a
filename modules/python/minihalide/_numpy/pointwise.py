"""The node for a formula of its operands' elements, with NumPy's broadcasting and casts."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np

from .. import _native
from .._graph import Node
from .._native import Expr

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .._graph import Index
    from .._lowering import Lowering

Formula = Callable[..., Expr]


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
        super().__init__(label, shape, dtype, operands, (key, self.axes))
        self.formula = formula

    def extent(self, lowering: Lowering, axis: int) -> Expr:
        pairs = zip(self.operands, self.axes, strict=True)
        return reduce(lowering.unify, [lowering.extent(each, axes.index(axis)) for each, axes in pairs if axis in axes])

    def element(self, lowering: Lowering, index: Index) -> Expr:
        values = [
            lowering.element(operand, tuple(lowering.zero if axis is None else index[axis] for axis in axes))
            for operand, axes in zip(self.operands, self.axes, strict=True)
        ]
        return self.formula(*values)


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
