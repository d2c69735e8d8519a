"""Networks at batch 1, against onnxruntime, OpenVINO and OpenCV's dnn. See docs/benchmarks.md."""

import argparse
import contextlib
import math
import pickle
import signal
import statistics
import subprocess
import sys
from importlib.metadata import version
from typing import Any

import engines
import numpy as np
from models import FLOAT, model_file
from networks import SEEDED, noise, usual_shape

USUAL = [*FLOAT, "resnet50_int8", "mobilenet_v2_int8", "vit"]
PACKAGES = "onnxruntime", "openvino", "opencv-python-headless"
HEADINGS = "ours", "ORT", "OpenVINO", "OpenCV", "ORT:ours", "best:ours", "OpenCV:ours"
TURN_SECONDS = 0.05


class Contender:
    """An engine in its own process. That is stopped between requests, so its idle threads take nothing from others."""

    def __init__(self, engine: str) -> None:
        self.engine = engine
        command = [sys.executable, engines.__file__, engine]
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)

    def ask(self, request: str, *arguments: Any) -> Any:
        self.process.send_signal(signal.SIGCONT)
        try:
            pickle.dump((request, arguments), self.process.stdin)
            self.process.stdin.flush()
            answer = pickle.load(self.process.stdout)
        except (EOFError, BrokenPipeError):
            raise RuntimeError(f"its process ended with status {self.process.wait()}") from None
        self.process.send_signal(signal.SIGSTOP)
        if isinstance(answer, RuntimeError):
            raise answer
        return answer

    def load(self, name: str, threads: int) -> tuple[Any, float, float]:
        return self.ask("load", str(model_file(name)), threads, noise(usual_shape(name)))

    def __enter__(self) -> "Contender":
        return self

    def __exit__(self, *_: object) -> None:
        self.process.kill()
        self.process.wait()


def measure(name: str, threads: int, contenders: list[Contender], rounds: int) -> list[float]:
    """The milliseconds of each. NaN, after a line with the cause, for one that fails or differs from onnxruntime."""
    wanted = contenders[1].load(name, threads)[0]
    agreeing = []
    for contender in contenders:
        try:
            got = wanted if contender is contenders[1] else contender.load(name, threads)[0]
            error = np.abs(got.reshape(wanted.shape) - wanted).max() / np.abs(wanted).max()
            if not error <= (0.05 if name.endswith("_int8") else 1e-4):
                raise RuntimeError(f"it is off by {error:.2g} of the largest result")
            agreeing.append(contender)
        except RuntimeError as failure:
            print(f"({contender.engine} is left out of {name}: {failure})")
    turns = [{each: each.ask("turn", TURN_SECONDS) for each in agreeing} for _ in range(rounds)]
    return [statistics.median(turn[each] for turn in turns) if each in agreeing else math.nan for each in contenders]


def print_row(label: str, cells: Any) -> None:
    texts = (cell if isinstance(cell, str) else f"{cell:.2f}" for cell in cells)
    print(f"{label:24}" + "".join(f"{text:>12}" for text in texts), flush=True)


def compare(names: list[str], threads: int, rounds: int) -> bool:
    """Prints a table, and tells whether ours gave every result."""
    print()
    print_row(f"ms, {threads} thread{'s' * (threads > 1)}", HEADINGS)
    ratios = {}
    with contextlib.ExitStack() as stack:
        contenders = [stack.enter_context(Contender(engine)) for engine in engines.ENGINES]
        for name in names:
            ours, ort, vino, opencv = times = measure(name, threads, contenders, rounds)
            ratios[name] = ort / ours, np.fmin(ort, vino) / ours, opencv / ours
            print_row(name, [*times, *ratios[name]])
    if set(FLOAT) <= set(names):
        print_row("geometric mean, 4 float", [""] * 4 + [*np.exp(np.log([ratios[name] for name in FLOAT]).mean(0))])
    return not any(math.isnan(each[0]) for each in ratios.values())


def first_results(name: str, threads: int, rounds: int) -> None:
    def fresh(engine: str) -> tuple[float, float]:
        with Contender(engine) as contender:
            return contender.load(name, threads)[1:]

    ours, theirs = np.median([[fresh("minihalide"), fresh("onnxruntime")] for _ in range(rounds)], axis=0)
    for index, label in enumerate(("first result, ms", "peak memory, MiB")):
        print_row(f"  {label}", [ours[index], theirs[index], "", "", theirs[index] / ours[index]])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"among {', '.join(SEEDED)}")
    parser.add_argument("--threads", type=int, action="append", help="once or more; 1 and 2 by default")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    if unknown := set(options.names) - set(SEEDED):
        parser.error(f"there is no network {unknown.pop()}. There are {', '.join(SEEDED)}")
    names = options.names or USUAL
    print(", ".join(f"{package} {version(package)}" for package in PACKAGES))
    print("A:B is the time of A over that of B, and best is the faster of onnxruntime (ORT) and OpenVINO.")
    print("Targets: in float, 2 of OpenCV, 1 of ORT, and a mean of 1.25 of the best; 1 of ORT in int8 and to start.")
    for threads in options.threads or [1, 2]:
        if not compare(names, threads, options.rounds):
            return 1
        if "resnet50" in names:
            print("resnet50 in a new process:")
            first_results("resnet50", threads, min(options.rounds, 5))
    return 0


if __name__ == "__main__":
    sys.exit(main())
