"""Filters, morphology and pyramids."""

from __future__ import annotations

import sys
from typing import Any

from . import arguments as take
from .arguments import Pair
from .constants import BORDER_CONSTANT, BORDER_DEFAULT, BORDER_REPLICATE, CV_16S, MORPH_DILATE, MORPH_ERODE
from .dialect import dialect, refuse_before
from .function import function
from .nodes import Mat, apply, into


@function
def GaussianBlur(
    src: Mat,
    ksize: Pair | None,
    sigmaX: float,
    dst: Mat = None,
    sigmaY: float = 0,
    borderType: int = BORDER_DEFAULT,
    hint: int = 0,
) -> Mat:
    """Blurs over an odd window. A size of 0 follows from its sigma, and a sigma of 0 from its size."""
    take.accurate(hint)
    shape = take.pair(ksize, 0), take.real(sigmaX), take.real(sigmaY)
    return into(dst, apply("GaussianBlur", take.image(src), *shape, take.whole(borderType)))


@function
def boxFilter(
    src: Mat,
    ddepth: int,
    ksize: Pair,
    dst: Mat = None,
    anchor: Pair = (-1, -1),
    normalize: bool = True,
    borderType: int = BORDER_DEFAULT,
) -> Mat:
    """The mean of each window, or its sum."""
    window = take.pair(ksize, 0), take.pair(anchor, -1), take.flag(normalize), take.whole(borderType)
    return into(dst, apply("boxFilter", take.image(src), take.whole(ddepth), *window))


@function
def blur(src: Mat, ksize: Pair, dst: Mat = None, anchor: Pair = (-1, -1), borderType: int = BORDER_DEFAULT) -> Mat:
    """The mean of each window."""
    return into(dst, apply("blur", take.image(src), take.pair(ksize, 0), take.pair(anchor, -1), take.whole(borderType)))


@function
def medianBlur(src: Mat, ksize: int, dst: Mat = None) -> Mat:
    """The median of each odd, square window."""
    return into(dst, apply("medianBlur", take.image(src), take.whole(ksize)))


@function
def bilateralFilter(
    src: Mat, d: int, sigmaColor: float, sigmaSpace: float, dst: Mat = None, borderType: int = BORDER_DEFAULT
) -> Mat:
    """The mean over a disc, weighted by nearness in place and in colour."""
    if dialect().major < 5 and (sigmaColor <= 0 or sigmaSpace <= 0):
        refuse_before(5, "takes a sigma of zero for 1")
    disc = take.whole(d), take.number(sigmaColor), take.real(sigmaSpace)
    return into(dst, apply("bilateralFilter", take.image(src), *disc, take.whole(borderType)))


def _correlate(
    name: str, src: Mat, ddepth: int, kernels: tuple[Mat, ...], anchor: Pair, delta: float, border: int
) -> Mat:
    rest = take.pair(anchor, -1), take.number(delta, 0), take.whole(border)
    return apply(name, take.image(src), take.whole(ddepth), *map(take.weights, kernels), *rest)


@function
def filter2D(
    src: Mat,
    ddepth: int,
    kernel: Mat,
    dst: Mat = None,
    anchor: Pair = (-1, -1),
    delta: float = 0,
    borderType: int = BORDER_DEFAULT,
) -> Mat:
    """The correlation with `kernel`, plus `delta`."""
    return into(dst, _correlate("filter2D", src, ddepth, (kernel,), anchor, delta, borderType))


@function
def sepFilter2D(
    src: Mat,
    ddepth: int,
    kernelX: Mat,
    kernelY: Mat,
    dst: Mat = None,
    anchor: Pair = (-1, -1),
    delta: float = 0,
    borderType: int = BORDER_DEFAULT,
) -> Mat:
    """The correlation with `kernelX` along the rows and `kernelY` along the columns, plus `delta`."""
    return into(dst, _correlate("sepFilter2D", src, ddepth, (kernelX, kernelY), anchor, delta, borderType))


def _derivative(name: str, src: Mat, codes: tuple[int, ...], scale: float, delta: float, border: int) -> Mat:
    rest = take.number(scale, 1), take.number(delta, 0), take.whole(border)
    return apply(name, take.image(src), *map(take.whole, codes), *rest)


@function
def Sobel(
    src: Mat,
    ddepth: int,
    dx: int,
    dy: int,
    dst: Mat = None,
    ksize: int = 3,
    scale: float = 1,
    delta: float = 0,
    borderType: int = BORDER_DEFAULT,
) -> Mat:
    """The derivative of order (dx, dy), times `scale`, plus `delta`."""
    return into(dst, _derivative("Sobel", src, (ddepth, dx, dy, ksize), scale, delta, borderType))


