"""Where nodes meet the evaluator: what reading one gives, with the results now at hand."""

from collections.abc import Collection, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from ..domain.address import Address, format_address
from ..domain.config.nodes import NodeKind, ProviderInstance, Results
from ..domain.immutable import immutable
from ..domain.values.schema import Attribute, Block
from ..domain.values.value import NO_PATHS, UNKNOWN, Marked, is_covered, value_at
from .builtin import BUILTIN_BLOCKS
from .cue.errors import Key, Text, incomplete
from .cue.kinds import LIST
from .cue.packages import Program
from .cue.source import NOWHERE
from .cue.syntax import MAYBE, REGULAR, Special
from .cue.traces import NO_MARKS, SECRET, SENSITIVE, Trace
from .cue.vertex import NO_ATOM, NO_ENV, Data, Vertex, Via
from .ignored_attributes import ignored_attributes
from .natives import NodeStruct
from .recognition import has_kind, is_constraint, is_made_as_node, is_written, native_rule, written_kind
from .views import Shape, is_final, is_left_to_result, is_unset, left_to_result, marked, shape_within, view

if TYPE_CHECKING:
    from .hcl.called import ModuleLibrary


# Not a tuple: one for a node named `secret` would equal the mark SECRET, and be lost in a set beside it.
@immutable
class Ephemeral:
    """The mark of a value that came from an ephemeral node."""

    address: Address


class Read(NamedTuple):
    """The subject of a trace: a node, and one of its attributes or the whole of it."""

    address: Address
    attribute: str | None


