"""Ufuncs and operators: NumPy picks the loop, and `formulas` gives its arithmetic."""

from __future__ import annotations

import operator
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any

import numpy as np

from .._array import Array, wrap
from .._calls import traces
from .._errors import Unsupported
from .._graph import Node, Scalar
from .._native import Expr
from .._number import Number, pinned, plain
from .._storage import Kind, Lazy
from .formulas import COMPARISONS, FORMULAS, POWERS, clip_between_numbers, power_by_number, whole_power
from .operands import DType, active_trace, fits, is_python_int, node_of, operand, real_dtype, result_of, type_of
from .pointwise import Formula, Pointwise, cast, chosen, converted

#: What np.clip calls, which has no public name.
CLIP: np.ufunc = np._core.umath.clip  # type: ignore[attr-defined]


def formula_node(label: str, dtype: DType, nodes: Sequence[Node], formula: Formula, key: Hashable = None) -> Node:
    """A Pointwise node that computes float16 in float32, as NumPy does."""

    def rounded(*values: Expr) -> Expr:
        return cast(formula(*[cast(each, np.float32) if each.dtype == np.float16 else each for each in values]), dtype)

    return Pointwise(label, dtype, nodes, rounded, key)


def computed(name: str, *nodes: Node, dtype: DType | None = None) -> Node:
    """A ufunc of nodes that have the dtypes of one of its loops. The result's is the first's, unless it is given."""
    own = nodes[0].dtype
    if name == "clip" and own.kind == "f" and not nodes[1].shape + nodes[2].shape:
        return formula_node(name, own, nodes, clip_between_numbers, "numbers")
    for kinds, formula in FORMULAS[name].items():
        if own.kind in kinds:
            return formula_node(name, own if dtype is None else dtype, nodes, formula)
    raise Unsupported(f"its operands are {own}")


def _power(base: Node, exponent: Node, given: Any) -> Node:
    dtype = base.dtype
    if dtype.kind != "f" and not isinstance(given, Lazy):
        count = int(pinned(given))
        if count < 0:
            raise ValueError("Integers to negative integer powers are not allowed.")
        return formula_node("power", dtype, (base,), lambda x: whole_power(x, count), count)
    if dtype.kind != "f" or exponent.shape:
        return computed("power", base, exponent)
    if isinstance(given, Lazy | Number):
        return formula_node("power", dtype, (base, exponent), power_by_number, "number")
    if given in POWERS:
        return formula_node("simple power", dtype, (base,), POWERS[given], float(given))
    return computed("power", base, exponent)


def _settled_comparison(name: str, values: Sequence[Any], loop: DType) -> Node | None:
    """A Python int that the other side cannot hold compares with all of its values alike."""
    if name not in COMPARISONS or loop.kind not in "iu" or any(type_of(each) == np.bool_ for each in values):
        return None
    outside = [is_python_int(each) and not fits(each, loop) for each in values]
    if outside.count(True) != 1:
        return None
    answer = COMPARISONS[name](*[plain(each) if is_out else 0 for each, is_out in zip(values, outside, strict=True)])
    return Pointwise(name, bool, (node_of(values[outside.index(False)]),), lambda _: Expr(answer), answer)


def ufunc_node(ufunc: np.ufunc, values: Sequence[Any], into: DType | None = None, **options: Any) -> Node:
    """The result for operands, in the dtype of the loop that NumPy picks. `options` are resolve_dtypes's."""
    name = ufunc.__name__
    *loop, result = ufunc.resolve_dtypes((*map(type_of, values), into), **options)
    if any(each.kind not in "biuf" for each in loop):
        raise Unsupported(f"its operands are {loop[0]}")
    if settled := _settled_comparison(name, values, loop[0]):
        return settled
    nodes = [node_of(value, dtype) for value, dtype in zip(values, loop, strict=True)]
    return _power(nodes[0], nodes[1], values[1]) if name == "power" else computed(name, *nodes, dtype=result)


def store(target: Any, node: Node, where: Any = True) -> Any:
    """Writes a node, which is cast and broadcast, to the elements of an array where a condition holds."""
    from .views import broadcast

    if not isinstance(target, Array) or target.kind is not Kind.ARRAY:
        raise Unsupported("out is no array")
    node = converted(node, target.dtype)
    if where is not True:
        if type_of(where := operand(where)) != np.bool_:
            raise Unsupported("where is not bool")
        node = chosen(node_of(where), node, target.node)
    target.assign(broadcast(node, target.shape))
    return target


