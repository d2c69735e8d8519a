"""Each ufunc, as a formula of operands that have its loop's dtypes. float16 is given as float32."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable

import numpy as np

from .. import _native as native
from .._native import Expr, select
from .pointwise import Formula, cast, number


def _bits(x: Expr) -> Expr:
    return native.reinterpret(f"i{x.dtype.itemsize}", x)


def _sign_bit(x: Expr) -> Expr:
    return number(_bits(x), -(1 << 8 * x.dtype.itemsize - 1))


def _copysign(size: Expr, sign: Expr) -> Expr:
    return native.reinterpret(size.type(), _bits(abs(size)) | (_bits(sign) & _sign_bit(sign)))


def _negative(x: Expr) -> Expr:
    return native.reinterpret(x.type(), _bits(x) ^ _sign_bit(x))


def _is_past_floor(a: Expr, b: Expr) -> Expr:
    """Whether Euclidean division, which is the compiler's, differs from flooring."""
    return (b < 0) & (a % b != 0)


def _fmod(a: Expr, b: Expr) -> Expr:
    """Each step is exact, and takes 53 bits off the quotient."""
    rest, divisor = cast(abs(a), np.float64), cast(abs(b), np.float64)
    for _ in range(2):
        rest = native.fma(native.trunc(rest / divisor), _negative(divisor), rest)
    rest = cast(select(rest < 0, rest + divisor, rest), a.dtype)
    return select(abs(a) < abs(b), a, _copysign(rest, a))


def _has_wrong_sign(rest: Expr, b: Expr) -> Expr:
    return (rest != 0) & ((b < 0) ^ (rest < 0))


def _float_remainder(a: Expr, b: Expr) -> Expr:
    rest = _fmod(a, b)
    return _copysign(select(_has_wrong_sign(rest, b), rest + b, rest), b)


def _float_floor_divide(a: Expr, b: Expr) -> Expr:
    rest = _fmod(a, b)
    quotient = (a - rest) / b - cast(_has_wrong_sign(rest, b), a.dtype)
    whole = native.floor(quotient)
    whole = select(quotient - whole > number(a, 0.5), whole + 1, whole)
    return select(b == 0, a / b, select(quotient == 0, _copysign(quotient, a / b), whole))


def _shift(shift: Callable[[Expr, Expr], Expr], keeps_sign: bool = False) -> Formula:
    def formula(a: Expr, count: Expr) -> Expr:
        width = 8 * a.dtype.itemsize
        unsigned = cast(count, f"u{a.dtype.itemsize}")
        shifted = shift(a, cast(native.min(unsigned, width - 1), a.dtype))
        return shifted if keeps_sign else select(unsigned < width, shifted, number(a, 0))

    return formula


def _comparison(compare: Callable[[Expr, Expr], Expr]) -> Formula:
    def formula(a: Expr, b: Expr) -> Expr:
        if a.dtype.kind == "b":
            return compare(cast(a, np.uint8), cast(b, np.uint8))
        if a.dtype == b.dtype:
            return compare(a, b)
        # Of int64 and uint64, a negative one decides by its sign alone.
        signs = [cast(each >= 0, np.uint8) for each in (a, b)]
        return select(signs[0] == signs[1], compare(cast(a, np.uint64), cast(b, np.uint64)), compare(*signs))

    return formula


def _logical(combine: Callable[..., Expr]) -> Formula:
    return lambda *values: combine(*[cast(value, bool) for value in values])


def _logarithm(base: int) -> Formula:
    def formula(x: Expr) -> Expr:
        # A power of the base must give a whole number.
        value = native.log(x) * number(x, 1 / math.log(base))
        whole = native.round(value)
        return select(abs(value - whole) < abs(whole) * number(x, 1.5 * np.finfo(x.dtype).eps), whole, value)

    return formula


def _log1p(x: Expr) -> Expr:
    rounded = x + 1
    return select((rounded == 1) | (x == number(x, math.inf)), x, native.log(rounded) * (x / (rounded - 1)))


def _expm1(x: Expr) -> Expr:
    power = native.exp(x)
    return select(power == 1, x, select(abs(x) < 1, (power - 1) * (x / native.log(power)), power - 1))


def _hypot(a: Expr, b: Expr) -> Expr:
    x, y = cast(abs(a), np.float64), cast(abs(b), np.float64)
    if a.dtype == np.float32:
        length = native.sqrt(x * x + y * y)
    else:
        # A power of two keeps the squares in range, and rounds nothing.
        big, small, larger = number(x, 2.0**600), number(x, 2.0**-600), native.max(x, y)
        scale = select(larger > number(x, 1e150), small, select(larger < number(x, 1e-150), big, number(x, 1)))
        length = native.sqrt((x * scale) * (x * scale) + (y * scale) * (y * scale)) / scale
    return select(native.is_inf(a) | native.is_inf(b), number(a, math.inf), cast(length, a.dtype))


def _sign(x: Expr) -> Expr:
    return select(x > 0, number(x, 1), select(x < 0, number(x, -1), abs(x) if x.dtype.kind == "f" else x))


def _same(x: Expr) -> Expr:
    return x


