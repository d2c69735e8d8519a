"""Running the user's functions on lazy arrays without changing them, or any library.

A function runs as a clone that sees adapted values in its globals, its closure and its imports. Adapting leaves the
guards that tell when the trace no longer holds.
"""

from __future__ import annotations

import builtins
import enum
import functools
import os
import sys
from collections.abc import Callable
from types import BuiltinFunctionType, CellType, CodeType, EllipsisType, FrameType, FunctionType, MethodType
from typing import Any

import numpy as np

from ._array import Array
from ._control import code_for
from ._identity import identity_tests
from ._mirrors import CONTAINERS, Mirror, contents, fill
from ._native import Dispatcher
from ._number import NUMBER_TYPES, Number, pinned, plain
from ._proxies import Proxy, Super
from ._purity import is_pure, module_of
from ._storage import Kind, Lazy, Origin, Storage
from ._trace import Trace, give_up

IMMUTABLE = (
    type(None),
    int,
    float,
    complex,
    str,
    bytes,
    range,
    frozenset,
    EllipsisType,
    np.generic,
    np.dtype,
    enum.Enum,
)
# What these do to a value, they do through its own methods.
_TRANSPARENT_MODULES = {"minihalide", "functools", "_functools", "itertools", "operator", "_operator"}
_STAND_INS = ("'Array'", "not Array", "'Number'", "not Number", "'Proxy'", "not Proxy")
_LIBRARY_FOLDERS = (os.path.dirname(os.__file__) + os.sep, os.path.dirname(np.__path__[0]) + os.sep, "<frozen")


class _Globals(dict[str, Any]):
    """It holds only what the clone stores. All that it reads is adapted on the way."""

    def __init__(self, adapter: Adapter, real: dict[str, Any]) -> None:
        super().__init__(__builtins__={"__import__": adapter.import_module}, __name__=real.get("__name__"))
        self.adapter = adapter
        self.real = real

    def __missing__(self, name: str) -> Any:
        # `except` looks its class up, and so shows us a refusal of a lazy value before it swallows that.
        if isinstance(error := sys.exc_info()[1], TypeError) and any(each in str(error) for each in _STAND_INS):
            self.adapter.trace.fail(error)
        self.adapter.trace.guards.item(self.real, name)
        if name in self.real:
            return self.adapter.adapt(self.real[name])
        return self.adapter.builtin(name)


