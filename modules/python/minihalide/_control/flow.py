"""Branches, jumps and loops over the variables of a function that is being interpreted."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from .joins import Conflict, Edge, Joined, Joins, LocalList, is_same, map_joined, parts_of
from .tape import (
    EMPTY,
    KINDS,
    LIMITS,
    UNBOUNDED,
    Block,
    Bounds,
    Number,
    Relation,
    Untranslatable,
    fits,
    hull,
    is_number,
    overlap,
    type_for,
)

#: The slot through which an arm or a function hands on its value.
VALUE = "value"


@dataclass(eq=False)
class Label:
    """A place further on, which `break`, `continue` or `return` jumps to."""

    #: How many compiled loops are around it.
    depth: int
    #: The variable that says whether the jump was made. The end of a compiled loop needs none.
    flag: int = -1
    edges: list[Edge] = field(default_factory=list)


@dataclass
class Loop:
    """A loop to compile. `body` gets the counter's term and the label of the loop's end."""

    body: Callable[[int, Label], None]
    #: The slots that it is expected to change.
    assigned: Iterable[Any]
    #: A `while` loop's condition, or else the terms that a counter runs between.
    test: Callable[[], Any] | None = None
    span: tuple[int, int] = (-1, -1)
    trips: Bounds = (0, math.inf)
    is_parallel: bool = False


class Flow(Joins):
    """The variables at the statement being interpreted, and the statements that lead there."""

    def __init__(self) -> None:
        super().__init__()
        self.slots: dict[Any, Any] = {}
        self.is_reachable = True
        #: The user's file and line.
        self.place = ""
        #: The exception and the message of each check. They count from 1.
        self.faults: list[tuple[str, str]] = []
        self._depth = 0
        self._jumps: list[Label] = []
        self._is_exploring = False

    def truth(self, value: Any) -> Number | bool:
        """`bool(value)` of a scalar."""
        if not isinstance(value, Number):
            return bool(value)
        if value.type == "bool_":
            return value
        low, high = self.lift(value).bounds
        facts = () if value.is_float or low != 0 else ((value.term, (1, high)),)
        return Number(self.cast(value.term, "bool_"), "bool_", ("bool",), (0, 1), facts=(facts, ()))

    def check(self, fails: int, exception: str, message: str) -> None:
        """Makes the call raise if the term `fails` is true here. Pixels never raise."""
        if not self.follows_numpy:
            return
        self.faults.append((exception, f"{self.place}: {message}"))
        self.block.append(("check", fails, len(self.faults)))

    def split(self, number: Number, use: Callable[[Number], Any], first: int = 0) -> Any:
        """`use` of a number as each of the kinds that it may have."""
        kind = number.kinds[first]
        bounds = overlap(number.bounds, LIMITS[kind]) if kind in LIMITS else EMPTY
        type = type_for(kind, bounds)
        view = Number(self.cast(number.term, type, "exact"), type, (kind,), bounds, relations=number.relations)
        view.reals = number.reals
        if first == len(number.kinds) - 1:
            return use(view)
        matches = self.term("eq", "bool_", number.tag, self.constant(KINDS.index(kind), "int32"))
        return self.branch(self.number(matches, "bool"), lambda: use(view), lambda: self.split(number, use, first + 1))

    def branch(self, condition: Number | bool, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        """Interprets an `if`, and gives the value of the arm that is taken."""
        if not isinstance(condition, Number):
            return if_true() if condition else if_false()
        block, before, known, jumps = self.block, self.slots, self.known, len(self._jumps)
        arms: list[Block] = [[], []]
        edges = []
        for arm, run, facts in zip(arms, (if_true, if_false), condition.facts, strict=True):
            self.block, self.slots, self.is_reachable = arm, dict(before), True
            self.known = known
            self._assume(facts)
            value = run()
            self.slots[VALUE] = value
            if self.is_reachable:
                edges.append(self._edge())
        self.block, self.known = block, known
        if all(s[0] in ("load", "check") or s == ("group", []) for arm in arms for s in arm) and len(edges) == 2:
            # Reading is harmless, so neither arm needs to be skipped.
            for arm, taken in zip(arms, (condition.term, self.term("invert", "bool_", condition.term)), strict=True):
                block += [
                    ("check", self.term("and", "bool_", taken, s[1]), s[2]) if s[0] == "check" else s for s in arm
                ]
            self._select(condition, before, edges)
        else:
            declarations: Block = []
            block += [("group", declarations), ("if", condition.term, *arms)]
            self._meet(before, edges, declarations, jumps)
        return self.slots.pop(VALUE, None)

    def _assume(self, facts: Iterable[tuple[int, Bounds]]) -> None:
        for term, bounds in facts:
            self.known = {**self.known, term: overlap(bounds, self.known.get(term, UNBOUNDED))}

    def _edge(self) -> Edge:
        edge = Edge(dict(self.slots), self.known)
        self.block.append(("group", edge.block))
        return edge

    def _select(self, condition: Number, before: dict[Any, Any], edges: list[Edge]) -> None:
        self.slots = dict(before)
        for slot, template in self.changes(before, edges).items():
            holders = [edge for edge in edges if slot in edge.slots]
            if len(holders) == 1:
                self.slots[slot] = holders[0].slots[slot]
                continue
            a, b = ({j: self.lift(v, e.known) for j, v in parts_of(template, e.slots[slot], e)} for e in edges)
            picks = {joined: self.picked(joined, condition.term, a[joined], b[joined]) for joined in a}
            self.slots[slot] = map_joined(template, picks.get)

    def _meet(self, before: dict[Any, Any], edges: list[Edge], declarations: Block, jumps: int) -> None:
        self.slots, self.is_reachable = dict(before), bool(edges)
        templates = {slot: self.declared(each, declarations) for slot, each in self.changes(before, edges).items()}
        for edge in edges:
            self.assign(templates, edge)
        self._resume(jumps)
        if len(edges) == 1:
            self.known = edges[0].known
        self.slots.update({slot: map_joined(template, self.current) for slot, template in templates.items()})

    def _resume(self, jumps: int, after_loop: bool = False) -> None:
        """Keeps what follows from running after any of the jumps from the `jumps`th on."""
        for label in dict.fromkeys(self._jumps[jumps:]):
            if label.flag < 0 or label.depth > self._depth:
                continue
            if label.depth == self._depth:
                rest: Block = []
                self.block.append(("if", self.read(label.flag), [], rest))
                self.block = rest
            elif after_loop:
                self.block.append(("if", self.read(label.flag), [("break",)], []))

    def jump(self, label: Label) -> None:
        """Goes to a label."""
        label.edges.append(self._edge())
        self._jumps.append(label)
        if label.flag >= 0:
            self.block.append(("assign", label.flag, self.constant(1, "bool_")))
        if label.depth < self._depth:
            self.block.append(("break",))
        self.is_reachable = False

    def labelled(self, run: Callable[[Label], None]) -> None:
        """Interprets statements that may jump to their end."""
        block, before, known, jumps = self.block, dict(self.slots), self.known, len(self._jumps)
        declarations: Block = []
        position = len(block)
        label = Label(self._depth, self.fresh("bool_"))
        run(label)
        if not label.edges:
            return
        self._jumps[jumps:] = [other for other in self._jumps[jumps:] if other is not label]
        if (
            len(label.edges) == 1
            and not self.is_reachable
            and self.block is block
            and block[-1][:2]
            == (
                "assign",
                label.flag,
            )
        ):
            del block[-2:]
            self.slots, self.is_reachable = label.edges[0].slots, True
            return
        edges = label.edges + ([self._edge()] if self.is_reachable else [])
        declarations.append(("declare", label.flag))
        block.insert(position, ("group", declarations))
        self.block, self.known = block, known
        self._meet(before, edges, declarations, jumps)

    def loop(self, loop: Loop) -> None:
        """Compiles a loop. Its body is interpreted until the kinds of its variables are settled, then once more."""
        entry = Edge(self.slots, self.known)
        block, was_exploring = self.block, self._is_exploring
        marks = len(self.terms), len(block), len(self._jumps), len(self.faults)
        templates = {slot: self._varying(entry.slots[slot]) for slot in loop.assigned if slot in entry.slots}
        self._is_exploring = True
        while True:
            templates = {slot: map_joined(template, _unbounded) for slot, template in templates.items()}
            declared, heads, edges = self._iterate(loop, entry, templates)
            wider = self._widened(entry, templates, heads, edges)
            if wider is None:
                break
            self._undo(block, *marks)
            templates = wider
        self._is_exploring = was_exploring
        for slot, template in templates.items():
            starts = dict(parts_of(template, entry.slots[slot], entry))
            ends = [[self.lift(v, e.known) for _, v in parts_of(template, e.slots[slot], e)] for e in edges]
            for i, (joined, head) in enumerate(parts_of(template, heads[slot], entry)):
                start = self.lift(starts[joined], entry.known)
                _narrow(joined, head.term, start, [end[i] for end in ends], loop.trips[1], not was_exploring)
        if was_exploring:
            declared = {slot: map_joined(declared[slot], _with_bounds, each) for slot, each in templates.items()}
        else:
            self._undo(block, *marks)
            declared, heads, edges = self._iterate(loop, entry, templates)
        self._leave(loop, entry, declared, edges, marks[1], marks[2])

    def _varying(self, value: Any) -> Any:
        if type(value) is tuple:
            return tuple(map(self._varying, value))
        return self.joined([self.lift(value)]) if is_number(value) else value

    def _undo(self, block: Block, terms: int, statements: int, jumps: int, faults: int) -> None:
        self.forget(terms)
        del block[statements:], self.faults[faults:]
        while len(self._jumps) > jumps:
            self._jumps.pop().edges.pop()
        self.block = block

    def _iterate(
        self, loop: Loop, entry: Edge, templates: dict[Any, Any]
    ) -> tuple[dict[Any, Any], dict[Any, Any], list[Edge]]:
        """Records the loop. It gives its variables, their values at its top, and the paths that end an iteration."""
        block = self.block
        declared = {slot: self.declared(template, block) for slot, template in templates.items()}
        self.assign(declared, Edge(entry.slots, entry.known, block))
        top: Block = []
        body: Block = []
        self.block, self.known, self.is_reachable = top, entry.known, True
        heads = {slot: map_joined(template, self._carried) for slot, template in declared.items()}
        self.slots = {**entry.slots, **heads}
        end, counter = Label(self._depth), self.fresh("int32")
        self._depth += 1
        if loop.test:
            unchanged = dict(self.slots)
            condition = self.lift(loop.test())
            if self.block is not top or any(self.slots[slot] is not value for slot, value in unchanged.items()):
                raise Untranslatable("the condition of this loop changes a variable. Move that into its body")
            self._assume(condition.facts[0])
            block.append(("while", condition.term, top, body))
        else:
            block.append(("for", counter, *loop.span, False, top, body))
        self.block, jumps = body, len(self._jumps)
        loop.body(counter, end)
        if (
            loop.is_parallel
            and self.follows_numpy
            and all(label.flag < 0 and label is not end for label in self._jumps[jumps:])
        ):
            block[-1] = ("for", counter, *loop.span, True, top, body)
        edges = end.edges + ([self._edge()] if self.is_reachable else [])
        self._depth -= 1
        self.block = block
        return declared, heads, edges

    def _carried(self, joined: Joined) -> Number:
        number = self.current(joined)
        number.relations = {number.term: (0, 0, *EMPTY)} if joined.type in LIMITS else {}
        return number

    def _widened(
        self, entry: Edge, templates: dict[Any, Any], heads: dict[Any, Any], edges: list[Edge]
    ) -> dict[Any, Any] | None:
        """Templates that also hold what an iteration leaves, or None if these do."""
        wider, has_changed = dict(templates), False
        for slot, start in entry.slots.items():
            if all(edge.slots[slot] is heads.get(slot, start) for edge in edges):
                continue
            old = templates.get(slot, start)
            new = self.template([old, *(edge.slots[slot] for edge in edges)], [entry, *edges], start)
            new = map_joined(new, _unbounded)
            if not is_same(new, old):
                wider[slot], has_changed = new, True
        return wider if has_changed else None

    def _leave(
        self, loop: Loop, entry: Edge, declared: dict[Any, Any], edges: list[Edge], position: int, jumps: int
    ) -> None:
        declarations: Block = []
        self.block.insert(position, ("group", declarations))
        made_inside = [Edge({s: v for s, v in e.slots.items() if s not in entry.slots}, e.known) for e in edges]
        for slot, template in self.changes({}, made_inside).items():
            declared[slot] = self.declared(template, declarations)
        for edge in edges:
            self.assign(declared, edge)
        is_endless = loop.test is not None and self.constant_of(self.block[-1][1]) == 1
        self.is_reachable = not is_endless or any(label.flag < 0 for label in self._jumps[jumps:])
        self.known = entry.known
        self._jumps[jumps:] = [label for label in self._jumps[jumps:] if label.flag >= 0]
        self._resume(jumps, after_loop=True)
        self.slots = {**entry.slots, **{slot: map_joined(each, self.current) for slot, each in declared.items()}}
        for slot, value in self.slots.items() if loop.trips[0] >= 1 and edges else ():
            # The loop has run, so the kind that a variable began with may be gone.
            if slot in entry.slots and isinstance(value, Number) and len(value.kinds) > 1:
                kinds = {kind for edge in edges for kind in self.lift(edge.slots[slot]).kinds}
                if len(kinds) == 1 and kinds <= set(value.kinds):
                    self.slots[slot] = self.split(replace(value, kinds=tuple(kinds)), lambda view: view)

    def contents(self, made: LocalList) -> tuple[Any, ...]:
        """What a list holds now."""
        elements = self.slots[made]
        if isinstance(elements, Conflict):
            raise Untranslatable(f"this list has {elements.description}. Give it one length")
        return elements  # type: ignore[no-any-return]


def _unbounded(joined: Joined) -> Joined:
    integers = [LIMITS[kind] for kind in joined.kinds if kind in LIMITS]
    type = "int64" if joined.type == "int32" and joined.kinds != ("int32",) else joined.type
    return Joined(-1, type, joined.kinds, hull(EMPTY, *integers))


def _with_bounds(declared: Joined, narrowed: Joined) -> Joined:
    return replace(declared, bounds=narrowed.bounds, relations=narrowed.relations)


def _narrow(joined: Joined, head: int, start: Number, ends: list[Number], trips: float, retypes: bool) -> None:
    """Bounds a loop's variable by what an iteration leaves in it, and by how far so many iterations can move it."""
    each = [end.relations.get(head, (*EMPTY, *end.bounds)) for end in ends]
    step, reset = hull((0, 0), *(r[:2] for r in each)), hull(EMPTY, *(r[2:] for r in each))
    down, up = (max(trips, 0) * move if move and trips > 0 else 0 for move in step)

    def moved(bounds: Bounds) -> Bounds:
        return bounds if bounds == EMPTY else (bounds[0] + down, bounds[1] + up)

    reached = hull(start.bounds, *(end.bounds for end in ends))
    joined.bounds = overlap(joined.bounds, overlap(reached, moved(hull(start.bounds, reset))))
    relations: dict[int, Relation] = {}
    for base, relation in start.relations.items():
        relations[base] = (*moved(relation[:2]), *moved(hull(relation[2:], reset)))
    joined.relations = relations
    if retypes and joined.type == "int64" and joined.kinds != ("int64",) and fits(joined.bounds, "int32"):
        joined.type = "int32"
