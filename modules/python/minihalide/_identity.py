"""Python's `is` and class patterns, which no stand-in can answer for the thing that it stands for."""

from __future__ import annotations

import functools
import opcode
from types import CodeType
from typing import NamedTuple


class IdentityTests(NamedTuple):
    """What a function, or one that is defined in it, tests."""

    #: As in `case int()` or `image.dtype.type is np.uint8`.
    of_classes: bool
    #: As in `found is True`.
    of_bools: bool


@functools.lru_cache(256)
def identity_tests(code: CodeType) -> IdentityTests:
    """Those in a function's code."""
    inner = [identity_tests(each) for each in code.co_consts if isinstance(each, CodeType)]
    return IdentityTests(*map(any, zip(_own_tests(code), *inner, strict=True)))


def _own_tests(code: CodeType) -> IdentityTests:
    operations = code.co_code[::2]
    has_pattern = opcode.opmap["MATCH_CLASS"] in operations
    if opcode.opmap["IS_OP"] not in operations:
        return IdentityTests(has_pattern, False)
    from dis import get_instructions

    steps = list(get_instructions(code))
    operands = [before for before, step in zip(steps, steps[1:], strict=False) if step.opname == "IS_OP"]
    constants = [each.argval for each in operands if each.opname == "LOAD_CONST"]
    # These give the real class, while its name gives a Proxy.
    reads_class = any(step.opname == "LOAD_ATTR" and step.argval in ("type", "__class__") for step in steps)
    return IdentityTests(
        has_pattern or (reads_class and len(constants) < len(operands)), any(type(each) is bool for each in constants)
    )
