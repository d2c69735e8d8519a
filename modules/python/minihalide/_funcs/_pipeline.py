"""The ways to run Funcs."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import repeat
from typing import Any

import numpy as np

from .. import _native
from .._errors import Error
from ._arguments import Buffer, as_buffer
from ._channels import Channels, Output, compiled_for
from ._values import Value, as_values


def _is_shape(items: Sequence[Any]) -> bool:
    return all(isinstance(item, int | float | np.generic) for item in items)


def _writable(array: Any) -> Buffer:
    if isinstance(array, list | tuple | str) or array is None:
        raise Error(f"realize takes a shape of ints, or arrays to write to, but is given {array!r}.")
    buffer = as_buffer(array)
    if not buffer._array.flags.writeable:
        raise Error("an array to realize into is read-only. Pass a copy.")
    return buffer


class Realizable:
    """A Func or a Pipeline. A `target` is a name such as "avx2" or "interpreter"; by default, the best one here."""

    _pipeline: _native.Pipeline
    _outputs: list[Output]

    def _compiled_for(self, rank: int, channels: Iterable[Channels]) -> AbstractContextManager[None]:
        """`channels` has an item for each array. What does not fit the outputs is left for the run to report."""
        if rank < 3 or not all(output.func.defined() for output in self._outputs):
            return nullcontext()
        owners = [output for output in self._outputs for _ in output.func.types()]
        wanted = dict(zip(owners, channels, strict=False))
        return compiled_for([(output, own) for output, own in wanted.items() if output.func.dimensions() >= 3])

    def realize(self, shape: Any = (), target: str | None = None, *, out: Any = None) -> Any:
        """Computes new arrays of a shape, or into the arrays or Buffers that are given in its place or as `out`.

        It returns the array, or a tuple of them if there are several values. The GIL is released meanwhile.
        """
        items = as_values(shape if out is None else out)
        if out is None and _is_shape(items):
            with self._compiled_for(len(items), repeat(Channels.of(items))):
                results = self._pipeline.realize(items[::-1], target or "")
        else:
            buffers = [_writable(item) for item in items]
            sizes = tuple(as_values(shape)) if out is not None else ()
            if sizes and any(buffer.shape != sizes for buffer in buffers):
                raise Error(f"realize is given the shape {sizes}, which is not that of `out`. Leave the shape out.")
            rank = max((len(buffer.shape) for buffer in buffers), default=0)
            with self._compiled_for(rank, (buffer._channels for buffer in buffers)):
                self._pipeline.realize_into([buffer._view for buffer in buffers], target or "")
            results = items
        return results[0] if len(results) == 1 else tuple(results)

    def compile_jit(self, target: str | None = None) -> None:
        """Compiles now, so that a bad schedule is reported here and the first run is quick."""
        self._pipeline.compile(target or "")

    def explain(self, target: str | None = None) -> str:
        """The schedule, the loop nest, lane widths, slow paths and the compile time."""
        return self._pipeline.explain(target or "")

    def print_loop_nest(self) -> None:
        """Prints what `explain` gives."""
        print(self.explain())

    def add_requirement(self, condition: Value, message: str = "") -> None:
        """Makes each run first check a condition on Params and shapes."""
        self._pipeline.add_requirement(condition, message)
