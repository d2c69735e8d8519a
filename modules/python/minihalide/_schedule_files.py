"""Schedules as YAML files, for Funcs and kernels, and finding a kernel's fastest by timing."""

from __future__ import annotations

import copy
import functools
import operator
import os
from collections.abc import Callable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, NamedTuple

from . import _native
from ._errors import Error
from ._funcs._pipeline import Realizable
from ._kernel import Kernel
from .dnn import Net

if TYPE_CHECKING:
    from ._parts import Part


class ScheduleFile:
    """A schedule in OpenCV's YAML format, read and checked. Its lists of loops start with the innermost."""

    def __init__(self, handle: _native.ScheduleFile) -> None:
        self._handle = handle

    @staticmethod
    def load(path: str | os.PathLike[str]) -> ScheduleFile:
        """Reads a file. One that is missing, empty or malformed is an Error."""
        return ScheduleFile(_native.ScheduleFile.load(os.fspath(path)))

    @staticmethod
    def parse(text: str, name: str = "schedule") -> ScheduleFile:
        """Reads the text of a file, which errors call `name`."""
        return ScheduleFile(_native.ScheduleFile.parse(text, name))

    @staticmethod
    def of(source: Realizable | Kernel | Net, /, *args: Any, **kwargs: Any) -> ScheduleFile:
        """The schedule of a Func or a Pipeline, or of a kernel or a network for these arguments, as it is compiled."""
        if isinstance(source, Net):
            return ScheduleFile(source._handle.schedule(source._arguments(args, kwargs)))
        if not isinstance(source, Kernel):
            return ScheduleFile(_native.ScheduleFile.of_pipeline(_pipeline_of(source)))
        parts = _fused_parts(source, args, kwargs)
        return _only([ScheduleFile(_native.ScheduleFile.of_kernel(part.kernel, part.arguments())) for part in parts])

    def apply(self, target: Realizable | Kernel | Net) -> None:
        """Replaces the schedule of each function that has an entry. An entry that matches none is an Error.

        A kernel has functions only once it is called, so it is the call that reports a file that does not fit.
        So it is for a network, whose layers each follow `apply_to_layer`.
        """
        if isinstance(target, Net):
            target._handle, target._schedule = target._handle.scheduled(self._handle), self
        elif isinstance(target, Kernel):
            from ._parts import Parts

            target._shared_parts[:] = [Parts(lambda part, *_: self._handle.scheduled(part))]
            _forget_plans(target)
        else:
            self._handle.apply(_pipeline_of(target))

    def apply_to_layer(self, layer: Realizable) -> bool:
        """As `apply`, but entries that match nothing are ignored. False, with no change, if no output has one."""
        return self._handle.apply_to_layer(_pipeline_of(layer))

    def entries(self) -> list[str]:
        """The names of its entries, in order."""
        return self._handle.entries()

    def text(self) -> str:
        """Its text."""
        return self._handle.text()

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes its text to a file."""
        self._handle.save(os.fspath(path))

    def __reduce__(self) -> tuple[Any, ...]:
        return ScheduleFile.parse, (self.text(),)


class Tuning(NamedTuple):
    """What tuning has found. Times are of one call, and count only the fused parts."""

    #: The best schedule of each fused part.
    schedules: list[ScheduleFile]
    automatic_seconds: float
    best_seconds: float
    elapsed_seconds: float
    #: How many other schedules were tried.
    candidates: int
    #: The changes that won, in words, each with its speed-up.
    moves: list[tuple[str, float]]
    #: Why the compiler refused some candidates.
    refusals: list[str]
    #: The candidates that gave another result or an InternalError. Each is a bug in minihalide.
    faults: list[str]

    @property
    def schedule(self) -> ScheduleFile:
        """The best schedule of a kernel that is one fused part."""
        return _only(self.schedules)


Progress = Callable[[Tuning], object]


def tune(
    kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any], seconds: float, progress: Progress | None
) -> Tuning:
    """See Kernel.tune."""
    from ._parts import Parts

    reports: list[Tuning] = []

    def report(fields: tuple[Any, ...]) -> Tuning:
        return Tuning([ScheduleFile(fields[0])], *fields[1:])

    def goes_on(fields: tuple[Any, ...]) -> bool:
        return progress is None or progress(report(fields)) is not False

    def search(part: _native.Kernel, values: tuple[Any, ...], lowering: Any) -> _native.Kernel:
        timed = part.on(kernel._target) if kernel._target else part
        reports.append(report(_native.tune(timed, values, lowering, seconds, goes_on)))
        return reports[-1].schedule._handle.scheduled(part) if reports[-1].moves else part

    trial = copy.copy(kernel)
    trial._shared_parts = [Parts(search)]
    _fused_parts(trial, args, kwargs)
    kernel._parts.adopt(trial._parts)
    _forget_plans(kernel)
    return Tuning(*(functools.reduce(operator.add, column) for column in zip(*reports, strict=True)))


def _fused_parts(kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Part]:
    from ._arguments import Arguments
    from ._parts import Part
    from ._traced_call import TracedCall, Untraceable

    with TracedCall(kernel, Arguments(args, kwargs)) as call, suppress(Untraceable):
        events = call.trace.events = []
        call.run_function()
    parts = [event for event in events if isinstance(event, Part)]
    if not parts:
        raise Error("nothing in this call is compiled, so it has no schedule. The kernel's explain() says why.")
    return parts


def _forget_plans(kernel: Kernel) -> None:
    kernel._plans, kernel._memo = [], None
    for other in list(kernel._by_target.values()):
        _forget_plans(other)


def _only(files: list[ScheduleFile]) -> ScheduleFile:
    if len(files) != 1:
        raise Error(f"a schedule file is for one fused part, but this call has {len(files)}. Make a kernel of each.")
    return files[0]


def _pipeline_of(source: object) -> _native.Pipeline:
    if not isinstance(source, Realizable):
        raise Error(f"a Func, a Pipeline, a kernel or a Net is expected, but this is given {source!r}.")
    return source._pipeline
