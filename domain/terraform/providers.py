"""Terraform's provider configurations, and the declared providers that stand for them."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, replace

from ..address import Address, address_steps
from ..config.nodes import ProviderInstance
from ..errors import Refused
from ..providers.sources import full_source
from ..records.record import Record
from .addresses import Key, as_name, key_text, modules_of, parts_of

_ADDRESS = re.compile(
    r'(?:(module\..*?)\.)?provider\["([a-z0-9][a-z0-9.:-]*/[a-z0-9][\w-]*/[a-z0-9][\w.-]*)"\](\..+)?',
    re.IGNORECASE,
)


@dataclass(frozen=True, slots=True)
class TerraformProvider:
    """One configuration of a provider."""

    written_source: str  # HOST/NAMESPACE/TYPE, with the host that the state has
    modules: tuple[str, ...] = ()
    alias: str | None = None
    key: Key = None  # of OpenTofu's `for_each` on a provider

    @classmethod
    def parse(cls, text: str) -> "TerraformProvider":
        found = _ADDRESS.fullmatch(text)
        if found is None:
            raise ValueError(text)
        modules = tuple(name for name, _ in modules_of(found[1] or ""))
        (alias,) = parts_of(f"provider{found[3]}")[1:] if found[3] else [(None, None)]
        return cls(found[2].lower(), modules, *alias)

    @property
    def source(self) -> str:
        """As deed has it, to whom the two public registries are one."""
        return full_source(self.written_source)

    @property
    def type(self) -> str:
        return self.written_source.rpartition("/")[2]

    @property
    def short(self) -> str:
        """As a map names it: `module.net.provider.aws.west`."""
        return self._around(f"provider.{self.type}")

    @property
    def labels(self) -> tuple[str, str]:
        """The name that deed gives it, and another that a spec may have."""
        own = () if self.alias is None else (self.alias,) if self.key is None else (self.alias, str(self.key))
        return _label([*self.modules, self.type, *own]), _label([*self.modules, *(own or ["default"])])

    def _around(self, middle: str) -> str:
        alias = f".{self.alias}{key_text(self.key)}" if self.alias else ""
        return "".join(f"module.{name}." for name in self.modules) + middle + alias

    def __str__(self) -> str:
        return self._around(f'provider["{self.written_source}"]')


def match_providers(
    used: Collection[TerraformProvider],
    needed: Collection[TerraformProvider],
    known: Mapping[TerraformProvider, Address],
    declared: Collection[ProviderInstance],
    has_settings: Callable[[str], bool],
) -> dict[TerraformProvider, Address]:
    """Adds to `known` the declared providers that plainly stand for others of a state's configurations.

    One configuration's objects may be in another account than the next one's, so no two are given the same.
    Those of `needed` that are left get providers of their own.
    """
    matched = dict(known)
    labels = {each.address: _label_of(each.address) for each in declared}

    def unclaimed(source: str) -> list[Address]:
        claimed = set(matched.values())
        return [each.address for each in declared if each.source == source and each.address not in claimed]

    claimants = Counter((each.source, label) for each in used for label in set(each.labels))
    for each in (each for each in used if each not in matched):
        own = [label for label in each.labels if claimants[each.source, label] == 1]
        if len(named := [at for at in unclaimed(each.source) if labels[at] in own]) == 1:
            matched[each] = named[0]
    for each in (each for each in needed if each not in matched):
        spare = unclaimed(each.source)
        is_only = sum(other.source == each.source for other in used) == len(spare) == 1
        if is_only and not (each.alias or labels[spare[0]].startswith(f"{each.labels[0]}_")):
            matched[each] = spare[0]
        elif spare and has_settings(each.source):
            raise Refused(
                f"the state's {each.short} may be {' or '.join(spare)} in the spec, or another provider",
                hint="Nothing was imported. Say which with --map, in a line such as"
                f" `{each.short} -> {spare[0]}`. A name that the spec lacks makes it a provider of its own.",
            )
    return matched


def exported_providers(records: Collection[Record]) -> dict[Address, TerraformProvider]:
    """A record that did not come from Terraform follows those that did."""
    imported = {each.address: found for each in records if (found := _imported_with(each))}
    hosts = {each.source: each.written_source for each in imported.values()}
    siblings = {_instance_of(each): imported[each.address] for each in records if each.address in imported}
    return {
        each.address: imported.get(each.address)
        or siblings.get(_instance_of(each))
        or replace(
            _named_after(each), written_source=hosts.get(each.metadata.provider, each.metadata.provider)
        )
        for each in records
    }


def _imported_with(record: Record) -> TerraformProvider | None:
    written = record.metadata.terraform_provider
    found = TerraformProvider.parse(written) if written else None
    return found if found and found.source == record.metadata.provider else None


def _instance_of(record: Record) -> tuple[str, Address]:
    obj = record.current or next(iter(record.deposed.values()))
    return record.metadata.provider, obj.binding.instance.address


def _named_after(record: Record) -> TerraformProvider:
    """A provider's only struct is its default configuration, whatever it is called."""
    default = TerraformProvider(record.metadata.provider)
    _, _, struct = record.metadata.provider_key.partition(".")
    if not struct or (label := _label_of(struct)) in default.labels:
        return default
    return replace(default, alias=as_name(label.removeprefix(f"{default.labels[0]}_")))


def _label_of(address: Address) -> str:
    return _label(str(step) for step in address_steps(address) if step != "module")


def _label(words: Iterable[str]) -> str:
    return re.sub(r"[\W_]+", "_", "_".join(words)).strip("_")
