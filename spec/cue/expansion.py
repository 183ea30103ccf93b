"""Expanding a vertex: unifying its conjuncts one level deep.

Literals go in at once. References and computed values wait in `ready`; then come disjunctions, references
that may be structural cycles, and last the comprehensions and computed labels in `later`, which may read
the struct's own fields. Each field is left holding its conjuncts, to be expanded when something needs it.
"""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from ...domain.values.value import UNKNOWN
from . import limits, lists, references, structs, yields
from .as_data import add_as_data
from .closedness import Scope
from .errors import Failure, Severity, Text, fatal, unknown, worst
from .expressions import evaluate
from .kinds import ANY, ATOM_KINDS, COMPOSITE, STRUCT, kind_name
from .results import result_of
from .scalars import Bound, Constraint, same_choice, simplified
from .source import NOWHERE, Pos
from .syntax import (
    Aliased,
    Atom,
    Comprehension,
    Conjunction,
    Disjunction,
    Expr,
    Label,
    ListLit,
    StructLit,
    is_path,
)
from .traces import Trace
from .vertex import (
    NO_ATOM,
    AsData,
    Closed,
    Data,
    Env,
    Failed,
    Native,
    Perhaps,
    Shadowed,
    Traced,
    Turn,
    UnsetTag,
    Vertex,
    Via,
)

if TYPE_CHECKING:
    from .disjunctions import Pick
    from .evaluator import Evaluator

Step = Callable[["Expansion", Any, Env, Via], None]
Task = tuple[Step, Any, Env, Via, Turn]
Choice = tuple[Disjunction, Env, Via, "Pick | None"]  # and the pick under which it was met


