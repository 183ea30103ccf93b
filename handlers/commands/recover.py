"""`deed recover`: what a crash left in doubt, and settling it. It never asks, and never guesses."""

from dataclasses import dataclass
from datetime import datetime

from ...domain.address import Address
from ...domain.errors import KeyUnavailable, NotFound, Refused, StalePlan, did_you_mean
from ...domain.events import ChangeStarted, DoubtSettled
from ...domain.plans.plan import Plan, PlanOptions
from ...domain.secrets.redaction import Redacted, redact
from ...domain.state.history import ResourceEntry, revision_name
from ...domain.state.locks import Claim
from ...domain.state.prior_state import Intent, PriorState
from ...store.store import Store
from ..operations.state_edits import Receipt
from ..options import AuditedCommand, Command, Reveal, TypedAddress, UsingProviders
from ..project.session import Session


class DeclareAbsent(AuditedCommand):
    addresses: tuple[TypedAddress, ...] = ()  # none: all that is in doubt


class ListInDoubt(Command, Reveal):
    addresses: tuple[TypedAddress, ...] = ()


class Adopt(UsingProviders):
    address: TypedAddress
    id: str


@dataclass(frozen=True, slots=True)
class InDoubt:
    address: Address
    type: str
    operation: str
    deposed: str | None
    txn: str
    actor: str
    at: datetime
    holder: str  # "gone", or "out of touch" if it may yet hand in its result
    settled_by_a_read: bool  # the next apply sees to it
    config: Redacted | None  # as it was sent


def list_in_doubt(session: Session, command: ListInDoubt) -> list[InDoubt]:
    session.require_project()
    store = session.open_for_reading()
    if store is not None and session.estate_id and any(session.spills.waiting()):
        store = session.open_for_writing()
    if store is None:
        return []
    return [
        _described(store, step, intent, command.reveal_sensitive)
        for step, intent in _in_doubt(store)
        if not command.addresses or intent.address in command.addresses
    ]


def declare_absent(session: Session, command: DeclareAbsent) -> Receipt:
    """No record is dropped on anyone's word: where one exists, the next plan reads its object."""
    store = session.open_for_writing(create=False)
    position, doubts = store.position(), [intent for _, intent in _in_doubt(store)]
    for address in command.addresses:
        _require_in_doubt(address, doubts)
    doubts = [intent for intent in doubts if not command.addresses or intent.address in command.addresses]
    with session.transaction("recover", command, position) as txn:
        settled = [
            DoubtSettled(
                txn=txn.id, resource=each.resource, address=each.address, deposed=each.deposed, by="absent"
            )
            for each in doubts
        ]
        addresses = frozenset(intent.address for intent in doubts)
        txn.begin(Claim(addresses, notes=addresses), {})
        txn.close("succeeded", {"settled": len(settled)}, events=settled)
    return Receipt(txn.id, revision_name(txn.revision), tuple(sorted(addresses)))


def adopt(session: Session, command: Adopt) -> Receipt:
    from ..operations.operation import Approval, Operation
    from ..operations.rounds import apply_in_rounds
    from ..operations.source import Adoption, Source
    from ..operations.working_tree import load_tree

    store = session.open_for_writing(create=False)
    doubts = _in_doubt(store)
    _require_in_doubt(command.address, [intent for _, intent in doubts])
    step = next(
        (step for step, each in doubts if each.address == command.address and each.operation == "create"),
        None,
    )
    if step is None:
        raise Refused(
            f"{command.address} has its object already: only a creation can be adopted",
            hint="Run `deed apply`.",
        )
    started, binding = step.event, store.open(step.event.payload).binding

    def check(plan: Plan, prior_state: PriorState) -> None:
        if not any(
            (each.txn, each.resource) == (started.txn, started.resource) for each in prior_state.intents
        ):
            raise StalePlan(f"{command.address} has been settled meanwhile", hint="See `deed recover`.")

    operation = Operation.start(session, "recover", command, Approval(check=check))
    source: Source = Adoption(started.txn, started.resource)
    if binding.withheld:  # its provider's credentials were ephemeral, so only the spec can get them again
        source = load_tree(operation, command)
        if command.address not in source.declaration.nodes:
            raise Refused(f"{command.address} is no longer declared", hint="Declare it again, then adopt it.")
    operation.resolver.allow_binding(binding)
    _, result = apply_in_rounds(
        operation, source, PlanOptions("import", imports=((command.address, command.id),))
    )
    return Receipt(result.txn, result.revision, (command.address,))


def _in_doubt(store: Store) -> list[tuple[ResourceEntry[ChangeStarted], Intent]]:
    found = ((step, store.intent(step)) for step in store.state.intents())
    return sorted((each for each in found if each[1].holder != "running"), key=lambda each: each[1].address)


def _require_in_doubt(address: Address, doubts: list[Intent]) -> None:
    addresses = [intent.address for intent in doubts]
    if address not in addresses:
        raise NotFound(
            f"{address} is not in doubt",
            hint=did_you_mean(address, addresses) or "`deed recover` lists what is.",
        )


def _described(store: Store, step: ResourceEntry[ChangeStarted], intent: Intent, reveal: bool) -> InDoubt:
    try:
        sent = store.open(step.event.payload)
        config = redact(sent.config, sent.secret, reveal=reveal)
    except KeyUnavailable:
        config = None
    return InDoubt(
        intent.address,
        intent.type,
        intent.operation,
        intent.deposed,
        intent.txn,
        intent.actor,
        intent.at,
        intent.holder,
        intent.a_read_settles_it,
        config,
    )
