"""From a function over lazy arrays to one of minihalide.cv."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, TypeVar, cast

from .._calls import call_real
from .._errors import Error, Unsupported
from .._kernel import Kernel

if TYPE_CHECKING:
    from .._adapt import Adapter

F = TypeVar("F", bound=Callable[..., Any])


def _reporting(body: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """There is no cv2 to leave a call to."""
    try:
        return body(*args, **kwargs)
    except Unsupported as refusal:
        raise Error(f"{body.__name__.lstrip('_')}: {refusal}.") from None


class Function(Kernel):
    """It runs at once on real arrays, as a kernel of one call, and fuses inside another kernel."""

    _can_run_plainly = False

    def _traced_function(self, adapter: Adapter) -> Callable[..., Any]:
        trace = adapter.trace
        trace.literals.clear()
        # One call reads all before it writes, so its arguments may overlap. Those that it writes to are added again.
        for storage in trace.storages():
            trace.forget(storage)
        return self.inlined(adapter)

    def inlined(self, adapter: Adapter) -> Callable[..., Any]:
        return functools.partial(_reporting, self.__wrapped__)

    def __repr__(self) -> str:
        return f"<minihalide.cv function {self.__wrapped__.__name__}>"

    def __reduce__(self) -> Any:
        return self.__wrapped__.__name__


def function(body: F) -> F:
    """`body` gets lazy arrays and Numbers, and raises Unsupported for what it cannot do."""
    return cast(F, Function(body))


def helper(body: F) -> F:
    """`body` gets real values, and runs in Python."""

    @functools.wraps(body)
    def call(*args: Any, **kwargs: Any) -> Any:
        return call_real(_reporting, (body, *args), kwargs, f"{body.__name__} needs known values")

    return cast(F, call)
