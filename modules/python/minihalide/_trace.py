"""One traced call: what is pending, what it depends on, and where its graph breaks."""

from __future__ import annotations

import threading
import weakref
from collections.abc import Callable, Mapping, Sequence
from types import FrameType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._errors import Line, StrictError, Unsupported, user_line
from ._graph import Data, Node
from ._guards import Guards
from ._handlers import may_be_caught
from ._number import Numbers
from ._parts import Part, Parts
from ._storage import Origin, Storage

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._adapt import Adapter
    from ._memo import Memo

# Past these, the function is one that works element by element or step by step, which the real libraries do sooner.
_MOST_PARTS = 256
_MOST_PENDING = 3000


class Break(NamedTuple):
    """Something that ran in Python, between compiled parts."""

    where: Line | None
    reason: str


class Check(NamedTuple):
    #: One element, which is not zero if the function must raise.
    failed: Node
    #: It is given that element.
    error: Callable[[Any], Exception]
    #: If `failed` tells whether any element of an array is set, that array. Dask reduces it chunk by chunk.
    elements: Node | None = None


class _Current(threading.local):
    trace: Trace | None = None


_current = _Current()


def current_trace() -> Trace | None:
    return _current.trace


def give_up(reason: str) -> Exception:
    """What to raise to have the whole function run undecorated."""
    return _current.trace.fail(Unsupported(reason)) if _current.trace else Unsupported(reason)


def set_current_trace(trace: Trace | None) -> Trace | None:
    """Gives the one before."""
    outer, _current.trace = _current.trace, trace
    return outer


