"""An Explanation as SVG: a panel for each step, from the top down."""

from __future__ import annotations

import textwrap
from html import escape
from typing import NamedTuple

from ._explain import Explanation, FusedPart, Operation, PythonStep

# The font is monospaced, so that widths follow from lengths.
_LETTER, _LINE = 7.3, 16
_BOX_HEIGHT, _ROW_PITCH, _GAP = 38, 62, 16
_MOST_STEPS, _MOST_OPERATIONS, _LONGEST_LABEL, _LONGEST_LINE = 24, 120, 36, 64
_INK, _FAINT = "#1f2933", "#52606d"
_FUSED, _PYTHON = ("#eef4fb", "#4a7db5"), ("#fdf1e3", "#c77718")


class _Panel(NamedTuple):
    width: float
    height: float
    #: Elements, whose origin is the middle of its top edge.
    content: str
    colours: tuple[str, str]


def draw(explanation: Explanation) -> str:
    panels = []
    number = 0
    for step in explanation.steps[:_MOST_STEPS]:
        number += isinstance(step, FusedPart)
        panels.append(_part(step, number) if isinstance(step, FusedPart) else _python_step(step))
    if len(explanation.steps) > _MOST_STEPS:
        panels.append(_note([f"{len(explanation.steps) - _MOST_STEPS} more steps"], _FUSED))
    title = _shorten(explanation.summary(), 2 * _LONGEST_LINE)
    width = max([len(title) * _LETTER, *(panel.width for panel in panels)]) + 2 * _GAP
    elements, top = [_text(0, 22, title, bold=True)], 36.0
    for index, panel in enumerate(panels):
        if index:
            elements.append(_arrow([(0, top - 24), (0, top)]))
        frame = _rectangle(0, 0, panel.width, panel.height, *panel.colours)
        elements.append(f'<g transform="translate(0 {top:.0f})">{frame}{panel.content}</g>')
        top += panel.height + 24
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0f}" height="{top:.0f}" font-size="12" '
        f'font-family="DejaVu Sans Mono, Menlo, Consolas, monospace" text-anchor="middle">'
        f'<rect width="100%" height="100%" fill="white"/>'
        f'<g transform="translate({width / 2:.0f} 0)">{"".join(elements)}</g></svg>'
    )


def _python_step(step: PythonStep) -> _Panel:
    lines = [f"In Python, {step.where}" if step.where else "In Python", *textwrap.wrap(step.reason, _LONGEST_LINE)[:4]]
    return _note([*lines, step.source] if step.source else lines, _PYTHON)


def _note(lines: list[str], colours: tuple[str, str]) -> _Panel:
    lines = [_shorten(line, _LONGEST_LINE) for line in lines]
    content = "".join(_text(0, 20 + _LINE * index, line, bold=index == 0) for index, line in enumerate(lines))
    return _Panel(max(map(len, lines)) * _LETTER + 2 * _GAP, len(lines) * _LINE + _GAP, content, colours)


def _part(part: FusedPart, number: int) -> _Panel:
    operations = part.operations
    title = f"Part {number}, fused"
    if len(operations) > _MOST_OPERATIONS or not operations:
        return _note([title, f"{len(operations)} operations"], _FUSED)
    ranks = _ranks(operations)
    places, width = _places(operations, ranks)
    elements = [_text(0, 20, title, bold=True)]

    def top(rank: int) -> int:
        return 32 + rank * _ROW_PITCH

    for index, operation in enumerate(operations):
        for operand in operation.operands:
            points = [(places[operand, ranks[operand]], top(ranks[operand]) + _BOX_HEIGHT)]
            for rank in range(ranks[operand] + 1, ranks[index]):
                points += [(places[operand, rank], top(rank)), (places[operand, rank], top(rank) + _BOX_HEIGHT)]
            middle, reach = places[index, ranks[index]], _width(operation) / 3
            end = middle + max(-reach, min(reach, (points[-1][0] - middle) / 3))
            elements.append(_arrow([*points, (end, top(ranks[index]))]))
    elements += [_box(each, places[index, ranks[index]], top(ranks[index])) for index, each in enumerate(operations)]
    height = top(max(ranks)) + _BOX_HEIGHT + _GAP
    return _Panel(max(width, len(title) * _LETTER) + 2 * _GAP, height, "".join(elements), _FUSED)