class Expansion:
    # Most vertices are one scalar, so all of this is made only when needed.
    later: Any = None
    last: Any = None
    stuck: Sequence[tuple[Task, Failure]] = ()  # tasks that met a cycle, to be tried again
    cyclic: Sequence[tuple[Vertex, Pos, Via, "Pick | None"]] = ()
    choices: Sequence[Choice] = ()  # disjunctions that need a trial for each option
    scalar_choices: Sequence[Choice] = ()
    picks: "Sequence[Pick]" = ()
    picked = 0
    taken: Mapping[tuple[Disjunction, Env], Expr] = {}  # one pick for each, however often it is met
    pick: "Pick | None" = None
    trial: Vertex | None = None  # the disjunct that is being tried in this vertex's place

    narrowed_by: tuple[Any, Pos] = (None, NOWHERE)  # the last value that narrowed its kinds
    atom_pos = NOWHERE
    unknown_kinds: int | None = None  # set once an unknown is unified in
    uncertain = False  # something may be added once an unknown is known
    anything = False  # and that may reach into any field
    prefers_struct = False
    supported = False  # something was written for it that is not part of a structural cycle
    recursing = False
    unchecked = False  # it copies a value for that value's own validator
    copied: "set[Any] | None" = None
    entries: dict[int, Pos | None] | None = None  # where each target was first named, by its conjuncts' id
    envs: dict[tuple[StructLit, Env | None], Env] | None = None  # of its literals, once one comes again
    adds_more = False  # than names, so it is no other name for anything
    inward: Sequence[tuple[Expr, Env, Via, set[Expr]]] = ()  # references to its own parts, and what they gave
    changed = False  # a field gained a conjunct after it was read
    running: Sequence[Comprehension] = ()
    outcomes: Sequence[tuple[Comprehension, Env, int]] = ()  # how often each comprehension yielded
    suspect = 0  # how many of those came before such a change
    denied: Sequence[tuple[Label, Pos, Vertex | None]] = ()  # fields that a test found absent too soon
    iterated = False
    shadows = False  # it may gain a scalar field of any name
    shadow: Trace | None = None  # a field of unknown name may be this one
    shapes: Sequence[Trace] = ()
    enclosing: dict[Scope, bool] = {}
    unfinished: Sequence[tuple[Scope, ...]] = ()
    applied: dict[Label, int] | None = None  # how many rules each field that was read early has had
    skipped: Sequence[tuple[Comprehension, Trace]] = ()
    elements = 0
    length: int | None = None  # of a closed list
    peeked_at: int | None = None
    turn: Turn = (0,)  # of the task in hand
    tasks = 0

    def __init__(self, ev: "Evaluator", vertex: Vertex) -> None:
        self.ev = ev
        self.vertex = vertex
        self.ready: list[Task] = []
        self.traces: list[Trace] = []

    def run(self) -> bool:
        """Whether it finished. If not, it stopped at a disjunction for which it has no pick."""
        vertex = self.vertex
        for expr, env, via in tuple(vertex.conjuncts):
            if via.trace is not None:
                self.traces.append(via.trace)
            _ADDERS.get(type(expr), _add_other)(self, expr, env, via)
        retried = -1
        while True:
            if self.ready:
                self.drain()
            if vertex.failure is not None and vertex.failure.is_fatal:
                return True
            if self.choices:
                if self.picked == len(self.picks):
                    return False
                self.take_pick()
            elif self.changed and self.inward:
                self.changed = False
                references.follow(self)
            elif self.cyclic:
                references.copy_cyclic(self)
            elif self.later or self.last:
                self.perform((self.later or self.last).popleft())
            elif self.stuck and retried != len(self.stuck):
                retried = len(self.stuck)
                tasks, self.stuck = self.stuck, ()
                for task, _ in tasks:
                    self.perform(task)
            else:
                break
        for task, failure in self.stuck:
            structs.abandon(self, task, failure)
        if self.suspect:
            yields.recheck(self)
        if self.denied:
            yields.check_denied(self)
        if vertex.members:
            structs.finish(self)
        if vertex.tail and self.unknown_kinds is not None and self.ev.tracing:
            lists.finish(self)
        return True

    def add(self, expr: Expr, env: Env, via: Via) -> None:
        _ADDERS.get(type(expr), _add_other)(self, expr, env, via)

    def drain(self) -> None:
        ready = self.ready
        while ready:
            self.perform(ready.pop(0))

    def queue(self, step: Step, subject: Any, env: Env, via: Via) -> None:
        self.tasks += 1
        self.ready.append((step, subject, env, via, (*self.turn, self.tasks)))

    def defer(self, step: Step, subject: Any, env: Env, via: Via) -> None:
        """What may give any field goes first: the rest is run early by whatever reads the fields it names."""
        if self.later is None:
            self.later, self.last = deque(), deque()
        self.tasks += 1
        is_named = type(subject) is Comprehension and not subject.dynamic
        (self.last if is_named else self.later).append((step, subject, env, via, (*self.turn, self.tasks)))

    def perform(self, task: Task) -> None:
        ev = self.ev
        seen = ev.seen
        start = len(seen)
        outer = ev.current, ev.via, self.turn
        ev.current, ev.via, self.turn = self.vertex, task[3], task[4]
        try:
            task[0](self, task[1], task[2], task[3])
        except Failure as failure:
            failure.__traceback__ = None
            if failure.severity is Severity.CYCLE or (
                failure.severity is Severity.INCOMPLETE and self.peeked_at is not None
            ):
                self.stuck = [*self.stuck, (task, failure)]
            else:
                structs.abandon(self, task, failure)
        ev.current, ev.via, self.turn = outer
        if len(seen) > start:
            self.traces += seen[start:]
            del seen[start:]

    def take_pick(self) -> None:
        pick = self.pick = self.picks[self.picked]
        self.picked += 1
        self.turn = (self.picked,)
        choices, pos = self.choices, pick.disjunction.pos
        disjunction, env, _, _ = next((each for each in choices if each[0].pos is pos), choices[0])
        option = disjunction.options[min(pick.option, len(disjunction.options) - 1)]
        self.taken = {**self.taken, (disjunction, env): option}
        self.choices = [each for each in choices if each[0] is not disjunction or each[1] is not env]
        for each in choices:
            if each[0] is disjunction and each[1] is env:
                self.add(option, env, each[2])

    def fail(self, failure: Failure) -> None:
        vertex = self.vertex
        if failure.is_unknown:
            self.unknown_kinds = failure.kinds & (ANY if self.unknown_kinds is None else self.unknown_kinds)
            if failure.candidates:
                vertex.possible = [*vertex.possible, *failure.candidates]
            return
        if failure.vertex is None:
            failure.vertex = vertex
        vertex.failure = worst(vertex.failure, failure)

    def narrow(self, kinds: int, value: Any, pos: Pos) -> bool:
        vertex = self.vertex
        common = vertex.kinds & kinds
        if not common:
            earlier, earlier_pos = self.narrowed_by
            if vertex.atom is not NO_ATOM:
                earlier, earlier_pos = vertex.atom, self.atom_pos
            names = Text(kind_name(vertex.kinds)), Text(kind_name(kinds))
            message = "conflicting values {} and {} (mismatched types {} and {})"
            failure = fatal(earlier_pos, message, earlier, value, *names)
            failure.positions.append(pos)
            self.fail(failure)
        elif common != vertex.kinds:
            vertex.kinds = common
            self.narrowed_by = value, pos
        return bool(common)

    def add_atom(self, atom: Any, pos: Pos) -> None:
        vertex = self.vertex
        self.supported = True
        if not self.narrow(ATOM_KINDS[type(atom)], atom, pos):
            return
        if vertex.atom is NO_ATOM:
            vertex.atom, self.atom_pos = atom, pos
        elif vertex.atom != atom:
            failure = fatal(self.atom_pos, "conflicting values {} and {}", vertex.atom, atom)
            failure.positions.append(pos)
            self.fail(failure)

    def add_constraint(self, constraint: Constraint, env: Env, via: Via) -> None:
        if self.narrow(constraint.kinds, constraint, constraint.pos) and constraint.checks:
            vertex = self.vertex
            vertex.checks = [
                *vertex.checks,
                *[each for each in constraint.checks if each not in vertex.checks],
            ]
            if via.scopes and any(check.opens for check in constraint.checks):
                vertex.opened = [*vertex.opened, via.scopes]

    def add_value(self, value: Any, pos: Pos, env: Env, via: Via) -> None:
        """Anything that an expression or a builtin gives."""
        if type(value) in ATOM_KINDS:
            self.add_atom(value, pos)
        elif type(value) is Vertex:
            references.copy(self, value, pos, via)
        elif isinstance(value, dict):
            self.ev.budget.allow(len(value) * limits.STEPS_PER_DATUM)
            structs.add_data(self, Data(pos, value), env, via)
        elif isinstance(value, list):
            self.ev.budget.allow(len(value) * limits.STEPS_PER_DATUM)
            lists.add_data(self, Data(pos, value), env, via)
        elif value is UNKNOWN:
            self.fail(unknown())
        else:
            self.add(value, env, via)

    def begin_composite(self, kinds: int, expr: Expr, via: Via) -> bool:
        vertex = self.vertex
        vertex.plain = False
        if not via.cyclic:
            self.supported = True
        elif self.recursing and not self.supported:
            failure = fatal(expr.pos, "structural cycle")
            failure.structural = True
            failure.hint = "The value would contain itself. Make the field optional, or offer null instead."
            self.fail(failure)
            return False
        if kinds:
            if not self.narrow(kinds, expr, expr.pos):
                return False
            vertex.composite = True
        return True

    def settle(self) -> None:
        """The last step, once nothing more can be added: checks, and what an unknown does to the value."""
        vertex = self.vertex
        if vertex.failure is not None and vertex.failure.is_fatal:
            return
        if self.prefers_struct and vertex.kinds & STRUCT and not self.uncertain:
            vertex.kinds, vertex.composite = STRUCT, True
        if self.unchecked:
            vertex.checks = [check for check in vertex.checks if check.pos not in self.ev.enforcing]
        if vertex.checks:
            try:
                self.check()
            except Failure as failure:
                self.fail(failure)
        if self.unknown_kinds is None and not (self.uncertain and vertex.atom is NO_ATOM):
            return
        if vertex.kinds == STRUCT and vertex.composite:
            return  # `structs.finish` has marked it undecided
        kinds = ANY if self.unknown_kinds is None else self.unknown_kinds
        vertex.doubtful = vertex.atom is not NO_ATOM or bool(vertex.checks) or bool(kinds & ~vertex.kinds)
        failure = unknown(kinds & vertex.kinds or vertex.kinds)
        if vertex.kinds & COMPOSITE:
            failure.candidates = (*vertex.possible,)
        vertex.failure = worst(vertex.failure, failure)

    def check(self) -> None:
        vertex = self.vertex
        if vertex.atom is NO_ATOM:
            vertex.checks = simplified(vertex.kinds, vertex.checks)
            return
        for check in vertex.checks:
            if not isinstance(check, Bound):
                check.enforce(self.ev, vertex.atom, self.atom_pos)
            elif not check.admits(vertex.atom):
                failure = fatal(self.atom_pos, "invalid value {} (out of bound {})", vertex.atom, check)
                failure.positions.append(check.pos)
                raise failure


