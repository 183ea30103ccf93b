"""Policies: CUE that a plan's document must unify with."""

from functools import partial

from ..domain.config.nodes import Judgement, Policy, Violation
from ..domain.values.value import UNKNOWN, Marked, ValuePath
from .cue.errors import Failure, incomplete, required_but_absent
from .cue.evaluator import Evaluator
from .cue.packages import Program
from .cue.report import as_error, is_secret, likeliest, message_of
from .cue.source import NOWHERE, Source, user_positions
from .cue.syntax import REGULAR, REQUIRED, Special
from .cue.traces import subjects
from .cue.vertex import DIRECT, NO_ATOM, NO_ENV, Data, Vertex
from .discovery import address_of
from .meta import Meta, invalid
from .policy_fields import stray_fields
from .rule_text import rule_text
from .sites import Host, Read
from .views import view


def policy_from_file(name: str, text: str) -> Policy:
    """A rule that stands alone: it may import the standard library and nothing else."""
    program = Program({}, sources=[Source(name, text)])
    with program.evaluator.running():
        if (failure := program.evaluator.validate(program.root)) is not None:
            raise as_error(failure, heading=f"evaluating {name}:\n")
    return Policy(name, partial(_judge, program.evaluator, program.root))


def declared_policy(host: Host, struct: Vertex) -> Policy:
    ev = host.ev
    rule = ev.select(struct, "rule", struct.pos)
    start = len(ev.seen)
    ev.explore(rule)
    read = ev.collect(start)
    if read is not None and read.volatile and (nodes := [s for s in subjects([read]) if isinstance(s, Read)]):
        hint = "A rule sees the plan alone. It may read tags and plain fields."
        raise invalid(rule, f"a policy cannot read the result of {nodes[0].address}", hint)

    def judge(document: Marked) -> Judgement:
        host.show({}, list(host.served), None)
        return _judge(ev, rule, document)

    return Policy(
        address_of(struct),
        judge,
        Meta(ev, struct).value("description") or "",
        text=partial(rule_text, ev, rule),
    )


def _judge(ev: Evaluator, rule: Vertex, document: Marked) -> Judgement:
    data = Data(NOWHERE, view(UNKNOWN, document.value, None, document.secret, ()))
    # The rule's own scopes would close it to the rest of the document.
    conjuncts = [(expr, env, DIRECT) for expr, env, _ in rule.conjuncts]
    found: list[Violation] = []
    with ev.running():
        unified = Vertex(None, None, [(data, NO_ENV, DIRECT), *conjuncts])
        _check(ev, unified, (), found)
        strays = {each.error.what: each for each in stray_fields(ev, unified)}
        approvals = _approvals(ev, unified, found)
    return Judgement(tuple(dict.fromkeys(found)), tuple(strays.values()), approvals)


def _approvals(ev: Evaluator, unified: Vertex, found: list[Violation]) -> int:
    asked = ev.default(unified).arcs.get("approvals")
    if asked is None or asked.presence not in (REGULAR, REQUIRED):
        return 0
    least = ev.default(asked).arcs.get("min")
    number = least and ev.default(least).atom
    if type(number) is int and number >= 0:
        return number
    places = user_positions(asked.positions())
    message = "approvals needs `min`, a whole number"
    found.append(Violation(("approvals",), message, places[0].resolved() if places else None))
    return 0


def _check(ev: Evaluator, arc: Vertex, path: ValuePath, found: list[Violation], hidden: bool = False) -> None:
    """The result must be concrete, but for its hidden fields, which must only not fail."""
    vertex = ev.default(arc)
    failure = vertex.failure
    if failure is None and arc.presence == REQUIRED:
        failure = required_but_absent(arc)
    elif failure is None and vertex.atom is NO_ATOM and not vertex.composite:
        failure = incomplete(arc.pos, "no value is given, and the rule wants {}", vertex)
    elif failure is None and vertex.checks and vertex.composite:
        failure = ev.run_validators(vertex)
    if failure is not None and (failure.is_fatal or not hidden):
        found.append(_violation(arc, failure, path))
    if vertex.failure is not None:
        return
    for label, inner in list(vertex.arcs.items()):
        if inner.presence not in (REGULAR, REQUIRED):
            continue
        if not isinstance(label, Special):
            _check(ev, inner, path if hidden else (*path, label), found, hidden)
        elif not label.is_definition:
            _check(ev, inner, path, found, hidden=True)


def _violation(arc: Vertex, failure: Failure, path: ValuePath) -> Violation:
    secret = is_secret(failure) or arc.is_secret()
    failure = likeliest(failure)
    places = user_positions([*failure.positions, *arc.positions()])
    if arc.parent is not None and not places:
        places = user_positions(arc.parent.positions())
    return Violation(path, message_of(failure, secret), places[0].resolved() if places else None)
