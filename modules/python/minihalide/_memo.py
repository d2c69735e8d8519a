"""The nodes of earlier calls, for a function whose Python runs at each call.

Making a node and finding its code take far longer than the operation does on a small image. So an operation that is
given the same nodes and values as last time gives the same nodes again, and only the arrays under them are new.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from ._errors import Unsupported
from ._graph import Data, Node
from ._native import is_fortran
from ._number import Number
from ._storage import Kind, Lazy, Storage, View

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._parts import Part
    from ._trace import Check, Trace

_MOST_ENTRIES = 2048
# An operation may look into an array of up to so many bytes, so its contents are part of the key.
_LARGEST_LOOKED_AT = 512
_VALUES = {type(None), bool, int, str, type(...), type, np.bool_}


class _Unknown(Exception):
    """Something has no place in a key or an entry."""


class _Result(NamedTuple):
    #: The index of the operand whose storage it has, or else the node in its own.
    source: int | Node
    #: Whether it is that operand itself.
    is_operand: bool
    kind: type[Lazy]
    arguments: tuple[tuple[int, ...], np.dtype[Any], tuple[View, ...], Kind]


class _Entry(NamedTuple):
    result: Any
    #: What it has written to each operand, by index.
    writes: list[tuple[int, Node]]
    checks: list[Check]


class Memo:
    """One call has it at a time."""

    def __init__(self) -> None:
        self.parts: dict[object, Part] = {}
        self._data: dict[object, Data] = {}
        self._entries: dict[object, _Entry] = {}
        self._nodes: set[Node] = set()
        self.finish()

    def finish(self) -> bool:
        """Lets go of the call's arrays, and tells whether it is still small enough to keep."""
        for data in self._data.values():
            vars(data)["array"] = None
        self._data_count = self._operation_count = 0
        #: Whether this call has used nodes of an earlier one, of which no plan can be made.
        self.has_replayed = False
        return len(self._entries) + len(self._data) + len(self.parts) < _MOST_ENTRIES

    def data(self, array: NDArray[Any], argument: int | None) -> Data:
        self._data_count += 1
        key = (self._data_count, array.shape, array.dtype, is_fortran(array))
        data = self._data.get(key) or self._data.setdefault(key, Data(array))
        data.array, data.argument = array, argument
        self._nodes.add(data)
        return data

    def knows(self, nodes: Sequence[Node]) -> bool:
        """Whether a later call may have these very nodes."""
        return self._nodes.issuperset(nodes)

    def read(self, view: View, base: Node) -> Node:
        if base not in self._nodes:
            return view.read(base)
        if (view, base) not in self._entries:
            self._entries[view, base] = _Entry(view.read(base), [], [])
        node: Node = self._entries[view, base].result
        self._nodes.add(node)
        return node

    def call(
        self,
        trace: Trace,
        version: Callable[..., Any],
        args: Sequence[Any],
        kwargs: Mapping[str, Any],
        arrays: list[Lazy],
    ) -> Any:
        """What the traced version of a function gives. `arrays` are those among its arguments."""
        self._operation_count += 1
        try:
            # With its place in the call, so that equal values never make two operations one.
            key = (
                self._operation_count,
                version,
                self._key(args, arrays),
                *kwargs,
                self._key([*kwargs.values()], arrays),
            )
        except (_Unknown, Unsupported):
            return version(*args, **kwargs)
        if entry := self._entries.get(key):
            self.has_replayed = True
            for index, node in entry.writes:
                arrays[index].storage.write(node)
            trace.checks += entry.checks
            return _rebuilt(entry.result, trace, arrays)

        pending, check_count = [array.storage.pending for array in arrays], len(trace.checks)
        step_count, trace.largest_looked_at = trace.step_count, 0
        # What it calls in turn is not repeated with it, and so takes no place.
        trace.memo = None
        try:
            result = version(*args, **kwargs)
        finally:
            trace.memo = self
        if step_count == trace.step_count and trace.largest_looked_at <= _LARGEST_LOOKED_AT:
            now = [array.storage.pending for array in arrays]
            writes = [(index, node) for index, node in enumerate(now) if node and node is not pending[index]]
            self._record(key, result, arrays, writes, trace.checks[check_count:])
        return result

    def _record(
        self, key: object, result: Any, arrays: list[Lazy], writes: list[tuple[int, Node]], checks: list[Check]
    ) -> None:
        try:
            self._entries[key] = _Entry(self._template(result, arrays, set()), writes, checks)
        except _Unknown:
            return
        self._nodes.update([node for _, node in writes], [check.failed for check in checks])

    def _key(self, value: Any, arrays: list[Lazy]) -> object:
        kind = type(value)
        if kind in _VALUES or isinstance(value, np.dtype | np.integer):
            return kind, value
        if kind is tuple or kind is list:
            return kind, *[self._key(item, arrays) for item in value]
        if issubclass(kind, Lazy) and not value.is_deferred:
            return self._key_of_array(value, arrays)
        if kind is float or issubclass(kind, np.floating):
            return kind, float(value).hex()
        if kind is Number:
            return kind, self._key(value.value, arrays)
        if kind is slice:
            return kind, self._key((value.start, value.stop, value.step), arrays)
        if isinstance(real := getattr(value, "_mh_real", None), type):
            return type, real
        raise _Unknown

    def _key_of_array(self, array: Lazy, arrays: list[Lazy]) -> object:
        storage = array.storage
        node, memory = storage.read(), None if storage.pending else storage.memory
        source: object = node
        if memory is not None and not isinstance(node, Data):  # it is filled with one value
            source = (memory.shape, memory.dtype, memory.flat[0].tobytes())
        elif node not in self._nodes:
            raise _Unknown
        details = memory is not None and (
            memory.strides,
            memory.flags.writeable,
            memory.nbytes <= _LARGEST_LOOKED_AT and memory.tobytes(),
        )
        sharing = [not other.is_deferred and other.storage is storage for other in arrays]
        return source, array.views, array.kind, storage.origin, details, *sharing

    def _template(self, result: Any, arrays: list[Lazy], seen: set[Storage]) -> Any:
        kind = type(result)
        if kind is tuple or kind is list:
            return kind(self._template(item, arrays, seen) for item in result)
        if kind in _VALUES or kind is float or isinstance(result, np.generic):
            return result
        if kind is Number:
            return Number(result.numbers, result.value, -1, frozenset())
        if not issubclass(kind, Lazy) or result.is_deferred or result.storage in seen:
            raise _Unknown
        seen.add(result.storage)
        arguments = (result.shape, result.dtype, result.views, result.kind)
        for index, array in enumerate(arrays):
            if array.storage is result.storage:
                return _Result(index, array is result, kind, arguments)
        if result.storage.memory is not None:
            raise _Unknown
        self._nodes.add(result.storage.pending)
        return _Result(result.storage.pending, False, kind, arguments)


def _rebuilt(template: Any, trace: Trace, arrays: list[Lazy]) -> Any:
    kind = type(template)
    if kind is _Result:
        source, is_operand, make, arguments = template
        if type(source) is int:
            return arrays[source] if is_operand else make(arrays[source].storage, *arguments)
        return make(Storage(trace, source), *arguments)
    if kind is Number:
        return Number(trace.numbers, template.value, -1, frozenset())
    return kind(_rebuilt(item, trace, arrays) for item in template) if kind is tuple or kind is list else template
