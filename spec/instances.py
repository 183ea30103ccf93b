"""Provider instances: their keys, their aliases, and which one a resource was built through."""

from collections import Counter

from ..domain.address import Address
from ..domain.config.nodes import NodeKind, ProviderInstance
from ..domain.values.schema import Family
from .cue.syntax import REGULAR
from .cue.vertex import NO_ATOM, Vertex
from .discovery import Discovery, Found, not_through_a_provider
from .meta import Meta, invalid
from .natives import FAMILY_LABELS, NodeStruct
from .provider_imports import parse_source
from .recognition import is_written, native_rule
from .sites import Site


def native_of(found: Found) -> NodeStruct | None:
    rule = native_rule(found.struct)
    return rule.native if rule is not None and isinstance(rule.native, NodeStruct) else None


def instances_of(discovery: Discovery) -> dict[Address, ProviderInstance]:
    sources: dict[Address, str] = {}
    for found in discovery.nodes:
        if found.site.kind is NodeKind.PROVIDER and (native := native_of(found)) is not None:
            sources[found.site.address] = native.source
            _refuse_unsupported(found)
    for alias in discovery.aliases:
        _check_alias(alias)
    structs = Counter(sources.values())
    types = Counter(source.rpartition("/")[2] for source in structs)
    instances = {}
    for address, source in sources.items():
        _, namespace, name = source.split("/")
        name = name if types[name] == 1 else f"{namespace}_{name}"
        instances[address] = ProviderInstance(
            source, name if structs[source] == 1 else f"{name}.{address}", address
        )
    return instances


def renamed_providers(discovery: Discovery, instances: dict[Address, ProviderInstance]) -> dict[str, str]:
    """Each source that a provider's `$from` names, with the one that takes over its records."""
    renamed: dict[str, str] = {}
    for found in discovery.nodes:
        instance = instances.get(found.site.address)
        written = instance and Meta(found.site.host.ev, found.struct).value("$from")
        if instance is None or written is None:
            continue
        old, arc = parse_source(written) if isinstance(written, str) else None, found.struct.arcs["$from"]
        if old is None:
            raise invalid(arc, "this is not a provider's source", 'Write it as "[HOST/]NAMESPACE/TYPE".')
        if (
            any(each.source == old for each in instances.values())
            or renamed.setdefault(old, instance.source) != instance.source
        ):
            raise invalid(arc, f"the records of {old} have another provider here", "Keep one of the two.")
    return renamed


def provider_of(found: Found) -> Address:
    """The struct from which `#Resource`, or its like, was selected: it is in the scope of the type."""
    native = native_of(found)
    assert native is not None
    addresses: dict[Address, None] = {}
    for member in found.struct.members:
        if isinstance(member.source, NodeStruct):
            family = member.env.up
            assert family is not None and family.up is not None
            if isinstance(origin := family.up.vertex.origin, Site):
                addresses[origin.address] = None
            if member.source is not native:
                what = f"it is made from two types, {native.type} and {member.source.type}"
                raise invalid(found.struct, what, "Declare each at its own address.")
    if not addresses:
        raise not_through_a_provider(found.struct, FAMILY_LABELS[Family(native.kind.value)], native.type)
    if len(addresses) > 1:
        what = f"it is built through more than one provider: {', '.join(addresses)}"
        raise invalid(found.struct, what, "Build it through one of them.")
    return next(iter(addresses))


def _refuse_unsupported(found: Found) -> None:
    meta = Meta(found.site.host.ev, found.struct)
    if meta.value("$protocol") == "tfplugin+reattach" or meta.value("$address") is not None:
        hint = "Point $path at the provider's program, and deed will start it."
        raise invalid(found.struct, "reattached providers ($protocol, $address) are not supported", hint)


def _check_alias(alias: Found) -> None:
    site, ev = alias.site, alias.site.host.ev
    others = [other.address for other in site.host.originals(alias.struct) if other.address != site.address]
    if others:
        what = f"it is built from two providers, {site.address} and {others[0]}"
        raise invalid(alias.struct, what, "Build it from one of them.")
    for label, arc in list(alias.struct.arcs.items()):
        if type(label) is not str or arc.presence != REGULAR or not is_written(arc):
            continue
        value, original = ev.default(arc), site.vertex.arcs.get(label)
        is_set = value.atom is not NO_ATOM or value.composite or value.failure is not None
        if is_set and (original is None or not _same(site, arc, original)):
            what = f"an alias of {site.address} cannot set what {site.address} leaves out"
            raise invalid(
                arc, what, f"Set it on {site.address}, or make this a provider of its own from #Provider."
            )


def _same(site: Site, alias: Vertex, original: Vertex) -> bool:
    """Whether the alias's field holds no value that the original's lacks."""
    ev = site.host.ev
    ours, theirs = ev.default(alias), ev.default(original)
    if ours.failure is not None:
        return theirs.failure is not None
    if ours.atom is not NO_ATOM:
        return original.presence == REGULAR and ours.atom == theirs.atom
    return all(
        label in theirs.arcs and _same(site, arc, theirs.arcs[label])
        for label, arc in ours.arcs.items()
        if arc.presence == REGULAR and is_written(arc) and type(label) in (str, int)
    )
