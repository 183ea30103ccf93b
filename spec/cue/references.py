"""Unifying a vertex with one that it refers to, by copying the target's conjuncts."""

from typing import TYPE_CHECKING

from . import limits
from .closedness import Scope, grafted
from .entries import entry_of
from .errors import Failure, Severity
from .expressions import evaluate
from .kinds import ANY
from .scalars import Constraint, is_top
from .source import Pos
from .syntax import Expr, Special, StructLit, names_definition
from .traces import VOLATILE, joined
from .vertex import NO_ATOM, NO_ENV, REPEATED, Conjunct, Vertex, Via

if TYPE_CHECKING:
    from .expansion import Expansion


_WORTH_SHARING = 16  # fields


def copy(work: "Expansion", target: Vertex, pos: Pos, via: Via, reference: Expr | None = None) -> None:
    """`reference` is the expression that gave the target."""
    ev, vertex = work.ev, work.vertex
    ev.budget.spend(1, pos)
    if target.conjuncts is vertex.conjuncts:
        _add_source(vertex, target)
        return  # a reference cycle says nothing
    if target.stamp < ev.epoch and target.work is None and not _is_literal_operand(target):
        ev.expand(target)
    if target.stamp >= ev.epoch and _take_value(work, target, pos, via):
        return
    _add_source(vertex, target)
    if len(work.turn) == 2:
        vertex.named = [*vertex.named, target]
    if target.is_shared and _is_sole_conjunct(work, pos):
        work.traces += [target.trace] if target.trace else []
        target = target.chosen or target
    work.unchecked |= target.unchecked
    if target.origin is not None:
        work.traces.append(target.origin.trace)
    if target.volatile:
        work.shapes = [*work.shapes, VOLATILE]
    cyclic = target.depth < vertex.depth and not target.unchecked and vertex.is_within(target)
    for earlier, place in via.references:
        if earlier is target:
            if place.conjuncts is vertex.conjuncts:
                return
            cyclic = cyclic or not target.is_within(place)
    closes = reference is not None and names_definition(reference)
    # Embedding one thing twice in a struct is embedding it once.
    key = target, closes, tuple([scope.enclosing or scope for scope in via.scopes]) if via.scopes else ()
    if work.copied is None:
        work.copied = set()
    elif key in work.copied:
        return
    work.copied.add(key)
    is_embedded = key[2] != via.scopes
    is_definition = type(target.label) is Special and target.label.is_definition
    if is_definition and not cyclic and not is_embedded:
        vertex.definitions = [*vertex.definitions, target]
    if closes or is_definition:
        via = via.within(Scope(closes=True))
    if not cyclic and len(target.arcs) >= _WORTH_SHARING and _shares(work, target, pos):
        return
    if cyclic:
        work.cyclic = [*work.cyclic, (target, pos, via, work.pick)]
    else:
        _copy_conjuncts(work, target, via, via.cyclic, entry_of(work, target, via, reference))


def _add_source(vertex: Vertex, target: Vertex) -> None:
    if isinstance(vertex.sources, list):
        vertex.sources.append(target)
    else:
        vertex.sources = [target]


def _is_sole_conjunct(work: "Expansion", pos: Pos) -> bool:
    return not work.picks and all(
        (expr.is_reference and expr.pos is pos) or is_top(expr) for expr, _, _ in work.vertex.conjuncts
    )


def _shares(work: "Expansion", target: Vertex, pos: Pos) -> bool:
    """A large value to which nothing is added is not copied: handing it to each of many modules is cheap."""
    ev, vertex = work.ev, work.vertex
    if (
        target.work
        or target.failure
        or target.undecided
        or target.origin
        or target.checks
        or not target.composite
    ):
        return False
    if target.is_within(vertex) or not _is_sole_conjunct(work, pos):
        return False
    if target not in ev.sound:
        ev.sound[target] = False
        start, doubts = len(ev.seen), []
        ev.sound[target] = ev.validate(target, doubts) is None and not doubts
        del ev.seen[start:]
    if not ev.sound[target] or not ev.may_share(vertex, target):
        return False
    # Whatever writes the value out walks all of it, and values that share each other multiply.
    ev.budget.spend(target.size // limits.SHARED_PER_STEP, pos)
    vertex.chosen, vertex.kinds, vertex.plain = target, target.kinds, False
    return True


def _is_literal_operand(target: Vertex) -> bool:
    return target.label is None and target.anonymous and type(target.conjuncts[0][0]) is StructLit


def _take_value(work: "Expansion", target: Vertex, pos: Pos, via: Via) -> bool:
    """A scalar means the same wherever it is copied to, so it need not be worked out again."""
    failure = target.failure
    if not (target.plain or target.summary) or (failure is not None and failure.severity is Severity.CYCLE):
        return False
    if failure is not None and failure.structural and not target.in_operand():
        return False
    if target.trace is not None:
        work.traces.append(target.trace)
    if target.summary is not None:
        work.add(target.summary, NO_ENV, via)
    elif failure is not None:
        work.fail(failure)
    elif target.atom is not NO_ATOM:
        work.add_atom(target.atom, pos)
        return True
    elif target.kinds != ANY or target.checks:
        work.add_constraint(Constraint(pos, target.kinds, tuple(target.checks)), NO_ENV, via)
    _add_source(work.vertex, target)
    return True


def copy_cyclic(work: "Expansion") -> None:
    """These come last, so that it is known by then whether anything else holds the vertex up."""
    (target, pos, via, work.pick), *work.cyclic = work.cyclic
    work.recursing = True
    _copy_conjuncts(work, target, via, True, via.entry or pos)


def _copy_conjuncts(work: "Expansion", target: Vertex, via: Via, cyclic: bool, entry: Pos | None) -> None:
    vertex = work.vertex
    # A target within an earlier copy is no repeat of that copy; its own conjuncts tell where they are from.
    path = [step for step in via.references if step[1] is vertex or not target.is_within(step[1])]
    via = Via(via.scopes, (*path, (target, vertex)), cyclic, via.trace, entry)
    copies: dict[Scope, Scope] = {}
    work.ev.budget.spend(len(target.conjuncts), target.pos)
    for conjunct in tuple(target.conjuncts):
        _copy_conjunct(work, conjunct, via, copies)


def follow(work: "Expansion") -> None:
    """A struct may embed a part of itself, and add to that part. Then it takes what was added too."""
    for expr, env, via, taken in tuple(work.inward):
        try:
            target = evaluate(work.ev, expr, env)
        except Failure:
            continue
        for conjunct in tuple(target.conjuncts):
            if conjunct[0] not in taken:
                taken.add(conjunct[0])
                _copy_conjunct(work, conjunct, via, {})


def _copy_conjunct(work: "Expansion", conjunct: Conjunct, via: Via, copies: dict[Scope, Scope]) -> None:
    expr, env, own = conjunct
    if own.trace is not None:
        work.traces.append(own.trace)
    if own.scopes or own.references or own.trace is not None:
        references = via.references
        if own.references:
            references += tuple([entry for entry in own.references if entry not in references])
        scopes = grafted(via.scopes, own.scopes, copies)
        entry = REPEATED if own.entry is REPEATED else via.entry or own.entry
        via = Via(scopes, references, via.cyclic or own.cyclic, joined(via.trace, own.trace), entry)
    work.add(expr, env, via)
