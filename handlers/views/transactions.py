"""Transactions as the Log view and the notices tell of them: a line for each, and one with its changes."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from ...domain.address import Address
from ...domain.errors import KeyUnavailable
from ...domain.records.record import Output
from ...domain.state.history import TransactionRow
from ...domain.values.value import NO_PATHS, Marked, same, value_at
from ..queries.acts import Act, ChangeEntry, acts_of
from ..queries.transaction_view import TransactionView, transaction_view, with_error
from .recorded import Recorded
from .redaction import Side
from .timeline import described
from .view_model import ViewModel

_NAMED_IN_A_LINE = 3
_CHANGES_IN_A_PAGE = 50
_MOST_NEWS = 20


def summary(model: ViewModel, recorded: Recorded, view: TransactionView) -> dict[str, Any]:
    store, row, text = recorded.store, recorded.transaction(view.txn), model.withholder.text
    addresses, said = recorded.browse.addresses_in(view.txn), None
    if not addresses:
        entries = [each.entry for each in _acts(recorded, view)]
        addresses = [each.address for each in entries if not each.detail]
        said = next(map(_team_words, (each for each in entries if each.detail)), None)
    error = with_error(store, view).error
    return described(model, row) | {
        "outcome": view.outcome,
        "counts": row.counts,
        "addresses": addresses[:_NAMED_IN_A_LINE],
        "more": len(addresses[_NAMED_IN_A_LINE:]),
        "error": error and model.withholder.text_without_literals(error),
        "meta": {text(key): text(value) for key, value in {**view.plan_meta, **view.meta}.items()},
        "said": said and text(said),
        "planned_by": view.planned_by,
        "co_author": view.co_author,
        "proposal": view.txn
        if view.is_proposal
        else view.plan
        if store.team_state.proposal(view.plan)
        else None,
        "plan_reason": view.plan_reason and text(view.plan_reason),
    }


def transaction(model: ViewModel, recorded: Recorded, row: TransactionRow, skip: int) -> dict[str, Any]:
    view = transaction_view(recorded.store, row)
    acts = list(_acts(recorded, view))
    page = acts[skip : skip + _CHANGES_IN_A_PAGE]
    return summary(model, recorded, view) | {
        "host": view.host,
        "git_commit": view.git_commit,
        "undoes": row.opened.undoes,
        "rollback": row.revision and model.command("rollback", f"r{row.revision}"),
        "changes": [_change(model, recorded, each) for each in page],
        "changes_left": len(acts[skip + len(page) :]),
    }


def news(model: ViewModel, recorded: Recorded, link: int, watched: Address | None) -> dict[str, Any]:
    """What has happened since the link, and what that did to the address that is being read."""
    rows = recorded.browse.closed_or_opened_after(link, _MOST_NEWS)
    views = [transaction_view(recorded.store, row) for row in rows]
    fates = (
        {"action": entry.action, "address": entry.address, "actor": view.actor, "revision": view.revision}
        for view in (reversed(views) if watched else ())
        for entry in reversed([act.entry for act in _acts(recorded, view)])
        if entry.outcome == "done"
        and entry.action in ("delete", "forget", "vanish", "move")
        and not entry.deposed
        if watched == (entry.moved_from or entry.address)
    )
    return {"transactions": [summary(model, recorded, view) for view in views], "fate": next(fates, None)}


def visible_sides(model: ViewModel, recorded: Recorded, act: Act) -> list[Marked | None]:
    """With all that the viewer withholds marked secret. Raises `KeyUnavailable`."""
    assert act.sides is not None
    sides = act.sides()
    if act.entry.type == "output":
        reasons = (model.withholder.output_reasons(each) for each in _outputs(act, sides) if each)
        hidden = frozenset(("value", *path) for each in reasons for path in each)
    else:
        known = [_side(model, recorded, act, each) for each in sides if each]
        hidden = NO_PATHS.union(
            *(each.secret for each in sides if each),
            *(model.withholder.reasons(each.block, each.attributes or {}) for each in known),
        )
    return [each and Marked(each.value, hidden) for each in sides]


def _acts(recorded: Recorded, view: TransactionView) -> Iterator[Act]:
    return acts_of(recorded.store, recorded.transaction(view.txn), is_running=view.outcome == "running")


def _team_words(entry: ChangeEntry) -> str:
    is_review = entry.action in ("approve", "reject")
    return f"{entry.detail} proposal {entry.address}" if is_review else entry.detail or ""


def _change(model: ViewModel, recorded: Recorded, act: Act) -> dict[str, Any]:
    entry, withholder, attributes = act.entry, model.withholder, None
    with suppress(KeyUnavailable):
        attributes = _attributes(model, recorded, act)
    # A provider's message is about an applied spec, whose secrets are known. A policy's is not.
    text = withholder.text if entry.resource else withholder.text_without_literals
    return {
        **{
            name: getattr(entry, name)
            for name in (
                "address",
                "type",
                "action",
                "outcome",
                "moved_from",
                "deposed",
                "outside",
                "caused_by",
            )
        },
        "error": entry.error and text(entry.error),
        "detail": entry.detail and withholder.text(entry.detail),
        "sealed": attributes is None,
        "attributes": attributes or [],
    }


def _attributes(model: ViewModel, recorded: Recorded, act: Act) -> list[dict[str, Any]]:
    if act.sides is None:
        return []
    sides, withholder = act.sides(), model.withholder
    if act.entry.type == "output":
        old, new = _outputs(act, sides)
        return [
            {"name": "value", "before": withholder.output(old, new), "after": withholder.output(new, old)}
        ]
    before, after = (_side(model, recorded, act, each) for each in sides)
    old, new = before.attributes or {}, after.attributes or {}
    names = [name for name in old.keys() | new if not same(old.get(name), new.get(name))]
    return withholder.changes(before, after, names, NO_PATHS.union(*(each.secret for each in sides if each)))


def _side(model: ViewModel, recorded: Recorded, act: Act, values: Marked | None) -> Side:
    if values is None or not isinstance(values.value, dict):
        return Side(None, None)
    return Side(
        model.schemas.fitting(recorded.kinds_of(act.entry.resource or ""), values.value), values.value
    )


def _outputs(act: Act, sides: tuple[Marked | None, Marked | None]) -> list[Output | None]:
    return [
        each
        and Output(
            act.entry.address, value_at(each.value, ("value",)), frozenset(path[1:] for path in each.secret)
        )
        for each in sides
    ]
