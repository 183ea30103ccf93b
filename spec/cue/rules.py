"""What a struct asks of fields that others name: its patterns, and the fields of a native struct."""

from typing import TYPE_CHECKING

from .closedness import Scope
from .errors import Failure
from .kinds import STRING
from .scalars import Constraint
from .syntax import Label, Pattern, Special
from .vertex import NO_ATOM, Conjunct, Env, Failed, Native, Perhaps, Vertex, Via

if TYPE_CHECKING:
    from .evaluator import Evaluator


class PatternRule:
    __slots__ = ("env", "matcher", "pattern", "via")

    def __init__(self, pattern: Pattern, env: Env, via: Via) -> None:
        self.pattern = pattern
        self.env = env
        self.via = via
        self.matcher: Vertex | None = None

    def admits(self, ev: "Evaluator", label: str) -> bool:
        try:
            return self.matches(ev, label)
        except Failure:
            return True  # the field itself carries the failure

    def matches(self, ev: "Evaluator", label: str) -> bool:
        matcher = self.pattern.matcher
        if type(matcher) is Constraint:
            return bool(matcher.kinds & STRING) and ev.passes(matcher.checks, label)
        matcher = self.evaluated(ev)
        for option in [option for option, _ in matcher.disjuncts] or [matcher]:
            if option.atom is not NO_ATOM:
                if option.atom == label:
                    return True
            elif option.kinds & STRING and ev.passes(option.checks, label):
                return True
        return False

    def evaluated(self, ev: "Evaluator") -> Vertex:
        if self.matcher is None:
            self.matcher = ev.anonymous(self.pattern.matcher, self.env)
        matcher = ev.read(self.matcher)
        if matcher.failure is not None:
            raise matcher.failure
        return matcher

    def conjunct_for(self, ev: "Evaluator", arc: Vertex) -> Conjunct | None:
        label = arc.label
        if type(label) is not str:
            return None
        start = len(ev.seen)
        value = self.pattern.value
        try:
            if not self.matches(ev, label):
                return None
        except Failure as failure:
            value = Perhaps(value.pos, value) if failure.is_unknown else Failed(value.pos, failure)
        return value, Env(self.env, arc, label), self.via.having_read(ev.since(start))


class NativeRule:
    __slots__ = ("env", "native", "via")

    def __init__(self, native: Native, env: Env, via: Via) -> None:
        self.native = native
        self.env = env
        self.via = via

    def admits(self, ev: "Evaluator", label: Label) -> bool:
        return self.native.field(label) is not None

    def conjunct_for(self, ev: "Evaluator", arc: Vertex) -> Conjunct | None:
        assert arc.label is not None
        found = self.native.field(arc.label)
        if found is None:
            return None
        if found[0] < arc.presence:
            arc.presence = found[0]
        return found[1], self.env, via_for(arc, self.via) if type(arc.label) is Special else self.via


Rule = PatternRule | NativeRule


def via_for(arc: Vertex, via: Via) -> Via:
    """All that is written for one definition shares one closing scope."""
    if not (isinstance(arc.label, Special) and arc.label.is_definition):
        return via
    if arc.scope is None:
        arc.scope = Scope(closes=True)
    return via.within(arc.scope)
