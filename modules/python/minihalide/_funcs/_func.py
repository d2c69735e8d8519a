"""Funcs: their definitions, and where they are computed."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partialmethod
from typing import Any, NamedTuple, NoReturn

from .. import _native
from .._errors import Error
from .._native import Expr, Type
from ._arguments import native_coordinates
from ._channels import Output
from ._loops import Loop, Var, native_loops
from ._pipeline import Realizable
from ._stage import LoopDirectives, Stage, TailStrategy, flattened
from ._values import Value, as_values, typed


class _Accumulation(NamedTuple):
    """What `f[x] += value` assigns while `f` has no definition."""

    symbol: str
    value: Any


class _UndefinedCall(Expr):
    """`f[x]` before `f` has a definition. It can only be the left side of +=, -=, *= or /=."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self._name = name

    def _refuse(self) -> NoReturn:
        raise Error(f"'{self._name}' is called before it is defined. Give it a definition first, as in f[x] = 0.")

    def _accumulate(self, symbol: str, value: Any) -> _Accumulation:
        return _Accumulation(symbol, value)

    __iadd__: Any = partialmethod(_accumulate, "+")
    __isub__: Any = partialmethod(_accumulate, "-")
    __imul__: Any = partialmethod(_accumulate, "*")
    __itruediv__: Any = partialmethod(_accumulate, "/")


class _TupleCall(tuple[Expr, ...]):
    """`f[x]` where `f` gives a tuple. Assigning to an element is an update of that alone."""

    assign: Callable[[list[Any]], None]

    def __setitem__(self, index: int, value: Any) -> None:
        values: list[Any] = list(self)
        values[index] = value
        self.assign(values)

    def _combined(self, combine: Callable[[Any, Any], Expr], other: Any) -> Any:
        values = as_values(other)
        if len(values) != len(self):
            raise Error(f"this Func gives {len(self)} values, but is updated with {len(values)}. Give one for each.")
        return tuple(map(combine, self, values))

    __iadd__: Any = partialmethod(_combined, operator.add)
    __isub__: Any = partialmethod(_combined, operator.sub)
    __imul__: Any = partialmethod(_combined, operator.mul)
    __itruediv__: Any = partialmethod(_combined, operator.truediv)


def handle_of(func: object) -> _native.Func:
    """The native form of what must be a Func."""
    if not isinstance(func, Func):
        raise Error(f"a Func is expected, but this is given {func!r}.")
    return func._handle


