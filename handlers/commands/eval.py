"""`deed eval`: the spec, with what the records know filled in."""

from typing import Annotated

from ...domain.plans.moves import MODES
from ..operations.prepare import prior_state_of
from ..options import Command, Flag, OptionalSpecInputs, Reveal
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import load_working_spec
from ..queries.evaluated import Evaluated


class Evaluate(Command, OptionalSpecInputs, Reveal):
    expression: Annotated[str | None, Flag("Only this expression.", "EXPR", ("-e", "--expression"))] = None
    concrete: Annotated[bool, Flag("Fail unless every value is concrete.", names=("-c", "--concrete"))] = (
        False
    )
    optional: Annotated[bool, Flag("Show optional fields too.", names=("-O", "--show-optional"))] = False


def evaluate(session: Session, command: Evaluate) -> Evaluated:
    snapshot, loaded = load_working_spec(session, command, ProviderResolver(session))
    records = prior_state_of(session.open_for_reading()).records
    results = {
        address: record.current.marked
        for address, node in loaded.declaration.nodes.items()
        if (record := records.get(address))
        and record.current
        and (MODES.get(node.kind), node.type) == (record.metadata.mode, record.metadata.type)
    }
    if snapshot.terraform:  # most of whose nodes are declared only once these results are known
        results |= {
            address: record.current.marked
            for address, record in records.items()
            if record.current and loaded.declaration.may_yet_declare(address)
        }
    shown = loaded.evaluate(
        command.expression,
        results,
        concrete=command.concrete,
        optional=command.optional,
        reveal=command.reveal_sensitive,
    )
    return Evaluated(shown.text, shown.value)
