"""`deed validate`: does the spec load, and does each declaration suit its provider? It needs no log."""

from dataclasses import dataclass

from ..domain.nodes import NodeKind
from ..engine import validator
from ..engine.context import Context
from ..engine.loop import run_to_end
from .command import Command, SpecInputs
from .session import Session
from .surroundings import LiveSurroundings
from .target import load_working_spec
from .toolbox import Toolbox


class Validate(Command, SpecInputs):
    cross_check: bool = False


@dataclass(frozen=True, slots=True)
class Validation:
    resources: int
    data_sources: int
    outputs: int
    warnings: tuple[str, ...]
    cross_checked: int | None = None  # how many values the cue program agreed on
    valid: bool = True  # an invalid spec raises, and in JSON is an error document


def validate(session: Session, command: Validate) -> Validation:
    toolbox = Toolbox(session)
    declaration = load_working_spec(session, command, toolbox)[1].declaration
    context = Context(toolbox.providers, LiveSurroundings(session), session.progress)
    warnings = run_to_end(validator.validate(declaration, context), context.interruption, context.progress)
    kinds = [node.kind for node in declaration.nodes.values()]
    counts = [kinds.count(kind) for kind in (NodeKind.RESOURCE, NodeKind.DATA, NodeKind.OUTPUT)]
    return Validation(counts[0], counts[1], counts[2], (*declaration.notes, *warnings))
