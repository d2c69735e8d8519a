"""From the values that cv2 accepts to the arguments of the C++ functions. Anything else is Unsupported."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np

from .._errors import Unsupported
from .._graph import Node, Scalar
from .._number import NUMBER_TYPES, Number, pinned, plain
from .._storage import Kind, Lazy, Origin
from .dialect import dialect
from .nodes import Element, Mat

#: Two ints, such as (width, height).
Pair = Sequence[int]

_LARGEST_INT = 2**31 - 1
_ALGO_HINT_APPROX = 2
# cv2 mistakes an image of so few pixels for a scalar, by rules that differ between its versions.
_FEW_PIXELS = 4


def require(condition: Any, problem: str) -> None:
    if not condition:
        raise Unsupported(problem)


def only_without_cv2(is_usual: bool, problem: str) -> None:
    """Leaves a corner to the installed cv2, where minihalide.cv has a rule of its own."""
    require(is_usual or not dialect().is_installed, problem)


def is_array(value: Any) -> bool:
    return isinstance(value, Lazy) and value.kind is Kind.ARRAY


def is_image(value: Any) -> bool:
    return is_array(value) and len(value.shape) > 0


def channels(array: Mat) -> int:
    return int(array.shape[2]) if len(array.shape) == 3 else 1


def table(value: Any) -> Mat:
    """An array that cv2 takes for a matrix. As there, int64 becomes int32."""
    require(is_image(value), f"an image must be an array, but one is of the type {type(plain(value)).__name__}")
    require(len(value.shape) <= 3 and all(value.shape), f"an image cannot have the shape {value.shape}")
    if value.dtype == np.int64:
        return value.astype(np.int32)
    is_new = value.dtype.name in ("bool", "float16", "uint32", "uint64")
    require(not is_new or dialect().major >= 5, f"OpenCV 4 has its own rules for {value.dtype}")
    return value


def image(value: Any) -> Mat:
    """The same, for a function that tells rows from columns. One dimension is a row."""
    value = table(value)
    only_without_cv2(len(value.shape) > 1, "cv2's versions disagree about arrays of one dimension")
    return value


def optional(value: Any) -> Mat:
    return None if value is None else image(value)


def images(values: Any) -> tuple[Mat, ...]:
    require(isinstance(values, list | tuple), "several images must be given as a list or a tuple")
    return tuple(map(image, values))


def updated(dst: Any) -> Mat:
    """An image that is both read and written."""
    require(image(dst) is dst, "dst cannot be int64")
    return dst


def _is_number(value: Any) -> bool:
    if isinstance(value, Lazy):
        return value.shape == ()
    return isinstance(plain(value), NUMBER_TYPES)


def _is_whole(value: Any) -> bool:
    if isinstance(value, Lazy):
        return value.shape == () and value.dtype.kind in "iu"
    return isinstance(plain(value), int | np.integer) and not isinstance(value, bool)


def whole(value: Any) -> int:
    """An int that shapes the code."""
    require(_is_whole(value), f"an int is expected, but an argument is of the type {type(plain(value)).__name__}")
    result = operator.index(value)
    require(abs(result) <= _LARGEST_INT, f"{result} is too large for an int of 32 bits")
    return result


def wholes(values: Any) -> tuple[int, ...]:
    require(isinstance(values, list | tuple) or is_image(values), "a list or a tuple of ints is expected")
    return tuple(map(whole, values.constant("a list of ints") if is_image(values) else values))


def pair(value: Any, default: int) -> tuple[int, ...]:
    """Two ints that shape the code."""
    result = (default, default) if value is None else wholes(value)
    require(len(result) == 2, f"a size or a point must have two ints, but one has {len(result)}")
    return result


def flag(value: Any) -> bool:
    require(value is None or _is_number(value) or isinstance(value, np.bool_), "a flag must be a bool")
    return bool(pinned(value))


def _require_number(value: Any) -> None:
    is_valid = _is_number(value) and not isinstance(value, bool)
    require(is_valid, f"a number is expected, but an argument is of the type {type(plain(value)).__name__}")


def real(value: Any) -> float:
    """A number that shapes the code."""
    if value is None:
        return 0.0
    _require_number(value)
    return float(value)


def type_code(value: Any) -> int:
    """The depth in a code such as CV_8UC3, or -1."""
    code = -1 if value is None else whole(value)
    return -1 if code < 0 else code & (31 if dialect().major >= 5 else 7)


def accurate(hint: Any) -> None:
    only_without_cv2(whole(hint) != _ALGO_HINT_APPROX, "ALGO_HINT_APPROX gives other numbers")


def number(value: Any, usual: float | None = None) -> Node | float:
    """A number that is passed at run time, unless it is the usual one, for which there is shorter code."""
    if value is None:
        return usual or 0
    _require_number(value)
    if isinstance(value, Lazy):
        return Element(value.node, (), np.float64)
    return usual if usual is not None and value == usual else Scalar(value, np.float64)


def length(value: Any) -> Node:
    """An int that decides the result's size. It is passed at run time."""
    return Scalar(whole(value), np.int32, varies=True)


def factor(value: Any) -> Node:
    """The same for a float."""
    return Scalar(real(value), np.float64, varies=True)


def size(value: Any) -> tuple[Node | int, ...]:
    """(width, height), which is (0, 0) to leave it to the function."""
    sides = pair(value, 0)
    require(min(sides) >= 0, f"a size cannot be {sides}")
    return tuple(map(length, sides)) if all(sides) else (0, 0)


