"""A proof: whole commits, each with its path to a checkpoint's root. Its maker vouches for the set."""

import base64
import json
from collections.abc import Iterable, Iterator

from eventsourcing.persistence import StoredEvent
from pydantic import Base64Bytes

from ..domain.address import Address
from ..domain.errors import BrokenLog, StoreError
from ..domain.events import CommitSigned, Position
from ..domain.model import Model
from ..domain.team.merkle import leaf_hash, root_by_path
from . import chain
from .checkpoint import Checkpoint
from .link_tree import LinkTree
from .log import Commit
from .mapper import EventMapper, UnreadableEvent
from .signer import Signer, is_signed_by

PROOF_FORMAT = 1


class ProvenCommit(Model):
    rows: list[tuple[str, int, str, str]]  # each stream, version, topic and stored JSON; the link's last
    path: list[Base64Bytes]


class Proof(Model):
    format: int
    txn: str
    addresses: tuple[Address, ...]  # none: all that it changed
    checkpoint: str
    commits: list[ProvenCommit]
    signature: str = ""

    @classmethod
    def of(
        cls,
        txn: str,
        addresses: tuple[Address, ...],
        commits: Iterable[Commit],
        head: Position,
        tree: LinkTree,
        signer: Signer,
    ) -> "Proof":
        checkpoint = Checkpoint.signed(head.estate, head.link, tree.root(head.link), signer)
        proven = [
            ProvenCommit(
                rows=[
                    (str(row.originator_id), row.originator_version, row.topic, row.state.decode())
                    for row in each.rows
                ],
                path=[base64.b64encode(node) for node in tree.path(each.link.number, head.link)],
            )
            for each in commits
        ]
        unsigned = cls(
            format=PROOF_FORMAT, txn=txn, addresses=addresses, checkpoint=checkpoint.note, commits=proven
        )
        return unsigned.model_copy(update={"signature": signer.sign(unsigned._signed_text())})

    @classmethod
    def parse(cls, text: str, name: str) -> "Proof":
        try:
            document = json.loads(text)
            if document["format"] > PROOF_FORMAT:
                raise StoreError(f"{name} is a proof from a newer deed", hint="Upgrade deed.")
            return cls.model_validate(document)
        except (ValueError, KeyError, TypeError, RecursionError):
            raise invalid(name, "it is not a proof, or is damaged") from None

    def checked(self, key: str, name: str) -> tuple[Checkpoint, list[Commit]]:
        """Raises `BrokenLog` unless `key` vouches for it all, and each commit is in the checkpoint's log."""
        checkpoint = Checkpoint.parse(self.checkpoint, f"the checkpoint in {name}")
        if not checkpoint.signer_among([key]):
            raise invalid(name, "its checkpoint was not signed by that key, or was edited")
        commits = list(self._commits(checkpoint, name))
        if not is_signed_by(key, self._signed_text(), self.signature):
            raise invalid(name, "it was edited after it was signed")
        return checkpoint, commits

    def _commits(self, checkpoint: Checkpoint, name: str) -> Iterator[Commit]:
        mapper, last = EventMapper(), 0
        for each in self.commits:
            try:
                rows = [
                    StoredEvent(stream, version, topic, state.encode())
                    for stream, version, topic, state in each.rows
                ]
                *entries, end = map(mapper.to_domain_event, rows)
            except (UnreadableEvent, ValueError):
                raise invalid(name, "one of its events was edited") from None
            link = end.event
            if not isinstance(link, CommitSigned) or link.number <= last:
                raise invalid(name, "its commits are not whole, or not in order")
            before = Position(estate=checkpoint.estate, link=link.number - 1, hash=link.previous)
            try:
                position = chain.follow(before, rows[:-1], link)
            except BrokenLog:
                raise invalid(name, f"the commit of link {link.number} was edited") from None
            root = root_by_path(leaf_hash(link.hash), link.number - 1, checkpoint.size, each.path)
            if root != base64.b64decode(checkpoint.root) or not is_signed_by(
                link.signer, link.hash, link.signature
            ):
                raise invalid(
                    name, f"link {link.number} is not in the checkpoint's log, or not {link.actor}'s"
                )
            last = link.number
            yield Commit(entries, link, position, rows)

    def _signed_text(self) -> str:
        return (
            f"deed proof\n{json.dumps(self.model_dump(mode='json', exclude={'signature'}), sort_keys=True)}"
        )


def invalid(name: str, problem: str) -> BrokenLog:
    return BrokenLog(f"{name} proves nothing: {problem}", hint="Check --signer, or ask for the proof again.")
