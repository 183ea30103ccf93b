"""The `$` fields: how a node is to be handled, as against what it is."""

import math
import re
from typing import Any

from ..domain.address import Address, parse_address, quote
from ..domain.config.nodes import Lifecycle, Move, Trigger
from ..domain.errors import DeedError, InvalidSpec
from ..domain.plans.ignore_changes import check_path, ignored_path
from ..domain.values.conform import BadValue
from ..domain.values.value import Value, ValuePath, map_leaves
from .builtin import BUILTIN_KEY
from .configuration import plain
from .cue.errors import Failure
from .cue.evaluator import Evaluator
from .cue.export import to_data
from .cue.format import path_text
from .cue.kinds import LIST
from .cue.report import as_error
from .cue.source import NOWHERE
from .cue.syntax import MAYBE, REGULAR, Special
from .cue.traces import Trace, subjects
from .cue.vertex import DIRECT, NO_ENV, Link, Vertex
from .discovery import address_of, position_of
from .program import HEADING
from .reference_paths import part_named_by
from .sites import Ephemeral, Read, Site

_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_PATHS = """Write paths such as "tags.Owner", "disk[0].size" and #"tags["a.b"]"#, or "*" for all."""
_OWN_STATE_FIELDS = ("path", "env", "store", "store_env", "estate", "key_file", "passphrase_env")
_SHARED_LOG = "deed keeps a log, which a team shares in PostgreSQL: set `store` in deed.toml."


def invalid(vertex: Vertex, what: str, hint: str) -> InvalidSpec:
    return InvalidSpec(f"{path_text(vertex)}: {what}", where=[position_of(vertex)], hint=hint)


def _held_to(ev: Evaluator, arc: Vertex, definition: str) -> Vertex:
    """The field, unified with a definition of the builtin package. Raises where it does not fit."""
    schema = ev.select(ev.container(ev.package(BUILTIN_KEY), NOWHERE), Special(definition, ""), NOWHERE)
    both = Vertex(arc.parent, arc.label, [*arc.conjuncts, (Link(NOWHERE, schema), NO_ENV, DIRECT)])
    both.pos = arc.pos
    if (failure := ev.validate(both)) is not None:
        raise as_error(failure, heading=HEADING)
    return both


def seconds_of(age: str) -> float:
    parts = re.fullmatch(r"([0-9]+)(\w+)", age)
    return float(parts[1]) * _SECONDS[parts[2]] if parts else math.inf if age == "never" else 0