class Site:
    """A node's struct. Copies of it that declare nothing themselves, as in `_a: a`, share its site."""

    def __init__(self, host: "Host", vertex: Vertex, kind: NodeKind, block: Block) -> None:
        self.host = host
        self.vertex = vertex
        self.kind = kind
        self.block = block
        self.address = format_address(vertex.path())  # pyright: ignore[reportArgumentType]
        self.marks = NO_MARKS
        if kind in (NodeKind.EPHEMERAL, NodeKind.SECRET_ENV):
            self.marks = frozenset({Ephemeral(self.address)})
        # To build through a provider is not to read it: a function call needs no configuration.
        self.trace = Trace(subject=None if kind is NodeKind.PROVIDER else Read(self.address, None))
        self.copied_from: Site | None = None
        self.views: dict[str, tuple[int | None, Vertex]] = {}  # with the epoch, if it holds for one only
        self._ignored: Collection[str | int] | None = None

    def owns(self, struct: Vertex) -> bool:
        return struct.conjuncts is self.vertex.conjuncts

    def labels(self, struct: Vertex) -> Iterable[str]:
        ev = self.host.ev
        ev.seen.append(self.read_of(None, volatile=True))
        result = self.host.result(self.address)
        for label in (*self.block.attributes, *self.block.blocks):
            if result is None or not is_unset(
                value_at(result.value, (label,)), shape_within(self.block, label)
            ):
                yield label

    def read_of(self, label: str | None, *, volatile: bool) -> Trace:
        marks = NO_MARKS if self.kind is NodeKind.SECRET_ENV and label == "name" else self.marks
        if label is not None and self.hides([label]):
            marks = marks | {SECRET}
        return Trace(marks, volatile, Read(self.address, label))

    def hides(self, steps: list[str | int]) -> bool:
        if self.kind is NodeKind.OUTPUT:
            return steps[0] == "value" and self.is_sensitive_output()
        shape: Shape = self.block
        for step in steps:
            shape = shape_within(shape, step)
            if isinstance(shape, Attribute) and shape.write_only:
                return True
        return False

    def is_sensitive_output(self) -> bool:
        arc = self.vertex.arcs.get("sensitive")
        return arc is not None and arc.presence == REGULAR and self.host.ev.default(arc).atom is not False

    def ignores(self, label: str) -> bool:
        """Whether the object may hold something else there than was written."""
        if self._ignored is None:
            self._ignored = ()  # the list may itself read this node
            if self.kind is NodeKind.RESOURCE and self.host.heeds_ignore_changes:
                self._ignored = ignored_attributes(self.host.ev, self.vertex, self.block)
        return label in self._ignored and not self.hides([label])

    def read(self, struct: Vertex, label: str, lexical: bool) -> Vertex | None:
        shape = shape_within(self.block, label)
        if shape is None:
            return None
        ev = self.host.ev
        is_own = self.owns(struct)
        arc = self.as_written(struct, label) if lexical or not is_own else None
        if arc is not None and is_own:
            return arc  # within the node, its own result is yet to come
        if arc is not None and not self.ignores(label) and is_final(self.written(arc), shape):
            ev.seen.append(self.read_of(label, volatile=False))
            return arc  # a copy may say more than the node does
        epoch, found = self.views.get(label, (0, None))
        if found is None or epoch not in (None, ev.epoch):
            found = self.outside(label)
        if found.anonymous and (trace := found.conjuncts[0][2].trace) is not None:
            ev.seen.append(trace)
        return found

    def as_written(self, struct: Vertex, label: str) -> Vertex | None:
        """The field, if the author gave it a value and not a mere constraint."""
        arc = struct.arcs.get(label)
        if arc is None or arc.presence != REGULAR or not is_written(arc):
            return None
        ev = self.host.ev
        start = len(ev.seen)
        value = ev.default(arc)
        del ev.seen[start:]
        if is_constraint(self.block, label, value):
            return None
        return arc if value.atom is not NO_ATOM or value.composite or value.failure or value.work else None

    def outside(self, label: str) -> Vertex:
        host, ev = self.host, self.host.ev
        struct = ev.expanded(self.vertex)
        shape = shape_within(self.block, label)
        arc = self.as_written(struct, label)
        written = UNKNOWN if arc is None else self.written(arc)
        settled = is_final(written, shape) and not self.ignores(label)
        if not settled and arc is not None and host.sees_inside(self.address):
            ev.seen.append(self.read_of(label, volatile=True))
            if host.reveals_all:
                return self.shown(struct, arc, label)
            return arc
        result = None if settled else host.result(self.address)
        found = self.view_vertex(struct, label, written, result, volatile=not settled)
        if arc is None or arc.work is None:
            self.views[label] = None if settled else ev.epoch, found
        return found

    def shown(self, struct: Vertex, arc: Vertex, label: str) -> Vertex:
        """For `eval`: as written while that is all there is, and else with every result filled in."""
        result = self.host.result(self.address)
        if result is None:
            return arc
        return self.view_vertex(struct, label, self.written(arc, volatile=True), result, volatile=True)

    def view_vertex(
        self, struct: Vertex, label: str, written: Any, result: Marked | None, *, volatile: bool
    ) -> Vertex:
        shape = shape_within(self.block, label)
        value = UNKNOWN if result is None else value_at(result.value, (label,))
        secret = NO_PATHS if result is None else result.secret
        trace = self.read_of(label, volatile=volatile)
        if result is not None and result.ephemeral:
            sources = [source for path, source in result.ephemeral.items() if path[:1] in ((), (label,))]
            trace.marks |= {Ephemeral(source) for source in sources}
        hint = f"Set it, or test it first: if {self.address}.{label} != _|_ {{…}}."
        if written is not UNKNOWN and self.ignores(label):
            written = left_to_result(written)
            hint = "Its object has none, and ignore_changes keeps it so. Read the value from a plain field."
        if is_left_to_result(written) and is_unset(value, shape):
            self.host.ev.seen.append(trace)
            failure = incomplete(NOWHERE, "{} of {} is not set", Key(label), Text(self.address))
            raise failure.but(missing=True, hint=hint)
        data = view(written, value, shape, secret, (label,))
        if is_covered((), secret):
            data = marked(data, SENSITIVE)
        vertex = Vertex(struct, label, [(Data(NOWHERE, data), NO_ENV, Via(trace=trace))])
        vertex.anonymous = True
        return vertex

    def written(self, arc: Vertex, *, volatile: bool = False) -> Any:
        """The parts of a value that hold whatever any node's result may be; UNKNOWN for the rest."""
        ev = self.host.ev
        outer = ev.expanded(arc)
        vertex = outer.chosen or outer
        if vertex.failure is not None and vertex.failure.is_fatal and not vertex.volatile:
            raise vertex.failure
        if (
            vertex.work
            or vertex.failure
            or vertex.undecided
            or ((outer.volatile or vertex.volatile) and not volatile)
        ):
            value = UNKNOWN
        elif vertex.atom is not NO_ATOM:
            value = vertex.atom
        elif not vertex.composite:
            value = UNKNOWN
        else:
            value = {
                label: self.written(inner, volatile=volatile)
                for label, inner in list(vertex.arcs.items())
                if type(label) is not Special and inner.presence <= MAYBE and is_written(inner)
            }
            value = list(value.values()) if vertex.kinds == LIST else value
        marks = frozenset().union(*(each.trace.marks for each in (outer, vertex) if each.trace))
        return marked(value, Trace(marks)) if marks else value


