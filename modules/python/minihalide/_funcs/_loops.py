"""Vars, reduction domains, and the other names of loops."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NoReturn

from .. import _native
from .._errors import Error
from .._native import Expr
from ._arguments import as_readable, native_region
from ._values import Value


class _Coordinate(Expr):
    def __array__(self, *_: Any, **__: Any) -> NoReturn:
        raise Error("NumPy cannot index by a symbolic coordinate. Wrap the array, as in mh.Buffer(array)[y, x].")


class Var(_Coordinate):
    """An int32 coordinate, and the loop over it. Vars of one name are the same Var."""

    def __init__(self, name: str = "") -> None:
        self._name = name or _native.fresh_var_name()
        super().__init__(_native.variable(self._name))

    def name(self) -> str:
        """Its name, which is made up if none was given."""
        return self._name

    @staticmethod
    def outermost() -> Var:
        """The loop of one iteration that stands around all the other loops of a stage."""
        return Var(_native.OUTERMOST)


class RVar(_Coordinate):
    """One axis of an RDom, or a bare name for a loop that a directive makes out of such axes."""

    def __init__(self, name: str = "", _parts: Sequence[Expr] = ()) -> None:
        self._name, self._parts = name or _native.fresh_rvar_name(), _parts
        super().__init__(*_parts[:1])

    def name(self) -> str:
        """Its name."""
        return self._name

    def min(self) -> Expr:
        """Its first value."""
        return self._parts[1] if self._parts else self._refuse()

    def extent(self) -> Expr:
        """How many values it takes."""
        return self._parts[2] if self._parts else self._refuse()

    def _refuse(self) -> NoReturn:
        raise Error(f"the RVar '{self._name}' only names a loop, and has no value. Use an axis of an RDom.")

    def __repr__(self) -> str:
        return self._name


class RDom(_Coordinate):
    """A box of points that an update visits in order, the last axis fastest.

    `RDom([(min, extent), ...])` takes a pair for each axis, and `RDom(array)` covers an array, a Buffer or an
    ImageParam. `ry, rx = r` gives the axes; `r.x` is the last and `r.y` the one before. With one axis, `r` is that.
    """

    def __init__(self, *bounds: Any, name: str = "") -> None:
        if bounds and isinstance(bounds[-1], str):
            bounds, name = bounds[:-1], bounds[-1]
        region: Sequence[Any] = bounds
        if len(bounds) == 1 and not isinstance(bounds[0], Sequence):
            region = as_readable(bounds[0]).bounds()
        elif len(bounds) == 1 and all(isinstance(pair, Sequence) for pair in bounds[0]):
            region = bounds[0]
        elif not any(isinstance(bound, Sequence) for bound in bounds):
            region = [bounds[i : i + 2] for i in range(0, len(bounds), 2)]
        self._handle = _native.RDom(native_region(region), name)
        self._axes = [RVar(self._handle.name(d), self._handle.value_min_and_extent(d)) for d in range(len(region))][
            ::-1
        ]
        super().__init__(*(self._axes if len(region) == 1 else ()))

    def _refuse(self) -> NoReturn:
        raise Error(f"this RDom has {len(self)} axes, so it is not one value. Name the axis, as in r.x or r[0].")

    def __repr__(self) -> str:
        return f"RDom({[(axis.min(), axis.extent()) for axis in self]})"

    def dimensions(self) -> int:
        """How many axes it has."""
        return len(self._axes)

    def __len__(self) -> int:
        return len(self._axes)

    def __iter__(self) -> Iterator[RVar]:
        return iter(self._axes)

    def __getitem__(self, axis: int) -> RVar:
        if not -len(self) <= axis < len(self):
            raise Error(f"this RDom has {len(self)} axes, so it has no axis {axis}. They count from 0, or from -1.")
        return self._axes[axis]

    x = property(lambda self: self[-1], doc="The last axis, which runs fastest.")
    y = property(lambda self: self[-2], doc="The axis before x.")
    z = property(lambda self: self[-3], doc="The axis before y.")
    w = property(lambda self: self[-4], doc="The axis before z.")

    def where(self, condition: Value) -> None:
        """Skips the points where a bool is false. Calls add up, and come before any update uses the RDom."""
        self._handle.where(condition)


Loop = Var | RVar | RDom


def native_loops(loops: Sequence[object]) -> list[tuple[str, bool]]:
    """The name of each loop, and whether it is a reduction's."""
    named = []
    for loop in loops:
        if isinstance(loop, RDom) and len(loop) == 1:
            loop = loop.x
        if not isinstance(loop, Var | RVar):
            raise Error(f"a loop is named by a Var or by one axis of an RDom, but this is given {loop!r}.")
        named.append((loop.name(), isinstance(loop, RVar)))
    return named
