"""From a Tape to the C++ library's control flow."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from .. import _native
from .._graph import Call, Node
from .._layout import Layout
from .._lowering import Lowering
from .._native import Expr, Image, control
from .tape import KINDS, Block, Tape

_TYPES = {kind: np.dtype(kind) for kind in KINDS}
_OPERATORS = {
    name: getattr(operator, f"__{name}__")
    for name in ["add", "sub", "mul", "truediv", "floordiv", "mod", "lshift", "rshift"]
}
_OPERATORS |= {
    name: getattr(operator, f"__{name}__")
    for name in ["and", "or", "xor", "neg", "invert", "eq", "ne", "lt", "le", "gt", "ge"]
}
_CONVERSIONS: dict[str, Callable[[Any, Expr], Expr]]
_CONVERSIONS = {"cast": _native.cast, "exact": _native.cast, "saturate": _native.saturating_cast}
_CONVERSIONS |= {"reinterpret": _native.reinterpret, "nearest": control.saturate}
_CONVERSIONS |= {"abs": lambda type, value: _native.cast(type, abs(value))}


class Program(NamedTuple):
    """The terms and the statements that some results need."""

    terms: dict[int, tuple[Any, ...]]
    statements: Block
    results: tuple[int, ...]


def program_of(tape: Tape, results: Sequence[int]) -> Program:
    """Drops what no result, store or check depends on."""
    needed: set[int] = set()
    for result in results:
        tape.terms_under(result, needed)
    count, statements = -1, tape.root
    while count < len(needed):
        count, statements = len(needed), _pruned(tape, tape.root, needed)
    return Program({term: tape.terms[term] for term in sorted(needed)}, statements, tuple(results))


def _pruned(tape: Tape, block: Block, needed: set[int]) -> Block:
    kept: Block = []
    for statement in reversed(block):
        kind, *parts = statement
        if kind == "group":
            kept += reversed(_pruned(tape, parts[0], needed))
            continue
        if kind in ("if", "while", "for"):
            parts[-2:] = [_pruned(tape, inner, needed) for inner in reversed(parts[-2:])][::-1]
            uses = parts[:3] if kind == "for" else parts[:1]
            is_needed = any(parts[-2:])
        elif kind in ("load", "store"):
            uses, is_needed = [parts[0], *parts[2]], kind == "store" or parts[0] in needed
        elif kind == "check":
            uses, is_needed = parts[:1], True
        else:
            uses, is_needed = parts, kind == "break" or parts[0] in needed
        if is_needed:
            kept.append((kind, *parts))
            for term in uses:
                tape.terms_under(term, needed)
    return kept[::-1]


class Translated(Call):
    """A Program. Its operands are its arrays, then its scalars, then whatever a subclass adds."""

    def __init__(
        self, label: str, program: Program, operands: Sequence[Node], layouts: Sequence[Layout], key: Any
    ) -> None:
        super().__init__(label, operands, (repr(program), *layouts, key))
        self.program = program
        self.layouts = layouts


class Replay:
    """Traces a Translated once."""

    def __init__(self, call: Translated, lowering: Lowering, border: int, fill: Sequence[float] = (0,)) -> None:
        self.call = call
        self.lowering = lowering
        #: An Expr for each term, and a Local for each variable.
        self.values: dict[int, Any] = {}
        self.images: list[Image] = []
        for node, layout in zip(call.operands, call.layouts, strict=False):
            values = [*fill, *[0] * layout.channels][: layout.channels] if fill[1:] else fill
            constants = [_native.constant(np.float64, value) for value in values]
            self.images.append(control.with_border(lowering.image(node, layout), border, constants))

    def value(self, term: int) -> Expr:
        """A term's Expr."""
        values, terms, pending = self.values, self.call.program.terms, [term]
        while pending:
            if pending[-1] in values:
                pending.pop()
                continue
            operation, type, *arguments = terms[pending[-1]]
            missing = [] if operation in ("constant", "scalar") else [each for each in arguments if each not in values]
            if missing:
                pending += missing
            else:
                values[pending.pop()] = self._made(operation, _TYPES[type], arguments)
        return values[term]  # type: ignore[no-any-return]

    def _made(self, operation: str, type: np.dtype[Any], arguments: list[Any]) -> Any:
        if operation == "constant":
            return _native.constant(type, float.fromhex(arguments[0]) if type.kind == "f" else arguments[0])
        if operation == "scalar":
            return self.lowering.value(self.call.operands[len(self.images) + arguments[0]])
        operands = [self.values[each] for each in arguments]
        if operation in _CONVERSIONS:
            return _CONVERSIONS[operation](type, *operands)
        return (_OPERATORS.get(operation) or getattr(_native, operation))(*operands)

    def run(self, block: Block) -> None:
        for kind, *parts in block:
            getattr(self, "_" + kind)(*parts)

    def _declare(self, variable: int) -> None:
        self.values[variable] = control.Local(_TYPES[self.call.program.terms[variable][1]])

    def _assign(self, variable: int, term: int) -> None:
        self.values[variable].assign(self.value(term))

    def _read(self, term: int, variable: int) -> None:
        self.values[term] = self.values[variable].read()

    def _place(self, source: int, coordinates: tuple[int, ...]) -> tuple[Image, Expr, Expr, Expr]:
        node, layout, zero = self.call.operands[source], self.call.layouts[source], self.lowering.zero
        index = [self.value(term) for term in coordinates]
        row = index[layout.row_axes[0]] if layout.row_axes else zero
        for axis in layout.row_axes[1:]:
            row = row * self.lowering.extent(node, axis) + index[axis]
        x, channel = (zero if axis is None else index[axis] for axis in (layout.x_axis, layout.channel_axis))
        return self.images[source], x, row, channel

    def _load(self, term: int, source: int, coordinates: tuple[int, ...]) -> None:
        self.values[term] = control.load(*self._place(source, coordinates))

    def _store(self, term: int, source: int, coordinates: tuple[int, ...]) -> None:
        control.store(*self._place(source, coordinates), self.value(term))

    def _if(self, condition: int, if_true: Block, if_false: Block) -> None:
        control.branch(self.value(condition), partial(self.run, if_true), partial(self.run, if_false))

    def _while(self, condition: int, top: Block, body: Block) -> None:
        def test() -> Expr:
            self.run(top)
            return self._goes_on(self.value(condition))

        control.repeat(test, partial(self.run, body))

    def _goes_on(self, condition: Expr) -> Expr:
        return condition

    def _iterate(self, block: Block, is_parallel: bool) -> None:
        self.run(block)

    def _for(self, counter: int, begin: int, end: int, is_parallel: bool, top: Block, body: Block) -> None:
        def iteration(value: Expr) -> None:
            self.values[counter] = value
            self._iterate(top + body, is_parallel)

        control.count(self.value(begin), self.value(end), is_parallel, iteration)

    def _break(self) -> None:
        control.leave()