def apply(
    ufunc: np.ufunc, *args: Any, out: Any = None, where: Any = True, dtype: Any = None, casting: str = "same_kind"
) -> Any:
    """Calls a ufunc of one result."""
    (out,) = args[ufunc.nin :] or (out if type(out) is tuple else (out,))
    options: dict[str, Any] = {"casting": casting}
    if dtype is not None:
        options["signature"] = (*[None] * ufunc.nin, real_dtype(dtype))
    if len(args) < ufunc.nin or (out is None and where is not True) or not isinstance(out, Array | None):
        raise Unsupported("an operand or out is missing")
    values = [*map(operand, args[: ufunc.nin])]
    if any(getattr(each, "is_deferred", False) for each in (*values, out, where) if isinstance(each, Lazy)):
        from .selection import apply_to_selections

        return apply_to_selections(partial(apply, ufunc, dtype=dtype, casting=casting), values, out, where)
    if out is None:
        return result_of(ufunc_node(ufunc, values, **options))
    return store(out, ufunc_node(ufunc, values, out.dtype, **options), where)


def _python_arithmetic(ufunc: np.ufunc, values: Sequence[Any]) -> Array:
    """Between Python's own numbers, such as cv2 returns, where that gives what NumPy does."""
    name, kinds = ufunc.__name__, [*map(type_of, values)]
    is_exact = name in ("add", "subtract", "divide", "negative", "absolute", *COMPARISONS)
    if not all(isinstance(kind, type) for kind in kinds) or not (is_exact or (name == "multiply" and float in kinds)):
        raise Unsupported("its operands are Python's numbers")
    if name in COMPARISONS and active_trace().needs_real_bools:
        raise Unsupported("`is` needs a real bool")
    dtype = np.dtype(float if float in kinds or name == "divide" else int)
    if dtype.kind == "i" and any(not isinstance(each, Lazy) and not fits(each, np.dtype(np.int32)) for each in values):
        raise Unsupported("the int might overflow")
    nodes = [node_of(value, dtype) for value in values]
    if name == "divide" and (isinstance(values[1], Lazy) or values[1] == 0):
        is_zero = computed("equal", nodes[1], Scalar(0, dtype), dtype=np.dtype(bool))
        active_trace().check(is_zero, lambda: ZeroDivisionError("division by zero"))
    return wrap(computed(name, *nodes, dtype=np.dtype(bool) if name in COMPARISONS else dtype), Kind.PYTHON_SCALAR)


def _is_python_number(value: Any) -> bool:
    return value.kind is Kind.PYTHON_SCALAR if isinstance(value, Lazy) else type(plain(value)) in (bool, int, float)


def _is_array(value: Any) -> bool:
    return isinstance(value, np.ndarray) or (isinstance(value, Lazy) and value.kind is Kind.ARRAY)


def _operate(ufunc: np.ufunc, is_in_place: bool, *values: Any) -> Any:
    if all(map(_is_python_number, values)):
        return _python_arithmetic(ufunc, values)
    if any(isinstance(each, list | tuple) for each in values) and (is_in_place or not any(map(_is_array, values))):  # noqa: SIM102
        if not _is_array(values[0]):
            raise Unsupported("an operand is a sequence")
    out = values[0] if is_in_place and _is_array(values[0]) else None
    if ufunc is np.power and _is_array(values[0]) and type(plain(values[1])) is int:  # noqa: SIM102
        if values[0].dtype.kind == "b" and values[1] == 2:
            return apply(np.square, values[0], out=out)
    return apply(ufunc, *values, out=out)


@traces(np.divmod, divmod)
def _divmod(a: Any, b: Any) -> tuple[Any, Any]:
    return _operate(np.floor_divide, False, a, b), _operate(np.remainder, False, a, b)


_OPERATORS: dict[str, np.ufunc] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "truediv": np.divide,
    "floordiv": np.floor_divide,
    "mod": np.remainder,
    "pow": np.power,
    "lshift": np.left_shift,
    "rshift": np.right_shift,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
    "neg": np.negative,
    "pos": np.positive,
    "abs": np.absolute,
    "invert": np.invert,
    **{compare.__name__: getattr(np, name) for name, compare in COMPARISONS.items()},
}


def _register() -> None:
    def add(real: Any, version: Callable[..., Any], *arguments: Any) -> None:
        traces(real, deferred=True)(partial(version, *arguments))

    for name in FORMULAS:
        ufunc = CLIP if name == "clip" else getattr(np, name)
        add(ufunc, apply, ufunc)
    for name, ufunc in _OPERATORS.items():
        add(getattr(operator, f"__{name}__"), _operate, ufunc, False)
        if hasattr(operator, f"__i{name}__"):
            add(getattr(operator, f"__i{name}__"), _operate, ufunc, True)


_register()
