"""The node of a loop that stores, and how its checks are kept from slowing it."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from .. import _native
from .._lowering import Lowering
from .._native import Expr, Image, control
from .replay import Replay, Translated
from .tape import Block

_REPLICATE = 1
_MOST_COUNTED_CHECKS = 8


class Procedure(Translated):
    """Its Images are the arrays that it stores to, a pixel for each result, and then the number of the failed check."""

    stored: list[int]
    has_checks: bool

    def images(self, lowering: Lowering) -> Sequence[Image]:
        replay = _CheckedReplay(self, lowering)
        results = [control.Local(self.program.terms[term][1]) for term in self.program.results]

        def run() -> None:
            replay.run(self.program.statements)
            for result, term in zip(results, self.program.results, strict=True):
                result.assign(replay.value(term))

        # In one block, all the statements are one stage.
        control.branch(Expr(True), run, tuple)
        values = [result.read() for result in results] + ([replay.failed()] if self.has_checks else [])
        return [replay.images[source] for source in self.stored] + [_one_pixel(value) for value in values]


def _one_pixel(value: Expr) -> Image:
    return _native.per_element(1, 1, 1, lambda *_: value)


def _flat(block: Block) -> Iterator[tuple[Any, ...]]:
    for statement in block:
        yield statement
        for inner in statement[-2:] if statement[0] in ("if", "while", "for") else ():
            yield from _flat(inner)


def _checks_in(block: Block) -> list[int]:
    return sorted(statement[2] for statement in _flat(block) if statement[0] == "check")


class _CheckedReplay(Replay):
    """A failed check is noted, and the loops run on: nothing that they store is kept."""

    def __init__(self, call: Procedure, lowering: Lowering) -> None:
        super().__init__(call, lowering, _REPLICATE)
        self._has_checks = call.has_checks
        self._first = control.Local("int32")
        self._in_threads = (_one_pixel(lowering.zero), lowering.zero, lowering.zero, lowering.zero)
        #: In an innermost loop, how often each check has failed, and whether it has in this iteration.
        self._counts: dict[int, control.Local] = {}
        self._hits: dict[int, control.Local] = {}

    def failed(self) -> Expr:
        """The number of the check that failed first, or zero."""
        return _native.select(self._first.read() != 0, self._first.read(), control.load(*self._in_threads))

    def _note(self, fails: Expr, number: int) -> None:
        first = self._first.read()
        self._first.assign(_native.select(fails & (first == 0), number, first))

    def _check(self, fails: int, number: int) -> None:
        if number in self._hits:
            self._hits[number].assign(self.value(fails))
        else:
            self._note(self.value(fails), number)

    def _goes_on(self, condition: Expr) -> Expr:
        # Made-up values might never end a loop.
        return condition & (self._first.read() == 0) if self._has_checks else condition

    def _for(self, counter: int, begin: int, end: int, is_parallel: bool, top: Block, body: Block) -> None:
        # A loop that carries nothing but sums is still vectorized.
        is_straight = not any(statement[0] in ("for", "while", "break") for statement in _flat(body))
        numbers = _checks_in(body) if is_straight else []
        self._counts = {number: control.Local("int32") for number in numbers if len(numbers) <= _MOST_COUNTED_CHECKS}
        super()._for(counter, begin, end, is_parallel, top, body)
        for number, count in self._counts.items():
            self._note(count.read() != 0, number)
        self._counts, self._hits = {}, {}

    def _iterate(self, block: Block, is_parallel: bool) -> None:
        if self._counts:
            self._hits = {number: control.Local("bool") for number in self._counts}
            self.run(block)
            for number, count in self._counts.items():
                count.assign(count.read() + _native.cast("int32", self._hits[number].read()))
        elif is_parallel and _checks_in(block):
            # One variable for all iterations would keep them in order.
            shared, self._first = self._first, control.Local("int32")
            self.run(block)
            own, self._first = self._first.read(), shared
            control.branch(own != 0, lambda: control.store(*self._in_threads, own), tuple)
        else:
            self.run(block)
