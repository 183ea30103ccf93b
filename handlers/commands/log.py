"""`deed log`: who did what, when and why."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from typing import Annotated

from pydantic import Field

from ...store.store import Store
from ..options import Command, Flag
from ..project.session import Session
from ..queries.acts import Act
from ..queries.feed import Feed, FeedEntry
from ..queries.search import Filters, Search
from ..queries.transaction_view import TransactionView, with_changes, with_entries, with_error, with_events


class SearchLog(Command, Filters):
    limit: Annotated[int | None, Field(ge=0, lt=2**62), Flag("At most so many.", "N", ("-n", "--limit"))] = (
        None
    )
    changes: Annotated[bool, Flag("Show each change, with its values.", names=("-p", "--patch"))] = False


class ListTransactions(SearchLog):
    events: Annotated[bool, Flag("Show each transaction's events.")] = False


class ReadFeed(SearchLog):
    after: str | None = None
    follow: bool = False


def list_transactions(session: Session, command: ListTransactions) -> list[TransactionView]:
    """Newest first."""
    store = _store(session, command, must_exist=bool(command.what or command.id))
    if store is None:
        return []
    search = Search(store, command, session.progress)
    found = islice(search.transactions(with_acts=command.changes), command.limit)
    views = [_described(store, command, view, acts) for view, acts in found]
    _warn_of_erased_values(session, search)
    return views


def read_feed(session: Session, command: ReadFeed) -> Iterator[FeedEntry]:
    """Oldest first."""
    must_exist = bool(command.what or command.id or command.follow) or command.after is not None
    if store := _store(session, command, must_exist=must_exist):
        search = Search(store, command, session.progress)
        feed = Feed(store, search, values=command.changes, reveal=command.reveal_sensitive)
        yield from islice(feed.entries(command.after, follow=command.follow), command.limit)
        _warn_of_erased_values(session, search)


def _store(session: Session, command: SearchLog, *, must_exist: bool) -> Store | None:
    command.criteria()
    session.require_project()
    return session.open_existing() if must_exist else session.open_for_reading()


def _described(
    store: Store, command: ListTransactions, view: TransactionView, acts: list[Act]
) -> TransactionView:
    if command.changes:
        entries = (each.with_values(reveal=command.reveal_sensitive) for each in acts)
        view = with_error(store, with_entries(view, entries))
    elif view.kind in ("team", "review") and not acts:  # their acts are all that there is to say of them
        view = with_changes(store, view, reveal=False)
    elif command.picks_changes:
        view = with_entries(view, (each.entry for each in acts))
    if command.events:
        events = with_events(store, view).events or ()
        if command.what or command.picks_changes:
            resources = {each.entry.resource for each in acts}
            events = tuple(each for each in events if "resource" not in each or each["resource"] in resources)
        view = replace(view, events=events)
    return view


def _warn_of_erased_values(session: Session, search: Search) -> None:
    if search.unopened:
        session.note(f"Warning: {search.unopened} of the changes could not be searched: their key is gone.")
