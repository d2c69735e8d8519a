"""Neural networks from ONNX files, compiled layer by layer."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import as_array
from ._calls import call_real, collect
from ._dnn_nodes import fused_results
from ._errors import Error
from ._number import NUMBER_TYPES
from ._trace import current_trace

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._schedule_files import ScheduleFile

__all__ = ["Declaration", "Layer", "Net", "Profile", "load", "operators"]


class Declaration(NamedTuple):
    """An input or an output, as the model declares it. What the model leaves open is None."""

    name: str
    dtype: np.dtype[Any] | None
    shape: tuple[int | None, ...] | None


class Layer(NamedTuple):
    """One compiled pipeline of a network."""

    #: The node that it is named after, what it does, and the operators that are fused in it.
    name: str
    kind: str
    operators: str
    shape: tuple[int, ...]
    #: Its multiplications and additions, by the direct method; 0 if it has no product.
    operations: int
    #: The least of several runs.
    seconds: float


class Profile(str):
    """How a network runs on inputs of some shapes: the text of a table, with its figures as attributes."""

    layers: list[Layer]
    #: The memory between the layers of one call.
    arena_bytes: int
    #: The time of packing weights and compiling, at the first call with these shapes.
    compile_seconds: float
    _pipelines: list[_native.Pipeline]
    _target: str

    def layer(self, which: int | str) -> str:
        """The schedule, loop nest and lane widths of one layer, by its name or its place."""
        for index, layer in enumerate(self.layers):
            if which in (layer.name, index, index - len(self.layers)):
                return self._pipelines[index].explain(self._target)
        raise Error(f"there is no layer {which!r}. Name one from the table's first column, or give its place.")

    def __repr__(self) -> str:
        return str(self)

    def __reduce__(self) -> tuple[Any, ...]:
        return str, (str(self),)


class Net:
    """A model, compiled at its first call with each set of shapes. Many threads may call it at once."""

    def __init__(self, source: str | bytes, target: str = "", schedule: ScheduleFile | None = None) -> None:
        """See `load`."""
        self._handle = _native.Net.load(os.fsencode(source), isinstance(source, str))
        self._source = os.path.abspath(source) if isinstance(source, str) else source
        self._target = target
        self._schedule: ScheduleFile | None = None
        #: The shape and dtype of each output, by those of the inputs that kernels have given it.
        self._result_types: dict[object, list[tuple[tuple[int, ...], np.dtype[Any]]]] = {}
        #: In the model's order. The inputs leave out the weights.
        self.inputs, self.outputs = _declared(self._handle.inputs()), _declared(self._handle.outputs())
        if target:
            self._handle = self._handle.on(target)
        if schedule:
            schedule.apply(self)

    def __call__(self, /, *arrays: Any, **named: Any) -> Any:
        """New ndarrays: the only output, or a tuple of them all. Inputs go by position or by name."""
        values = self._in_order(arrays, named)
        trace = current_trace()
        if trace and (results := fused_results(trace, self, values)):
            return _one_or_all(results)
        if trace or collect(values, []):
            return call_real(self._run, values, {}, "a network runs on arrays in memory")
        return self._run(*values)

    def on(self, target: str) -> Net:
        """The same network on another target, such as "avx2" or "opencl". Without one, it runs on MH_TARGET's."""
        other = self.__copy__()
        other._handle, other._target = self._handle.on(target), target
        return other

    def explain(self, /, *arrays: Any, **named: Any) -> Profile:
        """Runs it several times, and gives a table with the time of each layer."""
        table, layers, arena_bytes, compile_seconds = self._handle.profile(self._arguments(arrays, named))
        profile = Profile(table)
        profile.layers = [Layer(*fields[:-1]) for fields in layers]
        profile.arena_bytes, profile.compile_seconds = arena_bytes, compile_seconds
        profile._pipelines, profile._target = [fields[-1] for fields in layers], self._target
        return profile

    @property
    def compile_count(self) -> int:
        """How many plans have been compiled, by this network and those from `on`."""
        return self._handle.compile_count()

    def _run(self, *values: Any) -> Any:
        return _one_or_all(self._handle.run([*map(self._array, self.inputs, values)]))

    def _arguments(self, arrays: tuple[Any, ...], named: dict[str, Any]) -> list[NDArray[Any]]:
        return [*map(self._array, self.inputs, self._in_order(arrays, named))]

    def _in_order(self, arrays: tuple[Any, ...], named: dict[str, Any]) -> tuple[Any, ...]:
        names = [each.name for each in self.inputs]
        rest = names[len(arrays) :]
        if len(arrays) > len(names) or named.keys() != set(rest):
            causes = [f"is given {len(arrays)} arrays"] if len(arrays) > len(names) else []
            causes += [f"is given '{name}' twice" for name in named if name in names[: len(arrays)]]
            causes += [f"has no input '{name}'" for name in named if name not in names]
            causes += [f"is not given '{name}'" for name in rest if name not in named]
            raise Error(f"{self._name()} {causes[0]}. Pass each of its inputs once: {', '.join(map(repr, names))}.")
        return (*arrays, *(named[name] for name in rest))

    def _array(self, declared: Declaration, value: Any) -> NDArray[Any]:
        array = np.asarray(value) if isinstance(value, np.generic | _native.DeviceArray) else as_array(value)
        try:
            # Python's numbers have no width, so they take the input's.
            if array is None and isinstance(value, (list, tuple, *NUMBER_TYPES)):
                array = _from_numbers(value, declared.dtype)
            if array is None:
                raise TypeError(f"a {type(value).__name__} is not an array")
            if (array.dtype.kind not in "biuf" and array.dtype.name != "bfloat16") or array.itemsize > 8:
                raise TypeError(f"it is given {array.dtype}")
        except (TypeError, ValueError, OverflowError) as error:
            cause = f"the input '{declared.name}' is {declared.dtype}, but {error}"
            raise Error(f"{self._name()}: {cause}. Pass an ndarray, a buffer or a DLPack tensor of that.") from None
        if array.flags.aligned and array.dtype.isnative:
            return array
        return array.astype(array.dtype.newbyteorder("="), order="C")

    def _name(self) -> str:
        return f"the model '{self._source}'" if isinstance(self._source, str) else "the model in memory"

    def __copy__(self) -> Net:
        other = Net.__new__(Net)
        vars(other).update(vars(self))
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        return Net, (self._source, self._target, self._schedule)

    def __repr__(self) -> str:
        inputs, outputs = (", ".join(each.name for each in side) for side in (self.inputs, self.outputs))
        return f"<Net of {self._name()}: {inputs} -> {outputs}>"


