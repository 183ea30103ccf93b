"""`deed log`: who did what, when and why."""

from dataclasses import replace
from typing import Annotated

from pydantic import Field

from ...domain.address import Address, is_within
from ...domain.errors import InvalidCommand, NotFound, did_you_mean
from ...store.history_queries import Filter
from ...store.store import Store
from ..options import Command, Flag, Reveal, TypedAddress
from ..project.session import Session
from ..queries.records import never_recorded
from ..queries.revisions import local_time
from ..queries.transaction_view import TransactionView, transaction_view, with_changes, with_events

KINDS = (
    *("plan", "apply", "destroy", "drift", "import", "move", "forget"),
    *("rollback", "revert", "recover", "lock", "unlock", "key"),
)


class ListTransactions(Command, Reveal):
    address: TypedAddress | None = None
    by: Annotated[str | None, Flag("Only this actor's.", "ACTOR")] = None
    kinds: Annotated[
        tuple[str, ...], Flag("Only of this kind: apply, plan, rollback, …", "KIND", ("--kind",))
    ] = ()
    since: Annotated[str | None, Flag("None older.", "TIME")] = None
    until: Annotated[str | None, Flag("None newer.", "TIME")] = None
    limit: Annotated[int | None, Field(ge=0, lt=2**62), Flag("At most so many.", "N", ("-n", "--limit"))] = (
        None
    )
    changes: Annotated[bool, Flag("Show each transaction's changes.", names=("-p", "--patch"))] = False
    events: Annotated[bool, Flag("Show each transaction's events.")] = False


def list_transactions(session: Session, command: ListTransactions) -> list[TransactionView]:
    """Newest first."""
    for kind in command.kinds:
        if kind not in KINDS:
            hint = did_you_mean(kind, KINDS) or f"The kinds are {', '.join(KINDS)}."
            raise NotFound(f"no transaction is of the kind {kind}", hint=hint)
    since = local_time(command.since) if command.since is not None else None
    until = local_time(command.until, end_of_day=True) if command.until is not None else None
    if since and until and since > until:
        raise InvalidCommand(
            f"--since {command.since} is later than --until {command.until}", hint="Swap them."
        )
    session.require_project()
    store = session.open_existing() if command.address else session.open_for_reading()
    if store is None:
        return []
    resources = _resources_at(store, command.address) if command.address else None
    rows = store.history.transactions(
        Filter(command.by, command.kinds, since, until, resources, limit=command.limit)
    )
    views = [transaction_view(store, row) for row in rows]
    if command.changes:
        views = [with_changes(store, view, reveal=command.reveal_sensitive) for view in views]
    if command.events:
        views = [with_events(store, view) for view in views]
    return views if resources is None else [_narrowed(view, resources) for view in views]


def _resources_at(store: Store, address: Address) -> set[str]:
    """Whatever has had the address; or if it is a module's, an address within it."""
    resources = set(store.history.resources_ever_at(address))
    if not resources:
        within = (each for each in store.history.every_address() if is_within(each, address))
        resources = {resource for each in within for resource in store.history.resources_ever_at(each)}
    if not resources:
        raise never_recorded(store, address)
    return resources


def _narrowed(view: TransactionView, resources: set[str]) -> TransactionView:
    changes = view.changes and tuple(each for each in view.changes if each.resource in resources)
    events = view.events and tuple(
        each for each in view.events if "resource" not in each or each["resource"] in resources
    )
    return replace(view, changes=changes, events=events)
