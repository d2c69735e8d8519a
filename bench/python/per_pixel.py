"""Per-pixel programs and explicit loops against Numba, on one thread each. Both compile the same source."""

import gc
import math
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import minihalide as mh
import numba
import numpy as np

MARGIN = 40
# Numba's int() leaves a byte unsigned.
wide: Any = np.int32
RING_X = (0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3, -3, -3, -2, -1)
RING_Y = (-3, -3, -2, -1, 0, 1, 2, 3, 3, 3, 2, 1, 0, -1, -2, -3)


def mandelbrot(y: int, x: int, image: Any, limit: int) -> Any:
    real, imaginary = x / 640 - 2, y / 540 - 1
    a = b = 0.0
    n = 0
    while n < limit and a * a + b * b < 4:
        a, b, n = a * a - b * b + real, 2 * a * b + imaginary, n + 1
    return n


def free_path(y: int, x: int, image: Any, level: int) -> Any:
    n = 0
    while n < 32:
        if image[y, x + n] > level:
            break
        n += 1
    return n


def corners(y: int, x: int, image: Any, level: int) -> Any:
    centre = wide(image[y, x])
    if abs(wide(image[y - 3, x]) - centre) <= level and abs(wide(image[y + 3, x]) - centre) <= level:
        return 0
    brighter = darker = 0
    for i in range(16):
        value = wide(image[y + RING_Y[i], x + RING_X[i]])
        if value > centre + level:
            brighter |= 1 << i
        elif value < centre - level:
            darker |= 1 << i
    for bits in (brighter, darker):
        twice = bits | (bits & 255) << 16
        two = twice & twice >> 1
        four = two & two >> 2
        if four & four >> 4 & twice >> 8:
            return 255
    return 0


def block_matching(y: int, x: int, image: Any, shifts: int) -> Any:
    best, best_shift = 1 << 20, 0
    for shift in range(shifts):
        total = 0
        for j in range(-2, 3):
            for i in range(-2, 3):
                total += abs(wide(image[y + j, x + i]) - wide(image[y + j + 1, x + i - shift]))
        if total < best:
            best, best_shift = total, shift
    return best_shift


def sigma_filter(y: int, x: int, image: Any, level: int) -> Any:
    centre = wide(image[y, x])
    total = count = 0
    for j in range(-2, 3):
        for i in range(-2, 3):
            value = wide(image[y + j, x + i])
            if abs(value - centre) > level:
                continue
            total += value
            count += 1
    return total // count


def ripple(y: int, x: int, image: Any, depth: int) -> Any:
    distance = math.sqrt((x - 960) ** 2 + (y - 540) ** 2)
    if distance > 900:
        return wide(image[y, x])
    shift = depth * math.sin(distance / 20)
    return wide(image[y + int(shift), x + int(shift / 2)])


def run_length(src: Any) -> Any:
    dst = np.zeros(src.shape, np.int32)
    for y in range(src.shape[0]):
        for x in range(src.shape[1]):
            dst[y, x] = dst[y, x - 1] + 1 if x > 0 and src[y, x] == src[y, x - 1] else 1
    return dst


def dither(src: Any) -> Any:
    work = src.astype(np.int32)
    for y in range(src.shape[0] - 1):
        for x in range(1, src.shape[1] - 1):
            shown = 255 if work[y, x] > 127 else 0
            error = work[y, x] - shown
            work[y, x] = shown
            work[y, x + 1] += error * 7 >> 4
            work[y + 1, x - 1] += error * 3 >> 4
            work[y + 1, x] += error * 5 >> 4
            work[y + 1, x + 1] += error >> 4
    return work


def histogram(src: Any) -> Any:
    counts = np.zeros(256, np.int32)
    for y in range(src.shape[0]):
        for x in range(src.shape[1]):
            counts[src[y, x]] += 1
    return counts


