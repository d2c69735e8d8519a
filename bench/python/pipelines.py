"""The nine pipelines as plain cv2 and NumPy functions: decorated, against undecorated and against our C++."""

from __future__ import annotations

import argparse
import os
import statistics
import subprocess
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import minihalide as mh
import numpy as np

PHOTO = Path(__file__).resolve().parents[2] / "examples" / "photo.png"
# The numbers of bench/pipelines/constants.hpp.
WEIGHTS = np.array([[0.07, -0.21, 0.11], [-0.17, 1.43, -0.23], [0.13, -0.19, 0.06]], np.float32)
MEANS = (123.675, 116.28, 103.53)
SCALES = np.array([1 / 58.395, 1 / 57.12, 1 / 57.375], np.float32)


def gray(bgr: Any) -> Any:
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2GRAY)


def edges(bgr: Any, level: int) -> Any:
    g = cv2.GaussianBlur(gray(bgr), (5, 5), 0)
    across, down = cv2.Sobel(g, cv2.CV_16S, 1, 0), cv2.Sobel(g, cv2.CV_16S, 0, 1)
    strength = cv2.add(cv2.convertScaleAbs(across), cv2.convertScaleAbs(down))
    return cv2.threshold(strength, level, 255, cv2.THRESH_BINARY)[1]


def unsharp(bgr: Any) -> Any:
    return cv2.addWeighted(bgr, 1.5, cv2.GaussianBlur(bgr, (5, 5), 0), -0.5, 0)


def conv3x3(bgr: Any) -> Any:
    return cv2.filter2D(bgr, -1, WEIGHTS)


def preprocess(bgr: Any) -> Any:
    rgb = cv2.cvtColor(cv2.resize(bgr, (640, 640)), cv2.COLOR_BGR2RGB)
    return np.ascontiguousarray(((rgb.astype(np.float32) - np.array(MEANS, np.float32)) * SCALES).transpose(2, 0, 1))


def harris(image: Any) -> Any:
    return cv2.cornerHarris(image, 3, 3, 0.04)


def color_mask(bgr: Any) -> Any:
    inside = cv2.inRange(cv2.cvtColor(bgr, cv2.COLOR_BGR2HSV), (5, 60, 50), (25, 240, 245))
    square = np.ones((3, 3), np.uint8)
    return cv2.dilate(cv2.erode(inside, square), square)


def alpha_blend(front: Any, back: Any) -> Any:
    alpha = front[..., 3:].astype(np.uint16)
    return ((front[..., :3] * alpha + back * (255 - alpha) + 127) // 255).astype(np.uint8)


def i420(bgr: Any) -> Any:
    return cv2.cvtColor(bgr, cv2.COLOR_BGR2YUV_I420)


def motion(before: Any, after: Any, level: int) -> Any:
    change = cv2.absdiff(gray(before), gray(after))
    return cv2.threshold(cv2.blur(change, (5, 5)), level, 255, cv2.THRESH_BINARY)[1]


class Workload(NamedTuple):
    function: Callable[..., Any]
    arguments: tuple[Any, ...]
    tolerance: float = 0


def workloads(photo: Any) -> list[Workload]:
    """Each pipeline, with the inputs that bench/pipelines/nine.cpp gives it."""
    shifted = cv2.copyMakeBorder(photo, 0, 0, 6, 0, cv2.BORDER_REFLECT)[:, : photo.shape[1]].copy()
    return [
        Workload(edges, (photo, 60)),
        Workload(unsharp, (photo,)),
        Workload(conv3x3, (photo,), 1),
        Workload(preprocess, (photo,)),
        Workload(harris, (gray(photo),), 1e-7),
        Workload(color_mask, (photo,)),
        Workload(alpha_blend, (cv2.merge([cv2.flip(photo, -1), gray(photo)]), photo)),
        Workload(i420, (photo[: photo.shape[0] // 2 * 2, : photo.shape[1] // 2 * 2].copy(),)),
        Workload(motion, (photo, shifted, 15)),
    ]


def milliseconds(work: Callable[[], object], calls: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        work()
    return (time.perf_counter() - start) * 1e3 / calls


def warm_milliseconds(work: Callable[[], object], budget: float = 40) -> float:
    """The median time of a call, over about `budget` milliseconds."""
    count = max(3, int(budget / milliseconds(work)))
    return statistics.median(milliseconds(work) for _ in range(count))


def cpp_milliseconds(program: str, name: str, size: str) -> float:
    report = subprocess.run([program, name, "--size", size], check=True, capture_output=True, text=True).stdout
    return next(float(line.split()[1]) for line in report.splitlines() if line.startswith(name))


def measure(workload: Workload, options: argparse.Namespace) -> Sequence[float]:
    """The milliseconds of the first call, of later ones into `out`, of ones that allocate, of cv2, and of C++."""
    function, arguments, tolerance = workload
    wanted = function(*arguments)
    out = np.full_like(wanted, 77)
    kernel = mh.kernel(function, strict=True)
    first = milliseconds(lambda: kernel(*arguments, out=out))
    np.testing.assert_allclose(out, wanted, rtol=0, atol=tolerance, err_msg=function.__name__)
    contenders = [
        lambda: warm_milliseconds(lambda: kernel(*arguments, out=out)),
        lambda: warm_milliseconds(lambda: kernel(*arguments)),
        lambda: warm_milliseconds(lambda: function(*arguments)),
        lambda: cpp_milliseconds(options.cpp, function.__name__, options.size) if options.cpp else float("nan"),
    ]
    # They take turns, since a machine's speed drifts.
    rounds = [[contender() for contender in contenders] for _ in range(options.rounds)]
    return first, *map(statistics.median, zip(*rounds, strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", help="the pipelines to time; all by default")
    parser.add_argument("--size", default="1920x1080")
    parser.add_argument("--cpp", default=os.environ.get("MH_BENCH_PIPELINES"), help="the program that times C++")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--explain", action="store_true", help="print each schedule in place of its times")
    options = parser.parse_args()
    cv2.setNumThreads(1)
    mh.set_num_threads(1)
    size = [int(side) for side in options.size.split("x")]
    photo = cv2.resize(np.asarray(cv2.imread(str(PHOTO))), size, interpolation=cv2.INTER_CUBIC)
    chosen = [each for each in workloads(photo) if not options.names or each.function.__name__ in options.names]
    if options.explain:
        for function, arguments, _ in chosen:
            print(function.__name__, mh.kernel(function).explain(*arguments), sep="\n")
        return
    print(f"{options.size}, 1 thread, against cv2 {cv2.__version__}. Targets: 1.10 of C++, and a first call in 15 ms")
    print("The first call of the process also imports the tracer.")
    headings = "out=", "allocating", "plain", "speed-up", "C++", "of C++", "first call"
    print(f"{'ms':14}" + "".join(f"{heading:>11}" for heading in headings))
    for workload in chosen:
        first, ours, allocating, plain, cpp = measure(workload, options)
        cells = ours, allocating, plain, plain / allocating, cpp, ours / cpp, first
        print(f"{workload.function.__name__:14}" + "".join(f"{cell:11.3f}" for cell in cells), flush=True)


if __name__ == "__main__":
    main()