def _ranks(operations: tuple[Operation, ...]) -> list[int]:
    """The row of each: below its operands, or else just above its first reader."""
    ranks: list[int] = []
    for operation in operations:
        ranks.append(1 + max((ranks[operand] for operand in operation.operands), default=-1))
    for index, operation in enumerate(operations):
        if not operation.operands:
            readers = [rank for rank, other in zip(ranks, operations, strict=True) if index in other.operands]
            ranks[index] = min(readers, default=1) - 1
    return ranks


def _places(operations: tuple[Operation, ...], ranks: list[int]) -> tuple[dict[tuple[int, int], float], float]:
    """By operation and row, the x of its box or of its line to a lower row; and the width of the widest row."""
    last = list(ranks)
    for index, operation in enumerate(operations):
        for operand in operation.operands:
            last[operand] = max(last[operand], ranks[index] - 1)
    places: dict[tuple[int, int], float] = {}
    widest = 0.0
    for rank in range(max(ranks) + 1):
        # Lines cross less when each thing lies under the middle of what it comes from.
        pulls = {}
        for index, operation in enumerate(operations):
            if ranks[index] <= rank <= last[index]:
                above = [places[each, rank - 1] for each in (operation.operands if rank == ranks[index] else [index])]
                pulls[index] = sum(above) / len(above) if above else float("inf")
        widths = {index: _width(operations[index]) if rank == ranks[index] else 0 for index in pulls}
        total = sum(widths.values()) + _GAP * (len(widths) - 1)
        left, widest = -total / 2, max(widest, total)
        for index in sorted(pulls, key=pulls.__getitem__):
            places[index, rank] = left + widths[index] / 2
            left += widths[index] + _GAP
    return places, widest


def _labels(operation: Operation) -> tuple[str, str]:
    return _shorten(operation.name, _LONGEST_LABEL), _shorten(operation.gives, _LONGEST_LABEL)


def _width(operation: Operation) -> float:
    return max(map(len, _labels(operation))) * _LETTER + _GAP


def _box(operation: Operation, x: float, y: float) -> str:
    name, gives = _labels(operation)
    fill = "#d5f0dc" if operation.is_output else "#e4e7eb" if operation.is_input else "white"
    hint = f"<title>{_plain(f'{operation.name}, {operation.where}')}</title>" if operation.where else ""
    frame = _rectangle(x, y, _width(operation), _BOX_HEIGHT, fill, _FAINT)
    return f"<g>{hint}{frame}{_text(x, y + 16, name, bold=True)}{_text(x, y + 31, gives)}</g>"


def _rectangle(middle: float, top: float, width: float, height: float, fill: str, stroke: str) -> str:
    place = f'x="{middle - width / 2:.0f}" y="{top:.0f}" width="{width:.0f}" height="{height:.0f}"'
    return f'<rect {place} rx="6" fill="{fill}" stroke="{stroke}"/>'


def _arrow(points: list[tuple[float, int]] | list[tuple[int, float]]) -> str:
    """It passes each point going straight down. The head is no marker, since a marker needs an id in the page."""
    path = f"M{points[0][0]:.0f} {points[0][1]:.0f}"
    x, y = points[-1]
    for (x0, y0), (x1, y1) in zip(points, [*points[1:-1], (x, y - 6)], strict=False):
        path += f"C{x0:.0f} {(y0 + y1) / 2:.0f} {x1:.0f} {(y0 + y1) / 2:.0f} {x1:.0f} {y1:.0f}"
    head = f'<path d="M{x:.0f} {y:.0f}l-4 -7h8z" fill="{_FAINT}"/>'
    return f'<path d="{path}" fill="none" stroke="{_FAINT}"/>{head}'


def _text(x: float, y: float, text: str, bold: bool = False) -> str:
    style = f'fill="{_INK}" font-weight="bold"' if bold else f'fill="{_FAINT}"'
    return f'<text x="{x:.0f}" y="{y:.0f}" {style}>{_plain(text)}</text>'


def _plain(text: str) -> str:
    """XML has no way to write most control characters."""
    return escape("".join(letter if letter.isprintable() else " " for letter in text))


def _shorten(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."
