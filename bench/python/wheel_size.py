"""The size of the wheel. Fails if that is over the limit."""

import os
import sys
import zipfile
from pathlib import Path

LIMIT = 3_000_000


def main() -> int:
    wheel = Path(os.environ["MH_WHEEL"])
    with zipfile.ZipFile(wheel) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    size = wheel.stat().st_size
    print(f"{wheel.name}: {size / 1e6:.2f} MB (at most {LIMIT / 1e6:.0f}), and {unpacked / 1e6:.2f} MB unpacked")
    return 0 if size <= LIMIT else 1


if __name__ == "__main__":
    sys.exit(main())
