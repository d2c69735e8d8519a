"""Functions that move pixels and channels, and conversions of colour."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from . import arguments as take
from .function import function
from .nodes import Mat, apply, apply_all, into


@function
def cvtColor(src: Mat, code: int, dst: Mat = None, dstCn: int = 0, hint: int = 0) -> Mat:
    """Converts between colour spaces, by one of the COLOR_ codes."""
    take.accurate(hint)
    return into(dst, apply("cvtColor", take.image(src), take.whole(code), take.whole(dstCn)))


@function
def split(m: Mat, mv: Sequence[Mat] | None = None) -> tuple[Mat, ...]:
    """One image for each channel."""
    planes = apply_all("split", take.image(m))
    take.require(
        mv is None or (isinstance(mv, list | tuple) and len(mv) == len(planes)),
        "mv must have an image for each channel",
    )
    return tuple(map(into, mv or [None] * len(planes), planes))


@function
def merge(mv: Sequence[Mat], dst: Mat = None) -> Mat:
    """All the channels of these images."""
    return into(dst, apply("merge", take.images(mv)))


@function
def mixChannels(src: Sequence[Mat], dst: Sequence[Mat], fromTo: Sequence[int]) -> tuple[Mat, ...]:
    """Copies a channel of `src` to one of `dst` for each pair in `fromTo`."""
    targets = tuple(map(take.updated, take.images(dst)))
    return tuple(map(into, dst, apply_all("mixChannels", take.images(src), targets, take.wholes(fromTo))))


@function
def extractChannel(src: Mat, coi: int, dst: Mat = None) -> Mat:
    """Channel `coi` alone."""
    return into(dst, apply("extractChannel", take.image(src), take.whole(coi)))


@function
def insertChannel(src: Mat, dst: Mat, coi: int) -> Mat:
    """Copies the one channel of `src` to channel `coi` of `dst`."""
    return into(dst, apply("insertChannel", take.image(src), take.updated(dst), take.whole(coi)))


@function
def flip(src: Mat, flipCode: int, dst: Mat = None) -> Mat:
    """Reverses the rows if `flipCode` is 0, the columns if it is positive, and both if it is negative."""
    return into(dst, apply("flip", take.image(src), take.whole(flipCode)))


@function
def rotate(src: Mat, rotateCode: int, dst: Mat = None) -> Mat:
    """Turns by one of the ROTATE_ codes."""
    return into(dst, apply("rotate", take.image(src), take.whole(rotateCode)))


@function
def transpose(src: Mat, dst: Mat = None) -> Mat:
    """Swaps rows and columns."""
    return into(dst, apply("transpose", take.image(src)))


@function
def hconcat(src: Sequence[Mat], dst: Mat = None) -> Mat:
    """Images of one type and height, side by side."""
    return into(dst, apply("hconcat", take.images(src)))


@function
def vconcat(src: Sequence[Mat], dst: Mat = None) -> Mat:
    """Images of one type and width, each below the last."""
    return into(dst, apply("vconcat", take.images(src)))


@function
def copyMakeBorder(
    src: Mat, top: int, bottom: int, left: int, right: int, borderType: int, dst: Mat = None, value: Any = 0
) -> Mat:
    """`src` inside margins that follow a border rule."""
    src, margins = take.image(src), map(take.length, (top, bottom, left, right))
    return into(dst, apply("copyMakeBorder", src, *margins, take.whole(borderType), take.colour(value, src)))


@function
def copyTo(src: Mat, mask: Mat, dst: Mat = None) -> Mat:
    """`src` where the mask is not zero, and elsewhere `dst`, or zero."""
    src, mask = take.image(src), take.optional(mask)
    return into(dst, apply("copyTo", src, None, mask), mask)
