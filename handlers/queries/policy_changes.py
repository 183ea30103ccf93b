"""How the policies of one applied spec differ from another's."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

from ...domain import events as ev
from ...domain.config.nodes import Policy
from ...domain.errors import KeyUnavailable
from ...domain.state.history import TransactionRow
from ...store.blobs import Blobs
from ...store.store import Store


@dataclass(frozen=True, slots=True)
class PolicyChange:
    policy: str
    change: Literal["added", "changed", "removed"]


def policy_changes(before: Iterable[Policy], after: Iterable[Policy]) -> tuple[PolicyChange, ...]:
    then, now = ({each.name: each for each in side} for side in (before, after))
    return tuple(
        PolicyChange(name, "added" if name not in then else "changed" if name in now else "removed")
        for name in sorted(then.keys() | now)
        if name not in then
        or name not in now
        or (then[name] is not now[name] and then[name].text() != now[name].text())
    )


def policies_applied_by(store: Store, apply: TransactionRow | None) -> tuple[Policy, ...]:
    """Its spec is loaded with the schemas that it stored, and no provider. Raises `KeyUnavailable`."""
    blobs = Blobs(store)
    if apply is None or apply.snapshot is None or not blobs.mentions_policies(apply.snapshot):
        return ()
    from ... import spec
    from ...providers.call_log import CallPlayer
    from ...providers.kept_schemas import KeptSchema

    planned = next(each for each in store.events_of(apply.opened.txn) if isinstance(each, ev.ChangesPlanned))
    kept = store.open(planned.payload).schemas
    player = CallPlayer((), {source: KeptSchema(source, parts, blobs.get) for source, parts in kept.items()})
    return spec.load(blobs.snapshot(apply.snapshot), player.schema).declaration.policies


def changes_between_applies(
    store: Store, before: TransactionRow | None, after: TransactionRow | None
) -> tuple[PolicyChange, ...]:
    if (before and before.snapshot) == (after and after.snapshot):
        return ()
    try:
        return policy_changes(policies_applied_by(store, before), policies_applied_by(store, after))
    except KeyUnavailable:
        return ()
