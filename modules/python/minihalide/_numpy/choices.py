"""Element-wise functions that are not ufuncs."""

from __future__ import annotations

import operator
from typing import Any

import numpy as np

from .._array import Array, member, wrap
from .._calls import traces
from .._errors import Unsupported
from .._number import plain
from .._storage import Kind, Lazy
from .operands import array_of, common_dtype, fits, is_python_int, node_of, operand
from .pointwise import chosen, converted
from .ufuncs import CLIP, apply

_ABSENT: Any = object()


@traces(np.nonzero, member("nonzero"))
def _nonzero(a: Any) -> tuple[Array, ...]:
    from .selection import nonzero

    return nonzero(array_of(a))


@traces(np.where)
def _where(condition: Any, /, *choices: Any) -> Any:
    if not choices:
        return _nonzero(condition)
    if len(choices) != 2:
        raise Unsupported("it needs two choices")
    x, y = map(operand, choices)
    dtype = common_dtype(x, y)
    if dtype.kind in "iu" and not all(fits(each, dtype) for each in (x, y) if is_python_int(each)):
        raise Unsupported(f"a number does not fit {dtype}")
    return wrap(chosen(node_of(operand(condition), np.dtype(bool)), node_of(x, dtype), node_of(y, dtype)))


@traces(np.select)
def _select(condlist: Any, choicelist: Any, default: Any = 0) -> Array:
    conditions, choices = [*map(array_of, condlist)], [*map(operand, (*choicelist, default))]
    dtype = common_dtype(*choices)
    if not 0 < len(conditions) == len(choices) - 1 or any(each.dtype.kind != "b" for each in conditions):
        raise Unsupported("the conditions do not match the choices")
    if dtype.kind == "u" and any(map(is_python_int, choices[:-1])):
        raise Unsupported("NumPy may refuse a Python int among unsigned choices")
    if dtype.kind in "iu" and not all(fits(each, dtype) for each in choices if is_python_int(each)):
        raise Unsupported(f"a number does not fit {dtype}")
    node = node_of(choices.pop(), dtype)
    for condition, choice in zip(reversed(conditions), reversed(choices), strict=True):
        node = chosen(condition.node, node_of(choice, dtype), node)
    return wrap(node)


@traces(member("clip"), deferred=True)
def _clip_method(array: Any, min: Any = None, max: Any = None, out: Any = None, **options: Any) -> Any:
    array = array_of(array)
    if array.kind is Kind.PYTHON_SCALAR:
        array = wrap(array.node)

    def bound(value: Any, is_beyond: Any) -> Any:
        is_int = array.dtype.kind in "iu" and value is not None and is_python_int(operand(value))
        return None if is_int and not fits(value, array.dtype) and is_beyond(plain(value), 0) else value

    low, high = bound(min, operator.lt), bound(max, operator.gt)
    ufunc = [[CLIP, np.maximum], [np.minimum, np.positive]][low is None][high is None]
    return apply(ufunc, array, *[each for each in (low, high) if each is not None], out=out, **options)


@traces(np.clip, deferred=True)
def _clip(a: Any, a_min: Any = _ABSENT, a_max: Any = _ABSENT, out: Any = None, **options: Any) -> Any:
    if (a_min is _ABSENT) != (a_max is _ABSENT):
        raise Unsupported("a bound is missing")
    bounds = {} if a_min is _ABSENT else {"min": a_min, "max": a_max}
    return _clip_method(a, out=out, **bounds, **options)


@traces(np.round, np.around, member("round"))
def _round(a: Any, decimals: Any = 0, out: Any = None) -> Any:
    a, decimals = array_of(a), operator.index(decimals)
    if a.dtype.kind in "iu" and decimals >= 0 and out is None:
        return apply(np.positive, a)
    if a.dtype.kind != "f" or abs(decimals) > 22 or (decimals and out is not None):
        raise Unsupported(f"it rounds {a.dtype} to {decimals} decimals")
    if decimals == 0:
        return apply(np.rint, a, out=out)
    there, back = (np.multiply, np.divide) if decimals > 0 else (np.divide, np.multiply)
    scale = 10.0 ** abs(decimals)
    return apply(back, apply(np.rint, apply(there, wrap(a.node), scale)), scale)


@traces(np.nan_to_num)
def _nan_to_num(x: Any, copy: bool = True, nan: Any = 0.0, posinf: Any = None, neginf: Any = None) -> Any:
    x = array_of(x)
    node = x.node
    if x.dtype.kind == "f":
        largest = float(np.finfo(x.dtype).max)
        tests = apply(np.isnan, x), apply(np.equal, x, np.inf), apply(np.equal, x, -np.inf)
        values = nan, largest if posinf is None else posinf, -largest if neginf is None else neginf
        for test, value in zip(tests, values, strict=True):
            node = chosen(test.node, node_of(operand(value), x.dtype), node)
    if node.shape != x.shape:
        raise Unsupported("the shapes differ")
    if copy or not x.shape:
        return wrap(node, Kind.ARRAY if x.shape else Kind.NUMPY_SCALAR)
    x.assign(node)
    return x


@traces(np.isclose)
def _is_close(a: Any, b: Any, rtol: Any = 1e-5, atol: Any = 1e-8, equal_nan: bool = False) -> Any:
    a, b = operand(a), operand(b)
    if isinstance(b, Lazy | np.generic):
        b = wrap(converted(node_of(b), np.result_type(b.dtype, 1.0)))
    elif isinstance(plain(b), int):
        b = b * 1.0
    close = (abs(a - b) <= atol + rtol * abs(b)) & np.isfinite(b) | (a == b)
    return close | np.isnan(a) & np.isnan(b) if equal_nan else close
