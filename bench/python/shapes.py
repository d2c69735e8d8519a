"""Small NumPy and cv2 functions on arrays of unusual shapes and strides, against the plain functions, worst first."""

import statistics
import sys
import timeit
from collections.abc import Callable, Iterator
from typing import Any

import cv2
import minihalide as mh
import numpy as np

SHOWN = 40
ANY_SHAPE: dict[str, Callable[..., Any]] = {
    "a+b": lambda a, b: a + b,
    "mix": lambda a, b: np.clip(a * 0.75 + b * 0.25, 10, 200),
    "where": lambda a, b: np.where(a > b, a, 0),
    "sum": lambda a, b: a.sum(),
    "max": lambda a, b: a.max(),
    "argmax": lambda a, b: a.argmax(),
    "count": lambda a, b: np.count_nonzero(a > b),
    "error": lambda a, b: np.mean((a.astype(np.float32) - b) ** 2),
    "sum(0)": lambda a, b: a.sum(0),
    "max(-1)": lambda a, b: a.max(-1),
    "diff": lambda a, b: a[1:] - b[:-1],
    "reversed": lambda a, b: a[::-1] + b,
}
IMAGES: dict[str, Callable[..., Any]] = {
    "absdiff": lambda a, b: cv2.absdiff(a, b),
    "Gaussian": lambda a, b: cv2.GaussianBlur(a, (5, 5), 0),
    "dilate": lambda a, b: cv2.dilate(a, np.ones((3, 3), np.uint8)),
}


def layouts(dtype: type) -> Iterator[tuple[str, Any, Any]]:
    def pair(*shape: int) -> Any:
        return np.random.default_rng(1).integers(0, 256, (2, *shape)).astype(dtype)

    for shape in (8, 8), (251, 333), (4000, 6000), (100003,), (1, 100003), (100003, 1), (100003, 3), (3, 100003):
        yield "x".join(map(str, shape)), *pair(*shape)
    yield "crop", *pair(600, 800)[:, 100:351, 100:433]
    yield "[::2,::2]", *pair(600, 800)[:, ::2, ::2]
    yield "channel", *pair(300, 400, 3)[..., 1]
    yield "transposed", *pair(300, 400).transpose(0, 2, 1)


def microseconds(function: Callable[..., Any], *args: Any) -> float:
    timer = timeit.Timer(lambda: function(*args))
    count = int(0.002 / timer.timeit(1)) + 1
    return min(timer.repeat(5, count)) / count * 1e6


def main() -> None:
    cv2.setNumThreads(1)
    mh.set_num_threads(1)
    rows = []
    for name, function in (ANY_SHAPE | IMAGES).items():
        if name not in (sys.argv[1:] or [name]):
            continue
        for dtype in np.uint8, np.int16, np.float32, np.float64:
            for layout, a, b in layouts(dtype):
                if name in IMAGES and a.ndim == 1:
                    continue
                kernel = mh.kernel(function)
                np.testing.assert_allclose(kernel(a, b), function(a, b), rtol=1e-4, atol=1, err_msg=f"{name} {layout}")
                ours, plain = microseconds(kernel, a, b), microseconds(function, a, b)
                rows.append((plain / ours, f"{name:10}{a.dtype.name:9}{layout:12}{ours:11.1f}{plain:11.1f}"))
    print(f"{'us':31}{'ours':>11}{'plain':>11}")
    for ratio, text in sorted(rows)[:SHOWN]:
        print(f"{text}{ratio:8.2f}x")
    ratios = [ratio for ratio, _ in rows]
    slower = sum(ratio < 0.9 for ratio in ratios)
    print(f"{len(rows)} cases: {statistics.geometric_mean(ratios):.2f}x in geometric mean, {slower} below 0.9x")


if __name__ == "__main__":
    main()
