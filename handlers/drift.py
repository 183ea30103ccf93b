"""`deed drift`: the same computation as a plan, with the records as the declaration."""

from ..domain.plans import PlanOptions
from .command import PlanningCommand, SpecInputs
from .comparison import Comparison
from .plan import recorded_plan
from .plan_result import PlanResult
from .session import Session
from .target import NOTHING_DECLARED, Target, has_spec, load_working_spec
from .toolbox import Toolbox


class Drift(PlanningCommand, SpecInputs):
    only: tuple[str, ...] = ()


def drift(session: Session, command: Drift) -> PlanResult:
    # With no log nothing is compared, and that must not read as "no drift".
    store, toolbox = session.writing(create=False), Toolbox(session)
    current = store.current()
    target = Target(NOTHING_DECLARED, PlanOptions("drift", only=command.only))
    # Only credentials that were ephemeral need the spec: all other settings are on the records.
    if has_spec(session) and any(
        each.current and each.current.binding.withheld for each in current.records.values()
    ):
        target.snapshot, loaded = load_working_spec(session, command, toolbox)
        target.declaration = loaded.declaration
    return recorded_plan(Comparison(session, store, current, toolbox, target, command), "drift")
