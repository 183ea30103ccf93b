"""Whether a value matches a schema: `matchN`, `matchIf`, and the test that `list.MatchN` shares."""

from enum import Enum
from typing import TYPE_CHECKING

from .calls import Builtin, Function, Incomplete, Invalid, Lazy
from .kinds import INT
from .outlines import conflicts, outline_of
from .syntax import OPTIONAL, REQUIRED, Call, Special
from .vertex import CONCRETE, NO_ATOM, AsData, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


class Match(Enum):
    YES = "yes"
    NOT_YET = "not yet"  # a required field is absent, or an expression lacks an operand
    NO = "no"


def match_n(value: Lazy, count: Lazy, schemas: list[Lazy]) -> bool:
    verdicts = [_data_match(value, schema) for schema in schemas]
    matched = verdicts.count(Match.YES)
    if not is_among(matched, count):
        within_reach = range(matched + 1, matched + verdicts.count(Match.NOT_YET) + 1)
        could_pass = any(is_among(more, count) for more in within_reach)
        raise _refusal(value, f"{matched} matched", could_pass)
    return True


def is_among(number: int, count: Lazy) -> bool:
    ev = count.ev
    wanted = ev.expanded(count.vertex)
    if not (ev.shortcuts and wanted.plain) or wanted.work or wanted.failure or wanted.trace:
        return count.unify(number).problem() is None
    return bool(wanted.kinds & INT) and wanted.atom in (NO_ATOM, number) and ev.passes(wanted.checks, number)


def match_if(value: Lazy, condition: Lazy, then: Lazy, otherwise: Lazy) -> bool:
    holds = _data_match(value, _unclosed(condition)) is Match.YES
    verdict = _data_match(value, _unclosed(then if holds else otherwise))
    if verdict is not Match.YES:
        reason = f"the condition {'holds' if holds else 'fails'}, and its schema does not fit"
        raise _refusal(value, reason, verdict is Match.NOT_YET)
    return True


def _unclosed(schema: Lazy) -> Lazy:
    """`cue` passes over a `close` that is itself an argument of `matchIf`."""
    argument = schema.vertex
    if argument.anonymous and not argument.is_let:
        match argument.conjuncts:
            case [(Call(function=Function(builtin=Builtin(name="close")), arguments=[struct]), env, _)]:
                return Lazy(schema.ev, schema.ev.anonymous(struct, env), schema.pos)
    return schema


def _refusal(value: Lazy, reason: str, could_pass: bool) -> Exception:
    """A definition or a hidden field may be completed where it is used. A regular field is final."""
    is_template = any(type(label) is Special for label in value.vertex.path())
    return Incomplete(reason) if could_pass and is_template else Invalid(reason)


def _data_match(value: Lazy, schema: Lazy) -> Match:
    ev, subject = value.ev, value.ev.expanded(value.vertex)
    if (
        ev.shortcuts
        and not subject.trace
        and not subject.shape
        and conflicts(subject, outline_of(ev, schema.vertex))
    ):
        return Match.NO
    return match_of(schema.unify(AsData(value.pos, value.vertex)))


def match_of(unified: Lazy) -> Match:
    if unified.problem() is not None:
        return Match.NO
    return Match.YES if _is_complete(unified.ev, unified.vertex) else Match.NOT_YET


def _is_complete(ev: "Evaluator", vertex: Vertex) -> bool:
    if vertex.grade == CONCRETE:
        return True
    vertex = ev.read(vertex)
    if len(vertex.disjuncts) > 1:
        return True
    vertex = ev.default(vertex)
    if vertex.failure is not None:
        return vertex.failure.is_unknown
    if vertex.checks and vertex.composite and ev.run_validators(vertex) is not None:
        return False
    for label, arc in list(vertex.arcs.items()):
        is_data = type(label) is not Special and arc.presence < OPTIONAL
        if is_data and (arc.presence == REQUIRED or not _is_complete(ev, arc)):
            return False
    return True
