"""The built-in, `math` and NumPy functions that translated code may call."""

from __future__ import annotations

import builtins
import math
from collections.abc import Callable
from functools import partial, reduce
from typing import Any

import numpy as np

from .._per_pixel import prange
from .arrays import MOST_ELEMENTS, Arrays, Counted, View
from .complexes import Complex
from .joins import LocalList, Vector
from .promotion import numpy_kind
from .tape import KINDS, LIMITS, PYTHON_KINDS, UNBOUNDED, Number, Untranslatable, is_number, kind_of, type_for

#: Each takes the translation, then the function's own arguments.
FUNCTIONS: dict[Any, Callable[..., Any]] = {}
#: The same for the methods of small arrays and of lists.
METHODS: dict[str, Callable[..., Any]] = {}


def _translates(*functions: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    def register(translation: Callable[..., Any]) -> Callable[..., Any]:
        for function in functions:
            (METHODS if isinstance(function, str) else FUNCTIONS)[function] = translation
        return translation

    return register


def _elementwise(function: Any, translation: Callable[..., Any]) -> None:
    """Registers a NumPy function of scalars, each of which has one kind."""

    def apply(t: Arrays, *operands: Any) -> Any:
        numbers = [t.lift(operand) for operand in operands]
        for i, number in enumerate(numbers):
            if len(number.kinds) > 1:
                return t.split(number, lambda view: apply(t, *numbers[:i], view, *numbers[i + 1 :]))  # noqa: B023
        if t.follows_numpy and all(number.kind in PYTHON_KINDS for number in numbers):
            numbers = [t.to_kind(number, kind_of(number.kind)) for number in numbers]
        return translation(t, *numbers)

    FUNCTIONS[function] = lambda t, *operands: t.each(partial(apply, t), *operands)


def _real_kind(t: Arrays, *numbers: Number) -> str:
    kind = reduce(t.common_kind, (number.kind for number in numbers), numbers[0].kind)
    if not t.follows_numpy:
        return "float32" if kind == "float32" else "float"
    return kind_of(np.result_type(kind, np.float16))


def _numpy_real(name: str, t: Arrays, *numbers: Number, scale: float = 1) -> Any:
    kind = _real_kind(t, *numbers)
    result = t.number(t.apply(name, type_for(kind, UNBOUNDED), *numbers), kind) if name else t.to_kind(numbers[0], kind)
    return result if scale == 1 else t.binary("mul", result, np.float32(scale) if kind == "float32" else scale)


def _math_real(name: str, t: Arrays, *values: Any, scale: float = 1) -> Any:
    numbers = [t.to_kind(value, "float") for value in values]
    result = t.real_result(name, "float", t.apply(name, "float64", *numbers), *numbers) if name else numbers[0]
    if name in ("sqrt", "log"):
        is_outside = t.compared("lt" if name == "sqrt" else "le", "float64", numbers[0], 0)
        low, _ = t.reals_of(numbers[0]) or UNBOUNDED
        if low < 0 or (low == 0 and name == "log"):
            t.check(is_outside, "ValueError", "math domain error")
    elif name in ("asin", "acos"):
        t.check(t.compared("gt", "float64", t.apply("abs", "float64", *numbers), 1), "ValueError", "math domain error")
    return result if scale == 1 else t.binary("mul", result, scale)


def _register_real_functions() -> None:
    names = [
        "sqrt",
        "exp",
        "log",
        "sin",
        "cos",
        "tan",
        "asin",
        "acos",
        "atan",
        "sinh",
        "cosh",
        "tanh",
        "asinh",
        "acosh",
        "atanh",
        "atan2",
        "hypot",
    ]
    rows = [(name, name, 1.0) for name in names] + [("fabs", "abs", 1)]
    rows += [("log2", "log", 1 / math.log(2)), ("log10", "log", 1 / math.log(10))]
    rows += [("degrees", "", 180 / math.pi), ("radians", "", math.pi / 180)]
    for name, operation, scale in rows:
        FUNCTIONS[getattr(math, name)] = partial(_math_real, operation, scale=scale)
        ufunc = getattr(np, "arc" + name[1:] if name[0] == "a" else name)
        _elementwise(ufunc, partial(_numpy_real, operation, scale=scale))
    FUNCTIONS[np.deg2rad], FUNCTIONS[np.rad2deg] = FUNCTIONS[np.radians], FUNCTIONS[np.degrees]
    FUNCTIONS[math.log] = _logarithm
    FUNCTIONS[math.pow] = partial(_math_real, "pow")
    for name in ("nan", "inf", "finite"):
        FUNCTIONS[getattr(math, "is" + name)] = partial(_classify, "is_" + name, "bool")
        _elementwise(getattr(np, "is" + name), partial(_classify, "is_" + name, "bool_"))
    for name in ("floor", "ceil", "trunc"):
        FUNCTIONS[getattr(math, name)] = partial(_to_integer, name)
        _elementwise(getattr(np, name), partial(_whole, name))
    for function in (np.rint, np.round, np.around):
        _elementwise(function, partial(_whole, "round"))


def _register_operators() -> None:
    operators: dict[str, Any]
    operators = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide, "pow": np.power}
    operators |= {"floordiv": np.floor_divide, "mod": np.mod, "and": np.bitwise_and, "or": np.bitwise_or}
    for name, ufunc in (operators | {"xor": np.bitwise_xor}).items():
        _elementwise(ufunc, lambda t, a, b, name=name: t.binary(name, a, b))
    for name, ufunc in (("abs", np.abs), ("neg", np.negative)):
        _elementwise(ufunc, lambda t, a, name=name: t.unary(name, a))
    for name, ufunc in (("min", np.minimum), ("max", np.maximum)):
        _elementwise(ufunc, partial(_numpy_extremum, name))
        FUNCTIONS[getattr(builtins, name)] = partial(_extremum, name)
        METHODS[name] = FUNCTIONS[getattr(np, name)] = partial(_reduced, ufunc)
    _elementwise(np.square, lambda t, a: t.binary("mul", a, a))
    _elementwise(np.sign, _sign)
    _elementwise(np.where, _where)
    for kind in KINDS:
        if kind not in PYTHON_KINDS:
            FUNCTIONS[getattr(np, kind)] = partial(_construct, kind)


