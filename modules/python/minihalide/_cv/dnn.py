"""What minihalide.cv has of cv2.dnn."""

from __future__ import annotations

from typing import Any

from .._layout import Layout
from .._numpy.operands import constant
from . import arguments as take
from .arguments import Pair
from .constants import CV_32F, INTER_LINEAR
from .function import function
from .nodes import Mat, apply, seen_as
from .versions import refuse_under_ipp


@function
def blobFromImage(
    image: Mat,
    scalefactor: float = 1,
    size: Pair | None = None,
    mean: Any = 0,
    swapRB: bool = False,
    crop: bool = False,
    ddepth: int = CV_32F,
    interpolation: int = INTER_LINEAR,
) -> Mat:
    """`(image - mean) * scalefactor`, resized to `size`, in the shape (1, channels, height, width)."""
    take.require(interpolation == INTER_LINEAR, "interpolation must be INTER_LINEAR")
    image = take.image(image)
    extent = take.size(size)
    if image.dtype != "uint8" and extent != (0, 0):
        refuse_under_ipp("rounds the places")
    if extent != (0, 0):
        # A network's size seldom changes, and only with a constant one do its planes share the work of a pixel.
        extent = tuple(constant(side, is_expected_to_stay=True) for side in take.pair(size, 0))
    numbers = take.number(scalefactor, 1), extent, take.colour(mean, image)
    planes = apply("blobFromImage", image, *numbers, take.flag(swapRB), take.flag(crop), take.whole(ddepth))
    (rows, columns), count = planes.shape, take.channels(image)
    return seen_as(planes, (1, count, rows // count, columns), Layout(None, 3, (1, 2), 1, 4))
