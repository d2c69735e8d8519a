"""A kernel's explicit loop over elements as a node."""

from __future__ import annotations

import ast
import builtins
from contextlib import suppress
from types import FrameType
from typing import Any

import numpy as np

from .._array import wrap
from .._errors import StrictError, Unsupported
from .._graph import Result
from .._layout import layout_of
from .._storage import Kind, Lazy
from .._trace import Trace
from .expressions import Frame
from .flow import VALUE, Label
from .joins import Conflict
from .procedure import Procedure
from .replay import program_of
from .source import names_in, read_before_assigned
from .statements import Translation, translate
from .tape import KINDS, PYTHON_KINDS, STATIC_NUMBERS, Number, Untranslatable, type_for

#: Among a loop's results, what the function returns from inside it.
RETURNED = "return"
# Tracing more steps than these, one element at a time, takes longer than running the function undecorated.
_MOST_TRACED_STEPS = 64


def run_loop(trace: Trace, loop: ast.For | ast.While, live: set[str], caller: FrameType) -> dict[str, Any] | None:
    """Adds the loop to the graph, and gives the new values of the `live` variables. None leaves it to Python."""
    variables = caller.f_locals
    wanted = [name for name in names_in(loop, ast.Store) if name in live]

    def run(t: Translation) -> dict[str, Any]:
        def lookup(name: str) -> Any:
            if name in variables:
                return _hoisted(t, trace, name, variables[name])
            if name in caller.f_code.co_varnames + caller.f_code.co_cellvars:
                raise KeyError(name)
            return caller.f_globals[name]

        frame = t.frame = Frame(caller.f_code.co_filename, lookup)
        needed = read_before_assigned([loop], set()).union(wanted)
        for name in names_in(loop, ast.Store):
            with suppress(KeyError):
                if name in needed:
                    t.slots[frame, name] = t.outside(lookup(name))
        t.slots[RETURNED] = True

        def execute(end: Label) -> None:
            frame.end = end
            t.execute([loop])
            t.slots[RETURNED] = False

        t.labelled(execute)
        results = {name: t.slots[frame, name] for name in wanted if (frame, name) in t.slots}
        if VALUE in t.slots:
            results[RETURNED] = (t.slots[RETURNED], t.slots[VALUE])
        _require_separate(t, trace)
        return {name: _exported(t, value) for name, value in results.items()}

    try:
        translation, results = translate(True, run)
        if not translation.touches_elements:
            return None
        return _record(trace, translation, results)
    except Untranslatable as refusal:
        t = refusal.translation
        # In a loop over passes, each pass may still be compiled.
        if (
            t.touches_elements
            and t.trips > _MOST_TRACED_STEPS
            and _depth(loop) < (3 if isinstance(loop, ast.For) else 2)
        ):
            if trace.is_strict:
                raise trace.fail(StrictError(f"this loop cannot be compiled: {refusal}.", t.line)) from None
            if not trace.has_effects:
                raise trace.fail(Unsupported(f"a loop over elements cannot be compiled: {t.line}: {refusal}")) from None
        return None


def _depth(node: ast.AST) -> int:
    return isinstance(node, (ast.For, ast.While)) + max(map(_depth, ast.iter_child_nodes(node)), default=0)


def _hoisted(t: Translation, trace: Trace, name: str, value: Any) -> Any:
    """A variable's numbers are passed at run time, as they may be sizes. Small literals shape the code instead."""
    if type(value) is tuple and len(value) <= 4:
        return tuple(t.outside(_hoisted(t, trace, f"{name}[{i}]", each)) for i, each in enumerate(value))
    if not issubclass(type(value), STATIC_NUMBERS) or isinstance(value, bool):
        return value
    is_fixed = value in trace.literals and (isinstance(value, float) or abs(int(value)) <= 4)
    return value if is_fixed else t.passed(name, value)


def _require_separate(t: Translation, trace: Trace) -> None:
    for source in t.sources.values():
        if not source.is_stored_to:
            continue
        if not isinstance(source.array, Lazy):
            raise Untranslatable("it stores to an array that a library made inside it")
        storage = source.array.storage
        others = [getattr(other.array, "storage", None) for other in t.sources.values() if other is not source]
        if storage.memory is not None and not storage.memory.flags.writeable:
            raise Untranslatable("it stores to a read-only array")
        if (
            source.is_flattened
            or storage in others
            or (storage.memory is not None and len(trace.sharing(storage.memory)) > 1)
        ):
            raise Untranslatable("it stores to an array that it also sees through another view")


def _exported(t: Translation, value: Any) -> Any:
    """A value that outlives the loop: a Number, a tuple of such, or something that the loop did not make."""
    if type(value) is tuple:
        return tuple(_exported(t, each) for each in value)
    if type(value) is not Number and type(value).__module__.startswith(__package__):
        kind = value.description if isinstance(value, Conflict) else "an array, a list or a function"
        raise Untranslatable(f"a variable that is used after it is {kind}")
    return value


def _numbers_in(value: Any) -> list[Number]:
    if type(value) is tuple:
        return [number for each in value for number in _numbers_in(each)]
    return [value] if type(value) is Number else []


def _record(trace: Trace, t: Translation, results: dict[str, Any]) -> dict[str, Any]:
    places: dict[Number, int] = {}
    terms: list[int] = []
    for number in _numbers_in(tuple(results.values())):
        places[number] = len(terms)
        is_plain = len(number.kinds) == 1
        terms += [t.convert(number, type_for(number.kind, (0, 2**32)))] if is_plain else [number.term, number.tag]
    arrays, scalars = t.operands()
    stored = [source for source in t.sources.values() if source.is_stored_to]
    program = program_of(t, terms)
    call = Procedure("loop", program, [*arrays, *scalars], [node.layout for node in arrays], tuple(t.faults))
    call.stored, call.has_checks = [source.number for source in stored], bool(t.faults)
    for i, source in enumerate(stored):
        source.array.assign(Result(call, i, source.shape, source.kind, arrays[source.number].layout))

    def scalar(place: int, type: str) -> Result:
        return Result(call, len(stored) + place, (), type, layout_of(()))

    if faults := list(t.faults):
        trace.check_by_value(scalar(len(terms), "int32"), lambda code: _exception(*faults[code - 1]))

    # All exist before any is computed, so that the loop runs once.
    lazies = [wrap(scalar(place, t.terms[term][1]), Kind.NUMPY_SCALAR) for place, term in enumerate(terms)]

    def lazy(value: Any) -> Any:
        if type(value) is not Number:
            return tuple(map(lazy, value)) if type(value) is tuple else value
        array = lazies[places[value]]
        if len(value.kinds) == 1:
            array.kind = Kind.PYTHON_SCALAR if value.kind in PYTHON_KINDS else Kind.NUMPY_SCALAR
            return (
                array.looked_at("`is` needs a real bool") if value.kind == "bool" and trace.needs_real_bools else array
            )
        name = KINDS[lazies[places[value] + 1].computed("the type of a variable depends on the path through a loop")]
        return getattr(builtins if name in PYTHON_KINDS else np, name)(array.computed())

    values = {name: lazy(value) for name, value in results.items()}
    has_returned, returned = values.pop(RETURNED, (False, None))
    return {RETURNED: returned} if has_returned else values


def _exception(name: str, message: str) -> Exception:
    return getattr(builtins, name)(message)  # type: ignore[no-any-return]