def _construct(kind: str, t: Arrays, value: Any) -> Any:
    return t.each(partial(t.to_element, kind=kind, is_call=True), value)


def _classify(name: str, kind: str, t: Arrays, value: Any) -> Any:
    number = t.lift(value)
    return t.number(t.term(name, "bool_", number.term), kind) if number.is_float else name == "is_finite"


def _whole(name: str, t: Arrays, number: Number) -> Number:
    if not number.is_float:
        return number
    return t.real_result(name, number.kind, t.apply(name, number.type, number), number)


def _to_integer(name: str, t: Arrays, value: Any) -> Number:
    number = t.lift(value)
    if number.is_float:
        t.require_fit(number, "int64")
    return t.to_kind(number if name == "trunc" else _whole(name, t, number), "int")


def _in_common(t: Arrays, a: Number, b: Number) -> tuple[Number, Number]:
    if not t.follows_numpy:
        return a, b
    kind = numpy_kind(a.kind, b.kind)
    kind = kind_of(kind) if kind in PYTHON_KINDS else kind
    return t.to_element(a, kind, is_call=True), t.to_element(b, kind, is_call=True)


def _numpy_extremum(name: str, t: Arrays, a: Number, b: Number) -> Any:
    a, b = _in_common(t, a, b)
    result = t.extremum(name, a, b)
    is_number = not b.is_float or t.constant_of(b.term) is not None
    return result if is_number else t.choose(_classify("is_nan", "bool", t, b), b, result)


def _sign(t: Arrays, a: Number) -> Any:
    one, minus_one = t.to_kind(1, a.kind), t.to_kind(-1, a.kind)
    return t.choose(t.compare("gt", a, 0), one, t.choose(t.compare("lt", a, 0), minus_one, a))


def _where(t: Arrays, condition: Number, a: Number, b: Number) -> Any:
    return t.choose(t.truth(condition), *_in_common(t, a, b))


def _extremum(name: str, t: Arrays, *values: Any) -> Any:
    candidates = t.elements(values[0]) if len(values) == 1 else values
    pick = partial(t.extremum, name)
    return reduce(pick if t.follows_numpy else partial(t.each, pick), candidates)


def _flat(t: Arrays, value: Any) -> list[Any]:
    value = t.loaded(value)
    return [element for row in value for element in _flat(t, row)] if isinstance(value, Vector) else [value]


def _reduced(ufunc: Any, t: Arrays, value: Any) -> Any:
    return reduce(partial(FUNCTIONS[ufunc], t), _flat(t, value))


