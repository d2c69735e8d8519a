"""The Dask graph of one fused part: a task for each block of its results."""

from __future__ import annotations

import bisect
import itertools
import uuid
from collections.abc import Iterator, Sequence
from functools import partial
from operator import itemgetter
from typing import Any, Protocol

import dask
import dask.array as da
import numpy as np
from dask.highlevelgraph import HighLevelGraph
from dask.utils import format_bytes, parse_bytes

from ._errors import StrictError
from ._windows import Block, Box, Frame, WindowedPart, area, overlap, within

#: For each range of a Block, those that it is cut into.
Grid = list[list[range]]

# A task may always read so many times the size of a chunk, which leaves room for any halo that is smaller than one.
_MOST_CHUNKS_READ = 9


class Job(Protocol):
    """What every task of a part is given."""

    def part(self) -> WindowedPart: ...


def to_arrays(name: str, job: Job, sources: Sequence[Any], models: Sequence[Any]) -> list[Any]:
    """A Dask array for each of a part's outputs, given one for each input. They are chunked like the models."""
    part = job.part()
    grid, reads = _plan(part, sources, models)
    name = f"{name}-{uuid.uuid4().hex}"
    tasks: dict[Any, Any] = {f"job-{name}": job}
    cutters = [_Cutter(source, f"halo-{name}-{index}", tasks) for index, source in enumerate(sources)]
    for place, block, blocks_read in zip(_places(grid), itertools.product(*grid), reads, strict=True):
        inputs = zip(cutters, part.inputs, blocks_read, strict=True)
        pieces = [cutter.pieces(frame.box(read)) for cutter, frame, read in inputs]
        compute = partial(_compute, block, [list(each) for each in pieces])
        tasks[(name, *place)] = (compute, f"job-{name}", *[key for each in pieces for key in each.values()])
    graph = HighLevelGraph.from_collections(name, tasks, dependencies=sources)
    arrays = [_output(graph, name, index, frame, grid) for index, frame in enumerate(part.outputs)]
    # This cuts the channels too, and whatever one task has computed whole.
    chunks = {model.shape: model.chunks for model in reversed(models)}
    return [array.rechunk(chunks.get(array.shape, array.chunks)) for array in arrays]


def _places(grid: Grid) -> Iterator[tuple[int, ...]]:
    return itertools.product(*[range(len(sides)) for sides in grid])


def _compute(block: Block, boxes: list[list[Box]], job: Job, *arrays: Any) -> list[Any]:
    given = iter(arrays)
    return job.part().compute(block, [[(box, next(given)) for box in each] for each in boxes])


def _output(graph: Any, part_name: str, index: int, frame: Frame, grid: Grid) -> Any:
    name, origin = f"result-{part_name}-{index}", [0] * len(frame.shape)
    tasks = {
        (name, *_by_axis(frame, place, origin)): (itemgetter(index), (part_name, *place)) for place in _places(grid)
    }
    graph = HighLevelGraph({**graph.layers, name: tasks}, {**graph.dependencies, name: {part_name}})
    chunks = _by_axis(frame, [tuple(map(len, sides)) for sides in grid], [(extent,) for extent in frame.shape])
    return da.Array(graph, name, chunks, meta=np.empty(origin, frame.dtype))


def _by_axis(frame: Frame, of_block: Sequence[Any], of_others: Sequence[Any]) -> tuple[Any, ...]:
    found = dict(zip(frame.axes, of_block, strict=True))
    return tuple(found.get(axis, other) for axis, other in enumerate(of_others))


def _ranges(sizes: Sequence[int]) -> list[range]:
    return [range(stop - size, stop) for size, stop in zip(sizes, itertools.accumulate(sizes), strict=True)]


def _even(extent: int, size: int) -> list[range]:
    return [range(start, min(start + size, extent)) for start in range(0, extent, size)]


