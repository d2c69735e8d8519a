"""Indexing: arrays from outside, views of them, tuples and local lists."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from .arithmetic import Arithmetic
from .complexes import is_complex
from .joins import LocalList, Vector
from .tape import Bounds, Number, Untranslatable, describe, is_number, kind_of, type_for

#: An array of more elements is not worth treating one element at a time.
MOST_ELEMENTS = 128
MOST_CHANNELS = 4


@dataclass(eq=False)
class Source:
    """An array from outside the translated code."""

    array: Any
    number: int
    shape: tuple[int, ...]
    kind: str
    is_stored_to: bool = False
    #: Whether it is, or is seen through, a flattened array, which may be a copy.
    is_flattened: bool = False


@dataclass(frozen=True)
class Span:
    """An axis that a view keeps. Its length is the one at this call; `size` stands for that if it may differ."""

    start: Any
    step: int
    length: int
    size: tuple[int, int] | None = None


@dataclass(eq=False)
class View:
    """A part of a Source: for each axis, an index or a Span."""

    source: Source
    axes: tuple[Any, ...]
    description = "an array"

    @property
    def is_whole(self) -> bool:
        return all(isinstance(axis, Span) and axis.size for axis in self.axes)

    @property
    def spans(self) -> list[Span]:
        return [axis for axis in self.axes if isinstance(axis, Span)]


@dataclass
class Counted:
    """A range, or a sequence whose elements follow from one."""

    start: Any
    stop: Any
    step: Any
    element: Callable[[Any], Any] = lambda index: index
    is_parallel: bool = False
    #: The lengths of further ranges inside it. Its elements are then tuples of indices, as np.ndindex gives.
    inner: tuple[Any, ...] = ()
    description = "a range"


class Arrays(Arithmetic):
    """Reads and stores. In a kernel an index is NumPy's, and in a pixel it follows the border rule."""

    def __init__(self) -> None:
        super().__init__()
        self.sources: dict[Any, Source] = {}
        #: What is passed at run time, with its place among those and its type.
        self.scalars: dict[Any, tuple[int, Any, str]] = {}
        self.touches_elements = False

    def view_of(self, array: Any, identity: Any = None) -> Any:
        """All of an array from outside. Equal identities mean the same elements."""
        key = id(array) if identity is None else identity
        if key not in self.sources:
            if 0 in array.shape:
                raise Untranslatable("an array is empty")
            self.sources[key] = Source(array, len(self.sources), tuple(array.shape), kind_of(array.dtype))
        source = self.sources[key]
        axes = tuple(Span(0, 1, length, (source.number, i)) for i, length in enumerate(source.shape))
        return View(source, axes) if axes else self._load(View(source, ()))

    def scalar(self, key: Any, value: Any, kind: str, bounds: Bounds) -> Number:
        """A number that is passed at run time, so that another value needs no other code."""
        place, _, type = self.scalars.setdefault(key, (len(self.scalars), value, type_for(kind, bounds)))
        return self.lift(self.number(self.term("scalar", type, place), kind, bounds))

    def length(self, span: Span) -> Any:
        """The length of an axis. Only that of a pixel's channels is fixed in the code."""
        if span.size is None or (span.size[1] >= 2 and span.length <= MOST_CHANNELS):
            return span.length
        return self.scalar(span.size, span.length, "int", (span.length, span.length))

    def fixed(self, value: Any, purpose: str) -> Any:
        """A value that shapes the code."""
        if not isinstance(value, Number):
            return value
        self.pin(value)
        low, high = self.lift(value).bounds
        if value.is_float or low != high:
            raise Untranslatable(f"{purpose} must be a constant, such as a literal, a global or a closure's variable")
        return int(low)

    def elements(self, value: Any, is_operand: bool = False) -> tuple[Any, ...]:
        """What iterating over a short sequence gives."""
        if isinstance(value, LocalList):
            return self.contents(value)
        if isinstance(value, View):
            span = value.spans[0]
            is_whole = span.size is not None and not is_operand
            if span.length > (MOST_CHANNELS if is_whole and self.follows_numpy else MOST_ELEMENTS):
                raise Untranslatable("this works on a whole array. Index it, as in image[y, x]")
            return tuple(self.item(value, i) for i in range(span.length))
        if isinstance(value, Counted) and not value.inner:
            ends = (self.fixed(end, "the length of this range") for end in (value.start, value.stop, value.step))
            return tuple(map(value.element, self.elements(range(*ends))))
        if isinstance(value, (tuple, list, range, str, dict, set, frozenset)):
            if len(value) > 8 * MOST_ELEMENTS:
                raise Untranslatable(f"{len(value)} elements are too many to write out. Loop over a range")
            return tuple(self.outside(each) for each in value)
        raise Untranslatable(f"a sequence of a fixed length is needed, but this is {describe(value)}")

    def outside(self, value: Any) -> Any:
        """A value from outside, as the translated code sees it."""
        raise NotImplementedError

    def pin(self, number: Number) -> None:
        """Asks for the present values of the call's integer arguments that a number is made of."""
        raise NotImplementedError

    def loaded(self, value: Any, is_operand: bool = False) -> Any:
        """A scalar as it is, and any sequence as a Vector of its present elements."""
        if is_number(value):
            return value
        if isinstance(value, View):
            indices = [axis.start if isinstance(axis, Span) else axis for axis in value.axes]
            is_local = is_operand or not self.follows_numpy or any(isinstance(i, Number) for i in indices)
            if not is_local or math.prod(span.length for span in value.spans) > MOST_ELEMENTS:
                raise Untranslatable("this works on a whole array. Index it, as in image[y, x]")
        elif is_complex(value) or not isinstance(value, (tuple, list, LocalList)):
            raise Untranslatable(f"a number is needed, but this is {describe(value)}")
        return Vector(self.loaded(each, is_operand) for each in self.elements(value, is_operand))

    def is_array(self, value: Any) -> bool:
        """Whether operators apply to each of its elements."""
        return isinstance(value, (Vector, View)) or (isinstance(value, LocalList) and value.kind is not None)

    def each(self, function: Callable[..., Any], *operands: Any) -> Any:
        """A function of scalars, broadcast over small arrays."""
        if all(map(is_number, operands)):
            return function(*operands)
        has_vector = any(isinstance(operand, Vector) for operand in operands)
        values = [
            self.loaded(operand, has_vector or (len(operands) > 1 and i > 0)) for i, operand in enumerate(operands)
        ]
        rank = max(map(_rank, values))
        rows = [value if _rank(value) == rank else (value,) for value in values]
        count = max(map(len, rows))
        if any(len(row) not in (1, count) for row in rows):
            raise Untranslatable(f"arrays of {' and '.join(str(len(row)) for row in rows)} elements cannot be combined")
        return Vector(self.each(function, *(row[i % len(row)] for row in rows)) for i in range(count))

    def item(self, container: Any, index: Any) -> Any:
        """`container[index]`."""
        if isinstance(container, View):
            view = self._indexed(container, index)
            if not view.spans:
                return self._load(view)
            is_pixel = not self.follows_numpy and len(view.axes) == 3 and view.spans == [view.axes[2]]
            return self.loaded(view) if is_pixel and view.spans[0].length <= MOST_CHANNELS else view
        if isinstance(container, dict) and not isinstance(index, Number):
            return self.outside(container[index])
        if type(index) is tuple and index and self.is_array(container):
            inner = self.item(container, index[0])
            if isinstance(index[0], slice) and index[1:]:
                return Vector(self.item(row, index[1:]) for row in inner)
            return self.item(inner, index[1:]) if index[1:] else inner
        if type(container) in (list, tuple) and type(index) is int:
            return self.outside(container[self.position(index, len(container), "a list")])
        is_long = isinstance(container, (list, tuple)) and len(container) > MOST_ELEMENTS // 8
        if is_long and isinstance(index, Number) and {*map(type, container)} <= {int, float}:
            return self._look_up(container, index)
        elements = self.elements(container)
        if isinstance(index, slice):
            part = elements[slice(*(self.fixed(v, "a slice's bound") for v in (index.start, index.stop, index.step)))]
            if isinstance(container, LocalList) and container.kind:
                container.is_frozen = True
            is_list = isinstance(container, (list, LocalList))
            return Vector(part) if self.is_array(container) else self.new_list(part) if is_list else part
        position = self.position(index, len(elements), "a list")
        if not isinstance(position, Number):
            return elements[position]
        result = elements[-1]
        for i in reversed(range(len(elements) - 1)):
            result = self.choose(self.number(self.compare("le", position, i).term, "bool"), elements[i], result)
        return result

    def _look_up(self, values: Any, index: Number) -> Number:
        table = np.array(values)
        is_integer = table.dtype.kind != "f"
        bounds = (min(values), max(values))
        kind = "int" if is_integer else "float"
        view = self.view_of(table.astype(type_for(kind, bounds)), ("table", repr(values)))
        return self.number(self.item(view, self.position(index, len(values), "a list")).term, kind, bounds)

    def new_list(self, elements: tuple[Any, ...], kind: str | None = None) -> LocalList:
        """A list, or an array of that kind."""
        made = LocalList(kind)
        self.slots[made] = Vector(elements) if kind else tuple(elements)
        return made

    def position(self, index: Any, length: Any, name: str) -> Any:
        """An index counted from the start, which raises IndexError in a kernel if there is no such element."""
        number = self.integer(index)
        count = self.lift(length).bounds[0]
        if not isinstance(index, Number) and not isinstance(length, Number):
            if not -length <= index < length:
                raise Untranslatable(f"index {index} is out of range for {name} of {length} elements")
            return int(index) % length
        low, high = number.bounds
        if self.follows_numpy and (low < 0 or high >= count):
            self.pin(number)
        message = f"an index is out of bounds for {name}"
        if high >= count:
            self.check(self.compare("ge", number, length).term, "IndexError", message)
        if low < -count:
            self.check(self.compare("lt", number, self.unary("neg", length)).term, "IndexError", message)
        if low >= 0:
            return number
        from_end = self.binary("add", number, length)
        return from_end if high < 0 else self.choose(self.compare("lt", number, 0), from_end, number)

    def integer(self, index: Any) -> Number:
        """An index or a count, as one of Python's integers."""
        number = self.lift(index)
        if number.is_float:
            raise Untranslatable("an integer is needed, but this is a float. Convert it with int() or round()")
        return self.to_kind(number, "int")

    def _indexed(self, view: View, index: Any) -> View:
        indices = list(index) if type(index) is tuple else [index]
        rest = [slice(None)] * (len(view.spans) - sum(each is not ... for each in indices))
        at = next((i for i, each in enumerate(indices) if each is ...), len(indices))
        indices[at : at + 1] = rest
        if len(indices) != len(view.spans):
            raise Untranslatable(f"{len(indices)} indices are too many for an array of {len(view.spans)} dimensions")
        axes = list(view.axes)
        for (axis, span), each in zip((p for p in enumerate(axes) if isinstance(p[1], Span)), indices, strict=True):
            has_border = not self.follows_numpy and span.size is not None and axis < 2
            if isinstance(each, slice):
                axes[axis] = self._sliced(span, each, has_border)
                continue
            if self.follows_numpy and self.lift(each).type == "bool_":
                raise Untranslatable("a boolean index selects whole arrays")
            place = self.integer(each) if has_border else self.position(each, self.length(span), f"axis {axis}")
            axes[axis] = self._along(span, place if isinstance(each, Number) or has_border or each < 0 else int(each))
        return View(view.source, tuple(axes))

    def _along(self, span: Span, place: Any) -> Any:
        if not isinstance(place, Number) and not isinstance(span.start, Number):
            return span.start + place * span.step
        place = place if span.step == 1 else self.binary("mul", place, span.step)
        return self.binary("add", span.start, place) if isinstance(span.start, Number) or span.start else place

    def _sliced(self, span: Span, cut: slice, has_border: bool) -> Span:
        step = 1 if cut.step is None else self.fixed(cut.step, "a slice's step")
        if cut.start is None and cut.stop is None and step == 1:
            return span
        if not any(isinstance(end, Number) and end.bounds[0] != end.bounds[1] for end in (cut.start, cut.stop)):
            low, high = (self.fixed(end, "a slice's bound") for end in (cut.start, cut.stop))
            chosen = range(span.length)[low:high:step]
            return Span(self._along(span, chosen.start), span.step * step, len(chosen))
        if cut.start is None or cut.stop is None or step < 1:
            raise Untranslatable("a slice that moves needs both bounds and a positive step, as in y - 1 : y + 2")
        start, stop = self.integer(cut.start), self.integer(cut.stop)
        (*base, first), (*other, last) = self._linear(start.term), self._linear(stop.term)
        if base != other or (not has_border and (start.bounds[0] < 0 or stop.bounds[1] > span.length)):
            raise Untranslatable("a slice must have a constant length, as in y - 1 : y + 2. Loop over it instead")
        return replace(
            span, start=self._along(span, start), step=span.step * step, length=len(range(first, last, step)), size=None
        )

    def _linear(self, term: int) -> tuple[int, int, int]:
        """A term as another one, times a constant, plus a constant."""
        operation, type, *arguments = self.terms[term]
        if operation == "exact":
            return self._linear(arguments[0])
        # Narrower numbers may have wrapped.
        if operation not in ("add", "sub", "mul") or type not in ("int32", "int64"):
            return term, 1, 0
        if operation != "sub" and self.constant_of(arguments[1]) is None:
            arguments.reverse()
        if (amount := self.constant_of(arguments[1])) is None:
            return term, 1, 0
        base, factor, offset = self._linear(arguments[0])
        if operation == "mul":
            return base, factor * amount, offset * amount
        return base, factor, offset + (amount if operation == "add" else -amount)

    def _coordinates(self, view: View) -> tuple[int, ...]:
        self.touches_elements |= any(isinstance(axis, Number) for axis in view.axes)
        return tuple(self.convert(self.lift(axis), "int32") for axis in view.axes)

    def _load(self, view: View) -> Number:
        term = self.fresh(view.source.kind)
        self.block.append(("load", term, view.source.number, self._coordinates(view)))
        return self.number(term, view.source.kind)

    def set_item(self, container: Any, index: Any, value: Any) -> None:
        """`container[index] = value`."""
        if isinstance(container, LocalList):
            self.change(container, self._with_item(self.contents(container), index, value, container.kind))
        elif not isinstance(container, View):
            raise Untranslatable(f"{describe(container)} cannot be changed here. Make a list in the function itself")
        elif not self.follows_numpy:
            raise Untranslatable("a pixel's function cannot store to an array. Return the value, or loop in a kernel")
        else:
            self._store(self._indexed(container, index), self.loaded(value, is_operand=not isinstance(value, View)))

    def change(self, made: LocalList, elements: Any) -> None:
        """Gives a list new contents."""
        if made.is_frozen:
            raise Untranslatable("this list is changed after it was chosen among others or sliced. Change a copy")
        self.slots[made] = Vector(elements) if made.kind else tuple(elements)

    def _with_item(self, elements: Any, index: Any, value: Any, kind: str | None) -> Any:
        indices = index if type(index) is tuple and kind else (index,)
        if not indices:
            convert = partial(self.to_element, kind=str(kind))
            return self.each(lambda _, new: convert(new), elements, value) if kind else value
        if isinstance(indices[0], slice):
            if kind and indices == (slice(None),):
                return self._with_item(elements, (), value, kind)
            raise Untranslatable("a slice of a local list cannot be assigned to. Assign its elements")
        position = self.position(indices[0], len(elements), "a list")
        changed = list(elements)
        for i, old in enumerate(elements):
            if isinstance(position, Number) or position == i:
                new = self._with_item(old, indices[1:], value, kind) if kind else value
                is_here = not isinstance(position, Number) or self.number(self.compare("eq", position, i).term, "bool")
                changed[i] = self.choose(is_here, new, old)
        return Vector(changed)

    def _store(self, view: View, value: Any) -> None:
        if not view.spans:
            view.source.is_stored_to = True
            element = self.to_element(value, view.source.kind)
            self.block.append(("store", element.term, view.source.number, self._coordinates(view)))
            return
        length = view.spans[0].length
        values = value if _rank(value) == len(view.spans) else (value,)
        is_local = any(isinstance(axis.start if isinstance(axis, Span) else axis, Number) for axis in view.axes)
        if not is_local or length > (MOST_CHANNELS if view.spans[0].size else 16) or len(values) not in (1, length):
            raise Untranslatable("this stores to a whole array")
        for i in range(length):
            element = values[i % len(values)]
            if isinstance(value, Vector) and is_number(element) and self.lift(element).kind not in ("int", "float"):
                # An array is cast without the checks that a scalar gets.
                element = self.to_kind(element, view.source.kind)
            self._store(self._indexed(view, i), element)


def _rank(value: Any) -> int:
    return 1 + _rank(value[0]) if isinstance(value, Vector) and value else 0
