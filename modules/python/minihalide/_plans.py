"""The end of a traced call: its last part, its results, and the plan by which native/plans.cpp repeats it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from types import FunctionType
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._adapt import IMMUTABLE, is_tuple, rebuild_tuple
from ._errors import Error
from ._graph import Data, Node
from ._guards import Guard
from ._number import Number, plain
from ._proxies import Proxy
from ._storage import Kind, Lazy, Origin, Storage, as_kind, through
from ._trace import Trace

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._native import Kernel
    from ._parts import Part

ARRAY, SAME_TYPE, EQUAL, IDENTICAL, DEVICE_ARRAY = range(5)

#: Gives something from the last part's outputs and the call's values.
Builder = Callable[[Sequence[Any], Sequence[Any]], Any]


class Plan(NamedTuple):
    """A source is an index among the call's values, or else -1 less an index among the constants."""

    keywords: tuple[str, ...]
    #: For each value, one of the five kinds of check and what it expects.
    checks: tuple[tuple[int, Any], ...]
    guards: tuple[Guard, ...]
    #: See Numbers.replay.
    prepare: Callable[..., tuple[Any, ...] | None] | None
    constants: tuple[Any, ...]
    kernel: Kernel | None
    #: For each of the kernel's parameters.
    sources: tuple[int, ...]
    #: For each of its outputs, a source, or the dtype, shape and `is_fortran` of a new array.
    outputs: tuple[Any, ...]
    #: The index of the output to return, or None to return all as a tuple.
    finish: Builder | int | None
    #: Whether the kernel does all the work on arrays, so that they may be on a device.
    serves_devices: bool

    def bytes_held(self) -> int:
        return sum(getattr(constant, "nbytes", 0) for constant in self.constants)


class _Output:
    """A Builder that gives one output."""

    def __init__(self, place: int) -> None:
        self.place = place

    def __call__(self, outputs: Sequence[Any], values: Sequence[Any]) -> Any:
        return outputs[self.place]


