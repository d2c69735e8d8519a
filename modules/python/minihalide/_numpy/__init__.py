"""NumPy's functions on lazy arrays. A module is imported when a function is first looked for in it."""

from __future__ import annotations

import importlib
from typing import Any

from .._calls import finders, has_version
from .._purity import module_of

# The most used come first.
_MODULES = ["ufuncs", "creation", "choices", "indexing", "shapes", "joining", "reductions", "borders", "products"]
_MODULES += ["tables"]
_imported: set[str] = set()


def _find(function: Any) -> None:
    if len(_imported) == len(_MODULES):
        return
    if module_of(function).partition(".")[0] not in ("numpy", "_operator", "copy") and function is not divmod:
        return
    for name in _MODULES:
        if name not in _imported and not has_version(function):
            importlib.import_module(f"{__name__}.{name}")
            _imported.add(name)


def install() -> None:
    """Makes traced functions look here for NumPy's."""
    finders.append(_find)
