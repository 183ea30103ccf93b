"""For the past: reading it, replaying it, and going back to it."""

import os
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, TypedDict, Unpack

from .base import EstateBase, Revealing, Undoing, UndoingOrProposing

if TYPE_CHECKING:
    from ..commands.blame import BlameLine
    from ..commands.checkout import CheckedOut
    from ..commands.diff_revisions import RevisionDiff
    from ..commands.export import Exported
    from ..commands.replay import ReplayResult
    from ..operations.apply_result import ApplyResult
    from ..operations.plan_result import PlanResult
    from ..queries.feed import FeedEntry
    from ..queries.transaction_view import TransactionView


class ChangeFilters(TypedDict, total=False):
    meta: Mapping[str, str]
    actions: Sequence[str]
    id: str | None
    value: str | None
    attribute: str | None


class LogFilters(ChangeFilters, Revealing, total=False):
    by: str | None
    kinds: Sequence[str]
    since: str | None
    until: str | None
    limit: int | None
    changes: bool


def _patterns(address: str | Sequence[str] | None) -> Sequence[str]:
    return [address] if isinstance(address, str) else address or ()


class HistoryMethods(EstateBase):
    def log(
        self,
        address: str | Sequence[str] | None = None,
        *,
        by: str | None = None,
        kinds: Sequence[str] = (),
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
        changes: bool = False,
        events: bool = False,
        reveal_sensitive: bool = False,
        **filters: Unpack[ChangeFilters],
    ) -> "list[TransactionView]":
        """Transactions, newest first. `address` is anything that `only` takes, or several such.

        A resource is followed across replacement, moves and deletion.
        """
        from ..commands.log import ListTransactions, list_transactions

        wanted = {"what": _patterns(address), "by": by, "kinds": kinds, "since": since, "until": until}
        shown = {"limit": limit, "changes": changes, "events": events, "reveal_sensitive": reveal_sensitive}
        with self._session() as session:
            return list_transactions(session, ListTransactions.of(filters, **wanted, **shown))

    def feed(
        self,
        address: str | Sequence[str] | None = None,
        *,
        after: str | None = None,
        follow: bool = False,
        **filters: Unpack[LogFilters],
    ) -> "Iterator[FeedEntry]":
        """Every change and every other audited act, oldest first. With `follow` it waits for more."""
        from ..commands.log import ReadFeed, read_feed

        with self._session() as session:
            command = ReadFeed.of(filters, what=_patterns(address), after=after, follow=follow)
            yield from read_feed(session, command)

    def export(self, file: str | os.PathLike[str]) -> "Exported":
        """Writes the history as a SQLite database, with secrets hidden."""
        from ..commands.export import Export, export

        with self._session() as session:
            return export(session, Export.of({"file": os.fspath(file)}))

    def show(self, moment: str, *, reveal_sensitive: bool = False) -> "TransactionView":
        """One transaction, by its id or its revision, with each change and its outcome."""
        from ..commands.show import Show, show

        with self._session() as session:
            return show(session, Show(moment=moment, reveal_sensitive=reveal_sensitive))

    def blame(
        self, address: str, path: str | None = None, *, reveal_sensitive: bool = False
    ) -> "list[BlameLine]":
        """A line for each attribute, or with `path`, for each leaf below it."""
        from ..commands.blame import Blame, blame

        with self._session() as session:
            return blame(session, Blame(address=address, path=path, reveal_sensitive=reveal_sensitive))

    def diff_revisions(
        self, old: str, new: str | None = None, *, reveal_sensitive: bool = False
    ) -> "RevisionDiff":
        from ..commands.diff_revisions import CompareRevisions, compare_revisions

        with self._session() as session:
            return compare_revisions(
                session, CompareRevisions(old=old, new=new, reveal_sensitive=reveal_sensitive)
            )

    def checkout(
        self,
        moment: str,
        directory: str | os.PathLike[str],
        *,
        force: bool = False,
        reveal_sensitive: bool = False,
    ) -> "CheckedOut":
        """Writes out the spec as it was."""
        from ..commands.checkout import Checkout, checkout

        with self._session() as session:
            where = {"moment": moment, "directory": os.fspath(directory)}
            return checkout(session, Checkout.of(where, force=force, reveal_sensitive=reveal_sensitive))

    def replay(
        self, moment: str | None = None, *, policies: Sequence[str | os.PathLike[str]] = ()
    ) -> "ReplayResult":
        """One transaction, or every one that changed something. No provider is started."""
        from ..commands.replay import Replay, replay

        with self._session() as session:
            return replay(session, Replay.of({"moment": moment, "policies": policies}))

    def plan_rollback(
        self, moment: str, *, records_only: bool = False, **options: Unpack[UndoingOrProposing]
    ) -> "PlanResult":
        from ..commands.rollback import Rollback, plan_rollback

        with self._session() as session:
            return plan_rollback(session, Rollback.of(options, moment=moment, records_only=records_only))

    def rollback(
        self,
        moment: str,
        *,
        records_only: bool = False,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Undoing],
    ) -> "ApplyResult":
        """Goes back to a revision's expressions, as a new transaction. The callbacks are `apply`'s."""
        from ..commands.rollback import Rollback, rollback
        from ..operations.operation import Approval

        with self._session() as session:
            command = Rollback.of(options, moment=moment, records_only=records_only)
            return rollback(session, command, Approval(review, approve))

    def plan_revert(self, moment: str, **options: Unpack[UndoingOrProposing]) -> "PlanResult":
        from ..commands.revert import Revert, plan_revert

        with self._session() as session:
            return plan_revert(session, Revert.of(options, moment=moment))

    def revert(
        self,
        moment: str,
        *,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Undoing],
    ) -> "ApplyResult":
        """Undoes one transaction, and keeps later work."""
        from ..commands.revert import Revert, revert
        from ..operations.operation import Approval

        with self._session() as session:
            return revert(session, Revert.of(options, moment=moment), Approval(review, approve))
