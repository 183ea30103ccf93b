"""Making the view model. Whatever has not changed since the last one is used again."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from ... import spec
from ...domain.config.nodes import Declaration, Snapshot
from ...domain.errors import DeedError, NotFound
from ...domain.secrets.named_inputs import secret_looking_inputs
from ...store.blobs import Blobs
from ...store.files import real_path
from ...store.store import Store
from ..operations.plan_file import SavedPlan, read_plan_file
from ..operations.saved_plan import show_saved
from ..options import SpecInputs
from ..project.provider_resolver import ProviderResolver
from ..project.session import Session
from ..project.working_spec import working_snapshot
from .log_secrets import LogSecrets
from .plan_view import Planned, sides, walked
from .recorded import Recorded
from .redaction import Withholder
from .schemas import Schemas
from .spec_view import Declared
from .sqlite_read_lock import steadied
from .view_model import ViewModel


class Loader:
    """Serves for as long as the spec and the plan file stay as they are."""

    def __init__(
        self,
        open_session: Callable[[], Session],
        session: Session,
        store: Store | None,
        inputs: SpecInputs,
        plan: Path | None,
        log_secrets: LogSecrets,
    ) -> None:
        self._open_session, self._plan = open_session, plan
        self._schemas, self._log_secrets = Schemas(ProviderResolver(session)), log_secrets
        self._withholder = Withholder(beside=log_secrets.withholder)
        self._knows_plans_secrets = False
        self._declared_by = lru_cache(maxsize=8)(self._earlier_spec)
        self._declared: Declared | None = None
        self._spec_error: DeedError | None = None
        snapshot = None
        try:
            snapshot = self._snapshot(session, store, inputs)
            self._schemas.resolver.require_for(snapshot)
            self._declared = Declared(snapshot, self._schemas, self._withholder, store)
        except DeedError as error:
            self._spec_error = error
        snapshot = snapshot or Snapshot(_loose_files(session.root), inputs.tags)
        self._learn_inputs(snapshot, self._declared and self._declared.declaration)

    def view_model(self, session: Session, recorded: Recorded | None, versions: dict[str, str]) -> ViewModel:
        model = ViewModel(
            session.root.name,
            session.env,
            _command_of(session),
            versions,
            self._schemas,
            self._withholder,
            self._declared,
            recorded,
            self._declared_by,
            self._declared_in,
        )
        if recorded:
            self._log_secrets.catch_up(recorded, self._schemas, self._declaration_in)
        troubles = [("The specification does not load, so only the records are shown", self._spec_error)]
        try:
            self._lay_plan_over(model, session)
        except DeedError as error:
            model.planned = None
            troubles.append(("The plan cannot be shown", error))
        troubles.append(("Some values cannot be opened", recorded and recorded.key_error))
        troubles += [
            (f"The schema of {source} cannot be read, so its values are withheld", error)
            for source, error in self._schemas.failures.items()
        ]
        model.warnings = [self._warning(title, error) for title, error in troubles if error]
        return model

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

    def _lay_plan_over(self, model: ViewModel, session: Session) -> None:
        if self._plan is None:
            return
        store = model.recorded.store if model.recorded else None
        saved = self._saved(store)
        result = show_saved(session, self._plan, reveal=False, store=store)
        model.planned = Planned(self._plan.name, result, walked(saved.options, result, model))
        if not self._knows_plans_secrets:
            if saved.snapshot:
                self._learn_inputs(saved.snapshot, self._declaration_in(saved.snapshot))
            for row in show_saved(session, self._plan, reveal=True, store=store).rows:
                for side in sides(row):
                    self._withholder.learn(model.planned_block(row.address), side)
            self._knows_plans_secrets = True

    def _learn_inputs(self, snapshot: Snapshot, declaration: Declaration | None) -> None:
        self._withholder.learn_marked([each.text for each in secret_looking_inputs(snapshot, declaration)])

    def _declaration_in(self, snapshot: Snapshot) -> Declaration | None:
        with suppress(DeedError):
            self._schemas.resolver.allow(spec.requirements(snapshot))
            return spec.load(snapshot, self._schemas.resolver.providers.schema).declaration
        return None

    def _declared_in(self, snapshot: Snapshot, withholder: Withholder, store: Store) -> Declared | None:
        with suppress(DeedError):
            self._schemas.resolver.allow(spec.requirements(snapshot))
            return Declared(snapshot, self._schemas, withholder, store)
        return None

    def _earlier_spec(self, digest: str) -> Declared | None:
        with suppress(DeedError), self._open_session() as session, steadied(session):
            store = session.open_existing(untouched=True)
            snapshot = Blobs(store).snapshot(digest)
            # What it learns serves its own source alone, so that looking at it changes no other answer.
            return self._declared_in(snapshot, Withholder(beside=self._withholder), store)
        return None

    def _warning(self, title: str, error: DeedError) -> dict[str, Any]:
        """Without its excerpt, whose lines nothing has masked."""
        withholder = self._withholder
        return {
            "title": title,
            "what": (withholder.text_without_literals if error is self._spec_error else withholder.text)(
                error.what
            ),
            "where": [str(position) for position in error.where],
            "hint": error.hint and withholder.text(error.hint),
        }


def _command_of(session: Session) -> tuple[str, ...]:
    """How a command for this project starts, in the directory where the server was started."""
    elsewhere = ("-C", str(session.root)) if session.root != real_path(Path()) else ()
    return "deed", *elsewhere, *(("--env", session.env) if session.env else ())


def _loose_files(root: Path) -> dict[str, str]:
    """What there is of a spec that is too broken to say which files it has."""
    files = {}
    for path in root.iterdir():
        with suppress(OSError):
            if path.suffix in (".cue", ".tf", ".tfvars") and path.is_file():
                files[path.name] = path.read_text(errors="replace")
    return files
