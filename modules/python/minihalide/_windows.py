"""Computing one block of a graph's results, from pieces of arrays that are never whole in memory.

The code runs in the whole image's coordinates, and the compiler's bounds tell which block of each array it reads.
"""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from . import _native
from ._errors import Error
from ._graph import Data, Node, Scalar, in_order
from ._number import plain
from ._parts import leaves_of, untraced

if TYPE_CHECKING:
    from numpy.typing import NDArray

#: A range along each of an array's row axes, and then one along its columns. It has every channel.
Block = tuple[range, ...]
#: A range along each axis.
Box = tuple[range, ...]
#: How many columns and rows of an image lie left of a window, above it, right of it and below it.
Margins = tuple[int, int, int, int]

_MOST_ROWS = 2**30 - 1


class Remote(Data):
    """A Dask array. Its `array` has the shape alone, and is never read."""

    def __init__(self, source: Any, argument: int | None = None) -> None:
        super().__init__(np.broadcast_to(np.zeros((), source.dtype), source.shape), argument)
        self.source = source


class Frame:
    """The geometry of one array as an image, whose rows run through all of its row axes."""

    def __init__(self, node: Node) -> None:
        self.shape, self.dtype, layout = node.shape, node.dtype, node.layout
        #: The axis of each range of a Block; the last is None if there is one column.
        self.axes = (*layout.row_axes, layout.x_axis)
        self.extents = tuple(1 if axis is None else node.shape[axis] for axis in self.axes)
        self.whole: Block = tuple(map(range, self.extents))
        self.pixel_bytes = layout.channels * node.dtype.itemsize
        self._height = math.prod(self.extents[:-1])
        if self._height > _MOST_ROWS:
            raise Error(f"an array of {node.shape} has over {_MOST_ROWS} rows in all. Map over it with kernel.batch.")

    def box(self, block: Block) -> Box:
        ranges = dict(zip(self.axes, block, strict=True))
        return tuple(ranges.get(axis, range(extent)) for axis, extent in enumerate(self.shape))

    def empty(self, block: Block) -> NDArray[Any]:
        return np.empty(tuple(map(len, self.box(block))), self.dtype)

    def margins(self, strip: Block) -> Margins:
        """The place of a block whose rows follow each other."""
        top = last = 0
        for side, extent in zip(strip[:-1], self.extents, strict=False):
            top, last = top * extent + side[0], last * extent + side[-1]
        return strip[-1].start, top, self.extents[-1] - strip[-1].stop, self._height - 1 - last

    def strip_around(self, margins: Margins) -> Block:
        """The smallest block that holds a window. Its rows follow each other."""
        left, top, right, bottom = margins
        last, step = self._height - 1 - bottom, self._height
        rows: list[range] = []
        for extent in self.extents[:-1]:
            step //= extent
            is_whole = any(len(side) > 1 for side in rows)
            rows.append(range(extent) if is_whole else range(top // step % extent, last // step % extent + 1))
        return (*rows, range(left, self.extents[-1] - right))

    def strips(self, block: Block) -> Iterator[Block]:
        """Cuts a block into those whose rows follow each other."""
        cut = max((place for place, side in enumerate(block[:-1]) if side != self.whole[place]), default=0)
        for leading in itertools.product(*block[:cut]):
            yield (*[range(index, index + 1) for index in leading], *block[cut:])


def area(block: Block) -> int:
    return math.prod(map(len, block))


def hull(blocks: Iterable[Block]) -> Block:
    sides = zip(*blocks, strict=True)
    return tuple(range(min(each.start for each in side), max(each.stop for each in side)) for side in sides)


def overlap(a: Box, b: Box) -> Box:
    return tuple(range(max(p.start, q.start), min(p.stop, q.stop)) for p, q in zip(a, b, strict=True))


def within(outer: Box, inner: Box) -> tuple[Any, ...]:
    """The index of a box, in an array that holds another."""
    return (*[slice(q.start - p.start, q.stop - p.start) for p, q in zip(outer, inner, strict=True)], ...)


def leaf_values(outputs: Sequence[Node]) -> dict[int, Any]:
    """The numbers and the arrays in memory that a graph reads, by their places in it."""
    return {
        place: leaf.array if isinstance(leaf, Data) else plain(leaf.value)
        for leaf, place in in_order(outputs).items()
        if isinstance(leaf, Data | Scalar) and not isinstance(leaf, Remote)
    }


class WindowedPart:
    """A graph's compiled code, for outputs that have the same Blocks. Any number of threads may use it."""

    def __init__(self, outputs: Sequence[Node], values: dict[int, Any], target: str | None) -> None:
        """`values` are those of `leaf_values`."""
        order = in_order(outputs)
        constants = {place: values[place] for node, place in order.items() if isinstance(node, Scalar)}
        leaves = leaves_of(order, constants)
        self._values = [values.get(order[leaf]) for leaf in leaves]
        self._remote_places = [place for place, leaf in enumerate(leaves) if isinstance(leaf, Remote)]
        #: One for each Remote, in the graph's order.
        self.inputs = [Frame(leaves[place]) for place in self._remote_places]
        self.outputs = [Frame(node) for node in outputs]
        layouts = [node.layout for node in outputs]
        kernel, lower = untraced(order, constants, layouts, lambda lowering: [*map(lowering.image, outputs)])
        self._kernel = kernel.on(target) if target else kernel
        # A query needs some window of each input. Two pixels along each axis have the strides of a larger one.
        corners = [tuple(side[:2] for side in frame.whole) for frame in self.inputs]
        corners = [next(frame.strips(corner)) for frame, corner in zip(self.inputs, corners, strict=True)]
        self._probes = [(corner, frame.empty(corner)) for frame, corner in zip(self.inputs, corners, strict=True)]
        pixel = tuple(side[:1] for side in self.outputs[0].whole)
        _native.windows_read(*self._call(self._probes, pixel, [frame.empty(pixel) for frame in self.outputs]), lower)

    def _call(
        self, held: Sequence[tuple[Block, NDArray[Any]]], strip: Block, results: Sequence[NDArray[Any]]
    ) -> tuple[_native.Kernel, tuple[Any, ...], tuple[Any, ...], tuple[Margins, ...]]:
        values, margins = list(self._values), [(0, 0, 0, 0)] * len(self._values)
        for place, frame, (block, array) in zip(self._remote_places, self.inputs, held, strict=True):
            values[place], margins[place] = array, frame.margins(block)
        return self._kernel, tuple(values), tuple(results), (*margins, *[self.outputs[0].margins(strip)] * len(results))

    def _strips_read(self, *call: Any) -> list[Block]:
        read = _native.windows_read(*self._call(*call), None)
        return [frame.strip_around(read[place]) for place, frame in zip(self._remote_places, self.inputs, strict=True)]

    def blocks_read(self, block: Block) -> list[Block]:
        """What computing a block of the outputs reads of each input."""
        strips = list(self.outputs[0].strips(block))
        untouched = [frame.empty(strips[0]) for frame in self.outputs]
        reads = [self._strips_read(self._probes, strip, untouched) for strip in strips]
        return [hull(blocks) for blocks in zip(*reads, strict=True)]

    def compute(self, block: Block, pieces: Sequence[Sequence[tuple[Box, Any]]]) -> list[NDArray[Any]]:
        """A block of each output. The pieces of each input cover what `blocks_read` gave."""
        results = [frame.empty(block) for frame in self.outputs]
        for strip in self.outputs[0].strips(block):
            pairs = zip(self.outputs, results, strict=True)
            views = [result[within(frame.box(block), frame.box(strip))] for frame, result in pairs]
            held, needed = None, self._strips_read(self._probes, strip, views)
            # Bounds are tighter or looser with the schedule, which follows the strides of what is passed.
            while needed != held:
                held = needed
                arrays = list(zip(held, map(_assemble, self.inputs, pieces, held), strict=True))
                read = self._strips_read(arrays, strip, views)
                needed = [f.strip_around(f.margins(hull(two))) for f, *two in zip(self.inputs, held, read, strict=True)]
            _native.call_in_windows(*self._call(arrays, strip, views))
        return results


def _assemble(frame: Frame, pieces: Sequence[tuple[Box, Any]], block: Block) -> NDArray[Any]:
    """What no piece holds is zero: bounds that did not ask for it have shown that the results do not depend on it."""
    box = frame.box(block)
    parts = [(piece, array, shared) for piece, array in pieces if all(shared := overlap(piece, box))]
    if len(parts) == 1 and parts[0][2] == box:
        return np.asarray(np.asarray(parts[0][1])[within(parts[0][0], box)], frame.dtype)
    joined = frame.empty(block)
    if sum(area(shared) for *_, shared in parts) < area(box):
        joined[...] = 0
    for piece, array, shared in parts:
        joined[within(box, shared)] = np.asarray(array)[within(piece, shared)]
    return joined
