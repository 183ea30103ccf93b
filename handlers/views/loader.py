"""Making a picture. Whatever has not changed since the last one is used again."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ... import spec
from ...domain.config.nodes import Snapshot
from ...domain.errors import DeedError, NotFound
from ...store.blobs import Blobs
from ...store.store import Store
from ..operations.plan_file import SavedPlan, read_plan_file
from ..operations.saved_plan import show_saved
from ..options import SpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import working_snapshot
from .log_view import Recorded
from .plan_view import Planned, sides, walked
from .redaction import Withholder
from .schemas import Schemas
from .source_text import MASK
from .spec_view import Declared
from .sqlite_read_lock import steadied
from .view_model import ViewModel

_QUOTED = re.compile(r""""(?:[^"\\]|\\.)*"|(?<!\w)'(?:[^'\\]|\\.)*'""")


class Loader:
    """Serves for as long as the spec and the plan file stay as they are."""

    def __init__(
        self,
        open_session: Callable[[], Session],
        session: Session,
        store: Store | None,
        inputs: SpecInputs,
        plan: Path | None,
    ) -> None:
        self._open_session, self._plan = open_session, plan
        self._schemas, self._withholder = Schemas(ProviderResolver(session)), Withholder()
        self._taught: set[str] = set()
        self._knows_plans_secrets = False
        self._declared_by = lru_cache(maxsize=8)(self._earlier_spec)
        self._declared: Declared | None = None
        self._spec_error: DeedError | None = None
        try:
            snapshot = self._snapshot(session, store, inputs)
            self._schemas.resolver.require_for(snapshot)
            self._declared = Declared(snapshot, self._schemas, self._withholder, store)
        except DeedError as error:
            self._spec_error = error

    def picture(self, session: Session, recorded: Recorded | None, versions: dict[str, str]) -> ViewModel:
        picture = ViewModel(
            session.root.name,
            session.env,
            versions,
            self._schemas,
            self._withholder,
            self._declared,
            recorded,
            self._declared_by,
        )
        if recorded:
            recorded.teach(self._withholder, self._schemas, self._taught)
        troubles = [("The specification does not load, so only the records are shown", self._spec_error)]
        try:
            self._lay_plan_over(picture, session)
        except DeedError as error:
            picture.planned = None
            troubles.append(("The plan cannot be shown", error))
        troubles.append(("Some values cannot be opened", recorded and recorded.key_error))
        troubles += [
            (f"The schema of {source} cannot be read, so its values are withheld", error)
            for source, error in self._schemas.failures.items()
        ]
        picture.warnings = [self._warning(title, error) for title, error in troubles if error]
        return picture

    def _snapshot(self, session: Session, store: Store | None, inputs: SpecInputs) -> Snapshot:
        snapshot = working_snapshot(session, inputs)
        with suppress(DeedError):  # told once the plan itself is read
            planned = self._saved(store).snapshot if self._plan else None
            if planned and planned.language == "hcl" and not spec.changed_files(planned, session.root):
                return planned  # with the variables that it was given
            if planned and snapshot.language == "cue":
                tags = {**snapshot.tags, **planned.tags, **inputs.tags}
                return replace(snapshot, tags=tags, system=snapshot.system or planned.system)
        return snapshot

    def _saved(self, store: Store | None) -> SavedPlan:
        assert self._plan is not None
        if store is None:
            raise NotFound(
                "this project has no log, so no plan can be its own", hint="Run `deed plan --out`."
            )
        return read_plan_file(self._plan, store)

    def _lay_plan_over(self, picture: ViewModel, session: Session) -> None:
        if self._plan is None:
            return
        store = picture.recorded.store if picture.recorded else None
        options = self._saved(store).options
        result = show_saved(session, self._plan, reveal=False, store=store)
        picture.planned = Planned(self._plan.name, result, walked(options, result, picture))
        if not self._knows_plans_secrets:
            for row in show_saved(session, self._plan, reveal=True, store=store).rows:
                for side in sides(row):
                    self._withholder.learn(picture.planned_block(row.address), side)
            self._knows_plans_secrets = True

    def _earlier_spec(self, digest: str) -> Declared | None:
        with suppress(DeedError), self._open_session() as session, steadied(session):
            store = session.open_existing(untouched=True)
            snapshot = Blobs(store).snapshot(digest)
            self._schemas.resolver.allow(spec.requirements(snapshot))
            return Declared(snapshot, self._schemas, self._withholder, store)
        return None

    def _warning(self, title: str, error: DeedError) -> dict[str, Any]:
        """Without its excerpt, whose lines nothing has masked."""
        what = error.what
        if error is self._spec_error:
            # A spec that does not load cannot say which of its literals are secret.
            what = _QUOTED.sub(lambda found: found[0] if _is_name(found) else f'"{MASK}"', what)
        return {
            "title": title,
            "what": self._withholder.text(what),
            "where": [str(position) for position in error.where],
            "hint": error.hint and self._withholder.text(error.hint),
        }


def _is_name(quoted: re.Match[str]) -> bool:
    """Whether a message quotes a name or a piece of syntax there, and no value."""
    names_it = quoted.string[: quoted.start()].endswith(("reference ", "field ", "package ", "import "))
    return names_it or not any(char.isalnum() for char in quoted[0])
