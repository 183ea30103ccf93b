"""Values for a person to read: `deed eval` and `deed state query`."""

from dataclasses import dataclass
from typing import Any

from ..domain.address import address_steps, format_address
from ..domain.errors import DeedError
from ..domain.immutable import immutable
from ..domain.secrets.redaction import HIDDEN, Redacted
from ..domain.values.value import UNKNOWN, Marked
from .configuration import plain
from .cue.errors import CueError, Failure, required_but_absent
from .cue.evaluator import Evaluator
from .cue.expressions import evaluate
from .cue.format import atom_text, block_text, constraint_text, label_text
from .cue.kinds import LIST
from .cue.packages import Program
from .cue.report import as_error
from .cue.source import NOWHERE
from .cue.syntax import MAYBE, OPTIONAL, REGULAR, REQUIRED, Conjunction, Label, Special
from .cue.traces import SECRET
from .cue.unparse import expression_text
from .cue.vertex import DIRECT, NO_ATOM, NO_ENV, Data, Vertex
from .layout import field_lines, struct_text
from .meta import Meta
from .natives import FAMILY_LABELS, IDENTITY_FIELDS
from .recognition import is_written
from .sites import Site
from .views import shape_within, view

_MARKERS = {REGULAR: ":", MAYBE: "?:", REQUIRED: "!:", OPTIONAL: "?:"}


@immutable
class Shown:
    text: str  # as CUE, with no newline at its end
    value: Redacted  # UNKNOWN wherever it is not concrete


def query(expression: str, scope: Marked, *, reveal: bool = False) -> Shown:
    """An expression whose free names are the keys of `scope`."""
    assert isinstance(scope.value, dict)
    program = Program({})
    program.main.fields.update({name: name for name in scope.value})
    data = view(UNKNOWN, scope.value, None, scope.secret, ())
    program.root.conjuncts.append((Data(NOWHERE, data), NO_ENV, DIRECT))
    return show(program, expression, concrete=True, reveal=reveal)


def show(
    program: Program, expression: str | None, *, concrete: bool, optional: bool = False, reveal: bool
) -> Shown:
    printer = _Printer(program.evaluator, concrete, optional, reveal)
    with program.evaluator.running():
        try:
            vertex = program.root if expression is None else program.expression(expression)
            text, value = printer.value(printer.named(vertex), "", braces=expression is not None)
        except (Failure, CueError) as fault:
            error = as_error(fault) if isinstance(fault, Failure) else fault
            raise DeedError(error.what, where=error.where, excerpt=error.excerpt, hint=error.hint) from None
    return Shown(text, value)


