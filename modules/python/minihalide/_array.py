"""The ndarray that a traced function sees. What it can compile is in `_numpy`; all else is done to the real array."""

from __future__ import annotations

import copy
import math
import operator
from collections.abc import Callable, Iterator
from functools import cache
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _numpy
from ._calls import call, call_real
from ._graph import Node
from ._storage import Kind, Lazy, Storage
from ._trace import current_trace, give_up

_OPERATORS = (
    "add",
    "sub",
    "mul",
    "truediv",
    "floordiv",
    "mod",
    "pow",
    "matmul",
    "lshift",
    "rshift",
    "and",
    "or",
    "xor",
)


class Array(Lazy):
    """An ndarray or a computed scalar, as its `kind` says."""

    __slots__ = ()

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize

    @property
    def nbytes(self) -> int:
        return self.size * self.itemsize

    @property
    def real(self) -> Any:
        return call(member("real"), (self,), {}) if self.dtype.kind in "cO" else self

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_") or name in Lazy.__slots__:
            raise AttributeError(name)
        if callable(getattr(self.real_type, name)):
            return lambda *args, **kwargs: call(member(name), (self, *args), kwargs)
        return call(member(name), (self,), {})

    def __setattr__(self, name: str, value: Any) -> None:
        if name in ("shape", "dtype") and _is_set(self, name):
            raise give_up(f"an array's {name} is assigned to")
        object.__setattr__(self, name, value)

    @property
    def real_type(self) -> type:
        """The type of what it stands for."""
        if self.kind is Kind.PYTHON_SCALAR:
            return type(self.dtype.type().item())
        return np.ndarray if self.kind is Kind.ARRAY else self.dtype.type

    def __len__(self) -> int:
        if not self.shape:
            raise TypeError("len() of unsized object")
        return self.shape[0]

    def __iter__(self) -> Iterator[Any]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Any:
        from ._numpy.indexing import get_item

        return get_item(self, key)

    def __setitem__(self, key: Any, value: Any) -> None:
        call(operator.setitem, (self, key, value), {})

    def __bool__(self) -> bool:
        return bool(self.looked_at("Python branches on a computed value"))

    def __index__(self) -> int:
        if self.ndim or self.dtype.kind not in "iub":
            raise TypeError("only integer scalar arrays can be converted to a scalar index")
        return operator.index(self.looked_at("Python needs a computed integer"))

    def __hash__(self) -> int:
        if self.kind is Kind.ARRAY:
            raise TypeError("unhashable type: 'numpy.ndarray'")
        return hash(self.looked_at())

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        return np.asarray(self.computed(), dtype, copy=copy)

    def __buffer__(self, flags: int) -> memoryview:
        return memoryview(self.computed())

    def __dlpack__(self, **options: Any) -> Any:
        return self.computed().__dlpack__(**options)

    def __dlpack_device__(self) -> Any:
        return np.empty(0).__dlpack_device__()

    def __reduce_ex__(self, protocol: Any) -> Any:
        return copy.copy(self.looked_at()).__reduce_ex__(protocol)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *operands: Any, **options: Any) -> Any:
        return call(ufunc if method == "__call__" else getattr(ufunc, method), operands, options)

    def __array_function__(self, function: Any, types: Any, args: Any, kwargs: Any) -> Any:
        return call(function, args, kwargs)

    if TYPE_CHECKING:
        # `_add_methods` gives it these, and the other operators.
        def __add__(self, other: Any) -> Any: ...
        def __sub__(self, other: Any) -> Any: ...
        def __mul__(self, other: Any) -> Any: ...
        def __truediv__(self, other: Any) -> Any: ...


def wrap(node: Node, kind: Kind = Kind.ARRAY) -> Array:
    """A new array, in the current trace, that holds a node."""
    trace = current_trace()
    assert trace
    return Array(Storage(trace, node), node.shape, node.dtype, kind=kind)


@cache
def member(name: str) -> Callable[..., Any]:
    """The function that calls a method, or reads an attribute, of an array or a scalar. `traces` takes it."""

    def function(array: Any, /, *args: Any, **kwargs: Any) -> Any:
        found = getattr(array, name)
        return found(*args, **kwargs) if callable(found) else found

    function.__name__, function.__qualname__ = name, f"ndarray.{name}"
    function.__module__ = __name__ if name in ("dump", "flat", "data", "ctypes") else "numpy"  # decides its purity
    return function if name != "resize" else _resize


def _resize(*_: Any, **__: Any) -> None:
    raise give_up("an array is resized in place")


def _is_set(array: Lazy, slot: str) -> bool:
    try:
        getattr(Lazy, slot).__get__(array)
    except AttributeError:
        return False
    return True


def _operator(function: Callable[..., Any], is_reflected: bool = False) -> Callable[..., Any]:
    def method(self: Array, *others: Any) -> Any:
        if others and getattr(type(others[0]), "__array_ufunc__", True) is None:
            return NotImplemented
        return call(function, (*others, self) if is_reflected else (self, *others), {})

    return method


def _looking(function: Callable[..., Any]) -> Callable[..., Any]:
    return lambda self, *rest: function(self.looked_at(), *rest)


def _add_methods() -> None:
    for name in _OPERATORS:
        setattr(Array, f"__{name}__", _operator(getattr(operator, f"__{name}__")))
        setattr(Array, f"__r{name}__", _operator(getattr(operator, f"__{name}__"), True))
        setattr(Array, f"__i{name}__", _operator(getattr(operator, f"__i{name}__")))
    for name in ("lt", "le", "gt", "ge", "eq", "ne", "neg", "pos", "abs", "invert"):
        setattr(Array, f"__{name}__", _operator(getattr(operator, name)))
    others = {"divmod": _operator(divmod), "rdivmod": _operator(divmod, True), "copy": _operator(copy.copy)}
    others["deepcopy"] = lambda self, _: copy.copy(self)
    others["contains"] = lambda *both: call_real(operator.contains, both, {}, "`in` is not compiled")
    for name, method in others.items():
        setattr(Array, f"__{name}__", method)
    looking: tuple[Callable[..., Any], ...] = (
        int,
        float,
        complex,
        str,
        repr,
        format,
        round,
        math.floor,
        math.ceil,
        math.trunc,
    )
    for function in looking:
        setattr(Array, f"__{function.__name__}__", _looking(function))


_add_methods()
_numpy.install()