class Meta:
    """Reads the `$` fields of one struct. One that hangs on an unknown reads as unset, and sets `waits`."""

    def __init__(self, ev: Evaluator, struct: Vertex) -> None:
        self.ev = ev
        self.struct = struct
        self.traces: list[Trace] = []
        self.waits = False

    def field(self, *labels: str) -> Vertex | None:
        vertex = self.struct
        for label in labels:
            arc = vertex.arcs.get(label)
            if arc is None or arc.presence > MAYBE:
                return None
            vertex = self.ev.expanded(arc)
            vertex = vertex.chosen or vertex
            self.traces += [trace for trace in (vertex.trace, vertex.shape) if trace is not None]
            failure = vertex.failure
            if arc.presence == MAYBE or vertex.undecided or (failure is not None and failure.is_unknown):
                self.waits = True
                self.refuse_ephemeral(vertex, vertex.trace)
                return None
            if failure is not None:
                raise as_error(failure, heading=HEADING)
        return vertex

    def refuse_ephemeral(self, vertex: Vertex, read: Trace | None) -> None:
        if read is not None and any(isinstance(mark, Ephemeral) for mark in read.marks):
            raise invalid(vertex, "cannot read an ephemeral value", "Use a tag or pravo.#Env.")

    def value(self, *labels: str) -> Any:
        vertex = self.field(*labels)
        if vertex is None:
            return None
        start = len(self.ev.seen)
        try:
            return to_data(self.ev, vertex, vertex.pos)
        except Failure as failure:
            if not failure.is_unknown:
                raise as_error(failure, heading=HEADING) from None
            self.waits = True
            return None
        finally:
            read = self.ev.collect(start)
            self.traces += [read] if read else []
            self.refuse_ephemeral(vertex, read)

    def references(self, *labels: str) -> list[Trigger]:
        """What each element of a list of references names."""
        vertex = self.struct
        for label in labels:
            arc = vertex.arcs.get(label)
            if arc is None or arc.presence > MAYBE:
                return []
            vertex = self.ev.default(arc)
        if vertex.failure is None and not vertex.kinds & LIST:
            raise invalid(vertex, "this must be a list", "Put it in brackets: [a, b].")
        found: list[Trigger] = []
        elements = [arc for label, arc in vertex.arcs.items() if type(label) is int]
        for element in elements if vertex.failure is None else [vertex]:
            start = len(self.ev.seen)
            self.ev.explore(element)
            read = self.ev.collect(start)
            value = element.chosen or element
            if value.failure is not None and value.failure.structural:
                continue  # a struct around the node itself
            if value.failure is not None and not value.failure.is_unknown and not value.volatile:
                raise as_error(value.failure, heading=HEADING)
            if isinstance(value.origin, Site):
                named = [Trigger(value.origin.address)]
            else:
                self.traces += [read] if read else []
                named = self._parts_read(element, read)
            if not named and not value.composite:
                hint = "Write a reference, without quotes, to a node or to a struct or list of nodes."
                raise invalid(element, "this names no node", hint)
            found += named
        return list(dict.fromkeys(found))

    def _parts_read(self, element: Vertex, read: Trace | None) -> list[Trigger]:
        parts = [
            Trigger(each.address, (each.attribute,) if each.attribute else ())
            for each in subjects([read] if read else [])
            if isinstance(each, Read)
        ]
        exact = part_named_by(self.ev, element) if parts else None
        if exact is None or len(exact.path) < 2:
            return parts
        return [exact, *(each for each in parts if each.address != exact.address)]

    def _ignored_path(self, site: Site, text: str) -> ValuePath:
        vertex = self.field("$lifecycle", "ignore_changes") or self.struct
        try:
            path = ignored_path(site.block, text)
            check_path(site.block, path)
        except BadValue as error:
            what = f"there is no attribute {quote(text)}" + f": {error.problem}" * (len(error.path) > 1)
            raise invalid(vertex, what, error.hint or _PATHS) from None
        except DeedError:
            raise invalid(vertex, f"{quote(text)} is not a path", _PATHS) from None
        return path

    def lifecycle(self, site: Site, default: Lifecycle) -> Lifecycle:
        if self.field("$lifecycle") is None:
            return default
        _held_to(self.ev, self.struct.arcs["$lifecycle"], "#Lifecycle")  # an embedded type is open within too
        ignored = tuple(
            self._ignored_path(site, text) for text in self.value("$lifecycle", "ignore_changes") or ()
        )
        age = self.value("$lifecycle", "refresh")
        return Lifecycle(
            create_before_destroy=bool(self.value("$lifecycle", "create_before_destroy")),
            prevent_destroy=self.value("$lifecycle", "prevent_destroy"),
            ignore_changes=ignored,
            refresh_seconds=default.refresh_seconds if age is None else seconds_of(age),
            replace_triggered_by=tuple(self.references("$lifecycle", "replace_triggered_by")),
        )

    def import_id(self) -> Value:
        value = self.value("$import")
        if value == "":
            raise invalid(self.struct.arcs["$import"], "the id is empty", "Give the id, or remove the field.")
        return map_leaves(value, plain)

    def moves(self) -> list[Move]:
        """One for each address that `$from` names. A list names them oldest first."""
        written = self.value("$from")
        if written is None:
            return []
        chain = [self._old_address(each) for each in (written if isinstance(written, list) else [written])]
        arc, new = self.struct.arcs["$from"], address_of(self.struct)
        if len(set(chain)) < len(chain):
            raise invalid(arc, "this names an address twice", "Keep the later one.")
        return [
            Move(old, new, position_of(arc), tuple(chain[index + 1 :])) for index, old in enumerate(chain)
        ]

    def _old_address(self, text: object) -> Address:
        arc, new = self.struct.arcs["$from"], address_of(self.struct)
        if not isinstance(text, str):
            raise invalid(arc, "the old address must be a string", 'Write it in quotes: $from: "old.name".')
        try:
            old = parse_address(text)
        except DeedError as error:
            raise invalid(arc, error.what, "Write it as `deed state list` shows it.") from None
        if old == new or not new:
            raise invalid(
                arc, "this is its own address", "Give the address that it had before, or remove $from."
            )
        return old


def refuse_remote_state(ev: Evaluator, vertex: Vertex) -> None:
    """Of pravo's back ends for state, deed has only the directory."""
    for label, arc in vertex.arcs.items():
        is_local = label in _OWN_STATE_FIELDS or (label == "backend" and ev.default(arc).atom == "local")
        if arc.presence == REGULAR and type(label) is str and not is_local:
            raise invalid(arc, "pravo's s3 and http state back ends are not supported", _SHARED_LOG)


def unsupported_field(ev: Evaluator, root: Vertex) -> InvalidSpec | None:
    arc = ev.default(root).arcs.get("$environments")
    if arc is None or arc.presence != REGULAR or isinstance(ev.default(arc).origin, Site):
        return None
    return invalid(
        arc,
        "pravo's environments are not supported",
        "Remove this field, and give each environment an [env.NAME] in deed.toml, with its own tags.",
    )


def settings_of(ev: Evaluator, root: Vertex) -> tuple[Meta, Lifecycle, str | None]:
    """The top-level `$settings`: the lifecycle that they make the default, and the state's path."""
    root = ev.default(root)
    arc = root.arcs.get("$settings")
    if arc is None or arc.presence != REGULAR:
        return Meta(ev, root), Lifecycle(), None
    meta = Meta(ev, ev.default(_held_to(ev, arc, "#Settings")))
    path = None
    if (state := meta.field("state")) is not None:
        refuse_remote_state(ev, state)
        path = meta.value("state", "path")
    return meta, Lifecycle(refresh_seconds=seconds_of(meta.value("refresh") or "always")), path
