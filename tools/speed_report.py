"""Turns the times of the headline benchmark into Markdown tables and an SVG chart. `./dev bench` calls this."""

import argparse
import csv
import math
from dataclasses import dataclass
from html import escape
from pathlib import Path
from statistics import geometric_mean

OURS, BY_HAND, AUTOMATIC, COPY = "minihalide", "Halide, tuned by hand", "Halide, autoscheduled", "Copy"
TARGETS = {"avx512": "AVX-512", "avx2": "AVX2"}
MEAN = "geometric mean"


@dataclass(frozen=True)
class Condition:
    target: str
    size: str
    threads: str
    caches: str

    def __str__(self) -> str:
        threads = "one thread" if self.threads == "1" else f"{self.threads} threads"
        caches = "warm caches" if self.caches == "warm" else "stream of frames"
        return f"{TARGETS[self.target]}, {self.size}, {threads}, {caches}"


# The seconds of each contender, and those for each pipeline.
Times = dict[str, float]
Results = dict[str, Times]


def read(files: list[Path]) -> tuple[dict[Condition, Results], list[str]]:
    """The results under each condition, ending in their mean; and what the libraries said of themselves."""
    conditions: dict[Condition, Results] = {}
    notes = []
    for file in files:
        lines = file.read_text().splitlines()
        for row in csv.DictReader(line for line in lines if not line.startswith("#")):
            condition = Condition(row.pop("target"), row.pop("size"), row.pop("threads"), row.pop("caches"))
            pipeline = row.pop("pipeline")
            times = {name: float(seconds) for name, seconds in row.items()}
            times["OpenCV"] = min(seconds for name, seconds in times.items() if name.startswith("OpenCV"))
            conditions.setdefault(condition, {})[pipeline] = times
        said = " ".join(line[2:] for line in lines if line.startswith("#"))
        notes.append(f"In the {TARGETS[condition.target]} rows: {said}")
    for results in conditions.values():
        results[MEAN] = {name: geometric_mean(each[name] for each in results.values()) for name in times}
    return conditions, notes


def speed_up(times: Times, name: str) -> float:
    return times["OpenCV"] / times[name]


def table(corner: str, rows: Results) -> str:
    versions = sorted(name for name in next(iter(rows.values())) if name.startswith("OpenCV "))
    ratios = [AUTOMATIC, BY_HAND, COPY, OURS]
    header = [corner, *(f"{name}, ms" for name in [*versions, OURS]), *ratios, "Over Halide by hand"]
    lines = [header, ["---", *["--:"] * (len(header) - 1)]]
    for label, times in rows.items():
        cells = [f"{1e3 * times[name]:.3f}" for name in [*versions, OURS]]
        cells += [f"{speed_up(times, name):.2f}x" for name in ratios]
        lines.append([label, *cells, f"{times[BY_HAND] / times[OURS]:.2f}x"])
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "| " + " | ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) + " |" for line in lines
    )


def chart(condition: Condition, results: Results) -> str:
    """Bars of the speed-up over OpenCV, on a background of its own so that it suits light and dark pages."""
    series = {OURS: "#0b62c4", BY_HAND: "#e08a1e", AUTOMATIC: "#9aa3ad"}
    width, left, right, top, bar, group = 770, 150, 50, 100, 12, 50
    bottom = top + group * len(results)
    limit = math.ceil(max(1, *(speed_up(times, name) for times in results.values() for name in series)))
    unit = (width - left - right) / limit

    def text(x: float, y: float, words: str, style: str = "") -> str:
        return f'<text x="{x:.1f}" y="{y:.1f}" {style}>{escape(words)}</text>'

    def box(x: float, y: float, across: float, down: float, colour: str) -> str:
        return f'<rect x="{x:.1f}" y="{y:.1f}" width="{across:.1f}" height="{down:.1f}" fill="{colour}"/>'

    title = "Times as fast as OpenCV"
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{bottom + 34}" '
        f'viewBox="0 0 {width} {bottom + 34}" font-family="sans-serif" font-size="13" fill="#1f2328">',
        f"<title>{title}</title>",
        box(0, 0, width, bottom + 34, "#ffffff"),
        text(20, 30, title, 'font-size="18" font-weight="bold"'),
        text(20, 50, str(condition), 'fill="#59636e"'),
    ]
    for i, (name, colour) in enumerate(series.items()):
        label = f"{name}, no schedule" if name == OURS else name
        parts += [box(left + 200 * i, 69, bar, bar, colour), text(left + 200 * i + 18, 80, label)]
    for tick in range(1, limit + 1):
        x = left + tick * unit
        parts.append(box(x - 0.5, top - 6, 1, bottom - top, "#b6bec7" if tick == 1 else "#e8ebee"))
        parts.append(text(x, bottom + 12, "OpenCV" if tick == 1 else f"{tick}x", 'text-anchor="middle" font-size="12"'))
    for row, (pipeline, times) in enumerate(results.items()):
        y = top + row * group
        weight = ' font-weight="bold"' if pipeline == MEAN else ""
        parts.append(text(left - 10, y + 23, pipeline, f'text-anchor="end"{weight}'))
        for i, (name, colour) in enumerate(series.items()):
            ratio = speed_up(times, name)
            parts.append(box(left, y + i * (bar + 1), ratio * unit, bar, colour))
            parts.append(
                text(left + ratio * unit + 4, y + i * (bar + 1) + 10, f"{ratio:.1f}", f'font-size="11"{weight}')
            )
    return "\n".join([*parts, "</svg>\n"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--table", type=Path, required=True, help="the Markdown file to write")
    parser.add_argument("--chart", type=Path, required=True, help="the SVG file to write")
    parser.add_argument("times", type=Path, nargs="+", help="a CSV file for each target, the headline's first")
    options = parser.parse_args()

    conditions, notes = read(options.times)
    headline = Condition(next(iter(conditions)).target, "1920x1080", "1", "warm")
    means = {str(condition): results[MEAN] for condition, results in conditions.items()}
    summary = [
        "# The nine pipelines",
        "Ratios are speed-ups over the faster OpenCV for each pipeline. The copy runs on one thread.",
        *notes,
        table("Geometric means", means),
        table(str(headline), conditions[headline]),
    ]
    rest = [table(str(condition), results) for condition, results in conditions.items() if condition != headline]
    options.table.write_text("\n\n".join(summary + rest) + "\n")
    options.chart.write_text(chart(headline, conditions[headline]))
    print("", *summary, f"Every table is in {options.table}, and the chart in {options.chart}.", sep="\n\n")


if __name__ == "__main__":
    main()
