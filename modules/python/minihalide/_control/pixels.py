"""A `per_pixel` function as a node."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import FunctionType
from typing import Any

import numpy as np

from .._array import wrap
from .._errors import Error, Line, Unsupported
from .._graph import Result, size
from .._layout import image_layout
from .._lowering import Lowering
from .._native import Expr, Image, control
from .._storage import Lazy
from .expressions import real
from .joins import Vector
from .replay import Replay, Translated, program_of
from .statements import Translation, translate
from .tape import LIMITS, Untranslatable, describe, is_number, kind_of

# Up to this size, the bounds of coordinates are the same for all images, and so is the code.
_COMMON_EXTENT = 2**15


class _Pixels(Translated):
    """The last two operands are the height and the width."""

    coordinates: tuple[int, int]
    border: tuple[int, tuple[float, ...]]

    def images(self, lowering: Lowering) -> Sequence[Image]:
        replay = Replay(self, lowering, *self.border)
        height, width = (
            lowering.extent(node, axis) if node.shape else lowering.value(node)
            for axis, node in enumerate(self.operands[-2:])
        )

        def formula(x: Expr, y: Expr) -> list[Expr]:
            replay.values.update(zip(self.coordinates, (y, x), strict=True))
            replay.run(self.program.statements)
            return [replay.value(term) for term in self.program.results]

        return [control.pixels(width, height, formula, self.where.number if self.where else 0)]


def traced_pixels(
    function: FunctionType,
    args: Sequence[Any],
    kwargs: dict[str, Any],
    shape: Any,
    dtype: Any,
    border: tuple[int, tuple[float, ...]],
) -> Any:
    """The lazy array that a clone gives at each (y, x). Without a `shape` it has the size of the first image."""
    where = Line(function.__code__.co_filename, function.__code__.co_firstlineno)
    like = next((each for each in (*args, *kwargs.values()) if isinstance(each, Lazy) and len(each.shape) > 1), None)
    if shape is None and like is None:
        raise Error(f"'{function.__name__}' is given no image, so its size is unknown. Pass shape=(rows, columns).")
    sizes = like.shape[:2] if like is not None and shape is None else _checked_shape(shape)

    def run(t: Translation) -> tuple[tuple[int, int], list[int], str, bool]:
        t.line = where
        y, x = (t.number(t.fresh("int32"), "int", (0, max(extent, _COMMON_EXTENT) - 1)) for extent in sizes[:2])
        named = {name: t.outside(value) for name, value in kwargs.items()}
        result = t.inline(function, [y, x, *map(t.outside, args)], named)
        return ((y.term, x.term), *_channels(t, result, real(dtype), sizes))

    try:
        translation, (coordinates, channels, kind, has_channels) = translate(False, run)
        result_shape = (*sizes[:2], len(channels)) if has_channels or sizes[2:] else sizes
        arrays, scalars = translation.operands()
    except Untranslatable as refusal:
        raise Error(f"{refusal}.", refusal.translation.line) from refusal.__cause__
    layouts = [image_layout(node.shape) if len(node.shape) in (2, 3) else node.layout for node in arrays]
    # An image that is read at its own size needs no border.
    extents = [like.node if like is not None and shape is None else size(extent) for extent in sizes[:2]]
    call = _Pixels(
        function.__name__, program_of(translation, channels), [*arrays, *scalars, *extents], layouts, repr(border)
    )
    call.coordinates, call.border, call.where = coordinates, border, where
    try:
        return wrap(Result(call, 0, result_shape, kind, image_layout(result_shape)))
    except Unsupported as refusal:
        raise Error(f"{refusal}.") from None


def _checked_shape(shape: Any) -> tuple[int, ...]:
    try:
        sizes = tuple(map(operator.index, shape))
    except TypeError:
        sizes = ()
    if len(sizes) not in (2, 3) or min(sizes) < 1:
        raise Error(f"shape must be (rows, columns) or (rows, columns, channels), all positive, but is {shape}.")
    return sizes


def _channels(t: Translation, result: Any, dtype: Any, sizes: tuple[int, ...]) -> tuple[list[int], str, bool]:
    """The term of each channel, their kind, and whether the result has an axis for them."""
    if result is None:
        raise Untranslatable("the function returns None. Return a number, or a tuple of channels")
    values = t.loaded(result)
    parts = [*values] if isinstance(values, Vector) else [values] * (sizes[2] if sizes[2:] else 1)
    if not parts or not all(map(is_number, parts)):
        raise Untranslatable(f"a pixel is a number or a tuple of numbers, but this is {describe(result)} of others")
    if sizes[2:] and sizes[2] != len(parts):
        raise Untranslatable(f"the function returns {len(parts)} channels, but the shape is {sizes}")
    numbers = [t.lift(part) for part in parts]
    kind = t.joined(numbers).kind if dtype is None else kind_of(dtype)
    kind = {"int": "int32"}.get(kind) or kind_of(kind)
    is_plain = kind not in LIMITS or kind == "bool_"
    terms = [t.convert(each, kind) if is_plain else t.term("nearest", kind, each.term) for each in numbers]
    return terms, np.dtype(kind).name, isinstance(values, Vector)
