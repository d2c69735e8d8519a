"""cloudpickle sends a function's code without its source, which compiling loops and branches needs. Kernels send it."""

from __future__ import annotations

import hashlib
import linecache
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType, FunctionType
from typing import Any

from ._control.source import codes_in

#: The file's name and text, by the name, line and instructions of each function.
Sources = dict[tuple[str, int, bytes], tuple[str, str]]


def _is_sent_by_value(function: FunctionType) -> bool:
    found: Any = sys.modules.get(function.__module__) if function.__module__ != "__main__" else None
    for name in function.__qualname__.split("."):
        found = getattr(found, name, None)
    return found is not function


def _reached_from(root: Any, is_wanted: Callable[[FunctionType], bool]) -> Iterator[FunctionType]:
    """A function and its helpers. Those that are kernels look after their own."""
    waiting, seen = [root], set()
    while waiting:
        each = waiting.pop()
        if id(each) in seen:
            continue
        seen.add(id(each))
        if type(each) in (tuple, list, dict):
            waiting += each.values() if type(each) is dict else each
        elif isinstance(each, FunctionType) and is_wanted(each):
            waiting += [each.__globals__.get(name) for code in codes_in(each.__code__) for name in code.co_names]
            waiting += [each.__defaults__, each.__kwdefaults__]
            for cell in each.__closure__ or ():
                with suppress(ValueError):  # it is empty
                    waiting.append(cell.cell_contents)
            yield each


def _key(code: CodeType) -> tuple[str, int, bytes]:
    return code.co_name, code.co_firstlineno, code.co_code


def sources_of(function: Any) -> Sources:
    """Of what will be sent by value."""
    files: dict[str, tuple[str, str]] = {}
    sources = {}
    for each in _reached_from(function, _is_sent_by_value):
        name = each.__code__.co_filename
        file = files[name] = files.get(name) or (name, "".join(linecache.getlines(name, each.__globals__)))
        if file[1]:
            sources[_key(each.__code__)] = file
    return sources


def restore(function: Any, sources: Sources) -> None:
    """Gives each function that has lost its file one in linecache, under a name that no other text has."""
    for each in _reached_from(function, lambda each: _key(each.__code__) in sources):
        name, text = sources[_key(each.__code__)]
        if "".join(linecache.getlines(each.__code__.co_filename)) != text:
            name = f"{name}#{hashlib.sha256(text.encode()).hexdigest()[:12]}"
            linecache.cache[name] = (
                len(text),
                None,
                [f"{line}\n" for line in text.removesuffix("\n").split("\n")],
                name,
            )
            each.__code__ = _in_file(each.__code__, name)


def _in_file(code: CodeType, name: str) -> CodeType:
    constants = tuple(_in_file(each, name) if isinstance(each, CodeType) else each for each in code.co_consts)
    return code.replace(co_filename=name, co_consts=constants)
