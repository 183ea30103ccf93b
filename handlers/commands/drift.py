"""`deed drift`: the same computation as a plan, with the records as the declaration."""

from dataclasses import replace
from datetime import UTC, datetime
from typing import Annotated

from pydantic import Field

from ...domain.address import Address
from ...domain.errors import InvalidCommand
from ...domain.plans.exclusion import with_dependents
from ...domain.plans.plan import PlanOptions
from ...domain.plans.selection import matching, select
from ...domain.state.locks import OF_RUNNING
from ...domain.state.prior_state import PriorState
from ..operations.applied_specs import AppliedSpecs
from ..operations.operation import Operation
from ..operations.pipeline import apply_round, plan_round, record_plan
from ..operations.plan_result import PlanResult
from ..operations.prepare import PreparedPlan
from ..operations.source import WorkingTree
from ..operations.working_tree import load_tree
from ..options import AcceptVanished, Flag, Only, UsingProviders
from ..project.session import Session
from ..project.working_spec import has_spec


class Drift(UsingProviders, Only, AcceptVanished):
    strict: Annotated[bool, Flag("Exit 2 also for what an apply would leave, unless it is ignored.")] = False
    accept: Annotated[bool, Flag("Take what is found into the records. It needs --reason.")] = False
    due: Annotated[bool, Flag("Only what is past its `$lifecycle: refresh` age.")] = False
    limit: Annotated[int | None, Field(ge=1), Flag("Read so many, the longest unread first.", "N")] = None
    webhook: Annotated[str | None, Flag("POST the JSON there, unless all is well.", "URL")] = None


def drift(session: Session, command: Drift) -> PlanResult:
    if command.webhook is not None:
        from ..operations.webhook import check_webhook

        check_webhook(command.webhook)
        if command.reveal_sensitive:
            raise InvalidCommand("a webhook never gets secrets", hint="Drop --reveal-sensitive.")
    if command.accept and not (command.reason or "").strip():
        raise InvalidCommand("--accept needs a reason", hint='Say why it may stay, with --reason "…".')
    if command.accept and (command.strict or command.webhook):
        raise InvalidCommand("--accept goes with neither --strict nor --webhook", hint="Run them in turn.")
    # With no log nothing is compared, and that must not read as "no drift".
    store, operation = session.open_for_writing(create=False), Operation.start(session, "drift", command)
    prior_state = store.prior_state()
    options = PlanOptions("drift", only=command.only, exclude=command.exclude)
    # Only credentials that were ephemeral need the spec: all other settings are on the records.
    needs_spec = any(each.current and each.current.binding.withheld for each in prior_state.records.values())
    tree = load_tree(operation, command) if needs_spec and has_spec(session) else WorkingTree()
    operation.resolver.allow_recorded(prior_state.records.values())
    applied = AppliedSpecs(store, operation.resolver, prior_state.records)
    if command.due or command.limit:
        chosen = _longest_unread(prior_state, applied, command, session.started_at)
        options = replace(options, fresh=frozenset(prior_state.records.keys() - chosen))
    if command.accept:
        prepared, accepted = apply_round(operation, tree, options)
        described = _told_apart(
            accepted.plan,
            prepared,
            AppliedSpecs(store, operation.resolver, prepared.prior_state.records),
            strict=False,
        )
        return replace(described, status="clean", txn=accepted.txn, accepted_in=accepted.revision)
    prepared = plan_round(operation, store, prior_state, tree, options)
    result = _told_apart(record_plan(operation, store, prepared), prepared, applied, strict=command.strict)
    if result.stats.drifted:
        store.catch_up()  # what this very read was the first to see has a mark only now
        since = {address: mark.since for address, mark in store.state.marks().items()}
        rows = (replace(row, drift_since=since.get(row.address)) if row.drift else row for row in result.rows)
        result = replace(result, rows=tuple(rows))
    if command.webhook and result.exit_code:
        from ..operations.webhook import deliver

        return replace(result, undelivered=deliver(command.webhook, result, strict=command.strict))
    return result


def _longest_unread(
    prior_state: PriorState, applied: AppliedSpecs, command: Drift, now: datetime
) -> list[Address]:
    types = {address: record.metadata.type for address, record in prior_state.records.items()}
    never = datetime.min.replace(tzinfo=UTC)
    excluded = with_dependents(matching(command.exclude, types), prior_state.records)
    last_read = {
        address: prior_state.read_at.get(address, never)
        for address in (select(command.only, types) if command.only else types)
        if prior_state.records[address].metadata.mode == "managed" and address not in excluded
    }
    suspects = prior_state.suspects
    due = [
        address
        for address, moment in last_read.items()
        if not command.due
        or address in suspects
        or (now - moment).total_seconds() >= applied.refresh_seconds(address)
    ]
    return sorted(due, key=lambda address: (last_read[address], address))[: command.limit]


def _told_apart(
    result: PlanResult, prepared: PreparedPlan, applied: AppliedSpecs, *, strict: bool
) -> PlanResult:
    """What an apply would undo, what it would leave, and what is ignored."""
    changes = {(change.address, change.deposed): change for change in prepared.plan.changes}
    relied_on = {lock.address: lock for lock in prepared.prior_state.locks if lock.kind in OF_RUNNING}
    rows, warnings = [], list(result.warnings)
    for row in result.rows:
        change = changes[row.address, row.deposed]
        if row.drift == "drifted" and (lock := relied_on.get(row.address)):
            warnings.append(
                f"{row.address} differs, which may be the doing of {lock.actor}'s txn {lock.txn}."
                " Look again when that has ended."
            )
        elif row.drift == "drifted" and change.reading:
            left, ignored = applied.left_by_an_apply(change), applied.ignored(change)
            rows.append(replace(row, noise=left, ignored=ignored, would_undo=left != change.reading.drifted))
        else:
            rows.append(replace(row, would_undo=row.drift == "gone"))
    matters = any(row.would_undo or (strict and row.is_left_unasked) for row in rows)
    status = "clean" if result.status == "changes" and not matters else result.status
    return replace(result, rows=tuple(rows), status=status, warnings=tuple(warnings))