@function
def Scharr(
    src: Mat,
    ddepth: int,
    dx: int,
    dy: int,
    dst: Mat = None,
    scale: float = 1,
    delta: float = 0,
    borderType: int = BORDER_DEFAULT,
) -> Mat:
    """The first derivative in x or in y, by Scharr's weights."""
    return into(dst, _derivative("Scharr", src, (ddepth, dx, dy), scale, delta, borderType))


@function
def Laplacian(
    src: Mat,
    ddepth: int,
    dst: Mat = None,
    ksize: int = 1,
    scale: float = 1,
    delta: float = 0,
    borderType: int = BORDER_DEFAULT,
) -> Mat:
    """The sum of the second derivatives in x and in y."""
    return into(dst, _derivative("Laplacian", src, (ddepth, ksize), scale, delta, borderType))


@function
def spatialGradient(
    src: Mat, dx: Mat = None, dy: Mat = None, ksize: int = 3, borderType: int = BORDER_DEFAULT
) -> tuple[Mat, Mat]:
    """Sobel's two first derivatives of a uint8 image of one channel, as int16."""
    src = take.image(src)
    take.require(src.dtype == "uint8" and take.channels(src) == 1 and ksize == 3, "src must be gray uint8, and ksize 3")
    take.require(
        borderType in (BORDER_DEFAULT, BORDER_REPLICATE), "borderType must be BORDER_DEFAULT or BORDER_REPLICATE"
    )
    across, down = (_derivative("Sobel", src, (CV_16S, x, 1 - x, 3), 1, 0, borderType) for x in (1, 0))
    return into(dx, across), into(dy, down)


def _morphology(src: Mat, op: int, kernel: Mat, anchor: Pair, iterations: int, border: int, value: Any) -> Mat:
    src = take.image(src)
    is_default = value is None or (type(value) is tuple and value == (sys.float_info.max,) * 4)
    outside = sys.float_info.max if is_default else take.colour(value, src)
    window = None if kernel is None else take.weights(kernel), take.pair(anchor, -1), take.whole(iterations)
    return apply("morphologyEx", src, take.whole(op), *window, take.whole(border), outside)


@function
def erode(
    src: Mat,
    kernel: Mat,
    dst: Mat = None,
    anchor: Pair = (-1, -1),
    iterations: int = 1,
    borderType: int = BORDER_CONSTANT,
    borderValue: Any = None,
) -> Mat:
    """The minimum wherever `kernel` is not zero. None is a 3x3 rectangle."""
    return into(dst, _morphology(src, MORPH_ERODE, kernel, anchor, iterations, borderType, borderValue))


@function
def dilate(
    src: Mat,
    kernel: Mat,
    dst: Mat = None,
    anchor: Pair = (-1, -1),
    iterations: int = 1,
    borderType: int = BORDER_CONSTANT,
    borderValue: Any = None,
) -> Mat:
    """The maximum wherever `kernel` is not zero. None is a 3x3 rectangle."""
    return into(dst, _morphology(src, MORPH_DILATE, kernel, anchor, iterations, borderType, borderValue))


@function
def morphologyEx(
    src: Mat,
    op: int,
    kernel: Mat,
    dst: Mat = None,
    anchor: Pair = (-1, -1),
    iterations: int = 1,
    borderType: int = BORDER_CONSTANT,
    borderValue: Any = None,
) -> Mat:
    """Opens, closes, or applies another of the MORPH_ operations."""
    return into(dst, _morphology(src, op, kernel, anchor, iterations, borderType, borderValue))


@function
def pyrDown(src: Mat, dst: Mat = None, dstsize: Pair | None = None, borderType: int = BORDER_DEFAULT) -> Mat:
    """Blurs, and keeps the even rows and columns."""
    return into(dst, _pyramid("pyrDown", src, dstsize, borderType))


@function
def pyrUp(src: Mat, dst: Mat = None, dstsize: Pair | None = None, borderType: int = BORDER_DEFAULT) -> Mat:
    """Doubles the rows and columns, and blurs."""
    return into(dst, _pyramid("pyrUp", src, dstsize, borderType))


def _pyramid(name: str, src: Mat, size: Pair | None, border: int) -> Mat:
    return apply(name, take.image(src), take.size(size), take.whole(border))
