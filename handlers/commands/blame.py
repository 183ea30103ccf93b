"""`deed blame`: for each attribute, or each leaf of one, the transaction that last changed it."""

from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from operator import itemgetter
from typing import Any

from ...domain import events as ev
from ...domain.address import Address, address_steps, format_address
from ...domain.errors import KeyUnavailable, NotFound, did_you_mean
from ...domain.records.leaf_blame import leaves_of
from ...domain.secrets.redaction import Redacted, redact, up_to_secret
from ...domain.state.history import DriftMarkRow
from ...domain.values.value import Marked, ValuePath, value_at
from ...store.store import Store
from ..options import Command, Reveal, TypedAddress
from ..project.session import Session
from ..queries.acts import marked_version
from ..queries.authorship import Touch, Version, authors_of
from ..queries.records import never_recorded
from ..queries.transaction_view import transaction_view

_SEALED: Any = object()
Blamed = tuple[str, Touch, Any]  # a path, its last change, and its value as it may be shown


class Blame(Command, Reveal):
    address: TypedAddress
    path: str | None = None


@dataclass(frozen=True, slots=True)
class BlameLine:
    """With `outside`, the actor is whoever's read found the change. Who made it is not known."""

    path: str
    actor: str
    txn: str
    revision: str | None
    at: datetime
    kind: str
    reason: str | None
    outside: bool
    imported: bool
    value: Redacted | None
    has_value: bool  # False without the key
    planned_by: str | None = None  # these three are the saved plan's
    plan_reason: str | None = None
    plan_meta: Mapping[str, str] = field(default_factory=dict)
    co_author: str | None = None
    approved_by: tuple[str, ...] = ()
    break_glass: str | None = None
    caused_by: tuple[Address, ...] = ()  # it is a side effect of changing these
    accepted: bool = False  # by `drift --accept`, whose reason it has


def blame(session: Session, command: Blame) -> list[BlameLine]:
    """For a resource that is deleted, its attributes as they last were."""
    store = session.open_existing()
    resource = store.history.resource_at(command.address)
    if resource is None:
        raise never_recorded(store, command.address)
    last = store.history.last_version(resource)
    if last and last.event.address != command.address:
        session.note(f"{command.address} was moved to {last.event.address}.")
    if last is None or last.event.metadata is None:
        session.note(
            f"{command.address} has no record now" + (f", since txn {last.event.txn}." if last else ".")
        )
    mark = store.state.marks().get(last.event.address) if last and last.event.metadata else None
    if mark and mark.seen.status == "gone":
        session.note(f"{mark.seen.address} was found deleted outside deed, by txn {mark.seen.txn}.")
        mark = None
    if command.path is None:
        blamed = sorted(
            _attributes(store, resource, last, mark, reveal=command.reveal_sensitive).values(),
            key=itemgetter(0),
        )
    else:
        blamed = _leaves(store, command, address_steps(command.path.strip()), last, mark)
    view_of = cache(lambda txn: transaction_view(store, store.history.transaction(txn)))

    def line(path: str, touch: Touch, value: Any) -> BlameLine:
        event, view = touch.event, view_of(touch.event.txn)
        return BlameLine(
            path,
            view.made_by or view.actor,
            view.txn,
            view.revision,
            touch.at,
            view.kind,
            view.reason,
            touch.is_outside,
            isinstance(event, ev.Imported),
            None if value is _SEALED else value,
            value is not _SEALED,
            **({} if touch.is_outside else {name: getattr(view, name) for name in _OF_THE_PLAN}),
            caused_by=event.causes if isinstance(event, ev.SideEffect) else (),
            accepted=isinstance(event, ev.Refreshed) and view.kind == "drift",
        )

    return [line(*each) for each in blamed]


_OF_THE_PLAN = ("planned_by", "plan_reason", "plan_meta", "co_author", "approved_by", "break_glass")


def _attributes(
    store: Store, resource: str, last: Version | None, mark: DriftMarkRow | None, *, reveal: bool
) -> dict[str, Blamed]:
    recorded = observed = None
    with suppress(KeyUnavailable):
        held = _last_with_an_object(store, last)
        recorded = held and held[1]
    with suppress(KeyUnavailable):
        found = mark and store.open(mark.seen.payload)
        observed = found and Marked(found.observed, found.secret)

    def shown(values: Marked | None, name: str) -> Any:
        return _SEALED if values is None else redact(values.value, values.secret, reveal=reveal).get(name)

    blamed = {
        name: (name, Touch(step.event, step.at), shown(recorded, name))
        for name, step in store.history.last_changes(resource).items()
    }
    if mark:
        blamed |= {
            name: (name, Touch(mark.seen, mark.since), shown(observed, name)) for name in mark.seen.attributes
        }
    return blamed


def _leaves(
    store: Store, command: Blame, path: ValuePath, last: Version | None, mark: DriftMarkRow | None
) -> Iterator[Blamed]:
    held, reveal = _last_with_an_object(store, last), command.reveal_sensitive
    names = held[1].value if held else {}
    assert isinstance(names, dict)
    if held is None or path[0] not in names:
        raise _no_such_part(command, path[:1], names)
    values, authored = authors_of(store, held[0], [str(path[0])], mark)
    secret = values.secret | held[1].secret
    path = path if reveal else up_to_secret(path, secret)
    shown = redact(values.value, secret, reveal=reveal)
    if (below := authored.at(path)) is None:
        known = max(length for length in range(len(path)) if authored.at(path[:length]))
        raise _no_such_part(command, path[: known + 1], value_at(shown, path[:known]))
    part = value_at(shown, path)
    # What is unset now was never set, or was taken out by somebody.
    found = list(leaves_of(part, below, path)) or [(path, part, below.author)]
    return ((format_address(at), touch, value) for at, value, touch in found)


def _no_such_part(command: Blame, path: ValuePath, container: Any) -> NotFound:
    siblings = container if isinstance(container, dict) else ()
    return NotFound(
        f"{command.address} has no {format_address(path)}",
        hint=did_you_mean(str(path[-1]), siblings) or "`deed state show` prints what it has.",
    )


def _last_with_an_object(store: Store, version: Version | None) -> tuple[Version, Marked] | None:
    while version is not None:
        if values := marked_version(store, version.event):
            return version, values
        version = store.history.version_before(version)
    return None
