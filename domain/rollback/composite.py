"""The nodes that explain a set of records, each taken from the snapshot that last changed it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from ..address import Address
from ..config.nodes import Declaration, Lifecycle, Node, NodeKind, ProviderInstance, Results, Trigger
from ..errors import NOTHING_CHANGED, DeedError, Refused
from ..graph import find_cycle, reachable
from ..plans.apply_events import Provenance
from ..plans.moves import MODES
from ..records.ownership import owned_by_others
from ..records.record import Binding, Output, Record, ResourceObject
from ..values.schema import Block, Family, ProviderSchema
from ..values.value import Marked, same
from .recorded_values import recorded_values

_KINDS = {mode: kind for kind, mode in MODES.items()}


def as_of_then(declaration: Declaration) -> Declaration:
    """An old spec without its one-time instructions, and without its say over today's protection."""
    decide = declaration.decide
    return Declaration(
        {address: _as_of_then(node) for address, node in declaration.nodes.items()},
        undecided=tuple(replace(each, takes_from=()) for each in declaration.undecided),
        decide=decide and (lambda results: as_of_then(decide(results))),
    )


def decided_by(declaration: Declaration, recorded: Results) -> Declaration:
    """With its conditions decided by the records, if they suit it."""
    with suppress(DeedError):
        return declaration.decided_by(recorded)
    return declaration


class Composite:
    """A record that no snapshot can explain is declared by its own values."""

    def __init__(
        self,
        records: Mapping[Address, Record],
        outputs: Mapping[Address, Output],
        today: Mapping[Address, Record],
        declaration_of: Callable[[str], Declaration | None],
        schema_of: Callable[[str], ProviderSchema],
        other_snapshots: Sequence[str],
        is_outdated: Callable[[Record | Output, Node], bool],
        planner_version: int,
    ) -> None:
        """`other_snapshots` are searched for a provider whose recorded settings are not enough.

        A node `is_outdated` if what it reads had changed, and its own record had not yet followed.
        """
        self._by_value: set[Address] = set()
        self._is_outdated, self._is_of_release_one = is_outdated, planner_version == 1
        self.provenance: dict[Address, Provenance] = {}
        self._records = {address: record for address, record in records.items() if record.current}
        self._today = {record.identity.id: record for record in today.values()}
        self._declaration_of, self._schema_of = declaration_of, schema_of
        self._other_snapshots = other_snapshots
        self._nodes: dict[Address, Node] = {}
        self._keys: dict[Any, Address] = {}
        self._declared_at = {
            (record.metadata.snapshot, written_address(record)): address
            for address, record in self._records.items()
        }
        for record in self._records.values():
            if not self._add_from_snapshot(record):
                self._add_by_value(record, record.metadata.dependencies)
        for output in outputs.values():
            self._add_output(output)
        # Two specs may disagree on which of two resources reads the other.
        while loop := find_cycle({at: node.dependencies for at, node in self._nodes.items()}):
            self._add_by_value(next(self._records[at] for at in loop if at in self._records), ())

    def declaration(self) -> Declaration:
        kept = [at for at, node in self._nodes.items() if node.kind in MODES or node.kind is NodeKind.OUTPUT]
        used = reachable(kept, lambda address: self._nodes[address].dependencies)
        return Declaration({address: node for address, node in self._nodes.items() if address in used})

    def owned_by_others(self) -> dict[Address, frozenset[str]]:
        """For each resource that is declared by value, the attributes that other resources manage."""
        if self._is_of_release_one or not self._by_value:
            return {}
        managed = (each for each in self._records.values() if each.metadata.mode == "managed")
        objects = {each.address: (self._block_of(each), each.current) for each in managed if each.current}
        owned = owned_by_others(objects)
        return {at: owned.get(at, frozenset()) for at in self._by_value if at in objects}

    def _add_from_snapshot(self, record: Record) -> bool:
        snapshot, renamed = record.metadata.snapshot, record.metadata.renamed
        node = self._node_in(snapshot, written_address(record))
        if snapshot is None or node is None or not _declares(node, record):
            return False
        is_added = self._add(node, record.address, snapshot, renamed)
        return is_added and not self._is_outdated(record, self._nodes[record.address])

    def _add_output(self, output: Output) -> None:
        node = self._node_in(output.snapshot, output.name)
        if output.name in self._records:
            return
        if (
            output.snapshot
            and node
            and node.kind is NodeKind.OUTPUT
            and self._add(node, output.name, output.snapshot, {})
            and not self._is_outdated(output, self._nodes[output.name])
        ):
            return
        value = Marked(
            {"value": output.value, "description": output.description},
            frozenset(("value", *path) for path in output.secret),
        )
        self._nodes[output.name] = Node(output.name, NodeKind.OUTPUT, lambda results: value)
        self.provenance[output.name] = Provenance(None)

    def _add(self, node: Node, address: Address, snapshot: str, renamed: dict[Address, Address]) -> bool:
        """False if something that the node reads is not among the records."""
        places: dict[Address, Address] = {}
        for written in node.dependencies:
            if (place := self._place_of(written, snapshot, renamed)) is None:
                return False
            places[written] = place
        self._nodes[address] = _readdressed(_as_of_then(node), address, places)
        self.provenance[address] = Provenance(snapshot, renamed)
        return True

    def _place_of(self, written: Address, snapshot: str, renamed: dict[Address, Address]) -> Address | None:
        node = self._node_in(snapshot, written)
        if node is None:
            return None
        if node.kind in MODES:
            address = renamed.get(written) or self._declared_at.get((snapshot, written), written)
            return address if address in self._records and _declares(node, self._records[address]) else None
        key = snapshot, written
        if key not in self._keys:
            self._keys[key] = self._free_address(written)
            if node.kind is NodeKind.OUTPUT:
                return None
            self._add(node, self._keys[key], snapshot, renamed)
        return self._keys[key] if self._keys[key] in self._nodes else None

    def _add_by_value(self, record: Record, dependencies: Sequence[Address]) -> None:
        obj, kind = record.current, _KINDS[record.metadata.mode]
        assert obj is not None
        instance = obj.binding.instance
        inputs = {at: self._records[at] for at in dependencies if at in self._records}
        follows = {
            at: (self._block_of(each), each.current)
            for at, each in inputs.items()
            if each.current and not self._is_of_release_one
        }
        configure = recorded_values(self._block_of(record), obj, follows)
        is_left_alone = self._is_of_release_one and self._is_unchanged(record, obj)
        provider = self._provider_for(obj.binding)
        self._nodes[record.address] = Node(
            record.address,
            kind,
            configure,
            record.metadata.type,
            replace(instance, address=provider),
            (provider, *inputs),
            lifecycle=Lifecycle(
                create_before_destroy=record.metadata.create_before_destroy,
                ignore_changes=((),) if is_left_alone else (),
            ),
        )
        self.provenance[record.address] = Provenance(None)
        self._by_value.add(record.address)

    def _block_of(self, record: Record) -> Block:
        metadata = record.metadata
        return (
            self._schema_of(metadata.provider)
            .of_type(Family(_KINDS[metadata.mode].value), metadata.type)
            .block
        )

    def _is_unchanged(self, record: Record, obj: ResourceObject) -> bool:
        now = self._today.get(record.identity.id)
        return now is None or same(now.attributes, obj.object.attributes)

    def _provider_for(self, binding: Binding) -> Address:
        instance = binding.instance
        if binding.withheld:
            for snapshot in self._other_snapshots:
                node = self._node_in(snapshot, instance.address)
                is_it = node and node.provider and node.provider.source == instance.source
                if is_it and (place := self._place_of(instance.address, snapshot, {})):
                    return place
            raise Refused(
                f"provider {instance.address} had an ephemeral setting, and no snapshot declares it",
                effect=NOTHING_CHANGED,
                hint="Go back to a revision that `deed show` calls whole.",
            )
        key = instance, repr(binding.config)
        if key not in self._keys:
            address = self._keys[key] = self._free_address(instance.address)
            config = Marked(binding.config, binding.config_secret)
            self._nodes[address] = Node(address, NodeKind.PROVIDER, lambda results: config, provider=instance)
        return self._keys[key]

    def _free_address(self, written: Address) -> Address:
        taken = set(self._keys.values())
        candidates = (
            written if number == 1 else f"{written} ({number})" for number in range(1, len(taken) + 3)
        )
        return next(each for each in candidates if each not in taken and each not in self._records)

    def _node_in(self, snapshot: str | None, address: Address) -> Node | None:
        declaration = self._declaration_of(snapshot) if snapshot else None
        return declaration.nodes.get(address) if declaration else None


