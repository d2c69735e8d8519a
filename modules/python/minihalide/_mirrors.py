"""The traced function's copies of lists, dicts, sets and cells, and keeping them in step with the real ones."""

from __future__ import annotations

import operator
from collections.abc import Callable
from types import CellType
from typing import Any

CONTAINERS = (list, dict, set)


class Mirror:
    """A real container or cell, and the copy that the function has."""

    __slots__ = ("_in_copy", "_in_real", "copy", "real")

    def __init__(self, real: Any, copy: Any) -> None:
        self.real, self.copy = real, copy
        self.note_agreement()

    def note_agreement(self) -> None:
        self._in_real, self._in_copy = contents(self.real), contents(self.copy)

    def write_back(self, convert: Callable[[Any], Any]) -> bool:
        """Does to the real one what the function has done to its copy. Tells whether that was anything."""
        return self._follow(self.copy, self._in_copy, self.real, convert)

    def refresh(self, convert: Callable[[Any], Any]) -> bool:
        """The same the other way, for what untraced code has done."""
        return self._follow(self.real, self._in_real, self.copy, convert)

    def _follow(self, source: Any, before: list[Any], target: Any, convert: Callable[[Any], Any]) -> bool:
        now = contents(source)
        if len(now) == len(before) and all(map(operator.is_, now, before)):
            return False
        fill(target, [*map(convert, now)])
        self.note_agreement()
        return True


def contents(holder: Any) -> list[Any]:
    """Its items; of a dict, the keys and the values by turns."""
    if not isinstance(holder, CellType):
        return [each for pair in holder.items() for each in pair] if isinstance(holder, dict) else list(holder)
    try:
        return [holder.cell_contents]
    except ValueError:  # it is not assigned yet
        return []


def fill(holder: Any, items: list[Any]) -> None:
    """Gives it these `contents`."""
    if isinstance(holder, CellType) and items:
        holder.cell_contents = items[0]
    elif isinstance(holder, CellType):
        del holder.cell_contents
    elif isinstance(holder, list):
        holder[:] = items
    else:
        holder.clear()
        holder.update(zip(items[::2], items[1::2], strict=True) if isinstance(holder, dict) else items)
