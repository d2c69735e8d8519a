"""From what a traced function passes to NumPy, to nodes; and from nodes back to its results."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np
from numpy.lib.array_utils import normalize_axis_tuple

from .._array import Array, wrap
from .._calls import collect
from .._errors import Unsupported
from .._graph import Data, Node, Scalar, in_c_order
from .._layout import Shape
from .._number import Number, pinned, plain
from .._storage import Kind, Lazy
from .._trace import Trace, current_trace
from .pointwise import converted

DType = np.dtype[Any]


def active_trace() -> Trace:
    trace = current_trace()
    assert trace
    return trace


def real_dtype(dtype: Any) -> DType:
    """The dtype that an argument names."""
    result: DType = np.dtype(active_trace().adapter.restore(dtype))
    return result


def integers(value: Any) -> tuple[int, ...]:
    """An int or a sequence of them, such as a shape. It may break the graph."""
    is_sequence = isinstance(value, tuple | list | range) or (isinstance(value, Lazy | np.ndarray) and value.shape)
    return tuple(map(operator.index, value if is_sequence else (value,)))


def axes_of(axis: Any, rank: int) -> tuple[int, ...]:
    """NumPy's `axis` argument, counted from 0. None is all."""
    return tuple(range(rank)) if axis is None else normalize_axis_tuple(integers(axis), rank)


def stand_in(shape: Shape, dtype: Any = bool) -> Any:
    """An array without memory of its own, to ask NumPy about shapes and errors."""
    return np.ndarray(shape, dtype, np.zeros(1), strides=(0,) * len(shape))


def operand(value: Any) -> Any:
    """An Array, a Number or a scalar. Sequences become Arrays."""
    if isinstance(value, Lazy | Number | np.generic) or type(value) in (bool, int, float):
        return value
    return array_of(value)


def array_of(value: Any, dtype: DType | None = None) -> Array:
    """Anything that NumPy takes for an array, as an Array. `dtype` applies to Python's numbers in it."""
    if isinstance(value, Array):
        return value
    if isinstance(value, Number | np.generic) or type(value) in (bool, int, float):
        return wrap(node_of(value, dtype))
    if type(value) in (list, tuple) and (collect(value, []) or any(isinstance(each, Number) for each in value)):
        from .joining import stack

        items = [array_of(item, dtype) for item in value]
        return wrap(in_c_order(stack(items, dtype=dtype, casting="unsafe").node))
    if type(value) not in (list, tuple, range, np.ndarray):
        raise Unsupported(f"an operand is of the type {type(value).__name__}")
    return wrap(Data(np.array(active_trace().adapter.restore(value), dtype)))


def type_of(value: Any) -> Any:
    """An operand's dtype; or int or float for a Python number, which takes on the other operands' dtype."""
    if isinstance(value, Array):
        kind = value.real_type if value.kind is Kind.PYTHON_SCALAR else None
        return kind if kind in (int, float) else value.dtype
    kind = type(plain(value))
    return kind if kind in (int, float) else np.dtype(kind)


def is_python_int(value: Any) -> bool:
    return type_of(value) is int


def common_dtype(*values: Any) -> DType:
    """np.result_type of operands."""
    return np.result_type(*[kind() if isinstance(kind, type) else kind for kind in map(type_of, values)])


def fits(value: Any, dtype: DType) -> bool:
    """Whether an integer dtype holds a Python int. If so, a kernel refuses a later value that it does not hold."""
    if isinstance(value, Lazy):
        if dtype == np.int64:
            return True
        raise Unsupported("a computed Python int meets a narrower integer")
    limits = np.iinfo(dtype)
    if limits.min <= plain(value) <= limits.max:
        return True
    pinned(value)
    return False


def node_of(value: Any, dtype: DType | None = None) -> Node:
    """An operand's contents, in that dtype or else in its own."""
    own = type_of(value)
    dtype = np.dtype(own) if dtype is None else dtype
    if own is int and dtype.kind in "iu" and not fits(value, dtype):
        raise OverflowError(f"Python integer {plain(value)} out of bounds for {dtype}")
    if isinstance(value, Lazy):
        return converted(value.node, dtype)
    if own is float and dtype.kind in "iu":
        return Scalar(np.array(pinned(value), dtype).item(), dtype)
    if own is int and abs(plain(value)) >= 2**63 and dtype.kind not in "iu":
        return node_of(float(value), dtype)
    if isinstance(own, type) and dtype.kind != "b":
        return Scalar(value, dtype)
    return converted(Scalar(value, own), dtype)


def result_of(node: Node) -> Array:
    """As ufuncs and reductions give it: a scalar where it has no axes."""
    return wrap(node, Kind.ARRAY if node.shape else Kind.NUMPY_SCALAR)


def constant(value: int, is_expected_to_stay: bool) -> Scalar:
    """An offset or a count. If it is expected to stay, it is compiled in until it is seen to change."""
    if is_expected_to_stay:
        active_trace().literals.add(value)
    return Scalar(value, np.int32, varies=not is_expected_to_stay)
