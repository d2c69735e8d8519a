"""A kernel's scalar arguments, which stay run-time values unless Python needs to know them."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from . import _native

NUMBER_TYPES = (int, float, np.integer, np.floating)


class _Step(NamedTuple):
    function: Callable[..., Any]
    #: An index among the values, or else a constant in a list of one.
    operands: tuple[int | list[Any], ...]
    #: Whether the outcome must be `expected` again, or only of its type.
    is_condition: bool
    expected: Any


class Numbers:
    """The arithmetic that one call did on its scalar arguments. Python does it again for each later call."""

    def __init__(self, argument_count: int) -> None:
        self.argument_count = argument_count
        self.steps: list[_Step] = []
        #: The arguments whose values the trace depends on.
        self.pinned: set[int] = set()

    def derive(self, function: Callable[..., Any], operands: Sequence[Any]) -> Any:
        """Calls a pure function of numbers. A number comes back as a Number, and a bool as a condition."""
        value = function(*map(plain, operands))
        varying = [operand for operand in operands if isinstance(operand, Number) and not operand.is_pinned]
        is_condition = isinstance(value, bool | np.bool_)
        if not is_condition and not isinstance(value, NUMBER_TYPES):
            for operand in varying:
                operand.pin()
            return value
        if not varying:
            return value if is_condition else Number(self, value, -1, frozenset())
        places = tuple(each.index if any(each is other for other in varying) else [plain(each)] for each in operands)
        self.steps.append(_Step(function, places, is_condition, value))
        roots = frozenset().union(*(operand.roots for operand in varying))
        return value if is_condition else Number(self, value, self.argument_count + len(self.steps) - 1, roots)

    def require(self, function: Callable[..., Any], operands: Sequence[int | list[Any]], expected: Any) -> None:
        """Makes it a condition that a function of arguments, by index, and of [constants] gives this again."""
        self.steps.append(_Step(function, tuple(operands), True, expected))

    def replay(self) -> Callable[..., tuple[Any, ...] | None] | None:
        """A function from a call's values to those and every Number, or to None if a condition fails."""
        steps = tuple(self.steps)

        def prepare(*arguments: Any) -> tuple[Any, ...] | None:
            values = list(arguments)
            for function, operands, is_condition, expected in steps:
                try:
                    value = function(*[values[each] if isinstance(each, int) else each[0] for each in operands])
                except (ArithmeticError, ValueError):
                    return None
                if value != expected if is_condition else type(value) is not type(expected):
                    return None
                values.append(value)
            return tuple(values)

        return prepare if steps else None


class Number:
    """An int, a float or a NumPy scalar that follows from the arguments.

    Arithmetic gives another. A comparison gives a bool, and later calls must agree. Any other use pins it: another
    value is then traced again.
    """

    __slots__ = ("index", "numbers", "roots", "value")

    def __init__(self, numbers: Numbers, value: Any, index: int, roots: frozenset[int]) -> None:
        self.numbers = numbers
        self.value = value
        self.index = index
        self.roots = roots

    @property
    def is_pinned(self) -> bool:
        return self.roots <= self.numbers.pinned

    def pin(self) -> Any:
        """The value, which later calls must share."""
        self.numbers.pinned |= self.roots
        return self.value

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return getattr(self.value if name in ("dtype", "shape", "ndim") else self.pin(), name)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.array(self.pin(), dtype)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        from ._calls import call

        return call(ufunc if method == "__call__" else getattr(ufunc, method), operands, options)


def plain(value: Any) -> Any:
    """A Number's present value, without pinning it; anything else as it is."""
    return value.value if isinstance(value, Number) else value


def pinned(value: Any) -> Any:
    """A Number's value, which later calls must share; anything else as it is."""
    return value.pin() if isinstance(value, Number) else value


def _binary(function: Callable[[Any, Any], Any], is_reflected: bool = False) -> Callable[[Number, Any], Any]:
    def method(self: Number, other: Any) -> Any:
        operands = (other, self) if is_reflected else (self, other)
        if isinstance(other, (Number, np.bool_, *NUMBER_TYPES)):
            return self.numbers.derive(function, operands)
        if hasattr(type(other), "storage") or isinstance(other, _native.Expr):
            return NotImplemented
        return function(*map(pinned, operands))

    return method


def _deriving(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *rest: self.numbers.derive(function, (self, *rest))


def _pinning(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *rest: function(self.pin(), *rest)


def _add_methods() -> None:
    arithmetic = ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "lshift", "rshift", "and", "or", "xor")
    for name, operation in [*((name, getattr(operator, f"__{name}__")) for name in arithmetic), ("divmod", divmod)]:
        setattr(Number, f"__{name}__", _binary(operation))
        setattr(Number, f"__r{name}__", _binary(operation, True))
    for name in ("lt", "le", "gt", "ge", "eq", "ne"):
        setattr(Number, f"__{name}__", _binary(getattr(operator, name)))
    derived: list[Callable[..., Any]] = [operator.neg, operator.pos, operator.invert, abs, round, bool]
    derived += [math.floor, math.ceil, math.trunc]
    for function in derived:
        setattr(Number, f"__{function.__name__}__", _deriving(function))
    known: tuple[Callable[..., Any], ...] = (operator.index, int, float, complex, hash, str, repr, format)
    for function in known:
        setattr(Number, f"__{function.__name__}__", _pinning(function))


_add_methods()
