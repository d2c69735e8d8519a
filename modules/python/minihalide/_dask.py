"""A kernel's call on Dask arrays. The function is traced with the whole arrays' shapes, and nothing is computed."""

from __future__ import annotations

import hashlib
import operator
import pickle
import re
import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import cloudpickle
import dask.array as da
import numpy as np

from ._adapt import is_tuple, rebuild_tuple
from ._arguments import Arguments, is_dask
from ._array import member, wrap
from ._calls import call, call_real, collect
from ._dask_tasks import to_arrays
from ._errors import Error, StrictError, Unsupported, user_line
from ._graph import Data, Node, in_order
from ._parts import Part
from ._plans import is_describable
from ._storage import Kind, Lazy, Storage
from ._trace import Break, Trace
from ._traced_call import TracedCall, Untraceable
from ._windows import Frame, Remote, WindowedPart, leaf_values

if TYPE_CHECKING:
    from ._kernel import Kernel

# Dask has these for arrays of any size.
_DELEGATED = {
    function: getattr(da, name)
    for name in ("all", "any", "cumsum", "max", "mean", "min", "prod", "std", "sum", "var")
    for function in (getattr(np, name), member(name))
} | {np.amax: da.max, np.amin: da.min, np.count_nonzero: da.count_nonzero}


def _remotes(nodes: Sequence[Node]) -> list[Remote]:
    return [node for node in in_order(nodes) if isinstance(node, Remote)]


def _is_remote(storage: Storage) -> bool:
    return bool(storage.pending and _remotes([storage.pending]))


