"""One declaration, from CUE's and from those of the modules that it calls."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial

from ...domain.address import Address
from ...domain.config.nodes import Declaration, NodeKind, ProviderInstance, Refactoring, Results
from ...domain.errors import InvalidSpec, did_you_mean
from ...domain.providers.built_in import BUILT_IN
from ...domain.providers.sources import short_source
from ...domain.values.schema import ProviderSchema
from ..cue.source import Pos
from ..hcl.called import Caller
from ..hcl.errors import error_at
from .inlining import Inlined, inline
from .site import place_of, steps_of
from .written import WrittenCall


def joined(
    declaration: Declaration,
    calls: Sequence[WrittenCall],
    results: Results,
    schema_of: Callable[[str], ProviderSchema],
) -> tuple[Declaration, Inlined]:
    """`results` decide `count` and `for_each`, and have the outputs that an earlier round could work out."""
    nodes, undecided = dict(declaration.nodes), list(declaration.undecided)
    parts = {address for call in calls for address in call.parts}
    inputs = Inlined(
        {
            at: node
            for call in calls
            for name in call.inputs
            if (node := nodes.get(at := call.site.part("inputs", name)))
        }
    )
    modules: list[Declaration] = []
    for call in (each for each in calls if each.start in nodes):
        caller = Caller(
            steps_of(call.found.vertex),
            place_of(call.found.vertex),
            call.start,
            {name: (call.site.part("inputs", name), place_of(arc)) for name, arc in call.inputs.items()},
            partial(_provider_for, call, _passed(call), schema_of),
        )
        module = call.site.module.declaration(caller, inputs.over(results), inputs.over({}), schema_of)
        for address in call.outputs:
            del nodes[address]
        within = (
            call.start,
            *(at for at, node in module.nodes.items() if node.kind is not NodeKind.CHECK),
            *(each.address for each in module.undecided),
        )
        nodes |= {**module.nodes, call.site.address: replace(nodes[call.site.address], dependencies=within)}
        undecided += module.undecided
        modules.append(module)
    # A call is undecided as a whole only while CUE cannot say what its inputs are.
    started = {call.site.address for call in calls if call.start in nodes}
    hidden = parts - ({call.site.address for call in calls} - started)
    decided, waiting, inlined = inline(nodes, undecided, parts)
    checks = {at for at, node in nodes.items() if node.kind is NodeKind.CHECK and node.provider is None}
    return replace(
        declaration,
        nodes=decided,
        undecided=tuple(each for each in waiting if each.address not in hidden | checks),
        notes=tuple(dict.fromkeys(note for each in (declaration, *modules) for note in each.notes)),
        calls={at: position for each in modules for at, position in each.calls.items()},
        secret_looking=tuple(field for each in (declaration, *modules) for field in each.secret_looking),
        refactoring=partial(_refactoring, modules),
    ), inlined


def _refactoring(modules: Sequence[Declaration], recorded: Mapping[Address, str]) -> Refactoring:
    found = [each.refactoring(recorded) for each in modules if each.refactoring]
    return Refactoring(
        {old: new for each in found for old, new in each.moves.items()},
        tuple(address for each in found for address in each.forgets),
        tuple(note for each in found for note in each.notes),
    )


def _passed(call: WrittenCall) -> dict[tuple[str, str | None], ProviderInstance]:
    """By source and alias."""
    passed, module = {}, call.site.module
    for written, (address, pos) in call.providers.items():
        name, _, alias = written.partition(".")
        instance = call.site.host.instances[address]
        if (source := module.provider_source(name)) != instance.source:
            wanted, given = short_source(source), short_source(instance.source)
            what = f"the module's {written} is {wanted}, and {address} is {given}"
            raise error_at(
                pos, what, did_you_mean(name, module.provider_names) or "Use the module's own name for it."
            )
        passed[source, alias or None] = instance
    return passed


def _provider_for(
    call: WrittenCall,
    passed: Mapping[tuple[str, str | None], ProviderInstance],
    schema_of: Callable[[str], ProviderSchema],
    source: str,
    alias: str | None,
    used_at: Pos,
) -> ProviderInstance | None:
    """None where the module may have one of its own, since there is nothing to set."""
    if (source, alias) in passed or source == BUILT_IN:
        return passed.get((source, alias))
    declared = [each for each in call.site.host.instances.values() if each.source == source]
    settings = schema_of(source).configuration()
    if len(declared) == 1 and alias is None:
        return declared[0]
    if not (settings.attributes or settings.blocks):
        return None
    raise _which_provider(call, source, alias, declared, used_at)


def _which_provider(
    call: WrittenCall, source: str, alias: str | None, declared: list[ProviderInstance], used_at: Pos
) -> InvalidSpec:
    name = call.site.module.provider_name(source)
    label, example = f'"{name}.{alias}"' if alias else name, declared[0].address if declared else f"${name}"
    there = f"{len(declared) or 'none'} of {short_source(source)} {'is' if len(declared) < 2 else 'are'}"
    return error_at(
        place_of(call.found.vertex),
        f"{call.site.address} needs the provider {label}, and {there} declared",
        f"{'Say which' if declared else 'Declare one, and pass it'}: `providers: {label}: {example}`.",
        also=[used_at],
    )
