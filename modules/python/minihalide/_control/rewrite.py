"""Rewriting a function, so that each of its loops first offers itself to the compiler."""

from __future__ import annotations

import ast
import copy
import sys
from types import CodeType, FunctionType
from typing import Any
from weakref import WeakKeyDictionary

from .._trace import current_trace
from .source import Hook, codes_in, compiled, definition_of, names_in, read_before_assigned

_MARK = "\0minihalide loop "
_rewritten: WeakKeyDictionary[CodeType, CodeType | None] = WeakKeyDictionary()


class _Offer(Hook):
    """One loop, with the names that may be read after it."""

    def __init__(self, loop: ast.For | ast.While, live: set[str]) -> None:
        self.loop = loop
        self.live = live

    def run(self) -> dict[str, Any] | None:
        from .loops import run_loop

        trace = current_trace()
        return run_loop(trace, self.loop, self.live, sys._getframe(1)) if trace else None


def with_offered_loops(function: FunctionType) -> CodeType:
    """The code that a function's clone runs. It is the function's own if there is no loop, or no source."""
    code = function.__code__
    if code not in _rewritten:
        definition = definition_of(code, function.__globals__)
        offers: list[_Offer] = []
        new = _function(definition, offers) if isinstance(definition, ast.FunctionDef) else None
        is_done = any(isinstance(constant, Hook) for each in codes_in(code) for constant in each.co_consts)
        _rewritten[code] = _with_offers(compiled(new, code), offers) if new and offers and not is_done else None
    return _rewritten[code] or code


def _function(definition: ast.FunctionDef, offers: list[_Offer]) -> ast.FunctionDef:
    # What another scope can see may be read at any time.
    shared: set[str] = set()
    for node in ast.walk(definition):
        if isinstance(node, (ast.Global, ast.Nonlocal)):
            shared.update(node.names)
        elif isinstance(node, ast.Lambda) or (isinstance(node, ast.FunctionDef) and node is not definition):
            own = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            body = node.body if isinstance(node.body, list) else [ast.Expr(node.body)]
            shared |= read_before_assigned(body, own)
    new = copy.copy(definition)
    new.body = _block(definition.body, shared, offers)
    return new


def _block(statements: list[ast.stmt], live: set[str], offers: list[_Offer]) -> list[ast.stmt]:
    result: list[ast.stmt] = []
    for i, statement in enumerate(statements):
        if isinstance(statement, ast.FunctionDef):
            result.append(_function(statement, offers))
        elif not hasattr(statement, "body") or isinstance(statement, (ast.ClassDef, ast.AsyncFunctionDef)):
            result.append(statement)
        else:
            after = live | read_before_assigned(statements[i + 1 :], set())
            is_loop = isinstance(statement, (ast.For, ast.While))
            inside = after if isinstance(statement, ast.If) else after | set(names_in(statement, ast.Load))
            new = copy.copy(statement)
            for field in ("body", "orelse", "finalbody"):
                if hasattr(new, field):
                    setattr(new, field, _block(getattr(new, field), inside, offers))
            result.append(_offered(statement, new, after, offers) if is_loop else new)
    return result


def _offered(loop: Any, plain: ast.stmt, live: set[str], offers: list[_Offer]) -> ast.stmt:
    """`plain` runs only if the loop is not compiled. Otherwise its results are assigned."""
    if any(isinstance(each, (ast.Break, ast.Continue)) for part in loop.orelse for each in ast.walk(part)):
        return plain
    lines = [f"if (_mh_results := {_MARK + str(len(offers))!r}.run()) is not None:"]
    lines += ["    if 'return' in _mh_results: return _mh_results['return']"]
    lines += [f"    if {n!r} in _mh_results: {n} = _mh_results[{n!r}]" for n in names_in(loop, ast.Store) if n in live]
    offers.append(_Offer(loop, live))
    branch: Any = ast.parse("\n".join([*lines, "    del _mh_results"])).body[0]
    for node in ast.walk(branch):
        ast.copy_location(node, loop)
    branch.orelse = [plain]
    return branch  # type: ignore[no-any-return]


def _with_offers(code: CodeType, offers: list[_Offer]) -> CodeType:
    def replaced(constant: Any) -> Any:
        if isinstance(constant, str) and constant.startswith(_MARK):
            return offers[int(constant.removeprefix(_MARK))]
        return _with_offers(constant, offers) if isinstance(constant, CodeType) else constant

    return code.replace(co_consts=tuple(map(replaced, code.co_consts)))
