"""The time of a cached call on 16x16 images, beside the plain function's."""

import timeit
from collections.abc import Callable
from typing import Any

import cv2
import minihalide as mh
import minihalide.cv as mcv
import numpy as np

LIMIT_US = 2
LEVEL = 60


def add(a: Any, b: Any) -> Any:
    return cv2.add(a, b)


def blend(a: Any, b: Any) -> Any:
    return (a * 0.75 + b * 0.25).astype(np.uint8)


def edges(a: Any, level: int) -> Any:
    g = cv2.GaussianBlur(cv2.cvtColor(a, cv2.COLOR_BGR2GRAY), (5, 5), 0)
    dx, dy = cv2.Sobel(g, cv2.CV_16S, 1, 0), cv2.Sobel(g, cv2.CV_16S, 0, 1)
    return cv2.threshold(cv2.add(cv2.convertScaleAbs(dx), cv2.convertScaleAbs(dy)), level, 255, cv2.THRESH_BINARY)[1]


def with_global(a: Any) -> Any:
    return a > LEVEL


def microseconds(work: Callable[[], object]) -> float:
    work()
    return min(timeit.repeat(work, number=2000, repeat=15)) / 2000 * 1e6


def report(name: str, ours: Callable[..., Any], plain: Callable[..., Any], *args: Any, **options: Any) -> None:
    np.testing.assert_array_equal(ours(*args, **options), plain(*args))
    print(f"{name:16}{microseconds(lambda: ours(*args, **options)):8.2f}{microseconds(lambda: plain(*args)):8.2f}")


def main() -> None:
    cv2.setNumThreads(1)
    a, b = np.random.default_rng(1).integers(0, 256, (2, 16, 16, 3), np.uint8)
    print(f"{'16x16, in us':16}{'ours':>8}{'plain':>8}   Target: {LIMIT_US}")
    report("add", mh.kernel(add), add, a, b)
    report("add, into out", mh.kernel(add), add, a, b, out=np.empty_like(a))
    report("blend", mh.kernel(blend), blend, a, b)
    report("edges", mh.kernel(edges), edges, a, LEVEL)
    report("with_global", mh.kernel(with_global), with_global, a)
    report("mh.cv.add", mcv.add, cv2.add, a, b)


if __name__ == "__main__":
    main()
