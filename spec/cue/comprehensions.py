"""Running the clauses of a comprehension."""

from enum import Enum
from typing import TYPE_CHECKING

from ...domain.values.value import UNKNOWN
from . import limits
from .errors import Failure, Text, fatal
from .expressions import evaluate, operand
from .kinds import COMPOSITE, type_name
from .syntax import Comprehension, For, If, Label
from .traces import Trace, joined
from .vertex import Env, Link, Loop, Vertex

if TYPE_CHECKING:
    from .evaluator import Evaluator


class Certainty(Enum):
    SURE = "sure"
    PERHAPS = "perhaps"  # behind an unknown
    UNTAKEN = "untaken"  # not with the host's present values, but it could be with others


class Clauses:
    """The environments in which a comprehension's body stands. Raises what stops it, short of an unknown."""

    def __init__(self, ev: "Evaluator", comprehension: Comprehension, env: Env, certainty: Certainty) -> None:
        self.ev = ev
        self.comprehension = comprehension
        self.yields: list[tuple[Env, Trace | None, Certainty]] = []
        self.traces: list[Trace] = []  # of every clause
        self.unknowns: list[Trace] = []  # of the clauses that were unknown
        self.iterations = 0
        self.step(0, env, None, certainty)

    def step(self, index: int, env: Env, trace: Trace | None, certainty: Certainty) -> None:
        clauses = self.comprehension.clauses
        if index == len(clauses):
            self.yields.append((env, trace, certainty))
            return
        clause = clauses[index]
        if not isinstance(clause, For | If):
            self.step(index + 1, Env(env, env.vertex), trace, certainty)
            return
        ev = self.ev
        start = len(ev.seen)
        try:
            inner = (
                self.branches(clause, env) if isinstance(clause, If) else self.elements(clause, env, start)
            )
        except Failure as failure:
            if not failure.is_unknown and certainty is Certainty.SURE:
                raise
            inner = None
        read = ev.collect(start)
        if read is not None:
            self.traces.append(read)
            trace = joined(trace, read)
        if inner is None:
            self.unknowns += [read] if read else []
            certainty = Certainty.PERHAPS if certainty is Certainty.SURE else certainty
        elif inner or not (ev.tracing and read is not None and read.volatile):
            for each in inner:
                self.step(index + 1, each, trace, certainty)
            return
        else:
            certainty = Certainty.UNTAKEN
        placeholder = env if isinstance(clause, If) else Env(env, ev.data(UNKNOWN), UNKNOWN)
        self.step(index + 1, placeholder, trace, certainty)

    def branches(self, clause: If, env: Env) -> list[Env]:
        value = operand(self.ev, clause.condition, env)
        if type(value) is not bool:
            message = "cannot use {} (type {}) as a condition"
            raise fatal(clause.condition.pos, message, value, Text(type_name(value)))
        return [env] if value else []

    def elements(self, clause: For, env: Env, start: int) -> list[Env]:
        ev, source = self.ev, clause.source
        if not source.is_reference:
            source = Link(source.pos, ev.anonymous(source, env))
        found = evaluate(ev, source, env)
        value = ev.concrete(found, source.pos, COMPOSITE)
        if type(value) is not Vertex:
            message = "cannot range over {} (found {}, want list or struct)"
            raise fatal(source.pos, message, value, Text(type_name(value)))
        fields: list[tuple[Label, Vertex]] = ev.fields(value, source.pos)
        self.iterations += len(fields)
        if self.iterations > limits.ITERATIONS:
            raise limits.exceeded(clause.pos, "iterations of one comprehension", limits.ITERATIONS)
        ev.budget.allow(len(fields) * limits.STEPS_PER_ITERATION)
        ev.budget.spend(len(fields), clause.pos)
        loop = Loop(source, any(trace.volatile for trace in ev.seen[start:]), ev.revision)
        return [Env(env, arc, label, loop) for label, arc in fields]
