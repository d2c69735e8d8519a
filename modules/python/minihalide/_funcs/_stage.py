"""The directives that shape the loops of one definition. Lists of loops are in NumPy's order: the last is innermost."""

from __future__ import annotations

import enum
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, TypeVar

from .. import _native
from .._errors import Error
from ._arguments import Readable
from ._loops import Loop, RDom, RVar, Var, native_loops
from ._values import Value

if TYPE_CHECKING:
    from ._func import Func

_Self = TypeVar("_Self", bound="LoopDirectives")


class TailStrategy(enum.IntEnum):
    """How Halide ends a split whose factor does not divide the extent. Here the last piece is always shorter."""

    RoundUp = 0
    GuardWithIf = 1
    Predicate = 2
    PredicateLoads = 3
    PredicateStores = 4
    ShiftInwards = 5
    ShiftInwardsAndBlend = 6
    RoundUpAndBlend = 7
    Auto = 8


_AUTO = TailStrategy.Auto


def flattened(arguments: Sequence[Any]) -> list[Any]:
    """The arguments, with each list among them spelled out."""
    return [item for argument in arguments for item in (argument if type(argument) in (list, tuple) else [argument])]


class LoopDirectives:
    """The directives of a Func and of a Stage. Each returns its object, and none changes a result."""

    _stage: _native.Stage

    def _direct(
        self: _Self, name: str, loops: Sequence[Loop] = (), amounts: Sequence[Value] = (), tail: TailStrategy = _AUTO
    ) -> _Self:
        if not isinstance(tail, TailStrategy):
            raise Error(f"the last argument of {name} is a TailStrategy, but it is given {tail!r}.")
        self._stage.direct(name, native_loops(loops), amounts, int(tail))
        return self

    def _mark(self: _Self, name: str, loop: Loop, factor: Value | None, tail: TailStrategy) -> _Self:
        return self._direct(name, [loop], [] if factor is None else [factor], tail)

    def _tile(self: _Self, name: str, arguments: Sequence[Any], tail: TailStrategy, most: int) -> _Self:
        words = flattened(arguments)
        if words and isinstance(words[-1], TailStrategy):
            tail = words.pop()
        count = sum(not isinstance(word, Var | RVar | RDom) for word in words)
        if not 1 <= count <= most or len(words) not in (3 * count, 4 * count):
            raise Error(
                f"{name} takes up to {most} loops, then their outer and inner loops or only the inner ones, "
                f"and then a size for each, as in {name}(y, x, yi, xi, 8, 32)."
            )
        groups = [words[i : i + count][::-1] for i in range(0, len(words), count)]
        return self._direct(name, groups[0] + groups[-3] + groups[-2], groups[-1], tail)

    def _grid(self: _Self, name: str, loops: Sequence[Loop]) -> _Self:
        if not 1 <= len(loops) <= 3:
            raise Error(f"{name} takes one to three loops, but is given {len(loops)}.")
        return self._direct(name, loops[::-1])

    def split(self: _Self, old: Loop, outer: Loop, inner: Loop, factor: Value, tail: TailStrategy = _AUTO) -> _Self:
        """Replaces a loop by outer * factor + inner. The last piece is simply shorter, so any extent is fine."""
        return self._direct("split", [old, outer, inner], [factor], tail)

    def fuse(self: _Self, outer: Loop, inner: Loop, fused: Loop) -> _Self:
        """Replaces two loops by one over all their pairs."""
        return self._direct("fuse", [inner, outer, fused])

    def rename(self: _Self, old: Loop, new: Loop) -> _Self:
        """Gives a loop another name."""
        return self._direct("rename", [old, new])

    def reorder(self: _Self, *loops: Loop | Sequence[Loop]) -> _Self:
        """Puts these loops in this order, the last innermost. The others keep their places."""
        return self._direct("reorder", flattened(loops)[::-1])

    def tile(self: _Self, *loops_and_sizes: Any, tail: TailStrategy = _AUTO) -> _Self:
        """tile(y, x, yo, xo, yi, xi, height, width): splits the loops, and puts the inner ones inside the outer ones.

        Without `yo` and `xo`, the outer loops keep the old names.
        """
        return self._tile("tile", loops_and_sizes, tail, 16)

    def serial(self: _Self, loop: Loop) -> _Self:
        """Runs a loop in order on one thread, as all do at first."""
        return self._direct("serial", [loop])

    def parallel(self: _Self, loop: Loop, task_size: Value | None = None, tail: TailStrategy = _AUTO) -> _Self:
        """Shares a loop among threads, whole or in tasks of a size; the loop over the tasks keeps the name."""
        return self._mark("parallel", loop, task_size, tail)

    def vectorize(self: _Self, loop: Loop, factor: Value | None = None, tail: TailStrategy = _AUTO) -> _Self:
        """Runs a loop in vector lanes, whole or so many at a time; the loop over the vectors keeps the name."""
        return self._mark("vectorize", loop, factor, tail)

    def unroll(self: _Self, loop: Loop, factor: Value | None = None, tail: TailStrategy = _AUTO) -> _Self:
        """Writes out a loop's iterations, all or so many at a time; the loop over the groups keeps the name."""
        return self._mark("unroll", loop, factor, tail)

    def atomic(self: _Self, override_associativity_test: bool = False) -> _Self:
        """Accepts parallel and vectorized reduction loops in an associative update."""
        return self._direct("atomic_unchecked" if override_associativity_test else "atomic")

    def allow_race_conditions(self: _Self) -> _Self:
        """Accepts parallel and vectorized reduction loops in any update. Those that could race run serially."""
        return self._direct("allow_race_conditions")

    def prefetch(self: _Self, source: Func | Readable, at: Loop, from_: Loop | None = None, offset: Value = 1) -> _Self:
        """At the start of each iteration of `at`, fetches what is read `offset` iterations of `from_` later."""
        loops = native_loops([at, at if from_ is None else from_])
        if not isinstance(getattr(source, "_handle", None), _native.Func | _native.Buffer | _native.ImageParam):
            raise Error(f"prefetch takes a Func, a Buffer or an ImageParam, but is given {source!r}.")
        self._stage.prefetch(source._handle, loops[0], loops[1], offset)
        return self

    def compute_with(self: _Self, other: LoopDirectives, loop: Loop) -> _Self:
        """Shares the loops down to this one with an independent Func or Stage that is computed at the same place."""
        if not isinstance(other, LoopDirectives):
            raise Error(f"compute_with takes a Func or a Stage, but is given {other!r}.")
        self._stage.compute_with(other._stage, native_loops([loop])[0])
        return self

    def specialize(self, condition: Value) -> Stage:
        """A copy of the schedule so far, to be used on the runs where a condition on Params and shapes holds."""
        return Stage(self._stage.specialize(condition))

    def specialize_fail(self, message: str) -> None:
        """Makes a run fail with this message if none of the specializations holds."""
        self._stage.specialize_fail(message)

    def gpu_blocks(self: _Self, *loops: Loop) -> _Self:
        """Marks up to three loops as those over blocks. On a CPU they are parallel."""
        return self._grid("gpu_blocks", loops)

    def gpu_threads(self: _Self, *loops: Loop) -> _Self:
        """Marks up to three loops as those over the threads of a block. On a CPU they are serial."""
        return self._grid("gpu_threads", loops)

    def gpu_lanes(self: _Self, loop: Loop) -> _Self:
        """Marks a loop as that over the lanes of a warp."""
        return self._direct("gpu_lanes", [loop])

    def gpu_single_thread(self: _Self) -> _Self:
        """Marks the whole definition as the work of one thread."""
        return self._direct("gpu_single_thread")

    def gpu_tile(self: _Self, *loops_and_sizes: Any, tail: TailStrategy = _AUTO) -> _Self:
        """As `tile`, for up to three loops: the outer ones are blocks, and the inner ones threads."""
        return self._tile("gpu_tile", loops_and_sizes, tail, 3)


class Stage(LoopDirectives):
    """One definition of a Func, as `update` and `specialize` give it. Each has loops of its own."""

    def __init__(self, stage: _native.Stage) -> None:
        self._stage = stage

    def name(self) -> str:
        """Such as "f" or "f.update(0)"."""
        return self._stage.name()

    def unscheduled(self) -> None:
        """Says that it is meant to have no directives, and fails if it has some."""
        self._direct("unscheduled")

    def rfactor(self, loop: Loop | Sequence[tuple[Loop, Var]], var: Var | None = None) -> Func:
        """Moves an associative update into a new Func of partial results, which has a Var in place of that loop.

        It takes one reduction loop and its Var, or a list of such pairs. The new axes come first.
        """
        from ._func import Func

        loops = native_loops(flattened(loop) if isinstance(loop, Sequence) else [loop, var])
        if len(loops) % 2:
            raise Error("rfactor takes pairs of a reduction loop and a Var, as in rfactor([(r.y, v), (r.x, u)]).")
        return Func(self._stage.rfactor(loops[-2::-2], loops[::-2]))
