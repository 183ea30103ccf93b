"""Disjunctions: each combination of options is tried on a fresh vertex, and those that fail are dropped."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from . import limits
from .closedness import refused_labels
from .equality import same_value
from .errors import Failure, Severity, fatal, not_allowed, unknown, worst
from .expansion import Choice, Expansion
from .hazards import Hazards
from .kinds import ANY, ATOM_KINDS, SCALAR
from .outlines import rules_out
from .scalars import Constraint
from .syntax import ABSENT, MAYBE, REGULAR, REQUIRED, Atom, Bottom, Disjunction, Expr
from .traces import VOLATILE, Trace, without_marks
from .vertex import DIRECT, FOREVER, NO_ATOM, NO_ENV, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator

_NEUTRAL, _DEFAULT, _NOT_DEFAULT = range(3)  # unifying two takes the higher


@dataclass(slots=True, eq=False)
class Pick:
    disjunction: Disjunction
    option: int
    under: "Pick | None"  # the option of another disjunction, within which this one stands
    place: Any  # the same for this disjunction in every combination


Picks = tuple[Pick, ...]
Leaf = tuple[Vertex, Picks]
Attempt = Callable[[Expansion, Picks], None]


class Search:
    def __init__(self, work: Expansion) -> None:
        self.work = work
        self.ev: Evaluator = work.ev
        self.vertex = work.vertex
        self.leaves: list[Leaf] = []
        self.failures: list[Failure] = []
        self.skipped: list[tuple[int, Attempt, Expansion, Choice, int, Picks]] = []  # by place in `failures`
        self.traces: list[Trace] = []  # of whatever dropped an option, or yet may
        self.doubtful = False
        self.may_revive = False  # a struct or list was dropped, which a copy with more fields might keep
        self.tried = 0
        self.may_skip = self.ev.shortcuts
        self.hazards = Hazards(work.ev)

    def run(self, finished: bool) -> None:
        work = self.work
        if finished:
            self.scalars(work, ())
        else:
            if work.peeked_at is not None:
                self.ev.forget_since(work.peeked_at)
            self.branch(work, ())
        if not self.leaves:
            self.explain_skipped()
        self.conclude()

    def count(self) -> None:
        self.tried += 1
        if self.tried > limits.DISJUNCTS:
            pos = self.vertex.conjuncts[0][0].pos
            raise limits.exceeded(pos, "combinations of disjuncts for one value", limits.DISJUNCTS)

    def fresh(self) -> Vertex:
        vertex = self.vertex
        trial = Vertex(vertex.parent, vertex.label, vertex.conjuncts)
        trial.pos, trial.presence, trial.anonymous = vertex.pos, vertex.presence, vertex.anonymous
        trial.is_let = vertex.is_let
        return trial

    def branch(self, stopped: Expansion, picks: Picks) -> None:
        self.hazards.stopped(stopped, picks)
        self.each_option(self.attempt, stopped, stopped.choices[0], picks)

    def each_option(self, attempt: Attempt, base: Expansion, choice: Choice, picks: Picks) -> None:
        ev, vertex, env = self.ev, base.vertex, choice[1]
        may_skip = self.may_skip and vertex.kinds != ANY
        for number, option in enumerate(choice[0].options):
            if may_skip and rules_out(ev, vertex, option, env):
                self.skipped.append((len(self.failures), attempt, base, choice, number, picks))
                if base.traces and vertex is not self.vertex:
                    self.traces += base.traces  # as if it had been tried and dropped
            else:
                self.count()
                attempt(base, (*picks, _pick(choice, number, picks)))

    def explain_skipped(self) -> None:
        """Nothing fits, so the options that were ruled out are tried after all, for their reasons."""
        self.may_skip = False
        tried, self.failures, taken = self.failures, [], 0
        for place, attempt, base, choice, number, picks in self.skipped:
            self.failures += tried[taken:place]
            taken = place
            attempt(base, (*picks, _pick(choice, number, picks)))
        self.failures += tried[taken:]

    def attempt(self, _: Expansion, picks: Picks) -> None:
        ev, outer = self.ev, self.work
        trial = outer.trial = self.fresh()
        work = trial.work = Expansion(ev, trial)
        work.picks = picks
        ev.budget.spend(1, picks[-1].disjunction.pos)
        finished = work.run()
        is_alive = trial.failure is None or not trial.failure.is_fatal
        if finished and is_alive and work.scalar_choices:
            ev.finish(work)
            self.scalars(work, picks)
        elif finished:
            work.settle()
            ev.finish(work)
            self.judge(trial, picks)
        else:
            failure = trial.failure if not is_alive else _early_conflict(work)
            ev.finish(work)
            if failure is not None:
                self.drop(trial, failure, picks)
        if outer.peeked_at is not None:
            ev.forget_since(outer.peeked_at, keep=trial)
        outer.trial = None
        if not finished and not (trial.failure and trial.failure.is_fatal):
            self.branch(work, picks)

    def scalars(self, base: Expansion, picks: Picks) -> None:
        self.each_option(self.narrow, base, base.scalar_choices[0], picks)

    def narrow(self, base: Expansion, picks: Picks) -> None:
        """Options that are atoms or types need no fresh expansion: they only narrow the finished one."""
        trial = Vertex.__new__(Vertex)
        trial.__dict__.update(base.vertex.__dict__)
        work = Expansion.__new__(Expansion)
        work.__dict__.update(base.__dict__)
        work.vertex, trial.work, trial.stamp = trial, None, FOREVER
        work.scalar_choices = base.scalar_choices[1:]
        work.add(picks[-1].disjunction.options[picks[-1].option], NO_ENV, DIRECT)
        if trial.failure is not None and trial.failure.is_fatal:
            self.drop(trial, trial.failure, picks)
        elif work.scalar_choices:
            self.scalars(work, picks)
        else:
            work.settle()
            self.judge(trial, picks)

    def judge(self, trial: Vertex, picks: Picks) -> None:
        doubts: list[Vertex] = []
        if trial.failure is not None and not trial.failure.is_unknown:
            failure = trial.failure
            if failure.severity is Severity.CYCLE and trial.atom is not NO_ATOM:
                failure = None
        elif trial.arcs or trial.checks:
            start = len(self.ev.seen)
            failure = self.ev.validate(trial, doubts, strict=2)
            read = self.ev.collect(start)
            self.traces += [without_marks(read)] if read else []
        else:
            failure = None
        if failure is not None:
            self.drop(trial, failure, picks)
            return
        self.leaves.append((trial, picks))
        self.doubtful |= bool(doubts) or trial.doubtful or trial.undecided is not None

    def drop(self, trial: Vertex, failure: Failure, picks: Picks) -> None:
        self.failures.append(failure)
        self.may_revive |= trial.composite and (failure.vertex is not trial or not failure.is_fatal)
        if failure.refused is trial and len(picks) > 1 and failure.vertex and failure.vertex.label:
            self.hazards.refused.append((picks, failure.vertex.label))
        if trial.trace is not None:
            self.traces.append(trial.trace)
        if trial.volatile:
            self.traces.append(VOLATILE)

    def conclude(self) -> None:
        work, vertex = self.work, self.vertex
        work.traces += self.traces
        vertex.arcs, vertex.members, vertex.rules, vertex.checks = {}, (), (), ()
        vertex.composite, vertex.atom, vertex.failure, vertex.undecided = False, NO_ATOM, None, None
        if not self.leaves:
            vertex.failure = self.failure()
            return
        if self.hazards.fragile or self.hazards.refused:
            self.hazards.check(self.leaves)
        marks = _default_marks([picks for _, picks in self.leaves], self.is_collapsed)
        disjuncts = _distinct(self.ev, [leaf for leaf, _ in self.leaves], marks)
        defaults = [leaf for leaf, is_default in disjuncts if is_default]
        vertex.disjuncts = disjuncts
        vertex.kinds = 0
        for leaf, _ in disjuncts:
            vertex.kinds |= leaf.kinds
            work.traces += [VOLATILE] if leaf.volatile else []
        if len(disjuncts) > 1 and work.shadow is not None and vertex.kinds & SCALAR:
            self.doubtful = True
            work.traces.append(work.shadow)
        if len(disjuncts) > 1 and (self.doubtful or work.uncertain or work.unknown_kinds is not None):
            self.wait()
        elif len(disjuncts) == 1 or len(defaults) == 1:
            vertex.chosen = (defaults or [disjuncts[0][0]])[0]
        elif any(_holds_unknown(self.ev, leaf) for leaf, _ in disjuncts):
            self.wait()  # they may yet turn out the same, or fail
        if vertex.failure is None and not self.may_revive and (defaults or _NOT_DEFAULT not in marks):
            vertex.summary = _summary(work, disjuncts)

    def is_collapsed(self, option: Pick) -> bool:
        """Whether the disjunctions within an option came to one value, which `cue` then takes as unmarked."""
        within = [(leaf, picks) for leaf, picks in self.leaves if option in picks]
        if sum(pick.under is None for pick in within[0][1]) > 1:
            return False  # `cue` may have settled the option before the other disjunction narrowed it
        return len(_distinct(self.ev, [leaf for leaf, _ in within], [_NEUTRAL] * len(within))) == 1

    def wait(self) -> None:
        """An unknown decides between the disjuncts, so no default may stand in."""
        vertex = self.vertex
        vertex.failure = unknown(vertex.kinds)
        vertex.possible = vertex.failure.candidates = tuple(leaf for leaf, _ in vertex.disjuncts)
        start = len(self.ev.seen)
        for leaf in vertex.possible:
            self.ev.explore(leaf)
        read = self.ev.collect(start)
        self.work.traces += [VOLATILE, read] if read else [VOLATILE]

    def failure(self) -> Failure:
        failures = list(dict.fromkeys(self.failures))
        pending = [failure for failure in failures if not failure.is_fatal]
        if custom := [failure for failure in failures if failure.custom]:
            return custom[0]
        if pending or len(failures) == 1:
            found = None
            for failure in pending or failures:
                found = worst(found, failure)
            assert found is not None
            return found
        failure = fatal(self.vertex.pos, "no alternative fits")
        failure.vertex, failure.causes = self.vertex, tuple(failures)
        failure.structural = all(cause.structural for cause in failures)
        return failure


def _holds_unknown(ev: "Evaluator", vertex: Vertex) -> bool:
    vertex = ev.expanded(vertex)
    if vertex.failure is not None or vertex.work is not None:
        return vertex.failure is not None and vertex.failure.is_unknown
    inner = [arc for arc in vertex.arcs.values() if arc.presence <= MAYBE and arc.label not in ev.mentions]
    return any(_holds_unknown(ev, each) for each in [*inner, *vertex.alternatives()])


def _pick(choice: Choice, option: int, earlier: Picks) -> Pick:
    disjunction, _, _, under = choice
    repeats = sum([pick.disjunction.pos is disjunction.pos and pick.under is under for pick in earlier])
    place = id(disjunction.pos), repeats, under and (under.place, under.option)
    return Pick(disjunction, option, under, place)


def _early_conflict(work: Expansion) -> Failure | None:
    """A failure that no further pick can mend, found before the combinations multiply."""
    vertex = work.vertex
    for arc in vertex.arcs.values():
        if arc.presence == REGULAR and len(arc.conjuncts) > 1:
            literals = [each for each in arc.conjuncts if type(each[0]) in (Atom, Constraint, Bottom)]
            if len(literals) > 1:
                probe = Vertex(vertex, arc.label, literals)
                if (failure := work.ev.expand(probe).failure) is not None and failure.is_fatal:
                    work.traces += [each[2].trace for each in literals if each[2].trace]
                    vertex.failure = failure
                    return failure
    unfinished = [choice[2].scopes for choice in work.choices]
    unfinished += [
        task[3].scopes
        for task in (*(work.later or ()), *(work.last or ()), *(task for task, _ in work.stuck))
    ]
    unfinished += [*work.unfinished, *(entry[2].scopes for entry in work.cyclic)]
    for label in refused_labels(work.ev, vertex, unfinished):
        if (arc := vertex.arcs[label]).presence in (REGULAR, REQUIRED):
            failure = vertex.failure = not_allowed(arc, vertex)
            return failure
    return None


def _default_marks(combinations: list[Picks], is_collapsed: Callable[[Pick], bool]) -> list[int]:
    """Marks are worked out from the inside. A disjunction that has lost all its defaults has none."""
    if not any(any(pick.disjunction.defaults) for picks in combinations for pick in picks):
        return [_NEUTRAL] * len(combinations)
    inner: list[dict[Pick | None, int]] = [{} for _ in combinations]
    levels: dict[int, list[tuple[int, Pick]]] = {}
    for number, picks in enumerate(combinations):
        for pick in picks:
            depth, under = 0, pick.under
            while under is not None:
                depth, under = depth + 1, under.under
            levels.setdefault(depth, []).append((number, pick))
    for depth in sorted(levels, reverse=True):
        verdicts = [
            _is_default(pick, inner[number].get(pick, _NEUTRAL), is_collapsed)
            for number, pick in levels[depth]
        ]
        used = {pick.place for (_, pick), verdict in zip(levels[depth], verdicts, strict=True) if verdict}
        for (number, pick), verdict in zip(levels[depth], verdicts, strict=True):
            mark = _DEFAULT if verdict else _NOT_DEFAULT if pick.place in used else _NEUTRAL
            inner[number][pick.under] = max(mark, inner[number].get(pick.under, _NEUTRAL))
    return [marks.get(None, _NEUTRAL) for marks in inner]


def _is_default(pick: Pick, inner: int, is_collapsed: Callable[[Pick], bool]) -> bool:
    defaults = pick.disjunction.defaults
    if any(defaults):
        return defaults[pick.option] and inner != _NOT_DEFAULT
    return inner == _DEFAULT and not is_collapsed(pick)


def _distinct(ev: "Evaluator", leaves: list[Vertex], marks: list[int]) -> list[tuple[Vertex, bool]]:
    found: dict[Vertex, bool] = {}
    atoms: dict[tuple[type, Any], Vertex] = {}
    others: list[Vertex] = []
    start = len(ev.seen)
    for leaf, mark in zip(leaves, marks, strict=True):
        is_bare = all(arc.presence == ABSENT for arc in leaf.arcs.values())
        if leaf.atom is not NO_ATOM and is_bare and leaf.failure is None:
            twin = atoms.setdefault((type(leaf.atom), leaf.atom), leaf)
        else:
            twin = leaf
            for other in others:
                if same_value(ev, other, leaf):
                    twin = other
                    break
            else:
                others.append(leaf)
        found[twin] = found.get(twin, False) or mark == _DEFAULT
    del ev.seen[start:]
    return list(found.items())


def _summary(work: Expansion, disjuncts: list[tuple[Vertex, bool]]) -> Disjunction | None:
    pos = (work.choices or work.scalar_choices)[0][0].pos
    options: list[Expr] = []
    for leaf, _ in disjuncts:
        if leaf.members or leaf.composite or leaf.failure is not None or leaf.trace is not None:
            return None
        is_atom = type(leaf.atom) in ATOM_KINDS
        options.append(Atom(pos, leaf.atom) if is_atom else Constraint(pos, leaf.kinds, tuple(leaf.checks)))
    return Disjunction(pos._replace(), options, [is_default for _, is_default in disjuncts])
