"""Asking providers what they hold, to find what nothing declares or records."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import replace

from ..domain.address import Address, quote
from ..domain.config.nodes import Node, NodeKind
from ..domain.errors import DeedError, NotFound, ProviderError, did_you_mean
from ..domain.plans.plan import Action, Change, Listed, Obstacle, Scope
from ..domain.plans.selection import glob_of, select
from ..domain.plans.unmanaged import import_command, unmanaged_address, up_to_listing
from ..domain.records.record import Record, ResourceObject
from ..domain.values.conform import BadValue, conform
from ..domain.values.packing import fingerprint
from ..domain.values.schema import Family
from ..domain.values.value import Attributes, Value
from .instances import Unstartable
from .objects import import_object
from .run import Run


def types_in_scope(run: Run, scope: Scope, records: Mapping[Address, Record]) -> dict[str, list[Address]]:
    """Each type, with the declared providers that have it."""
    offered: dict[str, list[Address]] = {}
    for address, node in run.nodes.items():
        if node.kind is NodeKind.PROVIDER and node.provider:
            for name in run.context.providers.schema(node.provider.source).names(Family.RESOURCE):
                offered.setdefault(name, []).append(address)
    wanted = set[str]()
    for pattern in (*(scope["types"] or ()), *scope["filters"]):
        matched = set(filter(glob_of(pattern).fullmatch, offered))
        if not matched:
            raise DeedError(
                f"the scope names {quote(pattern)}, and no declared provider has such a type",
                hint=did_you_mean(pattern, offered) or "See [scope] in deed.toml, and DEED_SCOPE_….",
            )
        wanted |= matched if scope["types"] is None or pattern in scope["types"] else set()
    if scope["types"] is None:
        wanted |= {node.type for node in run.nodes.values() if node.kind is NodeKind.RESOURCE}
        wanted |= {each.metadata.type for each in records.values() if each.metadata.mode == "managed"}
    return {name: offered.get(name, []) for name in sorted(wanted)}


class Listing:
    def __init__(
        self, run: Run, scope: Scope, records: Mapping[Address, Record], changes: Collection[Change]
    ) -> None:
        self._run, self._scope = run, scope
        self._rows: dict[tuple[Address, Address], Change] = {}
        self._strangers: dict[tuple[Address, str, int], Value] = {}
        self._count = 0
        self._types: set[str] = set()
        self._unlistable: set[str] = set()
        self._ambiguous: set[str] = set()  # the types that several providers have
        self._to_create = [each for each in changes if each.action is Action.CREATE and not each.obstacle]
        held = [each for record in records.values() for each in record.objects]
        held += [each.prior for each in changes if each.prior]
        self._known = _keys(held)
        self._recorded_through = {
            (key, each.binding.instance.address) for each in held for key in _keys([each])
        }
        self._recorded = set(self._known)
        self._known |= {_key(node.type, node.import_id) for node in run.nodes.values() if node.import_id}

    async def find(
        self, types: Mapping[str, list[Address]], waiting: Mapping[Address, Obstacle]
    ) -> tuple[list[Change], Listed]:
        """`waiting` says why each provider that cannot be asked cannot."""
        self._unlistable = {name for name, providers in types.items() if not providers}
        self._ambiguous = {name for name, providers in types.items() if providers[1:]}
        listings = {(via, name): () for name, providers in types.items() for via in providers}
        await self._run.walk(listings, lambda each: self._list(*each, waiting.get(each[0])))
        await self._run.walk(dict.fromkeys(sorted(self._strangers), ()), self._look_at)
        # Two instances of a provider may see one object.
        rows = {address: self._rows[address, via] for address, via in sorted(self._rows, reverse=True)}
        listed = Listed(self._count, tuple(sorted(self._types)), tuple(sorted(self._unlistable)))
        return [rows[address] for address in sorted(rows)], listed

    async def _list(self, via: Address, type_name: str, obstacle: Obstacle | None) -> None:
        run, address = self._run, unmanaged_address(type_name)
        config = self._filter(run.nodes[via], type_name)
        if config is None:
            self._unlistable.add(type_name)
            return
        try:
            if obstacle:
                raise ProviderError(obstacle.what, hint=obstacle.hint)
            answer = await (await run.provider(via, f"{address} {via}")).list_objects(type_name, config)
        except ProviderError as error:
            run.warn(f"{type_name} could not be listed, so what else exists of it is not known")
            self._not_known(address, via, type_name, error)
            return
        run.add_warnings(type_name, answer)
        assert isinstance(answer.value, list)
        found = {_key(type_name, each): each for each in answer.value}
        self._types.add(type_name)
        self._count += len(found)
        for number, (key, each) in enumerate(found.items()):
            if key not in self._known:
                self._strangers[via, type_name, number] = each
        if alike := sum(key in self._recorded and (key, via) not in self._recorded_through for key in found):
            run.warn(
                f"{via} lists {alike} of {type_name} with the id of one that is recorded through another"
                " provider. Each is taken to be that one, and was not compared"
            )

    def _filter(self, provider: Node, type_name: str) -> Attributes | None:
        assert provider.provider is not None
        block = self._run.schema(provider.provider.source, Family.RESOURCE, type_name).listing
        filters = self._scope["filters"]
        written = {
            key: setting
            for pattern in sorted(filters, key=lambda pattern: pattern == type_name)  # its own name wins
            if glob_of(pattern).fullmatch(type_name)
            for key, setting in filters[pattern].items()
        }
        if block is None:
            return None
        try:
            return conform(block, written)
        except BadValue as error:
            if written:
                raise DeedError(
                    f"the scope of {type_name}: {error.what}",
                    hint=error.hint or f"It takes: {', '.join([*block.attributes, *block.blocks])}.",
                ) from None
            self._run.warn(f"to list {type_name}, set {error.path[0]} in [scope.filters.{type_name}]")
            return None

    async def _look_at(self, stranger: tuple[Address, str, int]) -> None:
        run, (via, type_name, number) = self._run, stranger
        listed, binding = self._strangers[stranger], run.binding(via, type_name)
        schema = run.schema(binding.instance.source, Family.RESOURCE, type_name)
        try:
            provider = await run.provider(via, f"{unmanaged_address(type_name)} {via} {number}")
            obj = await import_object(run, provider, binding, schema.block, listed)
        except ProviderError as error:
            self._not_known(unmanaged_address(type_name, _name_of(listed)), via, type_name, error)
            return
        if not self._known.isdisjoint(_keys([obj])):
            return
        object_id = _name_of(obj.object.attributes.get("id") or listed)
        for change in self._to_create:
            if change.type == type_name and _is_named(change, obj, object_id):
                change.obstacle = Obstacle(
                    f"{quote(object_id)} exists already, and has no record",
                    f"Adopt it with: {import_command(type_name, object_id, change.address)}",
                )
                return
        address = unmanaged_address(type_name, object_id)
        row = Change(address, "managed", type_name, Action.DELETE, block=schema.block, prior=obj)
        self._rows[address, via] = replace(
            row,
            unmanaged=True,
            adoption=import_command(
                type_name, object_id, provider=via if type_name in self._ambiguous else None
            ),
            prior_provider=via,
            obstacle=Obstacle("deed never deletes one of this type") if schema.adopt_only else None,
        )

    def _not_known(self, address: Address, via: Address, type_name: str, error: ProviderError) -> None:
        if isinstance(error, Unstartable):
            raise error
        obstacle = Obstacle.of(self._run.scrubbed(error))
        self._rows[address, via] = Change(
            address, "managed", type_name, Action.UNKNOWN, obstacle=obstacle, unmanaged=True
        )


def narrowed_to(only: tuple[str, ...], rows: list[Change]) -> list[Change]:
    """The rows that `--only` names. A listing that failed stays, since it may hide one of them."""
    if not only:
        return rows
    types = {row.address: row.type for row in rows}
    chosen = {row.address for row in rows if row.address == unmanaged_address(row.type)}
    is_whole = not chosen
    for pattern in only:
        try:
            chosen |= select([pattern], types, among="is listed and unmanaged")
        except NotFound:
            if is_whole and pattern != up_to_listing(pattern):
                raise
    return [row for row in rows if row.address in chosen]


def _key(type_name: str, id_or_identity: Value) -> tuple[str, bytes]:
    if isinstance(id_or_identity, dict):
        id_or_identity = {name: each for name, each in id_or_identity.items() if each not in (None, "")}
    return type_name, fingerprint(id_or_identity)


def _keys(objects: Iterable[ResourceObject]) -> set[tuple[str, bytes]]:
    return {
        _key(obj.binding.type, each)
        for obj in objects
        for each in (obj.object.attributes.get("id"), obj.object.identity)
        if each
    }


def _name_of(id_or_identity: Value) -> str:
    if isinstance(id_or_identity, dict):
        return "/".join(str(id_or_identity[name]) for name in sorted(id_or_identity) if id_or_identity[name])
    return str(id_or_identity)


def _is_named(creation: Change, found: ResourceObject, object_id: str) -> bool:
    """Whether the attribute that gives the found object its id is planned with that very value."""
    planned = creation.planned.object.attributes if creation.planned else {}
    return any(each == object_id == planned.get(name) for name, each in found.object.attributes.items())
