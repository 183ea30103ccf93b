"""`deed drift`: the same computation as a plan, with the records as the declaration."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from ...domain.address import Address
from ...domain.errors import InvalidCommand
from ...domain.plans.plan import Plan, PlanOptions
from ...domain.plans.selection import select
from ...domain.state.prior_state import PriorState
from ..operations.applied_specs import AppliedSpecs
from ..operations.operation import Operation
from ..operations.pipeline import plan_round, record_plan
from ..operations.plan_result import PlanResult
from ..operations.source import WorkingTree
from ..operations.working_tree import load_tree
from ..options import Flag, Only, UsingProviders
from ..project.session import Session
from ..project.working_spec import has_spec


class Drift(UsingProviders, Only):
    due: Annotated[bool, Flag("Only what is past its `$lifecycle: refresh` age.")] = False
    limit: Annotated[int | None, Field(ge=1), Flag("Read so many, the longest unread first.")] = None
    webhook: Annotated[str | None, Flag("POST the JSON there, unless all is well.", "URL")] = None


def drift(session: Session, command: Drift) -> PlanResult:
    if command.webhook is not None:
        from ..operations.webhook import check_webhook

        check_webhook(command.webhook)
        if command.reveal_sensitive:
            raise InvalidCommand("a webhook never gets secrets", hint="Drop --reveal-sensitive.")
    # With no log nothing is compared, and that must not read as "no drift".
    store, operation = session.open_for_writing(create=False), Operation.start(session, "drift", command)
    prior_state, options = store.prior_state(), PlanOptions("drift", only=command.only)
    # Only credentials that were ephemeral need the spec: all other settings are on the records.
    needs_spec = any(each.current and each.current.binding.withheld for each in prior_state.records.values())
    tree = load_tree(operation, command) if needs_spec and has_spec(session) else WorkingTree()
    operation.resolver.allow_recorded(prior_state.records.values())
    applied = AppliedSpecs(store, operation.resolver, prior_state.records)
    if command.due or command.limit:
        chosen = _longest_unread(prior_state, applied, command, session.started_at)
        options = replace(options, fresh=frozenset(prior_state.records.keys() - chosen))
    prepared = plan_round(operation, store, prior_state, tree, options)
    result = _with_noise_told_apart(record_plan(operation, store, prepared), prepared.plan, applied)
    if result.stats.drifted:
        store.catch_up()  # what this very read was the first to see has a mark only now
        since = {address: mark.since for address, mark in store.state.marks().items()}
        rows = (replace(row, drift_since=since.get(row.address)) if row.drift else row for row in result.rows)
        result = replace(result, rows=tuple(rows))
    if command.webhook and result.exit_code:
        from ..operations.webhook import deliver

        return replace(result, undelivered=deliver(command.webhook, result))
    return result


def _longest_unread(
    prior_state: PriorState, applied: AppliedSpecs, command: Drift, now: datetime
) -> list[Address]:
    types = {address: record.metadata.type for address, record in prior_state.records.items()}
    never = datetime.min.replace(tzinfo=UTC)
    last_read = {
        address: prior_state.read_at.get(address, never)
        for address in (select(command.only, types) if command.only else types)
        if prior_state.records[address].metadata.mode == "managed"
    }
    due = [
        address
        for address, moment in last_read.items()
        if not command.due
        or address in prior_state.marks
        or (now - moment).total_seconds() >= applied.refresh_seconds(address)
    ]
    return sorted(due, key=lambda address: (last_read[address], address))[: command.limit]


def _with_noise_told_apart(result: PlanResult, plan: Plan, applied: AppliedSpecs) -> PlanResult:
    changes = {(change.address, change.deposed): change for change in plan.changes}
    rows = []
    for row in result.rows:
        change = changes[row.address, row.deposed]
        if row.drift == "drifted" and change.reading:
            noise = applied.noise(change)
            rows.append(replace(row, noise=noise, would_undo=noise != change.reading.drifted))
        else:
            rows.append(replace(row, would_undo=row.drift == "gone"))
    is_only_noise = result.status == "changes" and not any(row.would_undo for row in rows)
    return replace(result, rows=tuple(rows), status="clean" if is_only_noise else result.status)
