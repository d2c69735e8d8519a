"""How a kernel's call runs."""

from __future__ import annotations

import linecache
import math
from collections import Counter
from contextlib import suppress
from html import escape
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._arguments import Arguments
from ._errors import Line
from ._graph import Call, Data, Node, Result, Scalar, in_order
from ._parts import Part
from ._trace import Break
from ._traced_call import TracedCall, Untraceable
from ._windows import Remote

if TYPE_CHECKING:
    from ._kernel import Kernel


class Operation(NamedTuple):
    """One step of a fused part, or an array that it reads."""

    name: str
    #: The shapes and dtypes that it gives.
    gives: str
    where: Line | None
    #: The places of earlier operations.
    operands: tuple[int, ...]
    is_input: bool
    is_output: bool


class FusedPart(NamedTuple):
    """Operations that are compiled together."""

    operations: tuple[Operation, ...]
    #: The compiler's account: schedule, loop nest, lane widths and compile time.
    report: str


class PythonStep(NamedTuple):
    """Something that runs through Python or the real library."""

    where: Line | None
    reason: str
    #: The text of that line, if it is known.
    source: str

    def __str__(self) -> str:
        return f"{self.where}: {self.reason}" if self.where else self.reason


class Explanation:
    """The steps of one call, in order. Print it, or let a notebook draw it."""

    def __init__(self, name: str, steps: list[FusedPart | PythonStep]) -> None:
        self.name = name
        self.steps = steps
        self.parts = [step for step in steps if isinstance(step, FusedPart)]
        self.breaks = [step for step in steps if isinstance(step, PythonStep)]

    def summary(self) -> str:
        """The first line of the text."""
        return f"{self.name}: {_count(len(self.parts), 'fused part')}, {_count(len(self.breaks), 'step')} in Python"

    def __str__(self) -> str:
        paragraphs = [self.summary()]
        seen: dict[FusedPart, int] = {}
        number = 0
        for step in self.steps:
            if isinstance(step, PythonStep):
                paragraphs.append(f"In Python, {step}\n    {step.source}".rstrip())
                continue
            number += 1
            first = seen.setdefault(step, number)
            paragraphs.append(f"Part {number}: " + (_describe(step) if first == number else f"as part {first}"))
        return "\n\n".join(paragraphs)

    __repr__ = __str__

    def __contains__(self, text: str) -> bool:
        return text in str(self)

    def _repr_svg_(self) -> str:
        from ._drawing import draw

        return draw(self)

    def _repr_html_(self) -> str:
        details = f"<details><summary>Schedules and loops</summary><pre>{escape(str(self))}</pre></details>"
        return f'<div style="overflow-x:auto">{self._repr_svg_()}{details}</div>'


def explain(kernel: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Explanation:
    """The function runs as far as its last break. The last part is compiled, but not run."""
    arguments = Arguments(args, kwargs)
    events: list[Part | Break] = []
    if arguments.has_dask():
        from ._dask import record_events

        record_events(kernel, arguments, events)
    else:
        with TracedCall(kernel, arguments) as call, suppress(Untraceable):
            call.trace.events = events
            call.run_function()
    # With containers among the arguments, places are not those of the parameters.
    positional = kernel._parameter_names()[: len(args)]
    is_flat = len(arguments.values) - arguments.is_rewritten == len(positional) + len(kwargs)
    names = dict(enumerate([*positional, *kwargs] if is_flat else ()))
    fused: dict[Any, FusedPart] = {}
    steps: list[FusedPart | PythonStep] = []
    for event in events:
        if isinstance(event, Part):
            operations = _operations(event, names)
            key = (event.kernel, operations)
            fused[key] = fused.get(key) or FusedPart(operations, _report(event))
            steps.append(fused[key])
        else:
            steps.append(PythonStep(*event, linecache.getline(*event.where).strip() if event.where else ""))
    return Explanation(getattr(kernel, "__name__", "kernel"), steps)


def _report(part: Part) -> str:
    # The chunks of a Dask array are dense. No pixel is read, so strides can say that without any memory behind them.
    def dense(array: Any) -> Any:
        strides = [array.itemsize * math.prod(array.shape[axis + 1 :]) for axis in range(array.ndim)]
        return np.lib.stride_tricks.as_strided(array, strides=strides, writeable=False)

    pairs = zip(part.leaves, part.arguments(), strict=True)
    return part.kernel.explain(tuple(dense(value) if isinstance(leaf, Remote) else value for leaf, value in pairs))


def _operations(part: Part, names: dict[int, str]) -> tuple[Operation, ...]:
    """Numbers are left out, and a Call is one operation with its Results."""
    places: dict[Node, int] = {}
    operations: list[Operation] = []
    for node in in_order(part.outputs):
        if isinstance(node, Scalar):
            continue
        gives = "" if isinstance(node, Call) else f"{'x'.join(map(str, node.shape))} {node.dtype}".strip()
        is_output = any(node is output for output in part.outputs)
        if isinstance(node, Result):
            call = operations[places.setdefault(node, places[node.call])]
            gives = ", ".join(filter(None, (call.gives, gives)))
            operations[places[node]] = call._replace(gives=gives, is_output=call.is_output or is_output)
            continue
        places[node] = len(operations)
        operands = tuple(dict.fromkeys(places[operand] for operand in node.operands if operand in places))
        name = names.get(node.argument, "array") if isinstance(node, Data) and node.argument is not None else node.label
        operations.append(Operation(name, gives, node.where, operands, isinstance(node, Data), is_output))
    return tuple(operations)


def _describe(part: FusedPart) -> str:
    fused = Counter(each.name for each in part.operations if not each.is_input)
    lines = [", ".join(name if count == 1 else f"{name} x{count}" for name, count in fused.items()) or "a copy"]
    lines += [f"reads {each.name}: {each.gives}" for each in part.operations if each.is_input]
    lines += [f"writes {each.name}: {each.gives}" for each in part.operations if each.is_output]
    return "\n    ".join([*lines, *part.report.splitlines()])


def _count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
