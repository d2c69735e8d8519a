"""Calling a library's function from a traced one: through our version of it, or else for real."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Mapping, Sequence
from itertools import zip_longest
from types import BuiltinFunctionType, MethodDescriptorType
from typing import Any, NamedTuple, TypeVar

import numpy as np

from ._cv import find_version
from ._errors import Error, InternalError, StrictError, Unsupported
from ._mirrors import CONTAINERS
from ._number import NUMBER_TYPES, Number
from ._purity import is_pure, module_of, name_of
from ._storage import Lazy, Origin, Storage
from ._trace import Trace, current_trace, set_current_trace

F = TypeVar("F", bound=Callable[..., Any])

# Once Python runs at each call anyway, NumPy is done with so few elements before we have found their code.
_FEW_ELEMENTS = 512


class _Version(NamedTuple):
    function: Callable[..., Any]
    is_always_used: bool
    takes_deferred: bool


_versions: dict[Any, _Version] = {}
#: Each is asked about a function that has no version yet, and may register one. They save importing a library early.
finders: list[Callable[[Any], None]] = [find_version]


def traces(*real: Any, always: bool = False, deferred: bool = False) -> Callable[[F], F]:
    """Registers the traced version of pure functions, ufuncs, types or unbound methods.

    It gets the same arguments, among which are Arrays and Numbers. It raises Unsupported, before it has changed
    anything, to have the real one called; a TypeError or an Error does the same. Unless `always` is set, the real one
    is also called when every Array is a known constant, or there is none. With `deferred`, it is given Arrays whose
    shape is not known yet.
    """

    def register(function: F) -> F:
        _versions.update(dict.fromkeys(real, _Version(function, always, deferred)))
        return function

    return register


def has_version(function: Any) -> bool:
    """Whether a traced version is registered by now."""
    return function in _versions


def _version_of(function: Any) -> _Version | None:
    try:
        for finder in finders:
            if function not in _versions:
                finder(function)
        return _versions.get(function)
    except TypeError:  # it cannot be hashed
        return None


def collect(value: Any, arrays: list[Lazy]) -> list[Lazy]:
    """Adds the Arrays that a value holds."""
    kind = type(value)  # isinstance would see through a Proxy
    if issubclass(kind, Lazy):
        arrays.append(value)
    elif issubclass(kind, tuple | list):
        for item in value:
            collect(item, arrays)
    elif kind is dict:
        collect(list(value.values()), arrays)
    elif kind is slice:
        collect((value.start, value.stop, value.step), arrays)
    return arrays


def _is_worth_tracing(trace: Trace, version: _Version, arrays: list[Lazy]) -> bool:
    if version.takes_deferred and any(array.is_deferred for array in arrays):
        return True
    storages = [array.storage for array in arrays]
    if version.is_always_used:
        return True
    if all(storage.is_known for storage in storages):
        sides = zip_longest(*[array.shape[::-1] for array in arrays], fillvalue=1)
        return trace.most_known is not None and math.prod(map(max, sides)) > trace.most_known
    if trace.is_repeatable or trace.is_strict:
        return True
    return any(each.storage.pending or math.prod(each.shape) > _FEW_ELEMENTS for each in arrays)


def call(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], owner: Any = None) -> Any:
    """What `function(*args, **kwargs)` gives in a traced function. `owner` is the object whose method it is."""
    trace = current_trace()
    if trace and (delegated := trace.delegate(function, args, kwargs)) is not None:
        return delegated
    arrays = collect((args, kwargs), [])
    version = _version_of(function)
    cause = ""
    if trace and version and _is_worth_tracing(trace, version, arrays):
        try:
            if not trace.can_grow():
                raise Unsupported("the function takes too many steps")
            if trace.memo:
                return trace.memo.call(trace, version.function, args, kwargs, arrays)
            return version.function(*args, **kwargs)
        except (StrictError, InternalError) as error:
            trace.fail(error)
            raise
        except (Unsupported, TypeError, Error) as refusal:
            cause = f" here: {refusal.cause if isinstance(refusal, Error) else refusal}"
    reason = f"{name_of(function)} is not compiled{cause}"
    return call_real(function, args, kwargs, reason, owner is None and (version is not None or is_pure(function)))


def call_real(function: Any, args: Sequence[Any], kwargs: Mapping[str, Any], reason: str, pure: bool = True) -> Any:
    """Calls a function on real values. Unless they are all known, that breaks the graph for this reason.

    A pure function changes nothing but its arguments, and gives a result that depends on them alone.
    """
    trace = current_trace()
    arrays = collect((args, kwargs), [])
    if not trace:
        return function(*_left_over(args), **_left_over(kwargs))
    if pure and not kwargs and any(isinstance(each, Number) for each in args):  # noqa: SIM102
        if all(isinstance(each, (Number, *NUMBER_TYPES)) for each in args):
            return _adopt(trace, trace.numbers.derive(function, args), {}, Origin.CONSTANT, pure)
    is_known = trace.expose([array.storage for array in arrays], reason)
    if not pure:
        if is_known:
            trace.note_break(reason)
        if trace.checks:  # the function may never get here
            trace.flush()
        trace.note_effect()
    exposed = {id(array): array.exposed() for array in arrays}
    is_foreign = not pure and not _keeps_nothing(function)
    if is_foreign and _may_write_unseen(function):
        trace.flush()
    if shares := is_foreign and _may_reach_containers(function, [*args, *kwargs.values()]):
        real_args, real_kwargs = _shared(trace, args, kwargs)
    else:
        real_args, real_kwargs = trace.adapter.restore((tuple(args), dict(kwargs)), exposed)
    for array in arrays if is_foreign else ():
        array.storage.share()
    set_current_trace(None)
    try:
        result = function(*real_args, **real_kwargs)
    finally:
        set_current_trace(trace)
        if shares:
            trace.adapter.refresh()
    given = {id(exposed[id(array)]): array for array in arrays if isinstance(exposed[id(array)], np.ndarray)}
    origin = Origin.SHARED if is_foreign else Origin.CONSTANT if pure and is_known else Origin.COMPUTED
    return _adopt(trace, result, given, origin, pure)


def _keeps_nothing(function: Any) -> bool:
    """Whether it keeps no argument, changes no list, and returns nothing that another can reach."""
    return module_of(function).startswith(("cv2", "numpy")) and getattr(function, "__name__", "") != "shuffle"


def _may_reach_containers(function: Any, values: list[Any]) -> bool:
    """Whether it may read or change a container or a variable of the traced function's."""
    is_native = isinstance(function, BuiltinFunctionType | MethodDescriptorType) and function is not next
    return not is_native or any(type(value) in CONTAINERS for value in values)


