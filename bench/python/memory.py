"""Resident memory over many calls, and over many kernels that are made and dropped. It fails if that grows."""

import argparse
import gc
import os
import sys
from pathlib import Path

import minihalide as mh
import numpy as np

IMAGE = np.arange(256, dtype=np.uint8).reshape(16, 16)
# The allocators' own slack. Beyond it, a leak of one small object in each round shows.
SLACK_BYTES = 1 << 20


def resident_bytes():
    gc.collect()
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def is_flat(name, count, step):
    """A fifth as many rounds come first, and fill the caches."""
    for index in range(count // 5):
        step(index)
    before = resident_bytes()
    for index in range(count):
        step(index)
    growth = resident_bytes() - before
    verdict = "flat" if growth <= SLACK_BYTES else "GROWS"
    print(f"{count:>9,} {name:<28} {before / 2**20:6.1f} MiB {growth / 2**10:+8.0f} KiB  {verdict}", flush=True)
    return growth <= SLACK_BYTES


@mh.kernel
def difference(a, gain):
    return a[1:] * gain - a[:-1]


@mh.kernel
def with_break(a):
    return np.sort(a * 2, axis=0) + 1


def make_and_drop(index):
    @mh.per_pixel(dtype=np.int32)
    def ramp(y, x, a):
        return a[y, x] + x * index

    (ramp if index % 2 else mh.kernel(lambda a: a[1:] * float(index) - a[:-1]))(IMAGE)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--calls", type=int, default=1_000_000)
    parser.add_argument("--kernels", type=int, default=10_000)
    options = parser.parse_args()
    verdicts = [
        is_flat("calls", options.calls, lambda index: difference(IMAGE, index % 200)),
        is_flat("calls that are traced anew", options.calls // 100, lambda _: with_break(IMAGE)),
        is_flat("kernels made and dropped", options.kernels, make_and_drop),
    ]
    sys.exit(0 if all(verdicts) else 1)


if __name__ == "__main__":
    main()
