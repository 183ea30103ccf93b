"""Getting an apply's events into a log that may be out of reach. No result in hand is given up."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ...domain.events import AnswersKept, Event
from ...domain.events.payloads import ProviderAnswers
from ...domain.state.late_results import is_result
from ...engine.journal import Journal
from ...engine.loop import Interruption
from ...providers.call_log import CallRecorder
from ...store.errors import LogUnavailable
from ...store.store import Store
from ...store.transaction import Transaction
from ..project.session import Session

_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 0.05, 2


class EventWriter:
    def __init__(
        self,
        session: Session,
        store: Store,
        txn: Transaction,
        recorder: CallRecorder,
        interruption: Interruption,
    ) -> None:
        self.journal = Journal(self._append, txn.unwritten, keep=self._spill, also=self.answers)
        self._session, self._store, self._txn = session, store, txn
        self._recorder, self._interruption = recorder, interruption

    def answers(self) -> list[Event]:
        answers = self._recorder.take()
        return [AnswersKept(txn=self._txn.id, payload=ProviderAnswers(answers))] if answers else []

    def persistently(self, write: Callable[[], None]) -> None:
        """Meanwhile nothing new starts, since no intent can be made durable."""
        # Imported here, so that a plan does not wait for it.
        from tenacity import RetryCallState, Retrying, retry_if_exception_type, wait_exponential

        def say_why(retry: RetryCallState) -> None:
            if retry.attempt_number == 1 and retry.outcome:
                error = retry.outcome.exception()
                self._session.note(f"Starting nothing new, and trying again: {getattr(error, 'what', error)}")

        deadline = time.monotonic() + self._session.patience.seconds
        for attempt in Retrying(
            retry=retry_if_exception_type((LogUnavailable, OSError)),
            after=lambda _: self._spill(),
            stop=lambda _: time.monotonic() >= deadline or self._is_hurried(),
            wait=wait_exponential(_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS),
            before_sleep=say_why,
            reraise=True,
        ):
            with attempt, self._waiting_until(deadline):
                write()

    @contextmanager
    def _waiting_until(self, deadline: float) -> Iterator[None]:
        """Whoever is kept waiting may kill the command, so the results go to disk as soon as it waits."""
        patience = self._session.patience
        usual = patience.on_delay, patience.is_cancelled
        patience.on_delay, patience.is_cancelled = self._spill, self._is_hurried
        try:
            with patience.limited_to(round(deadline - time.monotonic())):
                yield
        finally:
            patience.on_delay, patience.is_cancelled = usual

    def _is_hurried(self) -> bool:
        return self._interruption.has_stopped_providers

    def _append(self, events: list[Event]) -> None:
        self.persistently(lambda: self._txn.append(events))
        # A result that came after this batch may be in the file too, and is not in the log yet.
        if not any(map(is_result, self._txn.unwritten[len(events) :])):
            self._session.outbox.discard_own_spills()

    def _spill(self) -> None:
        self._session.outbox.spill(self._store)
