"""Arrays on an OpenCL device, and calls that are given them.

The tracer never sees one. A call without a plan runs on copies in NumPy, and its plan then serves the device's arrays.
"""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from . import _native
from ._arguments import Arguments, as_array
from ._errors import Error
from ._plans import DEVICE_ARRAY

if TYPE_CHECKING:
    from numpy.typing import ArrayLike, DTypeLike, NDArray

    from ._kernel import Kernel


class Device(NamedTuple):
    """An OpenCL device."""

    #: What `Kernel.on` and `to_device` call it.
    target: str
    name: str
    platform: str
    is_gpu: bool
    has_doubles: bool
    memory_bytes: int


def devices() -> list[Device]:
    """The OpenCL devices, GPUs first. It is empty without OpenCL."""
    return [Device(f"opencl:{place}", *fields) for place, fields in enumerate(_native.devices())]


class DeviceArray(_native.DeviceArray):
    """An array on an OpenCL device. A kernel that is given one runs there, and its new arrays are of this kind."""

    __module__ = "minihalide"
    __slots__ = ()

    def __init__(self, shape: int | tuple[int, ...], dtype: DTypeLike, target: str = "opencl") -> None:
        """New elements of any value, as np.empty gives."""
        super().__init__(np.broadcast_shapes(shape), np.dtype(dtype), target)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return self.nbytes // self.dtype.itemsize

    @property
    def strides(self) -> tuple[int, ...]:
        return tuple(self.dtype.itemsize * math.prod(self.shape[axis + 1 :]) for axis in range(self.ndim))

    def numpy(self) -> NDArray[Any]:
        """A copy on the host, once the device has computed it."""
        host = _native.empty(self.shape, self.dtype)
        self._read(host)
        return host

    def set(self, values: ArrayLike) -> None:
        """Copies an array of its shape and dtype over its elements."""
        host = np.asarray(values, order="C")
        if (host.shape, host.dtype) != (self.shape, self.dtype):
            raise Error(f"this device array is {self.shape} {self.dtype}, but is given {host.shape} {host.dtype}.")
        self._write(host)

    def item(self, *index: Any) -> Any:
        return self.numpy().item(*index)

    def tobytes(self) -> bytes:
        return self.numpy().tobytes()

    def __getitem__(self, key: Any) -> Any:
        return _read_only(self)[key]

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Any:
        return iter(_read_only(self))

    def __eq__(self, other: object) -> Any:
        return self.numpy() == other

    def __ne__(self, other: object) -> Any:
        return self.numpy() != other

    def __hash__(self) -> int:
        return id(self)

    def __bool__(self) -> bool:
        return bool(self.numpy())

    def __repr__(self) -> str:
        return f"DeviceArray({self.shape}, {str(self.dtype)!r}, {self.device!r})"

    def __reduce__(self) -> tuple[Any, ...]:
        return to_device, (self.numpy(), self.device)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if copy is False:
            raise ValueError("a device array cannot be given to NumPy without a copy.")
        return np.asarray(self.numpy(), dtype)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        if function in (np.may_share_memory, np.shares_memory):
            return args[0] is args[1]
        return function(*_replaced(args, _read_only), **_replaced(kwargs, _read_only))


def to_device(array: Any, target: str = "opencl") -> DeviceArray:
    """A copy of an array on a device, such as "opencl:1"."""
    host = as_array(array)
    host = np.asarray(array) if host is None else host
    result = DeviceArray(host.shape, host.dtype, target)
    result.set(host)
    return result


def _read_only(value: Any) -> Any:
    """What is written to a copy would be lost."""
    if not isinstance(value, DeviceArray):
        return value
    host = value.numpy()
    host.flags.writeable = False
    return host


def _replaced(value: Any, replace: Callable[[Any], Any], copies: list[tuple[Any, Any]] | None = None) -> Any:
    """With `replace` applied to what its tuples, lists and dicts hold. One in which nothing changes is itself.

    Each other one is added to `copies`, with its copy.
    """
    if type(value) is not dict and not isinstance(value, tuple | list):
        return replace(value)
    old = [*value.values()] if type(value) is dict else value
    new = [_replaced(item, replace, copies) for item in old]
    if all(a is b for a, b in zip(old, new, strict=True)):
        return value
    copy = dict(zip(value, new, strict=True)) if type(value) is dict else getattr(value, "_make", type(value))(new)
    if copies is not None:
        copies.append((value, copy))
    return copy


def _refill(container: Any, items: Any) -> None:
    if type(container) is dict:
        container.clear()
        container.update(items)
    elif isinstance(container, list):
        container[:] = items


def through_host(kernel: Kernel, arguments: Arguments, run: Callable[..., Any]) -> Any:
    """What `run(kernel, args, kwargs)` gives for copies on the host, with what it changes and makes copied back."""
    arrays = {id(value): value for value in arguments.values if isinstance(value, DeviceArray)}
    hosts = {key: array.numpy() for key, array in arrays.items()}
    before = {key: host.tobytes() for key, host in hosts.items()}
    device = next(iter(arrays.values())).device
    known = {id(value): value for value in arguments.values} | {id(hosts[key]): arrays[key] for key in arrays}

    def on_device(value: Any) -> Any:
        if type(value) is not np.ndarray or value.dtype.kind not in "biuf":
            return value
        if id(value) not in known:
            known[id(value)] = to_device(value, device)
        return known[id(value)]

    copies: list[tuple[Any, Any]] = []
    args, kwargs = _replaced((arguments.args, arguments.kwargs), lambda value: hosts.get(id(value), value), copies)
    try:
        result = run(kernel if _has_target(kernel) else kernel.on(device), args, kwargs)
    finally:
        for key, host in hosts.items():
            if host.tobytes() != before[key]:
                arrays[key].set(host)
        for container, copy in copies:
            _refill(container, _replaced(copy, on_device))
    return _replaced(result, on_device)


def _has_target(kernel: Kernel) -> bool:
    return bool(kernel._target or os.environ.get("MH_TARGET"))


def call_on_device(kernel: Kernel, arguments: Arguments) -> Any:
    """Runs a call that no plan fits, and keeps plans for the next."""

    def run(runner: Kernel, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        result = runner(*args, **kwargs)
        for plan in _native.matching_plans(runner._plans, *Arguments(args, kwargs).as_call()):
            checks = tuple(
                (DEVICE_ARRAY, (value.dtype, value.shape)) if isinstance(value, DeviceArray) else check
                for value, check in zip(arguments.values, plan.checks, strict=True)
            )
            kinds = [kind for kind, _ in checks]
            siblings = [each for each in kernel._plans if each.outputs is plan.outputs]
            if plan.serves_devices and not any([kind for kind, _ in each.checks] == kinds for each in siblings):
                compiled = plan.kernel if _has_target(kernel) else plan.kernel.on("opencl")
                kernel._keep(plan._replace(checks=checks, kernel=compiled))
        return result

    return through_host(kernel, arguments, run)