class _Renamed(Mapping[Address, Marked]):
    """Results, by the addresses that one snapshot knows them by."""

    def __init__(self, results: Results, places: Mapping[Address, Address]) -> None:
        self._results, self._places = results, places

    def __getitem__(self, written: Address) -> Marked:
        return self._results[self._places[written]]

    def __iter__(self) -> Iterator[Address]:
        return (written for written, place in self._places.items() if place in self._results)

    def __len__(self) -> int:
        return sum(1 for _ in self)


def _readdressed(node: Node, address: Address, places: Mapping[Address, Address]) -> Node:
    def configure(results: Results) -> Marked:
        written = node.configure(_Renamed(results, places))
        sources = {path: places.get(source, source) for path, source in written.ephemeral.items()}
        return replace(written, ephemeral=sources)

    provider: ProviderInstance | None = node.provider
    if provider is not None and node.kind is not NodeKind.PROVIDER:
        provider = replace(provider, address=places.get(provider.address, provider.address))
    triggers = tuple(Trigger(places.get(at, at), path) for at, path in node.lifecycle.replace_triggered_by)
    return replace(
        node,
        address=address,
        configure=configure,
        provider=provider,
        dependencies=tuple(places.values()),
        position=None,
        lifecycle=replace(node.lifecycle, replace_triggered_by=triggers),
        check_result=None,
        waits_for=node.waits_for and tuple(places.get(at, at) for at in node.waits_for),
    )


def _as_of_then(node: Node) -> Node:
    lifecycle = replace(
        node.lifecycle, prevent_destroy=node.lifecycle.prevent_destroy or None, refresh_seconds=0
    )
    return replace(node, import_id=None, lifecycle=lifecycle, position=None)


def written_address(record: Record) -> Address:
    return next(
        (then for then, now in record.metadata.renamed.items() if now == record.address), record.address
    )


def _declares(node: Node, record: Record) -> bool:
    return MODES.get(node.kind) == record.metadata.mode and node.type == record.metadata.type
