"""For changing real infrastructure, and for seeing what would change."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from .base import Applying, EstateBase, Planning, PlanningOrProposing, Running, RunningWithInputs

if TYPE_CHECKING:
    from ...domain.diff import Diff
    from ..commands.why import Explanation
    from ..operations.apply_result import ApplyResult
    from ..operations.plan_result import PlanResult


class ChangeMethods(EstateBase):
    def plan(
        self,
        *,
        destroy: bool = False,
        record: bool = True,
        out: str | os.PathLike[str] | None = None,
        reserve: str | None = None,
        capture: str | os.PathLike[str] | None = None,
        **options: Unpack[PlanningOrProposing],
    ) -> "PlanResult":
        """What an apply would do. With `record` off, it writes nothing to the project or the log.

        `out` saves it, if it could be applied. `reserve` keeps others from what it changes, for so long.
        `capture` writes what it read, for a plan with `against="recorded"`.
        """
        from ..commands.plan import Plan, plan

        with self._session() as session:
            return plan(
                session,
                Plan.of(options, destroy=destroy, record=record, out=out, reserve=reserve, capture=capture),
            )

    def saved_plan(self, file: str | os.PathLike[str], *, reveal_sensitive: bool = False) -> "PlanResult":
        from ..operations.saved_plan import show_saved

        with self._session() as session:
            return show_saved(session, Path(file), reveal=reveal_sensitive)

    def terraform_plan(
        self, file: str | os.PathLike[str], *, reveal_sensitive: bool = False
    ) -> dict[str, Any]:
        """A saved plan, as the document that `tofu show -json` prints."""
        from ..documents import to_document
        from ..operations.saved_plan import saved_as_terraform_json

        with self._session() as session:
            return to_document(saved_as_terraform_json(session, Path(file), reveal=reveal_sensitive))

    def apply_saved(
        self,
        file: str | os.PathLike[str],
        *,
        only: Sequence[str] = (),
        exclude: Sequence[str] = (),
        supersede: Sequence[str] = (),
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Running],
    ) -> "ApplyResult":
        """Carries out what is left of a saved plan, or raises `StalePlan` before any change."""
        from ..commands.apply import ApplySaved, apply_saved
        from ..operations.operation import Approval

        with self._session() as session:
            return apply_saved(
                session,
                ApplySaved.of(options, file=file, only=only, exclude=exclude, supersede=supersede),
                Approval(review),
            )

    def diff(self, *, destroy: bool = False, **options: Unpack[Planning]) -> "Diff":
        """The changes alone. It writes nothing, and fails where an apply would."""
        from ..commands.diff import DiffSpec, diff

        with self._session() as session:
            return diff(session, DiffSpec.of(options, destroy=destroy))

    def why(self, *addresses: str, destroy: bool = False, **options: Unpack[Planning]) -> "list[Explanation]":
        """What an apply would do with each address, for what reasons, and what depends on it."""
        from ..commands.why import Why, why

        with self._session() as session:
            return why(session, Why.of(options, destroy=destroy, addresses=addresses))

    def apply(
        self,
        *,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        destroy: bool = False,
        **options: Unpack[Applying],
    ) -> "ApplyResult":
        """Plans and applies. `review` sees each plan; `approve`, if given, may decline one that has work.

        With `destroy`, it plans as if nothing were declared. Raises `ApplyFailed`, with the result so
        far, if any step fails.
        """
        from ..commands.apply import Apply, apply
        from ..operations.operation import Approval

        with self._session() as session:
            return apply(session, Apply.of(options, destroy=destroy), Approval(review, approve))

    def destroy(
        self,
        *,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Planning],
    ) -> "ApplyResult":
        """Deletes every recorded object, dependents first."""
        from ..commands.destroy import Destroy, destroy
        from ..operations.operation import Approval

        with self._session() as session:
            return destroy(session, Destroy.of(options), Approval(review, approve))

    def drift(
        self,
        *,
        only: Sequence[str] = (),
        exclude: Sequence[str] = (),
        due: bool = False,
        limit: int | None = None,
        webhook: str | None = None,
        strict: bool = False,
        accept: bool = False,
        **options: Unpack[RunningWithInputs],
    ) -> "PlanResult":
        """Reads every record through its provider, and appends what differs."""
        from ..commands.drift import Drift, drift

        with self._session() as session:
            return drift(
                session,
                Drift.of(
                    options,
                    only=only,
                    exclude=exclude,
                    due=due,
                    limit=limit,
                    webhook=webhook,
                    strict=strict,
                    accept=accept,
                ),
            )
