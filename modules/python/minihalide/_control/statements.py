"""Interpreting statements, and calls of the user's functions."""

from __future__ import annotations

import ast
from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, TypeVar

from .._trace import current_trace
from .arrays import Counted, View
from .expressions import OPERATORS, Closure, Expressions, Frame
from .flow import VALUE, Label, Loop
from .inputs import Restart
from .joins import LocalList
from .source import Definition, definition_of, names_in
from .tape import Number, Untranslatable

T = TypeVar("T")
_DEEPEST_CALL = 24


class Translation(Expressions):
    """One run of the interpreter."""

    def __init__(self, follows_numpy: bool) -> None:
        super().__init__()
        self.follows_numpy = follows_numpy
        #: How often the outermost loop may run.
        self.trips = 0.0
        #: How many times the statement being interpreted is written out.
        self._copies = 1
        self._calls = 0

    def execute(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            if not self.is_reachable:
                return
            self.at(statement)
            method = getattr(self, "_run_" + type(statement).__name__.lower(), None)
            if method is None:
                raise Untranslatable(f"`{ast.unparse(statement).split()[0].rstrip(':')}` has no compiled form")
            method(statement)

    def inline(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if self._calls >= _DEEPEST_CALL:
            raise Untranslatable("a recursion whose depth depends on pixels has no compiled form. Use a loop")
        outer = getattr(self, "frame", None)
        definition, frame, defaults = self._prepared(function)
        for name, value in _arguments(definition, args, kwargs, defaults).items():
            self.slots[frame, name] = value
        self.frame = frame
        self._calls += 1

        def run(end: Label) -> None:
            frame.end = end
            if isinstance(definition, ast.Lambda):
                self.at(definition)
                self._finish(self.evaluate(definition.body))
            else:
                self.execute(definition.body)
            if self.is_reachable:
                self._finish(None)

        self.labelled(run)
        self._calls -= 1
        self.leave_frame(outer or frame)
        if not self.is_reachable:
            raise Untranslatable("this function never returns")
        return self.usable(self.slots.pop(VALUE), "the function's result")

    def _prepared(self, function: Any) -> tuple[Definition, Frame, dict[str, Any]]:
        if isinstance(function, Closure):
            parent = function.frame
            return function.definition, Frame(parent.file, parent.lookup, parent), function.defaults
        code = function.__code__
        definition = definition_of(code, function.__globals__)
        if definition is None:
            raise Untranslatable(
                f"the source of '{code.co_name}' is not available, or has changed since it was imported. "
                "Define it in a file or a notebook, or import it again"
            )
        cells = dict(zip(code.co_freevars, function.__closure__ or (), strict=True))

        def lookup(name: str) -> Any:
            if name in code.co_varnames or name in code.co_cellvars:
                raise KeyError(name)
            return cells[name].cell_contents if name in cells else function.__globals__[name]

        positional = zip(
            reversed(code.co_varnames[: code.co_argcount]), reversed(function.__defaults__ or ()), strict=False
        )
        defaults = dict(positional) | (function.__kwdefaults__ or {})
        return definition, Frame(code.co_filename, lookup), {name: self.outside(v) for name, v in defaults.items()}

    def _finish(self, value: Any) -> None:
        is_pixel = isinstance(value, View) and len(value.spans) == 1 < len(value.axes) and self.frame.end.edges
        self.slots[VALUE] = self.loaded(value) if is_pixel else value
        self.jump(self.frame.end)

    def bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.slots[self.frame, target.id] = value
        elif isinstance(target, ast.Subscript):
            self.set_item(self.evaluate(target.value), self.evaluate(target.slice), value)
        elif isinstance(target, (ast.Tuple, ast.List)):
            parts = list(self.elements(value))
            for i, each in enumerate(target.elts):
                if isinstance(each, ast.Starred) and (end := len(parts) - len(target.elts) + i + 1) >= i:
                    parts[i:end] = [self.new_list(tuple(parts[i:end]))]
            if len(parts) != len(target.elts):
                raise Untranslatable(f"{len(parts)} values are unpacked into {len(target.elts)} names")
            for each, part in zip(target.elts, parts, strict=True):
                self.bind(each.value if isinstance(each, ast.Starred) else each, part)
        else:
            raise Untranslatable(f"`{ast.unparse(target)}` cannot be assigned here. Use a local variable")

    def _run_assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self.bind(target, value)

    def _run_annassign(self, node: ast.AnnAssign) -> None:
        if node.value:
            self.bind(node.target, self.evaluate(node.value))

    def _run_augassign(self, node: ast.AugAssign) -> None:
        target, name = node.target, OPERATORS[type(node.op)]
        if isinstance(target, ast.Subscript):
            container, index = self.evaluate(target.value), self.evaluate(target.slice)
            old = self.item(container, index)
            self.set_item(container, index, self.operate(name, old, self.evaluate(node.value)))
            return
        old = self.evaluate(target)
        new = self.operate(name, old, self.evaluate(node.value))
        if isinstance(old, LocalList) and old.kind is None:
            self.change(old, self.elements(new))
        elif isinstance(old, LocalList) or (isinstance(old, View) and self.follows_numpy):
            self.set_item(old, slice(None), new)
        elif self.follows_numpy and self.is_array(old):
            raise Untranslatable("an array is changed in place, which another name for it would have to see")
        else:
            self.bind(target, new)

    def _run_expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _run_pass(self, node: ast.Pass) -> None:
        pass

    def _run_functiondef(self, node: ast.FunctionDef) -> None:
        if node.decorator_list:
            raise Untranslatable("a decorator has no compiled form. Define this function outside")
        self.slots[self.frame, node.name] = self._lambda(node)

    def _run_return(self, node: ast.Return) -> None:
        self._finish(self.evaluate(node.value))

    def _run_break(self, node: ast.Break) -> None:
        self.jump(self.frame.loops[-1][0])

    def _run_continue(self, node: ast.Continue) -> None:
        self.jump(self.frame.loops[-1][1])

    def _run_assert(self, node: ast.Assert) -> None:
        holds = self.test(node.test)
        if holds is True:
            return
        if not self.follows_numpy:
            raise Untranslatable(
                "this assertion fails, or depends on pixels, which cannot raise. Check before the call"
            )
        self.check(self.negated(self.lift(holds)).term, "AssertionError", ast.unparse(node.test))

    def _run_raise(self, node: ast.Raise) -> None:
        match node.exc:
            case ast.Call(func=name, args=[ast.Constant(value=str(message))]) if self.follows_numpy:
                kind = self.evaluate(name)
                if type(kind) is type and kind.__module__ == "builtins":
                    self.check(self.constant(True, "bool_"), kind.__name__, message)
                    return
        raise Untranslatable("`raise` is compiled only in a kernel's loop, with a built-in exception and a plain text")

    def _run_import(self, node: ast.Import | ast.ImportFrom) -> None:
        trace = current_trace()
        assert trace
        for alias in node.names:
            if isinstance(node, ast.Import):
                module = import_module(alias.name) if alias.asname else __import__(alias.name)
                value = trace.adapter.adapt(module)
            elif node.level:
                raise Untranslatable("a relative import has no compiled form. Move it out of the function")
            else:
                value = self.outside(getattr(trace.adapter.adapt(import_module(str(node.module))), alias.name))
            self.slots[self.frame, alias.asname or alias.name.partition(".")[0]] = value

    _run_importfrom = _run_import

    def _run_match(self, node: ast.Match) -> None:
        subject = self.evaluate(node.subject)

        def values(pattern: ast.pattern) -> list[Any]:
            if isinstance(pattern, ast.MatchOr):
                return [value for each in pattern.patterns for value in values(each)]
            if not isinstance(pattern, ast.MatchValue):
                raise Untranslatable("only values and _ are compiled as patterns. Use if")
            return [self.evaluate(pattern.value)]

        def run(cases: list[ast.match_case]) -> None:
            if not cases:
                return
            case = cases[0]
            is_any = isinstance(case.pattern, ast.MatchAs) and not case.pattern.name
            holds = is_any or self.condition(self.contains(tuple(values(case.pattern)), subject))
            if case.guard:
                holds = self.branch(holds, partial(self.test, case.guard), lambda: False)
            self.branch(holds, partial(self.execute, case.body), partial(run, cases[1:]))

        run(node.cases)

    def _run_if(self, node: ast.If) -> None:
        self.branch(self.test(node.test), partial(self.execute, node.body), partial(self.execute, node.orelse))

    def _run_while(self, node: ast.While) -> None:
        def body(_: int, end: Label, leave: Label | None) -> None:
            if is_compound:
                self.branch(self.test(node.test), lambda: None, partial(self.jump, end))
            if self.is_reachable:
                self._iteration(node, leave or end)

        # The compiler's own test comes before anything that jumps or assigns.
        is_compound = any(isinstance(each, ast.NamedExpr) for each in ast.walk(node.test))
        test = (lambda: True) if is_compound else partial(self.test, node.test)
        self._with_else(node, lambda leave: self._compile(node, Loop(partial(body, leave=leave), (), test)))

    def _run_for(self, node: ast.For) -> None:
        sequence = self.evaluate(node.iter)
        if isinstance(sequence, View):
            sequence = Counted(0, self.length(sequence.spans[0]), 1, partial(self.item, sequence))
        elif isinstance(sequence, range):
            sequence = Counted(sequence.start, sequence.stop, sequence.step)
        if isinstance(sequence, Counted) and (sequence.inner or not self._is_unrolled(node, sequence)):
            self._with_else(node, partial(self._count, node, sequence), bool(sequence.inner))
            return
        elements = self.elements(sequence)

        def run(end: Label) -> None:
            self._copies *= len(elements) or 1
            for element in elements:
                if self.is_reachable:
                    self.bind(node.target, element)
                    self._iteration(node, end)
            self._copies //= len(elements) or 1
            self.execute(node.orelse)

        self.labelled(run)

    def _is_unrolled(self, node: ast.For, counted: Counted) -> bool:
        """Short loops are written out, which makes their counters constants."""
        if "_traits" not in vars(node):
            inside = [each for statement in node.body for each in ast.walk(statement)]
            vars(node)["_traits"] = (
                any(isinstance(each, ast.Attribute) and each.attr in ("append", "extend") for each in inside),
                any(isinstance(each, (ast.For, ast.While)) for each in inside),
                any(isinstance(each, (ast.Break, ast.Return)) for each in inside),
            )
        appends, has_loops, leaves = vars(node)["_traits"]
        if self.follows_numpy and self._depth == 0:
            return False
        ends = (counted.start, counted.stop, counted.step)
        if any(isinstance(end, Number) for end in ends):
            return bool(appends) and not self.follows_numpy
        trips = len(range(*ends))
        limit = 3 if leaves else 5 if has_loops else 16
        return trips <= 256 if appends else trips <= limit and trips * self._copies <= 100

    def _with_else(self, node: ast.For | ast.While, run: Callable[[Label | None], None], is_nest: bool = False) -> None:
        def skipped_by_break(end: Label) -> None:
            run(end)
            self.execute(node.orelse)

        self.labelled(skipped_by_break) if node.orelse or is_nest else run(None)

    def _iteration(self, node: ast.For | ast.While, leave: Label) -> None:
        def run(end: Label) -> None:
            self.frame.loops.append((leave, end))
            self.execute(node.body)
            self.frame.loops.pop()

        self.labelled(run)

    def _count(self, node: ast.For, counted: Counted, leave: Label | None) -> None:
        start, stop, step = (self.integer(end) for end in (counted.start, counted.stop, counted.step))
        for end in (start, stop, step):
            self.pin(end)
        if step.bounds[0] <= 0 <= step.bounds[1]:
            self.check(self.compare("eq", step, 0).term, "ValueError", "range() arg 3 must not be zero")
        is_unit = self.constant_of(step.term) == 1 and start.type == stop.type == "int32"
        trips = self.binary("sub", stop, start)
        if self.constant_of(step.term) != 1:
            trips = self.unary("neg", self.binary("floordiv", self.unary("neg", trips), step))
        span = (start, stop) if is_unit else (self.lift(0), trips)
        low = start.bounds[0] if step.bounds[0] > 0 else min(start.bounds[0], stop.bounds[0] + 1)
        high = start.bounds[1] if step.bounds[1] < 0 else max(start.bounds[1], stop.bounds[1] - 1)
        if step.bounds[0] > 0 or step.bounds[1] < 0:
            low, high = (low, stop.bounds[1] - 1) if step.bounds[0] > 0 else (stop.bounds[0] + 1, high)

        def body(counter: int, end: Label) -> None:
            value = self.number(counter, "int", (span[0].bounds[0], min(span[1].bounds[1], 2**31) - 1))
            if not is_unit:
                offset = value if self.constant_of(step.term) == 1 else self.binary("mul", value, step)
                value = self.binary("add", start, offset)
                value.bounds = (max(value.bounds[0], low), min(value.bounds[1], high))
            element = counted.element(value)
            if counted.inner:
                length, *rest = counted.inner
                self._count(node, Counted(0, length, 1, lambda index: (*element, index), inner=tuple(rest)), leave)
                return
            self.bind(node.target, element)
            self._iteration(node, leave or end)

        first, last = (end.term if end.type == "int32" else self.term("saturate", "int32", end.term) for end in span)
        loop = Loop(body, (), None, (first, last), trips.bounds, counted.is_parallel)
        self._compile(node, loop)

    def _compile(self, node: ast.For | ast.While, loop: Loop) -> None:
        loop.assigned = [(self.frame, name) for name in names_in(node, ast.Store)]
        self.trips = self.trips or loop.trips[1]
        self.loop(loop)


def _arguments(
    definition: Definition, args: list[Any], kwargs: dict[str, Any], defaults: dict[str, Any]
) -> dict[str, Any]:
    """The value of each parameter."""
    given, name = definition.args, getattr(definition, "name", "the lambda")
    positional = [each.arg for each in given.posonlyargs + given.args]
    names = positional + [each.arg for each in given.kwonlyargs]
    values = dict(zip(positional, args, strict=False))
    if given.vararg:
        values[given.vararg.arg] = tuple(args[len(positional) :])
    elif len(args) > len(positional):
        raise Untranslatable(f"'{name}' takes ({', '.join(names)}), but is given {len(args) - len(positional)} more")
    for key in kwargs:
        if key in values or key not in names:
            raise Untranslatable(f"'{name}' takes ({', '.join(names)}), but is given a further '{key}'")
    values = defaults | values | kwargs
    if missing := [each for each in names if each not in values]:
        raise Untranslatable(f"'{name}' is given no {', '.join(missing)}")
    return values


def translate(follows_numpy: bool, run: Callable[[Translation], T]) -> tuple[Translation, T]:
    """Calls `run` with a new Translation. An Untranslatable from it holds that, as far as it got."""
    while True:
        translation = Translation(follows_numpy)
        try:
            return translation, run(translation)
        except Restart:
            continue
        except Untranslatable as refusal:
            refusal.translation = translation
            raise
        except (ArithmeticError, AttributeError, LookupError, TypeError, ValueError) as error:
            mistake = Untranslatable(f"{type(error).__name__}: {error}")
            mistake.translation = translation
            raise mistake from error
