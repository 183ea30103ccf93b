"""`deed prove`: write a proof of one transaction, which an outsider can check with no log and no secret."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from ...domain import events as ev
from ...domain.address import Address, is_within
from ...domain.errors import InvalidCommand, NotFound, did_you_mean
from ...domain.state.history import TransactionRow
from ...store.files import real_path, write_durably
from ...store.history_queries import Filter
from ...store.link_tree import LinkTree
from ...store.log import Commit
from ...store.proof import Proof
from ...store.store import Store
from ..options import Command, Flag, TypedAddress
from ..project.output_files import refuse_to_overwrite_another_kind
from ..project.session import Session
from ..queries.revisions import transaction_of
from ..queries.transaction_view import with_origins


class Prove(Command):
    moment: str
    addresses: tuple[TypedAddress, ...] = ()  # none: all that it changed
    out: Annotated[Path | None, Flag("Where to write it.", "FILE")] = None


@dataclass(frozen=True, slots=True)
class ProofWritten:
    file: Path
    txn: str
    commits: int
    bytes: int
    signer: str  # the key to check it with
    other_addresses: tuple[Address, ...]  # these, and the next two, are what else its commits disclose
    other_transactions: tuple[str, ...]
    people: tuple[str, ...]


def prove(session: Session, command: Prove) -> ProofWritten:
    if command.out is None:
        raise InvalidCommand("a proof needs a file", hint="Name it with --out FILE.")
    refuse_to_overwrite_another_kind(command.out, "a proof", b'"format"', b'"addresses"')
    store, signer = session.open_existing(), session.caller.signer
    session.check_remembered_head(store)
    with store.projections.frozen():
        row = transaction_of(store, command.moment)
        if row.closed_link is None:
            raise NotFound(f"txn {row.opened.txn} has not closed", hint="Try again when it ends.")
        _require_touched(store, row, command.addresses)
        commits = [store.log.commit_at(link) for link in sorted(set(_links(store, row, command.addresses)))]
        tree = LinkTree(store.projections.database)
        proof = Proof.of(row.opened.txn, command.addresses, commits, store.position(), tree, signer)
    # The tree comes from the projections, which are not signed.
    proof.checked(signer.public_key, "the new proof")
    content = proof.model_dump_json().encode() + b"\n"
    write_durably(real_path(command.out), content, mode=0o644)
    events = [entry.event for commit in commits for entry in commit.entries]
    return ProofWritten(
        command.out,
        row.opened.txn,
        len(commits),
        len(content),
        signer.public_key,
        tuple(sorted(at for at in set(_addresses_in(events)) if not is_asked_for(at, command.addresses))),
        tuple(
            sorted({each.txn for each in events if isinstance(each, ev.TransactionOpened)} - {row.opened.txn})
        ),
        tuple(sorted(set(_people_in(commits)))),
    )


def is_asked_for(address: Address, asked: tuple[Address, ...]) -> bool:
    return not asked or any(is_within(address, each) for each in asked)


def _require_touched(store: Store, row: TransactionRow, addresses: tuple[Address, ...]) -> None:
    touched = [address for address, _ in store.history.links_by_address(row.opened.txn)]
    for address in addresses:
        if not any(is_within(each, address) for each in touched):
            raise NotFound(
                f"txn {row.opened.txn} did nothing to {address}",
                hint=did_you_mean(address, touched) or f"See `deed show {row.opened.txn}`.",
            )


def _links(store: Store, row: TransactionRow, addresses: tuple[Address, ...]) -> Iterator[int]:
    """Its own, and those that its authority rests on."""
    state, history = store.team_state, store.history
    last = row.closed_link or 0
    team_links = [link for link in state.team_links if link <= last]
    proposals = [
        each.opened.plan
        for each in history.transactions(Filter(kinds=["team"]))
        if each.outcome == "succeeded"
    ]
    for each in with_origins(store, row):
        yield from (store.audit.opening_link(each), each.closed_link or last)
        yield from (
            link for at, link in history.links_by_address(each.opened.txn) if is_asked_for(at, addresses)
        )
        proposals.append(each.opened.plan)
        for event in store.events_of(each.opened.txn) if each.opened.kind == "review" else ():
            proposals += [event.proposal] if isinstance(event, ev.Reviewed) else []
    yield from team_links
    for proposal in filter(None, map(state.proposal, proposals)):
        yield from (
            link for link in (proposal.link, *(each.link for each in proposal.reviews)) if link <= last
        )


def _addresses_in(events: list[ev.Event]) -> Iterator[Address]:
    for event in events:
        yield from (each for name in ("address", "previous", "name") if (each := getattr(event, name, None)))
        yield from (each for name in _LISTS_OF_ADDRESSES for each in getattr(event, name, ()))
        yield from (address for address, _ in getattr(event, "actions", ()))
        yield from (
            event.metadata.dependencies if isinstance(event, ev.RecordChanged) and event.metadata else ()
        )


_LISTS_OF_ADDRESSES = ("addresses", "writes", "reads", "notes", "failed", "relies_on", "causes")


def _people_in(commits: list[Commit]) -> Iterator[str]:
    for commit in commits:
        yield commit.link.actor
        changes = (each.to for entry in commit.entries if isinstance(each := entry.event, ev.TeamChanged))
        yield from (name for each in changes if (name := getattr(each, "name", None)))
