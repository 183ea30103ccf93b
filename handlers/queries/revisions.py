"""Revisions, transactions and times, as people name them."""

import re
from dataclasses import dataclass
from datetime import datetime

from ...domain.address import Address, quote
from ...domain.errors import DeedError, NotFound
from ...domain.events import RecordChanged
from ...domain.state.history import OutputRow, ResourceEntry, TransactionRow, revision_name
from ...domain.times import AmbiguousTime, format_time, parse_time
from ...store.history_queries import Filter
from ...store.store import Store

_REVISION = re.compile(r"r([0-9]{1,15})")
_TRANSACTION = re.compile(r"[0-9a-f]{1,16}")
_NEAREST = 5


def revision_of(store: Store, moment: str) -> int:
    """The revision that stood at a revision, a transaction or a time. r0 is the estate before its first."""
    text = moment.strip().lower()
    if text == "r0":
        return 0
    if _names_transaction(store, text):
        transaction = transaction_of(store, text)
        if transaction.closed_link is None:
            raise NotFound(
                f"txn {transaction.opened.txn} has not closed, so it has no revision yet", hint=_LOG
            )
        return store.history.revision_at_link(transaction.closed_link)
    time = _time_in(store, moment)
    revision = store.history.revision_at_time(time)
    if not revision:
        raise _not_found(f"no revision is as old as {format_time(time)}", _revisions_near(store, 1))
    return revision


@dataclass(frozen=True, slots=True)
class AsOf:
    """The records as they were at a revision, or at an instant, when an apply may have been half done."""

    store: Store
    name: str
    revision: int  # the last that had closed
    link: int | None = None  # of an instant
    under_way: tuple[TransactionRow, ...] = ()

    def versions(self) -> list[ResourceEntry[RecordChanged]]:
        history = self.store.history
        found = (
            history.versions_at(self.revision) if self.link is None else history.versions_at_link(self.link)
        )
        return [each for each in found if each.event.metadata]

    def version_of(self, address: Address) -> ResourceEntry[RecordChanged] | None:
        if self.link is None:
            return self.store.history.version_of(address, self.revision)
        return next((each for each in self.versions() if each.event.address == address), None)

    def outputs(self) -> list[OutputRow]:
        history = self.store.history
        return history.outputs_at(self.revision) if self.link is None else history.outputs_at_link(self.link)

    @property
    def notes(self) -> list[str]:
        return [
            f"At {self.name}, {each.opened.actor}'s {each.opened.kind} was under way (txn {each.opened.txn}"
            f"{f', which became r{each.revision}' if each.revision else ''}), and had got this far."
            for each in self.under_way
        ]


def as_of(store: Store, moment: str) -> AsOf:
    text = moment.strip().lower()
    if text == "r0" or _names_transaction(store, text):
        revision = revision_of(store, moment)
        return AsOf(store, f"r{revision}", revision)
    time = _time_in(store, moment)
    link, under_way = store.audit.link_at(time), tuple(store.audit.under_way_at(time))
    if not under_way:
        revision = revision_of(store, moment)
        return AsOf(store, f"r{revision}", revision)
    return AsOf(store, format_time(time), store.history.revision_at_link(link), link, under_way)


def transaction_of(store: Store, moment: str) -> TransactionRow:
    text = moment.strip().lower()
    if numbered := _REVISION.fullmatch(text):
        if found := store.history.of_revision(int(numbered[1])):
            return found
        raise _not_found(f"there is no revision {text}", _revisions_near(store, int(numbered[1])))
    if not _names_transaction(store, text):
        return transaction_of(store, f"r{revision_of(store, moment)}")
    matches = store.history.starting_with(text, _NEAREST)
    if len(matches) == 1:
        return matches[0]
    if matches:
        raise _not_found(f"{text} is the start of several transactions' ids", matches)
    shorter = (store.history.starting_with(text[:length], _NEAREST) for length in range(len(text) - 1, 0, -1))
    nearest = next(filter(None, shorter), None) or store.history.transactions(Filter(limit=_NEAREST))
    raise _not_found(f"no transaction's id starts with {text}", nearest)


def local_time(text: str, *, end_of_day: bool = False) -> datetime:
    return parse_time(text, datetime.now().astimezone(), end_of_day=end_of_day)


_LOG = "`deed log` lists them all."


def _names_transaction(store: Store, text: str) -> bool:
    if re.fullmatch(r"[0-9]{1,4}d", text):
        # "2d" is both two days ago and the start of an id.
        if store.history.starting_with(text, 1):
            raise NotFound(
                f"{text} could be a transaction or a time", hint=f'Write more of the id, or "{text} ago".'
            )
        return False
    if re.fullmatch(r"[0-9]{1,3}", text):
        raise _not_found(
            f"{text} could be the revision r{text} or the start of an id", _revisions_near(store, int(text))
        )
    return bool(_REVISION.fullmatch(text) or _TRANSACTION.fullmatch(text))


def _time_in(store: Store, moment: str) -> datetime:
    try:
        return local_time(moment, end_of_day=True)
    except AmbiguousTime:
        raise
    except DeedError:
        newest = _revisions_near(store, store.state.last_revision())
        raise _not_found(f"{quote(moment)} is not a revision, a transaction or a time", newest) from None


def _revisions_near(store: Store, revision: int) -> list[TransactionRow]:
    last = min(store.state.last_revision(), max(revision + _NEAREST // 2, _NEAREST))
    found = (store.history.of_revision(number) for number in range(last, max(0, last - _NEAREST), -1))
    return [each for each in found if each]


def _not_found(what: str, nearest: list[TransactionRow]) -> NotFound:
    lines = [
        f"{revision_name(each.revision) or '-':<5} {each.opened.txn}  {format_time(each.opened.started_at)}"
        f"  {each.opened.kind} by {each.opened.actor}"
        for each in nearest
    ]
    hint = f"The nearest are above. {_LOG}" if lines else "Nothing has been recorded yet."
    return NotFound(what, excerpt="\n".join(lines), hint=hint)
