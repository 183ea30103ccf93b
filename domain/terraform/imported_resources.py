"""Resources on their way into the records."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache

from ..address import Address
from ..config.nodes import ProviderInstance
from ..records.record import Identity, Record, RecordMetadata, ResourceObject
from .addresses import Modules
from .state import StateInstance


@dataclass(slots=True)
class ImportedResource:
    address: Address
    type: str
    provider: ProviderInstance
    instance: StateInstance | None = None  # None for an object that comes alone, by its id
    dependencies: frozenset[Address] | None = None  # None where nobody recorded them
    current: ResourceObject | None = None
    deposed: dict[str, ResourceObject] = field(default_factory=dict)

    def record(self) -> Record:
        binding = (self.current or next(iter(self.deposed.values()))).binding
        instance = self.instance
        metadata = RecordMetadata(
            mode="managed",
            type=self.type,
            provider=binding.instance.source,
            provider_key=binding.instance.key,
            provider_version=binding.version,
            dependencies=tuple(sorted(self.dependencies or ())),
            tainted=bool(instance and instance.tainted),
            create_before_destroy=bool(instance and instance.create_before_destroy),
            prevent_destroy=bool(instance and instance.skip_destroy),
            adopted=True,
            deposed=tuple(self.deposed),
            terraform_address=instance and str(instance.address),
            terraform_provider=instance and str(instance.provider),
            unclaimed=True,
        )
        return Record(self.address, Identity(self.address), metadata, self.current, self.deposed)


def imported_resources_of(
    instances: Mapping[Address, StateInstance], providers: Mapping[Address, ProviderInstance]
) -> list[ImportedResource]:
    by_declaration: dict[str, list[Address]] = defaultdict(list)
    for address, instance in instances.items():
        by_declaration[instance.address.declaration].append(address)

    @cache
    def dependencies_of(modules: Modules, declarations: tuple[str, ...]) -> frozenset[Address]:
        named = (address for name in declarations for address in by_declaration.get(name, ()))
        return frozenset(at for at in named if _share_modules(modules, instances[at].address.modules))

    imported_resources = []
    for address, instance in instances.items():
        named = tuple(name for name in instance.dependencies if name != instance.address.declaration)
        dependencies = dependencies_of(instance.address.modules, named)
        imported_resources.append(
            ImportedResource(address, instance.address.type, providers[address], instance, dependencies)
        )
    return imported_resources


def _share_modules(one: Modules, other: Modules) -> bool:
    """Within one instance of a module, a dependency means that instance's resource."""
    for (name, key), (other_name, other_key) in zip(one, other, strict=False):
        if name != other_name:
            break
        if key != other_key:
            return False
    return True