@dataclass
class _Printer:
    ev: Evaluator
    concrete: bool
    optional: bool
    reveal: bool
    defining: int = 0  # within a definition or an optional field, where nothing need be concrete

    def named(self, vertex: Vertex) -> Vertex:
        """What a bare reference names, so that an incomplete value shows as written and not as that name."""
        expanded = self.ev.expanded(vertex)
        expr, env, _ = vertex.conjuncts[0] if vertex.conjuncts else (None, NO_ENV, DIRECT)
        is_secret = expanded.trace is not None and SECRET in expanded.trace.marks
        if expr is not None and expr.is_reference and not is_secret:
            try:
                return evaluate(self.ev, expr, env)
            except Failure as failure:
                if not failure.is_unknown:
                    raise
        return vertex

    def value(self, arc: Vertex, indent: str, braces: bool = True) -> tuple[str, Any]:
        outer = self.ev.expanded(arc)
        vertex = outer.chosen or outer
        failure = vertex.failure
        if failure is not None and failure.is_fatal:
            if not self.defining:
                raise failure
            return "_|_", UNKNOWN
        is_concrete = (
            failure is None and vertex.undecided is None and (vertex.atom is not NO_ATOM or vertex.composite)
        )
        if self.concrete and not is_concrete and not self.defining:
            failure = failure or vertex.undecided or self.ev.not_concrete(vertex, arc.pos)
            raise failure.but(vertex=failure.vertex or arc)
        is_secret = not self.reveal and (
            any(v.trace and SECRET in v.trace.marks for v in (outer, vertex)) or arc.is_secret_by_place()
        )
        if is_secret and vertex.atom is not None and (is_concrete or (is_written(arc) and not arc.anonymous)):
            return HIDDEN, HIDDEN if is_concrete else UNKNOWN
        if failure is not None and not (vertex.composite and vertex.arcs):
            return self.as_written(arc, vertex), UNKNOWN
        if vertex.atom is not NO_ATOM:
            is_block = isinstance(vertex.atom, str) and "\n" in vertex.atom
            text = block_text(str(vertex.atom), indent + "\t") if is_block else atom_text(vertex.atom)
            return text, plain(vertex.atom)
        if vertex.disjuncts:
            self.defining += 1
            options = [
                "*" * is_default + self.value(each, indent)[0] for each, is_default in vertex.disjuncts
            ]
            self.defining -= 1
            return " | ".join(options), UNKNOWN
        if not vertex.composite:
            return constraint_text(vertex.kinds, vertex.checks), UNKNOWN
        if vertex.checks and (failure := self.ev.run_validators(vertex)) is not None and failure.is_fatal:
            raise failure
        text, value = (
            self.elements(vertex, indent) if vertex.kinds == LIST else self.struct(vertex, indent, braces)
        )
        return text, value if is_concrete or vertex.origin else UNKNOWN

    def as_written(self, arc: Vertex, vertex: Vertex) -> str:
        terms = [expr for expr, _, _ in arc.conjuncts if not expr.pos.source.generated or arc.label is None]
        text = expression_text(terms[0] if len(terms) == 1 else Conjunction(NOWHERE, terms))
        assert vertex.failure is not None
        return constraint_text(vertex.failure.kinds, ()) if text == "_" else text

    def elements(self, vertex: Vertex, indent: str) -> tuple[str, Any]:
        items = [self.value(arc, indent) for label, arc in list(vertex.arcs.items()) if type(label) is int]
        return f"[{', '.join(text for text, _ in items)}]", [value for _, value in items]

    def struct(self, vertex: Vertex, indent: str, braces: bool) -> tuple[str, Any]:
        fields: list[tuple[str, str]] = []
        values: dict[str, Any] = {}
        for label, presence, arc in self.fields(vertex):
            is_data = type(label) is str and presence == REGULAR
            if presence == REQUIRED and self.concrete and not self.defining:
                raise required_but_absent(arc)
            self.defining += not is_data
            text, value = self.value(arc, indent + "\t" * braces)
            self.defining -= not is_data
            fields.append((label_text(label) + _MARKERS[presence], text))
            if is_data:
                values[str(label)] = value
        return struct_text(fields, indent) if braces else "\n".join(field_lines(fields, indent)), values

    def fields(self, vertex: Vertex) -> list[tuple[Label, int, Vertex]]:
        self.ev.materialise(vertex)
        site = vertex.origin if isinstance(vertex.origin, Site) else None
        fields = []
        for label, arc in sorted(vertex.arcs.items(), key=lambda item: item[0] not in IDENTITY_FIELDS):
            presence = arc.presence
            if isinstance(label, Special):
                if (
                    label.is_hidden
                    or self.concrete
                    or (vertex.rules and label.name in FAMILY_LABELS.values())
                ):
                    continue
            elif site is not None and label in ("$depends_on", "$lifecycle") and presence == REGULAR:
                arc = self.references(site, arc)
            elif site is not None and shape_within(site.block, label) and site.host.result(site.address):
                try:
                    arc, presence = self.ev.select(vertex, label, NOWHERE), REGULAR
                except Failure as failure:
                    if failure.is_fatal:
                        raise
                    presence = OPTIONAL
            if presence < OPTIONAL or (presence == OPTIONAL and self.optional and not self.defining):
                fields.append((label, presence, arc))
        return fields

    def references(self, site: Site, arc: Vertex) -> Vertex:
        """Lists of references show as addresses, not as copies of the nodes that they name."""
        meta = Meta(self.ev, arc.parent or arc)
        if arc.label == "$depends_on":
            return self.ev.data([address for address, _ in meta.references("$depends_on")])
        fields: dict[Any, Any] = {k: v for k, v in self.ev.default(arc).arcs.items() if v.presence == REGULAR}
        if "replace_triggered_by" in fields:
            named = meta.references("$lifecycle", "replace_triggered_by")
            fields["replace_triggered_by"] = [
                format_address((*address_steps(at), *path)) for at, path in named
            ]
        return self.ev.data(fields)
