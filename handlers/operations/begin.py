"""The fifth stage: the transaction takes its locks, and commits all that a replay will need."""

from ...domain.address import Address
from ...domain.errors import KeyUnavailable
from ...domain.events import ChangesPlanned, Event, LockReleased
from ...domain.events.payloads import PlanInputs
from ...domain.immutable import immutable
from ...domain.plans.apply_events import ApplyEvents, Provenance
from ...domain.plans.order import Order, order_of
from ...domain.secrets.named_inputs import secret_looking_inputs
from ...domain.state.locks import Claim
from ...store.blobs import Blobs
from ...store.store import Store
from ...store.transaction import PlannedAt, Transaction
from ..project.working_spec import pin_spec
from .desired_state import SavedChanges
from .event_writer import EventWriter
from .operation import Operation
from .prepare import PreparedPlan
from .source import recipe_of


@immutable
class OpenTransaction:
    txn: Transaction
    snapshot: str | None  # its digest
    claim: Claim
    order: Order
    events: ApplyEvents
    writer: EventWriter


def begin(
    operation: Operation, store: Store, prepared: PreparedPlan, txn: Transaction, reads: list[Event]
) -> OpenTransaction | None:
    """None if the plan would write nothing: the whole transaction is then recorded already."""
    plan, prior_state, desired = prepared.plan, prepared.prior_state, prepared.desired
    operation.resolver.pin()
    if prepared.snapshot:
        pin_spec(operation.session, prepared.snapshot)
    snapshot = prepared.snapshot and txn.blobs.put_snapshot(prepared.snapshot)
    departed = store.state.departed(change.address for change in plan.changes)
    provenance = desired.provenance or (lambda address: Provenance(snapshot))
    locked = {lock.address for lock in prior_state.locks if lock.kind in ("write", "note")}
    # What differs about one that a running apply depends on may be that apply's side effect.
    relied_on = {lock.address for lock in prior_state.locks if lock.kind == "read"}
    locked |= relied_on & {each.address for each in plan.changes if each.reading and each.reading.drifted}
    events = ApplyEvents(txn.id, plan, prior_state, departed, provenance, locked)
    order, claim = order_of(plan), events.claim()
    if claim is None:
        keeps_spec = operation.kind == "apply" and snapshot and _may_change_rules(store, prepared, snapshot)
        planned = [_planned(operation, prepared, txn, snapshot, locked)] if keeps_spec else []
        with store.commit_lock():
            txn.record_under_lock([*(txn.blobs.events() if planned else ()), *reads, *planned], "succeeded")
        return None
    writer = EventWriter(operation.session, store, txn, prepared.calls, prepared.context.interruption)
    opening = [
        *reads,
        *_reservations_used(operation, prepared, txn, claim),
        _planned(operation, prepared, txn, snapshot, locked),
        *writer.answers(),
        *events.opening,
    ]
    is_saved = isinstance(desired, SavedChanges)
    planned_at = PlannedAt(desired.state_then.position, desired.earlier_applies) if is_saved else None
    txn.begin(claim, prior_state.records, opening, planned_at)
    return OpenTransaction(txn, snapshot, claim, order, events, writer)


def _may_change_rules(store: Store, prepared: PreparedPlan, snapshot: str) -> bool:
    """The policies and the state path in force are the last snapshot's, so an idle apply may keep one."""
    last = store.history.last_applied_snapshot()
    if last == snapshot or prepared.changes_state_path:
        return last != snapshot
    try:
        return bool(prepared.desired.declaration.policies) or Blobs(store).mentions_policies(last)
    except KeyUnavailable:
        return True


def _reservations_used(
    operation: Operation, prepared: PreparedPlan, txn: Transaction, claim: Claim
) -> list[Event]:
    return [
        LockReleased(txn=txn.id, holder=lock.txn, address=lock.address)
        for lock in prepared.prior_state.locks
        if lock.kind == "reservation"
        and lock.actor == operation.session.actor
        and lock.address in claim.writes
    ]


def _planned(
    operation: Operation, prepared: PreparedPlan, txn: Transaction, snapshot: str | None, locked: set[Address]
) -> Event:
    desired, schemas = prepared.desired, operation.resolver.providers.used_parts()
    inputs = PlanInputs(
        # A replay makes a saved plan whole, and then takes the same part of it.
        options=(desired if isinstance(desired, SavedChanges) else prepared.plan).options.to_data(),
        recipe=recipe_of(desired.source),
        left_alone=sorted(locked),
        schemas={source: txn.blobs.put_all(parts) for source, parts in schemas.items()},
        program_paths=dict(prepared.context.program_paths),
        remote_outputs=prepared.inputs.outputs_read,
        intents=[each.to_data() for each in prepared.prior_state.intents],
        secret_looking=[each.text for each in secret_looking_inputs(prepared.snapshot, desired.declaration)]
        if prepared.snapshot
        else [],
    )
    return ChangesPlanned(txn=txn.id, snapshot=snapshot, actions=prepared.plan.actions, payload=inputs)
