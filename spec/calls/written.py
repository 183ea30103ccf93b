"""What CUE says of one call: its inputs, its providers, and what it waits for."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial

from ...domain.address import Address
from ...domain.config.nodes import Node, NodeKind, Results
from ...domain.values.value import UNKNOWN, Marked
from ..configuration import Configuration, read_within
from ..cue.report import as_error
from ..cue.source import Pos
from ..cue.syntax import MAYBE, REGULAR
from ..cue.traces import Trace
from ..cue.vertex import Vertex
from ..discovery import Found, position_of
from ..meta import Meta, invalid
from ..program import HEADING
from ..sites import Site
from .site import ModuleSite, place_of


@dataclass
class WrittenCall:
    """Its parts are nodes while the spec is loaded, and are then inlined into the nodes that read them."""

    found: Found
    site: ModuleSite
    meta: Meta
    inputs: dict[str, Vertex] = field(default_factory=dict)
    providers: dict[str, tuple[Address, Pos]] = field(default_factory=dict)  # by the module's names for them

    @classmethod
    def of(cls, found: Found) -> "WrittenCall":
        assert isinstance(found.site, ModuleSite)
        call = cls(found, found.site, Meta(found.site.host.ev, found.struct))
        if found.struct.failure is not None and not found.struct.failure.is_unknown:
            raise as_error(found.struct.failure, heading=HEADING)
        call.meta.waits = found.struct.undecided is not None or found.struct.failure is not None
        call.meta.traces += [*found.around, *filter(None, (found.vertex.trace, found.struct.shape))]
        call.inputs = call._fields("inputs")
        for name, arc in call._fields("providers").items():
            origin = found.site.host.ev.default(arc).origin
            if not (isinstance(origin, Site) and origin.kind is NodeKind.PROVIDER):
                raise invalid(
                    arc, "this is no declared provider", "Refer to one, as in `providers: aws: $aws`."
                )
            call.providers[name] = origin.address, place_of(arc)
        return call

    @property
    def start(self) -> Address:
        """What all within the module waits for."""
        return self.site.part("$call")

    @property
    def outputs(self) -> list[Address]:
        return [self.site.part("outputs", name) for name in self.site.module.outputs]

    @property
    def parts(self) -> list[Address]:
        inputs = [self.site.part("inputs", name) for name in self.inputs]
        return [self.site.address, self.start, *inputs, *self.outputs]

    def traces_of_inputs(self) -> Mapping[str, list[Trace]]:
        return {name: read_within(self.site, arc) for name, arc in self.inputs.items()}

    def node(self, address: Address, dependencies: tuple[Address, ...], input: str | None = None) -> Node:
        configure: Callable[[Results], Marked] = (
            (lambda _: Marked({})) if input is None else partial(self._input, input, dependencies)
        )
        position = position_of(self.found.vertex if input is None else self.inputs[input])
        return Node(
            address, NodeKind.TERRAFORM_MODULE, configure, dependencies=dependencies, position=position
        )

    def _fields(self, label: str) -> dict[str, Vertex]:
        struct = self.meta.field(label)
        if struct is None:
            return {}
        self.site.host.ev.materialise(struct)
        arcs = {name: arc for name, arc in struct.arcs.items() if type(name) is str}
        self.meta.waits |= struct.open_ended or any(arc.presence == MAYBE for arc in arcs.values())
        return {name: arc for name, arc in arcs.items() if arc.presence == REGULAR}

    def _input(self, name: str, dependencies: tuple[Address, ...], results: Results) -> Marked:
        host = self.site.host
        host.show(results, dependencies, None)
        with host.ev.running():
            inputs = host.ev.default(host.ev.default(self.found.vertex).arcs["inputs"])
            if name not in inputs.arcs:  # only results that a plan imagines can lack one that was decided
                return Marked({"value": UNKNOWN})
            return Configuration(self.site).of_input(inputs.arcs[name], inputs)
