"""The library's functions as nodes of a graph."""

from __future__ import annotations

from collections.abc import Hashable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from .. import _native
from .._array import wrap
from .._errors import Unsupported
from .._graph import Call, Node, Result
from .._layout import Layout, Shape, image_layout, layout_of
from .._parts import describe
from .._storage import Kind, Lazy

if TYPE_CHECKING:
    from numpy.typing import DTypeLike

    from .._graph import Index
    from .._lowering import Lowering

#: An ndarray, or in a kernel what stands for one.
Mat = Any


class _Operand(NamedTuple):
    """Among a call's arguments, the place of its next operand: an image in this layout, or else a number."""

    layout: Layout | None


def _layout_in_cv2(shape: Shape) -> Layout:
    return layout_of(shape) if len(shape) == 1 else image_layout(shape)


def _template_of(argument: Any, operands: list[Node]) -> Hashable:
    """An argument without its arrays and nodes, which go to `operands`."""
    if type(argument) is tuple:
        return tuple(_template_of(item, operands) for item in argument)
    if not isinstance(argument, Lazy | Node):
        constant: Hashable = argument
        return constant
    operands.append(argument.node if isinstance(argument, Lazy) else argument)
    return _Operand(_layout_in_cv2(argument.shape) if isinstance(argument, Lazy) else None)


def _filled(template: Any, operands: Iterator[Node], lowering: Lowering) -> Any:
    if isinstance(template, _Operand):
        node = next(operands)
        return lowering.image(node, template.layout) if template.layout else lowering.value(node)
    return tuple(_filled(item, operands, lowering) for item in template) if type(template) is tuple else template


class _LibraryCall(Call):
    def __init__(self, name: str, arguments: tuple[Any, ...]) -> None:
        operands: list[Node] = []
        self.template = _template_of(arguments, operands)
        super().__init__(name, operands, self.template)

    def images(self, lowering: Lowering) -> Sequence[_native.Image]:
        return _native.imgproc(self.label, _filled(self.template, iter(self.operands), lowering))


class Element(Node):
    """One element of a small array, as another dtype, and rounded down if so asked."""

    is_cheap = True

    def __init__(self, array: Node, index: tuple[int, ...], dtype: DTypeLike, rounds_down: bool = False) -> None:
        super().__init__("element", (), dtype, (array,), (index, rounds_down))
        self.index = index
        self.rounds_down = rounds_down

    def element(self, lowering: Lowering, index: Index) -> _native.Expr:
        value = _native.cast(self.dtype, lowering.element(self.operands[0], tuple(map(_native.Expr, self.index))))
        return _native.floor(value) if self.rounds_down else value


def apply_all(name: str, *arguments: Any) -> list[Mat]:
    """The results of a C++ function. Arrays become images and nodes run-time numbers; the rest shapes the code."""
    call = _LibraryCall(name, arguments)
    results = []
    for index, (rows, columns, channels, dtype) in enumerate(describe(call)):
        shape = (rows, columns) if channels == 1 else (rows, columns, channels)
        results.append(wrap(Result(call, index, shape, dtype, image_layout(shape))))
    return results


def apply(name: str, *arguments: Any) -> Mat:
    """The same for a function with one result."""
    return apply_all(name, *arguments)[0]


def seen_as(result: Mat, shape: Shape, layout: Layout) -> Mat:
    """What `apply` gave, as an array of another shape, which has that layout."""
    node = result.node
    return wrap(Result(node.call, node.index, shape, node.dtype, layout))


def shaped_like(result: Mat, *arguments: Any) -> Mat:
    """An element-wise function's result, with one dimension if its first image has one."""
    shape = next(argument.shape for argument in arguments if isinstance(argument, Lazy))
    return seen_as(result, shape, _layout_in_cv2(shape)) if len(shape) == 1 else result


def numbers_of(pixel: Mat) -> tuple[Any, ...]:
    """The channels of an image of one pixel, as what stands for Python's ints or floats."""
    dtype = np.float64 if pixel.dtype.kind == "f" else np.int64
    return tuple(wrap(Element(pixel.node, index, dtype), Kind.PYTHON_SCALAR) for index in np.ndindex(pixel.shape))


def fits(dst: Mat, result: Mat) -> bool:
    """Whether cv2 would write a result to `dst`, and not make a new array."""
    if dst is None:
        return False
    if not isinstance(dst, Lazy):
        raise Unsupported("dst must be an array, or None")
    return dst.dtype == result.dtype and dst.shape in (
        result.shape,
        (*result.shape, 1) if len(result.shape) == 2 else None,
    )


def into(dst: Mat, result: Mat, mask: Mat = None) -> Mat:
    """`dst` with the result written to it where the mask is not zero, if it fits; or else the result."""
    if not fits(dst, result):
        return result
    storage = dst.storage
    if storage.memory is not None and not storage.memory.flags.writeable:
        raise Unsupported("dst is read-only, but must be an array that can be written to")
    if mask is not None:
        result = shaped_like(apply("copyTo", result, dst, mask), result)
    if dst.shape != result.shape:
        result = seen_as(result, dst.shape, image_layout(dst.shape))
    storage.trace.add_storage(storage)
    try:
        dst.assign(result.node)
    except Unsupported:
        # It overlaps another array. NumPy's assignment then breaks the graph.
        dst[...] = result
    return dst
