"""Mapping a kernel over the leading axis of its arguments."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

import numpy as np

from ._arguments import as_array, is_dask
from ._errors import Error

if TYPE_CHECKING:
    from ._kernel import Kernel

#: The arguments of a call, by position and then by keyword.
Values = dict[int | str, Any]


def batch(kernel: Kernel, args: Sequence[Any], kwargs: dict[str, Any], mapped: Any, out: Any) -> Any:
    """See Kernel.batch."""
    values: Values = {place: _as_array_or_same(value) for place, value in enumerate(args)}
    values.update({name: _as_array_or_same(value) for name, value in kwargs.items()})
    places = _usual_places(values) if mapped is None else _named_places(kernel, values, mapped)
    count = _count(values, places)

    def call(item: Iterable[Any]) -> Any:
        given = [*{**values, **dict(zip(places, item, strict=True))}.values()]
        return kernel(*given[: len(args)], **dict(zip(kwargs, given[len(args) :], strict=True)))

    if any(map(is_dask, values.values())):
        return _stack_lazily([call(item) for item in zip(*[values[place] for place in places], strict=True)], out)
    # With no item, one of zeros tells what the results look like.
    first = call(values[place][0] if count else _blank_item(values[place]) for place in places)
    firsts = first if isinstance(first, tuple) else (first,)
    stacks = _stacks(firsts, count, out, isinstance(first, tuple))
    if out is not None:
        values = {place: _apart_from(stacks, value, place in places) for place, value in values.items()}
    if count:
        _store(stacks, 0, firsts)
    if kernel._takes_out or not all(type(each) is np.ndarray and each.ndim for each in firsts):
        for index in range(1, count):
            result = call(values[place][index] for place in places)
            _store(stacks, index, result if isinstance(result, tuple) else (result,))
    else:
        columns = [value[1:] if place in places else repeat(value) for place, value in values.items()]
        slices = zip(*[stack[1:] for stack in stacks], strict=True) if isinstance(first, tuple) else stacks[0][1:]
        _fill(kernel, zip(*columns, strict=False), tuple(kwargs), slices)
    if not isinstance(first, tuple):
        return stacks[0]
    return getattr(first, "_make", tuple)(stacks)


def _fill(kernel: Kernel, items: Iterable[tuple[Any, ...]], names: tuple[str, ...], slices: Iterable[Any]) -> None:
    """The last values of each item have those names."""
    for index, (item, out) in enumerate(zip(items, slices, strict=True), 1):
        try:
            if names:
                kernel(*item[: -len(names)], **dict(zip(names, item[-len(names) :], strict=True)), out=out)
            else:
                kernel(*item, out=out)
        except Error as error:
            raise type(error)(f"in item {index} of the batch, {error.cause}", error.where) from None


def _as_array_or_same(value: Any) -> Any:
    array = as_array(value)
    return value if array is None else array


def _is_stack(value: Any) -> bool:
    if isinstance(value, list | tuple):
        return bool(value) and all(as_array(item) is not None or is_dask(item) for item in value)
    return (isinstance(value, np.ndarray) or is_dask(value)) and value.ndim > 0


def _usual_places(values: Values) -> list[int | str]:
    """The first stack, and all others of its rank and length."""
    forms = {
        place: (len(value), _as_array_or_same(value[0]).ndim if isinstance(value, list | tuple) else value.ndim - 1)
        for place, value in values.items()
        if _is_stack(value)
    }
    if not forms:
        raise Error("batch has no array to map over. Pass one, or name a sequence with mapped=.")
    return [place for place, form in forms.items() if form == next(iter(forms.values()))]


def _named_places(kernel: Kernel, values: Values, mapped: Any) -> list[int | str]:
    names = kernel._parameter_names()
    places: list[int | str] = []
    for each in mapped if isinstance(mapped, list | tuple) else [mapped]:
        spellings = next((pair for pair in enumerate(names) if each in pair), (each,))
        found = [place for place in values if place in spellings]
        if not found:
            raise Error(f"mapped names {each!r}, which is not among the arguments. Give their positions or names.")
        places += found
    if not places:
        raise Error("mapped is empty. Name at least one argument.")
    return list(dict.fromkeys(places))


def _count(values: Values, places: list[int | str]) -> int:
    for place in places:
        if not isinstance(values[place], list | tuple | range) and not getattr(values[place], "ndim", 0):
            raise Error(f"the argument {place!r} is mapped, but has no leading axis. Pass an array or a list.")
    counts = [len(values[place]) for place in places]
    if min(counts) != max(counts):
        raise Error(f"the mapped arguments have {counts} items. Give each the same number.")
    return counts[0]


def _blank_item(stack: Any) -> Any:
    if not isinstance(stack, np.ndarray):
        raise Error("an empty list does not tell the shape of the results. Pass an array with no items.")
    return np.zeros(stack.shape[1:], stack.dtype)[()]


def _stacks(firsts: Sequence[Any], count: int, out: Any, is_tuple: bool) -> list[Any]:
    """The arrays that the results go to."""
    given = [None] * len(firsts) if out is None else out if is_tuple else [out]
    if not isinstance(given, list | tuple) or len(given) != len(firsts):
        raise Error(f"out must be a tuple with an array or None for each of the {len(firsts)} results.")
    stacks = []
    for first, target in zip(firsts, given, strict=True):
        if not isinstance(first, np.ndarray | np.generic | int | float):
            raise Error(f"batch stacks arrays and numbers, but a result is a {type(first).__name__}. Return a tuple.")
        shape, dtype = (count, *np.shape(first)), np.asarray(first).dtype
        stack = np.empty(shape, dtype) if target is None else as_array(target)
        if stack is None or (stack.shape, stack.dtype) != (shape, dtype) or not stack.flags.writeable:
            raise Error(f"out must be a writable array of {shape} {dtype}, as the stacked result is.")
        stacks.append(stack)
    return stacks


def _apart_from(stacks: list[Any], value: Any, is_mapped: bool) -> Any:
    """An argument, or a copy of it if one item's results might overwrite what a later item reads."""
    if type(value) in (list, tuple):
        return type(value)(_apart_from(stacks, _as_array_or_same(item), False) for item in value)
    for stack in stacks if isinstance(value, np.ndarray) else ():
        is_same = is_mapped and (value.ctypes.data, value.shape, value.strides) == (
            stack.ctypes.data,
            stack.shape,
            stack.strides,
        )
        if not is_same and np.may_share_memory(value, stack):
            return value.copy()
    return value


def _store(stacks: list[Any], index: int, results: Sequence[Any]) -> None:
    found = [(np.shape(result), np.asarray(result).dtype) for result in results]
    if found != [(stack.shape[1:], stack.dtype) for stack in stacks]:
        raise Error(f"item {index} of the batch gives other shapes or dtypes than the first. Call it item by item.")
    for stack, result in zip(stacks, results, strict=True):
        stack[index] = result


def _stack_lazily(results: list[Any], out: Any) -> Any:
    if out is not None or not results:
        raise Error("a batch of Dask arrays needs at least one item, and takes no out. Store it with dask.array.store.")
    if isinstance(results[0], tuple):
        return tuple(np.stack(each) for each in zip(*results, strict=True))
    return np.stack(results)
