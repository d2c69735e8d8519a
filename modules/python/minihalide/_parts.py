"""Compiled graphs, and finding the one that fits a new graph."""

from __future__ import annotations

import copy
from collections.abc import Callable, Container, Hashable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import numpy as np

from . import _native
from ._graph import Call, Data, Node, Scalar, in_order
from ._layout import Layout
from ._lowering import Lowering
from ._number import Number, plain

if TYPE_CHECKING:
    from numpy.typing import NDArray

_MOST_PARTS = 256
T = TypeVar("T")
#: Given a new kernel, its arguments and its lowering, gives the kernel to use in its place.
Scheduler = Callable[[_native.Kernel, tuple[Any, ...], Callable[..., Any]], _native.Kernel]
Results = Callable[[Lowering], Sequence[_native.Image]]


class Part(NamedTuple):
    """A graph with its compiled code, ready to run."""

    kernel: _native.Kernel
    #: A Data or a Scalar for each of the kernel's parameters.
    leaves: list[Data | Scalar]
    outputs: Sequence[Node]

    def arguments(self) -> tuple[Any, ...]:
        return tuple(leaf.array if isinstance(leaf, Data) else plain(leaf.value) for leaf in self.leaves)

    def run(self, arrays: Sequence[NDArray[Any] | None]) -> list[NDArray[Any]]:
        """Computes each output into its array, or into a new one."""
        pairs = zip(self.outputs, arrays, strict=True)
        results = [
            _native.empty(node.shape, node.dtype, node.layout.is_fortran) if array is None else array
            for node, array in pairs
        ]
        self.kernel.run(self.arguments(), tuple(results))
        return results


class _Compiled(NamedTuple):
    kernel: _native.Kernel
    #: The numbers that are compiled in, by their nodes' places in the graph.
    constants: dict[int, Any]


def _remember(cache: dict[Hashable, T], key: Hashable, value: T) -> None:
    """Makes it the newest entry, and drops the oldest of too many."""
    cache.pop(key, None)
    cache[key] = value
    for oldest in list(cache)[:-_MOST_PARTS] if len(cache) > _MOST_PARTS else ():
        cache.pop(oldest, None)


def _key_of(order: dict[Node, int]) -> Hashable:
    return tuple((node.key, *[order[operand] for operand in node.operands]) for node in order)


def leaves_of(order: dict[Node, int], constants: Container[int]) -> list[Data | Scalar]:
    return [node for node, place in order.items() if isinstance(node, Data | Scalar) and place not in constants]


def untraced(
    order: dict[Node, int], constants: dict[int, Any], layouts: list[Layout], results: Results
) -> tuple[_native.Kernel, Callable[[list[Any]], Sequence[_native.Image]]]:
    """A graph's kernel, and the lowering that gives it its body."""
    leaves = leaves_of(order, constants)

    def lower(values: list[Any]) -> Sequence[_native.Image]:
        bound: dict[Node, Any] = dict(zip(leaves, values, strict=True))
        for node, place in order.items():
            if place in constants:
                bound[node] = _native.constant(node.dtype, constants[place])
            elif isinstance(node, Scalar) and node.dtype == np.float16:
                bound[node] = _native.cast(node.dtype, bound[node])
        lowering = Lowering(bound)
        lowering.lower(order)
        return results(lowering)

    def port(leaf: Data | Scalar) -> Any:
        return leaf.layout if isinstance(leaf, Data) else np.float64 if leaf.dtype == np.float16 else leaf.dtype

    return _native.Kernel([port(leaf) for leaf in leaves], layouts), lower


def _traced(
    order: dict[Node, int],
    constants: dict[int, Any],
    layouts: list[Layout],
    results: Results,
    scheduler: Scheduler | None = None,
) -> _native.Kernel:
    kernel, lower = untraced(order, constants, layouts, results)
    arguments = Part(kernel, leaves_of(order, constants), ()).arguments()
    kernel = scheduler(kernel, arguments, lower) if scheduler else kernel
    kernel.trace(arguments, lower)
    return kernel


class Parts:
    """All that one function has been compiled to."""

    def __init__(self, scheduler: Scheduler | None = None) -> None:
        self._compiled: dict[Hashable, _Compiled] = {}
        self._scheduler = scheduler

    def adopt(self, other: Parts) -> None:
        """Takes another's code in place of its own for the same graphs."""
        self._compiled.update(other._compiled)

    def get(self, outputs: Sequence[Node], literals: Container[Any], target: str | None) -> Part:
        """The code for a graph. Nothing is compiled until it runs. `literals` are the numbers in the source."""
        order = in_order(outputs)
        key = (_key_of(order), *[order[node] for node in outputs])
        found = self._compiled.get(key)
        constants = {}
        for node, place in order.items():
            if not isinstance(node, Scalar) or node.varies or isinstance(node.value, Number):
                continue
            if _native.is_equal(found.constants.get(place), node.value) if found else node.value in literals:
                constants[place] = node.value
        if not found or len(constants) < len(found.constants):
            layouts = [node.layout for node in outputs]
            kernel = _traced(order, constants, layouts, lambda low: [*map(low.image, outputs)], self._scheduler)
            found = _Compiled(kernel, constants)
        _remember(self._compiled, key, found)
        return Part(found.kernel.on(target) if target else found.kernel, leaves_of(order, constants), outputs)

    def compile_count(self) -> int:
        return sum(compiled.kernel.compile_count() for compiled in list(self._compiled.values()))


_probes: dict[Hashable, _native.Kernel] = {}


def describe(call: Call) -> list[tuple[int, int, int, np.dtype[Any]]]:
    """The rows, columns, channels and dtype of each of a Call's Images, as the library gives them.

    It raises the library's Error for bad operands, and compiles nothing. A Number that decides a size must be pinned.
    """
    probe = copy.copy(call)
    probe.operands = tuple(
        node if isinstance(node, Scalar) else Data(_stand_in(node), layout=node.layout) for node in call.operands
    )
    order = in_order([probe])
    key = _key_of(order)
    kernel = _probes.get(key) or _traced(order, {}, [], lambda lowering: lowering.images(probe))
    _remember(_probes, key, kernel)
    return kernel.result_shapes(Part(kernel, leaves_of(order, ()), ()).arguments())


def _stand_in(node: Node) -> NDArray[Any]:
    return np.ndarray(node.shape, node.dtype, np.empty(1), strides=(0,) * len(node.shape))
