"""The ndarray that a traced function sees."""

from __future__ import annotations

from functools import reduce
from typing import Any

import numpy as np

from ._calls import call, traces
from ._errors import Unsupported
from ._graph import Node, Scalar
from ._storage import Kind, Lazy, Storage
from ._trace import current_trace


class Array(Lazy):
    __slots__ = ()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.real(), dtype, copy=copy)

    def __bool__(self) -> bool:
        return bool(self.real("Python branches on a computed value"))

    def __add__(self, other: Any) -> Any:
        return call(np.add, (self, other), {})


class _Sum(Node):
    def extent(self, lowering: Any, axis: int) -> Any:
        return reduce(lowering.unify, [lowering.extent(each, axis) for each in self.operands if each.layout.rank])

    def element(self, lowering: Any, index: Any) -> Any:
        return lowering.element(self.operands[0], index) + lowering.element(self.operands[1], index)


@traces(np.add)
def _add(a: Array, b: Any) -> Array:
    if isinstance(b, Array) and (a.shape, a.dtype) != (b.shape, b.dtype):
        raise Unsupported("the arrays differ")
    return wrap(_Sum("add", a.shape, a.dtype, (a.node, b.node if isinstance(b, Array) else Scalar(b, a.dtype))))


def wrap(node: Node, kind: Kind = Kind.ARRAY) -> Array:
    """A new array, in the current trace, that holds a node."""
    trace = current_trace()
    assert trace
    return Array(Storage(trace, node), node.shape, node.dtype, kind=kind)
