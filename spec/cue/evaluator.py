"""The evaluator: expands vertices on demand, and answers what their values and fields are.

The host may supply values of its own (see `Origin`) and change them. A vertex that read one is *volatile*:
it holds for one epoch, and is expanded again when it is next needed. All others are expanded once. So
evaluating one struct against new values costs only what that struct reads.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from . import checking, limits
from .budget import Budget
from .collecting import collection_paused
from .disjunctions import Search
from .errors import (
    Failure,
    Severity,
    Text,
    cycle,
    fatal,
    incomplete,
    required_but_absent,
)
from .expansion import Expansion
from .fields import apply_rules, prepare
from .kinds import ANY, ATOM_KINDS, LIST, STRUCT, kind_name
from .missing import missing
from .rules import NativeRule
from .scalars import Bound, Constraint
from .source import NOWHERE, Pos
from .syntax import ABSENT, MAYBE, REGULAR, REQUIRED, Atom, Disjunction, Expr, Label, Special
from .traces import VOLATILE, Trace, combined
from .vertex import DIRECT, FOREVER, NO_ATOM, NO_ENV, Conjunct, Data, Env, Vertex, Via

if TYPE_CHECKING:
    from .calls import Validator


_OF_A_CHOICE = ("kinds", "plain", "disjuncts", "chosen", "summary", "stamp")


def _constant_choice(conjuncts: list[Conjunct]) -> tuple[Expr, ...] | None:
    """Conjuncts such as `*1 | int`, which come to the same in every instance of their definition."""
    is_choice = False
    for expr, _, via in conjuncts:
        if via.trace is not None:
            return None
        if type(expr) is Disjunction and expr.is_constant:
            is_choice = True
        elif type(expr) is not Atom and type(expr) is not Constraint:
            return None
    return tuple([conjunct[0] for conjunct in conjuncts]) if is_choice else None


def _finish_if_scalar(vertex: Vertex) -> bool:
    """Most vertices have only types and an atom that agree, and need no expansion."""
    kinds, atom = ANY, NO_ATOM
    for expr, _, via in vertex.conjuncts:
        if via.trace is not None:
            return False
        if type(expr) is Constraint and not expr.checks:
            kinds &= expr.kinds
        elif (type(expr) is Atom or type(expr) is Data) and (atom is NO_ATOM or atom == expr.value):
            kinds &= ATOM_KINDS.get(type(expr.value), 0)
            if not kinds:
                return False
            atom = expr.value if atom is NO_ATOM else atom
        else:
            return False
    if kinds:
        vertex.kinds, vertex.atom, vertex.stamp = kinds, atom, FOREVER
    return bool(kinds)


def _calls(via: Via) -> int:
    return sum(place.in_operand() for _, place in via.references)


class Evaluator:
    shortcuts = True  # tests turn them off, to compare with what is worked out afresh

    def __init__(self, package: Callable[[str], Vertex]) -> None:
        self.package = package  # the root vertex of an imported package
        self.on_struct: Callable[[Vertex], None] | None = None  # the host's chance to set an origin
        self.mentions: Collection[Label] = ()  # fields that only point at other values, and go unchecked
        self.may_share: Callable[[Vertex, Vertex], bool] = lambda vertex, target: True
        self.sound: dict[Vertex, bool] = {}  # whether each vertex that might be shared is free of failures
        self._defaults: dict[tuple[Expr, ...], dict[str, Any]] = {}
        self.orders: dict[tuple[Any, ...], list[Label]] = {}  # of the fields of structs that are built alike
        self.tracing = False  # whether to follow the branches not taken, to learn what they read
        self.epoch = 1
        self.seen: list[Trace] = []  # what the expressions now being evaluated have read
        self.current: Vertex | None = None
        self.via = DIRECT
        self.revision = 0  # counts the times that finished vertices were forgotten
        self.enforcing: list[Pos] = []  # the validators of the structs and lists now being checked
        self.absences: list[tuple[Expansion, Label]] = []  # missed while a comprehension could give them
        self.exporting: set[Vertex] = set()
        self.unsure = 0  # counts the vertices that checking has found to hang on the host's values
        self.budget = Budget()
        self._depth = 0
        self._peeks = 0  # unfinished vertices that something has looked into
        self._provisional: list[Vertex] = []  # finished while there was one
        self.visiting: set[Vertex] = set()

    @contextmanager
    def running(self) -> Iterator[None]:
        """Wraps each use."""
        self._depth = 0
        self.budget.renew()
        try:
            with collection_paused(), limits.deep_calls():
                yield
        finally:
            self.seen.clear()
            self.absences.clear()

    # Making vertices

    def anonymous(self, expr: Expr, env: Env = NO_ENV) -> Vertex:
        via = self.via
        if via.scopes or via.cyclic or via.trace is not None:
            # A definition may use itself in an operand, as a function calls itself, for some levels.
            via = Via((), via.references, entry=via.entry)
        if len(via.references) > limits.RECURSION and _calls(via) > limits.RECURSION:
            raise limits.exceeded(expr.pos, "definitions used one within another", limits.RECURSION)
        vertex = Vertex(self.current, None, [(expr, env, via)])
        vertex.anonymous = True
        return vertex

    def data(self, value: Any, pos: Pos = NOWHERE) -> Vertex:
        return value if type(value) is Vertex else self.anonymous(Data(pos, value))

    # Expanding

    def expanded(self, vertex: Vertex) -> Vertex:
        return vertex if vertex.stamp >= self.epoch else self.expand(vertex)

    def expand(self, vertex: Vertex) -> Vertex:
        """Gives the vertex or, while it is trying its disjuncts, the one that stands in for it."""
        if vertex.work is not None:
            self._peek(vertex.work)
            trial = vertex.work.trial
            return vertex if trial is None else self.expanded(trial)
        conjuncts = vertex.conjuncts
        if vertex.stamp:
            vertex.reset()
        elif not self._peeks and not vertex.volatile and _finish_if_scalar(vertex):
            return vertex
        budget = self.budget
        budget.steps += 1  # not `spend`: a call for each vertex would show
        key = _constant_choice(conjuncts) if len(conjuncts) < 4 and not vertex.volatile else None
        if key in self._defaults:
            vertex.__dict__.update(self._defaults[key])
            return vertex
        self._depth += 1
        if (
            budget.steps > budget.allowance
            or self._depth > limits.REFERENCE_DEPTH
            or vertex.depth > limits.NESTING
        ):
            self._stop(vertex)
        work = vertex.work = Expansion(self, vertex)
        outer, self.current = self.current, vertex
        start = len(self.seen)
        try:
            finished = work.run()
            if finished and (not work.scalar_choices or (vertex.failure and vertex.failure.is_fatal)):
                work.settle()
            else:
                Search(work).run(finished)
        except BaseException:
            vertex.reset()
            raise
        finally:
            self._depth -= 1
            self.current = outer
        if len(self.seen) > start:
            work.traces += self.seen[start:]
            del self.seen[start:]
        self.finish(work)
        if (
            key is not None
            and vertex.chosen is not None
            and vertex.chosen.atom is not NO_ATOM
            and not vertex.trace
        ):
            self._defaults[key] = {name: getattr(vertex, name) for name in _OF_A_CHOICE}
        return vertex

    def _stop(self, vertex: Vertex) -> None:
        pos = vertex.conjuncts[0][0].pos if vertex.conjuncts else vertex.pos
        self.budget.spend(0, pos)
        if vertex.depth > limits.NESTING:
            raise limits.exceeded(pos, "levels of nesting", limits.NESTING)
        raise limits.exceeded(pos, "values that each wait for the next", limits.REFERENCE_DEPTH)

    def finish(self, work: Expansion) -> None:
        vertex = work.vertex
        vertex.work = None
        if work.shapes:
            vertex.shape = combined(work.shapes)
            if not vertex.composite:
                work.traces.append(vertex.shape)
            elif vertex.shape.volatile:
                work.traces.append(VOLATILE)
        if vertex.possible and vertex.failure is not None:
            work.traces.append(Trace(volatile=True, subject=vertex))
        if vertex.volatile:
            work.traces.append(VOLATILE)  # it was once, and other values could make it so again
        if work.traces:
            vertex.trace = trace = combined(work.traces)
            vertex.volatile = trace.volatile
        vertex.stamp = self.epoch if vertex.volatile else FOREVER
        if work.peeked_at is not None:
            # What failed for want of this vertex may now succeed.
            for other in self._provisional[work.peeked_at :]:
                failed = other.failure is not None and other.failure.severity <= Severity.INCOMPLETE
                if failed and other.work is None and not other.disjuncts:
                    other.reset()
            self._peeks -= 1
            if not self._peeks:
                self._provisional.clear()
        if self._peeks and not work.picks:
            self._provisional.append(vertex)
        if vertex.members and self.on_struct is not None:
            self.on_struct(vertex)

    def _peek(self, work: Expansion) -> None:
        if work.peeked_at is None:
            work.peeked_at = len(self._provisional)
            self._peeks += 1

    def may_remember(self) -> bool:
        """Not while an unfinished vertex has been looked into, since what was seen there may change."""
        return self.shortcuts and not self._peeks

    def forget_since(self, mark: int | None, keep: Vertex | None = None) -> None:
        """A vertex that was looked into has changed, so all that was worked out since is in doubt."""
        self.revision += 1
        for vertex in self._provisional[mark:] if mark is not None else ():
            if vertex.work is None and vertex.stamp and not (keep and vertex.is_within(keep)):
                vertex.reset()

    # What was read

    def since(self, start: int) -> Trace | None:
        return combined(self.seen[start:]) if len(self.seen) > start else None

    def collect(self, start: int) -> Trace | None:
        """Takes away all that was read since `seen` had this length."""
        if len(self.seen) <= start:
            return None
        trace = combined(self.seen[start:])
        del self.seen[start:]
        return trace

    def explore(self, vertex: Vertex) -> None:
        """Reads everything in the vertex, whatever fails."""
        vertex = self.read(vertex)
        if vertex.work is not None or (vertex.failure is not None and vertex.failure.structural):
            return
        if vertex.shape is not None:
            self.seen.append(vertex.shape)
        if vertex.origin is not None:
            self.seen.append(vertex.origin.trace)
            return
        for alternative in vertex.alternatives():
            self.explore(alternative)
        if vertex not in self.visiting:
            self.visiting.add(vertex)
            for label, arc in list(vertex.arcs.items()):
                if arc.presence <= MAYBE and not (type(label) is Special and label.is_definition):
                    self.explore(arc)
            self.visiting.discard(vertex)

    def speculate(self, expr: Expr, env: Env, via: Via) -> tuple[Vertex, Trace | None]:
        """Evaluates on the side what may never be added, to learn what it would read and hold."""
        scratch = Vertex(self.current, None, [(expr, env, Via((), via.references, via.cyclic))])
        scratch.anonymous = True
        start = len(self.seen)
        self.explore(scratch)
        return scratch, self.collect(start)

    # Values

    def read(self, vertex: Vertex) -> Vertex:
        """Expands the vertex, and counts what it read as read."""
        if vertex.stamp < self.epoch:
            vertex = self.expand(vertex)
        if vertex.trace is not None:
            self.seen.append(vertex.trace)
        return vertex

    def default(self, vertex: Vertex) -> Vertex:
        vertex = self.read(vertex)
        return vertex if vertex.chosen is None else self.read(vertex.chosen)

    def concrete(self, vertex: Vertex, pos: Pos, wanted: int = ANY) -> Any:
        """The atom, or the vertex of the struct or list. Raises where there is neither."""
        if vertex.stamp < self.epoch:
            vertex = self.expand(vertex)
            if vertex.work is not None:
                return self._unfinished(vertex, vertex.work, pos)
        if vertex.trace is not None:
            self.seen.append(vertex.trace)
        if vertex.chosen is not None:
            vertex = vertex.chosen
            if vertex.trace is not None:
                self.seen.append(vertex.trace)
        if vertex.failure is not None:
            if vertex.failure.severity is Severity.CYCLE and vertex.atom is not NO_ATOM:
                return vertex.atom
            raise vertex.failure.with_traceback(None)
        if vertex.atom is not NO_ATOM:
            return vertex.atom
        if vertex.composite:
            if vertex.undecided is not None:
                self.explore(vertex)
                raise vertex.undecided.but(candidates=(vertex,))
            return vertex
        raise self.not_concrete(vertex, pos, wanted)

    def _unfinished(self, vertex: Vertex, work: Expansion, pos: Pos) -> Any:
        work.drain()
        if vertex.atom is not NO_ATOM:
            self.seen += work.traces
            return vertex.atom
        if vertex.composite and not work.choices and (vertex.kinds == STRUCT or work.length is not None):
            return vertex
        raise cycle(pos, vertex)

    def not_concrete(self, vertex: Vertex, pos: Pos, wanted: int = ANY) -> Failure:
        if not vertex.kinds & wanted:
            names = Text(kind_name(vertex.kinds)), Text(kind_name(wanted))
            return fatal(pos, "cannot use {} (type {}) as {}", vertex, *names)
        failure = incomplete(pos, "incomplete value {}", vertex)
        failure.culprit = vertex
        return failure

    def passes(self, checks: "Sequence[Bound | Validator]", atom: Any) -> bool:
        for check in checks:
            if isinstance(check, Bound):
                if not check.admits(atom):
                    return False
            elif not check.admits(self, atom):
                return False
        return True

    # Fields

    def container(self, vertex: Vertex, pos: Pos) -> Vertex:
        """The vertex in which to look for a field."""
        if vertex.stamp < self.epoch:
            vertex = self.expand(vertex)
        outer, vertex = vertex, vertex.chosen or vertex
        if vertex.origin is not None and vertex.origin.owns(vertex):
            return vertex  # the host answers for its fields
        if vertex.trace is not None:
            self.seen.append(vertex.trace)
        if outer is not vertex and outer.trace is not None:
            self.seen.append(outer.trace)
        failure = vertex.failure
        if failure is not None and (failure.severity >= Severity.UNKNOWN or not vertex.arcs):
            raise failure.with_traceback(None)
        if vertex.disjuncts:
            raise self.not_concrete(vertex, pos)
        return vertex

    def arc(self, vertex: Vertex, label: Label) -> Vertex | None:
        """The field as it was written, however surely it exists."""
        work = vertex.work
        if work is not None:
            self._peek(work)
            prepare(work, label)
        arc = vertex.arcs.get(label)
        if arc is not None or not vertex.rules:
            return arc
        if not any(type(rule) is NativeRule and rule.admits(self, label) for rule in vertex.rules):
            return None
        arc = vertex.arcs[label] = Vertex(vertex, label, [])
        arc.presence = ABSENT
        if work is not None:
            apply_rules(work, arc)
        else:
            arc.conjuncts += [each for rule in vertex.rules if (each := rule.conjunct_for(self, arc))]
        return arc

    def select(self, vertex: Vertex, label: Label, pos: Pos, lexical: bool = False) -> Vertex:
        origin = vertex.origin
        if origin is not None:
            if type(label) is str and (found := origin.read(vertex, label, lexical)) is not None:
                return found
            if not lexical:
                self.seen.append(origin.trace)
                if vertex.volatile:
                    self.seen.append(VOLATILE)
        arc = vertex.arcs.get(label)
        if arc is None or vertex.work is not None:
            arc = self.arc(vertex, label)
        if arc is None or arc.presence != REGULAR:
            raise missing(self, vertex, label, arc, pos)
        return arc

    def fields(self, vertex: Vertex, pos: Pos) -> list[tuple[Any, Vertex]]:
        """The regular fields of a concrete struct, or the elements of a list."""
        if vertex.work is not None:
            prepare(vertex.work, None)
        if vertex.shape is not None:
            self.seen.append(vertex.shape)
        if vertex.kinds == LIST:
            return [(label, arc) for label, arc in vertex.arcs.items() if type(label) is int]
        if vertex.origin is not None:
            return [(label, self.select(vertex, label, pos)) for label in vertex.origin.labels(vertex)]
        self.materialise(vertex)
        fields = []
        for label, arc in vertex.arcs.items():
            if type(label) is str:
                if arc.presence == REGULAR:
                    fields.append((label, arc))
                elif arc.presence == REQUIRED:
                    raise required_but_absent(arc)
        return fields

    def materialise(self, vertex: Vertex) -> None:
        """Gives each field of the struct's native members a vertex."""
        for rule in vertex.rules:
            if type(rule) is NativeRule:
                for label in rule.native.labels():
                    self.arc(vertex, label)

    # Checking

    def validate(self, vertex: Vertex, doubts: list[Vertex] | None = None, strict: int = 0) -> Failure | None:
        """The first fatal failure at or below the vertex. What led to it counts as read.

        `doubts` gains each value whose verdict hangs on an unknown. Within `strict` levels,
        an expression that lacks an operand fails too: so it is for a disjunct and its own fields.
        """
        return checking.validate(self, vertex, doubts, strict)

    def run_validators(self, vertex: Vertex) -> Failure | None:
        """Those of a struct or list wait until its fields are known."""
        return checking.run_validators(self, vertex)