@_translates(np.sum, "sum")
def _numpy_sum(t: Arrays, value: Any) -> Any:
    numbers = [t.lift(element) for element in _flat(t, value)]
    if t.follows_numpy and not any(number.is_float for number in numbers):
        numbers = [t.to_kind(number, "uint64" if numbers[0].kind[0] == "u" else "int64") for number in numbers]
    return reduce(partial(t.binary, "add"), numbers)


@_translates(np.mean, "mean")
def _mean(t: Arrays, value: Any) -> Any:
    elements = Vector(_flat(t, value))
    return t.binary("truediv", _numpy_sum(t, elements), len(elements))


@_translates(np.median)
def _median(t: Arrays, value: Any) -> Any:
    ordered = _ordered(t, _flat(t, value))
    return _mean(t, Vector(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]))


@_translates(np.dot, "dot")
def _dot(t: Arrays, a: Any, b: Any) -> Any:
    left, right = t.loaded(a, is_operand=True), t.loaded(b, is_operand=True)
    if isinstance(left[0], Vector):
        return Vector(_dot(t, row, right) for row in left)
    if len(left) != len(right):
        raise Untranslatable(f"a product of {len(left)} and {len(right)} elements is not defined")
    products = [FUNCTIONS[np.multiply](t, x, y) for x, y in zip(left, right, strict=True)]
    return reduce(partial(FUNCTIONS[np.add], t), products)


@_translates(np.clip, "clip")
def _clip(t: Arrays, value: Any, low: Any, high: Any) -> Any:
    def clip(element: Any, *limits: Any) -> Any:
        for ufunc, limit in zip((np.maximum, np.minimum), limits, strict=True):
            own = t.lift(element).kind
            if type(limit) is int and own in LIMITS and own != "int":
                limit = min(max(limit, int(LIMITS[own][0])), int(LIMITS[own][1]))
            element = FUNCTIONS[ufunc](t, element, limit)
        return element

    return t.each(clip, value, low, high)


@_translates(sum)
def _sum(t: Arrays, values: Any, start: Any = 0) -> Any:
    return reduce(partial(t.each, partial(t.binary, "add")), t.elements(values), start)


def _all_or_any(operation: str, t: Arrays, values: Any) -> Any:
    truths = [t.to_kind(value, "bool") for value in _flat(t, values)]
    return reduce(partial(t.binary, operation), truths) if truths else operation == "and"


