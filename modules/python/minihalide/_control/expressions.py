"""Interpreting expressions, on plain Python values where they are known and symbolic ones where they are not."""

from __future__ import annotations

import ast
import operator
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial, reduce
from types import FunctionType, MethodType
from typing import Any

import numpy as np

from .._errors import Line
from .._proxies import Proxy
from .._purity import is_pure, name_of
from .arrays import Counted, View
from .complexes import Complex, as_complex, combine, is_complex
from .functions import FUNCTIONS, METHODS
from .inputs import Inputs
from .joins import Conflict, LocalList, Vector
from .source import Definition
from .tape import STATIC_NUMBERS, Number, Untranslatable, describe, is_number

OPERATORS: dict[type, str] = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "truediv", ast.Mod: "mod"}
OPERATORS |= {ast.FloorDiv: "floordiv", ast.Pow: "pow", ast.LShift: "lshift", ast.RShift: "rshift", ast.BitOr: "or"}
OPERATORS |= {ast.BitAnd: "and", ast.BitXor: "xor", ast.MatMult: "matmul", ast.USub: "neg", ast.UAdd: "pos"}
OPERATORS |= {ast.Invert: "invert", ast.Eq: "eq", ast.NotEq: "ne", ast.Lt: "lt", ast.LtE: "le", ast.Gt: "gt"}
OPERATORS |= {ast.GtE: "ge"}
_PURE_BUILTINS = (abs, bool, divmod, float, int, len, max, min, pow, round, str, sum, dict, slice)
_UNBOUND: Any = object()


@dataclass(eq=False)
class Frame:
    """One call of a function. Its variables are the slots (frame, name)."""

    file: str
    #: Gives what a name means outside, or raises KeyError.
    lookup: Callable[[str], Any]
    #: The frame of the function that it was defined in.
    parent: Frame | None = None
    #: Where `return` goes, and for each open loop where `break` and `continue` do.
    end: Any = None
    loops: list[Any] = field(default_factory=list)
    is_captured: bool = False


@dataclass(eq=False)
class Closure:
    """A function that the translated code defines."""

    definition: Definition
    frame: Frame
    defaults: dict[str, Any]
    description = "a function"


def real(value: Any) -> Any:
    """What a Proxy stands for."""
    return value._mh_real if type(value) is Proxy else value


def _is_static(value: Any) -> bool:
    if type(value) is tuple:
        return all(map(_is_static, value))
    return type(value) not in (Number, Complex, Vector, View, LocalList, Counted, Closure)


