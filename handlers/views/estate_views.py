"""A project, watched. It is not safe for two threads at once."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, TypeVar

from tenacity import Retrying, retry_if_exception_type, stop_after_attempt, wait_fixed

from ...domain.address import parse_address
from ...domain.errors import BrokenLog, NotFound, StoreError
from ...store.errors import LogUnavailable
from ..options import OptionalSpecInputs
from ..project.session import Session
from ..queries.revisions import transaction_of
from .change_detection import versions
from .cookie_secret import cookie_secret
from .graph import graph
from .history import history
from .loader import Loader
from .log_page import LogFilters, log_page
from .log_secrets import LogSecrets
from .node import node
from .proposals import open_proposals, proposal
from .recorded import Recorded
from .sqlite_read_lock import steadied
from .timeline import timeline
from .transactions import news, transaction
from .view_model import Moment, ViewModel

Result = TypeVar("Result")

_KEPT_GRAPHS = 16
_ATTEMPTS = 3
_PAUSE_SECONDS = 0.05


class EstateViews:
    def __init__(
        self,
        root: Path,
        *,
        env: str | None = None,
        plan: Path | None = None,
        **inputs: Any,
    ) -> None:
        self._open_session: Callable[[], Session] = lambda: Session(root, env=env)
        self._plan = plan and plan.absolute()
        self._inputs = OptionalSpecInputs(**inputs)
        self._held = ExitStack()
        self._loader: Loader | None = None
        self._model: ViewModel | None = None
        self._graphs: dict[Moment, dict[str, Any]] = {}
        self._log_secrets = LogSecrets()
        with self._open_session() as session:
            self.secret = cookie_secret(session.root, session.env)
        self.versions()  # a project that cannot be read is told of now, and not in the browser

    def close(self) -> None:
        self._held.close()

    def versions(self) -> dict[str, str]:
        """They differ whenever the graph may."""
        return _persistently(self._versions)

    def _versions(self) -> dict[str, str]:
        with self._open_session() as session, steadied(session):
            return versions(session, self._plan, self._model and self._model.recorded, self.secret)

    def graph(self, at: int | None = None, since: int | None = None) -> dict[str, Any]:
        return self._with_the_log(lambda model: self._graph(model, model.moment(at, since)))

    def _graph(self, model: ViewModel, moment: Moment) -> dict[str, Any]:
        if moment not in self._graphs:
            if len(self._graphs) == _KEPT_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            self._graphs[moment] = graph(model, moment)
        return self._graphs[moment]

    def node(self, address: str, at: int | None = None, since: int | None = None) -> dict[str, Any]:
        return self._with_the_log(lambda model: node(model, parse_address(address), model.moment(at, since)))

    def timeline(self, around: tuple[int | None, int | None] | None = None) -> dict[str, Any]:
        model = _persistently(self._current)
        return timeline(model, around and model.moment(*around))

    def history(self, resource: str, before: int | None) -> dict[str, Any]:
        return self._asking(lambda model, recorded: history(model, recorded, resource, before))

    def log(self, filters: LogFilters, before: int | None = None) -> dict[str, Any]:
        return self._with_the_log(lambda model: log_page(model, filters, before))

    def transaction(self, moment: str, skip: int = 0) -> dict[str, Any]:
        return self._asking(
            lambda model, recorded: transaction(model, recorded, transaction_of(recorded.store, moment), skip)
        )

    def proposals(self) -> dict[str, Any]:
        return {"proposals": self._with_the_log(open_proposals)}

    def proposal(self, name: str) -> dict[str, Any]:
        with self._open_session() as session:
            return self._asking(lambda model, recorded: proposal(model, recorded, session, name))

    def news(self, link: int, watched: str | None) -> dict[str, Any]:
        return self._asking(lambda model, recorded: news(model, recorded, link, watched))

    def _asking(self, question: Callable[[ViewModel, Recorded], Result]) -> Result:
        def ask(model: ViewModel) -> Result:
            if model.recorded is None:
                raise NotFound("this project has no log yet", hint="`deed apply` makes one.")
            return question(model, model.recorded)

        return self._with_the_log(ask)

    def _with_the_log(self, question: Callable[[ViewModel], Result]) -> Result:
        """The log is open only while it is asked."""

        def ask() -> Result:
            model = self._current()
            with self._open_session() as session, steadied(session):
                if model.recorded:
                    session.reconnect(model.recorded.store)
                return question(model)

        return _persistently(ask)

    def _current(self) -> ViewModel:
        # Taken before anything is read, so that a change made meanwhile shows as one next time.
        now, last = self._versions(), self._model
        if last and last.versions == now:
            return last
        with ExitStack() as held, ExitStack() as reading:
            session = held.enter_context(self._open_session())
            reading.enter_context(steadied(session))
            earlier = last.recorded.store if last and last.recorded else None
            store = session.open_for_reading(untouched=True, after=earlier)
            recorded = Recorded(store) if store else None
            now["lock"] = versions(session, None, recorded, self.secret)["lock"]
            is_same = last and all(last.versions[part] == now[part] for part in ("specification", "plan"))
            if self._loader is None or not is_same:
                self._log_secrets = LogSecrets() if self._log_secrets.has_guessed else self._log_secrets
                self._loader = Loader(
                    self._open_session, session, store, self._inputs, self._plan, self._log_secrets
                )
            model = self._loader.view_model(session, recorded, now)
            if store:
                store.log.close()  # the projections are in memory, and an open log could hold up a checkpoint
            self._held.close()
            self._held, self._model, self._graphs = held.pop_all(), model, {}
        return model


def _persistently(read: Callable[[], Result]) -> Result:
    """A reader that takes no lock can meet a writer halfway through closing the log."""
    retrying = Retrying(
        retry=retry_if_exception_type((LogUnavailable, BrokenLog, OSError)),
        stop=stop_after_attempt(_ATTEMPTS),
        wait=wait_fixed(_PAUSE_SECONDS),
        reraise=True,
    )
    try:
        return retrying(read)
    except OSError as error:
        what = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise StoreError(what, hint="Check the path and its permissions.") from error