def _ordered(t: Arrays, values: Any) -> list[Any]:
    """Sorts by a network: the odd-even merge of Batcher."""
    row, width = list(values), 1
    while width < len(row):
        gap = width
        while gap:
            for i in range(len(row) - gap):
                if (i // gap % 2 == 0) == (gap == width) and i // (2 * width) == (i + gap) // (2 * width):
                    row[i], row[i + gap] = (
                        t.extremum("min", row[i], row[i + gap]),
                        t.extremum("max", row[i + gap], row[i]),
                    )
            gap //= 2
        width *= 2
    return row


@_translates(sorted)
def _sorted(t: Arrays, values: Any, *, reverse: bool = False) -> LocalList:
    return t.new_list(tuple(_ordered(t, t.elements(values))[:: -1 if reverse else 1]))


@_translates(round)
def _round(t: Arrays, value: Any, digits: Any = None) -> Any:
    if digits is None:
        return t.each(partial(_to_integer, "round", t), value)
    if t.follows_numpy:
        raise Untranslatable("Python rounds to digits in decimal")
    scale = 10.0 ** t.fixed(digits, "the number of digits")
    return t.binary("truediv", _whole("round", t, t.binary("mul", value, scale)), scale)


def _logarithm(t: Arrays, value: Any, base: Any = None) -> Any:
    natural = _math_real("log", t, value)
    return natural if base is None else t.binary("truediv", natural, _math_real("log", t, base))


@_translates(math.copysign)
def _copy_sign(t: Arrays, value: Any, sign: Any) -> Any:
    size = _math_real("abs", t, value)
    bits = t.number(t.term("reinterpret", "int64", t.to_kind(sign, "float").term), "int64")
    return t.choose(t.compare("lt", bits, 0), t.unary("neg", size), size)


@_translates(abs)
def _magnitude(t: Arrays, value: Any) -> Any:
    return _math_real("hypot", t, *value) if type(value) is Complex else t.each(partial(t.unary, "abs"), value)


@_translates(len)
def _length(t: Arrays, value: Any) -> Any:
    return t.length(value.spans[0]) if isinstance(value, View) else len(t.elements(value))


def _range(is_parallel: bool, t: Arrays, first: Any, stop: Any = None, step: Any = 1) -> Counted:
    start, end = (0, first) if stop is None else (first, stop)
    return Counted(start, end, step, is_parallel=is_parallel)


@_translates(np.ndindex)
def _all_indices(t: Arrays, *shape: Any) -> Counted:
    first, *rest = shape if is_number(shape[0]) else t.elements(shape[0])
    return Counted(0, first, 1, lambda index: (index,), inner=tuple(rest))


@_translates(reversed)
def _reversed(t: Arrays, values: Any) -> Any:
    if not isinstance(values, Counted) or values.step != 1 or values.inner:
        return t.elements(values)[::-1]
    last, end = (t.binary("sub", n, 1) if isinstance(n, Number) else n - 1 for n in (values.stop, values.start))
    return Counted(last, end, -1, values.element)


@_translates(enumerate)
def _enumerate(t: Arrays, values: Any, start: Any = 0) -> Any:
    if isinstance(values, View) and start == 0:
        return Counted(0, _length(t, values), 1, lambda index: (index, t.item(values, index)))
    return tuple(enumerate(t.elements(values), t.fixed(start, "the first number")))


@_translates(np.full)
def _full(t: Arrays, shape: Any, fill: Any, dtype: Any = None) -> LocalList:
    lengths = [t.fixed(n, "an array's size") for n in ((shape,) if is_number(shape) else t.elements(shape))]
    if math.prod(lengths) > 2 * MOST_ELEMENTS:
        raise Untranslatable(f"an array that is made here may have at most {2 * MOST_ELEMENTS} elements")
    kind = kind_of(t.lift(fill).kind if dtype is None else dtype)
    value: Any = t.to_kind(fill, kind)
    for length in reversed(lengths):
        value = Vector([value] * length)
    return t.new_list(value, kind)


@_translates(np.array, np.asarray, "astype", "copy")
def _array(t: Arrays, values: Any, dtype: Any = None) -> Any:
    if isinstance(values, LocalList) and values.kind is None and dtype is None and not t.contents(values):
        return t.new_list(())
    loaded = t.loaded(values)
    kind = kind_of(dtype or reduce(numpy_kind, (t.lift(element).kind for element in _flat(t, loaded))))
    converted = t.each(partial(t.to_element, kind=kind, is_call=True), loaded)
    return t.new_list(converted, kind) if isinstance(converted, Vector) else converted


@_translates("append")
def _append(t: Arrays, made: Any, value: Any) -> None:
    _extend(t, made, (value,))


@_translates("extend")
def _extend(t: Arrays, made: Any, values: Any) -> None:
    t.change(_own(made), t.elements(made) + t.elements(values))


def _own(made: Any) -> LocalList:
    if not isinstance(made, LocalList):
        raise Untranslatable("only a list that the function made can be changed")
    return made


_register_real_functions()
_register_operators()
FUNCTIONS |= {
    int: partial(_to_integer, "trunc"),
    float: lambda t, value: t.to_kind(value, "float"),
    bool: lambda t, value: t.to_kind(value, "bool"),
    complex: lambda t, real, imag=0.0: Complex(t.to_kind(part, "float") for part in (real, imag)),
    pow: lambda t, a, b: t.binary("pow", a, b),
    divmod: lambda t, a, b: (t.binary("floordiv", a, b), t.binary("mod", a, b)),
    tuple: lambda t, values=(): tuple(t.elements(values)),
    list: lambda t, values=(): t.new_list(t.elements(values)),
    range: partial(_range, False),
    prange: partial(_range, True),
    zip: lambda t, *rows, strict=False: tuple(zip(*map(t.elements, rows), strict=strict)),
    np.zeros: lambda t, shape, dtype=float: _full(t, shape, 0, dtype),
    np.empty: lambda t, shape, dtype=float: _full(t, shape, 0, dtype),
    np.ones: lambda t, shape, dtype=float: _full(t, shape, 1, dtype),
}
_translates(all, np.all, "all")(partial(_all_or_any, "and"))
_translates(any, np.any, "any")(partial(_all_or_any, "or"))
METHODS["sort"] = lambda t, made: t.change(_own(made), _ordered(t, t.elements(made)))
METHODS["view"] = lambda t, value: value
METHODS["item"] = lambda t, value: t.to_kind(value, "float" if t.lift(value).is_float else "int")
