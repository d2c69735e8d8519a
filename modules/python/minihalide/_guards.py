"""What a traced call read from outside itself. native/plans.cpp checks it before a plan stands for a later call."""

from __future__ import annotations

from collections.abc import Hashable
from types import CellType
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from numpy.typing import NDArray

_ITEM, _NO_ITEM, _CELL, _ATTRIBUTE, _SEQUENCE, _MAPPING, _ARRAY_TYPE, _ARRAY_BYTES = range(8)

Guard = tuple[int, Any, Any, Any]


class Guards:
    """Each method notes the present state of something. Objects are compared by identity."""

    def __init__(self) -> None:
        self._guards: dict[Hashable, Guard] = {}

    def all(self) -> tuple[Guard, ...]:
        return tuple(self._guards.values())

    def _add(self, kind: int, holder: Any, key: str | None, expected: Any) -> None:
        self._guards.setdefault((kind, id(holder), key), (kind, holder, key, expected))

    def item(self, namespace: dict[str, Any], name: str) -> None:
        self._add(_ITEM if name in namespace else _NO_ITEM, namespace, name, namespace.get(name))

    def cell(self, cell: CellType) -> None:
        self._add(_CELL, cell, None, cell.cell_contents)

    def attribute(self, owner: Any, name: str) -> None:
        self._add(_ATTRIBUTE, owner, name, getattr(owner, name))

    def items(self, container: list[Any] | dict[Any, Any]) -> None:
        if isinstance(container, list):
            self._add(_SEQUENCE, container, None, tuple(container))
        else:
            self._add(_MAPPING, container, None, tuple(each for pair in container.items() for each in pair))

    def array(self, array: NDArray[Any]) -> None:
        self._add(_ARRAY_TYPE, array, None, (array.dtype, array.shape))

    def contents(self, array: NDArray[Any]) -> None:
        self.array(array)
        self._add(_ARRAY_BYTES, array, None, array.tobytes())
