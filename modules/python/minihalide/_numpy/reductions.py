"""Sums, extremes and statistics."""

from __future__ import annotations

import math
import operator
from functools import partial
from typing import Any

import numpy as np

from .._array import Array, member, wrap
from .._calls import traces
from .._errors import Unsupported
from .._graph import Node, Scalar
from .._native import Expr, select
from .._storage import Kind
from .folds import is_short, reduced
from .operands import DType, active_trace, array_of, axes_of, real_dtype, result_of
from .pointwise import Pointwise, chosen, converted
from .reshape import unreshaped
from .selection import Place, Selection, spread
from .ufuncs import computed
from .views import rearranging

_BOOL, _INTP, _DOUBLE = np.dtype(bool), np.dtype(np.intp), np.dtype(float)


class _Terms:
    """What a reduction runs over: some axes of a node, under a mask if the array was selected by one."""

    def __init__(self, value: Any, axis: Any, keepdims: Any) -> None:
        array = array_of(value)
        self.axes = axes_of(axis, array.ndim)
        self.mask: Node | None = None
        if isinstance(array, Selection) and array.is_deferred:
            if keepdims or 0 not in self.axes:
                raise Unsupported("the array was selected by a mask")
            extra = array.mask.ndim - 1
            self.axes = (*range(extra), *[each + extra for each in self.axes])
            self.selected = array.mask.node
            self.mask, array = spread(array.mask, array.whole.ndim), array.whole
        self.node = array.node
        if axis is None and not keepdims and self.mask is None:
            self.node = unreshaped(self.node)
            self.axes = tuple(range(len(self.node.shape)))
        self.keepdims = bool(keepdims)

    def reduced(self, name: str, node: Node, dtype: DType | None = None) -> Node:
        if self.mask:
            node = chosen(self.mask, node, Scalar(_neutral(name, node.dtype), node.dtype))
        return reduced(name, node, self.axes, dtype)

    def count(self) -> Node:
        """How many terms each result has, as an int64."""
        shape = self.node.shape
        if not self.mask:
            is_fixed = all(is_short(self.node, axis) for axis in self.axes)
            count = math.prod(shape[axis] for axis in self.axes)
            active_trace().literals.update([count] if is_fixed else [])
            return Scalar(count, _INTP, varies=not is_fixed)
        rank = len(self.selected.shape)
        each = math.prod(shape[axis] for axis in self.axes if axis >= rank)
        return computed("multiply", reduced("add", self.selected, range(rank), _INTP), Scalar(each, _INTP))

    def with_axes(self, node: Node) -> Node:
        """A reduced node with its axes back, so that it broadcasts against the terms."""
        kept = iter(range(len(node.shape)))
        axes = [None if axis in self.axes else next(kept) for axis in range(len(self.node.shape))]
        return rearranging(node.shape, axes).read(node)

    def result(self, node: Node) -> Array:
        return result_of(self.with_axes(node) if self.keepdims else node)


def _neutral(name: str, dtype: DType) -> Any:
    if name in ("add", "multiply"):
        return int(name == "multiply")
    limits = (0, 1) if dtype.kind == "b" else (-math.inf, math.inf)
    return ((np.iinfo(dtype).min, np.iinfo(dtype).max) if dtype.kind in "iu" else limits)[name == "minimum"]


def _in_dtype(node: Node, dtype: DType) -> Node:
    """Narrow terms stay narrow where that changes no value, since their folds are quicker."""
    is_exact = np.can_cast(node.dtype, dtype) and (
        dtype.kind != "f" or node.dtype.kind == "f" or node.dtype.itemsize < 8
    )
    return node if is_exact else converted(node, dtype)


def _total(name: str, a: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: Any = False) -> Array:
    _require_no_out(out)
    terms = _Terms(a, axis, keepdims)
    dtype = np.zeros(1, terms.node.dtype).sum().dtype if dtype is None else real_dtype(dtype)
    return terms.result(terms.reduced(name, _in_dtype(terms.node, dtype), dtype))


def _extreme(name: str, a: Any, axis: Any = None, out: None = None, keepdims: Any = False) -> Array:
    _require_no_out(out)
    terms = _Terms(a, axis, keepdims)
    result = terms.result(terms.reduced(name, terms.node))
    if terms.mask:
        message = f"zero-size array to reduction operation {name} which has no identity"
        active_trace().check(computed("logical_not", terms.count(), dtype=_BOOL), lambda: ValueError(message))
    return result


