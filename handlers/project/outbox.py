"""All that one command has done, held until it ends, in case the log cannot take it or loses it."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...domain.errors import DeedError, some_of
from ...domain.events import Position, short_hash
from ...domain.state.late_results import is_result
from ...store.signer import Signer
from ...store.spill import SpareKey, Spill, Spills
from ...store.store import Store
from ...store.transaction import Transaction
from .late_results import OpenRecovery, hand_in, is_all_that_was_lost


class Outbox:
    def __init__(
        self, spills: Spills, signer: Signer, recovery: OpenRecovery, note: Callable[[str], None]
    ) -> None:
        self.spills = spills
        self._signer, self._recovery, self._note = signer, recovery, note
        self._transactions: list[Transaction] = []
        self._spare: SpareKey | None = None
        self._kept: dict[str, Path] = {}  # this command's own spills, by transaction
        self._taken_in: set[str] = set()

    def track(self, txn: Transaction) -> None:
        self._transactions.append(txn)

    @property
    def has_unwritten_results(self) -> bool:
        return any(is_result(event) for txn in self._transactions for event in txn.unwritten)

    def spill(self, store: Store) -> list[Spill]:
        """Puts it all on a disk, what the log has confirmed too. It asks the log nothing."""
        spills = []
        for txn in self._transactions:
            if spill := Spill.of(txn, store.own_commits):
                spills.append(spill)
                self._spare = self._spare or SpareKey(store, self._signer)
                if path := self.spills.keep(spill, txn.key, self._spare):
                    self._kept[txn.id] = path
        return spills

    def discard_own_spills(self) -> None:
        while self._kept:
            self.spills.discard(self._kept.popitem()[0])

    def rescue(self, store: Store, reopen: Callable[[], Store] | None) -> str | None:
        """Spills, and hands in again if the log can be reopened. Says what became of the results."""
        spills = self.spill(store)
        if not spills:
            return None
        left = {each.txn: each for each in spills}
        if reopen:
            with suppress(DeedError, OSError, KeyboardInterrupt):
                # What this command took in may be lost with its own work, which stands on it.
                taken_in, self._taken_in = self._taken_in, set()
                store = reopen()
                for earlier, _ in self._waiting(store) if taken_in else ():
                    if earlier.txn in taken_in:
                        self._hand_in(store, earlier)
                for spill in spills:
                    if self._hand_in(store, spill) == 0:
                        del left[spill.txn]
        if not left:
            return "Every result is recorded."
        if unkept := [each.event.address for txn in left.keys() - self._kept for each in left[txn].events]:
            return f"No disk took the results for {some_of(sorted(set(unkept)), 20)}: see `deed recover`."
        places = ", ".join(str(self._kept[txn]) for txn in left)
        return f"The results in hand are kept in {places}, and the next command takes them in."

    def explains(self, store: Store, gone: Position) -> bool:
        """Whether a waiting spill has all that was lost with that head."""
        return any(
            short_hash(gone) in each.links and is_all_that_was_lost(store, each)
            for each, _ in self._waiting(store)
        )

    def take_in_spills(self, store: Store) -> None:
        for spill, path in self._waiting(store):
            if spill.opened is None and store.history.find_transaction(spill.txn) is None:
                self._note(
                    f"Warning: {path} holds results of txn {spill.txn}, which this log lacks, so objects may"
                    " exist with no record. Restore a later backup, or import them and delete that file."
                )
            elif self._hand_in(store, spill):
                self._note(
                    f"Results of txn {spill.txn} are still waiting in {path}: others are at work on them."
                )

    def discard_what_is_taken_in(self, store: Store) -> None:
        """Only as the command ends, and only if the log still has it: it may fall back again."""
        if self._taken_in:
            store.catch_up()
            for txn in self._taken_in if store.head and store.head.gone() is None else ():
                self.spills.discard(txn)

    def _hand_in(self, store: Store, spill: Spill) -> int:
        taker, waiting = hand_in(store, self._signer, spill, self._recovery)
        store.catch_up()
        if taker:
            self._note(f"Took in the late results of txn {spill.txn}, as txn {taker}.")
        if not waiting:
            self._taken_in.add(spill.txn)
        return waiting

    def _waiting(self, store: Store) -> list[tuple[Spill, Path]]:
        """Oldest first. One whose holder still runs is that holder's to hand in."""
        found = []
        for txn, path in self.spills.waiting():
            if txn not in self._taken_in and store.log.backend.holder(txn) != "running":
                with suppress(FileNotFoundError):  # another process has just taken it in
                    found.append((self.spills.read(txn, path, store, self._signer), path))
        return sorted(found, key=lambda each: each[0].opened.started_from.link if each[0].opened else 0)
