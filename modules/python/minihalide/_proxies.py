"""What stands for modules, library functions and objects in a traced function."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator
from types import BuiltinFunctionType, FunctionType, MethodType, ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from ._calls import call, call_real
from ._purity import name_of
from ._trace import current_trace

if TYPE_CHECKING:
    from ._adapt import Adapter

_MISSING: Any = object()


class Proxy:
    """Reading its attributes leaves guards. Whatever else is done to it is done to the real object, at each call."""

    __slots__ = ("_mh_adapter", "_mh_real")
    _mh_adapter: Adapter
    _mh_real: Any

    def __init__(self, adapter: Adapter, real: Any) -> None:
        object.__setattr__(self, "_mh_adapter", adapter)
        object.__setattr__(self, "_mh_real", real)

    def __getattribute__(self, name: str) -> Any:
        if name in ("_mh_adapter", "_mh_real"):
            return object.__getattribute__(self, name)
        return _attribute(self, name)

    def __setattr__(self, name: str, value: Any) -> None:
        _for_real(setattr, self, name, value)

    def __delattr__(self, name: str) -> None:
        _for_real(delattr, self, name)

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        real = self._mh_real
        if not isinstance(real, type) and (method := _own_method(self, "__call__")):
            return method(*args, **kwargs)
        return call(real, args, kwargs)

    def __eq__(self, other: object) -> Any:
        return _compared(operator.eq, self, other)

    def __ne__(self, other: object) -> Any:
        return _compared(operator.ne, self, other)

    def __hash__(self) -> int:
        return hash(self._mh_real)

    def __bool__(self) -> bool:
        kind = type(self._mh_real)
        return not (hasattr(kind, "__bool__") or hasattr(kind, "__len__")) or bool(_for_real(bool, self))

    def __iter__(self) -> Iterator[Any]:
        method = _own_method(self, "__iter__")
        iterator: Iterator[Any] = method() if method else _for_real(iter, self)
        return iterator

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[Any, ...]:
        return (self._mh_real,)


class Super:
    """What super() gives in a traced method."""

    def __init__(self, kind: Proxy, instance: Proxy) -> None:
        object.__setattr__(self, "both", (kind, instance))

    def __getattribute__(self, name: str) -> Any:
        kind, instance = object.__getattribute__(self, "both")
        adapter, bases = instance._mh_adapter, type(instance._mh_real).__mro__
        for base in bases[bases.index(kind._mh_real) + 1 :]:
            if name in vars(base):
                if not adapter.follows(vars(base)[name]):
                    break
                adapter.trace.guards.attribute(base, name)
                return MethodType(adapter.adapt(vars(base)[name]), instance)
        adapter.trace.is_repeatable = False
        return adapter.adapt(getattr(super(kind._mh_real, instance._mh_real), name))


def _for_real(function: Callable[..., Any], proxy: Proxy, *rest: Any) -> Any:
    reason = f"it uses an object of the type {type(proxy._mh_real).__name__}"
    return call_real(function, (proxy, *rest), {}, reason, pure=False)


def _compared(comparison: Callable[[Any, Any], Any], proxy: Proxy, other: Any) -> Any:
    real = proxy._mh_real
    if _class_attribute(type(real), "__eq__") is object.__eq__ or isinstance(real, BuiltinFunctionType | MethodType):
        return comparison(real, other._mh_real if type(other) is Proxy else other)
    return _for_real(comparison, proxy, other)  # it goes by contents, which may change


def _class_attribute(kind: type, name: str) -> Any:
    return next((vars(base)[name] for base in kind.__mro__ if name in vars(base)), _MISSING)


def _own_method(proxy: Proxy, name: str) -> Any:
    """A method of the user's, to be traced."""
    adapter, kind = proxy._mh_adapter, type(proxy._mh_real)
    function = _class_attribute(kind, name)
    if not adapter.follows(function):
        return None
    adapter.trace.guards.attribute(kind, name)
    return MethodType(adapter.adapt(function), proxy)


