"""What a variable holds where several paths meet."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .complexes import Complex, as_complex, is_complex
from .promotion import pixel_choice
from .tape import EMPTY, KINDS, LIMITS, Block, Bounds, Number, Relation, Tape, describe, fits, hull, is_number, type_for


class Vector(tuple[Any, ...]):
    """A small array, such as a pixel's channels: arithmetic applies to each element."""

    description = "a small array"


_ROWS = (tuple, Vector, Complex)


@dataclass(eq=False)
class LocalList:
    """A list or a small array that the code made. Its elements are a tuple in the slot that it names."""

    #: An array's kind, and None for a list.
    kind: str | None = None
    is_frozen: bool = False
    description = "a list"


@dataclass
class Conflict:
    """Stands for values that no one variable can hold. It is an error only if it is read."""

    description: str


@dataclass(slots=True, eq=False)
class Joined(Number):
    """A number that differs between paths. `term` and `tag` name variables, once those are declared."""


@dataclass
class Edge:
    """One path into a meeting place, and where its assignments go."""

    slots: dict[Any, Any]
    known: dict[int, Bounds]
    block: Block = field(default_factory=list)


def is_same(a: Any, b: Any) -> bool:
    """Whether two values are one, whatever happens at run time."""
    if a is b or type(a) is not type(b):
        return a is b
    if isinstance(a, Joined):
        return (a.type, a.kinds) == (b.type, b.kinds)
    if isinstance(a, Number):
        return (a.term, a.kinds, a.tag) == (b.term, b.kinds, b.tag)
    if isinstance(a, tuple):
        return len(a) == len(b) and all(map(is_same, a, b))
    return isinstance(a, Conflict) or (isinstance(a, (int, float, str, np.generic)) and repr(a) == repr(b))


def map_joined(template: Any, function: Callable[..., Any], *others: Any) -> Any:
    """Replaces each Joined in a template by `function` of it and of the same part of the others."""
    if isinstance(template, Joined):
        return function(template, *others)
    if type(template) not in _ROWS:
        return template
    return type(template)(map_joined(part, function, *(o[i] for o in others)) for i, part in enumerate(template))


def parts_of(template: Any, value: Any, edge: Edge) -> Iterator[tuple[Joined, Any]]:
    """Each Joined of a template, with what it gets from one path."""
    if isinstance(template, Joined):
        yield template, value
    elif type(template) in _ROWS:
        value = as_complex(value) if type(template) is Complex else value
        # One number stands for all channels.
        row = (
            edge.slots[value]
            if isinstance(value, LocalList)
            else [value] * len(template)
            if is_number(value)
            else value
        )
        for part, own in zip(template, row, strict=True):
            yield from parts_of(part, own, edge)


