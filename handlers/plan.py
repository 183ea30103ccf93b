"""`deed plan`: what an apply would do. It changes no resource, record or revision, and takes no lock."""

from dataclasses import asdict, replace

from .command import Converging
from .comparison import Comparison, current_side
from .plan_result import PlanResult
from .session import Session
from .target import NOTHING_DECLARED, Target, has_spec, load_working_spec
from .toolbox import Toolbox


class MakePlan(Converging):
    record: bool = True


def plan(session: Session, command: MakePlan) -> PlanResult:
    toolbox = Toolbox(session)
    target = working_target(session, command, toolbox)
    store = session.writing() if command.record else session.reading(untouched=True)
    comparison = Comparison(session, store, current_side(store), toolbox, target, command)
    return recorded_plan(comparison, "plan") if command.record else comparison.result()


def working_target(session: Session, command: Converging, toolbox: Toolbox) -> Target:
    options = command.options()
    if command.destroy and not has_spec(session):
        return Target(NOTHING_DECLARED, options)
    snapshot, loaded = load_working_spec(session, command, toolbox)
    return Target(loaded.declaration, options, snapshot)


def recorded_plan(comparison: Comparison, kind: str) -> PlanResult:
    comparison.plan_or_record_failure(kind)
    txn = comparison.transaction(kind)
    result = replace(comparison.result(), txn=txn.id)
    counts = asdict(result.summary) | {"drifted": result.stats.drifted}
    txn.record(comparison.observations(txn), "failed" if result.status == "unknown" else "succeeded", counts)
    return result
