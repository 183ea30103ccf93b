"""A project, watched. It is not safe for two threads at once."""

import secrets
import time
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, TypeVar

from ...domain.address import parse_address
from ...domain.errors import BrokenLog, DeedError, StoreError
from ...store.errors import LogUnavailable
from ..options import SpecInputs
from ..project.session import Session
from .change_detection import versions
from .graph import graph
from .loader import Loader
from .log_view import Recorded
from .node import node
from .sqlite_read_lock import steadied
from .timeline import timeline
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
        self._inputs = SpecInputs(**inputs)
        self._held = ExitStack()
        self._loader: Loader | None = None
        self._picture: ViewModel | None = None
        self._graphs: dict[Moment, dict[str, Any]] = {}
        self.secret = _persistently(self._lasting_secret)

    def close(self) -> None:
        self._held.close()

    def versions(self) -> dict[str, str]:
        """They differ whenever the graph may."""
        return _persistently(self._versions)

    def _versions(self) -> dict[str, str]:
        with self._open_session() as session, steadied(session):
            return versions(session, self._plan, self._picture and self._picture.recorded, self.secret)

    def graph(self, at: int | None = None, since: int | None = None) -> dict[str, Any]:
        picture = _persistently(self._current)
        moment = picture.moment(at, since)
        if moment not in self._graphs:
            if len(self._graphs) == _KEPT_GRAPHS:
                del self._graphs[next(iter(self._graphs))]
            self._graphs[moment] = graph(picture, moment)
        return self._graphs[moment]

    def node(self, address: str, at: int | None = None, since: int | None = None) -> dict[str, Any]:
        picture = _persistently(self._current)
        return node(picture, parse_address(address), picture.moment(at, since))

    def timeline(self) -> dict[str, Any]:
        return timeline(_persistently(self._current))

    def _current(self) -> ViewModel:
        # Taken before anything is read, so that a change made meanwhile shows as one next time.
        now, last = self._versions(), self._picture
        if last and last.versions == now:
            return last
        with ExitStack() as held, ExitStack() as reading:
            session = held.enter_context(self._open_session())
            reading.enter_context(steadied(session))
            store = session.open_for_reading(untouched=True)
            recorded = Recorded(store) if store else None
            now["lock"] = versions(session, None, recorded, self.secret)["lock"]
            is_same = last and all(last.versions[part] == now[part] for part in ("specification", "plan"))
            if self._loader is None or not is_same:
                self._loader = Loader(self._open_session, session, store, self._inputs, self._plan)
            picture = self._loader.picture(session, recorded, now)
            if store:
                store.log.close()  # the projections are in memory, and an open log could hold up a checkpoint
            self._held.close()
            self._held, self._picture, self._graphs = held.pop_all(), picture, {}
        return picture

    def _lasting_secret(self) -> bytes:
        """One that the next server on this estate arrives at too, though nothing is written down."""
        with self._open_session() as session, steadied(session):
            store = session.open_for_reading(untouched=True)
            with suppress(DeedError):
                if store:
                    # No text starts with this byte, so no stored file's digest is ever the same.
                    return store.sealing_key().digest(b"\xffviewer").encode()
        return secrets.token_bytes(32)


def _persistently(read: Callable[[], Result]) -> Result:
    """A reader that takes no lock can meet a writer halfway through closing the log."""
    for _ in range(_ATTEMPTS - 1):
        with suppress(LogUnavailable, BrokenLog, OSError):
            return read()
        time.sleep(_PAUSE_SECONDS)
    try:
        return read()
    except OSError as error:
        what = f"{error.filename}: {error.strerror}" if error.filename else str(error)
        raise StoreError(what, hint="Check the path and its permissions.") from error
