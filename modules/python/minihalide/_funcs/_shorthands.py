"""Funcs that are written inside a formula: reductions, lambdas and boundary conditions."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from .. import _native
from .._errors import Error
from .._native import Expr
from ._arguments import as_readable, native_region
from ._func import Func, handle_of
from ._loops import RDom
from ._values import Value, typed

_Bounds = Sequence[tuple[Value, Value] | None] | None


def _reduce(kind: str, arguments: Sequence[Any]) -> list[Expr]:
    words = list(arguments)
    func = words.pop() if len(words) > 1 and isinstance(words[-1], str | Func) else kind
    domain = words.pop(0)._handle if len(words) > 1 and isinstance(words[0], RDom) else None
    if len(words) != 1:
        raise Error(f"{kind} takes a value, which an RDom may precede and a name or a new Func may follow.")
    return _native.reduce(kind, domain, words[0], handle_of(Func(func) if isinstance(func, str) else func))


def sum(*arguments: Value | Func | str) -> Expr:
    """sum([r,] value[, func]): the sum over an RDom, by default the only one in `value`. Other variables stay free.

    It wraps in the type of the value. `func` is a name, or a Func without a definition that can be scheduled later.
    """
    return _reduce("sum", arguments)[0]


def saturating_sum(*arguments: Value | Func | str) -> Expr:
    """As `sum`, but clamped to the type at each step."""
    return _reduce("saturating_sum", arguments)[0]


def product(*arguments: Value | Func | str) -> Expr:
    """As `sum`, for the product."""
    return _reduce("product", arguments)[0]


def minimum(*arguments: Value | Func | str) -> Expr:
    """As `sum`, for the least value."""
    return _reduce("minimum", arguments)[0]


def maximum(*arguments: Value | Func | str) -> Expr:
    """As `sum`, for the greatest value."""
    return _reduce("maximum", arguments)[0]


def argmin(*arguments: Value | Func | str) -> tuple[Expr, ...]:
    """As `sum`, for the coordinates of the first least value, in the RDom's order, and then that value."""
    *position, value = _reduce("argmin", arguments)
    return (*position[::-1], value)


def argmax(*arguments: Value | Func | str) -> tuple[Expr, ...]:
    """As `argmin`, for the first greatest value."""
    *position, value = _reduce("argmax", arguments)
    return (*position[::-1], value)


def lambda_func(*vars_and_value: Any) -> Func:
    """lambda_func(y, x, value): a new Func of those Vars with that value."""
    if not vars_and_value:
        raise Error("lambda_func takes Vars and then a value, but is given nothing.")
    func = Func("lambda")
    func[vars_and_value[:-1] or ...] = vars_and_value[-1]
    return func


def _with_bounds(source: Any, bounds: _Bounds) -> tuple[_native.Func, list[Any]]:
    if not isinstance(source, Func):
        array = as_readable(source)
        return array._handle.func(), native_region(array.bounds() if bounds is None else bounds, may_be_open=True)
    if bounds is None:
        raise Error(f"'{source.name()}' is a Func, which has no shape. Give a pair (min, extent) for each axis.")
    return source._handle, native_region(bounds, may_be_open=True)


def _continued(rule: Callable[[_native.Func, Any], _native.Func], source: Any, bounds: _Bounds) -> Func:
    return Func(rule(*_with_bounds(source, bounds)))


class BoundaryConditions:
    """Funcs that continue an array, a Buffer, an ImageParam or a Func beyond its edges.

    `bounds` has a pair (min, extent) for each axis, or None to leave that one alone. Only a Func needs it.
    """

    @staticmethod
    def repeat_edge(source: Any, bounds: _Bounds = None) -> Func:
        """abcd|dddd"""
        return _continued(_native.repeat_edge, source, bounds)

    @staticmethod
    def repeat_image(source: Any, bounds: _Bounds = None) -> Func:
        """abcd|abcd"""
        return _continued(_native.repeat_image, source, bounds)

    @staticmethod
    def mirror_image(source: Any, bounds: _Bounds = None) -> Func:
        """abcd|dcba"""
        return _continued(_native.mirror_image, source, bounds)

    @staticmethod
    def mirror_interior(source: Any, bounds: _Bounds = None) -> Func:
        """abcd|cbab"""
        return _continued(_native.mirror_interior, source, bounds)

    @staticmethod
    def constant_exterior(source: Any, exterior: Value | Sequence[Value] = 0, bounds: _Bounds = None) -> Func:
        """abcd|0000"""
        func, region = _with_bounds(source, bounds)
        return Func(_native.constant_exterior(func, typed(exterior, func.types()), region))
