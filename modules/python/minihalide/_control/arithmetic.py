"""Python's operators on symbolic scalars, with the bounds of what they give."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from .flow import Flow
from .promotion import numpy_kind, pixel_kind
from .tape import LIMITS, PYTHON_KINDS, UNBOUNDED, Bounds, Number, Untranslatable, fits, hull, overlap, type_for

_LARGEST_REAL = 1e30
_MONOTONIC: dict[str, Any] = {"add": np.add, "sub": np.subtract, "mul": np.multiply, "truediv": np.divide}
_MONOTONIC |= {
    "sqrt": np.sqrt,
    "floor": np.floor,
    "ceil": np.ceil,
    "trunc": np.trunc,
    "round": np.rint,
    "": np.positive,
}
_BITWISE = ("and", "or", "xor")
_OPPOSITES = {"lt": "ge", "le": "gt", "gt": "le", "ge": "lt", "eq": "ne", "ne": "eq"}
_MIRRORED = {"lt": "gt", "le": "ge", "gt": "lt", "ge": "le", "eq": "eq", "ne": "ne"}


def _magnitude(bounds: Bounds) -> float:
    return max(abs(bounds[0]), abs(bounds[1]))


def _product(a: Bounds, b: Bounds) -> Bounds:
    corners = [x * y if x and y else 0 for x in a for y in b]
    bounds = min(corners), max(corners)
    return bounds if fits(bounds, "int64") else UNBOUNDED


def _quotient(a: Bounds, b: Bounds) -> Bounds:
    if b[0] <= 0 or b[0] > b[1]:
        return (0 if min(a[0], b[0]) >= 0 else -_magnitude(a)), _magnitude(a)
    corners = [x if math.isinf(x) else -(x < 0) if math.isinf(y) else x // y for x in a for y in b]
    return min(corners), max(corners)


def _powers_of_two(counts: Bounds) -> Bounds:
    return 2 ** int(min(max(counts[0], 0), 64)), 2 ** int(min(max(counts[1], 0), 64))


def _bounds(operation: str, a: Bounds, b: Bounds) -> Bounds:
    match operation:
        case "add":
            return a[0] + b[0], a[1] + b[1]
        case "sub":
            return a[0] - b[1], a[1] - b[0]
        case "mul":
            return _product(a, b)
        case "lshift":
            return _product(a, _powers_of_two(b))
        case "rshift":
            return _quotient(a, _powers_of_two(b))
        case "floordiv":
            return _quotient(a, b)
        case "mod":
            return min(b[0] + 1, 0), max(b[1] - 1, 0)
        case "and" if max(a[0], b[0]) >= 0:
            return 0, min(each[1] for each in (a, b) if each[0] >= 0)
    largest = _magnitude(hull(a, b))
    if math.isinf(largest):
        return UNBOUNDED
    top = 1 << int(largest).bit_length()
    return (0 if min(a[0], b[0]) >= 0 else -top), top - 1


def _allowed(comparison: str, own: Bounds, other: Bounds) -> Bounds:
    if comparison == "ne":
        is_single = other[0] == other[1]
        return own[0] + (is_single and own[0] == other[0]), own[1] - (is_single and own[1] == other[0])
    low = {"gt": other[0] + 1, "ge": other[0], "eq": other[0]}.get(comparison, -math.inf)
    return low, {"lt": other[1] - 1, "le": other[1], "eq": other[1]}.get(comparison, math.inf)


class Arithmetic(Flow):
    """The operators. They are named as in the module `operator`."""

    def common_kind(self, a: str, b: str) -> str:
        """The kind in which these two are combined."""
        return numpy_kind(a, b) if self.follows_numpy else pixel_kind(a, b)

    def apply(self, operation: str, type: str, *operands: Any) -> int:
        """The term for an operation of the compiler, on terms and on numbers, which are converted to `type`."""
        terms = [self.convert(each, type) if isinstance(each, Number) else each for each in operands]
        return self.term(operation, "bool_" if operation in _OPPOSITES else type, *terms)

    def compared(self, comparison: str, type: str, operand: Any, constant: float) -> int:
        """The term that compares a term or a number with a constant."""
        return self.apply(comparison, type, operand, self.constant(constant, type))

    def reals_of(self, number: Number) -> Bounds | None:
        """The bounds of any number, if it is known to be finite."""
        constant = self.constant_of(number.term)
        bounds = (constant, constant) if constant is not None else number.reals if number.is_float else number.bounds
        return bounds if bounds and -_LARGEST_REAL < bounds[0] <= bounds[1] < _LARGEST_REAL else None

    def real_result(self, operation: str, kind: str, term: int, *operands: Number) -> Number:
        """What an operation on floats gives, with bounds where they follow from the operands'."""
        result = self.number(term, kind)
        ranges = [bounds for bounds in map(self.reals_of, operands) if bounds]
        if operation not in _MONOTONIC or len(ranges) < len(operands):
            return result
        if (operation == "sqrt" and ranges[0][0] < 0) or (operation == "truediv" and ranges[1][0] <= 0 <= ranges[1][1]):
            return result
        # Rounding keeps the order, so it is enough to compute the corners as the code will.
        with np.errstate(all="ignore"):
            corners = _MONOTONIC[operation](*np.ix_(*(np.array(bounds, result.type) for bounds in ranges)))
        result.reals = (float(corners.min()), float(corners.max()))
        return result

    def require_fit(self, number: Number, kind: str) -> None:
        """Raises OverflowError, as NumPy does, unless an integer kind holds the number's whole part."""
        bounds = self._whole_part(number) if number.is_float else overlap(number.bounds, LIMITS["int64"])
        if not self.follows_numpy or fits(bounds, kind):
            return
        low, high = LIMITS[kind]
        if number.is_float:
            self.check(self.term("is_nan", "bool_", number.term), "ValueError", "cannot convert float NaN to integer")
            type, tests = "float64", [("le", low - 1), ("ge", high + 1)]
        else:
            type = "int32" if number.type == "bool_" else number.type
            tests = [("lt", low)] * (low > LIMITS[type][0]) + [("gt", high)] * (high < LIMITS[type][1])
        if outside := [self.compared(comparison, type, number, limit) for comparison, limit in tests]:
            self.check(
                self.term("or", "bool_", outside[0], outside[-1]),
                "OverflowError",
                f"a number is out of bounds for {kind}",
            )

    def _whole_part(self, number: Number) -> Bounds:
        reals = self.reals_of(number)
        return (int(reals[0]), int(reals[1])) if reals else UNBOUNDED

    def binary(self, operation: str, first: Any, second: Any) -> Any:
        """An arithmetic or bitwise operator."""
        a, b = self.lift(first), self.lift(second)
        if len(a.kinds) > 1:
            return self.split(a, lambda view: self.binary(operation, view, b))
        if len(b.kinds) > 1:
            return self.split(b, lambda view: self.binary(operation, a, view))
        kind = self.common_kind(a.kind, b.kind)
        if a.type == b.type == "bool_" and (operation in _BITWISE or kind == "bool_"):
            return self._logic(operation, a, b)
        if kind in PYTHON_KINDS and operation in ("truediv", "floordiv", "mod"):
            self._require_divisor(b)
        if operation == "truediv" and kind in LIMITS:
            kind = "float" if kind == "int" or not self.follows_numpy else "float64"
        if kind not in LIMITS:
            return self.real_result(operation, kind, self._real(operation, type_for(kind, UNBOUNDED), a, b), a, b)
        for operand in (a, b):
            if operand.kind == "int" != kind:
                self.require_fit(operand, kind)
        if operation == "pow":
            return self._integer_power(kind, a, b)
        return self.lift(self._integer(operation, kind, a, b))

    def _require_divisor(self, divisor: Number) -> None:
        low, high = (self.reals_of(divisor) or UNBOUNDED) if divisor.is_float else divisor.bounds
        if low <= 0 <= high:
            self.check(self.compared("eq", divisor.type, divisor, 0), "ZeroDivisionError", "division by zero")

    def _logic(self, operation: str, a: Number, b: Number) -> Number:
        operation = {"add": "or", "mul": "and"}.get(operation, operation)
        if operation not in _BITWISE:
            raise Untranslatable("this operator does not take two of NumPy's booleans")
        result = self.number(self.apply(operation, "bool_", a, b), max(a.kind, b.kind))
        both = [a.facts[i] + b.facts[i] for i in (0, 1)]
        result.facts = (both[0] if operation == "and" else (), both[1] if operation == "or" else ())
        return result

    def _real(self, operation: str, type: str, a: Number, b: Number) -> int:
        if operation in ("add", "sub", "mul", "truediv"):
            return self.apply(operation, type, a, b)
        if operation == "pow":
            exponent = self.constant_of(b.term)
            if exponent in (1, 2, 3, 4):
                return self.term("pow", type, self.convert(a, type), self.constant(exponent, "int32"))
            return self.apply("sqrt", type, a) if exponent == 0.5 else self.apply("pow", type, a, b)
        if operation not in ("floordiv", "mod"):
            raise Untranslatable("bitwise operators take integers, but one of these is a float. Convert it with int()")
        # The quotient may have been rounded up to a whole number, which the sign of the exact remainder shows.
        quotient = self.apply("floor", type, self.apply("truediv", type, a, b))
        rest = self.apply("fma", type, self.apply("neg", type, quotient), b, a)
        is_over = self.select(
            self.compared("lt", type, b, 0), self.compared("gt", type, rest, 0), self.compared("lt", type, rest, 0)
        )
        if operation == "mod":
            return self.select(is_over, self.apply("add", type, rest, b), rest)
        return self.select(is_over, self.apply("sub", type, quotient, self.constant(1, type)), quotient)

    def _integer(self, operation: str, kind: str, a: Number, b: Number) -> Number:
        ranges = [each.bounds if fits(each.bounds, kind) else LIMITS[kind] for each in (a, b)]
        bounds = _bounds(operation, *ranges)
        # The low bits of these depend on the operands' low bits alone.
        is_modular = operation in ("add", "sub", "mul", *_BITWISE)
        type = type_for(kind, bounds if is_modular else hull(bounds, *ranges))
        if operation in ("floordiv", "mod"):
            term = self._floored(operation, type, a, b)
        elif operation in ("lshift", "rshift"):
            term = self._shifted(operation, kind, type, a, b)
        else:
            term = self.apply(operation, type, a, b)
        result = self.number(self.cast(term, type_for(kind, bounds)), kind, bounds)
        if operation in ("add", "sub") and fits(bounds, kind):
            step = b.bounds if operation == "add" else (-b.bounds[1], -b.bounds[0])
            for number, (low, high) in [(b, a.bounds)] * (operation == "add") + [(a, step)]:
                for base, relation in number.relations.items():
                    moved = [
                        _bounds("add", r, (low, high)) if r[0] <= r[1] else r for r in (relation[:2], relation[2:])
                    ]
                    result.relations[base] = (*moved[0], *moved[1])
        return result

    def _floored(self, operation: str, type: str, a: Number, b: Number) -> int:
        result = self.apply(operation, type, a, b)
        if b.bounds[0] >= 0 or type[0] == "u":
            return result
        # The compiler's division is Euclidean, which differs for a negative divisor.
        is_inexact = self.compared("ne", type, self.apply("mod", type, a, b), 0)
        differs = self.term("and", "bool_", self.compared("lt", type, b, 0), is_inexact)
        floored = self.apply("add", type, result, b if operation == "mod" else self.constant(-1, type))
        return self.select(differs, floored, result)

    def _shifted(self, operation: str, kind: str, type: str, a: Number, count: Number) -> int:
        bits = int(type.lstrip("uint"))
        shifted = self.apply(operation, type, a, count)
        if count.bounds[0] >= 0 and count.bounds[1] < bits:
            return shifted
        wide = type_for("int", count.bounds)
        is_negative = self.compared("lt", wide, count, 0)
        if kind == "int" and count.bounds[0] < 0:
            self.check(is_negative, "ValueError", "negative shift count")
        is_gone = self.term("or", "bool_", is_negative, self.compared("ge", wide, count, bits))
        keeps_sign = operation == "rshift" and type[0] == "i"
        rest = self.apply("rshift", type, a, self.constant(bits - 1, type)) if keeps_sign else self.constant(0, type)
        return self.select(is_gone, rest, shifted)

    def _integer_power(self, kind: str, base: Number, exponent: Number) -> Any:
        if exponent.bounds[0] < 0:
            if self.follows_numpy:
                raise Untranslatable("an integer's exponent may be negative")
            return self.binary("pow", self.to_kind(base, "float"), exponent)
        result, square = self.to_kind(1, kind), self.to_kind(base, kind)
        if self.constant_of(base.term) == 2:
            return self.binary("lshift", result, exponent)
        known = self.constant_of(exponent.term)
        for bit in range(int(min(exponent.bounds[1], 127)).bit_length()):
            square = self.binary("mul", square, square) if bit else square
            if known is None:
                is_set = self.truth(self.binary("and", self.to_kind(exponent, "int"), 1 << bit))
                result = self.choose(is_set, self.binary("mul", result, square), result)
            elif known >> bit & 1:
                result = self.binary("mul", result, square) if known % (1 << bit) else square
        return result

    def unary(self, operation: str, value: Any) -> Any:
        """`neg`, `pos`, `invert` or `abs`."""
        a = self.lift(value)
        if len(a.kinds) > 1:
            return self.split(a, lambda view: self.unary(operation, view))
        if a.kind == "bool_" and operation == "invert":
            return replace(self.negated(a), kinds=a.kinds)
        a = self.to_kind(a, self.common_kind(a.kind, a.kind))
        if operation == "pos" or (operation == "abs" and not a.is_float and a.bounds[0] >= 0):
            return a
        if a.is_float and operation != "invert":
            return self.number(self.apply(operation, a.type, a), a.kind)
        if operation == "abs":
            bounds = (0, _magnitude(a.bounds))
            return self.number(self.apply("abs", type_for(a.kind, hull(bounds, a.bounds)), a), a.kind, bounds)
        if operation == "invert":
            return self.binary("xor", a, int(LIMITS[a.kind][1]) if a.kind[0] == "u" else -1)
        return self.binary("sub", 0, a)

    def negated(self, condition: Number) -> Number:
        """`not condition`, of a bool."""
        result = self.number(self.term("invert", "bool_", condition.term), "bool")
        result.facts = condition.facts[::-1]
        return result

    def compare(self, comparison: str, first: Any, second: Any) -> Any:
        """A comparison. Integers are compared exactly, whatever their kinds."""
        a, b = self.lift(first), self.lift(second)
        kind = "bool" if {*a.kinds, *b.kinds} <= {*PYTHON_KINDS} else "bool_"
        if a.is_float or b.is_float:
            if len(a.kinds) > 1:
                return self.split(a, lambda view: self.compare(comparison, view, b))
            if len(b.kinds) > 1:
                return self.split(b, lambda view: self.compare(comparison, a, view))
            type = type_for(self.common_kind(a.kind, b.kind), UNBOUNDED)
            return self.number(self.apply(comparison, type, a, b), kind)
        if "uint64" in (a.type, b.type):
            type = "uint64" if min(a.bounds[0], b.bounds[0]) >= 0 else "float64"
        else:
            type = type_for("int", hull(a.bounds, b.bounds))
        result = self.number(self.apply(comparison, type, a, b), kind)
        result.facts = tuple(
            tuple(
                (own.term, _allowed(test, own.bounds, other.bounds))
                for own, test, other in ((a, holds, b), (b, _MIRRORED[holds], a))
                if self.constant_of(own.term) is None
            )
            for holds in (comparison, _OPPOSITES[comparison])
        )
        return result

    def choose(self, condition: Number | bool, if_true: Any, if_false: Any) -> Any:
        """`if_true if condition else if_false`."""
        return self.branch(condition, lambda: if_true, lambda: if_false)

    def extremum(self, name: str, first: Any, second: Any) -> Any:
        """Python's `min` or `max`, which keeps the first of equals."""
        a, b = self.lift(first), self.lift(second)
        condition = self.compare("lt" if name == "min" else "gt", b, a)
        joined = self.joined([b, a])
        result = self.picked(joined, condition.term, b, a)
        if result.type != "bool_" and (a.type != "float32") == (b.type != "float32"):
            result.term = self.apply(name, result.type, b, a)
        pick = min if name == "min" else max
        if not result.is_float:
            result.bounds = pick(a.bounds[0], b.bounds[0]), pick(a.bounds[1], b.bounds[1])
        elif (own := self.reals_of(a)) and (other := self.reals_of(b)) and result.type == "float64":
            result.reals = pick(own[0], other[0]), pick(own[1], other[1])
        return result

    def to_kind(self, value: Any, kind: str) -> Number:
        """Converts as `astype` does: integers wrap, and floats truncate."""
        number = self.lift(value)
        if number.kinds == (kind,):
            return number
        if kind not in LIMITS or kind.startswith("bool"):
            term = self.convert(number, type_for(kind, UNBOUNDED))
            return self.number(term, kind) if kind in LIMITS else self.real_result("", kind, term, number)
        if number.is_float and fits(self._whole_part(number), "int32"):
            number = self.number(self.term("cast", "int32", number.term), "int", self._whole_part(number))
        elif number.is_float:
            wide = "int32" if self.is_short(kind) else "uint64" if kind == "uint64" else "int64"
            number = self.number(self.term("saturate", wide, number.term), "int", LIMITS[wide])
        result = self.number(self.convert(number, type_for(kind, number.bounds)), kind, number.bounds)
        result.relations = number.relations if fits(number.bounds, kind) else {}
        return result

    def is_short(self, kind: str) -> bool:
        """Whether floats become this kind by way of 32 bits. In a pixel `int()` does, as C++'s does."""
        return fits(LIMITS[kind], "int32") or (kind == "int" and not self.follows_numpy)

    def to_element(self, value: Any, kind: str, is_call: bool = False) -> Number:
        """Converts as a store to an array does, or as calling a NumPy scalar type does."""
        number = self.lift(value)
        if len(number.kinds) > 1:
            return self.split(number, lambda view: self.to_element(view, kind, is_call))  # type: ignore[no-any-return]
        is_checked = number.kind in PYTHON_KINDS or (kind[0] == "i" and not is_call)
        if kind in LIMITS and kind != "bool_" and is_checked:
            self.require_fit(number, kind)
        return self.to_kind(number, kind)
