"""Which provider each resource of a state gets. A wrong one would look for its object in another account."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

from ...domain.address import Address
from ...domain.config.nodes import NodeKind, ProviderInstance
from ...domain.errors import Refused
from ...domain.records.record import Record
from ...domain.terraform.address_map import AddressMap
from ...domain.terraform.imported_resources import ImportedResource
from ...domain.terraform.providers import TerraformProvider, match_providers
from ...domain.terraform.state import StateInstance
from .importer import Importer


def choose_providers(
    importer: Importer,
    instances: Mapping[Address, StateInstance],
    mapping: AddressMap,
    returned: Mapping[Address, Record],
) -> dict[Address, ProviderInstance]:
    """Each resource's. What the spec declares comes first, then the map, then what its siblings have."""
    declared = {
        at: _declared_provider(importer, at, each)
        for at, each in instances.items()
        if at in importer.written.nodes
    }
    seen: dict[TerraformProvider, set[Address]] = defaultdict(set)
    for address, instance in instances.items():
        had = returned[address].current if address in returned else None
        provider = declared.get(address) or (had and had.binding.instance)
        if provider and (
            provider.address in importer.declared_providers or importer.may_declare(provider.address)
        ):
            seen[instance.provider].add(provider.address)
    used = list(dict.fromkeys(each.provider for each in instances.values()))
    known = {each: min(places) for each, places in seen.items() if len(places) == 1} | mapping.providers(used)
    needed = dict.fromkeys(each.provider for at, each in instances.items() if at not in declared)
    matched = match_providers(
        used, needed, known, importer.declared_providers.values(), importer.has_settings
    )
    chosen = {
        each: importer.provider_at(
            matched.get(each) or importer.free_address(each.labels[0], matched.values()), each.source
        )
        for each in needed
    }
    return {at: declared.get(at) or chosen[each.provider] for at, each in instances.items()}


def _declared_provider(importer: Importer, address: Address, instance: StateInstance) -> ProviderInstance:
    node, type_name, source = importer.written.nodes[address], instance.address.type, instance.provider.source
    if node.provider and (node.kind, node.type, node.provider.source) == (
        NodeKind.RESOURCE,
        type_name,
        source,
    ):
        return node.provider
    theirs = f" from {node.provider.source}" if node.provider else ""
    raise Refused(
        f"{instance.address} is a {type_name} from {source}, and the spec declares"
        f" {address} as {node.kind} {node.type}{theirs}".rstrip(),
        where=[node.position],
        hint="Nothing was imported. Give it another address with --map.",
    )


def providers_given(imported_resources: list[ImportedResource]) -> dict[TerraformProvider, list[Address]]:
    given: dict[TerraformProvider, list[Address]] = defaultdict(list)
    for each in imported_resources:
        if each.instance and each.provider.address not in given[each.instance.provider]:
            given[each.instance.provider].append(each.provider.address)
    return given


def merged_providers(importer: Importer, imported_resources: list[ImportedResource]) -> Iterator[str]:
    first: dict[Address, TerraformProvider] = {}
    for each, addresses in providers_given(imported_resources).items():
        for address in addresses:
            if first.setdefault(address, each) != each and importer.has_settings(each.source):
                yield (
                    f"{first[address].short} and {each.short} are two configurations, and both become"
                    f" {address}. Objects that it does not reach will seem to be gone."
                )
