"""Getting an apply's events into a log that may be out of reach. No result in hand is given up."""

import os
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from ...domain.errors import DeedError, StoreError
from ...domain.events import AnswersKept, Event, ResourceEvent
from ...domain.late import is_result
from ...domain.times import parse_duration
from ...engine.journal import Journal
from ...engine.loop import Interruption
from ...providers.recorded import Recorder
from ...store.backend import LogUnavailable
from ...store.transaction import Transaction
from ..project.late_results import hand_in
from ..project.session import Session

_PATIENCE = "60s"
_LONGEST_PAUSE_SECONDS = 2


def _patience_in_seconds() -> float:
    """A bare number is seconds, as in DEED_PROVIDER_TIMEOUT."""
    text = os.environ.get("DEED_STORE_PATIENCE", "").strip() or _PATIENCE
    try:
        return parse_duration(f"{text}s" if text.isdecimal() else text).total_seconds()
    except DeedError as error:
        raise DeedError(f"DEED_STORE_PATIENCE: {error.what}", hint=error.hint) from None


class Appender:
    def __init__(
        self, session: Session, txn: Transaction, recorder: Recorder, interruption: Interruption
    ) -> None:
        self.journal = Journal(self._append, keep=self._keep, also=self.answers)
        self._session, self._txn, self._recorder, self._interruption = session, txn, recorder, interruption
        self._patience = _patience_in_seconds()
        self._spilt: Path | None = None

    def answers(self) -> list[Event]:
        answers = self._recorder.take()
        return [AnswersKept(txn=self._txn.id, payload=answers)] if answers else []

    def persistently(self, write: Callable[[], None]) -> None:
        """Meanwhile nothing new starts, since no intent can be made durable."""
        deadline, pause = time.monotonic() + self._patience, 0.05
        while True:
            try:
                return write()
            except (LogUnavailable, OSError) as error:
                self._keep()
                if time.monotonic() >= deadline or self._interruption.count > 1:
                    raise
                if pause == 0.05:
                    self._session.note(
                        f"Starting nothing new, and trying again: {getattr(error, 'what', error)}"
                    )
            time.sleep(pause)
            pause = min(pause * 2, _LONGEST_PAUSE_SECONDS)

    def give_up(self, cause: Exception) -> Exception:
        """The error to end with, once all that can be done for the results in hand has been."""
        if not isinstance(cause, DeedError | OSError):
            self._keep()
            return cause
        results = [
            each for each in self.journal.unwritten if isinstance(each, ResourceEvent) and is_result(each)
        ]
        self._keep()
        with suppress(DeedError, OSError):
            store = self._session.writing()
            if store.past.transaction(self._txn.id).outcome:
                hand_in(self._session, store, self._txn.id, results)
                results = []
        if not results:
            hint = "Every result is recorded. Run the command again to carry on."
        elif self._spilt:
            hint = f"The results in hand are kept in {self._spilt}, and the next command takes them in."
        else:
            addresses = ", ".join(each.address for each in results)
            hint = f"No disk took the results for {addresses}: see `deed recover`."
        if isinstance(cause, OSError):
            return StoreError(str(cause), hint=hint)
        cause.hint = hint
        return cause

    def _append(self, events: list[Event]) -> None:
        self.persistently(lambda: self._txn.append(events))
        # A result that came after this batch may be in the file too, and is not in the log yet.
        if self._spilt and not any(map(is_result, self.journal.unwritten[len(events) :])):
            self._session.spills.discard(self._txn.id)
            self._spilt = None

    def _keep(self) -> None:
        self._spilt = (
            self._session.spills.keep(self._txn.id, self.journal.unwritten[:], self._txn.key) or self._spilt
        )
