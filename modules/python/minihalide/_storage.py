"""The memory that an array shares with its views, while its contents may be only a graph."""

from __future__ import annotations

import enum
from operator import methodcaller
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from ._errors import Unsupported
from ._graph import Node, in_c_order
from ._layout import Shape

if TYPE_CHECKING:
    from numpy.typing import NDArray

    from ._trace import Trace


class Origin(enum.Enum):
    COMPUTED = enum.auto()  # made during the call, from its arguments
    CONSTANT = enum.auto()  # made during the call, and the same at each
    ARGUMENT = enum.auto()
    CAPTURED = enum.auto()  # a global, or reached from one
    SHARED = enum.auto()  # given to or by untraced code, which may have kept it


# A captured array of up to so many bytes can be compared at each call, and so may count as a constant.
_LARGEST_COMPARED = 8192


class Storage:
    """It has memory, or a node that is not computed yet, or both: then the node is due to be written to the memory."""

    def __init__(
        self,
        trace: Trace,
        contents: NDArray[Any] | Node,
        origin: Origin = Origin.COMPUTED,
        argument: int | None = None,
    ) -> None:
        self.trace = trace
        self.origin = origin
        self.argument = argument
        self.memory = None if isinstance(contents, Node) else contents
        self.pending = contents if isinstance(contents, Node) else None
        #: What `read` gives while nothing is pending, until real code sees the memory.
        self.data: Node | None = None
        trace.add_storage(self)

    @property
    def is_known(self) -> bool:
        """Whether its contents are at hand, and the same at every call that a plan can serve."""
        if self.pending or self.memory is None:
            return False
        is_compared = self.origin is Origin.CAPTURED and self.memory.nbytes <= _LARGEST_COMPARED
        return self.origin is Origin.CONSTANT or (is_compared and not self.memory.dtype.hasobject)

    @property
    def is_external(self) -> bool:
        return self.origin in (Origin.ARGUMENT, Origin.CAPTURED, Origin.SHARED)

    def read(self) -> Node:
        if self.pending:
            return self.pending
        assert self.memory is not None
        self.data = self.data or self.trace.data(self.memory, self.argument)
        return self.data

    def write(self, node: Node) -> None:
        """Replaces the contents by a node of the same shape and dtype."""
        node = node if self.read().layout.is_fortran else in_c_order(node)
        if self.memory is not None and not self.pending:
            if not self.memory.flags.writeable:
                raise Unsupported("the array is read-only")
            if any(other is not self for other in self.trace.sharing(self.memory)):
                raise Unsupported("the array shares its memory with another")
            if self.origin is Origin.CONSTANT:
                # The memory is a plan's constant, which its calls must not change.
                self.memory, self.origin = None, Origin.COMPUTED
        if self.origin is Origin.SHARED:
            self.trace.unwritten.add(self)
        self.pending = node

    def share(self) -> None:
        """From now on, what is written must reach the memory."""
        if not self.is_external:
            self.origin = Origin.SHARED

    def settle(self, memory: NDArray[Any]) -> None:
        """The pending node has been computed into this."""
        self.memory, self.pending, self.data = memory, None, None


class View(Protocol):
    """A way to see part of an array. Plans keep it, so it holds no node."""

    def read(self, base: Node) -> Node: ...

    def write(self, base: Node, value: Node) -> Node:
        """The base, with a value of the view's shape and dtype in the view's place."""

    def apply(self, base: NDArray[Any]) -> NDArray[Any]:
        """The same view of a real array."""


class Kind(enum.Enum):
    """What an Array stands for."""

    ARRAY = enum.auto()
    NUMPY_SCALAR = enum.auto()
    PYTHON_SCALAR = enum.auto()  # as cv2 returns; its dtype is bool, int64 or float64


class Lazy:
    """What stands for an ndarray or a computed scalar in a traced function. `Array` gives it NumPy's interface."""

    __slots__ = ("_read", "dtype", "kind", "shape", "storage", "views", "__weakref__")
    _read: tuple[Node, Node] | None
    dtype: np.dtype[Any]
    kind: Kind
    shape: Shape
    storage: Storage
    views: tuple[View, ...]
    #: Whether even its shape is unknown, as that of `a[mask]` is. Asking for its storage then breaks the graph.
    is_deferred = False

    def __init__(
        self,
        storage: Storage,
        shape: Shape,
        dtype: np.dtype[Any],
        views: tuple[View, ...] = (),
        kind: Kind = Kind.ARRAY,
    ) -> None:
        # Array watches assignments, which would make this several times slower.
        for name, value in zip(Lazy.__slots__, (None, dtype, kind, shape, storage, views), strict=False):
            object.__setattr__(self, name, value)

    @property
    def node(self) -> Node:
        """Its present contents. Take it after anything that may break the graph, such as int() of another Array."""
        base = node = self.storage.read()
        if self._read and self._read[0] is base:
            return self._read[1]
        memo = self.storage.trace.memo
        for view in self.views:
            node = memo.read(view, node) if memo else view.read(node)
        self._read = (base, node)
        return node

    def assign(self, value: Node) -> None:
        """Replaces its contents, and so those of all that shares its storage, by a node of its shape and dtype."""
        bases = [self.storage.read()] if self.views else []
        for view in self.views[:-1]:
            bases.append(view.read(bases[-1]))
        for view, base in zip(reversed(self.views), reversed(bases), strict=True):
            value = view.write(base, value)
        self.storage.write(value)

    def computed(self, reason: str = "Python needs a computed value") -> Any:
        """The ndarray or scalar itself. Unless it is known, that breaks the graph for this reason."""
        self.storage.trace.expose([self.storage], reason)
        return self.exposed()

    def looked_at(self, reason: str = "Python needs a computed value") -> Any:
        """The same for code that neither changes nor keeps it, so that the call could still start over."""
        trace = self.storage.trace
        had_effects = trace.has_effects or any(each.pending and each.is_external for each in trace.storages())
        value = self.computed(reason)
        trace.has_effects = had_effects
        return value

    def constant(self, what: str) -> Any:
        """The same for weights that shape the code, and are only read. A small argument breaks nothing."""
        storage = self.storage
        if storage.argument is None or storage.pending or storage.memory is None:
            return self.computed(f"{what} must be known to compile")
        storage.trace.look_at(storage)
        storage.trace.numbers.require(methodcaller("tobytes"), [storage.argument], storage.memory.tobytes())
        return self.exposed()

    def exposed(self) -> Any:
        """The ndarray or scalar, once the trace has exposed its storage."""
        assert self.storage.memory is not None
        return as_kind(through(self.views, self.storage.memory), self.kind)


def through(views: tuple[View, ...], array: NDArray[Any]) -> NDArray[Any]:
    for view in views:
        array = view.apply(array)
    return array


def as_kind(array: NDArray[Any], kind: Kind) -> Any:
    return array if kind is Kind.ARRAY else array[()] if kind is Kind.NUMPY_SCALAR else array.item()