def local_maxima(src: Any) -> Any:
    dst = np.zeros(src.shape, np.uint8)
    for y in range(1, src.shape[0] - 1):
        for x in range(1, src.shape[1] - 1):
            if src[y, x] > max(src[y - 1, x], src[y + 1, x], src[y, x - 1], src[y, x + 1]):
                dst[y, x] = src[y, x]
    return dst


def warm_up(src: Any) -> Any:
    dst = np.zeros(src.shape, np.int32)
    for y in range(src.shape[0]):
        dst[y, 0] = src[y, 0]
    return dst


def numba_pixels(function: Callable[..., Any]) -> Callable[..., Any]:
    """Numba is spared the border: it computes the interior alone."""
    pixel = numba.njit(inline="always")(function)

    def interior(image: Any, argument: int) -> Any:
        result = np.empty(image.shape, np.uint8)
        for y in range(MARGIN, image.shape[0] - MARGIN):
            for x in range(MARGIN, image.shape[1] - MARGIN):
                result[y, x] = pixel(y, x, image, argument)
        return result

    compiled: Callable[..., Any] = numba.njit(interior)
    return compiled


def seconds(function: Callable[..., Any], *args: Any) -> float:
    # A collection of what the other side left would take longer than a compilation.
    gc.collect()
    start = time.perf_counter()
    function(*args)
    return time.perf_counter() - start


def compare(name: str, ours: Any, theirs: Any, args: tuple[Any, ...], part: Any) -> tuple[float, float]:
    """How many times faster ours runs, and how many times sooner it is compiled."""
    small = (args[0][:96, :96].copy(), *args[1:])
    first = [seconds(function, *small) for function in (ours, theirs)]
    if not np.array_equal(ours(*args)[part], theirs(*args)[part]):
        raise SystemExit(f"{name}: the results differ")
    runs = [(seconds(ours, *args), seconds(theirs, *args)) for _ in range(5)]
    own, other = map(min, zip(*runs, strict=True))
    print(
        f"{name:16}{own * 1e3:9.2f}{other * 1e3:9.2f}{other / own:7.1f}x"
        f"{first[0] * 1e3:10.1f}{first[1] * 1e3:9.0f}{first[1] / first[0]:7.1f}x"
    )
    return other / own, first[1] / first[0]


def summarize(title: str, ratios: list[tuple[float, float]]) -> None:
    faster, sooner = map(statistics.geometric_mean, zip(*ratios, strict=True))
    print(f"{title}, in geometric mean: {faster:.1f}x as fast, compiled {sooner:.0f}x sooner\n")


def main() -> None:
    mh.set_num_threads(1)
    photo: Any = cv2.imread(str(Path(__file__).parents[2] / "examples/photo.png"), cv2.IMREAD_GRAYSCALE)
    image = np.tile(photo, (1080 // photo.shape[0] + 1, 1920 // photo.shape[1] + 1))[:1080, :1920].copy()
    # Neither side is charged for loading its compiler.
    numba.njit(warm_up)(image)
    mh.per_pixel(lambda y, x, a: a[y, x] + 1)(image)
    mh.kernel(warm_up)(image)
    print(f"{'1080p, in ms':16}{'ours':>9}{'Numba':>9}{'':8}{'compile':>10}{'Numba':>9}")
    programs = {mandelbrot: 64, free_path: 200, corners: 20, block_matching: 16, sigma_filter: 20, ripple: 12}
    inside = np.s_[MARGIN:-MARGIN, MARGIN:-MARGIN]
    ratios = [
        compare(each.__name__, mh.per_pixel(each, dtype=np.uint8), numba_pixels(each), (image, argument), inside)
        for each, argument in programs.items()
    ]
    summarize("per_pixel", ratios)
    if "pixels" not in sys.argv:
        loops = (run_length, dither, histogram, local_maxima)
        summarize(
            "Loops", [compare(f.__name__, mh.kernel(f, strict=True), numba.njit(f), (image,), ...) for f in loops]
        )


if __name__ == "__main__":
    main()