def _add_other(work: Expansion, expr: Expr, env: Env, via: Via) -> None:
    if isinstance(expr, Native):
        structs.add_native(work, expr, env, via)
    else:
        work.queue(_add_computed, expr, env, via)


def _add_computed(work: Expansion, expr: Expr, env: Env, via: Via) -> None:
    may_recur = (via.references or work.picks) and not is_path(expr)
    value = result_of(work.ev, expr, env, via) if may_recur else evaluate(work.ev, expr, env)
    if work.peeked_at is not None and expr.is_reference and value is not work.vertex:
        work.inward = [*work.inward, (expr, env, via, {conjunct[0] for conjunct in value.conjuncts})]
    if type(value) is Vertex:
        references.copy(work, value, expr.pos, via, expr)
    else:
        work.add_value(value, expr.pos, env, via)


def _add_conjunction(work: Expansion, expr: Conjunction, env: Env, via: Via) -> None:
    for term in expr.terms:
        _ADDERS.get(type(term), _add_other)(work, term, env, via)


def _add_disjunction(work: Expansion, expr: Disjunction, env: Env, via: Via) -> None:
    work.vertex.plain = False
    for option in expr.options:
        if type(option) is not Atom and type(option) is not Constraint:
            if (expr, env) in work.taken:
                work.add(work.taken[expr, env], env, via)
            else:
                work.choices = [*work.choices, (expr, env, via, work.pick)]
            return
    for earlier, _, _, pick in work.scalar_choices:
        if pick is work.pick and same_choice(earlier, expr):
            return  # it would only multiply the combinations
    work.scalar_choices = [*work.scalar_choices, (expr, env, via, work.pick)]


