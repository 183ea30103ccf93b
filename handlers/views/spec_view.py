"""What one spec declares, and where each part of it is written."""

from contextlib import suppress
from functools import cache, cached_property
from typing import Any

from ... import spec
from ...domain.address import Address, address_steps, is_within
from ...domain.config.nodes import Node, NodeKind, Snapshot
from ...domain.errors import DeedError, SourcePosition
from ...domain.graph import reachable
from ...domain.records.record import recorded_results
from ...domain.values.value import NO_PATHS, UNKNOWN, WHOLE, Marked
from ...spec.cue.errors import Failure
from ...spec.cue.source import NOWHERE
from ...spec.cue.syntax import Special
from ...spec.cue.vertex import Vertex
from ...spec.discovery import position_of
from ...spec.natives import ProviderPackage
from ...spec.program import program_of
from ...spec.sites import Host
from ...store.store import Store
from .hcl_source_text import HclSourceText, secret_variables
from .redaction import Withholder
from .schemas import Schemas, has_sensitive_attribute
from .source_text import Names, SourceText

MODES = {
    NodeKind.RESOURCE: "managed",
    NodeKind.DATA: "data",
    NodeKind.EPHEMERAL: "ephemeral",
    NodeKind.CALL: "call",
}


class Declared:
    def __init__(
        self, snapshot: Snapshot, schemas: Schemas, withholder: Withholder, store: Store | None
    ) -> None:
        """Raises `DeedError` for a spec that does not load."""
        self._snapshot, self._schemas, self._withholder = snapshot, schemas, withholder
        self.declaration = spec.load(snapshot, schemas.resolver.providers.schema).declaration
        if snapshot.terraform and store and self.declaration.undecided:
            with suppress(DeedError):  # most of a module hangs on what a data source gave
                self.declaration = self.declaration.decided_by(recorded_results(store.prior_state().records))
        self.nodes = {address: node for address, node in self.declaration.nodes.items() if node.kind in MODES}
        self.places = cache(self._places)
        self._learn_secrets()
        names = Names.of(self.nodes)
        tf_files = {name: text for name, text in snapshot.files.items() if name.endswith((".tf", ".tofu"))}
        sensitive = schemas.sensitive_names()
        if variables := secret_variables(tf_files.values()):  # a call's inputs are in no resource's type
            sensitive[""] = variables.union(*sensitive.values())
        texts = {
            name: SourceText(name, text, sensitive, names)
            for name, text in snapshot.files.items()
            if name.endswith(".cue") and not text.startswith("\0")
        }
        for text in texts.values():
            withholder.learn_marked(list(text.named_secrets()))
        self._texts: dict[str, SourceText | HclSourceText] = dict(texts)
        suspect = set[str]().union(*sensitive.values())
        self._texts |= {name: HclSourceText(name, text, suspect) for name, text in tf_files.items()}

    def dependencies(self, node: Node) -> list[Address]:
        """The nearest that are drawn: providers, outputs and variables are passed through."""
        every = self.declaration.nodes
        found = reachable(node.dependencies, lambda at: () if at in self.nodes else every[at].dependencies)
        return sorted(at for at in found if at in self.nodes)

    def moves_to(self, address: Address) -> Address | None:
        moves = (move for move in self.declaration.moves if is_within(address, move.old))
        return next((move.new + address[len(move.old) :] for move in moves), None)

    def block(self, role: str, position: SourcePosition | None) -> list[dict[str, Any]]:
        if position is None or position.file not in self._texts:
            return []
        return [{"role": role, **self._texts[position.file].block(position, self._withholder)}]

    def _learn_secrets(self) -> None:
        """A secret that is written in the spec is one before it is ever applied."""
        unknown = dict.fromkeys(self.declaration.nodes, Marked(UNKNOWN))
        for node in self.declaration.nodes.values():
            mode = MODES.get(node.kind, node.kind.value)
            block = node.provider and self._schemas.block(node.provider.source, mode, node.type)
            if block and self._snapshot.terraform is None and not has_sensitive_attribute(block):
                continue  # what looks secret by its name is in the declaration already
            with suppress(DeedError):  # its literals are still masked by their labels
                written = node.configure(unknown)
                if block:
                    self._withholder.learn(block, written.value, written.secret)
                elif isinstance(written.value, dict):
                    secret = WHOLE if written.value.get("sensitive") is True else NO_PATHS
                    self._withholder.learn_marked(written.value.get("value"), secret)
                    self._withholder.learn_marked(written.value, written.secret)

    @cached_property
    def _host(self) -> Host:
        schema = self._schemas.resolver.providers.schema
        return Host(program_of(self._snapshot, lambda source: ProviderPackage(NOWHERE, source, schema)), {})

    def _places(self, module: Address) -> tuple[SourcePosition | None, SourcePosition | None]:
        """Where the instance is written, and where the definition that it is made from is."""
        if module in self.declaration.calls or self._snapshot.language == "hcl":
            return self.declaration.calls.get(module), None
        evaluator = self._host.ev
        with evaluator.running(), suppress(Failure, DeedError, KeyError):
            vertex = evaluator.expanded(self._host.root)
            for step in address_steps(module):
                vertex = evaluator.expanded((vertex.chosen or vertex).arcs[step])
            definitions = (each for each in (vertex.chosen or vertex).sources if _is_users_definition(each))
            definition = next(definitions, None)
            written = vertex.pos.resolved() if not vertex.pos.source.generated else position_of(vertex)
            return written, definition and definition.pos.resolved()
        return None, None


def _is_users_definition(vertex: Vertex) -> bool:
    label = vertex.label
    return isinstance(label, Special) and label.is_definition and not vertex.pos.source.generated