class Trace:
    adapter: Adapter
    #: If it is set, a constant of more elements is not made in memory.
    most_known: int | None = None
    memo: Memo | None = None
    #: While the function runs, the frame that called it.
    caller: FrameType | None = None
    #: The networks that have joined its graph.
    fused_nets: tuple[object, ...] = ()
    #: Whether the function uses `is True` or `is False`, so that Python's bools must not stay lazy.
    needs_real_bools = False
    #: See `fail`.
    failure: Exception | None = None
    #: For the memo: how often more has happened than making nodes, and the most bytes of an array that were read.
    step_count = largest_looked_at = 0

    def __init__(self, parts: Parts, target: str | None, is_strict: bool, argument_count: int) -> None:
        self.parts = parts
        self.target = target
        self.is_strict = is_strict
        self.guards = Guards()
        self.numbers = Numbers(argument_count)
        #: The numbers that are worth compiling in.
        self.literals: set[Any] = {0, 1, -1}
        self.checks: list[Check] = []
        #: Whether a plan can stand for this call, so that the next one runs no Python.
        self.is_repeatable = True
        #: Whether something has happened that running the function again would do twice.
        self.has_effects = False
        #: If it is a list, it is given each Part that runs and each Break.
        self.events: list[Part | Break] | None = None
        #: How often it has read or written a small piece of an array, as a Python loop does.
        self.piece_count = 0
        #: Storages whose writes are due even if the function drops them.
        self.unwritten: set[Storage] = set()
        self._storages: dict[int, weakref.ref[Storage]] = {}
        self._part_count = 0
        self._operation_count = 0

    @property
    def is_current(self) -> bool:
        return _current.trace is self

    def data(self, memory: NDArray[Any], argument: int | None) -> Data:
        if self.memo:
            return self.memo.data(memory, argument)
        self.step_count += 1
        return Data(memory, argument)

    def look_at(self, storage: Storage) -> None:
        assert storage.memory is not None
        self.largest_looked_at = max(self.largest_looked_at, storage.memory.nbytes)

    def add_storage(self, storage: Storage) -> None:
        storages, key = self._storages, id(storage)
        storages[key] = weakref.ref(storage, lambda _: storages.pop(key, None))

    def forget(self, storage: Storage) -> None:
        del self._storages[id(storage)]

    def storages(self) -> list[Storage]:
        """Those that the function can still reach, oldest first."""
        return [storage for reference in list(self._storages.values()) if (storage := reference())]

    def sharing(self, memory: NDArray[Any]) -> list[Storage]:
        """The storages that may overlap some memory."""
        return [
            each for each in self.storages() if each.memory is not None and np.may_share_memory(each.memory, memory)
        ]

    def check(self, failed: Node, error: Callable[[], Exception], elements: Node | None = None) -> None:
        """Makes the call raise, before it writes to an argument, if a node of one element turns out not to be zero."""
        if self.caller and may_be_caught(self.caller):
            raise Unsupported("it may raise an exception that the function catches")
        self.checks.append(Check(failed, lambda _: error(), elements))

    def check_by_value(self, failed: Node, error: Callable[[Any], Exception]) -> None:
        """The same, where the element tells what to raise, and no real function can stand in."""
        is_due = self.caller and may_be_caught(self.caller)
        if is_due:
            self.note_break("a loop may raise an exception that the function catches")
        self.checks.append(Check(failed, error))
        if is_due:
            self.flush(timely_checks=1)

    def fail(self, error: Exception) -> Exception:
        """Gives back an exception that the undecorated function would not see here. No handler of its can end it."""
        self.failure = self.failure or error
        return error

    def can_grow(self) -> bool:
        """Whether one more operation should join the graph."""
        self._operation_count += 1
        return self._part_count < _MOST_PARTS and self._operation_count < _MOST_PENDING

    def delegate(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """The result of a library call that this kind of trace makes in its own way, or else None."""
        return None

    def note_effect(self) -> None:
        self.step_count += 1
        self.is_repeatable = False
        self.has_effects = True

    def note_break(self, reason: str) -> None:
        if self.is_strict:
            advice = "so this kernel cannot be one fused pass. Rewrite it, or drop strict=True."
            raise self.fail(StrictError(f"{reason}, {advice}"))
        self.step_count += 1
        self.is_repeatable = False
        if self.events is not None:
            self.events.append(Break(user_line(), reason))

    def expose(self, storages: Sequence[Storage], reason: str) -> bool:
        """Makes the memory of these fit for real code to read and change. Tells whether all of it was known."""
        if all(storage.is_known for storage in storages):
            for storage in storages:
                self._expose_known(storage)
            return True
        if not self.is_strict:
            self.flush()
        self.note_break(reason)
        self.has_effects |= any(storage.is_external for storage in storages)
        for storage in storages:
            storage.data = None
            if storage.origin is Origin.CONSTANT:
                storage.origin = Origin.COMPUTED
        return False

    def _expose_known(self, storage: Storage) -> None:
        assert storage.memory is not None
        self.look_at(storage)
        # What is pending must go on seeing the present contents.
        for other in self.sharing(storage.memory):
            if other.origin is Origin.CAPTURED:
                assert other.memory is not None
                self.guards.contents(other.memory)
            if isinstance(other.data, Data):
                other.data.array = other.data.array.copy()
            other.data = None

    def part(self, outputs: Sequence[Node]) -> Part:
        memo, key = self.memo, tuple(outputs)
        part = memo.parts.get(key) if memo else None
        if not part:
            part = self.parts.get(key, self.literals, self.target)
            if memo and memo.knows(key):
                memo.parts[key] = part
        if self.events is not None:
            self.events.append(part)
        return part

    def flush(self, timely_checks: int = 0) -> None:
        """Computes all that is pending. So many of the last checks belong to the present line."""
        storages = [storage for storage in self.storages() if storage.pending]
        checks, self.checks = self.checks, []
        self.unwritten.clear()
        if not storages and not checks:
            return
        self._part_count += 1
        self._operation_count = 0
        part = self.part([storage.read() for storage in storages] + [check.failed for check in checks])
        results = part.run([None if checks else storage.memory for storage in storages] + [None] * len(checks))
        for check, failed in zip(checks, results[len(storages) :], strict=True):
            if failed.any():
                error = check.error(failed.item())
                raise error if check in checks[len(checks) - timely_checks :] else self.fail(error)
        for storage, result in zip(storages, results, strict=False):
            self.has_effects |= storage.is_external
            if storage.memory is not None and storage.memory is not result:
                storage.memory[...] = result
            storage.settle(result if storage.memory is None else storage.memory)
