"""`deed plan`: what an apply would do. It changes no resource, record or revision, and takes no lock."""

from dataclasses import asdict, replace
from pathlib import Path

from ...domain.errors import InvalidCommand
from ...domain.plans.plan import WRITING
from ...store.files import real_path
from ..operations.lock_timeout import unblocked
from ..operations.plan_result import PlanResult
from ..operations.policies import violation_events
from ..operations.prepare import Comparison, prior_state_of
from ..operations.source import NOTHING_DECLARED, Target
from ..options import Converging
from ..project.output_files import refuse_to_overwrite_another_kind
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import has_spec, load_working_spec


class MakePlan(Converging):
    record: bool = True
    out: Path | None = None
    reserve: str | None = None
    capture: Path | None = None


def plan(session: Session, command: MakePlan) -> PlanResult:
    if not command.record and (command.out or command.reserve):
        raise InvalidCommand("a plan that is saved or reserves must be recorded", hint="Drop --no-record.")
    if command.against == "recorded" and (command.out or command.reserve):
        raise InvalidCommand(
            "a plan --against recorded cannot be applied, so it is not saved and reserves nothing",
            hint="Drop --out and --reserve, or plan against the providers.",
        )
    if command.capture and command.against in ("state", "recorded"):
        raise InvalidCommand(
            f"--against {command.against} reads nothing to capture", hint="Drop one of them."
        )
    if command.capture and not real_path(command.capture).parent.is_dir():
        raise InvalidCommand(f"--capture: there is no directory {command.capture.parent}", hint="Make it.")
    if command.out:
        refuse_to_overwrite_another_kind(command.out, "a saved plan", b'"format"', b'"position"')
    if command.capture:
        refuse_to_overwrite_another_kind(command.capture, "a capture", b"format", b"resources")
    resolver = ProviderResolver(session)
    target = working_target(session, command, resolver)
    target.reads_all |= command.capture is not None
    session.limit_waits(command.lock_timeout)

    def compare() -> Comparison:
        store = session.open_for_writing() if command.record else session.open_for_reading(untouched=True)
        return Comparison(
            session, store, prior_state_of(store), resolver, target, command, keep_answers=bool(command.out)
        )

    comparison = unblocked(session, command.lock_timeout, compare, is_recorded=command.record)
    result = (
        recorded_plan(comparison, "plan", reserve=command.reserve) if command.record else comparison.result()
    )
    if command.capture:
        from ...domain.plans.capture import captured_objects_of
        from ..operations.capture_file import write_capture

        write_capture(command.capture, captured_objects_of(comparison.plan))
        session.note(f"Captured in {command.capture}.")
    if command.out is None or result.exit_code == 1:
        return result
    from ..operations.saved_plan import save_plan

    save_plan(comparison, result, command.out)
    return replace(result, saved_to=command.out)


def working_target(session: Session, command: Converging, resolver: ProviderResolver) -> Target:
    target = Target(NOTHING_DECLARED, command.options(), reads_all=command.against in ("live", "recorded"))
    if command.against == "live":
        from ..operations.listing_scope import scope_of

        target.options = replace(target.options, scope=scope_of(session))
    if command.recorded:
        from ..operations.capture_file import read_capture

        target.capture = read_capture(command.recorded)
    if command.destroy and not has_spec(session):
        session.require_project()
        if command.tags:  # whoever took -t for a target would lose everything
            raise InvalidCommand(
                f"there is no spec to take the tag {next(iter(command.tags))}",
                hint="Drop -t. To destroy only a part, use --only.",
            )
        return target
    snapshot, loaded = load_working_spec(session, command, resolver)
    return replace(target, declaration=loaded.declaration, snapshot=snapshot)


def recorded_plan(comparison: Comparison, kind: str, *, reserve: str | None = None) -> PlanResult:
    plan, store = comparison.plan_or_record_failure(kind), comparison.store
    assert store is not None
    txn = comparison.transaction(kind)
    result = replace(comparison.result(), txn=txn.id)
    counts = asdict(result.summary) | {"drifted": result.stats.drifted}
    events = [*comparison.observations(txn), *violation_events(txn.id, result)]
    outcome = "failed" if result.status == "unknown" else "refused" if result.violations else "succeeded"
    with store.commit_lock():
        if reserve is not None and outcome == "succeeded":
            from ..operations.locks import reservation

            changed = {change.address for change in plan.changes if change.action in WRITING}
            events += reservation(store, txn.id, comparison.session.actor, changed, reserve)
        txn.record_under_lock(events, outcome, counts)
    return result