class Func(LoopDirectives, Realizable):
    """A function from integer coordinates to a value, or to a tuple of values. Its last axis is the innermost.

    The first `f[y, x] = value`, at distinct Vars, defines it everywhere. Each later assignment is an update.
    Loop directives apply to the first definition; `update()` gives the others.
    """

    # Indexing never ends, so iterating must not fall back on it.
    __iter__ = None

    def __init__(self, name: str | _native.Func = "") -> None:
        self._handle = name if isinstance(name, _native.Func) else _native.Func(name)
        self._stage = self._handle.pure()
        self._pipeline = _native.Pipeline.of(self._handle)
        self._outputs = [Output(self._handle)]

    def __getitem__(self, index: Any) -> Any:
        if not self.defined():
            return _UndefinedCall(self.name())
        values = self._handle.call(native_coordinates(index))
        if len(values) == 1:
            return values[0]
        call = _TupleCall(values)
        call.assign = lambda values: self.__setitem__(index, values)
        return call

    def __setitem__(self, index: Any, value: Value | Sequence[Value]) -> None:
        symbol, right = value if isinstance(value, _Accumulation) else ("=", value)
        self._handle.define(native_coordinates(index), typed(right, self.types() if self.defined() else []), symbol)

    def __repr__(self) -> str:
        return f"<Func {self.name()!r}>"

    def name(self) -> str:
        """Its name. One that is taken gets a suffix: "blur", then "blur$1"."""
        return self._handle.name()

    def defined(self) -> bool:
        """Whether it has a definition."""
        return self._handle.defined()

    def dimensions(self) -> int:
        """How many axes it has."""
        return self._handle.dimensions()

    def args(self) -> list[Var]:
        """The Vars of its first definition."""
        return [Var(name) for name in reversed(self._handle.variables())]

    def types(self) -> list[Type]:
        """The type of each value that it gives."""
        return self._handle.types()

    def type(self) -> Type:
        """The type of its only value."""
        if self.outputs() != 1:
            raise Error(f"'{self.name()}' gives {self.outputs()} values, so it has no single type. Use types().")
        return self.types()[0]

    def outputs(self) -> int:
        """How many values it gives at each point."""
        return len(self.types())

    def num_update_definitions(self) -> int:
        """How many updates it has."""
        return self._handle.update_count()

    def update(self, index: int = 0) -> Stage:
        """An update, counted from 0, for its loop directives."""
        return Stage(self._handle.update(index))

    def in_(self, *consumers: Func | Sequence[Func]) -> Func:
        """A Func that copies this one, and that all other Funcs, or only these, call in its place."""
        return Func(self._handle.wrap([handle_of(func) for func in flattened(consumers)]))

    def clone_in(self, *consumers: Func | Sequence[Func]) -> Func:
        """A Func that repeats this one's definitions and schedule, and that these Funcs call in its place."""
        return Func(self._handle.clone_in([handle_of(func) for func in flattened(consumers)]))

    def _place(self, name: str, axes: Sequence[Var] = (), *amounts: Value) -> Func:
        self._handle.direct(name, native_loops(axes), amounts, int(TailStrategy.Auto))
        return self

    def auto_schedule(self) -> Func:
        """Has it and each Func that it uses scheduled automatically, where they have no directives."""
        return self._place("auto_schedule")

    def compute_inline(self) -> Func:
        """Computes it wherever it is called and stores nothing, as at first."""
        return self._place("compute_inline")

    def compute_root(self) -> Func:
        """Computes all that is needed of it once, before its callers."""
        return self._place("compute_root")

    def compute_at(self, consumer: Func, loop: Loop) -> Func:
        """Computes what each iteration of a caller's loop needs, at the start of that iteration."""
        self._handle.compute_at(handle_of(consumer), native_loops([loop])[0])
        return self

    def store_root(self) -> Func:
        """Keeps its values outside all loops, so that later iterations reuse them."""
        return self._place("store_root")

    def store_at(self, consumer: Func, loop: Loop) -> Func:
        """Keeps its values at a loop further out than they are computed, so that later iterations reuse them."""
        self._handle.store_at(handle_of(consumer), native_loops([loop])[0])
        return self

    def hoist_storage_root(self) -> Func:
        """Advice to allocate its memory outside all loops."""
        return self._place("hoist_storage_root")

    def hoist_storage(self, consumer: Func, loop: Loop) -> Func:
        """Advice to allocate its memory at that loop."""
        self._handle.hoist_storage(handle_of(consumer), native_loops([loop])[0])
        return self

    def async_(self) -> Func:
        """Lets it be computed while its consumers run."""
        return self._place("async_")

    def reorder_storage(self, *axes: Var | Sequence[Var]) -> Func:
        """Lays these axes out in this order, the last innermost. The others keep their places."""
        return self._place("reorder_storage", flattened(axes)[::-1])

    def bound(self, axis: Var, min: Value, extent: Value) -> Func:
        """Fixes the region that is computed along an axis. A run that needs more fails."""
        return self._place("bound", [axis], min, extent)

    def bound_extent(self, axis: Var, extent: Value) -> Func:
        """Fixes the extent that is computed along an axis."""
        return self._place("bound_extent", [axis], extent)

    def bound_storage(self, axis: Var, extent: Value) -> Func:
        """Advice on the extent of its memory."""
        return self._place("bound_storage", [axis], extent)

    def align_bounds(self, axis: Var, modulus: Value, remainder: Value = 0) -> Func:
        """Advice to compute a region whose ends are aligned."""
        return self._place("align_bounds", [axis], modulus, remainder)

    def align_extent(self, axis: Var, modulus: Value) -> Func:
        """Advice to compute a region whose extent is a multiple of `modulus`."""
        return self._place("align_extent", [axis], modulus)

    def align_storage(self, axis: Var, alignment: Value) -> Func:
        """Advice to pad its memory."""
        return self._place("align_storage", [axis], alignment)

    def fold_storage(self, axis: Var, extent: Value) -> Func:
        """Advice to keep its values in a ring of that extent."""
        return self._place("fold_storage", [axis], extent)

    def set_estimate(self, axis: Var, min: Value, extent: Value) -> Func:
        """Advice on the region that will be asked for."""
        return self._place("set_estimate", [axis], min, extent)


class Pipeline(Realizable):
    """Several Funcs that are computed together."""

    def __init__(self, *outputs: Func | Sequence[Func]) -> None:
        self._funcs: list[Func] = flattened(outputs)
        self._pipeline = _native.Pipeline([handle_of(func) for func in self._funcs])
        self._outputs = [func._outputs[0] for func in self._funcs]

    def outputs(self) -> list[Func]:
        """The Funcs that it computes."""
        return list(self._funcs)

    def auto_schedule(self) -> Pipeline:
        """Has every Func without directives scheduled automatically, around those that have some."""
        self._pipeline.auto_schedule()
        return self
