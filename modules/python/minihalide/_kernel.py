"""The decorator."""

from __future__ import annotations

import copy
import functools
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FunctionType, MethodType
from typing import TYPE_CHECKING, Any, TypeVar, cast, overload

from . import _native
from ._arguments import Arguments
from ._errors import Error
from ._memo import Memo
from ._parts import Parts
from ._trace import Trace, current_trace
from ._traced_call import TracedCall, Untraceable

if TYPE_CHECKING:
    from inspect import Parameter

    from ._adapt import Adapter
    from ._explain import Explanation
    from ._plans import Plan
    from ._schedule_files import Progress, Tuning

_T = TypeVar("_T")
_MOST_PLANS = 64
_MOST_BYTES_IN_PLANS = 256 << 20


class Kernel(_native.Dispatcher):
    """A function that is compiled when it is first called. Calls take the function's arguments, and `out`."""

    __module__ = "minihalide"
    __wrapped__: Callable[..., Any]
    #: Whether the undecorated function means the same, so that it can stand in where tracing fails.
    _can_run_plainly = True
    _memo: Memo | None = None
    _target: str | None = None
    _is_strict: bool
    _plans: list[Plan]
    _by_target: dict[str | None, Kernel]
    #: The copies that `on` makes share it.
    _shared_parts: list[Parts]
    #: The user's own, which a traced function may read and change as it does those of a function.
    _attributes: dict[str, Any]

    def __init__(self, function: Callable[..., Any], strict: bool = False) -> None:
        if not callable(function):
            raise Error(f"a kernel is made from a function, but got {type(function).__name__}.")
        # Past `__setattr__`, since a first call makes a kernel of each of cv2's functions.
        vars(self).update(
            {name: getattr(function, name) for name in functools.WRAPPER_ASSIGNMENTS if hasattr(function, name)},
            __wrapped__=function,
            _is_strict=strict,
            _plans=[],
            _by_target={},
            _shared_parts=[Parts()],
            _attributes={},
        )

    if TYPE_CHECKING:

        def __call__(self, *args: Any, **kwargs: Any) -> Any: ...

    else:

        def __getattr__(self, name):
            try:
                return vars(self)["_attributes"][name]
            except KeyError:
                raise AttributeError(f"a kernel has no attribute {name!r}") from None

        def __setattr__(self, name, value):
            # Ours are set by the constructor, or have a default in the class.
            is_ours = name in vars(self) or name.startswith("__") or hasattr(type(self), name)
            (vars(self) if is_ours else self._attributes)[name] = value

    def __get__(self, instance: Any, owner: type | None = None) -> Any:
        return self if instance is None else MethodType(self, instance)

    def __repr__(self) -> str:
        return f"<minihalide kernel {getattr(self, '__qualname__', self.__wrapped__)}>"

    def on(self, target: str) -> Kernel:
        """The same kernel on another target, such as "avx2" or "opencl"."""
        if target == self._target:
            return self
        if target not in self._by_target:
            _native.check_target(target)
            other = copy.copy(self)
            other._target = target
            self._by_target[target] = other
        return self._by_target[target]

    def __copy__(self) -> Kernel:
        other = type(self).__new__(type(self))
        vars(other).update(vars(self), _plans=[], _by_target={}, _memo=None)
        return other

    def explain(self, *args: Any, **kwargs: Any) -> Explanation:
        """How a call with these arguments runs: its fused parts, their schedules, and what Python does between them."""
        from ._explain import explain

        return self._on_host_arrays(explain, args, kwargs)

    def tune(self, *args: Any, seconds: float = 2, progress: Progress | None = None, **kwargs: Any) -> Tuning:
        """Times other schedules on these arguments, for about so long per fused part, and keeps the fastest.

        `progress` gets the part's report after each candidate, and ends its search by returning False.
        """
        from ._schedule_files import tune

        return self._on_host_arrays(
            lambda kernel, given, named: tune(kernel, given, named, seconds, progress), args, kwargs
        )

    def batch(self, /, *args: Any, mapped: Any = None, out: Any = None, **kwargs: Any) -> Any:
        """Calls it on each item along a leading axis, and stacks the results.

        `mapped` gives the positions or names of the arguments that have items. By default they are the first array (or
        list of arrays) and all others of its rank and length.
        """
        from ._batch import batch

        return self._on_host_arrays(
            lambda kernel, given, named: batch(kernel, given[1:], named, mapped, given[0]), (out, *args), kwargs
        )

    def _on_host_arrays(self, run: Callable[..., _T], args: tuple[Any, ...], kwargs: dict[str, Any]) -> _T:
        """`run(kernel, args, kwargs)`, which is given copies of any device arrays."""
        # No device array exists before its module is imported.
        if (device := sys.modules.get("minihalide._device")) and (given := Arguments(args, kwargs)).has_device_array():
            return cast("_T", device.through_host(self, given, run))
        return run(self, args, kwargs)

    def _parameters(self) -> list[Parameter]:
        """Also of a decorated function, a method, a partial or a callable object."""
        from inspect import signature

        try:
            return list(signature(self.__wrapped__).parameters.values())
        except (TypeError, ValueError):  # it is compiled, and does not tell
            return []

    @functools.cached_property
    def _takes_out(self) -> bool:
        return any(each.name == "out" for each in self._parameters())

    def _parameter_names(self) -> list[str]:
        """Those that a call can fill by position."""
        return [each.name for each in self._parameters() if each.kind <= each.POSITIONAL_OR_KEYWORD]

    def _pop_out(self, kwargs: dict[str, Any]) -> Any:
        """Takes `out` from a call's keywords, unless it is the function's own."""
        return kwargs.pop("out") if "out" in kwargs and not self._takes_out else None

    def compile_count(self) -> int:
        """How many variants of machine code it holds."""
        return self._parts.compile_count()

    @property
    def _parts(self) -> Parts:
        return self._shared_parts[0]

    def _traced_function(self, adapter: Adapter) -> Callable[..., Any]:
        """What is called on lazy arrays."""
        function = self.__wrapped__
        traced: Callable[..., Any] = (
            adapter.clone(function) if type(function) is FunctionType else adapter.adapt(function)
        )
        return traced

    def inlined(self, adapter: Adapter) -> Callable[..., Any]:
        """What another kernel's function calls in its place, so that both fuse."""
        inlined = Inlined(lambda: self._traced_function(adapter), self._pop_out)
        inlined.__dict__ = adapter.adapt(self._attributes)
        return inlined

    def _call_without_plan(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        if trace := current_trace():
            return self.inlined(trace.adapter)(*args, **kwargs)
        arguments = Arguments(args, kwargs)
        if arguments.has_dask():
            from ._dask import call_on_dask

            return call_on_dask(self, arguments)
        if arguments.is_rewritten:
            result = _native.run_plans(self._plans, *arguments.as_call())
            if result is not NotImplemented:
                return result
        if arguments.has_device_array():
            from ._device import call_on_device

            return call_on_device(self, arguments)
        try:
            call = TracedCall(self, arguments)
            with self._lend_memo(call.trace), call:
                call.run_function()
                result = call.result()
                self._keep(call.plan())
                return result
        except Untraceable:
            pass
        plain_args, plain_kwargs = arguments.rebuild(arguments.values.__getitem__, _visit)
        out = self._pop_out(plain_kwargs)
        return _into(self.__wrapped__(*plain_args, **plain_kwargs), out)

    @contextmanager
    def _lend_memo(self, trace: Trace) -> Iterator[None]:
        trace.memo = memo = vars(self).pop("_memo", None) or Memo()
        yield
        trace.memo = None
        # An array that has outlived the call may still need its nodes.
        is_done = not any(storage.pending and not storage.is_external for storage in trace.storages())
        if not trace.is_repeatable and is_done and memo.finish():
            self._memo = memo

    def _keep(self, plan: Plan | None) -> None:
        kept = [each for each in self._plans if _native.guards_hold(each.guards)]
        kept = [plan, *kept[: _MOST_PLANS - 1]] if plan else kept
        while len(kept) > 1 and sum(each.bytes_held() for each in kept) > _MOST_BYTES_IN_PLANS:
            kept.pop()
        self._plans = kept

    @functools.cached_property
    def _portable(self) -> Callable[..., Any]:
        """The function under a name that pickle can find, since the kernel has taken its own."""
        function = self.__wrapped__
        assert isinstance(function, FunctionType)
        twin = FunctionType(function.__code__, function.__globals__, None, function.__defaults__, function.__closure__)
        twin.__kwdefaults__, twin.__annotations__ = function.__kwdefaults__, function.__annotations__
        twin.__module__, twin.__qualname__ = function.__module__, function.__qualname__ + "._portable"
        return twin

    def __reduce__(self) -> tuple[Any, ...]:
        named = _find(self.__wrapped__)
        is_named = isinstance(named, Kernel) and named.__wrapped__ is self.__wrapped__
        function, sources = named._portable if is_named else self.__wrapped__, {}
        if "cloudpickle" in sys.modules:
            from ._sent_source import sources_of

            sources = sources_of(function)
        return _unpickle, (type(self), function, self._options(), self._target, sources)

    def _options(self) -> dict[str, Any]:
        """The constructor's arguments, but for the function."""
        return {"strict": self._is_strict}


class Inlined:
    """A kernel, as a traced function sees it."""

    __slots__ = ("__dict__", "_mh_pop_out", "_mh_traced")

    def __init__(self, traced: Callable[[], Callable[..., Any]], pop_out: Callable[[dict[str, Any]], Any]) -> None:
        self._mh_traced, self._mh_pop_out = traced, pop_out

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        out = self._mh_pop_out(kwargs)
        return _into(self._mh_traced()(*args, **kwargs), out)


def _visit(container: Any, visit: Callable[[Any], Any]) -> Any:
    for item in container.values() if isinstance(container, dict) else container:
        visit(item)
    return container


def _into(result: Any, out: Any) -> Any:
    if isinstance(out, tuple | list):
        return tuple(_into(*pair) for pair in zip(result, out, strict=True))
    if out is None:
        return result
    if (result.shape, result.dtype) != (out.shape, out.dtype):
        raise Error(f"out is {out.shape} {out.dtype}, but the result is {result.shape} {result.dtype}.")
    out[...] = result
    return out


def _find(function: Any) -> Any:
    """What the function's name now stands for."""
    found: Any = sys.modules.get(getattr(function, "__module__", ""))
    for name in getattr(function, "__qualname__", "").removesuffix("._portable").split("."):
        found = getattr(found, name, None)
    return found


def _unpickle(kind: type[Kernel], function: Any, options: dict[str, Any], target: str | None, sources: Any) -> Kernel:
    if sources:
        from ._sent_source import restore

        restore(function, sources)
    found = _find(function)
    is_same = type(found) is kind and vars(found).get("_portable") is function and found._options() == options
    restored: Kernel = found if is_same else kind(function, **options)
    return restored.on(target) if target else restored


@functools.cache
def _import_all(skipped: tuple[str, ...]) -> None:
    from pkgutil import walk_packages

    for module in walk_packages([os.path.dirname(__file__)], "minihalide."):
        if not module.name.startswith(skipped):
            __import__(module.name)


def _finish_imports() -> None:
    """A first call imports modules. If another thread is doing that at a fork, the child would wait for it for ever."""
    if len(sys._current_frames()) > 1:
        _native.check_target("host")  # which is detected once
        _import_all(() if "dask.array" in sys.modules else ("minihalide._dask",))


os.register_at_fork(before=_finish_imports)


@overload
def kernel(function: Callable[..., Any], /, *, strict: bool = False) -> Kernel: ...
@overload
def kernel(*, strict: bool = False) -> Callable[[Callable[..., Any]], Kernel]: ...
def kernel(function: Callable[..., Any] | None = None, /, *, strict: bool = False) -> Any:
    """Fuses a function's cv2 and NumPy calls into machine code. The results stay the same.

    What cannot be compiled runs through the real library, between fused parts. With `strict`, it is an Error.
    """
    return Kernel(function, strict) if function is not None else lambda function: Kernel(function, strict)
