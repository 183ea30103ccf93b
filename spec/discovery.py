"""The walk that finds a spec's nodes."""

from collections.abc import Iterable
from typing import NamedTuple

from ..domain.address import Address, format_address, quote
from ..domain.config.nodes import NodeKind
from ..domain.errors import InvalidSpec, SourcePosition, did_you_mean
from .builtin import BUILTIN_DEFINITIONS, BUILTIN_IMPORT
from .cue.errors import required_but_absent
from .cue.format import path_text
from .cue.report import as_error
from .cue.source import user_positions
from .cue.syntax import MAYBE, REGULAR, REQUIRED, Special
from .cue.traces import Trace
from .cue.vertex import FOREVER, Vertex
from .possibilities import possible_within, possible_within_undecided
from .program import HEADING
from .recognition import has_kind, is_made_as_node, written_kind
from .sites import Host, Site


class Found(NamedTuple):
    site: Site
    vertex: Vertex  # the field, which may be a disjunction
    struct: Vertex  # its value
    around: tuple[Trace, ...]  # the results that chose the structs and lists around it


def position_of(vertex: Vertex) -> SourcePosition | None:
    places = user_positions(vertex.positions())
    if not places and vertex.parent is not None:
        return position_of(vertex.parent)
    return places[0].resolved() if places else None


def address_of(vertex: Vertex) -> Address:
    return format_address(label for label in vertex.path() if not isinstance(label, Special))


def not_through_a_provider(vertex: Vertex, family: str, type_name: str) -> InvalidSpec:
    return InvalidSpec(
        f"{path_text(vertex)} was not built through a provider. Declare a provider, for example\n"
        "\t$aws: awsp.#Provider & {...}\n"
        f"and build the resource through it: $aws.{family}.{type_name} & {{...}}",
        where=[position_of(vertex)],
        hint="The provider must be a regular field: a hidden field or a definition declares nothing.",
    )


class Discovery:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.ev = host.ev
        self.nodes: list[Found] = []
        self.aliases: list[Found] = []
        self.policies: list[Vertex] = []
        self.undecided: list[Vertex] = []  # containers whose members hang on an unknown
        self.movable: list[tuple[Vertex, bool]] = []  # structs with `$from`, and whether they hold nodes
        self.walk(host.root)

    def walk(self, vertex: Vertex, around: tuple[Trace, ...] = ()) -> bool:
        """Whether there is, or may be, a node at or below the vertex."""
        outer = self.ev.expanded(vertex)
        if outer.is_shared:
            return False
        struct = outer.chosen or outer
        failure = struct.failure
        if failure is not None and failure.is_fatal:
            raise as_error(failure, heading=HEADING)
        if isinstance(struct.origin, Site):
            (self.nodes if struct.origin.owns(struct) else self.aliases).append(
                Found(struct.origin, outer, struct, around)
            )
            return True
        if has_kind(struct):
            self.stray(struct)
            return False
        if failure is not None or struct.disjuncts:
            return self.unsettled(outer, struct)
        if not struct.arcs and struct.undecided is None:
            return False
        around += tuple(each.trace for each in (outer, struct) if each.trace and each.trace.volatile)
        holds = struct.undecided is not None and self.may_hold_nodes(struct.possible)
        for label, arc in list(struct.arcs.items()):
            if type(label) is Special or label == "$settings":
                continue
            if arc.presence == REGULAR:
                if self.walk(arc, around):
                    holds = True
                    self.refuse_secret_key(arc)
            elif arc.presence == MAYBE:
                holds = holds or self.may_hold_nodes([arc])
            elif arc.presence == REQUIRED:
                raise as_error(required_but_absent(arc), heading=HEADING)
        if (moved := struct.arcs.get("$from")) is not None and moved.presence == REGULAR:
            self.movable.append((struct, holds))
        if holds:
            self.pin(outer, struct)
        return holds

    def pin(self, outer: Vertex, struct: Vertex) -> None:
        """This declaration's nodes stay where they are, whatever results come later."""
        outer.stamp = struct.stamp = FOREVER
        if struct.undecided is not None or struct.failure is not None:
            self.refuse_possible_policy(struct)
            self.undecided.append(struct)

    def unsettled(self, outer: Vertex, struct: Vertex) -> bool:
        """A value that is unknown or incomplete. If nodes may hide in it, it is never passed over."""
        failure = struct.failure or self.ev.not_concrete(struct, struct.pos).but(vertex=struct)
        holds = self.may_hold_nodes([struct, *failure.candidates])
        if failure.is_unknown:
            if holds:
                self.pin(outer, struct)
            return holds
        if holds or ((failure.missing or struct.composite or struct.members) and not struct.volatile):
            error = as_error(failure, heading=HEADING)
            if not failure.missing:
                error.hint = f"What {path_text(struct) or 'the spec'} declares hangs on this. {error.hint}"
            raise error
        return False

    def may_hold_nodes(self, vertices: Iterable[Vertex]) -> bool:
        return any(map(has_kind, possible_within(self.ev, vertices)))

    def refuse_possible_policy(self, struct: Vertex) -> None:
        for each in possible_within_undecided(self.ev, struct):
            if is_made_as_node(each) and written_kind(self.ev, each) == "policy":
                raise InvalidSpec(
                    f"whether {path_text(struct) or 'the spec'} has this policy hangs on a node's result",
                    where=[position_of(each)],
                    hint="A policy judges the plan that gives that result. Choose it by a tag instead.",
                )

    def refuse_secret_key(self, arc: Vertex) -> None:
        if arc.has_marked_label():
            assert arc.parent is not None
            raise InvalidSpec(
                f"a key in {path_text(arc.parent) or 'the spec'} is made from a sensitive or ephemeral value",
                where=[position_of(arc)],
                hint="A key becomes part of an address, which is logged in the clear. Use another key.",
            )

    def stray(self, struct: Vertex) -> None:
        kind = written_kind(self.ev, struct)
        if kind == "policy" and is_made_as_node(struct):
            self.policies.append(struct)
            return
        if kind in (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.EPHEMERAL, NodeKind.CALL):
            raise not_through_a_provider(struct, "#Resource", "TYPE")
        if kind == NodeKind.PROVIDER:
            what, hint = (
                "is not made from a provider's #Provider",
                "Import the provider, and use its #Provider.",
            )
        elif definition := BUILTIN_DEFINITIONS.get(kind):
            what = f"is not made from pravo.{definition}"
            hint = f'Import "{BUILTIN_IMPORT}", and write pravo.{definition} & {{...}} without $kind.'
        else:
            what = (
                f"has the unknown $kind {quote(kind)}"
                if isinstance(kind, str)
                else "has a $kind that is no string"
            )
            hint = (
                did_you_mean(str(kind), NodeKind)
                or "$kind is set by the definition that a node is made from."
            )
        name = path_text(struct) or "the spec"
        raise InvalidSpec(f"{name} {what}", where=[position_of(struct.arcs["$kind"])], hint=hint)
