"""`deed eval`: the spec, with what the records know filled in."""

from ...domain.plans.moves import MODES
from ..operations.prepare import current_side
from ..options import Command, SpecInputs
from ..project.provider_resolver import Toolbox
from ..project.session import Session
from ..project.working_spec import load_working_spec
from ..queries.evaluated import Evaluated


class Evaluate(Command, SpecInputs):
    expression: str | None = None
    concrete: bool = False
    optional: bool = False


def evaluate(session: Session, command: Evaluate) -> Evaluated:
    loaded = load_working_spec(session, command, Toolbox(session))[1]
    records = current_side(session.reading()).records
    results = {
        address: record.current.marked
        for address, node in loaded.declaration.nodes.items()
        if (record := records.get(address))
        and record.current
        and (MODES.get(node.kind), node.type) == (record.facts.mode, record.facts.type)
    }
    shown = loaded.evaluate(
        command.expression,
        results,
        concrete=command.concrete,
        optional=command.optional,
        reveal=command.reveal_sensitive,
    )
    return Evaluated(shown.text, shown.value)
