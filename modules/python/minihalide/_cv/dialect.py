"""Whose conventions a call follows: those of minihalide.cv, or those of the cv2 that the user called."""

from __future__ import annotations

import functools
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any, NamedTuple

import numpy as np

from .._errors import Unsupported


class Dialect(NamedTuple):
    """The conventions that differ between versions of cv2."""

    major: int
    # Whether cv2.add(image, 5) adds to every channel. Older versions add to the first alone.
    spreads_numbers: bool
    # Whether the real function stands by, for the corners in which its versions follow no one rule.
    is_installed: bool


_current = ContextVar("dialect", default=Dialect(major=5, spreads_numbers=True, is_installed=False))  # noqa: B039
dialect = _current.get


@functools.cache
def dialect_of(cv2: Any) -> Dialect:
    """The conventions of that module."""
    spreads = bool(cv2.add(np.zeros((5, 5, 3), np.uint8), 1).all())
    return Dialect(int(cv2.__version__.partition(".")[0]), spreads, is_installed=True)


def refuse_before(major: int, difference: str) -> None:
    """Leaves the call to an older cv2, whose numbers are not ours."""
    if dialect().major < major:
        raise Unsupported(f"OpenCV {dialect().major} {difference}")


def following(conventions: Dialect, function: Callable[..., Any]) -> Callable[..., Any]:
    """The same function under other conventions."""

    def call(*args: Any, **kwargs: Any) -> Any:
        token = _current.set(conventions)
        try:
            return function(*args, **kwargs)
        finally:
            _current.reset(token)

    return call