class Ending:
    """What is left to do once the function has returned. Its builders keep no node, and no array of this call."""

    def __init__(self, trace: Trace, result: Any, out: Any) -> None:
        """`out` is None, the storage of the caller's array, or a tuple of those."""
        self.trace = trace
        self.nodes: list[Node] = []
        #: For each node, the storage that it is written to, if any.
        self.targets: list[Storage | None] = []
        self._needs_numpy = False
        self._steps: list[Builder] = []
        self._places: dict[Any, Builder] = {}
        for check in trace.checks:
            self._steps.append(_raising(self._output(check.failed), check.error))
        for storage in trace.storages():
            if storage.pending and (storage.is_external or not trace.is_repeatable and storage.memory is not None):
                self._places[storage] = self._write(storage.pending, storage, is_direct=not trace.checks)
        self._has_effects = bool(self.nodes)
        self.finish = self._whole(result, out)
        self.part: Part | None = trace.part(self.nodes) if self.nodes else None

    def _whole(self, result: Any, out: Any) -> Builder | int | None:
        if isinstance(out, tuple):
            if not is_tuple(result) or len(result) != len(out):
                raise Error(f"out holds {len(out)} arrays, but the function does not return a tuple of so many.")
            parts = [self._into(item, each) for item, each in zip(result, out, strict=True)]
        else:
            parts = [self._into(item, None) for item in result] if type(result) is tuple and out is None else []
        builder = _joining(tuple, parts) if parts else self._into(result, out)
        steps = self._steps
        if not steps and isinstance(builder, _Output):
            return builder.place
        if not steps and parts and [getattr(part, "place", None) for part in parts] == [*range(len(self.nodes))]:
            return None

        def finish(outputs: Sequence[Any], values: Sequence[Any]) -> Any:
            for step in steps:
                step(outputs, values)
            return builder(outputs, values)

        return finish

    def _output(self, node: Node, target: Storage | None = None) -> Builder:
        self.nodes.append(node)
        self.targets.append(target)
        return _Output(len(self.nodes) - 1)

    def _write(self, node: Node, target: Storage, is_direct: bool) -> Builder:
        if is_direct:
            return self._output(node, target)
        self._needs_numpy = True
        source, memory = self._output(node), _memory_of(target)
        self._steps.append(lambda *given: np.copyto(memory(*given), source(*given)))
        return memory

    def _into(self, result: Any, out: Storage | None) -> Builder:
        if out is None:
            return self._builder(result)
        memory = out.memory
        assert memory is not None
        if not isinstance(result, Lazy) or (result.shape, result.dtype) != (memory.shape, memory.dtype):
            found = f"{result.shape} {result.dtype}" if isinstance(result, Lazy) else type(plain(result)).__name__
            raise Error(f"out is {memory.shape} {memory.dtype}, but the result is {found}. Pass an array like that.")
        if not memory.flags.writeable:
            raise Error("out is read-only. Pass an array that can be written to.")
        return self._write(result.node, out, is_direct=not self._has_effects) if memory.size else _memory_of(out)

    def _builder(self, result: Any) -> Builder:
        if isinstance(result, Lazy):
            return self._array(result)
        if isinstance(result, Number) and not result.is_pinned and self.trace.is_repeatable:
            index = result.index
            return lambda _, values: values[index]
        if is_tuple(result):
            like = rebuild_tuple(result, [None] * len(result))
            return _joining(lambda items: rebuild_tuple(like, items), [*map(self._builder, result)])
        if not self.trace.is_repeatable and self.trace.adapter.is_mirrored(result):
            container = self.trace.adapter.kept(result)
            return lambda *_: container
        if type(result) is list:
            return _joining(list, [*map(self._builder, result)])
        if type(result) is dict:
            keys = self.trace.adapter.restore(list(result))
            return _joining(lambda items: dict(zip(keys, items, strict=True)), [*map(self._builder, result.values())])
        real = self.trace.adapter.restore(result)
        return lambda *_: real

    def _array(self, result: Lazy) -> Builder:
        storage, views, kind = result.storage, result.views, result.kind
        if storage.memory is not None:
            self._needs_numpy |= bool(views) or storage.argument is None
            base = self._places.get(storage) or _memory_of(storage)
            if storage.origin is Origin.CONSTANT and self.trace.is_repeatable:
                return lambda *given: as_kind(through(views, base(*given)).copy(order="K"), kind)
            return (
                base if not views and kind is Kind.ARRAY else lambda *given: as_kind(through(views, base(*given)), kind)
            )
        key = id(result) if views else storage
        if key not in self._places:
            self._places[key] = self._output(result.node)
        output = self._places[key]
        return output if kind is Kind.ARRAY else lambda *given: as_kind(output(*given), kind)

    def run(self, values: Sequence[Any]) -> Any:
        """Computes the last part, and gives the call's result."""
        outputs = self.part.run([target.memory if target else None for target in self.targets]) if self.part else []
        if callable(self.finish):
            return self.finish(outputs, [*values, *(step.expected for step in self.trace.numbers.steps)])
        return tuple(outputs) if self.finish is None else outputs[self.finish]

    def plan(self, keywords: tuple[str, ...], checks: Sequence[tuple[int, Any]]) -> Plan:
        constants: list[Any] = []

        def source(index: int | None, constant: Any) -> int:
            if index is None:
                constants.append(constant)
            return -len(constants) if index is None else index

        def leaf_source(leaf: Any) -> int:
            if isinstance(leaf, Data):
                return source(leaf.argument, leaf.array)
            is_passed = isinstance(leaf.value, Number) and not leaf.value.is_pinned
            return source(leaf.value.index if is_passed else None, plain(leaf.value))

        self._require_separate_memory()
        sources = tuple(map(leaf_source, self.part.leaves if self.part else ()))
        outputs = tuple(
            source(target.argument, target.memory) if target else (node.dtype, node.shape, node.layout.is_fortran)
            for node, target in zip(self.nodes, self.targets, strict=True)
        )
        kernel = self.part.kernel if self.part else None
        prepare = self.trace.numbers.replay()
        guards = self.trace.guards.all()
        serves_devices = bool(kernel) and not self._needs_numpy
        return Plan(
            keywords,
            tuple(checks),
            guards,
            prepare,
            tuple(constants),
            kernel,
            sources,
            outputs,
            self.finish,
            serves_devices,
        )

    def _require_separate_memory(self) -> None:
        """The graph holds only while what the function changes overlaps nothing else that it sees."""
        external = [each for each in self.trace.storages() if each.is_external]
        for written in filter(lambda storage: storage.pending, external):
            for other in external:
                if other is not written and (other.argument, written.argument) != (None, None):
                    pair = [[each.memory] if each.argument is None else each.argument for each in (written, other)]
                    self.trace.numbers.require(np.may_share_memory, pair, False)


def _memory_of(storage: Storage) -> Builder:
    index = storage.argument
    memory: NDArray[Any] | None = storage.memory if index is None else None
    return lambda _, values: memory if index is None else values[index]


def _joining(join: Callable[[list[Any]], Any], parts: list[Builder]) -> Builder:
    return lambda *given: join([part(*given) for part in parts])


def _raising(failed: Builder, error: Callable[[Any], Exception]) -> Builder:
    def step(outputs: Sequence[Any], values: Sequence[Any]) -> None:
        if value := failed(outputs, values).item():
            raise error(value)

    return step


def runs_later(result: Any) -> bool:
    """Whether it holds code of the traced function that has yet to run, as a generator does."""
    kind = type(result)
    if kind is dict or kind is list or is_tuple(result):
        return any(map(runs_later, result.values() if kind is dict else result))
    return kind is not Proxy and issubclass(kind, Iterator | FunctionType)


def is_describable(result: Any) -> bool:
    """Whether a plan can make this result anew."""
    if is_tuple(result) or type(result) is list:
        return all(map(is_describable, result))
    if type(result) is dict:
        return all(map(is_describable, result.values()))
    if isinstance(result, Lazy) and result.is_deferred:
        result.computed()
    return isinstance(result, (Lazy, Number, *IMMUTABLE))
