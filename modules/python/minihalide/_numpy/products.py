"""Products with a small matrix or vector, such as mix the channels of each pixel."""

from __future__ import annotations

import operator
from functools import partial, reduce
from typing import Any

import numpy as np

from .. import _native
from .._array import Array, member
from .._calls import traces
from .._errors import Unsupported
from .._graph import Node, in_c_order
from .folds import planes
from .operands import array_of, result_of
from .pointwise import Pointwise, converted
from .ufuncs import computed
from .views import rearranging

_MOST_TERMS = 16


def _factors(a: Array, b: Array) -> list[tuple[Node, Node]]:
    """The pairs whose products add up to the result."""
    if not a.shape or b.ndim not in (1, 2) or a.shape[-1] != b.shape[0] or b.shape[0] > _MOST_TERMS:
        raise Unsupported("the second operand is no small matrix or vector")
    dtype = np.result_type(a.dtype, b.dtype)
    if dtype == np.float16:
        raise Unsupported("the operands are float16")
    columns = planes(converted(a.node, dtype), a.ndim - 1)
    if b.ndim == 2:
        columns = [rearranging(each.shape, [*range(a.ndim - 1), None]).read(each) for each in columns]
    return [*zip(columns, planes(converted(b.node, dtype), 0), strict=True)]


def _product(is_dot: bool, a: Any, b: Any) -> Array:
    """BLAS libraries differ in their rounding. For a few terms this is that of OpenBLAS, which NumPy's wheels hold."""
    a, b = array_of(a), array_of(b)
    pairs = _factors(a, b)
    dtype = pairs[0][0].dtype
    is_one_by_one = a.ndim > 2 and is_dot
    if dtype.kind != "f" or is_one_by_one or (b.ndim == 1 and dtype == np.float32):
        total = np.float64 if dtype.kind == "f" and is_one_by_one else dtype
        terms = [converted(computed("multiply", *pair), total) for pair in pairs]
        return result_of(in_c_order(converted(reduce(partial(computed, "add"), terms), dtype)))
    if b.ndim == 1:
        pairs[:2] = reversed(pairs[:2])
    node = computed("multiply", *pairs[0])
    for pair in pairs[1:]:
        node = Pointwise("multiply and add", dtype, (*pair, node), _native.fma)
    return result_of(in_c_order(node))


traces(np.dot, member("dot"))(partial(_product, True))
traces(np.matmul, operator.matmul)(partial(_product, False))


@traces(np.tensordot)
def _tensordot(a: Any, b: Any, axes: Any = 2) -> Array:
    a, b = array_of(a), array_of(b)
    pair = np.ravel(axes).tolist() if isinstance(axes, tuple | list) else [-1, 0] if axes == 1 else []
    if len(pair) != 2:
        raise Unsupported("it sums over several axes")
    return _product(False, np.moveaxis(a, pair[0], -1), np.moveaxis(b, pair[1], 0))
