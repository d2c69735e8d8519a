"""What a translation records: typed terms, statements, and the range of each integer."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

Bounds = tuple[float, float]
Block = list[tuple[Any, ...]]
#: The value is a loop's variable plus something in the first two numbers, or else lies in the last two.
Relation = tuple[float, float, float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)
EMPTY: Bounds = (math.inf, -math.inf)
#: A kind is the name of a Python or NumPy scalar type. Only NumPy's are types of terms as well.
LIMITS: dict[str, Bounds] = {"bool": (0, 1), "bool_": (0, 1), "int": UNBOUNDED}
for _bits in (8, 16, 32, 64):
    LIMITS[f"int{_bits}"] = (-(1 << _bits - 1), (1 << _bits - 1) - 1)
    LIMITS[f"uint{_bits}"] = (0, (1 << _bits) - 1)
KINDS = [*LIMITS, "float", "float32", "float64"]
PYTHON_KINDS = ("bool", "int", "float")
STATIC_NUMBERS = (int, float, np.integer, np.floating, np.bool_)


class Untranslatable(Exception):
    """The code does something that has no compiled form."""

    #: The Translation, as far as it got.
    translation: Any


@dataclass(slots=True, eq=False)
class Number:
    """A scalar that is known only when the code runs."""

    term: int
    type: str
    #: What Python would call it. Where that depends on the path taken, `tag` is a term that holds its place in KINDS.
    kinds: tuple[str, ...]
    #: These hold whenever it is an integer.
    bounds: Bounds = UNBOUNDED
    tag: int = -1
    relations: dict[int, Relation] = field(default_factory=dict)
    #: The bounds of other terms where this one is true, and where it is false.
    facts: tuple[tuple[tuple[int, Bounds], ...], ...] = ((), ())
    #: The bounds of a float that is known to be finite.
    reals: Bounds | None = None

    @property
    def kind(self) -> str:
        return self.kinds[0]

    @property
    def is_float(self) -> bool:
        return self.type[0] == "f"


def is_number(value: object) -> bool:
    """Whether it is one scalar, symbolic or not."""
    return type(value) is Number or isinstance(value, (Number, *STATIC_NUMBERS))


@cache
def kind_of(dtype: Any) -> str:
    """The kind of a NumPy dtype."""
    name = np.dtype(dtype).name
    name = "bool_" if name == "bool" else name
    if name not in KINDS:
        raise Untranslatable(f"numbers of type {name} are not supported here. Convert them with astype")
    return name


def fits(bounds: Bounds, kind: str) -> bool:
    """Whether an integer kind holds all of these values."""
    low, high = LIMITS[kind]
    return low <= bounds[0] and bounds[1] <= high


def hull(*bounds: Bounds) -> Bounds:
    """The least bounds that hold all of these."""
    return min(each[0] for each in bounds), max(each[1] for each in bounds)


def overlap(a: Bounds, b: Bounds) -> Bounds:
    """The values that both allow."""
    return max(a[0], b[0]), min(a[1], b[1])


def type_for(kind: str, bounds: Bounds) -> str:
    """The type of term for a kind. A Python integer takes 32 bits where they are enough."""
    if kind == "int":
        return "int32" if fits(bounds, "int32") else "int64"
    return {"bool": "bool_", "float": "float64"}.get(kind, kind)


class Tape:
    """Terms, of which equal ones are shared, and the statements that give the impure ones their values."""

    def __init__(self) -> None:
        #: Each is (operation, type, *arguments). The arguments are earlier terms, except in a leaf.
        self.terms: list[tuple[Any, ...]] = []
        self.places: dict[tuple[Any, ...], int] = {}
        self.root: Block = []
        self.block = self.root
        #: What the conditions around the current statement say of terms.
        self.known: dict[int, Bounds] = {}

    def term(self, *description: Any) -> int:
        """The term with this description."""
        place = self.places.get(description)
        if place is None:
            place = self.places[description] = len(self.terms)
            self.terms.append(description)
        return place

    def fresh(self, type: str) -> int:
        """A term that a statement defines."""
        return self.term("defined", type, len(self.terms))

    def constant(self, value: Any, type: str) -> int:
        """A constant term. A float is kept as text, which tells its zeros apart and equals itself if it is NaN."""
        if type[0] == "f":
            with np.errstate(over="ignore"):
                return self.term("constant", type, float(np.dtype(type).type(value)).hex())
        if type == "bool_":
            return self.term("constant", type, int(bool(value)))
        low, high = LIMITS[type]
        return self.term("constant", type, (int(value) - low) % (high - low + 1) + low)

    def constant_of(self, term: int) -> Any:
        """The value of a constant term, or None."""
        operation, type, value = self.terms[term][:3]
        return None if operation != "constant" else float.fromhex(value) if type[0] == "f" else value

    def cast(self, term: int, type: str, operation: str = "cast") -> int:
        """Converts as C does. The operation "exact" promises that the value is kept."""
        if self.terms[term][1] == type:
            return term
        source, own_type, *arguments = self.terms[term]
        if source == "exact":
            return self.cast(arguments[0], type, operation)
        if source == "constant" and (own_type[0] != "f" or type[0] == "f"):
            return self.constant(self.constant_of(term), type)
        if type == "bool_":
            return self.term("ne", type, term, self.constant(0, own_type))
        # The compiler recognizes neighbouring pixels only by sums of 32 bits.
        if type == "int32" and own_type == "int64" and source in ("add", "sub", "mul"):
            return self.term(source, type, *(self.cast(each, type) for each in arguments))
        return self.term(operation, type, term)

    def convert(self, number: Number, type: str) -> int:
        """The term for a number in another type."""
        if number.type == type:
            return number.term
        keeps = not number.is_float and type in LIMITS and fits(number.bounds, type)
        is_wider = (number.type, type) in (("int32", "int64"), ("float32", "float64"))
        is_narrowed = (number.type, type) == ("int64", "int32")
        return self.cast(number.term, type, "exact" if is_wider or (keeps and not is_narrowed) else "cast")

    def select(self, condition: int, if_true: int, if_false: int) -> int:
        """One of two terms of one type."""
        if if_true == if_false:
            return if_true
        type = self.terms[if_true][1]
        if type == "bool_" and self.constant_of(if_false) == 0:
            return self.term("and", type, condition, if_true)
        if type == "bool_" and self.constant_of(if_true) == 1:
            return self.term("or", type, condition, if_false)
        if type[0] == "i" and self.terms[if_true][0] == "add" and self.terms[if_true][2] == if_false:
            # The compiler vectorizes a loop that only adds to a variable.
            step = self.select(condition, self.terms[if_true][3], self.constant(0, type))
            return self.term("add", type, if_false, step)
        return self.term("select", type, condition, if_true, if_false)

    def number(self, term: int, kind: str, bounds: Bounds = UNBOUNDED) -> Number:
        """A number of one kind. Bounds that the kind cannot hold mean that it wraps."""
        if kind in LIMITS and not fits(bounds, kind):
            bounds = LIMITS[kind]
        return Number(term, self.terms[term][1], (kind,), bounds if kind in LIMITS else EMPTY)

    def lift(self, value: Any, known: dict[int, Bounds] | None = None) -> Number:
        """Any scalar as a Number, with all that is known of it here."""
        if isinstance(value, Number):
            bounds = (self.known if known is None else known).get(value.term)
            if bounds is None:
                return value
            bounds = overlap(bounds, value.bounds)
            return Number(value.term, value.type, value.kinds, bounds, value.tag, value.relations, value.facts)
        if type(value) is int and -(1 << 31) <= value < 1 << 31:
            return Number(self.term("constant", "int32", value), "int32", ("int",), (value, value))
        if isinstance(value, np.generic):
            kind = kind_of(value.dtype)
        elif isinstance(value, (int, float)):
            kind = "bool" if isinstance(value, bool) else "int" if isinstance(value, int) else "float"
        else:
            raise Untranslatable(f"a number is needed, but this is {describe(value)}")
        bounds = (int(value), int(value)) if kind in LIMITS else EMPTY
        if kind == "int" and not -(1 << 63) <= bounds[0] < 1 << 64:
            raise Untranslatable(f"{value} needs more than 64 bits")
        return self.number(self.constant(value, type_for(kind, bounds)), kind, bounds)

    def terms_under(self, root: int, seen: set[int] | None = None) -> set[int]:
        """Adds a term and all that it is made of to `seen`."""
        seen, pending = set() if seen is None else seen, [root]
        while pending:
            term = pending.pop()
            if term not in seen:
                seen.add(term)
                operation, _, *arguments = self.terms[term]
                pending += () if operation in ("constant", "scalar", "defined") else arguments
        return seen

    def forget(self, count: int) -> None:
        """Drops the terms from the `count`th on."""
        while len(self.terms) > count:
            del self.places[self.terms.pop()]


def describe(value: object) -> str:
    """What a value is, for a message."""
    if is_number(value):
        return "a number"
    return getattr(value, "description", None) or ("None" if value is None else f"a {type(value).__name__}")
