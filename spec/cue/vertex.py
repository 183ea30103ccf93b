"""Vertices: the places of a value tree, each holding the expressions that were written for it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, ClassVar, Final, NamedTuple, Protocol, TypeAlias

from .errors import Failure
from .kinds import ANY
from .source import NOWHERE, Pos
from .syntax import REGULAR, Expr, Label, Let, Special, StructLit
from .traces import SECRET, Trace, joined

if TYPE_CHECKING:
    from .calls import Validator
    from .closedness import Scope
    from .expansion import Expansion
    from .outlines import Outline
    from .rules import Rule
    from .scalars import Bound

NO_ATOM: Final[Any] = type("NoAtom", (), {})()
FOREVER: Final = 1 << 60
REPEATED: Final = NOWHERE._replace()  # the entry of a conjunct that has already come by another way

# What checking found throughout a vertex. A SOUND one has no fatal failure, and read nothing of the host's.
UNTRIED, UNSURE, SOUND, CONCRETE = range(4)


class Loop(NamedTuple):
    """What a loop ran over, so that an element can be found again once the source has changed."""

    source: Expr
    volatile: bool
    revision: int


class Env:
    """One lexical scope: a struct's vertex, or what a clause or an alias binds."""

    __slots__ = ("key", "lets", "loop", "results", "up", "vertex", "via")

    def __init__(
        self, up: "Env | None", vertex: "Vertex", key: Any = None, loop: "Loop | None" = None
    ) -> None:
        self.loop = loop
        self.up = up
        self.vertex = vertex
        self.key = key
        self.lets: dict[Let, Vertex] | None = None
        self.results: dict[Any, tuple[int, Any]] | None = None  # see `results`
        self.via: Via | None = None  # of a struct


class Via:
    """How a conjunct reached its vertex. Its fields inherit this."""

    __slots__ = ("cyclic", "entry", "references", "scopes", "trace")

    def __init__(
        self,
        scopes: "tuple[Scope, ...]" = (),
        references: "tuple[tuple[Vertex, Vertex], ...]" = (),
        cyclic: bool = False,
        trace: Trace | None = None,
        entry: Pos | None = None,
    ) -> None:
        self.scopes = scopes  # the definitions and embeddings around it, outermost first
        self.references = references  # each vertex that was copied on the way, and where to
        self.cyclic = cyclic  # whether one of them was copied into itself
        self.trace = trace  # what the conditions and keys around it read
        self.entry = entry  # the first reference on the way, which decides the order of fields

    def within(self, *scopes: "Scope") -> "Via":
        return Via(self.scopes + scopes, self.references, self.cyclic, self.trace, self.entry)

    def having_read(self, trace: Trace | None) -> "Via":
        if trace is None:
            return self
        return Via(self.scopes, self.references, self.cyclic, joined(self.trace, trace), self.entry)


DIRECT: Final = Via()
Conjunct: TypeAlias = tuple[Expr, Env, Via]
Turn: TypeAlias = tuple[int, ...]  # the disjuncts picked before, then the number of each task on the way


class Origin(Protocol):
    """The host's say over a struct: what its fields are to those who read them."""

    trace: Trace  # recorded by whatever reads the struct

    def owns(self, struct: "Vertex") -> bool:
        """Whether the struct is the original, and no copy."""
        ...

    def hides(self, steps: "list[str | int]") -> bool:
        """Whether what is written at that place within it is secret, though it carries no mark."""
        ...

    def read(self, struct: "Vertex", label: str, lexical: bool) -> "Vertex | None":
        """The field, or None to take it as it was written."""
        ...

    def labels(self, struct: "Vertex") -> Iterable[str]: ...


