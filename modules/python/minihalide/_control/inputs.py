"""What translated code takes from the traced call around it: arrays, numbers and objects."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._graph import Data, Node, Scalar
from .._number import Number as Argument
from .._storage import Kind, Lazy
from .arrays import Arrays
from .tape import LIMITS, UNBOUNDED, Number, fits, kind_of


class Restart(Exception):
    """More is known of an argument now, so the translation must start again."""


class Inputs(Arrays):
    """Turns them into symbolic values, and into the operands of a node."""

    def outside(self, value: Any) -> Any:
        kind = type(value)  # isinstance would see through a Proxy
        if issubclass(kind, Lazy):
            whole = self.view_of(value, (id(value.storage), *map(id, value.views)))
            if value.kind is Kind.PYTHON_SCALAR:
                return self.to_kind(whole, {"b": "bool", "f": "float"}.get(value.dtype.kind, "int"))
            return whole
        if kind is Argument:
            return self.passed(id(value), value)
        return self.view_of(value) if kind is np.ndarray else value

    def passed(self, key: Any, value: Any) -> Number:
        """A number that is passed at run time. Its bounds are exact unless a plan may be given another."""
        present = value.value if isinstance(value, Argument) else value
        kind = kind_of(present.dtype) if isinstance(present, np.generic) else type(present).__name__
        bounds = (int(present), int(present)) if kind in LIMITS else UNBOUNDED
        if isinstance(value, Argument) and not value.is_pinned and kind in LIMITS:
            bounds = LIMITS[kind if kind != "int" else "int32" if fits(bounds, "int32") else "int64"]
        return self.scalar(key, value, kind, bounds)

    def pin(self, number: Number) -> None:
        arguments = [value for _, value, _ in self.scalars.values()]
        if not any(isinstance(each, Argument) and not each.is_pinned for each in arguments):
            return
        found = False
        for term in self.terms_under(number.term):
            operation, type, *rest = self.terms[term]
            if operation == "scalar" and type in LIMITS and isinstance(argument := arguments[rest[0]], Argument):
                found |= not argument.is_pinned
                argument.pin()
        if found:
            raise Restart

    def operands(self) -> tuple[list[Node], list[Node]]:
        """The node of each source, and that of each scalar."""
        arrays = [
            each.array.node if isinstance(each.array, Lazy) else Data(each.array) for each in self.sources.values()
        ]
        return arrays, [Scalar(value, type, isinstance(key, tuple)) for key, (_, value, type) in self.scalars.items()]