def whole_power(x: Expr, exponent: int) -> Expr:
    """By multiplying. The exponent is not negative."""
    if exponent < 2:
        return x if exponent else number(x, 1)
    half = whole_power(x, exponent // 2)
    return half * half * x if exponent % 2 else half * half


#: NumPy gives these exactly where the result can be held, which `pow` might miss by a unit in the last place.
POWERS: dict[float, Formula] = {
    -1: lambda x: 1 / x,
    0.5: native.sqrt,
    **{n: (lambda x, n=n: whole_power(x, n)) for n in range(5)},
}


def power_by_number(x: Expr, exponent: Expr) -> Expr:
    """For an exponent that is one number, but is not known yet."""
    result = native.pow(x, exponent)
    for value, formula in POWERS.items():
        result = select(exponent == number(x, value), formula(x), result)
    return result


def clip_between_numbers(x: Expr, low: Expr, high: Expr) -> Expr:
    """Unlike with arrays for bounds, NumPy then keeps a zero's sign."""
    return select(native.is_nan(low) | native.is_nan(high), low + high, native.min(high, native.max(low, x)))


def _maximum(a: Expr, b: Expr) -> Expr:
    return select(native.is_nan(a), a, native.max(a, b))


def _minimum(a: Expr, b: Expr) -> Expr:
    return select(native.is_nan(a), a, native.min(a, b))


def _angle(numerator: float, denominator: float) -> Formula:
    return lambda x: x * (number(x, numerator) / number(x, denominator))


# For each ufunc's name, its formulas by the kinds of dtype that they take.
FORMULAS: dict[str, dict[str, Formula]] = {
    "add": {"iuf": operator.add, "b": operator.or_},
    "subtract": {"iuf": operator.sub},
    "multiply": {"iuf": operator.mul, "b": operator.and_},
    "divide": {"f": operator.truediv},
    "floor_divide": {
        "u": operator.floordiv,
        "i": lambda a, b: a // b - cast(_is_past_floor(a, b), a.dtype),
        "f": _float_floor_divide,
    },
    "remainder": {
        "u": operator.mod,
        "i": lambda a, b: select(_is_past_floor(a, b), a % b + b, a % b),
        "f": _float_remainder,
    },
    "fmod": {"u": operator.mod, "i": lambda a, b: cast(abs(a) % abs(b), a.dtype) * _sign(a), "f": _fmod},
    "power": {"f": native.pow},
    "float_power": {"f": native.pow},
    "square": {"iuf": lambda x: x * x},
    "reciprocal": {"f": POWERS[-1]},
    "negative": {"iu": lambda x: 0 - x, "f": _negative},
    "positive": {"iuf": _same},
    "conjugate": {"iuf": _same},
    "absolute": {"bu": _same, "if": lambda x: cast(abs(x), x.dtype)},
    "fabs": {"f": abs},
    "sign": {"u": lambda x: native.min(x, 1), "if": _sign},
    "signbit": {"f": lambda x: _bits(x) < 0},
    "copysign": {"f": _copysign},
    "heaviside": {"f": lambda x, half: select(x == 0, half, select(x < 0, number(x, 0), _sign(x)))},
    "maximum": {"b": operator.or_, "iu": native.max, "f": _maximum},
    "minimum": {"b": operator.and_, "iu": native.min, "f": _minimum},
    "fmax": {"b": operator.or_, "iu": native.max, "f": lambda a, b: select(native.is_nan(b), a, native.max(a, b))},
    "fmin": {"b": operator.and_, "iu": native.min, "f": lambda a, b: select(native.is_nan(b), a, native.min(a, b))},
    "clip": {
        "b": lambda x, low, high: (x | low) & high,
        "iu": lambda x, low, high: native.min(native.max(x, low), high),
        "f": lambda x, low, high: _minimum(_maximum(x, low), high),
    },
    "bitwise_and": {"biu": operator.and_},
    "bitwise_or": {"biu": operator.or_},
    "bitwise_xor": {"biu": operator.xor},
    "invert": {"biu": operator.invert},
    "bitwise_count": {"iu": lambda x: native.popcount(abs(x))},
    "left_shift": {"iu": _shift(operator.lshift)},
    "right_shift": {"u": _shift(operator.rshift), "i": _shift(operator.rshift, keeps_sign=True)},
    "logical_and": {"biuf": _logical(operator.and_)},
    "logical_or": {"biuf": _logical(operator.or_)},
    "logical_xor": {"biuf": _logical(operator.xor)},
    "logical_not": {"biuf": _logical(operator.invert)},
    "isnan": {"f": native.is_nan, "biu": lambda _: Expr(False)},
    "isinf": {"f": native.is_inf, "biu": lambda _: Expr(False)},
    "isfinite": {"f": native.is_finite, "biu": lambda _: Expr(True)},
    "rint": {"f": native.round},
    "exp2": {"f": lambda x: native.pow(number(x, 2), x)},
    "expm1": {"f": _expm1},
    "log1p": {"f": _log1p},
    "log2": {"f": _logarithm(2)},
    "log10": {"f": _logarithm(10)},
    "hypot": {"f": _hypot},
    **{name: {"f": _angle(math.pi, 180)} for name in ("deg2rad", "radians")},
    **{name: {"f": _angle(180, math.pi)} for name in ("rad2deg", "degrees")},
    **{name: {"f": getattr(native, name), "biu": _same} for name in ("floor", "ceil", "trunc")},
    **{name: {"f": getattr(native, name)} for name in ("sqrt", "exp", "log", "sin", "cos", "tan")},
    **{name: {"f": getattr(native, name)} for name in ("sinh", "cosh", "tanh")},
    **{f"arc{name}": {"f": getattr(native, f"a{name}")} for name in ("sin", "cos", "tan", "tan2")},
    **{f"arc{name}": {"f": getattr(native, f"a{name}")} for name in ("sinh", "cosh", "tanh")},
}

COMPARISONS = {
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "equal": operator.eq,
    "not_equal": operator.ne,
}
FORMULAS |= {name: {"biuf": _comparison(compare)} for name, compare in COMPARISONS.items()}
