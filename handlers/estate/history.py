"""For the past: reading it, replaying it, and going back to it."""

import os
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Selecting

if TYPE_CHECKING:
    from ..commands.blame import BlameLine
    from ..commands.checkout import CheckedOut
    from ..commands.diff_revisions import RevisionDiff
    from ..commands.replay import ReplayResult
    from ..operations.apply_result import ApplyResult
    from ..operations.plan_result import PlanResult
    from ..queries.transaction_view import TransactionView


class HistoryMethods(EstateBase):
    def log(
        self,
        address: str | None = None,
        *,
        by: str | None = None,
        kinds: Sequence[str] = (),
        since: str | None = None,
        until: str | None = None,
        limit: int | None = None,
        changes: bool = False,
        events: bool = False,
        reveal_sensitive: bool = False,
    ) -> "list[TransactionView]":
        """Transactions, newest first. An address is followed across replacement, moves and deletion."""
        from ..commands.log import ListTransactions, list_transactions

        wanted = {
            "address": address,
            "by": by,
            "kinds": kinds,
            "since": since,
            "until": until,
            "limit": limit,
        }
        with self._session() as session:
            command = ListTransactions.of(
                wanted, changes=changes, events=events, reveal_sensitive=reveal_sensitive
            )
            return list_transactions(session, command)

    def show(self, moment: str, *, reveal_sensitive: bool = False) -> "TransactionView":
        """One transaction, by its id or its revision, with each change and its outcome."""
        from ..commands.show import Show, show

        with self._session() as session:
            return show(session, Show(moment=moment, reveal_sensitive=reveal_sensitive))

    def blame(self, address: str, *, reveal_sensitive: bool = False) -> "list[BlameLine]":
        from ..commands.blame import Blame, blame

        with self._session() as session:
            return blame(session, Blame(address=address, reveal_sensitive=reveal_sensitive))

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

    def replay(self, moment: str | None = None) -> "ReplayResult":
        """One transaction, or every one that changed something. No provider is started."""
        from ..commands.replay import Replay, replay

        with self._session() as session:
            return replay(session, Replay(moment=moment))

    def plan_rollback(
        self, moment: str, *, records_only: bool = False, **options: Unpack[Selecting]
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
        **options: Unpack[Selecting],
    ) -> "ApplyResult":
        """Goes back to a revision's expressions, as a new transaction. The callbacks are `apply`'s."""
        from ..commands.rollback import Rollback, rollback
        from ..operations.operation import Approval

        with self._session() as session:
            command = Rollback.of(options, moment=moment, records_only=records_only)
            return rollback(session, command, Approval(review, approve))

    def plan_revert(self, moment: str, **options: Unpack[Selecting]) -> "PlanResult":
        from ..commands.revert import Revert, plan_revert

        with self._session() as session:
            return plan_revert(session, Revert.of(options, moment=moment))

    def revert(
        self,
        moment: str,
        *,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Selecting],
    ) -> "ApplyResult":
        """Undoes one transaction, and keeps later work."""
        from ..commands.revert import Revert, revert
        from ..operations.operation import Approval

        with self._session() as session:
            return revert(session, Revert.of(options, moment=moment), Approval(review, approve))