def _channel_value(value: Any) -> Node:
    """Whole numbers keep an integer type, which needs narrower lanes."""
    require(_is_number(value), "a scalar must be a number, or a tuple of up to four")
    if isinstance(value, Lazy):
        return Element(value.node, (), np.float64)
    if isinstance(value, Number):
        return Scalar(value, np.int64 if type(value.value) is int else np.float64)
    is_int = abs(float(value)) <= _LARGEST_INT and value == int(value) and repr(float(value)) != "-0.0"
    return Scalar(int(value), np.int32) if is_int else Scalar(float(value), np.float64)


def _per_channel(values: Sequence[Any], count: int) -> tuple[Any, ...]:
    """So many of the values, with zero for those that are missing."""
    nodes = [value if isinstance(value, Node) else _channel_value(value) for value in values]
    return (*nodes, *[0] * count)[:count]


def colour(value: Any, like: Mat) -> Any:
    """A cv::Scalar, such as a border's value. A bare number is the first channel's."""
    values = value if isinstance(value, list | tuple) else [0 if value is None else value]
    require(len(values) <= 4, "a scalar must be a number, or a tuple of up to four")
    if all(isinstance(each, int) and each == 0 for each in values):
        return 0
    require(channels(like) <= 4, "a scalar other than 0 needs an image of at most four channels")
    return _per_channel(values, channels(like))


def _elements(array: Mat) -> list[Node]:
    """Those of a small array. They stay run-time data, unless the function itself spells them out."""
    if array.storage.is_known and array.storage.origin is Origin.CONSTANT:
        return [_channel_value(value) for value in array.constant("a scalar").ravel().tolist()]
    dtype = np.float64 if array.dtype.kind == "f" else np.int32
    return [Element(array.node, index, dtype) for index in np.ndindex(array.shape)]


def rows_of_numbers(value: Any) -> tuple[tuple[Node, ...], ...]:
    """A small matrix, whose elements are passed at run time."""
    matrix = image(value)
    columns = matrix.shape[-1]
    require(len(matrix.shape) <= 2 and max(matrix.shape) <= 32, "m must have two dimensions of at most 32")
    values = _elements(matrix)
    return tuple(tuple(values[start : start + columns]) for start in range(0, len(values), columns))


def _scalar_beside(array: Mat, value: Any, spreads: bool) -> Any:
    count = channels(array)
    only_without_cv2(array.shape[0] * array.shape[1 % len(array.shape)] > _FEW_PIXELS, "the image looks like a scalar")
    if is_image(value):
        is_line = len(value.shape) == 1 or (len(value.shape) == 2 and 1 in value.shape)
        require(is_line and max(value.shape) <= 4, f"the shapes {array.shape} and {value.shape} must be equal")
        only_without_cv2(max(value.shape) == count or value.dtype == np.float64, "a scalar needs a value per channel")
        values: Sequence[Any] = _elements(table(value))
    elif isinstance(value, list | tuple):
        only_without_cv2(isinstance(value, tuple), "a scalar cannot be a list")
        values = value
    else:
        # NumPy's other scalars are refused, and an array of no dimensions goes by other rules.
        is_plain = (
            value.kind is Kind.PYTHON_SCALAR if isinstance(value, Lazy) else isinstance(plain(value), int | float)
        )
        is_double = not is_array(value) and getattr(value, "dtype", None) == np.float64
        only_without_cv2(is_plain or is_double, "a scalar must be an int, a float or a tuple")
        if spreads:
            only_without_cv2(count <= 4, "a scalar has at most four channels")
            return _channel_value(value)
        values = value, 0, 0, 0
    require(count <= 4 and len(values) <= 4, "a scalar has at most four channels")
    only_without_cv2(
        len(values) in (count, 4) or (spreads and dialect().spreads_numbers), "a scalar needs a value per channel"
    )
    result = _per_channel(values, count)
    return result if count > 1 else result[0]


def operands(first: Any, second: Any, spreads: bool = False) -> tuple[Any, Any]:
    """Two images, or one and a scalar. A bare number is the first channel's, or with `spreads` that of all."""
    require(is_image(first) or is_image(second), "src1 or src2 must be an array")
    sizes = [(*value.shape, 1)[:2] if is_image(value) else (0, 0) for value in (first, second)]
    if sizes[0] == sizes[1]:
        return image(first), image(second)
    weights = [np.prod(value.shape) if is_image(value) else 0 for value in (first, second)]
    if weights[0] >= weights[1]:
        return (first := image(first)), _scalar_beside(first, second, spreads)
    return _scalar_beside(second := image(second), first, spreads), second


def bounds(array: Mat, low: Any, high: Any) -> tuple[Any, Any]:
    """The two operands of inRange."""
    dtypes = [table(value).dtype if is_image(value) else np.float64 for value in (low, high)]
    only_without_cv2(dtypes[0] == dtypes[1], "lowerb and upperb must have one dtype")
    pairs = [operands(array, value) for value in (low, high)]
    require(all(each[0] is array for each in pairs), "src must be the image")
    return pairs[0][1], pairs[1][1]


def weights(value: Any) -> tuple[int, tuple[float, ...]]:
    """The rows and the values of a filter's kernel, which shapes the code."""
    if isinstance(value, tuple):
        return len(value), tuple(map(real, value))
    require(is_image(value) and len(value.shape) <= 2, "a kernel must be an array of one or two dimensions")
    require(value.dtype.kind in "biuf" and all(value.shape), "a kernel must hold numbers")
    matrix = value.constant("a filter's kernel")
    is_row = matrix.ndim == 1 and dialect().major >= 5
    return 1 if is_row else len(matrix), tuple(matrix.astype(np.float64).ravel().tolist())