class Adapter:
    _has_changed = False

    def __init__(self, trace: Trace, root: Any) -> None:
        self.trace = trace
        self._package = str(getattr(root, "__module__", None)).partition(".")[0]
        # By the ids of the real objects, which the pairs keep alive; and back.
        self._adapted: dict[int, tuple[Any, Any]] = {}
        self._originals: dict[int, Any] = {}
        self._sources: dict[int, Any] = {}
        # By the ids of the copies; and those of the function's own containers, by the ids of the real ones too.
        self._mirrors: dict[int, Mirror] = {}
        self._lent: dict[int, Mirror] = {}
        self._globals: dict[int, _Globals] = {}

    def follows(self, function: Any) -> bool:
        """Whether it is a function of the user's, which is traced, and not a library's, which is called."""
        if type(function) is not FunctionType:
            return False
        package = str(function.__globals__.get("__name__")).partition(".")[0]
        return package == self._package or not (
            package == "minihalide" or function.__code__.co_filename.startswith(_LIBRARY_FOLDERS)
        )

    def adapt(self, value: Any) -> Any:
        """What the traced function gets in place of something that exists outside it."""
        if issubclass(type(value), enum.Enum | tuple):
            self._note_methods(type(value))
        if isinstance(value, IMMUTABLE):
            if isinstance(value, NUMBER_TYPES):
                self.trace.literals.update((value, -plain(value)) if isinstance(value, int | float) else (value,))
            return value
        if isinstance(value, Lazy | Number) or type(value) is Proxy:
            return value
        if id(value) not in self._adapted:
            self._remember(value, self._adapt_new(value))
        return self._adapted[id(value)][1]

    def made(self, value: Any) -> Any:
        """The same for what a library has just returned. Its numbers may differ at the next call."""
        return value if isinstance(value, IMMUTABLE) else self.adapt(value)

    def _remember(self, real: Any, adapted: Any) -> None:
        self._adapted[id(real)] = (real, adapted)
        self._sources[id(adapted)] = real
        if adapted is not real and not issubclass(type(adapted), Lazy | tuple | list | dict | set):
            self._originals[id(adapted)] = real

    def _adapt_new(self, value: Any) -> Any:
        kind = type(value)
        if kind is np.ndarray:
            self.trace.guards.array(value)
            return Array(Storage(self.trace, value, Origin.CAPTURED), value.shape, value.dtype)
        if is_tuple(value):
            return rebuild_tuple(value, [self.adapt(item) for item in value])
        if kind in CONTAINERS:
            return self._lent.pop(id(value)).copy if id(value) in self._lent else self.copy_of(value, self.adapt)
        if kind is slice:
            return slice(*self.adapt((value.start, value.stop, value.step)))
        if self.follows(value):
            return self.clone(value)
        if isinstance(value, Dispatcher):
            return value.inlined(self)  # type: ignore[attr-defined]
        if kind is MethodType and (self.follows(value.__func__) or isinstance(value.__func__, Dispatcher)):
            return MethodType(self.adapt(value.__func__), self.adapt(value.__self__))
        if kind is functools.partial:
            return kind(self.adapt(value.func), *self.adapt(value.args), **self.adapt(value.keywords))
        if value is np.errstate:
            return _errstate
        if _is_used_as_it_is(value):
            self._note_methods(value if isinstance(value, type) else object)
            return value
        return Proxy(self, value)

    def _note_methods(self, kind: type) -> None:
        """Those of a class that has no proxy run as they are, so nothing guards what they read."""
        for base in kind.__mro__[:-1] if kind is not tuple else ():
            members = [member for name, member in vars(base).items() if name != "__new__"]
            functions = (getattr(each, "fget", None) or getattr(each, "__func__", each) for each in members)
            self.trace.is_repeatable &= not any(map(self.follows, functions))

    def copy_of(self, container: Any, adapt: Callable[[Any], Any], is_guarded: bool = True) -> Any:
        """A copy of a list, dict or set with adapted items. If the function changes it, `write_back` follows."""
        copy = type(container)()
        self._remember(container, copy)
        if isinstance(container, list):
            copy += map(adapt, container)
        elif isinstance(container, dict):
            copy.update((key, adapt(item)) for key, item in container.items())
        else:
            copy |= container
            self.trace.numbers.require(container.__eq__, [[set(container)]], True)
        self.trace.is_repeatable &= isinstance(container, list) or all(map(is_value, container))
        if is_guarded and not isinstance(container, set):
            self.trace.guards.items(container)
        self._mirrors[id(copy)] = Mirror(container, copy)
        return copy

    def clone(self, function: FunctionType) -> FunctionType:
        tests = identity_tests(function.__code__)
        if tests.of_classes and not self.trace.has_effects:
            raise give_up(f"`is` or `match` in '{function.__name__}' would see the classes of lazy values")
        self.trace.needs_real_bools |= tests.of_bools
        code = code_for(function)
        self.trace.guards.attribute(function, "__code__")
        self.trace.literals |= _literals_in(function.__code__)
        if id(function.__globals__) not in self._globals:
            self._globals[id(function.__globals__)] = _Globals(self, function.__globals__)
        real_cells = dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))
        new_cells = [cell for cell in real_cells.values() if id(cell) not in self._adapted]
        for cell in new_cells:
            self._remember(cell, CellType())
        cells = tuple(self._adapted[id(real_cells[name])][1] for name in code.co_freevars)
        clone = FunctionType(code, self._globals[id(function.__globals__)], function.__name__, None, cells)
        # A closure may hold the function itself.
        self._remember(function, clone)
        for cell in new_cells:
            self._fill(cell)
        for name in ("__defaults__", "__kwdefaults__"):
            if getattr(function, name):
                self.trace.guards.attribute(function, name)
                setattr(clone, name, self.adapt(getattr(function, name)))
        clone.__dict__ = self.adapt(vars(function))
        return clone

    def _fill(self, cell: CellType) -> None:
        copy = self._adapted[id(cell)][1]
        if contents(cell):
            self.trace.guards.cell(cell)
            copy.cell_contents = self.adapt(cell.cell_contents)
        else:
            self.trace.is_repeatable = False
        self._mirrors[id(copy)] = Mirror(cell, copy)

    def import_module(self, name: str, scope: Any, _locals: Any, names: Any, level: int) -> Any:
        module = builtins.__import__(name, scope.real, None, names, level)
        self.trace.guards.item(sys.modules, module.__name__)
        return self.adapt(module)

    def builtin(self, name: str) -> Any:
        value = vars(builtins)[name]
        if name in ("globals", "eval", "exec", "vars"):
            raise give_up(f"{name}() cannot be traced")
        if name in ("isinstance", "issubclass"):
            return lambda thing, kinds: value(_stand_in(thing), _classes(kinds))
        if name == "hasattr":
            return lambda thing, name: hasattr(thing if type(thing) is Proxy else _stand_in(thing), name)
        if name == "super":
            return lambda *args: Super(*(args or _implicit_arguments(sys._getframe(1))))
        if name == "type":
            return self._type
        return self.adapt(value) if name in ("print", "input", "open", "display") else value

    def _type(self, *args: Any) -> Any:
        return self.adapt(type(_stand_in(args[0]))) if len(args) == 1 else type(*args)

    def restore(self, value: Any, exposed: dict[int, Any] | None = None) -> Any:
        """The real thing that a value of the traced function stands for. `exposed` has that of Arrays, by id."""
        if isinstance(value, IMMUTABLE):
            return value
        if type(value) is Proxy or id(value) in self._originals:
            real = self._originals.get(id(value), getattr(value, "_mh_real", None))
            # Whoever gets it may read or call it unseen. An object of a compiled library has no such way.
            self.trace.is_repeatable &= is_pure(real) or module_of(type(real)).startswith(
                ("cv2", "numpy.lib", "minihalide")
            )
            return real
        if isinstance(value, Lazy):
            return (
                exposed[id(value)] if exposed and id(value) in exposed else value.computed("a value is kept for later")
            )
        if is_tuple(value):
            return rebuild_tuple(value, [self.restore(item, exposed) for item in value])
        if type(value) in (list, set):
            return type(value)(self.restore(item, exposed) for item in value)
        if type(value) is dict:
            return {pinned(key): self.restore(item, exposed) for key, item in value.items()}
        if type(value) is slice:
            return slice(*self.restore((value.start, value.stop, value.step), exposed))
        return type if type(value) is MethodType and value == self._type else pinned(value)

    def is_mirrored(self, value: Any) -> bool:
        """Whether it is a container of which there is a real one too."""
        return id(value) in self._mirrors

    def kept(self, value: Any) -> Any:
        """Like `restore`, for code that may keep or change it. What came from outside goes back as the same object."""
        if id(value) in self._mirrors:
            return self._mirrors[id(value)].real
        if id(value) in self._sources and not (isinstance(value, Lazy) and value.storage.pending):
            return self._sources[id(value)]
        if is_tuple(value):
            return rebuild_tuple(value, [*map(self.kept, value)])
        if type(value) not in CONTAINERS:
            real = self.restore(value)
            if isinstance(value, Lazy):
                value.storage.share()
            return real
        real = type(value)()
        mirror = self._mirrors[id(value)] = self._lent[id(real)] = Mirror(real, value)
        fill(real, [*map(self.kept, contents(value))])
        mirror.note_agreement()
        return real

    def write_back(self) -> None:
        """Does to the real globals, cells and containers what the function did to its own."""
        for scope in self._globals.values():
            for name in scope.keys() - {"__builtins__", "__name__"}:
                scope.real[name] = self._written(scope.pop(name))
        for mirror in [*self._mirrors.values()]:
            if mirror.write_back(self._written):
                self._note_change()
        # A long loop would otherwise compare each of its temporary lists at each call of a library.
        for key, mirror in [*self._lent.items()]:
            if sys.getrefcount(mirror.copy) <= 2:
                del self._lent[key], self._mirrors[id(mirror.copy)]

    def refresh(self) -> None:
        """Does to the function's cells and containers what untraced code did to the real ones."""
        for mirror in [*self._mirrors.values()]:
            mirror.refresh(self.made)

    def _written(self, value: Any) -> Any:
        self._note_change()
        return self.kept(value)

    def _note_change(self) -> None:
        if not self._has_changed:
            self.trace.note_break("it changes a global, a closure's variable or a container from outside")
        self._has_changed = True
        self.trace.note_effect()

    def release(self) -> None:
        """Breaks the cycles, so that the call's arrays are freed at once."""
        for mirror in self._mirrors.values():
            if isinstance(mirror.copy, CellType):
                mirror.copy.cell_contents = None
        for table in (self._adapted, self._originals, self._sources, self._mirrors, self._lent):
            table.clear()
        self._globals.clear()


