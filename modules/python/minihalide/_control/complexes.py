"""Python's complex numbers, as pairs of floats."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .tape import Untranslatable, is_number


class Complex(tuple[Any, ...]):
    """The real and the imaginary part."""

    description = "a complex number"


def is_complex(value: Any) -> bool:
    """Whether it is one, symbolic or not."""
    return type(value) in (Complex, complex)


def as_complex(value: Any) -> Any:
    """Any number as a Complex; anything else as it is."""
    if type(value) is complex:
        return Complex((value.real, value.imag))
    return Complex((value, 0.0)) if is_number(value) else value


def combine(operate: Callable[[str, Any, Any], Any], name: str, first: Any, second: Any) -> Any:
    """An operator on two numbers, of which one is complex. `operate` is that of real numbers."""
    if name == "pow" and type(second) is int and 1 <= second <= 16:
        return first if second == 1 else combine(operate, "mul", combine(operate, name, first, second - 1), first)
    (a, b), (c, d) = as_complex(first), as_complex(second)
    if name in ("add", "sub"):
        return Complex((operate(name, a, c), operate(name, b, d)))
    if name == "mul":
        ac, bd, ad, bc = (operate(name, *pair) for pair in ((a, c), (b, d), (a, d), (b, c)))
        return Complex((operate("sub", ac, bd), operate("add", ad, bc)))
    if name == "truediv" and is_complex(second):
        conjugate = Complex((c, operate("sub", 0.0, d)))
        top, bottom = (combine(operate, "mul", each, conjugate) for each in (first, second))
        return combine(operate, name, top, bottom[0])
    if name == "truediv":
        return Complex((operate(name, a, c), operate(name, b, c)))
    raise Untranslatable("complex numbers take +, -, *, / and ** with a small constant")