def _attribute(proxy: Proxy, name: str) -> Any:
    adapter, real = proxy._mh_adapter, proxy._mh_real
    guards = adapter.trace.guards
    if name == "__class__":
        return type(real)  # super() and isinstance go by it
    if isinstance(real, ModuleType):
        value = getattr(real, name, _MISSING)
        guards.item(vars(real), name)
        adapter.trace.is_repeatable &= value is _MISSING or name in vars(real)
        return getattr(real, name) if value is _MISSING else adapter.adapt(value)
    if isinstance(real, type):
        return _attribute_of_class(proxy, name)

    namespace = getattr(real, "__dict__", None)
    inherited = _class_attribute(type(real), name)
    if type(namespace) is dict:
        guards.item(namespace, name)
    if isinstance(inherited, property) and adapter.follows(inherited.fget):
        guards.attribute(type(real), name)
        return adapter.adapt(inherited.fget)(proxy)
    if type(namespace) is dict and name in namespace and not hasattr(inherited, "__set__"):
        return adapter.adapt(namespace[name])
    if method := _own_method(proxy, name):
        return method
    if isinstance(inherited, classmethod | staticmethod):
        return getattr(adapter.adapt(type(real)), name)
    if isinstance(inherited, FunctionType) or (callable(inherited) and hasattr(inherited, "__objclass__")):
        return _library_method(proxy, inherited)
    return _plain_attribute(adapter, real, name)


def _library_method(proxy: Proxy, method: Any) -> Callable[..., Any]:
    if type(proxy._mh_real) is np.ufunc:  # np.add.reduce is a function of its own
        return Proxy(proxy._mh_adapter, getattr(proxy._mh_real, method.__name__))
    return lambda *args, **kwargs: call(method, (proxy, *args), kwargs, owner=proxy)


def _attribute_of_class(proxy: Proxy, name: str) -> Any:
    adapter, real = proxy._mh_adapter, proxy._mh_real
    found = _class_attribute(real, name)
    if isinstance(found, classmethod) and adapter.follows(found.__func__):
        return MethodType(adapter.adapt(found.__func__), proxy)
    if name == "dtype" and real.__module__ == "numpy":
        return np.dtype(real)  # so that NumPy takes the proxy of np.uint8 for a dtype
    return _plain_attribute(adapter, real, name)


def _plain_attribute(adapter: Adapter, real: Any, name: str) -> Any:
    try:
        value = getattr(real, name)
    except AttributeError:
        if not name.startswith("__"):
            adapter.trace.numbers.require(hasattr, [[real], [name]], False)
        raise
    if getattr(real, name) is value:
        adapter.trace.guards.attribute(real, name)
    elif not name.startswith("__") and not (callable(value) and isinstance(real, type)):
        adapter.trace.is_repeatable = False
    return adapter.adapt(value)


def _forward(name: str, function: Callable[..., Any], is_reflected: bool = False) -> None:
    def method(self: Proxy, *rest: Any) -> Any:
        if own := _own_method(self, name):
            return own(*rest)
        real = self._mh_real
        if isinstance(real, type) or type(real).__module__.startswith("numpy.lib"):  # int | None, np.mgrid[...]
            if (trace := current_trace()) and (grid := trace.delegate(function, (real, *rest), {})) is not None:
                return grid
            return call_real(function, (self, *rest), {}, f"{name_of(real)} is not compiled")
        return _for_real((lambda a, b: function(b, a)) if is_reflected else function, self, *rest)

    setattr(Proxy, name, method)


def _add_methods() -> None:
    functions: tuple[Callable[..., Any], ...] = (len, next, str, repr, format, int, float, abs, reversed)
    for function in functions:
        _forward(f"__{function.__name__}__", function)
    for name in ("getitem", "setitem", "delitem", "contains", "index", "neg", "invert", "lt", "le", "gt", "ge"):
        _forward(f"__{name}__", getattr(operator, name))
    for name in ("add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and", "or", "xor"):
        _forward(f"__{name}__", getattr(operator, f"__{name}__"))
        _forward(f"__r{name}__", getattr(operator, f"__{name}__"), True)
        _forward(f"__i{name}__", getattr(operator, f"__i{name}__"))
    _forward("__enter__", lambda real: real.__enter__())
    _forward("__exit__", lambda real, *details: real.__exit__(*details))


_add_methods()