def _logical(name: str, a: Any, axis: Any = None, out: None = None, keepdims: Any = False) -> Array:
    _require_no_out(out)
    terms = _Terms(a, axis, keepdims)
    return terms.result(terms.reduced(name, converted(terms.node, _BOOL)))


def _require_no_out(out: Any) -> None:
    if out is not None:
        raise Unsupported("it is given out")


def _divided(total: Node, count: Node) -> Node:
    """NumPy divides by an intp, and so in float64. Rounding twice gives the same as rounding once."""
    is_small = isinstance(count, Scalar) and not count.varies and total.dtype == np.float32
    dtype = total.dtype if is_small else _DOUBLE
    return converted(computed("divide", converted(total, dtype), converted(count, dtype)), total.dtype)


def _average(terms: _Terms, dtype: Any, for_half: Any) -> Node:
    own = terms.node.dtype
    dtype = real_dtype(
        dtype if dtype is not None else float if own.kind != "f" else for_half if own == np.float16 else own
    )
    if dtype.kind != "f":
        raise Unsupported(f"the dtype is {dtype}")
    # Whole numbers add up to the same in either dtype.
    exact = np.dtype(np.int64) if own.kind != "f" and own.itemsize <= 2 and dtype == _DOUBLE else dtype
    return _divided(converted(terms.reduced("add", _in_dtype(terms.node, exact), exact), dtype), terms.count())


def _mean(a: Any, axis: Any = None, dtype: Any = None, out: None = None, keepdims: Any = False) -> Array:
    _require_no_out(out)
    terms = _Terms(a, axis, keepdims)
    mean = _average(terms, dtype, np.float32)
    return terms.result(converted(mean, np.float16) if dtype is None and terms.node.dtype == np.float16 else mean)


def _variance(
    a: Any, axis: Any = None, dtype: Any = None, out: None = None, ddof: Any = 0, keepdims: Any = False
) -> Array:
    _require_no_out(out)
    terms = _Terms(a, axis, keepdims)
    mean = _average(terms, dtype, np.float16)
    common = np.result_type(terms.node.dtype, mean.dtype)
    deviation = computed("subtract", converted(terms.node, common), converted(terms.with_axes(mean), common))
    total = terms.reduced("add", converted(computed("square", deviation), mean.dtype))
    freedom = computed("subtract", terms.count(), Scalar(operator.index(ddof), _INTP))
    return terms.result(_divided(total, computed("maximum", freedom, Scalar(0, _INTP))))


def _deviation(*args: Any, **kwargs: Any) -> Array:
    return result_of(computed("sqrt", _variance(*args, **kwargs).node))


def _first(name: str, a: Any, axis: Any = None, out: None = None, *, keepdims: Any = False) -> Array:
    _require_no_out(out)
    terms = _Terms(a, axis if axis is None else operator.index(axis), keepdims)
    node = terms.node
    best = terms.with_axes(terms.reduced(name, node))
    is_best = computed("equal", node, best, dtype=_BOOL)
    if node.dtype.kind == "f":
        is_best = computed("bitwise_or", is_best, computed("isnan", node, dtype=_BOOL))
    places = Pointwise("first", np.int32, (is_best, Place(node, terms.axes)), _place_or_none)
    return terms.result(converted(terms.reduced("minimum", places), _INTP))


def _place_or_none(is_best: Expr, place: Expr) -> Expr:
    return select(is_best, place, Expr(2**31 - 1))


def _register() -> None:
    versions: dict[str, Any] = {
        "sum": partial(_total, "add"),
        "prod": partial(_total, "multiply"),
        "min": partial(_extreme, "minimum"),
        "max": partial(_extreme, "maximum"),
        "all": partial(_logical, "minimum"),
        "any": partial(_logical, "maximum"),
        "mean": _mean,
        "var": _variance,
        "std": _deviation,
    }
    for name, version in versions.items():
        traces(getattr(np, name), member(name), deferred=True)(version)
    traces(np.amin, deferred=True)(versions["min"])
    traces(np.amax, deferred=True)(versions["max"])
    traces(np.argmin, member("argmin"))(partial(_first, "minimum"))
    traces(np.argmax, member("argmax"))(partial(_first, "maximum"))
    ufuncs = np.add, np.multiply, np.minimum, np.maximum, np.logical_and, np.logical_or
    for ufunc, version in zip(ufuncs, versions.values(), strict=False):
        traces(ufunc.reduce)(lambda a, axis=0, *, version=version, **options: version(a, axis, **options))


