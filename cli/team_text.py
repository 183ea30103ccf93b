"""The team, its proposals and its proofs, as people read them."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ..domain.times import format_time
from .terminal import Lines, counted, one_line, table

if TYPE_CHECKING:
    from ..handlers.commands.proposals import ProposalDetail
    from ..handlers.commands.verify_proof import Proven
    from ..handlers.operations.team_change import TeamUpdate
    from ..handlers.queries.proposals import ProposalView


def update_lines(update: "TeamUpdate") -> Lines:
    if update.proposal:
        yield f"Proposed as {update.proposal}: {update.change}."
        yield f"After `deed approve {update.proposal}`, an admin runs `deed apply {update.proposal}`."
        return
    yield f"Done: {update.change}. [txn {update.txn}]"
    if update.new_key:
        yield f"A new data key, {update.new_key}, seals everything from here on."
    yield from update.notes
    if update.exposed:
        yield "These hold secrets that they could read, so replace them:"
        yield from (f"  {address}" for address in update.exposed)


def proposals_lines(views: Sequence["ProposalView"]) -> Lines:
    rows = [
        (each.id, format_time(each.created), each.kind, _authors(each), _status(each), _gist(each))
        for each in views
    ]
    for view, line in zip(views, table(rows), strict=True):
        yield line
        yield from [f"  {view.stale}"] if view.stale else ()


def status_line(view: "ProposalView") -> str:
    return f"Proposal {view.id}: {_status(view)}. {_next_step(view)}".strip()


def proposal_lines(detail: "ProposalDetail") -> Lines:
    from .plan_text import plan_lines

    view = detail.proposal
    reviews = [
        (
            "Approved by:" if each.verdict == "approve" else "Rejected by:",
            f"{each.name}, {format_time(each.at)}"
            + (f" ({each.reason})" if each.reason else "")
            + ("" if each.counts or view.status == "applied" else ", which no longer counts"),
        )
        for each in view.reviews
    ]
    facts = [
        ("Proposal:", f"{view.id} ({view.kind})"),
        ("By:", f"{_authors(view)}, {format_time(view.created)}"),
        ("Why:", view.reason),
        *(("Meta:", f"{key}={value}") for key, value in view.meta.items()),
        ("Change:", view.team_change),
        *reviews,
        ("Applied in:", ", ".join(view.applied_in)),
    ]
    yield from table((label, text) for label, text in facts if text)
    yield from plan_lines(detail.plan) if detail.plan else table((each[::-1] for each in view.actions), "  ")
    yield from ("", status_line(view))


def proven_lines(proven: "Proven") -> Lines:
    yield f"The proof holds: this is in the log of estate {proven.estate}, of {counted(proven.size, 'link')}."
    planner = proven.planned_by and proven.planned_by + (
        f", for {proven.co_author}" if proven.co_author else ""
    )
    facts = [
        ("Transaction:", f"{proven.txn} ({proven.kind}, {proven.outcome})"),
        ("BREAK-GLASS:", proven.break_glass),
        ("UNAPPROVED:", "late results that nothing in the log authorises" if proven.unapproved else None),
        ("Revision:", proven.revision),
        ("Who:", f"{proven.actor}, with {proven.actor_key}"),
        ("Started:", format_time(proven.started_at)),
        ("Why:", proven.reason),
        *(("Meta:", f"{key}={value}") for key, value in proven.meta.items()),
        ("Planned by:", planner),
        ("Planned for:", proven.plan_reason),
        ("Approved by:", ", ".join(proven.approved_by) or "nobody"),
        ("Team of:", proven.founder or "none, so each name is its signer's own claim"),
    ]
    yield from table((label, text) for label, text in facts if text)
    rows = (
        (format_time(each.at), each.address, each.action, each.outcome, " ".join(each.attributes))
        for each in proven.changes
    )
    yield from ("", *table(rows, "  "))


def _authors(view: "ProposalView") -> str:
    return one_line(view.author + (f" for {view.co_author}" if view.co_author else ""))


def _status(view: "ProposalView") -> str:
    has = f", with {len(view.approved_by)} of {counted(view.approvals_needed, 'approval')}"
    return view.status + has * (view.status in ("waiting", "approved"))


def _next_step(view: "ProposalView") -> str:
    if view.status == "waiting":
        return f"{' or '.join(view.could_approve) or 'Nobody'} can give one: deed approve {view.id}"
    return f"Carry it out with: deed apply {view.id}" if view.status == "approved" else view.stale or ""


def _gist(view: "ProposalView") -> str:
    counts = ", ".join(
        f"{count} {action}" for action, count in Counter(each for _, each in view.actions).items()
    )
    return "  ".join(filter(None, (view.team_change or counts, view.reason and f'"{view.reason}"')))
