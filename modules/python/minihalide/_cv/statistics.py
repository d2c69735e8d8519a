"""Reductions, histograms and thresholds."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from .._array import wrap
from .._layout import Layout, image_layout
from .._number import NUMBER_TYPES
from .._storage import Kind
from . import arguments as take
from .constants import NORM_L2, THRESH_OTSU, THRESH_TRIANGLE
from .dialect import dialect
from .function import function
from .nodes import Element, Mat, apply, apply_all, into, numbers_of, seen_as, shaped_like


def _four_numbers(pixel: Mat) -> tuple[float, ...]:
    return (*numbers_of(pixel), 0.0, 0.0, 0.0)[:4]


@function
def sumElems(src: Mat) -> tuple[float, ...]:
    """The sum of each of four channels."""
    return _four_numbers(apply("sum", take.image(src)))


@function
def mean(src: Mat, mask: Mat = None) -> tuple[float, ...]:
    """The mean of each of four channels."""
    return _four_numbers(apply("mean", take.image(src), take.optional(mask)))


@function
def meanStdDev(src: Mat, mean: Mat = None, stddev: Mat = None, mask: Mat = None) -> tuple[Mat, Mat]:
    """The mean and the standard deviation of each channel, as two columns."""
    take.require(mean is None and stddev is None, "mean and stddev must be None")
    means, deviations = apply_all("meanStdDev", take.image(src), take.optional(mask))
    count = take.channels(means)
    column = (count, 1), Layout(0, None, (), count, 2)
    return seen_as(means, *column), seen_as(deviations, *column)


@function
def countNonZero(src: Mat) -> int:
    """How many elements are not zero."""
    src = take.image(src)
    count: int = numbers_of(apply("countNonZero", src.astype(np.uint8) if src.dtype == bool else src))[0]
    return count


@function
def minMaxLoc(src: Mat, mask: Mat = None) -> tuple[float, float, tuple[int, ...], tuple[int, ...]]:
    """The least and the greatest value, and the (x, y) of the first of each."""
    src = take.image(src)
    take.require(take.channels(src) == 1, "src must have one channel")
    least, greatest, least_at, greatest_at = map(numbers_of, apply_all("minMaxLoc", src, take.optional(mask)))
    return least[0], greatest[0], least_at, greatest_at


def _norm_of_one(src1: Mat, normType: int = NORM_L2, mask: Mat = None) -> Mat:
    return apply("norm", take.image(src1), take.whole(NORM_L2 if normType is None else normType), take.optional(mask))


def _norm_of_difference(src1: Mat, src2: Mat, normType: int = NORM_L2, mask: Mat = None) -> Mat:
    return apply("norm", take.image(src1), take.image(src2), take.whole(normType), take.optional(mask))


@function
def norm(*arguments: Any, **keywords: Any) -> float:
    """The norm of an image, or of the difference of two.

    norm(src1, normType=NORM_L2, mask=None)
    norm(src1, src2, normType=NORM_L2, mask=None)
    """
    has_two = "src2" in keywords or (len(arguments) > 1 and take.is_image(arguments[1]))
    result: float = numbers_of((_norm_of_difference if has_two else _norm_of_one)(*arguments, **keywords))[0]
    return result


@function
def normalize(
    src: Mat, dst: Mat, alpha: float = 1, beta: float = 0, norm_type: int = NORM_L2, dtype: int = -1, mask: Mat = None
) -> Mat:
    """Scales to a norm of `alpha`, or under NORM_MINMAX onto the range from `alpha` to `beta`."""
    src, mask, depth = take.image(src), take.optional(mask), take.type_code(dtype)
    result = apply("normalize", src, take.number(alpha, 1), take.number(beta, 0), take.whole(norm_type), depth, mask)
    return into(dst, shaped_like(result, src), mask)


@function
def reduce(src: Mat, dim: int, rtype: int, dst: Mat = None, dtype: int = -1) -> Mat:
    """Reduces to one row if `dim` is 0, or to one column if it is 1."""
    return into(dst, apply("reduce", take.image(src), take.whole(dim), take.whole(rtype), take.type_code(dtype)))


@function
def integral(src: Mat, sum: Mat = None, sdepth: int = -1) -> Mat:
    """The sum of all that lies above and to the left of each place."""
    return into(sum, apply("integral", take.image(src), take.whole(sdepth)))


@function
def integral2(src: Mat, sum: Mat = None, sqsum: Mat = None, sdepth: int = -1, sqdepth: int = -1) -> tuple[Mat, ...]:
    """The integral of the elements, and of their squares."""
    return tuple(map(into, (sum, sqsum), apply_all("integral2", take.image(src), *take.wholes((sdepth, sqdepth)))))


@function
def integral3(
    src: Mat, sum: Mat = None, sqsum: Mat = None, tilted: Mat = None, sdepth: int = -1, sqdepth: int = -1
) -> tuple[Mat, ...]:
    """The integral of the elements, of their squares, and between the diagonals."""
    results = apply_all("integral3", take.image(src), *take.wholes((sdepth, sqdepth)))
    return tuple(map(into, (sum, sqsum, tilted), results))


@function
def calcHist(
    images: Sequence[Mat],
    channels: Sequence[int],
    mask: Mat,
    histSize: Sequence[int],
    ranges: Sequence[float],
    hist: Mat = None,
    accumulate: bool = False,
) -> Mat:
    """The float32 counts of some channels, with a dimension for each."""
    bins = take.wholes(histSize)
    take.require(
        isinstance(ranges, list | tuple) and len(ranges) in (0, 2 * len(bins)),
        "ranges must have two numbers for each channel",
    )
    limits = tuple(map(take.real, ranges))
    counts = apply("calcHist", take.images(images), take.wholes(channels), take.optional(mask), bins, limits)
    if len(bins) == 1 and dialect().major >= 5:
        counts = seen_as(counts, bins, image_layout(bins))
    elif len(bins) > 2:
        counts = counts.reshape(bins)
    if hist is None:
        return counts
    take.require(
        take.is_array(hist) and (hist.shape, hist.dtype) == (counts.shape, counts.dtype) and len(bins) < 3,
        "hist must be None, or like the result and of at most two dimensions",
    )
    return into(hist, counts + hist if take.flag(accumulate) else counts)


@function
def equalizeHist(src: Mat, dst: Mat = None) -> Mat:
    """Spreads the values of a gray uint8 image so that their histogram is about flat."""
    return into(dst, apply("equalizeHist", take.image(src)))


def _level_used(thresh: Any, level: Any, src: Mat) -> Any:
    """cv2 rounds it down for integers. Unless it is known, it is a node, which costs nothing if no one reads it."""
    is_rounded = src.dtype.kind != "f"
    if thresh is None or isinstance(thresh, NUMBER_TYPES):
        return float(np.floor(thresh or 0) if is_rounded else thresh or 0)
    return wrap(Element(level, (), np.float64, is_rounded), Kind.PYTHON_SCALAR)


@function
def threshold(src: Mat, thresh: float, maxval: float, type: int, dst: Mat = None) -> tuple[float, Mat]:
    """The level that was used, and the image compared with it."""
    src, kind = take.image(src), take.whole(type)
    if method := kind & (THRESH_OTSU | THRESH_TRIANGLE):
        thresh = numbers_of(apply("thresholdLevel", src, method))[0]
    level = take.number(thresh)
    result = apply("threshold", src, level, take.number(maxval), kind - method)
    return _level_used(thresh, level, src), into(dst, shaped_like(result, src))
