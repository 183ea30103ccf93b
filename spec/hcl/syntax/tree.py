"""The syntax tree. `pos` is where each part starts."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TypeAlias

from ..errors import Pos
from ..values.value import Value


@dataclass(slots=True, eq=False)
class Expression:
    pos: Pos


@dataclass(slots=True, eq=False)
class Splat:
    """`[*]` or `.*`, with the steps that are taken from each element."""

    steps: "list[Step]"


Step: TypeAlias = str | Expression | Splat  # an attribute, an index, or a splat


@dataclass(slots=True, eq=False)
class Literal(Expression):
    value: Value


@dataclass(slots=True, eq=False)
class Reference(Expression):
    name: str
    steps: list[Step]


@dataclass(slots=True, eq=False)
class Traversal(Expression):
    """Steps from anything but a name."""

    source: Expression
    steps: list[Step]


@dataclass(slots=True, eq=False)
class Parenthesized(Expression):
    """Also a template that is one interpolation and nothing else, which keeps its value's type."""

    inner: Expression


@dataclass(slots=True, eq=False)
class Template(Expression):
    parts: list[Expression]


@dataclass(slots=True, eq=False)
class TupleConstructor(Expression):
    elements: list[Expression]


@dataclass(slots=True, eq=False)
class ObjectConstructor(Expression):
    items: list[tuple[Expression, Expression]]  # a bare name as a key is a `Literal` here
    has_unique_keys: bool = False  # JSON's rule; elsewhere the last one counts


@dataclass(slots=True, eq=False)
class Call(Expression):
    name: str
    arguments: list[Expression]
    expands_last: bool = False


@dataclass(slots=True, eq=False)
class Unary(Expression):
    operator: str
    operand: Expression


@dataclass(slots=True, eq=False)
class Binary(Expression):
    """A run of operators of one precedence, from left to right. A long one needs no deep recursion."""

    first: Expression
    rest: list[tuple[str, Expression]]


@dataclass(slots=True, eq=False)
class Conditional(Expression):
    condition: Expression
    if_true: Expression
    if_false: Expression


@dataclass(slots=True, eq=False)
class For(Expression):
    key_name: str | None
    value_name: str
    collection: Expression
    key: Expression | None  # None where it makes a tuple
    value: Expression
    condition: Expression | None = None
    groups: bool = False
    length: int = 0  # of its text, which is what one turn costs


@dataclass(slots=True, eq=False)
class TemplateFor(Expression):
    loop: For


class Attribute:
    """`name = expression`. In JSON, only its reader knows how a string is meant, or that it is a block."""

    __slots__ = ("_expression", "name", "pos")

    def __init__(self, name: str, pos: Pos, expression: Expression) -> None:
        self.name, self.pos, self._expression = name, pos, expression

    def expression(self) -> Expression:
        return self._expression

    def constant(self) -> Expression:
        """Where nothing can be referred to, so that a JSON string is no template."""
        return self._expression

    def syntax(self) -> Expression:
        """Where it is read and not evaluated, as a type or an address is."""
        return self._expression

    def as_blocks(self, labels: int) -> "list[Block] | None":
        return None


@dataclass(slots=True, eq=False)
class Block:
    type: str
    labels: list[str]
    body: "Body"
    pos: Pos


@dataclass(slots=True, eq=False)
class Body:
    attributes: dict[str, Attribute] = field(default_factory=dict)
    blocks: list[Block] = field(default_factory=list)
    has_json: bool = False

    def with_blocks(self, labels: Mapping[str, int]) -> "Body":
        """With JSON's properties of these names read as blocks that have so many labels."""
        if not self.has_json:
            return self
        body = Body({}, list(self.blocks), has_json=True)
        for name, attribute in self.attributes.items():
            if (blocks := attribute.as_blocks(labels[name]) if name in labels else None) is None:
                body.attributes[name] = attribute
            else:
                body.blocks += blocks
        return body