def _is_grid(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> bool:
    if function is operator.getitem:
        return args[0] is np.mgrid and type(args[1]) is tuple and len(args[1]) > 1
    return (function is np.meshgrid or (function is np.indices and len(args) < 3)) and "sparse" not in kwargs


class _DaskTrace(Trace):
    """What depends on a Dask array stays pending to the end. A break computes only the rest."""

    most_known = 1 << 22
    call: _DaskCall
    #: It is raised again at the end, in case the function has caught it.
    refusal: StrictError | None = None
    _hidden: Sequence[Storage] = ()
    _asked: Sequence[Storage] = ()

    def refuse(self, reason: str) -> StrictError:
        self.refusal = self.refusal or StrictError(
            f"{reason}, which would need all of a Dask array in memory. Move that out of the kernel, or call the kernel"
            " on a computed array."
        )
        return self.refusal

    def storages(self) -> list[Storage]:
        return [each for each in super().storages() if each not in self._hidden]

    def expose(self, storages: Sequence[Storage], reason: str) -> bool:
        if any(map(_is_remote, storages)):
            raise self.refuse(reason)
        self._asked = storages
        try:
            return super().expose(storages, reason)
        finally:
            self._asked = ()

    def flush(self, timely_checks: int = 0) -> None:
        everything = self.storages()
        self._hidden = [
            each for each in everything if _is_remote(each) or (each.memory is None and each not in self._asked)
        ]
        kept = [check for check in self.checks if _remotes([check.failed])]
        self.checks = [check for check in self.checks if not _remotes([check.failed])]
        # What stays pending must go on seeing the present contents of memory.
        waiting = in_order([each.read() for each in self._hidden] + [check.failed for check in kept])
        for each in everything:
            if isinstance(each.data, Data) and each.data in waiting and each.data.array.flags.writeable:
                each.data.array, each.data = each.data.array.copy(), None
        try:
            super().flush(timely_checks)
        finally:
            self._hidden, self.checks = (), kept

    def delegate(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        return (
            self._grid(function, args, kwargs)
            if _is_grid(function, args, kwargs)
            else self._reduction(function, args, kwargs)
        )

    def _grid(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        """The coordinates of every pixel, as views of one row and one column."""
        if function is operator.getitem:
            lines = call_real(operator.getitem, (np.ogrid, args[1]), {}, "the grid's bounds are computed")
        else:
            lines = call(function, args, {**kwargs, "sparse": True})
        shape = np.broadcast_shapes(*[line.shape for line in lines])
        planes = tuple(call(np.broadcast_to, (line, shape), {}) for line in lines)
        return planes if function is np.meshgrid else call(np.stack, (planes,), {})

    def _reduction(self, function: Any, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
        dask_function = next((theirs for ours, theirs in _DELEGATED.items() if ours is function), None)
        if not dask_function or not args or len(collect((args, kwargs), [])) != 1 or not isinstance(args[0], Lazy):
            return None
        if getattr(args[0], "is_deferred", False):
            return None
        if not _is_remote(args[0].storage) or len(args) > 2 or kwargs.keys() - {"axis", "keepdims", "dtype", "ddof"}:
            return None
        node = args[0].node
        options = self.adapter.restore(dict(zip(["axis"], args[1:], strict=False), **kwargs))
        axis = options.get("axis")
        is_within_pixels = node.layout.channel_axis is not None and axis in (
            node.layout.channel_axis,
            node.layout.channel_axis - len(node.shape),
        )
        if is_within_pixels or (dask_function is da.cumsum and axis is None):
            return None
        result = dask_function(self.call.to_dask([node])[0], **options)
        if self.events is not None:
            self.events.append(Break(user_line(), f"{function.__name__} runs as Dask's own"))
        return wrap(Remote(result), Kind.ARRAY if result.ndim else Kind.NUMPY_SCALAR)


class _DaskCall(TracedCall):
    """Tracing, with a Remote for each Dask array. A subclass says what becomes of each fused part."""

    _trace_type = _DaskTrace
    trace: _DaskTrace
    value: Any

    def __init__(self, kernel: Kernel, arguments: Arguments) -> None:
        super().__init__(kernel, arguments)
        for value in filter(is_dask, arguments.values):
            if np.isnan(value.shape).any():
                raise Error("a Dask array's chunk sizes are unknown. Call its compute_chunk_sizes() first.")
            if type(value._meta) is not np.ndarray and value.ndim:
                raise Error(f"a Dask array's chunks are of {type(value._meta).__name__}. Convert them to NumPy arrays.")

    def run(self) -> Any:
        self.trace.call = self
        try:
            with self:
                self.run_function()
        except Untraceable as failure:
            cause = failure.__cause__
            assert cause
            message = (
                "this would make an array as large as a Dask argument in memory. Do it with Dask, outside the kernel."
                if isinstance(cause, MemoryError)
                else f"tracing gave {cause!r}, and a function cannot run undecorated on a Dask array. Try it on a small"
                " NumPy array, with strict=True."
            )
            raise self.trace.refusal or Error(message, user_line(cause.__traceback__)) from cause
        finally:
            del self.trace.call
        return self.value

    def _argument(self, index: int) -> Any:
        value = self._values[index]
        if not is_dask(value):
            return super()._argument(index)
        try:
            return wrap(Remote(value, index))
        except Unsupported as refusal:
            raise Error(f"a Dask array cannot be used, as {refusal}. Convert it, or compute it first.") from None

    def _out(self, out: Any) -> None:
        if out is not None:
            raise Error("a call on Dask arrays takes no out. Write its result with dask.array.store.")

    def _end(self, result: Any, out: Any) -> None:
        trace = self.trace
        if not is_describable(result):
            raise trace.refuse("the function returns an object that is no array, number, tuple, list or dict")
        if any(storage.is_external and _is_remote(storage) for storage in trace.storages()):
            raise trace.refuse("the function writes to a NumPy array what it computes from a Dask array")
        if trace.refusal:
            raise trace.refusal
        trace.flush()
        lazies = {id(each): each for each in collect(result, [])}
        nodes = {key: each.node for key, each in lazies.items() if 0 not in each.shape}
        arrays = dict(zip(nodes, self.to_dask(list(nodes.values())), strict=True))
        for check in trace.checks:
            failed = self.to_dask([check.elements or check.failed])[0].max()
            checked = partial(_checked, check.error)
            arrays = {key: each.map_blocks(checked, failed, meta=each._meta) for key, each in arrays.items()}

        def rebuild(value: Any) -> Any:
            if isinstance(value, Lazy):
                return arrays[id(value)] if id(value) in arrays else da.empty(value.shape, dtype=value.dtype)
            if type(value) is dict:
                return {trace.adapter.restore(key): rebuild(item) for key, item in value.items()}
            if is_tuple(value):
                return rebuild_tuple(value, [*map(rebuild, value)])
            return [*map(rebuild, value)] if type(value) is list else trace.adapter.restore(value)

        self.value = rebuild(result)

    def to_dask(self, nodes: Sequence[Node]) -> list[Any]:
        """Those that have the same rows and columns share their tasks."""
        arrays: dict[Node, Any] = {node: node.source for node in nodes if isinstance(node, Remote)}
        groups: dict[Any, list[Node]] = {}
        for node in dict.fromkeys(nodes):
            if node not in arrays:
                groups.setdefault(Frame(node).extents, []).append(node)
        for group in groups.values():
            arrays.update(zip(group, self._fuse(group), strict=True))
        return [arrays[node] for node in nodes]

    def _fuse(self, outputs: list[Node]) -> list[Any]:
        return [_blank(node) for node in outputs]


def _blank(like: Any) -> Any:
    return da.empty(like.shape, dtype=like.dtype, chunks=-1)


def _checked(error: Callable[[Any], Exception], chunk: Any, failed: Any) -> Any:
    if failed:
        raise error(failed.item())
    return chunk


def _with_values(arguments: Arguments, change: Any) -> Arguments:
    def container(real: Any, build: Any) -> Any:
        return {key: build(item) for key, item in real.items()} if type(real) is dict else [*map(build, real)]

    args, kwargs = arguments.rebuild(lambda index: change(arguments.values[index]), container)
    return Arguments(tuple(args), kwargs)


def _frozen(value: Any) -> Any:
    """The tasks run later, and must see what an array holds now."""
    if not isinstance(value, np.ndarray):
        return value
    # What is broadcast is copied once.
    copy = value[(*[slice(None) if stride else slice(1) for stride in value.strides], ...)].copy()
    return np.broadcast_to(copy, value.shape)


def _signature(outputs: Sequence[Node]) -> bytes:
    """What another process can compare a graph by, short of its leaves' values."""
    order = in_order(outputs)
    text = repr([(node.key, node.shape, [order[operand] for operand in node.operands]) for node in order])
    return hashlib.sha256(re.sub(r" at 0x[0-9a-f]+", "", text).encode()).digest()


class _Job:
    """One fused part. Another process gets its code by tracing the call again, and its values from this one."""

    def __init__(self, recipe: bytes | Exception, number: int, signature: bytes, values: dict[int, Any]) -> None:
        self.recipe, self.number, self.signature, self.values = recipe, number, signature, values
        self.compiled: WindowedPart | None = None
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        if isinstance(self.recipe, Exception):
            raise Error(f"the kernel cannot be sent to another process: {self.recipe}. Use Dask's threaded scheduler.")
        return _Job, (self.recipe, self.number, self.signature, self.values)

    def part(self) -> WindowedPart:
        with self._lock:
            if not self.compiled:
                assert isinstance(self.recipe, bytes)
                kernel, args, kwargs = pickle.loads(self.recipe)
                _Retracing(kernel, Arguments(args, kwargs), self).run()
        if not self.compiled:
            raise Error(
                "the kernel's function takes other steps in a Dask worker than where it was called. Pass what differs,"
                " such as a global that was changed, as an argument."
            )
        return self.compiled


class _Retracing(_DaskCall):
    def __init__(self, kernel: Kernel, arguments: Arguments, job: _Job) -> None:
        super().__init__(kernel, arguments)
        self._job, self._count = job, 0

    def _fuse(self, outputs: list[Node]) -> list[Any]:
        if self._count == self._job.number and _signature(outputs) == self._job.signature:
            self._job.compiled = WindowedPart(outputs, self._job.values, self.trace.target)
        self._count += 1
        return super()._fuse(outputs)


class _Building(_DaskCall):
    def __init__(self, kernel: Kernel, arguments: Arguments) -> None:
        super().__init__(kernel, _with_values(arguments, _frozen))
        self._count = 0
        self._recipe: bytes | Exception
        blank = _with_values(self._arguments, lambda value: _blank(value) if is_dask(value) else value)
        # It is pickled now, since the function's globals may have changed by the time that the tasks are sent.
        try:
            self._recipe = cloudpickle.dumps((kernel, blank.args, blank.kwargs))
        except Exception as error:
            self._recipe = error

    def _fuse(self, outputs: list[Node]) -> list[Any]:
        frozen = {id(value) for value in self._values}
        values = {place: each if id(each) in frozen else _frozen(each) for place, each in leaf_values(outputs).items()}
        job = _Job(self._recipe, self._count, _signature(outputs), values)
        job.compiled = WindowedPart(outputs, values, self.trace.target)
        self._count += 1
        sources = [leaf.source for leaf in _remotes(outputs)]
        models = sorted([*sources, *filter(is_dask, self._values)], key=lambda array: -array.size)
        try:
            return to_arrays(getattr(self._kernel, "__name__", "kernel"), job, sources, models)
        except StrictError as refusal:
            self.trace.refusal = refusal
            raise


class _Explaining(_DaskCall):
    def _fuse(self, outputs: list[Node]) -> list[Any]:
        self.trace.part(outputs)
        return super()._fuse(outputs)


def call_on_dask(kernel: Kernel, arguments: Arguments) -> Any:
    """The function's result, with a Dask array for each array or computed number."""
    return _Building(kernel, arguments).run()


def record_events(kernel: Kernel, arguments: Arguments, events: list[Part | Break]) -> None:
    """What explain shows of such a call."""
    call = _Explaining(kernel, arguments)
    call.trace.events = events
    call.run()