def _may_write_unseen(function: Any) -> bool:
    """Whether it may change an array that it is not given, as a camera's driver or a user's generator does."""
    module = module_of(getattr(function, "__objclass__", function))
    return function is next or module.partition(".")[0] not in sys.stdlib_module_names


def _shared(trace: Trace, args: Sequence[Any], kwargs: Mapping[str, Any]) -> Any:
    """The real arguments, once all that untraced code can reach is up to date."""
    if any(storage.pending and storage.memory is not None for storage in trace.storages()):
        trace.flush()
    adapter = trace.adapter
    adapter.write_back()
    return [*map(adapter.kept, args)], {name: adapter.kept(value) for name, value in kwargs.items()}


def _left_over(value: Any) -> Any:
    """The real values, for an Array that has outlived its call."""
    if isinstance(value, Lazy | Number):
        return value.computed() if isinstance(value, Lazy) else value.value
    if isinstance(value, dict):
        return {key: _left_over(item) for key, item in value.items()}
    return type(value)(map(_left_over, value)) if type(value) in (tuple, list) else value


def _adopt(trace: Trace, result: Any, given: dict[int, Lazy], origin: Origin, pure: bool) -> Any:
    from ._array import Array

    if type(result) is np.ndarray:
        if id(result) in given:
            return given[id(result)]
        return Array(Storage(trace, result, origin), result.shape, result.dtype)
    if type(result) is list and origin is Origin.SHARED:
        return trace.adapter.made(result)
    if type(result) in (tuple, list) or (isinstance(result, tuple) and hasattr(result, "_make")):
        return getattr(result, "_make", type(result))([_adopt(trace, item, given, origin, pure) for item in result])
    if isinstance(result, Number) or (pure and not callable(result) and not hasattr(result, "__next__")):
        return result if type(result).__module__.partition(".")[0] != "cv2" else trace.adapter.made(result)
    return trace.adapter.made(result)