_register()


@traces(np.ptp)
def _ptp(a: Any, axis: Any = None, *, keepdims: Any = False) -> Any:
    return np.subtract(_extreme("maximum", a, axis, None, keepdims), _extreme("minimum", a, axis, None, keepdims))


def _ignoring_nan(name: str, a: Any, axis: Any = None, *, keepdims: Any = False) -> Array:
    terms = _Terms(a, axis, keepdims)
    node = terms.node
    if node.dtype.kind != "f":
        return (_total if name == "add" else _extreme)(name, a, axis, keepdims=keepdims)
    is_nan = computed("isnan", node, dtype=_BOOL)
    result = terms.reduced(name, chosen(is_nan, Scalar(_neutral(name, node.dtype), node.dtype), node))
    if name != "add":
        result = chosen(terms.reduced("minimum", is_nan), Scalar(math.nan, node.dtype), result)
    return terms.result(result)


for _function, _name in ((np.nansum, "add"), (np.nanmin, "minimum"), (np.nanmax, "maximum")):
    traces(_function)(partial(_ignoring_nan, _name))


@traces(np.nanmean)
def _mean_ignoring_nan(a: Any, axis: Any = None, *, keepdims: Any = False) -> Array:
    array = array_of(a)
    if array.dtype.kind != "f":
        return _mean(array, axis, keepdims=keepdims)
    count = _count_nonzero(wrap(computed("equal", array.node, array.node, dtype=_BOOL)), axis, keepdims=keepdims)
    return result_of(_divided(_ignoring_nan("add", array, axis, keepdims=keepdims).node, count.node))


@traces(np.count_nonzero, deferred=True)
def _count_nonzero(a: Any, axis: Any = None, *, keepdims: Any = False) -> Array:
    terms = _Terms(a, axis, keepdims)
    count = terms.result(terms.reduced("add", converted(terms.node, _BOOL), _INTP))
    is_python_int = axis is None and not keepdims and not hasattr(np.count_nonzero([1]), "dtype")  # before NumPy 2.3
    return wrap(count.node, Kind.PYTHON_SCALAR) if is_python_int else count


@traces(np.average)
def _weighted_average(a: Any, axis: Any = None, weights: Any = None, *, keepdims: Any = False) -> Any:
    if weights is None:
        return _mean(a, axis, keepdims=keepdims)
    array, weights = array_of(a), array_of(weights)
    dtype = np.result_type(array.dtype, weights.dtype, *[float] * (array.dtype.kind != "f"))
    terms = _Terms(array, tuple(range(array.ndim)) if axis is None else axis, keepdims)
    scale = converted(weights.node, dtype)
    if weights.shape != array.shape:
        if axis is None or len(terms.axes) != 1 or weights.shape != (array.shape[terms.axes[0]],):
            raise Unsupported("the weights have another shape")
        spread_axes = [0 if each in terms.axes else None for each in range(array.ndim)]
        total, scale = reduced("add", scale, (0,)), rearranging(scale.shape, spread_axes).read(scale)
    else:
        total = terms.reduced("add", scale)
    weighted = terms.reduced("add", computed("multiply", converted(terms.node, dtype), scale))
    is_zero = reduced("maximum", computed("logical_not", total, dtype=_BOOL), range(len(total.shape)))
    active_trace().check(is_zero, lambda: ZeroDivisionError("Weights sum to zero, can't be normalized"))
    return terms.result(computed("divide", weighted, total))


@traces(np.linalg.norm)
def _norm(x: Any, ord: Any = None, axis: Any = None, keepdims: Any = False) -> Array:
    rank = array_of(x).ndim
    count = len(axes_of(axis, rank))
    if (axis is not None and count not in (1, 2)) or not (ord is None or count == 1 and ord in (1, 2, math.inf)):
        raise Unsupported("it is another norm of a matrix or a vector")
    terms = _Terms(x, axis, keepdims)
    node = terms.node if terms.node.dtype.kind == "f" else converted(terms.node, _DOUBLE)
    if ord is None or ord == 2:
        return terms.result(computed("sqrt", terms.reduced("add", computed("square", node))))
    return terms.result(terms.reduced("add" if ord == 1 else "maximum", computed("absolute", node)))
