"""Python's own control flow, translated from source: the bodies of `per_pixel` functions and explicit loops.

`interpreter` walks the syntax on values that are either plain Python objects or symbolic `Number`s, and records a
typed `Tape`. The tape is the key of the compiled code, and `replay` turns it into the C++ library's control flow.
"""

import opcode
import sys
from types import CodeType, FunctionType

_LOOP_CODES = {code for name, code in opcode.opmap.items() if "BACKWARD" in name or name == "FOR_ITER"}


def code_for(function: FunctionType) -> CodeType:
    """What a traced function's clone runs: its own code, with its loops offered to the compiler."""
    if not _may_loop(function.__code__):
        return function.__code__
    from .rewrite import with_offered_loops

    return with_offered_loops(function)


def _may_loop(code: CodeType) -> bool:
    # Before 3.11, a `while` has no instruction of its own.
    if sys.version_info < (3, 11) or not _LOOP_CODES.isdisjoint(code.co_code[::2]):
        return True
    return any(_may_loop(constant) for constant in code.co_consts if isinstance(constant, CodeType))
