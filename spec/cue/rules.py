"""What a struct asks of fields that others name: its patterns, and the fields of a native struct."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from .errors import Failure
from .kinds import STRING
from .scalars import Constraint
from .syntax import Label, Pattern
from .vertex import NO_ATOM, Conjunct, Env, Failed, Native, Perhaps, Vertex, Via

if TYPE_CHECKING:
    from .evaluator import Evaluator


class PatternRule:
    __slots__ = ("env", "matcher", "pattern", "postponed", "via")

    def __init__(self, pattern: Pattern, env: Env, via: Via) -> None:
        self.pattern = pattern
        self.env = env
        self.via = via
        self.matcher: Vertex | None = None
        self.postponed: list[str] = []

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
        if matcher.work is not None:
            self.postponed.append(label)  # the matcher reads this very field
            return False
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
        return value, Env(self.env, arc, label), renewed(self.via, arc.conjuncts).having_read(ev.since(start))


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
        return found[1], self.env, self.via


Rule = PatternRule | NativeRule


def renewed(via: Via, written: Sequence[Conjunct]) -> Via:
    """A recursive pattern or list tail is no cycle where something else supplies the field or element."""
    for _, _, own in written if via.references else ():
        if not own.cyclic:
            shared = {target for target, _ in own.references}
            references = tuple([entry for entry in via.references if entry[0] in shared])
            return Via(via.scopes, references, via.cyclic and bool(references), via.trace, via.entry)
    return via
