"""The small matrices that filters and warps take. They are plain arrays, in a kernel too."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _native
from . import arguments as take
from .arguments import Pair
from .constants import CV_32F, CV_64F
from .function import helper
from .nodes import Mat

# The weights that stand in for a Gaussian when the window is small and has no sigma.
_SMALL_WINDOWS = {
    1: (1,),
    3: (1, 2, 1),
    5: (1, 4, 6, 4, 1),
    7: (2, 7, 14, 18, 14, 7, 2),
    9: (4, 13, 30, 51, 60, 51, 30, 13, 4),
}


@helper
def getStructuringElement(shape: int, ksize: Pair, anchor: Pair = (-1, -1)) -> NDArray[np.uint8]:
    """Ones in one of the MORPH_ shapes, and zeros around it."""
    size = take.pair(ksize, 0)
    values = _native.imgproc("getStructuringElement", (take.whole(shape), size, take.pair(anchor, -1)))
    return np.array(values, np.uint8).reshape(size[1], size[0])


@helper
def getGaussianKernel(ksize: int, sigma: float, ktype: int = CV_64F) -> NDArray[Any]:
    """A column of Gaussian weights that sum to 1. A sigma of 0 follows from the size."""
    size, sigma = take.whole(ksize), take.real(sigma)
    take.require(size > 0 and ktype in (CV_32F, CV_64F), "ksize must be positive, and ktype CV_32F or CV_64F")
    if sigma <= 0 and size in _SMALL_WINDOWS:
        weights = np.array(_SMALL_WINDOWS[size], np.float64)
    else:
        distances = np.arange(size) - (size - 1) / 2
        distances[abs(distances) < 1] = 0  # OpenCV counts both middles of an even window as its centre
        weights = np.exp(-0.5 * (distances / (sigma if sigma > 0 else 0.15 * size + 0.35)) ** 2)
    return np.asarray(weights[:, None] / weights.sum(), np.float32 if ktype == CV_32F else np.float64)


@helper
def getRotationMatrix2D(center: Sequence[float], angle: float, scale: float) -> NDArray[np.float64]:
    """The matrix for warpAffine that turns by `angle` degrees, anticlockwise about `center`, and scales."""
    take.require(len(center) == 2, "center must be (x, y)")
    x, y = (float(np.float32(take.real(coordinate))) for coordinate in center)
    turn, scale = math.radians(take.real(angle)), take.real(scale)
    cosine, sine = math.cos(turn) * scale, math.sin(turn) * scale
    return np.array([[cosine, sine, (1 - cosine) * x - sine * y], [-sine, cosine, sine * x + (1 - cosine) * y]])


def _points(points: Mat, count: int) -> NDArray[np.float64]:
    values = np.asarray(points, np.float64)
    take.require(values.size == 2 * count, f"src and dst must each hold {count} points (x, y)")
    return values.reshape(count, 2)


def _solve(matrix: NDArray[np.float64], wanted: NDArray[np.float64]) -> NDArray[np.float64]:
    """All zero where there is no one solution, as in OpenCV."""
    try:
        return np.asarray(np.linalg.solve(matrix, wanted), np.float64)
    except np.linalg.LinAlgError:
        return np.zeros(wanted.shape)


@helper
def getAffineTransform(src: Mat, dst: Mat) -> NDArray[np.float64]:
    """The matrix for warpAffine that takes three points to three others."""
    return _solve(np.column_stack([_points(src, 3), np.ones(3)]), _points(dst, 3)).T.copy()


@helper
def getPerspectiveTransform(src: Mat, dst: Mat, solveMethod: int = 0) -> NDArray[np.float64]:
    """The matrix for warpPerspective that takes four points to four others."""
    targets, equations = _points(dst, 4), []
    for (x, y), (u, v) in zip(_points(src, 4), targets, strict=True):
        equations += [[x, y, 1, 0, 0, 0, -x * u, -y * u], [0, 0, 0, x, y, 1, -x * v, -y * v]]
    return np.append(_solve(np.array(equations), targets.ravel()), 1).reshape(3, 3)


@helper
def invertAffineTransform(M: Mat, iM: Mat = None) -> NDArray[Any]:
    """The matrix that undoes `M`."""
    matrix = np.asarray(M)
    take.require(matrix.shape == (2, 3) and matrix.dtype.kind == "f", "M must be 2x3, of floats")
    inverse = _solve(matrix[:, :2].astype(np.float64), np.column_stack([np.eye(2), -matrix[:, 2]]))
    if not isinstance(iM, np.ndarray) or (iM.shape, iM.dtype) != (matrix.shape, matrix.dtype):
        return inverse.astype(matrix.dtype)
    iM[...] = inverse
    return iM