class Host:
    """Gives the evaluator the results of nodes, and starts a new epoch when one that it has used changes."""

    def __init__(self, program: Program, results: Results, *, reveals_all: bool = False) -> None:
        self.ev = program.evaluator
        self.root = program.root
        self.visible = results
        self.reveals_all = reveals_all
        self.heeds_ignore_changes = True  # False: readers see what was written, as in release 1.0
        self.active: Address | None = None  # the node that is being configured
        self.served: dict[Address, object] = {}
        self.modules: ModuleLibrary | None = None  # without it, every module's outputs are unknown
        self.instances: dict[Address, ProviderInstance] = {}  # of providers, once they are found
        self.ev.on_struct = self.claim
        self.ev.may_share = self.may_share
        self._plain_targets: dict[Vertex, bool] = {}
        self.ev.mentions = ("$depends_on", "replace_triggered_by")

    def show(self, results: Results, addresses: Iterable[Address], active: Address | None) -> None:
        self.visible = {address: results[address] for address in addresses if address in results}
        self.active = active
        served = self.served
        if active in served or any(
            address in served and served[address] is not self.visible.get(address) for address in addresses
        ):
            self.ev.epoch += 1
            self.served = {}

    def result(self, address: Address) -> Marked | None:
        found = self.served[address] = self.visible.get(address)
        return found

    def sees_inside(self, address: Address) -> bool:
        if address == self.active:
            self.served[address] = self  # no result, so whoever reads this node next starts afresh
        return self.reveals_all or address == self.active

    def claim(self, vertex: Vertex) -> None:
        rule = native_rule(vertex)
        if rule is not None:
            assert isinstance(rule.native, NodeStruct)
            kind, block = rule.native.kind, rule.native.block
        elif (name := written_kind(self.ev, vertex)) in BUILTIN_BLOCKS and is_made_as_node(vertex):
            kind = NodeKind(name)
            block = BUILTIN_BLOCKS[kind]
        else:
            return
        original = next((site for site in self.originals(vertex) if site.kind is kind), None)
        if not self.is_declared(vertex) or (original is not None and kind is NodeKind.PROVIDER):
            vertex.origin = original
        else:
            site = vertex.origin = _site_class(kind)(self, vertex, kind, block)
            site.copied_from = original
            self.ev.budget.allow_for_claim()

    def may_share(self, vertex: Vertex, target: Vertex) -> bool:
        """In a regular field, a copy of a node is a node of its own."""
        return self.is_plain_target(target) or not self.is_declared(vertex)

    def is_plain_target(self, target: Vertex) -> bool:
        if target not in self._plain_targets:
            self._plain_targets[target] = self.is_plain(target)
        return self._plain_targets[target]

    def is_plain(self, vertex: Vertex) -> bool:
        """Whether it surely holds no node."""
        vertex = self.ev.expanded(vertex)
        if (
            vertex.work
            or vertex.possible
            or vertex.undecided
            or (vertex.failure and vertex.composite)
            or has_kind(vertex)
        ):
            return False
        if vertex.chosen is not None and vertex.is_shared:
            return self.is_plain_target(vertex.chosen)
        inner = [
            arc for label, arc in vertex.arcs.items() if type(label) is not Special and arc.presence <= MAYBE
        ]
        return all(map(self.is_plain, [*inner, *vertex.alternatives()]))

    def is_declared(self, vertex: Vertex) -> bool:
        while (parent := vertex.parent) is not None:
            if (
                vertex.anonymous
                or vertex.presence != REGULAR
                or type(vertex.label) is Special
                or parent.origin
            ):
                return False
            if vertex.label == "$settings":
                return False
            vertex = parent
        return vertex.conjuncts is self.root.conjuncts

    def originals(self, vertex: Vertex) -> Iterator[Site]:
        for source in self.counterparts(vertex):
            origin = (source.chosen or source).origin
            if isinstance(origin, Site) and not origin.owns(vertex):
                yield origin

    def counterparts(self, vertex: Vertex) -> list[Vertex]:
        """What the vertex is a copy of, alone or with a struct around it."""
        found = list(vertex.sources)
        if vertex.parent is not None and vertex.label is not None:
            for outer in self.counterparts(vertex.parent):
                arc = (outer.chosen or outer).arcs.get(vertex.label)
                if arc is not None and arc.presence == REGULAR and arc.work is None and arc is not vertex:
                    found.append(self.ev.expanded(arc))
        return found


def _site_class(kind: NodeKind) -> type[Site]:
    if kind is NodeKind.TERRAFORM_MODULE:
        from .calls.site import ModuleSite

        return ModuleSite
    return Site