def _literals_in(constant: Any) -> set[Any]:
    if isinstance(constant, CodeType | tuple):
        return set().union(*map(_literals_in, constant.co_consts if isinstance(constant, CodeType) else constant))
    return {constant, -constant} if isinstance(constant, int | float) else set()


def _errstate(**actions: Any) -> np.errstate:
    if not set(actions.values()) <= {"ignore", "warn", None}:
        raise give_up("compiled code does not trap floating-point errors")
    return np.errstate(**actions)


def _implicit_arguments(frame: FrameType) -> tuple[Any, Any]:
    """Those of super()."""
    return frame.f_locals["__class__"], frame.f_locals[frame.f_code.co_varnames[0]]


def is_value(value: Any) -> bool:
    """Whether it cannot change, and holds nothing that could."""
    return all(map(is_value, value)) if type(value) is tuple else isinstance(value, IMMUTABLE)


def is_tuple(value: Any) -> bool:
    return type(value) is tuple or (issubclass(type(value), tuple) and hasattr(value, "_make"))


def rebuild_tuple(like: Any, items: list[Any]) -> Any:
    return tuple(items) if type(like) is tuple else like._make(items)


def _is_used_as_it_is(value: Any) -> bool:
    """Whether it works on lazy values itself, or is a class that `except` needs or that only holds its items."""
    is_ours = type(value).__module__.startswith("minihalide")
    is_plain = is_ours or isinstance(value, type | FunctionType | BuiltinFunctionType)
    module = getattr(value, "__module__", None) if is_plain and callable(value) else None
    if isinstance(module, str) and module.partition(".")[0] in _TRANSPARENT_MODULES:
        return True
    return isinstance(value, type) and (module == "builtins" or issubclass(value, BaseException | tuple | enum.Enum))


def _classes(kinds: Any) -> Any:
    if type(kinds) is tuple:
        return tuple(map(_classes, kinds))
    return type if type(kinds) is MethodType else kinds._mh_real if type(kinds) is Proxy else kinds


def _stand_in(value: Any) -> Any:
    """Something of the type that a value stands for."""
    if type(value) is Proxy:
        return value._mh_real
    if not isinstance(value, Lazy):
        return plain(value)
    zero = np.zeros((), value.dtype)
    return zero if value.kind is Kind.ARRAY else zero[()] if value.kind is Kind.NUMPY_SCALAR else zero.item()
