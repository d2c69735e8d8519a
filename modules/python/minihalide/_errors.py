"""The exceptions, and the places in the user's code that they name."""

from __future__ import annotations

import os
import sys
from types import CodeType, FrameType, TracebackType
from typing import Any, NamedTuple

import numpy as np

_LIBRARY_FOLDERS = (os.path.dirname(__file__) + os.sep, os.path.dirname(np.__file__) + os.sep)


class Line(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{os.path.basename(self.file)}:{self.number}"


def is_library_code(code: CodeType) -> bool:
    """Whether it is ours or NumPy's."""
    return code.co_filename.startswith(_LIBRARY_FOLDERS)


def user_line(traceback: TracebackType | None = None) -> Line | None:
    """The innermost line that is neither ours nor NumPy's, of a traceback or else of the running code."""
    line = None
    while traceback:
        file = traceback.tb_frame.f_code.co_filename
        line = line if file.startswith(_LIBRARY_FOLDERS) else Line(file, traceback.tb_lineno)
        traceback = traceback.tb_next
    if line:
        return line
    frame: FrameType | None = sys._getframe(1)
    while frame and frame.f_code.co_filename.startswith(_LIBRARY_FOLDERS):
        frame = frame.f_back
    return Line(frame.f_code.co_filename, frame.f_lineno) if frame else None


class Error(Exception):
    """A bad program, schedule or argument. The message names the line, the cause and the fix."""

    __module__ = "minihalide"

    def __init__(self, message: str, where: Line | None = None) -> None:
        self.cause = message
        self.where = where or user_line()
        super().__init__(f"{self.where}: {message}" if self.where else message)

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.cause, self.where)


class InternalError(Error):
    """A bug in minihalide."""

    __module__ = "minihalide"


class StrictError(Error):
    """Something in a strict kernel cannot be compiled. Nothing falls back from it."""


class Unsupported(Exception):
    """Raised by the traced version of a function to have the real one called. The message says why."""
