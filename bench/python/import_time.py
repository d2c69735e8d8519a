"""What importing minihalide adds to NumPy's own import, in new processes."""

import statistics
import subprocess
import sys

LIMIT_MS = 20
PROGRAM = """
import time
start = time.perf_counter()
import numpy
middle = time.perf_counter()
import minihalide
print(middle - start, time.perf_counter() - middle)
"""


def main() -> None:
    runs = [subprocess.check_output([sys.executable, "-c", PROGRAM]).split() for _ in range(21)]
    numpy, ours = (1000 * statistics.median(map(float, times)) for times in zip(*runs, strict=True))
    print(f"import numpy: {numpy:.1f} ms; then import minihalide: {ours:.1f} ms (at most {LIMIT_MS})")


if __name__ == "__main__":
    main()
