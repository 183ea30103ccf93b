"""The fields of an evaluated spec whose names say that they are secret, wherever their values come from."""

from collections.abc import Iterator, Mapping

from ..domain.address import Address, address_steps
from ..domain.config.nodes import NodeKind, SecretLookingField
from ..domain.secrets.names import looks_secret, names_a_credential
from .cue.evaluator import Evaluator
from .cue.format import path_text
from .cue.syntax import REGULAR, Special
from .cue.traces import subjects
from .cue.vertex import Vertex
from .sites import Read, Site


class SecretFields:
    def __init__(self, ev: Evaluator, nodes: Mapping[Address, Vertex]) -> None:
        self._ev, self._nodes = ev, nodes
        self._labels = {step for address in nodes for step in address_steps(address)}
        self._visited: set[tuple[Vertex, bool]] = set()

    def within(self, vertex: Vertex, name: str | None = None) -> Iterator[SecretLookingField]:
        """`name` is that of the nearest field above that looks secret."""
        outer = self._ev.expanded(vertex)
        value = outer.chosen or outer
        site = value.origin if isinstance(value.origin, Site) else None
        if site:
            # `password: random_password & {…}` is a resource, and no secret.
            yield from self._of_variable(site.address, name) if name else ()
            name = None
        elif name and (outer.volatile or value.volatile):
            # A result is never taken from here, since it may be ephemeral.
            for read in subjects(filter(None, (outer.trace, value.trace))):
                yield from self._of_variable(read.address, name) if isinstance(read, Read) else ()
        elif name and isinstance(value.atom, str) and value.atom not in self._labels:
            yield SecretLookingField(name, value.atom)
        elif name and type(value.atom) is int and names_a_credential(name):
            yield SecretLookingField(name, str(value.atom))
        if not value.arcs or value.failure or (value, name is None) in self._visited:
            return
        self._visited.add((value, name is None))
        for label, arc in list(value.arcs.items()):
            text = label.name if isinstance(label, Special) else str(label)
            if arc.presence == REGULAR and not (text.startswith(("#", "_#")) or (site and text[:1] == "$")):
                attribute = site and site.block.attributes.get(text)
                is_secret = looks_secret(text) or (
                    attribute and (attribute.write_only or attribute.sensitive)
                )
                yield from self.within(arc, path_text(arc) if is_secret else name)

    def _of_variable(self, address: Address, name: str) -> Iterator[SecretLookingField]:
        node = self._nodes.get(address)
        if node is None or not isinstance(node.origin, Site) or node.origin.kind is not NodeKind.ENV:
            return
        variable, default = (
            self._ev.default(node.arcs[label]).atom if label in node.arcs else None
            for label in ("name", "default")
        )
        if isinstance(variable, str):
            yield SecretLookingField(name, variable=variable)
        if isinstance(default, str):
            yield SecretLookingField(name, default)