def load(source: str | os.PathLike[str] | bytes | bytearray | memoryview) -> Net:
    """Reads an ONNX model from a path, with any files of weights in its folder, or from its bytes.

    One that is malformed is an Error, which also names every operator or attribute that is not supported.
    """
    if isinstance(source, bytes | bytearray | memoryview):
        return Net(bytes(source))
    if not isinstance(source, str | os.PathLike):
        raise Error(f"load takes a path or bytes, not a {type(source).__name__}. Pass a model's SerializeToString().")
    return Net(os.fsdecode(source))


def operators() -> list[str]:
    """The operators that are supported, sorted."""
    return _native.Net.operators()


def _one_or_all(results: list[Any]) -> Any:
    return results[0] if len(results) == 1 else tuple(results)


def _declared(fields: list[Any]) -> tuple[Declaration, ...]:
    return tuple(
        Declaration(name, dtype, shape and tuple(None if extent < 0 else extent for extent in shape))
        for name, dtype, shape in fields
    )


def _from_numbers(value: Any, dtype: np.dtype[Any] | None) -> NDArray[Any]:
    """In that dtype, unless that would drop a fraction or turn a number into a truth value."""
    found = np.asarray(value)
    ranks = {"b": 0, "i": 1, "u": 1, "f": 2}
    if dtype is not None and (found.size == 0 or ranks.get(found.dtype.kind, 3) <= ranks.get(dtype.kind, 2)):
        return np.asarray(value, dtype)
    return found
