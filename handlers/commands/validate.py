"""`deed validate`: does the spec load, and does each declaration suit its provider? It needs no log."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...domain.config.nodes import NodeKind, Snapshot
from ...domain.errors import InvalidCommand, InvalidSpec, NotFound, some_of
from ...engine import validator
from ...engine.context import Context
from ...engine.loop import run_to_end
from ..operations.external_inputs import LiveInputs
from ..operations.policies import check_fields
from ..options import Command, Flag, OptionalSpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import load_working_spec


class Validate(Command, OptionalSpecInputs):
    cross_check: Annotated[bool, Flag("Compare every value with the cue program's.")] = False


@dataclass(frozen=True, slots=True)
class Validation:
    resources: int
    data_sources: int
    outputs: int
    warnings: tuple[str, ...]
    cross_checked: int | None = None  # how many values the cue program agreed on
    valid: bool = True  # an invalid spec raises, and in JSON is an error document


def validate(session: Session, command: Validate) -> Validation:
    resolver = ProviderResolver(session)
    snapshot, loaded = load_working_spec(session, command, resolver)
    declaration = loaded.declaration
    context = Context(resolver.providers, LiveInputs(session, resolver), session.progress)
    resolver.logs.hide(context.secrets)
    warnings = run_to_end(validator.validate(declaration, context), context.interruption, context.progress)
    kinds = [node.kind for node in declaration.nodes.values()]
    counts = [kinds.count(kind) for kind in (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.OUTPUT)]
    if snapshot.terraform and (later := [each.address for each in declaration.undecided]):
        warnings.append(
            f"Only names and references were checked in what hangs on a later value: {some_of(later, 3)}"
        )
    agreed = _cross_check(snapshot, resolver) if command.cross_check else None
    return Validation(
        counts[0],
        counts[1],
        counts[2],
        (*declaration.notes, *warnings, *check_fields(declaration.policies)),
        agreed,
    )


def _cross_check(snapshot: Snapshot, resolver: ProviderResolver) -> int:
    from ...spec.crosscheck import cross_check

    if snapshot.language != "cue":
        raise InvalidCommand("--cross-check is for a spec in CUE", hint="Drop it.")
    cue = shutil.which("cue")
    if cue is None:
        raise NotFound(
            "--cross-check needs the cue program, which is not on PATH", hint="Install it from cuelang.org."
        )
    checked = cross_check(snapshot, resolver.providers.schema, Path(cue))
    if checked.differences:
        raise InvalidSpec(
            "deed and cue do not agree on this spec",
            excerpt="\n".join(checked.differences),
            hint="Write those parts another way before you apply, and report the difference.",
        )
    return checked.compared
