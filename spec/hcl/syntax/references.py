"""What an expression refers to, found without evaluating it."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from .tree import (
    Binary,
    Call,
    Conditional,
    Expression,
    For,
    Literal,
    ObjectConstructor,
    Parenthesized,
    Reference,
    Splat,
    Step,
    Template,
    TemplateFor,
    Traversal,
    TupleConstructor,
    Unary,
)


@dataclass(slots=True)
class Uses:
    # Each with the names that loops around it bind, which its indexes may use.
    references: list[tuple[Reference, frozenset[str]]] = field(default_factory=list)
    calls: list[Call] = field(default_factory=list)

    def add(self, expression: Expression, bound: frozenset[str] = frozenset()) -> "Uses":
        inner: Iterable[Expression | None] = ()
        match expression:
            case Literal():
                return self
            case Reference():
                if expression.name not in bound:
                    self.references.append((expression, bound))
                inner = _indexes(expression.steps)
            case Call():
                self.calls.append(expression)
                inner = expression.arguments
            case Template():
                inner = expression.parts
            case Conditional():
                inner = expression.condition, expression.if_true, expression.if_false
            case Binary():
                inner = [expression.first, *[operand for _, operand in expression.rest]]
            case TupleConstructor():
                inner = expression.elements
            case ObjectConstructor():
                inner = [part for item in expression.items for part in item]
            case Traversal():
                inner = [expression.source, *_indexes(expression.steps)]
            case Parenthesized(inner=only) | Unary(operand=only) | TemplateFor(loop=only):
                inner = [only]
            case For():
                self.add(expression.collection, bound)
                bound = bound | {expression.value_name, expression.key_name or expression.value_name}
                inner = expression.key, expression.value, expression.condition
        for each in inner:
            if each is not None:
                self.add(each, bound)
        return self


def _indexes(steps: list[Step]) -> list[Expression]:
    found = []
    for step in steps:
        if not isinstance(step, str):
            found += _indexes(step.steps) if isinstance(step, Splat) else [step]
    return found
