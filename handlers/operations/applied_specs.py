"""What the spec said of each record when it was last applied, as the log holds it."""

from collections.abc import Mapping
from contextlib import suppress

from ... import spec
from ...domain.address import Address
from ...domain.config.nodes import Node, NodeKind
from ...domain.errors import DeedError
from ...domain.plans.drift import same_but_for_blanks
from ...domain.plans.ignore_changes import without_ignored
from ...domain.plans.plan import Change
from ...domain.records.record import Record, recorded_results
from ...domain.values.value import UNKNOWN, Marked, untyped
from ...store.blobs import Blobs
from ...store.store import Store
from ..project.provider_resolver import ProviderResolver


class AppliedSpecs:
    def __init__(self, store: Store, resolver: ProviderResolver, records: Mapping[Address, Record]) -> None:
        self._store, self._resolver, self._records = store, resolver, records
        self._loaded: dict[str, Mapping[Address, Node]] = {}
        self._last = store.history.last_snapshot()

    def refresh_seconds(self, address: Address) -> float:
        node = self._node(address)
        return node.lifecycle.refresh_seconds if node else 0

    def ignored(self, change: Change) -> tuple[str, ...]:
        """The drifted attributes that differ only where `ignore_changes` points."""
        assert change.reading is not None and change.reading.observed is not None
        node = self._node(change.address)
        recorded, found = (
            without_ignored(untyped(each), node.lifecycle.ignore_changes if node else ()) or {}
            for each in (self._records[change.address].attributes, change.reading.observed.marked.value)
        )
        drifted = change.reading.drifted
        return tuple(name for name in drifted if same_but_for_blanks(recorded.get(name), found.get(name)))

    def left_by_an_apply(self, change: Change) -> tuple[str, ...]:
        """The drifted attributes that are ignored, or the provider's to choose."""
        assert change.reading is not None and change.block is not None
        node, ignored, attributes = self._node(change.address), self.ignored(change), change.block.attributes
        written = node and self._written(node)

        def is_computed(name: str) -> bool:
            attribute = attributes.get(name)
            if not attribute or not attribute.computed:
                return False
            return not attribute.optional or (isinstance(written, dict) and written.get(name) is None)

        return tuple(name for name in change.reading.drifted if name in ignored or is_computed(name))

    def _written(self, node: Node) -> object:
        inputs = {
            at: record.current.marked
            if (record := self._records.get(at)) and record.current
            else Marked(UNKNOWN)
            for at in node.dependencies
        }
        with suppress(DeedError):
            return node.configure(inputs).value
        return None

    def _node(self, address: Address) -> Node | None:
        """The last apply's, since a change to `$lifecycle` alone leaves a record with its older snapshot."""
        metadata = self._records[address].metadata
        then = next((old for old, new in metadata.renamed.items() if new == address), address)
        for snapshot, at in ((self._last, address), (metadata.snapshot, then)):
            node = self._nodes(snapshot).get(at) if snapshot else None
            if node and node.kind is NodeKind.RESOURCE and node.type == metadata.type:
                return node
        return None

    def _nodes(self, digest: str) -> Mapping[Address, Node]:
        if digest not in self._loaded:
            self._loaded[digest] = {}
            with suppress(DeedError):  # without it, more counts as drift and more is due: never less
                snapshot = Blobs(self._store).snapshot(digest)
                self._resolver.allow(spec.requirements(snapshot))
                declaration = spec.load(snapshot, self._resolver.providers.schema).declaration
                if snapshot.terraform:  # most of a module hangs on what a data source gave
                    declaration = declaration.decided_by(recorded_results(self._records))
                self._loaded[digest] = declaration.nodes
        return self._loaded[digest]
