"""Finding a function's syntax, and which names its statements read and assign."""

from __future__ import annotations

import ast
import copy
import linecache
import opcode
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any
from weakref import WeakKeyDictionary

Definition = ast.FunctionDef | ast.Lambda

_OPERATORS = {code for name, code in opcode.opmap.items() if name.startswith(("BINARY", "INPLACE", "COMPARE", "UNARY"))}
_definitions: WeakKeyDictionary[CodeType, Definition | None] = WeakKeyDictionary()


class Hook:
    """A constant that marks rewritten code, which no longer matches its source."""


def definition_of(code: CodeType, namespace: dict[str, Any]) -> Definition | None:
    """The syntax that the code was compiled from. None if its source is missing, or has been edited since."""
    if code not in _definitions:
        _definitions[code] = _find(code, namespace)
        if _definitions[code] is None:
            linecache.checkcache(code.co_filename)
            _definitions[code] = _find(code, namespace)
    return _definitions[code]


def _find(code: CodeType, namespace: dict[str, Any]) -> Definition | None:
    lines = linecache.getlines(code.co_filename, namespace)
    if not lines and code.co_filename == "<string>" and "-c" in sys.orig_argv[:-1]:
        lines = sys.orig_argv[sys.orig_argv.index("-c") + 1].splitlines(keepends=True)
    for text in _excerpts(code, lines):
        with suppress(SyntaxError):
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, Definition) and _matches(node, code):
                    return node
    return None


def _excerpts(code: CodeType, lines: list[str]) -> Iterator[str]:
    """Parsing a whole file takes longer than compiling a function, so its own lines are tried first."""
    first = code.co_firstlineno - 1
    if code.co_name != "<lambda>" and first < len(lines):
        last = max(line or 0 for each in codes_in(code) for _, _, line in each.co_lines())
        indent = len(lines[first]) - len(lines[first].lstrip())
        while last < len(lines) and not lines[last][: indent + 1].strip():
            last += 1
        yield ("\n" * (first - 1) + "if 1:\n" if indent else "\n" * first) + "".join(lines[first:last])
    yield "".join(lines)


def codes_in(code: CodeType) -> Iterator[CodeType]:
    """A code object, and those of the functions inside it."""
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from codes_in(constant)


def _matches(node: Definition, code: CodeType) -> bool:
    first = min(each.lineno for each in (node, *getattr(node, "decorator_list", ())))
    if (first, getattr(node, "name", "<lambda>")) != (code.co_firstlineno, code.co_name):
        return False
    # pytest rewrites assertions, under names that start with "@".
    if any(isinstance(c, Hook) or c == "@pytest_ar" for e in codes_in(code) for c in (*e.co_consts, *e.co_names)):
        return True
    return _fingerprint(compiled(node, code)) == _fingerprint(code)


def _fingerprint(code: CodeType) -> list[Any]:
    return [
        (
            each.co_names,
            each.co_varnames,
            [constant for constant in each.co_consts if isinstance(constant, (int, float)) and constant == constant],
            [pair for pair in zip(each.co_code[::2], each.co_code[1::2], strict=True) if pair[0] in _OPERATORS],
        )
        for each in codes_in(code)
    ]


def compiled(node: Definition, like: CodeType) -> CodeType:
    """The code of a definition that has the free variables of `like`."""
    bare = copy.copy(node)
    if isinstance(bare, ast.FunctionDef):
        bare.lineno, bare.decorator_list = like.co_firstlineno, []
    is_global = isinstance(bare, ast.FunctionDef) and bare.name not in like.co_freevars
    module = ast.parse(f"def outer({', '.join(like.co_freevars)}): {f'global {like.co_name}' if is_global else 'pass'}")
    statement = bare if isinstance(bare, ast.FunctionDef) else ast.copy_location(ast.Expr(bare), bare)
    module.body[0].body.append(statement)  # type: ignore[attr-defined]
    annotations = like.co_flags & 0x1000000  # from __future__ import annotations
    code: CodeType = compile(module, like.co_filename, "exec", annotations, dont_inherit=True)
    for _ in range(2):
        code = [constant for constant in code.co_consts if isinstance(constant, CodeType)][-1]
    return code


def names_in(node: ast.AST, context: type[ast.expr_context]) -> list[str]:
    """The names that it assigns (ast.Store) or reads (ast.Load), each once."""
    cache = vars(node).setdefault("_names", {})
    if context not in cache:
        names = {}
        for each in ast.walk(node):
            if isinstance(each, ast.Name) and isinstance(each.ctx, context):
                names[each.id] = True
            elif isinstance(each, ast.AugAssign) and isinstance(each.target, ast.Name):
                names[each.target.id] = True
        cache[context] = list(names)
    return cache[context]  # type: ignore[no-any-return]


def read_before_assigned(statements: Iterable[ast.stmt], assigned: set[str]) -> set[str]:
    """The names whose earlier values the statements may read. It adds those that they always assign to `assigned`."""
    reads: set[str] = set()
    for statement in statements:
        if isinstance(statement, (ast.If, ast.While, ast.For)):
            is_for = isinstance(statement, ast.For)
            reads |= set(names_in(getattr(statement, "iter" if is_for else "test"), ast.Load)) - assigned
            first, second = assigned | set(names_in(statement.target, ast.Store) if is_for else ()), set(assigned)  # type: ignore[union-attr]
            reads |= read_before_assigned(statement.body, first) | read_before_assigned(statement.orelse, second)
            assigned |= first & second if isinstance(statement, ast.If) else set()
        else:
            reads |= set(names_in(statement, ast.Load)) - assigned
            for target in statement.targets if isinstance(statement, ast.Assign) else ():
                assigned.update(names_in(target, ast.Store))
    return reads
