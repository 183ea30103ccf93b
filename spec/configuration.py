"""What the author set on one node, as the engine takes it."""

import base64
from decimal import Decimal
from typing import Any

from ..domain.config.nodes import NodeKind
from ..domain.errors import DeedError, InvalidSpec
from ..domain.values.schema import Block
from ..domain.values.value import UNKNOWN, Marked, ValuePath
from .cue.errors import Failure, Severity, not_allowed, required_but_absent
from .cue.evaluator import Evaluator
from .cue.excerpts import Mask, excerpt_of
from .cue.format import path_text
from .cue.kinds import LIST
from .cue.ordering import in_export_order
from .cue.report import as_error, mask_near
from .cue.rules import NativeRule
from .cue.source import user_positions
from .cue.syntax import MAYBE, REGULAR, REQUIRED, FieldReference, Selector, Special
from .cue.traces import SECRET, Trace
from .cue.vertex import NO_ATOM, Vertex
from .natives import DOLLAR_FIELDS, BlockStruct
from .program import HEADING
from .recognition import has_kind, is_constraint, is_made_as_node, is_written
from .sites import Ephemeral, Site

_BARE: Any = object()  # a type with no value


def plain(atom: Any) -> Any:
    """An atom as a domain value."""
    if type(atom) is Decimal and atom == atom.to_integral_value() and atom.adjusted() < 400:
        return int(atom)
    return base64.b64encode(atom).decode() if type(atom) is bytes else atom


def attributes_of(site: Site, struct: Vertex) -> list[tuple[str, Vertex]]:
    block = site.block
    return [
        (label, arc)
        for label, arc in struct.arcs.items()
        if type(label) is str
        and arc.presence <= REQUIRED
        and (label in block.attributes or label in block.blocks)
        and is_written(arc)
    ]


def everything_read(site: Site, struct: Vertex) -> list[Trace]:
    """What configuring the node could read. Raises for a mistake that no result can mend."""
    traces = [trace for trace in (struct.trace, struct.shape) if trace is not None]
    if (failure := _stray_field(site, struct)) is not None:
        raise as_error(failure, heading=HEADING)
    for _, arc in attributes_of(site, struct):
        _gather(site, arc, traces)
    return traces


def read_within(site: Site, arc: Vertex) -> list[Trace]:
    traces: list[Trace] = []
    _gather(site, arc, traces)
    return traces


def _stray_field(site: Site, struct: Vertex) -> Failure | None:
    """Embedding a type opens it, but the provider would never see a field that its schema lacks."""
    attributes, blocks = site.block.attributes, site.block.blocks
    for label, arc in struct.arcs.items():
        if label in attributes or label in blocks or type(label) is not str:
            continue
        if label not in DOLLAR_FIELDS and arc.presence == REGULAR:
            return _not_allowed(arc, struct)
    return None


def _block_struct(vertex: Vertex) -> BlockStruct | None:
    for rule in vertex.rules:
        if type(rule) is NativeRule and type(rule.native) is BlockStruct:
            return rule.native
    return None


def _stray_in_block(block: Vertex) -> Failure | None:
    """Embedding a type opens the blocks within it too."""
    if (native := _block_struct(block)) is not None:
        for label, arc in block.arcs.items():
            if type(label) is str and arc.presence == REGULAR and not native.has(label):
                return _not_allowed(arc, block)
    return None


def _not_allowed(arc: Vertex, struct: Vertex) -> Failure:
    # A suggestion of the nearest name would give a secret label away.
    return not_allowed(arc, struct).but(refused=None if arc.has_marked_label() else struct)


def _gather(site: Site, arc: Vertex, traces: list[Trace]) -> None:
    ev = site.host.ev
    outer = ev.expanded(arc)
    for vertex in [outer, *outer.alternatives()]:
        traces += [trace for trace in (vertex.trace, vertex.shape) if trace is not None]
        failure = vertex.failure
        if failure is not None and failure.missing and not vertex.volatile:
            raise as_error(failure, heading=HEADING)
        if failure is not None and failure.severity is Severity.CYCLE and _selects_from_itself(arc):
            hint = "A name means the nearest field of that name. Rename one, or put this label in quotes."
            raise as_error(failure.but(hint=hint), heading=HEADING)
        if vertex.rules and (stray := _stray_in_block(vertex)) is not None:
            raise as_error(stray, heading=HEADING)
        if is_made_as_node(vertex):
            raise InvalidSpec(
                f"{path_text(arc)} is a whole node, which cannot be part of {site.address}",
                where=[pos.resolved() for pos in user_positions(arc.positions())[:1]],
                hint="Declare it on its own, and refer to its attributes here, such as its id.",
            )
        for label, inner in list(vertex.arcs.items()):
            if type(label) is not Special and inner.presence <= MAYBE:
                _gather(site, inner, traces)


