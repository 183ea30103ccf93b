"""`deed eval`: the spec, with what the records know filled in."""

from ...domain.moves import MODES
from ..command import Command, SpecInputs
from ..evaluated import Evaluated
from ..planning.comparison import current_side
from ..project.session import Session
from ..project.toolbox import Toolbox
from ..project.working_spec import load_working_spec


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
