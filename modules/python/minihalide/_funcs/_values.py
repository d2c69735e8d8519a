"""Types, and the functions of Exprs that take any number of arguments."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, overload

import numpy as np

from .. import _native
from .._errors import Error
from .._native import Expr, Type

Value: TypeAlias = Expr | float | np.generic
"""What a formula takes. An int is int32 and a float is float32, unless the other operands decide."""
TypeLike: TypeAlias = "Type | np.typing.DTypeLike"


def _type(kind: str, bits: int) -> Type:
    if bits not in ((16, 32, 64) if kind == "float" else (8, 16, 32, 64)):
        raise Error(f"there is no {kind} of {bits!r} bits. Integers have 8, 16, 32 or 64, and floats 16, 32 or 64.")
    return Type(f"{kind}{bits}")


def Int(bits: int) -> Type:
    """The signed integer of that width."""
    return _type("int", bits)


def UInt(bits: int) -> Type:
    """The unsigned integer of that width."""
    return Bool() if bits == 1 else _type("uint", bits)


def Float(bits: int) -> Type:
    """The float of that width."""
    return _type("float", bits)


def Bool() -> Type:
    """The type of a condition."""
    return Type(bool)


def as_values(values: Any) -> list[Any]:
    """The elements of a tuple, or else the one value."""
    return list(values) if isinstance(values, Sequence) and not isinstance(values, str) else [values]


def typed(values: Any, types: Sequence[Type]) -> list[Any]:
    """The elements of a tuple or the one value, where each bare number has taken the type at its place."""
    elements = as_values(values)
    return [*map(_native.literal, types, elements), *elements[len(types) :]]


def _chain(function: Callable[[Any, Any], Expr], values: Sequence[Value]) -> Expr:
    return Expr(functools.reduce(lambda rest, value: function(value, rest), reversed(values)))


def min(a: Value, b: Value, *more: Value) -> Expr:
    """The least of its arguments. Of two, the second if either is NaN."""
    return _chain(_native.min, (a, b, *more))


def max(a: Value, b: Value, *more: Value) -> Expr:
    """The greatest of its arguments. Of two, the second if either is NaN."""
    return _chain(_native.max, (a, b, *more))


def _each_element(choose: Callable[[Sequence[Value]], Expr], choices: Sequence[Any]) -> Any:
    if not any(isinstance(choice, Sequence) for choice in choices):
        return choose(choices)
    rows = [as_values(choice) for choice in choices]
    if len({len(row) for row in rows}) != 1:
        raise Error(f"the choices must be tuples of one length, but have {[len(row) for row in rows]} elements.")
    return tuple(choose(column) for column in zip(*rows, strict=True))


def _like_the_others(values: Sequence[Value]) -> list[Expr]:
    models = [value for value in values if type(value) not in (int, float)] or [v for v in values if type(v) is float]
    common = Expr((models or values)[0]).type()
    return [_native.literal(common, value) for value in values]


@overload
def select(condition: Value, if_true: Value, *rest: Value) -> Expr: ...
@overload
def select(condition: Value, if_true: Sequence[Value], *rest: Value | Sequence[Value]) -> tuple[Expr, ...]: ...
def select(condition: Value, if_true: Any, *rest: Any) -> Any:
    """select(c0, v0, c1, v1, ..., otherwise): the value, or tuple, after the first condition that holds.

    All of them are evaluated, so a condition does not protect a read.
    """
    if len(rest) % 2 == 0:
        raise Error("select takes pairs of a condition and a value, and then a last value. Add the missing one.")
    conditions = (condition, *rest[:-1:2])

    def choose(values: Sequence[Value]) -> Expr:
        *guarded, result = _like_the_others(values)
        for test, value in zip(reversed(conditions), reversed(guarded), strict=True):
            result = _native.select(test, value, result)
        return result

    return _each_element(choose, (if_true, *rest[1::2], rest[-1]))


@overload
def mux(index: Value, values: Sequence[Value]) -> Expr: ...
@overload
def mux(index: Value, values: Sequence[Sequence[Value]]) -> tuple[Expr, ...]: ...
def mux(index: Value, values: Sequence[Any]) -> Any:
    """values[index], or the last value if there is none at that index."""
    if len(values) == 0:
        raise Error("mux needs at least one value, but the list is empty.")
    return _each_element(lambda column: _native.mux(index, _like_the_others(column)), values)


def _caster(convert: Callable[[Any, Any], Expr], dtype: str) -> Callable[[Value], Expr]:
    def concise(value: Value) -> Expr:
        return convert(dtype, value)

    concise.__doc__ = f"Short for {convert.__name__}(np.{dtype}, value)."
    return concise


_INTEGERS = [f"{kind}{bits}" for kind in ("uint", "int") for bits in (8, 16, 32, 64)]
u8, u16, u32, u64, i8, i16, i32, i64 = (_caster(_native.cast, dtype) for dtype in _INTEGERS)
f16, f32, f64 = (_caster(_native.cast, f"float{bits}") for bits in (16, 32, 64))
u8_sat, u16_sat, u32_sat, u64_sat, i8_sat, i16_sat, i32_sat, i64_sat = (
    _caster(_native.saturating_cast, dtype) for dtype in _INTEGERS
)