def _selects_from_itself(arc: Vertex) -> bool:
    """As in `{a: a.id}`."""
    bases = [expr.base for expr, _, _ in arc.conjuncts if type(expr) is Selector]
    return any(type(base) is FieldReference and (base.up, base.label) == (0, arc.label) for base in bases)


def _add_empty_collections(block: Block, values: dict[str, Any]) -> None:
    """In CUE, `[...T]` and `{[string]: T}` are empty as they stand, so a required one is never unset."""
    for name, attribute in block.attributes.items():
        if attribute.required and name not in values and attribute.type.element is not None:
            values[name] = {} if attribute.type.kind == "map" else []


class Configuration:
    """Walks one node's attributes, against whatever results the host now shows."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.ev: Evaluator = site.host.ev
        self.secret: set[ValuePath] = set()
        self.ephemeral: dict[ValuePath, str] = {}

    def of(self, vertex: Vertex) -> Marked:
        ev, block = self.ev, self.site.block
        outer = ev.expanded(vertex)
        struct = outer.chosen or outer
        values: dict[str, Any] = {}
        if struct.failure is not None and not struct.failure.is_unknown:
            raise self.error(struct, struct.failure, ())
        if (stray := _stray_field(self.site, struct)) is not None:  # a label may come from a result
            raise failed(struct, stray)
        for label, arc in attributes_of(self.site, struct):
            if not is_constraint(block, label, ev.default(arc)):
                self.put(values, label, arc, ())
        if struct.open_ended or struct.failure is not None:
            settable = [name for name, each in block.attributes.items() if each.required or each.optional]
            values = dict.fromkeys([*settable, *block.blocks], UNKNOWN) | values
        elif struct.checks:
            self.check(struct, ())
        _add_empty_collections(block, values)
        if struct.trace is not None and struct.trace.marks:
            for label in values:
                self.mark(struct.trace, (label,))
        if self.site.kind is NodeKind.OUTPUT and "value" not in values:
            raise self.not_concrete(struct.arcs["value"], struct.arcs["value"], ("value",))
        if self.site.kind is NodeKind.CALL and "args" not in values:
            values["args"] = []
        return Marked(values, frozenset(self.secret), self.ephemeral)

    def of_input(self, arc: Vertex, inputs: Vertex) -> Marked:
        """One input of a module, as an output's value is given."""
        if (value := self.value(arc, ("value",))) is _BARE:
            raise self.not_concrete(arc, arc, ("value",))
        if inputs.trace is not None:
            self.mark(inputs.trace, ("value",))
        return Marked({"value": value}, frozenset(self.secret), self.ephemeral)

    def put(self, values: dict[str, Any], label: str, arc: Vertex, path: ValuePath) -> None:
        if arc.presence == REQUIRED:
            raise self.error(arc, required_but_absent(arc), (*path, label))
        if (value := self.value(arc, (*path, label))) is not _BARE:
            values[label] = value

    def mark(self, trace: Trace, path: ValuePath) -> None:
        if SECRET in trace.marks:
            self.secret.add(path)
        if sources := [mark.address for mark in trace.marks if isinstance(mark, Ephemeral)]:
            self.ephemeral.setdefault(path, min(sources))

    def value(self, arc: Vertex, path: ValuePath) -> Any:
        outer = self.ev.expanded(arc)
        vertex = outer.chosen or outer
        value = self.unmarked(arc, vertex, path)
        if value is not _BARE:
            for trace in (outer.trace, vertex.trace):
                if trace is not None and trace.marks:
                    self.mark(trace, path)
        return value

    def unmarked(self, arc: Vertex, vertex: Vertex, path: ValuePath) -> Any:
        failure = vertex.failure
        if failure is not None and not failure.is_unknown and arc.presence != MAYBE:
            raise self.error(arc, failure, path)
        if failure is not None or arc.presence == MAYBE or vertex.undecided is not None:
            start = len(self.ev.seen)
            self.ev.explore(vertex)
            if (read := self.ev.collect(start)) is not None:
                self.mark(read, path)
            return UNKNOWN
        if vertex.atom is not NO_ATOM:
            return plain(vertex.atom)
        if not vertex.composite:
            culprit = _unset_source(arc)
            if culprit is not None or self.site.kind is NodeKind.OUTPUT:
                raise self.not_concrete(arc, culprit or arc, path)
            return _BARE
        if vertex.checks:
            self.check(vertex, path)
        if vertex.kinds == LIST:
            items = [
                self.value(inner, (*path, i)) for i, inner in list(vertex.arcs.items()) if type(i) is int
            ]
            return [None if item is _BARE else item for item in items]
        if vertex.rules and (stray := _stray_in_block(vertex)) is not None:
            raise failed(arc, stray)
        values: dict[str, Any] = {}
        fields = [
            (label, a) for label, a in vertex.arcs.items() if type(label) is str and a.presence <= REQUIRED
        ]
        for label, inner in in_export_order(self.ev, vertex, fields):
            if is_written(inner):
                self.put(values, label, inner, path)
        if (native := _block_struct(vertex)) is not None:
            _add_empty_collections(native.block, values)
        return values

    def check(self, vertex: Vertex, path: ValuePath) -> None:
        failure = self.ev.run_validators(vertex)
        if failure is not None and not failure.is_unknown and (failure.is_fatal or failure.culprit is None):
            raise self.error(vertex, failure, path)

    def error(self, arc: Vertex, failure: Failure, path: ValuePath) -> DeedError:
        culprit = failure.culprit
        if failure.severity is Severity.INCOMPLETE and culprit is not None and culprit.presence == REGULAR:
            return self.not_concrete(arc, _unset_source(culprit) or culprit, path)
        return failed(arc, failure)

    def not_concrete(self, arc: Vertex, culprit: Vertex, path: ValuePath) -> DeedError:
        name = path_text(culprit)
        what = "value is" if name == path_text(arc) else f"value depends on {name}, which is"
        if culprit.unset_tag is not None:
            hint = f"Set it with -t {culprit.unset_tag}=VALUE, or give it a default."
        elif any(source.conjuncts is culprit.conjuncts for source in culprit.sources):
            hint = f"{name} refers to itself, as a name means the nearest field of that name. Rename one."
        elif culprit.parent is not None and has_kind(culprit.parent) and culprit.parent.origin is None:
            hint = "A hidden field or a definition declares nothing, so it never gets a result."
        else:
            hint = f"Give {name} a value or a default."
        places = user_positions([arc.pos, culprit.pos]) or user_positions(self.site.vertex.positions())[:1]
        return DeedError(
            f"{path_text(arc)}: {what} not concrete (is a -t tag missing?)",
            where=[pos.resolved() for pos in places],
            excerpt=excerpt_of(places, Mask.LITERALS if arc.is_secret() else mask_near(arc)),
            hint=hint,
        )


def failed(arc: Vertex, failure: Failure) -> DeedError:
    """The spec loaded, so this is an error of the run and not of the spec."""
    error = as_error(failure, secret=arc.is_secret())
    what, name = error.what, path_text(arc)
    if failure.vertex is None or not what.startswith(name):
        what = f"{name}: {what}"
    own = [pos.resolved() for pos in user_positions(arc.positions())[:1]]
    return DeedError(what, where=dict.fromkeys([*error.where, *own]), excerpt=error.excerpt, hint=error.hint)


def _unset_source(arc: Vertex) -> Vertex | None:
    """The field, at the end of any references, that a value is waiting for. A definition is just a type."""
    visited: list[Vertex] = []
    found = None
    queue = [arc]
    for vertex in queue:
        if vertex.unset_tag is not None:
            return vertex
        for source in [s for each in (vertex, *(d for d, _ in vertex.disjuncts)) for s in each.sources]:
            if source not in visited and not source.in_definition():
                visited.append(source)
                queue.append(source)
                found = source if source.label is not None else found
    return found