def _plan(part: WindowedPart, sources: Sequence[Any], models: Sequence[Any]) -> tuple[Grid, list[list[Block]]]:
    """The blocks of the outputs, and what each reads. It refuses a task that would gather too much."""
    result = part.outputs[0]
    allowed = parse_bytes(dask.config.get("array.chunk-size"))
    chunk_areas = [_chunk_area(*both) for both in zip(part.inputs, sources, strict=True)]
    grid = _grid(part, sources, models)
    reads = []
    for block in itertools.product(*grid):
        reads.append(part.blocks_read(block))
        for frame, read, chunk_area in zip(part.inputs, reads[-1], chunk_areas, strict=True):
            usual = max(chunk_area, area(block)) * (1 if read == frame.whole else _MOST_CHUNKS_READ)
            if area(read) > usual and area(read) * frame.pixel_bytes > allowed:
                raise _too_far(frame, read, allowed)
    # Where tasks would each work through all of the largest input, one task does it for all.
    largest = max(range(len(sources)), key=lambda index: sources[index].size, default=None)
    if largest is not None and all(
        frame.pixel_bytes * area(frame.whole) <= allowed for frame in (*part.inputs, *part.outputs)
    ):
        areas, whole = [area(each[largest]) for each in reads], area(part.inputs[largest].whole)
        if max(areas) == whole and sum(areas) > 4 * whole:
            return [[side] for side in result.whole], [part.blocks_read(result.whole)]
    return grid, reads


def _too_far(frame: Frame, read: Block, allowed: int) -> StrictError:
    shape = tuple(map(len, frame.box(read)))
    return StrictError(
        f"one chunk of the result depends on {shape} of a Dask array of {frame.shape}, as happens with reductions,"
        f" scans, warps and wrapped borders. That is {format_bytes(area(read) * frame.pixel_bytes)} in one task, and"
        f" Dask's array.chunk-size is {format_bytes(allowed)}. Do that step with Dask outside the kernel, or raise"
        " the setting."
    )


def _chunk_area(frame: Frame, source: Any) -> int:
    return area(tuple(range(source.chunksize[axis]) for axis in frame.axes if axis is not None))


def _grid(part: WindowedPart, sources: Sequence[Any], models: Sequence[Any]) -> Grid:
    """An axis is cut like a model's of the same extent. Any other has chunks that read about one of the input's."""
    result = part.outputs[0]
    grid: Grid = []
    free: dict[int, int] = {}
    for place, (axis, extent) in enumerate(zip(result.axes, result.extents, strict=True)):
        alike = [
            (abs(other - (axis or 0)), model.chunks[other])
            for model in models
            for other in range(model.ndim)
            if model.shape[other] == extent
        ]
        if alike:
            grid.append([side for side in _ranges(min(alike, key=itemgetter(0))[1]) if side])
        else:
            sizes = models[0].chunksize
            free[place] = min(
                extent,
                sizes[axis] if axis is not None and len(sizes) >= len(result.shape) > 0 else max(sizes, default=extent),
            )
            grid.append(_even(extent, free[place]))

    def chunks_read() -> float:
        reads = part.blocks_read(tuple(sides[(len(sides) - 1) // 2] for sides in grid))
        inputs = zip(reads, part.inputs, sources, strict=True)
        return max((area(read) / _chunk_area(frame, source) for read, frame, source in inputs), default=0)

    while free and (before := chunks_read()) > 3:
        place = max(free, key=free.__getitem__)
        kept, size = grid[place], (free[place] + 1) // 2
        grid[place] = _even(result.extents[place], size)
        if chunks_read() < 0.7 * before:
            free[place] = size
        else:
            grid[place] = kept
            del free[place]
    return grid


class _Cutter:
    """Finds the chunks of a Dask array in a box. Tasks of their own cut out small parts, so that only those travel."""

    def __init__(self, source: Any, name: str, tasks: dict[Any, Any]) -> None:
        self._source_name, self._name, self._tasks = source.name, name, tasks
        self._sides = [_ranges(sizes) for sizes in source.chunks]
        self._stops = [[side.stop for side in sides] for sides in self._sides]
        self._cut: dict[Box, Any] = {}

    def pieces(self, box: Box) -> dict[Box, Any]:
        """The key of each piece, by what it holds."""
        spans = [
            range(bisect.bisect_right(stops, side.start), bisect.bisect_left(stops, side.stop) + 1)
            for stops, side in zip(self._stops, box, strict=True)
        ]
        pieces = {}
        for place in itertools.product(*spans):
            chunk = tuple(sides[index] for sides, index in zip(self._sides, place, strict=True))
            shared, key = overlap(chunk, box), (self._source_name, *place)
            if 2 * area(shared) > area(chunk):
                pieces[chunk] = key
            elif area(shared):
                pieces[shared] = self._cut.setdefault(shared, (self._name, len(self._cut)))
                self._tasks[pieces[shared]] = (partial(_copy_of, within(chunk, shared)), key)
        return pieces


def _copy_of(index: tuple[Any, ...], chunk: Any) -> Any:
    """A view would keep the whole chunk alive."""
    return np.asarray(chunk)[index].copy()
