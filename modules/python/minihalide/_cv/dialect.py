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

    major: int = 5
    # Whether cv2.add(image, 5) adds to every channel. Older versions add to the first alone.
    spreads_numbers: bool = True
    # Whether, as from 5.1 on, a scalar with a fraction makes the arithmetic float32. Before, it is rounded first.
    has_float_scalars: bool = False
    # cv2.ipp.useIPP
    uses_ipp: Callable[[], bool] | None = None
    # Whether the real function stands by, for the corners in which its versions follow no one rule.
    is_installed: bool = False


_current = ContextVar("dialect", default=Dialect())  # noqa: B039
dialect = _current.get


@functools.cache
def dialect_of(cv2: Any) -> Dialect:
    """The conventions of that module."""
    ones = np.ones((5, 5, 3), np.uint8)
    return Dialect(
        major=int(cv2.__version__.partition(".")[0]),
        spreads_numbers=bool(cv2.add(ones, 1)[0, 0, 1] == 2),
        has_float_scalars=bool(cv2.add(ones, 0.5)[0, 0, 0] == 2),
        uses_ipp=cv2.ipp.useIPP,
        is_installed=True,
    )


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
