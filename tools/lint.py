"""Runs every linter. `./dev test lint [FILE...]` installs them and calls this."""

import argparse
import functools
import hashlib
import json
import re
import subprocess
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
# A folder of src/ may include only itself and the folders before it.
LAYERS = [
    *("support", "runtime", "graph", "ir", "interp", "bounds", "schedule"),
    *("autoschedule", "lower", "arith", "vir", "backend", "simd", "driver", "api", "aot"),
]
# Other versions lay out the same code differently.
CLANG_FORMAT_VERSION = "14"
INCLUDE = re.compile(r'^\s*#\s*include\s*["<]([^">]+)[">]', re.MULTILINE)


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, cwd=ROOT, check=True, capture_output=True, text=True).stdout


def passes(command: list[str | Path], files: list[Path]) -> bool:
    """Runs a linter on some files, and shows what it says only if it objects."""
    if not files:
        return True
    result = subprocess.run([*command, *files], cwd=ROOT, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    if result.returncode != 0:
        print(result.stdout, end="", flush=True)
    return result.returncode == 0


@functools.cache
def includes_of(file: Path) -> list[Path]:
    """The headers of this repository that a file names."""
    folders = [file.parent, *(ROOT / name for name in ("include", "src", "tests", "."))]
    names = INCLUDE.findall(file.read_text())
    return [(folder / name).resolve() for name in names for folder in folders if (folder / name).is_file()]


def may_include(file: tuple[str, ...], header: tuple[str, ...]) -> bool:
    if header[0] == "include" or file[0] == "tests":
        return True
    if file[0] == "src":
        return header[0] == "src" and header[1] in LAYERS[: LAYERS.index(file[1]) + 1]
    if file[0] == "modules":
        return header[:2] == file[:2]
    return file[0] != "include" and header[0] in ("bench", "examples")


def layering_problems(file: Path) -> Iterator[str]:
    name = file.relative_to(ROOT)
    if name.parts[0] == "src" and name.parts[1] not in LAYERS:
        yield f"{name}: its folder is not among the LAYERS in tools/lint.py"
        return
    for header in includes_of(file):
        if not may_include(name.parts, header.relative_to(ROOT).parts):
            yield f"{name}: may not include {header.relative_to(ROOT)}, which is private or in a later layer"


def check_layers(files: list[Path]) -> bool:
    problems = [problem for file in files for problem in layering_problems(file)]
    sys.stdout.writelines(problem + "\n" for problem in problems)
    return not problems


def check_format(files: list[Path]) -> bool:
    if f"version {CLANG_FORMAT_VERSION}." in output_of("clang-format", "--version"):
        return passes(["clang-format", "--dry-run", "--Werror"], files)
    print(f"lint: formatting is not checked, since clang-format is not version {CLANG_FORMAT_VERSION}")
    return True


def check_types(files: list[Path], build: Path, cache: Path) -> bool:
    """Of the tools and the package. That is read in the build folder, where its native module has a stub."""
    sources = [file for file in files if file.is_relative_to(ROOT / "tools")]
    if any(file.is_relative_to(ROOT / "modules/python") for file in files):
        sources.append(build / "python/minihalide")
    return passes(["mypy", "--strict", "--cache-dir", cache, "--python-executable", sys.executable], sources)


def fingerprint(source: Path, settings: str) -> str:
    """Changes with the settings, the source and every header of ours under it, but not with the checkout's place."""
    files = [source]
    for file in files:
        files += [header for header in includes_of(file) if header not in files]
    digest = hashlib.sha256(settings.replace(str(ROOT), "").encode())
    for file in files:
        digest.update(hashlib.sha256(file.read_bytes()).digest())
    return digest.hexdigest()


def check_tidy(files: list[Path], build: Path, verdicts: Path, jobs: int) -> bool:
    # Clang refuses this flag of GCC's, so it reads a copy of the commands without it.
    database = (build / "compile_commands.json").read_text().replace(" -fno-gnu-unique", "")
    (build / "tidy").mkdir(exist_ok=True)
    (build / "tidy" / "compile_commands.json").write_text(database)
    entries = json.loads(database)
    commands = {Path(entry["file"]).resolve(): entry["command"] for entry in entries}
    version = re.findall(r"version \S+", output_of("clang-tidy", "--version"))[0]
    settings = version + (ROOT / ".clang-tidy").read_text()
    verdicts.mkdir(parents=True, exist_ok=True)

    def check(source: Path) -> bool:
        passed_before = verdicts / fingerprint(source, settings + commands[source])
        if not passed_before.exists() and passes(["clang-tidy", "--quiet", "-p", build / "tidy"], [source]):
            passed_before.touch()
        return passed_before.exists()

    with ThreadPoolExecutor(jobs) as pool:
        return all(list(pool.map(check, [file for file in files if file in commands])))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build", type=Path, required=True, help="a folder with compile_commands.json")
    parser.add_argument("--cache", type=Path, required=True, help="where verdicts are remembered")
    parser.add_argument("--jobs", type=int, default=1)
    parser.add_argument("files", type=Path, nargs="*", help="files or folders; everything by default")
    options = parser.parse_args()

    chosen = [path.resolve() for path in options.files]
    listed = output_of("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--", *chosen)
    files = [ROOT / name for name in listed.split("\0") if (ROOT / name).is_file()]
    cpp = [file for file in files if file.suffix in (".cpp", ".hpp", ".h")]
    python = [file for file in files if file.suffix == ".py"]
    shell = [file for file in files if file.suffix == ".sh" or file in (ROOT / "dev", ROOT / ".ci/run")]

    results = {
        "layers": check_layers(cpp),
        "clang-format": check_format(cpp),
        "shellcheck": passes(["shellcheck"], shell),
        "ruff": passes(["ruff", "check", "--no-cache"], python),
        "ruff format": passes(["ruff", "format", "--no-cache", "--diff"], python),
        "mypy": check_types(python, options.build.resolve(), options.cache / "mypy"),
        "clang-tidy": check_tidy(cpp, options.build.resolve(), options.cache / "clang-tidy", options.jobs),
    }
    print("lint:", ", ".join(f"{name} {'ok' if passed else 'FAILED'}" for name, passed in results.items()))
    return 0 if all(results.values()) else 1


if __name__ == "__main__":
    sys.exit(main())
