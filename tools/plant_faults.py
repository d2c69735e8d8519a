"""Shows that the fuzzer can fail. `./dev test fuzz faults` builds it and calls this.

Each fault goes into a copy of its file, whose object is linked in place of the real one. The sources stay as they are.
"""

import argparse
import json
import re
import shlex
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).resolve().parent.parent
FUZZER = "tests/fuzz/program_fuzzer"
FLAGS = ["-max_len=20000", "-mutate_depth=1", "-entropic=0", "-timeout=60"]


class Fault(NamedTuple):
    file: str
    right: str
    wrong: str

    @property
    def source(self) -> Path:
        return ROOT / "src" / self.file


def read_faults() -> list[Fault]:
    paragraphs = (ROOT / "tests/fuzz/faults.txt").read_text().split("\n\n")[1:]
    faults = [Fault(*paragraph.splitlines()) for paragraph in paragraphs]
    for fault in faults:
        if fault.source.read_text().count(fault.right) != 1:
            sys.exit(f"src/{fault.file} should have this once: {fault.right}")
    return faults


def build_with(fault: Fault, build: Path, work: Path) -> Path:
    """Gives a fuzzer that has the fault."""
    copy, planted, fuzzer = work / fault.source.name, work / "planted.o", work / "fuzzer"
    copy.write_text(fault.source.read_text().replace(fault.right, fault.wrong))
    entries = json.loads((build / "compile_commands.json").read_text())
    compile_it = shlex.split(next(entry["command"] for entry in entries if Path(entry["file"]) == fault.source))
    subprocess.run([*compile_it[: compile_it.index("-o")], "-w", "-o", planted, "-c", copy], cwd=build, check=True)
    commands = subprocess.check_output(["ninja", "-t", "commands", "-s", FUZZER], cwd=build, text=True)
    link = shlex.split(commands.split("&&")[1])
    output = link.index("-o")
    subprocess.run([*link[:output], planted, "-o", fuzzer, *link[output + 2 :]], cwd=build, check=True)
    return fuzzer


def is_caught(fault: Fault, build: Path, corpus: Path, seconds: int) -> bool:
    with TemporaryDirectory() as folder:
        work = Path(folder)
        fuzzer = build_with(fault, build, work)
        start = time.monotonic()
        # New inputs go to the first folder, so the corpus is only read.
        command = [str(fuzzer), *FLAGS, f"-max_total_time={seconds}", "corpus", str(corpus)]
        log = subprocess.run(command, cwd=work, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True).stderr
        caught = any(work.glob("crash-*")) or any(work.glob("timeout-*"))
    cause = re.search(r"^On .*|what\(\): .*|ERROR: .*", log, re.MULTILINE)
    verdict = f"caught after {time.monotonic() - start:.0f} s: {cause[0][:80] if cause else ''}" if caught else "MISSED"
    print(f"{fault.file:26}{verdict}", flush=True)
    return caught


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True)
    parser.add_argument("--corpus", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("--seconds", type=int, default=300, help="how long to look for each")
    parser.add_argument("files", nargs="*", help="as tests/fuzz/faults.txt names them; all by default")
    options = parser.parse_args()
    faults = [fault for fault in read_faults() if fault.file in options.files or not options.files]
    with ThreadPoolExecutor(options.jobs) as pool:
        caught = list(pool.map(lambda fault: is_caught(fault, options.build, options.corpus, options.seconds), faults))
    print(f"{sum(caught)} of {len(caught)} planted faults were caught")
    return 0 if all(caught) else 1


if __name__ == "__main__":
    sys.exit(main())
