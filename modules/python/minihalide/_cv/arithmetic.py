"""Element-wise functions."""

from __future__ import annotations

from typing import Any

from . import arguments as take
from . import versions
from .dialect import dialect, refuse_before
from .function import function
from .nodes import Mat, apply, apply_all, into, shaped_like


def _elementwise(name: str, dst: Mat, *arguments: Any, mask: Mat = None) -> Mat:
    return into(dst, shaped_like(apply(name, *arguments), *arguments), mask)


def _arithmetic(name: str, src1: Mat, src2: Mat, option: Any = None, dtype: int = -1) -> Mat:
    operands = take.operands(src1, src2, spreads=dialect().spreads_numbers)
    return shaped_like(versions.arithmetic(name, *operands, option, take.type_code(dtype)), *operands)


@function
def add(src1: Mat, src2: Mat, dst: Mat = None, mask: Mat = None, dtype: int = -1) -> Mat:
    """src1 + src2, saturated."""
    mask = take.optional(mask)
    return into(dst, _arithmetic("add", src1, src2, mask, dtype), mask)


@function
def subtract(src1: Mat, src2: Mat, dst: Mat = None, mask: Mat = None, dtype: int = -1) -> Mat:
    """src1 - src2, saturated."""
    mask = take.optional(mask)
    return into(dst, _arithmetic("subtract", src1, src2, mask, dtype), mask)


@function
def multiply(src1: Mat, src2: Mat, dst: Mat = None, scale: float = 1, dtype: int = -1) -> Mat:
    """src1 * src2 * scale, saturated."""
    return into(dst, _arithmetic("multiply", src1, src2, take.number(scale, 1), dtype))


@function
def divide(src1: Mat, src2: Mat, dst: Mat = None, scale: float = 1, dtype: int = -1) -> Mat:
    """src1 * scale / src2, saturated. An integer result is 0 where src2 is 0."""
    return into(dst, _arithmetic("divide", src1, src2, take.number(scale, 1), dtype))


@function
def absdiff(src1: Mat, src2: Mat, dst: Mat = None) -> Mat:
    """|src1 - src2|, saturated."""
    return into(dst, _arithmetic("absdiff", src1, src2))


@function
def addWeighted(src1: Mat, alpha: float, src2: Mat, beta: float, gamma: float, dst: Mat = None, dtype: int = -1) -> Mat:
    """src1 * alpha + src2 * beta + gamma, saturated."""
    terms = take.image(src1), take.number(alpha), take.image(src2), take.number(beta), take.number(gamma, 0)
    return _elementwise("addWeighted", dst, *terms, take.type_code(dtype))


@function
def scaleAdd(src1: Mat, alpha: float, src2: Mat, dst: Mat = None) -> Mat:
    """src1 * alpha + src2, saturated."""
    return _elementwise("scaleAdd", dst, take.image(src1), take.number(alpha), take.image(src2))


def _alike(src1: Mat, src2: Mat) -> tuple[Any, Any]:
    """The operands of a function that keeps their depth."""
    if dialect().has_float_scalars and take.is_image(src1) and take.is_image(src2):
        take.require(src1.dtype == src2.dtype, "this cv2 gives the result the depth of a scalar that is an array")
    return take.operands(src1, src2)


def _extreme(name: str, src1: Mat, src2: Mat, dst: Mat) -> Mat:
    first, second = _alike(src1, src2)
    return _elementwise(name, dst, *((first, second) if take.is_image(first) else (second, first)))


@function
def min(src1: Mat, src2: Mat, dst: Mat = None) -> Mat:
    """The lesser of each two elements."""
    return _extreme("min", src1, src2, dst)


@function
def max(src1: Mat, src2: Mat, dst: Mat = None) -> Mat:
    """The greater of each two elements."""
    return _extreme("max", src1, src2, dst)


@function
def compare(src1: Mat, src2: Mat, cmpop: int, dst: Mat = None) -> Mat:
    """255 where the relation holds, else 0."""
    operands = take.operands(src1, src2, spreads=True)
    if dialect().has_float_scalars and not all(map(take.is_image, operands)):
        (image,) = filter(take.is_image, operands)
        take.require(take.channels(image) == 1, "this cv2 compares all channels but the first with 0")
    take.require(not any(isinstance(side, tuple) for side in operands), "a scalar must be one number")
    return _elementwise("compare", dst, *operands, take.whole(cmpop))


@function
def inRange(src: Mat, lowerb: Mat, upperb: Mat, dst: Mat = None) -> Mat:
    """255 where every channel lies within its bounds, which are included, else 0."""
    src = take.image(src)
    return _elementwise("inRange", dst, src, *take.bounds(src, lowerb, upperb))


def _bitwise(name: str, src1: Mat, src2: Mat, dst: Mat, mask: Mat) -> Mat:
    mask = take.optional(mask)
    return _elementwise(name, dst, *_alike(src1, src2), mask, mask=mask)


@function
def bitwise_and(src1: Mat, src2: Mat, dst: Mat = None, mask: Mat = None) -> Mat:
    """src1 & src2."""
    return _bitwise("bitwise_and", src1, src2, dst, mask)


@function
def bitwise_or(src1: Mat, src2: Mat, dst: Mat = None, mask: Mat = None) -> Mat:
    """src1 | src2."""
    return _bitwise("bitwise_or", src1, src2, dst, mask)


