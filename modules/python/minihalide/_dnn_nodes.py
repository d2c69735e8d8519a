"""A network as a node of a kernel's graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._array import wrap
from ._errors import Error
from ._graph import Call, Node, Result
from ._layout import Layout, Shape
from ._storage import Lazy

if TYPE_CHECKING:
    from ._lowering import Lowering
    from ._trace import Trace
    from .dnn import Net

# A kernel keeps a plan, with its arena, for each set of shapes. Past these, the Net's own bounded cache serves.
_MOST_SHAPES = 4


class _NetCall(Call):
    def __init__(self, handle: _native.Net, operands: list[Node]) -> None:
        self.handle = handle
        self.shapes = tuple(node.shape for node in operands)
        super().__init__("network", operands, (handle, self.shapes, _native.num_threads()))

    def images(self, lowering: Lowering) -> Sequence[_native.Image]:
        pairs = zip(self.operands, self.shapes, strict=True)
        return self.handle.fused([(lowering.image(node), shape, node.layout) for node, shape in pairs])


def fused_results(trace: Trace, net: Net, values: Sequence[Any]) -> list[Any] | None:
    """What stands for the network's outputs, or None if it is better called on arrays in memory."""
    handle = net._handle
    if not all(isinstance(value, Lazy) and not value.is_deferred and all(value.shape) for value in values):
        return None
    # Dask's chunks, and another target than the network's, have no use for its first layer.
    if not values or not handle.takes_images() or trace.most_known is not None or trace.target:
        return None
    key = tuple((value.shape, value.dtype) for value in values)
    known = net._result_types
    # Each fused call is compiled, so those of a loop are not fused.
    has_gain = any(value.storage.pending for value in values) and handle not in trace.fused_nets
    if not trace.is_strict and not (has_gain and (key in known or len(known) < _MOST_SHAPES)):
        return None
    if key not in known:
        try:
            known[key] = [(each.shape, each.dtype) for each in handle.run([np.zeros(*each) for each in key])]
        except Error:
            return None
    if not all(all(shape) and dtype.kind in "biuf" for shape, dtype in known[key]):
        return None
    trace.fused_nets += (handle,)
    trace.guards.attribute(net, "_handle")
    call = _NetCall(handle, [value.node for value in values])
    return [wrap(Result(call, index, *each, _layout_of_result(each[0]))) for index, each in enumerate(known[key])]


def _layout_of_result(shape: Shape) -> Layout:
    return Layout(None, len(shape) - 1 if shape else None, tuple(range(len(shape) - 1)), 1, len(shape))
