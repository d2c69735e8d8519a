"""Whether the user's code may catch an exception, which must then be raised where the real library raises it."""

from __future__ import annotations

import functools
import sys
from types import CodeType, FrameType

from ._errors import is_library_code


def may_be_caught(outermost: FrameType | None) -> bool:
    """Whether a function of the user's that is running inside that frame has a handler."""
    frame: FrameType | None = sys._getframe(1)
    while frame and frame is not outermost:
        if not is_library_code(frame.f_code) and _has_handler(frame.f_code):
            return True
        frame = frame.f_back
    return False


@functools.lru_cache(256)
def _has_handler(code: CodeType) -> bool:
    from opcode import opname

    names = [opname[number] for number in code.co_code[::2]]
    # From Python 3.11, a `with` statement starts its handler as `try` does.
    has_try = "SETUP_FINALLY" in names or names.count("PUSH_EXC_INFO") > names.count("WITH_EXCEPT_START")
    return has_try or "suppress" in code.co_names
