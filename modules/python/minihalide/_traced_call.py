"""Running a kernel's function once, on lazy arrays."""

from __future__ import annotations

import sys
from collections.abc import Callable
from functools import partial
from types import FunctionType
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._adapt import Adapter, is_value
from ._arguments import Arguments
from ._array import Array
from ._errors import Error, InternalError, StrictError, Unsupported, user_line
from ._number import NUMBER_TYPES, Number
from ._plans import ARRAY, EQUAL, IDENTICAL, SAME_TYPE, Ending, Plan, is_describable, runs_later
from ._storage import Lazy, Origin, Storage
from ._trace import Break, Trace, give_up, set_current_trace

if TYPE_CHECKING:
    from ._kernel import Kernel


class Untraceable(Exception):
    """The function raised on lazy arrays, and has done nothing yet. Running it plainly tells whose fault that is."""


class TracedCall:
    """Use it in a `with` statement: `run_function` runs the function, and `ending` is then what is left to compute."""

    ending: Ending
    _trace_type = Trace

    def __init__(self, kernel: Kernel, arguments: Arguments) -> None:
        self._kernel = kernel
        self._arguments = arguments
        self._values = [*arguments.values]
        self._checks: list[tuple[int, Any]] = [(EQUAL, value) for value in self._values]
        self.trace = self._trace_type(kernel._parts, kernel._target, kernel._is_strict, len(self._values))
        self.trace.adapter = Adapter(self.trace, kernel.__wrapped__)

    def __enter__(self) -> TracedCall:
        self._outer = set_current_trace(self.trace)
        return self

    def __exit__(self, *_: object) -> None:
        set_current_trace(self._outer)
        self.trace.adapter.release()
        vars(self).pop("ending", None)
        self.trace.checks.clear()
        self.trace.unwritten.clear()

    def run_function(self) -> None:
        trace, adapter = self.trace, self.trace.adapter
        # They outlive the function, so that what it writes to them is not lost.
        self._held: list[Any] = []
        args, kwargs = self._arguments.rebuild(self._argument, partial(adapter.copy_of, is_guarded=False))
        out = self._out(self._kernel._pop_out(kwargs))
        try:
            function = self._kernel._traced_function(adapter)
            self._add_defaults(function)
            result = self._run(function, args, kwargs)
        except (StrictError, InternalError):
            raise
        except Exception as error:
            if trace.is_strict or not self._kernel._can_run_plainly:
                if isinstance(error, Unsupported):
                    raise StrictError(f"{error}. Do that outside the kernel.", user_line(error.__traceback__)) from None
                raise
            if trace.has_effects:
                self._finish_effects()
                raise
            if trace.events is not None:
                trace.events[:] = [
                    Break(user_line(error.__traceback__), f"all of it runs undecorated, as tracing it gave {error!r}")
                ]
            raise Untraceable from error
        del args, kwargs
        adapter.write_back()
        self._end(result, out)

    def _run(self, function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> Any:
        trace = self.trace
        trace.caller = sys._getframe()
        try:
            result = function(*args, **kwargs)
            if runs_later(result) and not trace.has_effects:
                raise give_up("it returns an iterator or a function")
            return result
        finally:
            trace.caller = None
            if trace.failure:
                raise vars(trace).pop("failure")

    def _end(self, result: Any, out: Any) -> None:
        if not is_describable(result):
            self.trace.note_break("it returns an object that is no array, number, tuple, list or dict")
            self.trace.flush()
        self.ending = Ending(self.trace, result, out)

    def _finish_effects(self) -> None:
        self.trace.adapter.write_back()
        self.trace.flush()

    def _argument(self, index: int) -> Any:
        value = self._values[index]
        if type(value) is np.ndarray:
            self._checks[index] = (ARRAY, (value.dtype, value.shape, _native.is_fortran(value)))
            self._held.append(Array(Storage(self.trace, value, Origin.ARGUMENT, index), value.shape, value.dtype))
            return self._held[-1]
        if isinstance(value, NUMBER_TYPES) and (type(value) in (int, float) or isinstance(value, np.generic)):
            self._checks[index] = (SAME_TYPE, type(value))
            return Number(self.trace.numbers, value, index, frozenset([index]))
        if is_value(value):
            return value
        self._checks[index] = (IDENTICAL, value)
        return self.trace.adapter.adapt(value)

    def _out(self, out: Any) -> Any:
        if isinstance(out, tuple | list):
            return tuple(self._out(each) for each in out)
        if out is not None and not isinstance(out, Lazy):
            raise Error("out must be an array, or a tuple with an array or None for each result.")
        if out is None:
            return None
        # The function does not see it, so it does not count as an array that another might overlap.
        self.trace.forget(out.storage)
        return out.storage

    def _add_defaults(self, function: Callable[..., Any]) -> None:
        """A number among the defaults is passed at run time, so that giving another compiles nothing."""
        if not isinstance(function, FunctionType):
            return

        def vary(value: Any) -> Any:
            is_number = isinstance(value, NUMBER_TYPES) and not isinstance(value, bool)
            return Number(self.trace.numbers, value, -1, frozenset()) if is_number else value

        function.__defaults__ = function.__defaults__ and tuple(map(vary, function.__defaults__))
        named = function.__kwdefaults__
        function.__kwdefaults__ = named and {name: vary(value) for name, value in named.items()}

    def result(self) -> Any:
        return self.ending.run(self._values)

    def plan(self) -> Plan | None:
        """After `result`: what repeats this call, if anything can."""
        if not self.trace.is_repeatable or (self.trace.memo and self.trace.memo.has_replayed):
            return None
        for index in self.trace.numbers.pinned:
            self._checks[index] = (EQUAL, self._values[index])
        plan = self.ending.plan(self._arguments.keywords, self._checks)
        # They fail if the function has changed what it read.
        return plan if _native.guards_hold(plan.guards) else None
