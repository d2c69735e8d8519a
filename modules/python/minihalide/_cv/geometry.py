"""Resizing, warping and features."""

from __future__ import annotations

from typing import Any

from . import arguments as take
from .arguments import Pair
from .constants import (
    BORDER_CONSTANT,
    BORDER_DEFAULT,
    BORDER_TRANSPARENT,
    CV_32F,
    INTER_CUBIC,
    INTER_LINEAR,
    INTER_LINEAR_EXACT,
    INTER_NEAREST,
    WARP_INVERSE_MAP,
    WARP_RELATIVE_MAP,
)
from .dialect import refuse_before
from .function import function
from .nodes import Mat, apply, fits, into
from .versions import refuse_under_ipp


@function
def resize(
    src: Mat, dsize: Pair | None, dst: Mat = None, fx: float = 0, fy: float = 0, interpolation: int = INTER_LINEAR
) -> Mat:
    """Scales to `dsize`, which is (width, height), or by `fx` and `fy` if that is None."""
    src, size, interpolation = take.image(src), take.size(dsize), take.whole(interpolation)
    is_smooth = interpolation in (INTER_LINEAR, INTER_CUBIC) and src.dtype != "uint8"
    if is_smooth or (interpolation == INTER_LINEAR_EXACT and src.dtype.kind == "f"):
        refuse_under_ipp("rounds the places")
    factors = (take.factor(fx), take.factor(fy)) if size == (0, 0) else (0, 0)
    return into(dst, apply("resize", src, size, *factors, interpolation))


def _sample(name: str, src: Mat, places: tuple[Any, ...], dst: Mat, border: int, value: Any, hint: int) -> Mat:
    refuse_before(5, "rounds every place to 1/32 of a pixel")
    take.accurate(hint)
    src, border = take.image(src), take.whole(border)
    interpolation, is_bytes = places[-1] & ~(WARP_INVERSE_MAP | WARP_RELATIVE_MAP), src.dtype == "uint8"
    take.only_without_cv2(is_bytes or interpolation != INTER_CUBIC, "cv2 rounds the places otherwise")
    if name != "remap" and (interpolation == INTER_NEAREST or not is_bytes):
        refuse_under_ipp("rounds the places")
    result = apply(name, src, *places, border, take.colour(value, src))
    if border == BORDER_TRANSPARENT and fits(dst, result):
        result = apply(name, src, *places, border, take.image(dst))
    return into(dst, result)


@function
def remap(
    src: Mat,
    map1: Mat,
    map2: Mat,
    interpolation: int,
    dst: Mat = None,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Any = 0,
    hint: int = 0,
) -> Mat:
    """Reads the source at (map1, map2)."""
    places = take.image(map1), take.optional(map2), take.whole(interpolation)
    return _sample("remap", src, places, dst, borderMode, borderValue, hint)


@function
def warpAffine(
    src: Mat,
    M: Mat,
    dsize: Pair | None,
    dst: Mat = None,
    flags: int = INTER_LINEAR,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Any = 0,
    hint: int = 0,
) -> Mat:
    """Moves each pixel by a matrix of 2 rows and 3 columns."""
    places = take.image(M), take.size(dsize), take.whole(flags)
    return _sample("warpAffine", src, places, dst, borderMode, borderValue, hint)


@function
def warpPerspective(
    src: Mat,
    M: Mat,
    dsize: Pair | None,
    dst: Mat = None,
    flags: int = INTER_LINEAR,
    borderMode: int = BORDER_CONSTANT,
    borderValue: Any = 0,
    hint: int = 0,
) -> Mat:
    """Moves each pixel by a matrix of 3 rows and 3 columns."""
    places = take.image(M), take.size(dsize), take.whole(flags)
    return _sample("warpPerspective", src, places, dst, borderMode, borderValue, hint)


@function
def cornerHarris(
    src: Mat, blockSize: int, ksize: int, k: float, dst: Mat = None, borderType: int = BORDER_DEFAULT
) -> Mat:
    """Harris's response to corners, as float32."""
    block = take.whole(blockSize), take.whole(ksize)
    return into(dst, apply("cornerHarris", take.image(src), *block, take.number(k), take.whole(borderType)))


@function
def cornerMinEigenVal(
    src: Mat, blockSize: int, dst: Mat = None, ksize: int = 3, borderType: int = BORDER_DEFAULT
) -> Mat:
    """The smaller eigenvalue of the gradients' matrix over each block, as float32."""
    return into(dst, apply("cornerMinEigenVal", take.image(src), *map(take.whole, (blockSize, ksize, borderType))))


@function
def adaptiveThreshold(
    src: Mat, maxValue: float, adaptiveMethod: int, thresholdType: int, blockSize: int, C: float, dst: Mat = None
) -> Mat:
    """Compares each pixel with the mean of its block, less `C`."""
    codes = map(take.whole, (adaptiveMethod, thresholdType, blockSize))
    return into(dst, apply("adaptiveThreshold", take.image(src), take.number(maxValue), *codes, take.number(C)))


def _canny_of_image(
    image: Mat, threshold1: float, threshold2: float, edges: Mat = None, apertureSize: int = 3, L2gradient: bool = False
) -> Mat:
    levels = take.number(threshold1), take.number(threshold2)
    return into(edges, apply("Canny", take.image(image), *levels, take.whole(apertureSize), take.flag(L2gradient)))


def _canny_of_derivatives(
    dx: Mat, dy: Mat, threshold1: float, threshold2: float, edges: Mat = None, L2gradient: bool = False
) -> Mat:
    levels = take.number(threshold1), take.number(threshold2)
    return into(edges, apply("Canny of derivatives", take.image(dx), take.image(dy), *levels, take.flag(L2gradient)))


@function
def Canny(*arguments: Any, **keywords: Any) -> Mat:
    """Thin, connected edges, in either of two forms.

    Canny(image, threshold1, threshold2, edges=None, apertureSize=3, L2gradient=False)
    Canny(dx, dy, threshold1, threshold2, edges=None, L2gradient=False)
    """
    has_derivatives = "dy" in keywords or (len(arguments) > 1 and take.is_image(arguments[1]))
    return (_canny_of_derivatives if has_derivatives else _canny_of_image)(*arguments, **keywords)


@function
def distanceTransform(src: Mat, distanceType: int, maskSize: int, dst: Mat = None, dstType: int = CV_32F) -> Mat:
    """The distance from each pixel to the nearest one that is zero."""
    refuse_under_ipp("sums the steps in floats, and has another infinity")
    return into(dst, apply("distanceTransform", take.image(src), *map(take.whole, (distanceType, maskSize, dstType))))


@function
def matchTemplate(image: Mat, templ: Mat, method: int, result: Mat = None, mask: Mat = None) -> Mat:
    """The float32 score of `templ` at each place where it fits."""
    return into(
        result, apply("matchTemplate", take.image(image), take.image(templ), take.whole(method), take.optional(mask))
    )