class Joins(Tape):
    """Finds the type that values from several paths have in common."""

    #: Whether numbers follow NumPy's rules and mistakes raise, as in a kernel, and not the rules of pixels.
    follows_numpy = False

    def template(self, values: list[Any], edges: list[Edge], before: Any = None) -> Any:
        """What the values have in common, with a Joined for each number that is not simply `before`."""
        first = values[0]
        is_shared = all(is_same(first, other) for other in values[1:])
        if is_shared and (first is before or not isinstance(first, (Number, tuple))):
            return first
        if all(map(is_number, values)):
            return self.joined([self.lift(value, edge.known) for value, edge in zip(values, edges, strict=True)])
        rows = [self._row(value, edge) for value, edge in zip(values, edges, strict=True)]
        rows = [*map(as_complex, rows)] if any(map(is_complex, rows)) else rows
        if not self.follows_numpy and (lengths := [len(row) for row in rows if isinstance(row, tuple)]):
            rows = [Vector([row] * lengths[0]) if is_number(row) else row for row in rows]
        if any(not isinstance(row, tuple) or len(row) != len(rows[0]) for row in rows):
            names = sorted({f"{len(row)} values" if isinstance(row, tuple) else describe(row) for row in rows})
            return Conflict(" or ".join(names) + ", depending on the path taken")
        if not isinstance(before, tuple) or len(before) != len(rows[0]):
            before = [None] * len(rows[0])
        parts = [self.template(list(column), edges, old) for *column, old in zip(*rows, before, strict=True)]
        return next((type(row) for row in rows if type(row) in (Vector, Complex)), tuple)(parts)

    @staticmethod
    def _row(value: Any, edge: Edge) -> Any:
        if not isinstance(value, LocalList) or value not in edge.slots:
            return value
        # The copy would not see a later change.
        value.is_frozen = True
        return edge.slots[value]

    def joined(self, numbers: list[Number]) -> Joined:
        """The kinds, the type and the bounds that hold each of these."""
        kinds = {kind for number in numbers for kind in number.kinds}
        bounds = hull(*(number.bounds for number in numbers))
        if not self.follows_numpy:
            kinds = {pixel_choice(numbers, [self._value(number) for number in numbers])}
        elif len(kinds) > 1:
            kinds -= {"bool", "int"} if "float" in kinds else {"bool"} if kinds & {"int", "bool_"} else set()
        if len(kinds) == 1:
            type = type_for(next(iter(kinds)), bounds)
        elif kinds <= LIMITS.keys():
            type = "uint64" if "uint64" in kinds else type_for("int", bounds)
        else:
            type = "float32" if all(map(self._is_single, numbers)) else "float64"
        relations: dict[int, Relation] = {}
        for base in {base for number in numbers for base in number.relations} if type in LIMITS else ():
            each = [number.relations.get(base, (*EMPTY, *number.bounds)) for number in numbers]
            relations[base] = (*hull(*(r[:2] for r in each)), *hull(*(r[2:] for r in each)))
        return Joined(-1, type, tuple(sorted(kinds)), bounds if kinds & LIMITS.keys() else EMPTY, -1, relations)

    def _value(self, number: Number) -> Any:
        return None if isinstance(number, Joined) else self.constant_of(number.term)

    def _is_single(self, number: Number) -> bool:
        value = self._value(number)
        if value is not None:
            return bool(abs(value) < 1e38 and float(np.float32(value)) == value)
        return number.type == "float32" or (not number.is_float and fits(number.bounds, "int16"))

    def terms_for(self, joined: Joined, number: Number) -> tuple[int, int]:
        """The value and the tag that a Joined gets from one path."""
        tag = number.tag
        if len(joined.kinds) == 1:
            tag = -1
        elif tag < 0:
            # A Python number may have been merged into a wider kind.
            kind = next(k for k in (number.kind, "float", "int", "bool_") if k in joined.kinds)
            tag = self.constant(KINDS.index(kind), "int32")
        return self.convert(number, joined.type), tag

    def picked(self, joined: Joined, condition: int, a: Number, b: Number) -> Number:
        """`a` where the condition holds, else `b`."""
        (first, first_tag), (second, second_tag) = self.terms_for(joined, a), self.terms_for(joined, b)
        term, tag = self.select(condition, first, second), self.select(condition, first_tag, second_tag)
        return Number(term, joined.type, joined.kinds, joined.bounds, tag, joined.relations)

    def declared(self, template: Any, block: Block) -> Any:
        """The template with a variable for each Joined."""

        def declare(joined: Joined) -> Joined:
            tag = self.variable("int32", block) if len(joined.kinds) > 1 else -1
            return replace(joined, term=self.variable(joined.type, block), tag=tag)

        return map_joined(template, declare)

    def variable(self, type: str, block: Block) -> int:
        """A new variable, which starts at zero."""
        variable = self.fresh(type)
        block.append(("declare", variable))
        return variable

    def read(self, variable: int) -> int:
        """What a variable holds now."""
        term = self.fresh(self.terms[variable][1])
        self.block.append(("read", term, variable))
        return term

    def current(self, joined: Joined) -> Number:
        """What a declared Joined holds now."""
        tag = self.read(joined.tag) if joined.tag >= 0 else -1
        return Number(self.read(joined.term), joined.type, joined.kinds, joined.bounds, tag, joined.relations)

    def assign(self, templates: dict[Any, Any], edge: Edge) -> None:
        """Gives the variables of declared templates their values on one path."""
        for slot, template in templates.items():
            for joined, value in parts_of(template, edge.slots[slot], edge) if slot in edge.slots else ():
                term, tag = self.terms_for(joined, self.lift(value, edge.known))
                edge.block.append(("assign", joined.term, term))
                if tag >= 0:
                    edge.block.append(("assign", joined.tag, tag))

    def changes(self, before: dict[Any, Any], edges: list[Edge]) -> dict[Any, Any]:
        """A template for each slot that some path has changed."""
        templates = {}
        for slot in dict.fromkeys(s for edge in edges for s, v in edge.slots.items() if before.get(s, edge) is not v):
            holders = [edge for edge in edges if slot in edge.slots]
            templates[slot] = self.template([edge.slots[slot] for edge in holders], holders, before.get(slot))
        return templates