@function
def bitwise_xor(src1: Mat, src2: Mat, dst: Mat = None, mask: Mat = None) -> Mat:
    """src1 ^ src2."""
    return _bitwise("bitwise_xor", src1, src2, dst, mask)


@function
def bitwise_not(src: Mat, dst: Mat = None, mask: Mat = None) -> Mat:
    """~src."""
    mask = take.optional(mask)
    return _elementwise("bitwise_not", dst, take.image(src), mask, mask=mask)


@function
def convertScaleAbs(src: Mat, dst: Mat = None, alpha: float = 1, beta: float = 0) -> Mat:
    """|src * alpha + beta|, saturated to uint8."""
    return _elementwise("convertScaleAbs", dst, take.image(src), take.number(alpha, 1), take.number(beta, 0))


@function
def convertTo(src: Mat, rtype: int, dst: Mat = None, alpha: float = 1, beta: float = 0) -> Mat:
    """src * alpha + beta, saturated to the depth of `rtype`: C++'s Mat::convertTo, which cv2 lacks."""
    scaling = take.number(alpha, 1), take.number(beta, 0)
    return _elementwise("convertTo", dst, take.image(src), take.type_code(rtype), *scaling)


@function
def LUT(src: Mat, lut: Mat, dst: Mat = None) -> Mat:
    """Each element replaced by that entry of `lut`."""
    src = take.image(src)
    if src.dtype != "uint8":
        refuse_before(5, "has its own rules for tables of other elements than uint8")
    return _elementwise("LUT", dst, src, take.table(lut))


@function
def sqrt(src: Mat, dst: Mat = None) -> Mat:
    """The square root of each element."""
    return _elementwise("sqrt", dst, take.image(src))


@function
def exp(src: Mat, dst: Mat = None) -> Mat:
    """e to the power of each element."""
    return _elementwise("exp", dst, take.image(src))


@function
def log(src: Mat, dst: Mat = None) -> Mat:
    """The natural logarithm of each element."""
    return _elementwise("log", dst, take.image(src))


@function
def pow(src: Mat, power: float, dst: Mat = None) -> Mat:
    """Each element to a power, saturated."""
    src = take.image(src)
    take.only_without_cv2(src.dtype.kind == "f", "cv2's versions disagree about powers of integers")
    return _elementwise("pow", dst, src, take.real(power))


@function
def magnitude(x: Mat, y: Mat, magnitude: Mat = None) -> Mat:
    """The length of each vector (x, y)."""
    return _elementwise("magnitude", magnitude, take.image(x), take.image(y))


@function
def phase(x: Mat, y: Mat, angle: Mat = None, angleInDegrees: bool = False) -> Mat:
    """The angle of each vector (x, y), from 0 to a full turn."""
    return _elementwise("phase", angle, take.image(x), take.image(y), take.flag(angleInDegrees))


def _pair(name: str, first: Mat, second: Mat, in_degrees: bool, targets: tuple[Mat, Mat]) -> tuple[Mat, Mat]:
    results = [shaped_like(result, second) for result in apply_all(name, first, second, take.flag(in_degrees))]
    return into(targets[0], results[0]), into(targets[1], results[1])


@function
def cartToPolar(
    x: Mat, y: Mat, magnitude: Mat = None, angle: Mat = None, angleInDegrees: bool = False
) -> tuple[Mat, Mat]:
    """The length and the angle of each vector (x, y)."""
    return _pair("cartToPolar", take.image(x), take.image(y), angleInDegrees, (magnitude, angle))


@function
def polarToCart(
    magnitude: Mat, angle: Mat, x: Mat = None, y: Mat = None, angleInDegrees: bool = False
) -> tuple[Mat, Mat]:
    """x and y of each vector. A `magnitude` of None stands for ones."""
    lengths = None if magnitude is None else take.image(magnitude)
    return _pair("polarToCart", lengths, take.image(angle), angleInDegrees, (x, y))


@function
def transform(src: Mat, m: Mat, dst: Mat = None) -> Mat:
    """Each pixel times a matrix, which has a row for each channel of the result and may end in a column of offsets."""
    return into(dst, apply("transform", take.image(src), take.rows_of_numbers(m)))


def _accumulate(name: str, sources: tuple[Mat, ...], dst: Mat, mask: Mat, *weight: Any) -> Mat:
    return into(dst, apply(name, *map(take.image, sources), take.updated(dst), *weight, take.optional(mask)))


@function
def accumulate(src: Mat, dst: Mat, mask: Mat = None) -> Mat:
    """dst += src."""
    return _accumulate("accumulate", (src,), dst, mask)


@function
def accumulateSquare(src: Mat, dst: Mat, mask: Mat = None) -> Mat:
    """dst += src * src."""
    return _accumulate("accumulateSquare", (src,), dst, mask)


@function
def accumulateProduct(src1: Mat, src2: Mat, dst: Mat, mask: Mat = None) -> Mat:
    """dst += src1 * src2."""
    return _accumulate("accumulateProduct", (src1, src2), dst, mask)


@function
def accumulateWeighted(src: Mat, dst: Mat, alpha: float, mask: Mat = None) -> Mat:
    """dst = dst * (1 - alpha) + src * alpha."""
    return _accumulate("accumulateWeighted", (src,), dst, mask, take.number(alpha))


@function
def blendLinear(src1: Mat, src2: Mat, weights1: Mat, weights2: Mat, dst: Mat = None) -> Mat:
    """The mean of two images under two float32 images of weights."""
    return into(dst, apply("blendLinear", *map(take.image, (src1, src2, weights1, weights2))))
