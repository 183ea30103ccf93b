"""A page of the Log view. No search can tell of a value that is withheld, by finding it or by failing to."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from ...domain.address import parse_address
from ...domain.errors import KeyUnavailable, NotFound
from ...domain.model import Model
from ...domain.records.value_search import text_change
from ...domain.values.value import leaves, untyped
from ..queries.acts import Act, acts_of
from ..queries.search import KINDS, Filters, Search
from ..queries.transaction_view import TransactionView
from .recorded import Recorded
from .transactions import summary, visible_sides
from .view_model import ViewModel

_PAGE = 50


class LogFilters(Model):
    by: str | None = None
    kind: str | None = None
    since: str | None = None
    until: str | None = None
    type: str | None = None  # or an address, a module or a glob
    id: str | None = None
    text: str | None = None

    def check(self) -> None:
        self.for_audit().criteria()
        if self.type and "*" not in self.type:
            parse_address(self.type)

    def for_audit(self) -> Filters:
        what, kinds = ((each,) if each else () for each in (self.type, self.kind))
        return Filters(what=what, by=self.by, kinds=kinds, since=self.since, until=self.until, id=self.id)


def log_page(model: ViewModel, filters: LogFilters, before: int | None) -> dict[str, Any]:
    """Newest first. `next` is the `before` of the following page."""
    recorded = model.recorded
    found = list(islice(_matching(model, recorded, filters, before or 2**62), _PAGE + 1)) if recorded else []
    lines = [summary(model, recorded, view) for view in found[:_PAGE]] if recorded else []
    return {
        "transactions": lines,
        "next": lines[-1]["seq"] if found[_PAGE:] else None,
        "kinds": KINDS,
        "actors": recorded.browse.actors() if recorded else [],
    }


def _matching(
    model: ViewModel, recorded: Recorded, filters: LogFilters, before: int
) -> Iterator[TransactionView]:
    if filters.id and model.withholder.holds_secret(filters.id):
        return
    try:
        search = Search(recorded.store, filters.for_audit(), lambda progress: None)
    except NotFound:
        return  # an id or a type that the log never had
    text = filters.text
    named = recorded.browse.mentioning(text) if text else set[int]()
    valued = _with_values_holding(recorded, text) if text else set[int]()
    for view, acts in search.transactions(
        with_acts=False, before=before, within=named | valued if text else None
    ):
        row = recorded.transaction(view.txn)
        if text and not (row.seq in named and _is_named(model, view, text)):
            among = acts or acts_of(recorded.store, row, is_running=view.outcome == "running")
            if not any(_shows(model, recorded, act, text, has_values=row.seq in valued) for act in among):
                continue
        yield view


def _is_named(model: ViewModel, view: TransactionView, text: str) -> bool:
    said = (view.reason or "", *(f"{key}={value}" for key, value in view.meta.items()))
    fields = view.txn, view.actor, view.git_commit or "", *map(model.withholder.text, said)
    return any(text.casefold() in each.casefold() for each in fields)


def _shows(model: ViewModel, recorded: Recorded, act: Act, text: str, *, has_values: bool) -> bool:
    if text.casefold() in act.entry.address.casefold():
        return True
    with suppress(KeyUnavailable):
        if has_values and act.sides:
            before, after = visible_sides(model, recorded, act)
            return text_change(before, after, text, (), reveal=False) is not None
    return False


def _with_values_holding(recorded: Recorded, text: str) -> set[int]:
    """Every transaction in which the text may have come or gone. It opens values, and builds no record."""
    found = {seq for seq, _ in recorded.browse.with_findings()}
    last: dict[str, object] = {}
    is_plain = repr(text) == f"'{text}'"  # then a value's `repr` has it as it is, which is quick to search
    for owner, seq, sealed in recorded.browse.sealed_values():
        places = None
        with suppress(KeyUnavailable):
            if sealed:
                data = recorded.store.unseal(sealed)
                value = data["value"] if "value" in data else data["current"] and data["current"]["object"][0]
                if not is_plain or text.casefold() in repr(value).casefold():
                    places = [each for each in leaves(untyped(value)) if _holds(each, text)] or None
        if places != last.get(owner):
            found.add(seq)
        last[owner] = places
    return found


def _holds(leaf: tuple[tuple[str | int, ...], Any], text: str) -> bool:
    path, value = leaf
    return any(text.casefold() in str(each).casefold() for each in (*path[1:], value))
