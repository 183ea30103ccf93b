"""The `terraform` block."""

import re

from ....domain.providers.built_in import BUILT_IN
from ....domain.providers.sources import full_source, public_host_in
from ....domain.providers.versions import parse_constraint
from ..errors import Pos, error_at, near, position_of, unsupported
from ..syntax.tree import Attribute, Block, Literal, ObjectConstructor
from .addresses import listed, provider_name
from .blocks import Module, RequiredProvider
from .constants import text
from .contents import only, shown

LANGUAGE_VERSION = "1.11.5"  # the OpenTofu whose behaviour deed has

_BLOCKS = {"required_providers": 0, "backend": 1, "cloud": 0, "encryption": 0, "provider_meta": 1}
_PART = r"[a-z0-9](?:[a-z0-9_-]*[a-z0-9])?"
_SOURCE = re.compile(rf"(?:(?:[a-z0-9][a-z0-9.-]*(?::[0-9]+)?/)?{_PART}/)?{_PART}")
_REQUIREMENT_KEYS = ("source", "version", "configuration_aliases")


def implied_source(name: str) -> str:
    return BUILT_IN if name == "terraform" else full_source(f"hashicorp/{name.lower()}")


def take_settings(module: Module, block: Block, *, overrides: bool) -> None:
    body = only(block, ("required_version", "experiments", "language"), _BLOCKS)
    if listed(experiments := body.attributes.get("experiments")) and experiments:
        raise unsupported(experiments.pos, "experiments", "OpenTofu 1.11 has none either. Remove it.")
    version = body.attributes.get("required_version")
    if version and not parse_constraint(text(version), at := position_of(version.pos)).allows(
        LANGUAGE_VERSION
    ):
        module.notes.append(
            f"{at}: required_version excludes OpenTofu {LANGUAGE_VERSION}, whose language deed reads"
        )
    for each in body.blocks:
        if each.type == "required_providers":
            for name, attribute in only(each, each.body.attributes).attributes.items():
                if name in module.required_providers and not overrides:
                    also = [module.required_providers[name].pos]
                    raise error_at(
                        attribute.pos,
                        f"the provider {shown(name)} is required twice",
                        "Keep one of the two.",
                        also=also,
                    )
                module.required_providers[name] = _requirement(attribute)
        elif each.type != "provider_meta":
            module.notes.append(
                f"{position_of(each.pos)}: {each.type} is ignored, since deed keeps a log of its own"
            )
            module.backend = module.backend if each.type == "encryption" else each.pos


def _requirement(attribute: Attribute) -> RequiredProvider:
    written, name = attribute.constant(), attribute.name
    if not isinstance(written, ObjectConstructor):
        return RequiredProvider(
            implied_source(name), checked_version(text(attribute), attribute.pos), (), attribute.pos
        )
    given: dict[str, Attribute] = {}
    for key, value in written.items:
        label = key.value.data if isinstance(key, Literal) else ""
        if label not in _REQUIREMENT_KEYS:
            raise error_at(
                key.pos,
                "a required provider has only source, version and configuration_aliases",
                near(str(label), _REQUIREMENT_KEYS),
            )
        given[label] = Attribute(label, key.pos, value)
    aliases = tuple(map(provider_name, listed(given.get("configuration_aliases"))))
    for alias in aliases:
        if alias.name != name:
            raise error_at(alias.pos, f"an alias of {shown(name)} must start with that name")
    source = _source(given["source"]) if "source" in given else implied_source(name)
    version = checked_version(text(given.get("version")), attribute.pos)
    return RequiredProvider(
        source, version, aliases, attribute.pos, public_host_in(text(given.get("source")))
    )


def _source(attribute: Attribute) -> str:
    written = text(attribute).lower()
    if not _SOURCE.fullmatch(written):
        raise error_at(
            attribute.pos, "this is not a provider's source", 'Write it as "[HOST/]NAMESPACE/TYPE".'
        )
    return full_source(written if "/" in written else f"hashicorp/{written}")


def checked_version(constraint: str, pos: Pos) -> str:
    parse_constraint(constraint, position_of(pos))
    return constraint