class Vertex:
    """Nothing but its place and its conjuncts is set until the evaluator expands it."""

    presence = REGULAR
    pos: Pos = NOWHERE  # of its label
    anonymous = False  # an operand or a `let`, not a field
    is_let = False
    unchecked = False  # a validator's view of the value that it checks
    stamp = 0  # the last epoch for which the rest holds
    volatile = False
    work: "Expansion | None" = None  # while it is being expanded

    kinds = ANY
    atom: Any = NO_ATOM
    checks: "Sequence[Bound | Validator]" = ()
    arcs: "dict[Label, Vertex]" = {}
    tail: Sequence[Conjunct] | None = None  # what an open list asks of further elements
    composite = False  # a struct or a list was written for it
    plain = True  # no struct, list or disjunction was, so its value can stand in for its conjuncts
    members: "Sequence[Member]" = ()
    rules: "Sequence[Rule]" = ()
    opened: "Sequence[tuple[Scope, ...]]" = ()  # the scopes of each `matchN` or `matchIf`, here or above
    failure: Failure | None = None
    undecided: Failure | None = None  # its set of fields hangs on an unknown
    open_ended = False  # and those fields could have any name
    doubtful = False  # an unknown that may yet break a constraint
    possible: "Sequence[Vertex]" = ()  # what an unknown may turn out to hold
    disjuncts: "Sequence[tuple[Vertex, bool]]" = ()  # with whether each is a default
    chosen: "Vertex | None" = None  # the only disjunct or default, or the vertex whose value it shares
    summary: Expr | None = None  # a disjunction of scalars that can stand in for its conjuncts
    sources: "Sequence[Vertex]" = ()  # the vertices whose conjuncts it copied
    stands_for: Sequence[Conjunct] = ()  # those of the vertex of which it is only another name
    unset_tag: str | None = None
    trace: Trace | None = None
    shape: Trace | None = None  # what decided its set of fields
    waits_for: Trace | None = None  # the part of that which is unknown
    origin: Origin | None = None

    # What spares work, and changes no value
    outline: "Outline | None" = None
    named: "Sequence[Vertex]" = ()  # the sources that its own conjuncts name
    definitions: "Sequence[Vertex]" = ()  # the sources that close it, with no embedding to widen them
    keeps_order = False  # of the one value that it names
    is_copied = False
    grade = UNTRIED
    size = 1  # how many values it holds, once it is graded
    passed = False  # its validators did, and read nothing of the host's
    original: "Vertex | None" = None  # a concrete value of which it is a copy, in the same order

    def __init__(self, parent: "Vertex | None", label: Label | None, conjuncts: list[Conjunct]) -> None:
        self.parent = parent
        self.label = label
        self.conjuncts = conjuncts
        self.depth: int = parent.depth + 1 if parent else 0

    @property
    def is_shared(self) -> bool:
        return self.chosen is not None and not self.disjuncts

    def alternatives(self) -> "list[Vertex]":
        """The other vertices that hold its value: its disjuncts, or the one that it shares."""
        return [each for each, _ in self.disjuncts] or ([self.chosen] if self.chosen else [])

    def reset(self) -> None:
        state = self.__dict__
        for name in [name for name in state if name not in _KEPT]:
            del state[name]

    def path(self) -> list[Label]:
        labels: list[Label] = []
        vertex: Vertex | None = self
        while vertex is not None:
            if vertex.label is not None:
                labels.append(vertex.label)
            vertex = vertex.parent
        return labels[::-1]

    def is_within(self, other: "Vertex") -> bool:
        """Disjuncts share their vertex's conjuncts, and count as that vertex."""
        vertex: Vertex | None = self
        while vertex is not None and vertex.depth > other.depth:
            vertex = vertex.parent
        return vertex is not None and vertex.conjuncts is other.conjuncts

    def in_definition(self) -> bool:
        return any(isinstance(label, Special) and label.is_definition for label in self.path())

    def in_operand(self) -> bool:
        return self.anonymous or (self.parent is not None and self.parent.in_operand())

    def is_secret(self) -> bool:
        vertex: Vertex | None = self
        while vertex is not None:
            if vertex.trace is not None and SECRET in vertex.trace.marks:
                return True
            vertex = vertex.parent
        return self.is_secret_by_place()

    def is_secret_by_place(self) -> bool:
        steps: list[str | int] = []
        vertex = self
        while vertex.parent is not None and isinstance(vertex.label, str | int):
            steps.insert(0, vertex.label)
            vertex = vertex.parent
            if vertex.origin is not None:
                return vertex.origin.hides(steps)
        return False

    def has_marked_label(self) -> bool:
        """Whether its label may have been made from a secret, or from another marked value."""
        parent = self.parent
        if parent is None or parent.trace is None or not parent.trace.marks or type(self.label) is not str:
            return False
        return not any(type(m.source) is StructLit and self.label in m.labels for m in parent.members)

    def positions(self) -> list[Pos]:
        return [self.pos, *(expr.pos for expr, _, _ in self.conjuncts)]


_KEPT = {"parent", "label", "conjuncts", "depth", "presence", "pos", "anonymous", "is_let", "volatile"}
NO_ENV: Final = Env(None, Vertex(None, None, []))


class Member:
    """One of the structs that were unified into a vertex."""

    __slots__ = ("env", "labels", "patterns", "source", "turn", "via")

    def __init__(self, source: Any, labels: Any, env: Env, via: Via, turn: Turn) -> None:
        self.source = source  # a `StructLit`, `Native` or `Data`
        self.labels = labels  # the fields that it declares, in order
        self.env = env
        self.via = via
        self.turn = turn
        self.patterns: tuple[Rule, ...] = ()


@dataclass(slots=True, eq=False)
class Native(Expr):
    """A struct that the host supplies. A field gets a vertex only once something else names it."""

    is_open: ClassVar[bool] = False
    closes: ClassVar[bool] = False  # however it is reached, as if through a definition

    def labels(self) -> Iterable[Label]:
        raise NotImplementedError

    def field(self, label: Label) -> tuple[int, Expr] | None:
        """Its presence and value. The value's scope is the struct's vertex."""
        raise NotImplementedError

    def explain(self, label: Label) -> str | None:
        """A hint for one who names a field that it lacks."""
        return None


@dataclass(slots=True, eq=False)
class Data(Expr):
    """Plain data, from a builtin or the host. A part may be a `Vertex`, an `Expr` or `UNKNOWN`."""

    value: Any
    is_open: ClassVar[bool] = False


@dataclass(slots=True, eq=False)
class Link(Expr):
    target: Vertex
    is_reference: ClassVar[bool] = True


@dataclass(slots=True, eq=False)
class AsData(Expr):
    """The value that a vertex has come to, in place of what was written for it."""

    target: Vertex


@dataclass(slots=True, eq=False)
class Traced(Expr):
    """A value with marks or reads of its own."""

    value: Expr
    trace: Trace


@dataclass(slots=True, eq=False)
class Failed(Expr):
    failure: Failure


@dataclass(slots=True, eq=False)
class Perhaps(Expr):
    """What a comprehension may add once its unknown clauses are known. None is anything."""

    value: Expr | None


@dataclass(slots=True, eq=False)
class Shadowed(Expr):
    """A scalar field of unknown name may turn out to be this one, so no default may be taken."""

    trace: Trace


@dataclass(slots=True, eq=False)
class UnsetTag(Expr):
    name: str


@dataclass(slots=True, eq=False)
class Closed(Expr):
    value: Expr
