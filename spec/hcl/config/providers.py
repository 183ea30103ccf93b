"""Which providers a configuration needs, and which configuration of one each resource gets."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

from ....domain.config.nodes import ProviderInstance, Requirement
from ....domain.providers.built_in import BUILT_IN
from ....domain.terraform.providers import TerraformProvider
from ..errors import Pos, error_at, near, position_of
from .blocks import Module, ProviderBlock, ProviderName
from .settings import checked_version, implied_source
from .tree import ModuleTree

# From a source, an alias and the place that uses them. None: the module gets one of its own.
OuterProviders: TypeAlias = Callable[[str, str | None, Pos], ProviderInstance | None]


def source_of(module: Module, name: str) -> str:
    required = module.required_providers.get(name)
    return required.source if required else implied_source(name)


def requirements(root: ModuleTree) -> list[Requirement]:
    places: dict[str, Pos] = {}
    versions: dict[str, dict[str, None]] = {}
    registries: dict[str, str] = {}
    for module in dict.fromkeys(each.module for each in root.walk()):
        for each in module.required_providers.values():
            if each.registry:
                registries.setdefault(each.source, each.registry)
        wanted = [(each.source, each.version, each.pos) for each in module.required_providers.values()]
        wanted += [
            (source_of(module, each.name.name), checked_version(each.version, each.pos), each.pos)
            for each in module.providers.values()
        ]
        used = {each.provider.name: each.pos for each in reversed(module.resources.values())}
        wanted += [(source_of(module, name), "", pos) for name, pos in used.items()]
        for source, version, pos in wanted:
            places.setdefault(source, pos)
            versions.setdefault(source, {}).update(
                dict.fromkeys(filter(None, map(str.strip, version.split(","))))
            )
    return [
        Requirement(
            source,
            ", ".join(versions[source]) or None,
            position=position_of(places[source]),
            registry=registries.get(source),
        )
        for source in sorted(places.keys() - {BUILT_IN})
    ]


@dataclass(slots=True, eq=False)
class ProviderConfiguration:
    tree: ModuleTree
    source: str
    alias: str | None
    block: ProviderBlock | None  # None where it is only implied, with no settings
    pos: Pos
    instance: ProviderInstance = field(init=False)
    is_callers: bool = False  # its node is a caller's in CUE


class Providers:
    def __init__(self, root: ModuleTree, outer: OuterProviders | None = None, prefix: str = "") -> None:
        """`outer` and `prefix` are those of a caller in CUE."""
        self._outer, self._prefix = outer, prefix
        self.configurations: list[ProviderConfiguration] = []
        self._root = root
        self._available: dict[ModuleTree, dict[tuple[str, str | None], ProviderConfiguration]] = {}
        for tree in root.walk():
            self._take_module(tree)
            for resource in tree.module.resources.values():
                self.named(tree, resource.provider)
        self._give_addresses()

    def named(self, tree: ModuleTree, name: ProviderName) -> ProviderConfiguration:
        """A default configuration is inherited, by its source. An alias must be declared or passed."""
        key, holder = (source_of(tree.module, name.name), name.alias), tree
        while key not in self._available[holder] and name.alias is None and holder.parent is not None:
            holder = holder.parent
        if key not in self._available[holder]:
            assert name.pos is not None
            if name.alias is not None and not (self._outer and tree is self._root):
                aliases = [alias for source, alias in self._available[tree] if alias and source == key[0]]
                hint = near(
                    name.alias, aliases, "Declare it with that alias, or pass it in the module's `providers`."
                )
                raise error_at(
                    name.pos, f"there is no provider {name}", hint, also=[tree.call.pos] if tree.call else []
                )
            self._add(ProviderConfiguration(self._root, *key, None, name.pos))
        return self._available[holder][key]

    def _add(self, configuration: ProviderConfiguration) -> None:
        self.configurations.append(configuration)
        self._available[configuration.tree][configuration.source, configuration.alias] = configuration

    def _take_module(self, tree: ModuleTree) -> None:
        module = tree.module
        available = self._available[tree] = {}
        for inner, outer in tree.call.providers.items() if tree.call else ():
            assert tree.parent is not None
            passed = self.named(tree.parent, outer)
            if passed.source != (source := source_of(module, inner.name)):
                what = f"the module's {inner} is {source}, and {outer} is {passed.source}"
                raise error_at(
                    outer.pos, what, "Give the module a required_providers entry with the same source."
                )
            available[source, inner.alias] = passed
        for name, block in module.providers.items():
            source = source_of(module, name.name)
            if (other := available.get((source, name.alias))) is None:
                _refuse_within_repetition(tree, block)
                self._add(ProviderConfiguration(tree, source, name.alias, block, block.pos))
            elif not block.is_empty or other.tree is tree:
                raise error_at(
                    block.pos,
                    f"the provider {name} is configured here and elsewhere too",
                    "Keep one of the two.",
                    also=[other.pos],
                )
        for required in module.required_providers.values() if tree.call else ():
            for alias in required.aliases:
                self.named(tree, alias)

    def _give_addresses(self) -> None:
        """As the import of a state names them, with keys made as they are for CUE."""
        of_source = Counter(each.source for each in self.configurations)
        of_type = Counter(source.rpartition("/")[2] for source in of_source)
        taken: set[str] = set()
        for each in self.configurations:
            is_open = each.tree is self._root and (each.block is None or each.block.is_empty)
            if is_open and self._outer and (passed := self._outer(each.source, each.alias, each.pos)):
                each.instance, each.is_callers = passed, True
                continue
            address = (
                f"{self._prefix}$" + TerraformProvider(each.source, each.tree.path, each.alias).labels[0]
            )
            while address in taken:
                address += "_"
            taken.add(address)
            _, namespace, type = each.source.split("/")
            name = type if of_type[type] == 1 else f"{namespace}_{type}"
            each.instance = ProviderInstance(
                each.source,
                name
                if of_source[each.source] == 1 and not (self._prefix and each.block)
                else f"{name}.{address}",
                address,
            )


def _refuse_within_repetition(tree: ModuleTree | None, block: ProviderBlock) -> None:
    while tree is not None and tree.call is not None and not block.is_empty:
        if tree.call.repetition or tree.call.depends_on:
            what = "a module with a provider block can have no count, for_each, enabled or depends_on"
            raise error_at(
                tree.call.pos, what, "Configure the provider in the root, and pass it in.", also=[block.pos]
            )
        tree = tree.parent