class Expressions(Inputs):
    """`evaluate` gives an expression's value in the current frame."""

    frame: Frame
    line: Line | None = None

    def inline(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        """Interprets a call of the user's own function."""
        raise NotImplementedError

    def bind(self, target: ast.expr, value: Any) -> None:
        """Assigns."""
        raise NotImplementedError

    def at(self, node: Any) -> None:
        """Notes the line that messages name."""
        self.line = Line(self.frame.file, node.lineno)
        self.place = f"{os.path.basename(self.frame.file)}:{node.lineno}"

    def evaluate(self, node: ast.expr | None) -> Any:
        if node is None:
            return None
        method = getattr(self, "_" + type(node).__name__.lower(), None)
        if method is None:
            raise Untranslatable(f"`{ast.unparse(node)}` has no compiled form")
        return method(node)

    def test(self, node: ast.expr) -> Number | bool:
        """An expression's truth."""
        if isinstance(node, ast.BoolOp):
            return self._all([partial(self.test, each) for each in node.values], isinstance(node.op, ast.And))  # type: ignore[no-any-return]
        return self.condition(self.evaluate(node))

    def condition(self, value: Any) -> Number | bool:
        """`bool(value)`."""
        if self.is_array(value):
            elements = self.loaded(value)
            if len(elements) != 1:
                raise Untranslatable("the truth of several channels is ambiguous. Use any(), all() or one channel")
            return self.condition(elements[0])
        return self.truth(self.contents(value) if isinstance(value, LocalList) else value)

    def _all(self, parts: list[Callable[[], Any]], is_and: bool) -> Any:
        """Python's `and` or `or`."""
        first = parts[0]()
        if len(parts) == 1:
            return first
        decides = self.condition(first)
        if not isinstance(decides, Number):
            return self._all(parts[1:], is_and) if decides == is_and else first
        seen = []

        def rest() -> Any:
            seen.append(self._all(parts[1:], is_and))
            return seen[0]

        def stop() -> Any:
            return (np.bool_ if first.kind == "bool_" else bool)(not is_and) if decides is first else first

        result = self.branch(decides, *((rest, stop) if is_and else (stop, rest)))
        if isinstance(result, Number) and result.type == "bool_":
            side = 0 if is_and else 1
            facts = decides.facts[side] + getattr(seen[0], "facts", ((), ()))[side]
            result.facts = (facts, ()) if is_and else ((), facts)
        return self.usable(result, "this")

    def usable(self, value: Any, name: str) -> Any:
        """The value, unless no one variable could hold it."""
        if type(value) is Conflict:
            raise Untranslatable(f"{name} is {value.description}. Give it one kind of value")
        return value

    def operate(self, name: str, a: Any, b: Any) -> Any:
        """A binary operator or a comparison, on anything."""
        is_comparison = name in ("eq", "ne", "lt", "le", "gt", "ge")
        if name == "matmul":
            return FUNCTIONS[np.dot](self, a, b)
        if is_number(a) and is_number(b):
            is_plain = self.follows_numpy or not (isinstance(a, np.generic) or isinstance(b, np.generic))
            if is_plain and isinstance(a, STATIC_NUMBERS) and isinstance(b, STATIC_NUMBERS):
                try:
                    with np.errstate(all="ignore"):
                        return getattr(operator, f"__{name}__")(a, b)
                except ArithmeticError:
                    pass  # The statement may never be reached.
            return self.compare(name, a, b) if is_comparison else self.binary(name, a, b)
        if is_complex(a) or is_complex(b):
            return combine(self.operate, name, a, b)
        if self.is_array(a) or self.is_array(b):
            return self.each(partial(self.operate, name), a, b)
        sequences = [each for each in (a, b) if isinstance(each, (tuple, list, LocalList))]
        if name in ("eq", "ne") and len(sequences) == 2:
            left, right = self.elements(a), self.elements(b)
            same = len(left) == len(right) and FUNCTIONS[all](
                self, tuple(map(partial(self.operate, "eq"), left, right))
            )
            return same if name == "eq" else self._not(same)
        if (name, len(sequences)) in (("add", 2), ("mul", 1)):
            other = b if sequences[0] is a else a
            row = self.elements(sequences[0])
            row = row + self.elements(b) if name == "add" else row * self.fixed(other, "a list's length")
            return row if isinstance(sequences[0], tuple) else self.new_list(row)
        if not _is_static((a, b)):
            raise Untranslatable(f"this operator does not take {describe(a)} and {describe(b)}")
        return getattr(operator, f"__{name}__")(real(a), real(b))

    def contains(self, values: Any, value: Any) -> Any:
        """`value in values`."""
        equal = tuple(self.operate("eq", value, each) for each in self.elements(values))
        return any(equal) if _is_static(equal) else FUNCTIONS[any](self, equal)

    def _not(self, value: Any) -> Any:
        truth = self.condition(value)
        return self.negated(truth) if isinstance(truth, Number) else not truth

    def _constant(self, node: ast.Constant) -> Any:
        return node.value

    def _name(self, node: ast.Name) -> Any:
        frame: Frame | None = self.frame
        while frame:
            value = self.slots.get((frame, node.id), _UNBOUND)
            if value is not _UNBOUND:
                return self.usable(value, f"'{node.id}'")
            frame = frame.parent
        try:
            return self.outside(self.frame.lookup(node.id))
        except KeyError:
            raise Untranslatable(f"'{node.id}' has no value here. Assign it first, before any loop") from None

    def _namedexpr(self, node: ast.NamedExpr) -> Any:
        self.bind(node.target, value := self.evaluate(node.value))
        return value

    def _binop(self, node: ast.BinOp) -> Any:
        return self.operate(OPERATORS[type(node.op)], self.evaluate(node.left), self.evaluate(node.right))

    def _unaryop(self, node: ast.UnaryOp) -> Any:
        if isinstance(node.op, ast.Not):
            return self._not(self.test(node.operand))
        name, value = OPERATORS[type(node.op)], self.evaluate(node.operand)
        if type(value) is Complex and name == "neg":
            return self.operate("sub", 0.0, value)
        return getattr(operator, name)(value) if _is_static(value) else self.each(partial(self.unary, name), value)

    def _boolop(self, node: ast.BoolOp) -> Any:
        return self._all([partial(self.evaluate, each) for each in node.values], isinstance(node.op, ast.And))

    def _compare(self, node: ast.Compare) -> Any:
        operands = [self.evaluate(node.left)]

        def link(comparison: ast.cmpop, right: ast.expr) -> Any:
            operands.append(self.evaluate(right))
            a, b = operands[-2:]
            if isinstance(comparison, (ast.Is, ast.IsNot)):
                if not _is_static((a, b)) and a is not None and b is not None:
                    raise Untranslatable("`is` does not compare computed values. Use ==")
                return (real(a) is real(b)) == isinstance(comparison, ast.Is)
            if isinstance(comparison, (ast.In, ast.NotIn)):
                found = self.contains(b, a)
                return found if isinstance(comparison, ast.In) else self._not(found)
            return self.operate(OPERATORS[type(comparison)], a, b)

        return self._all([partial(link, *pair) for pair in zip(node.ops, node.comparators, strict=True)], True)

    def _ifexp(self, node: ast.IfExp) -> Any:
        condition = self.test(node.test)

        def arm(each: ast.expr) -> Any:
            value = self.evaluate(each)
            is_pixel = isinstance(value, View) and isinstance(condition, Number) and len(value.spans) < len(value.axes)
            return self.loaded(value) if is_pixel else value

        return self.usable(self.branch(condition, partial(arm, node.body), partial(arm, node.orelse)), "this")

    def _items(self, nodes: list[ast.expr]) -> tuple[Any, ...]:
        rows = [
            self.elements(self.evaluate(n.value)) if isinstance(n, ast.Starred) else [self.evaluate(n)] for n in nodes
        ]
        return tuple(item for row in rows for item in row)

    def _tuple(self, node: ast.Tuple) -> Any:
        return self._items(node.elts)

    def _list(self, node: ast.List) -> Any:
        return self.new_list(self._items(node.elts))

    def _generatorexp(self, node: ast.GeneratorExp | ast.ListComp, neutral: Any = None) -> Any:
        """`neutral` stands for the elements that a computed condition leaves out."""
        outer, results = self.frame, []
        self.frame = Frame(outer.file, outer.lookup, outer)

        def run(generators: list[ast.comprehension], tests: list[Callable[[], Any]]) -> None:
            is_kept = self._all(tests, True) if tests else True
            if isinstance(is_kept, Number) and neutral is None:
                raise Untranslatable("a comprehension's length cannot depend on pixels. Use `a if c else b` in it")
            if is_kept is False:
                return
            if not generators:
                results.append(self.branch(is_kept, partial(self.evaluate, node.elt), lambda: neutral))
                return
            for element in self.elements(self.evaluate(generators[0].iter)):
                self.bind(generators[0].target, element)
                run(generators[1:], [lambda: is_kept, *(partial(self.test, each) for each in generators[0].ifs)])

        run(node.generators, [])
        self.leave_frame(outer)
        return tuple(results)

    def leave_frame(self, outer: Frame) -> None:
        """Drops the current frame's variables, unless a closure may still read them."""
        if not self.frame.is_captured:
            self.slots = {s: v for s, v in self.slots.items() if type(s) is not tuple or s[0] is not self.frame}
        self.frame = outer

    def _listcomp(self, node: ast.ListComp) -> Any:
        return self.new_list(self._generatorexp(node))

    def _slice(self, node: ast.Slice) -> Any:
        return slice(self.evaluate(node.lower), self.evaluate(node.upper), self.evaluate(node.step))

    def _subscript(self, node: ast.Subscript) -> Any:
        return self.usable(self.item(self.evaluate(node.value), self.evaluate(node.slice)), "this element")

    def _lambda(self, node: Definition) -> Any:
        given = node.args
        named = [*zip(reversed(given.posonlyargs + given.args), reversed(given.defaults), strict=False)]
        named += [(name, value) for name, value in zip(given.kwonlyargs, given.kw_defaults, strict=True) if value]
        self.frame.is_captured = True
        return Closure(node, self.frame, {name.arg: self.evaluate(value) for name, value in named})

    def _attribute(self, node: ast.Attribute) -> Any:
        owner, name = self.evaluate(node.value), node.attr
        if _is_static(owner) and not is_number(owner) and type(owner) not in (list, dict):
            return self.outside(getattr(owner, name))
        if name in ("real", "imag"):
            return as_complex(owner)[name == "imag"]
        if name in ("T", "flat", "ravel") and isinstance(owner, View) and owner.is_whole:
            whole = self.outside(owner.source.array.T if name == "T" else owner.source.array.reshape(-1))
            if name != "T":
                owner.source.is_flattened = whole.source.is_flattened = True
            return MethodType(_method, ("view", whole)) if name == "ravel" else whole
        if name in METHODS:
            return MethodType(_method, (name, owner))
        if name == "dtype" and isinstance(owner, (View, Number)):
            return np.dtype(owner.source.kind if isinstance(owner, View) else owner.kind)
        if name not in ("shape", "ndim", "size"):
            raise Untranslatable(f"the attribute '{name}' of {describe(owner)} has no compiled form")
        shape = [self.length(span) for span in owner.spans] if isinstance(owner, View) else []
        while not isinstance(owner, View) and not is_number(owner):
            shape.append(len(self.elements(owner)))
            owner = self.elements(owner)[0]
        if name == "size":
            return reduce(partial(self.operate, "mul"), shape, 1)
        return tuple(shape) if name == "shape" else len(shape)

    def _call(self, node: ast.Call) -> Any:
        function = self.evaluate(node.func)
        neutral = 0 if function is sum else False if function is any else True if function is all else None
        if neutral is not None and len(node.args) == 1 and isinstance(node.args[0], (ast.GeneratorExp, ast.ListComp)):
            args = [self._generatorexp(node.args[0], neutral)]
        else:
            args = list(self._items(node.args))
        if any(keyword.arg is None for keyword in node.keywords):
            raise Untranslatable("** in a call has no compiled form. Name the arguments")
        kwargs = {str(keyword.arg): self.evaluate(keyword.value) for keyword in node.keywords}
        while type(function) in (MethodType, partial):
            if type(function) is partial:
                args, kwargs = [*map(self.outside, function.args), *args], function.keywords | kwargs
                function = function.func
            else:
                function, args = function.__func__, [function.__self__, *args]
        if hasattr(type(function), "_mh_traced"):  # it stands for a kernel
            function = function._mh_traced()
        is_ours = type(function) is FunctionType and function.__globals__["__name__"].startswith("minihalide.")
        if type(function) in (Closure, FunctionType) and not is_ours:
            result = self.inline(function, args, kwargs)
            self.at(node)
            return result
        return self._library_call(real(function), [*map(real, args)], {k: real(v) for k, v in kwargs.items()})

    def _library_call(self, function: Any, args: list[Any], kwargs: dict[str, Any]) -> Any:
        if function is _method:
            (name, owner), *rest = args
            return METHODS[name](self, owner, *rest, **kwargs)
        is_plain = all(type(each) is not list and _is_static(each) for each in (*args, *kwargs.values()))
        is_symbolic = function in (np.zeros, np.ones, np.empty, np.full, np.array, np.asarray, np.ndindex)
        if is_plain and not is_symbolic and (function in _PURE_BUILTINS or is_pure(function)):
            try:
                return self.outside(function(*args, **kwargs))
            except (ArithmeticError, ValueError):
                if function not in FUNCTIONS:
                    raise
        if function not in FUNCTIONS:
            raise Untranslatable(f"{name_of(function)} has no compiled form here")
        return FUNCTIONS[function](self, *args, **kwargs)


def _method() -> None:
    """Stands for a method of a symbolic value, which is bound to its name and that value."""