def _add_aliased(work: Expansion, expr: Aliased, env: Env, via: Via) -> None:
    work.vertex.plain = False
    work.add(expr.value, Env(env, work.vertex), via)


def _add_traced(work: Expansion, expr: Traced, env: Env, via: Via) -> None:
    work.traces.append(expr.trace)
    work.add(expr.value, env, via)


def _add_shadowed(work: Expansion, expr: Shadowed, env: Env, via: Via) -> None:
    work.shadow = expr.trace


def _add_unset_tag(work: Expansion, expr: UnsetTag, env: Env, via: Via) -> None:
    work.vertex.unset_tag = expr.name


_ADDERS: dict[type, Callable[[Expansion, Any, Env, Via], None]] = {
    Atom: lambda work, expr, env, via: work.add_atom(expr.value, expr.pos),
    Constraint: Expansion.add_constraint,
    StructLit: structs.add_literal,
    ListLit: lists.add_literal,
    Conjunction: _add_conjunction,
    Disjunction: _add_disjunction,
    Aliased: _add_aliased,
    Data: lambda work, expr, env, via: work.add_value(expr.value, expr.pos, env, via),
    Closed: lambda work, expr, env, via: work.add(
        expr.value, env, via.within(Scope(closes=True, shallow=True))
    ),
    AsData: lambda work, expr, env, via: work.queue(add_as_data, expr, env, via),
    Traced: _add_traced,
    Failed: lambda work, expr, env, via: work.fail(expr.failure),
    Perhaps: yields.add_perhaps,
    Shadowed: _add_shadowed,
    UnsetTag: _add_unset_tag,
}
