"""For changing real infrastructure, and for seeing what would change."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Unpack

from .base import EstateBase, Inputs, Planning, Running

if TYPE_CHECKING:
    from ...domain.diff import Diff
    from ..carrying_out import ApplyResult
    from ..edit_state import Receipt
    from ..plan_result import PlanResult
    from ..why import Explanation


class RunningWithInputs(Running, Inputs, total=False):
    pass


class ChangingMethods(EstateBase):
    def plan(
        self, *, destroy: bool = False, record: bool = True, **options: Unpack[Planning]
    ) -> "PlanResult":
        """What an apply would do. With `record` off, it writes nothing to the project or the log."""
        from ..plan import MakePlan, plan

        with self._session() as session:
            return plan(session, MakePlan.of(options, destroy=destroy, record=record))

    def diff(self, *, destroy: bool = False, **options: Unpack[Planning]) -> "Diff":
        """The changes alone. It writes nothing, and fails where an apply would."""
        from ..command import Converging
        from ..diff import diff

        with self._session() as session:
            return diff(session, Converging.of(options, destroy=destroy))

    def why(self, *addresses: str, **options: Unpack[Planning]) -> "list[Explanation]":
        """What an apply would do with each address, for what reasons, and what depends on it."""
        from ..why import Why, why

        with self._session() as session:
            return why(session, Why.of(options, addresses=addresses))

    def apply(
        self,
        *,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        supersede: Sequence[str] = (),
        **options: Unpack[Planning],
    ) -> "ApplyResult":
        """Plans and applies. `review` sees each plan; `approve`, if given, may decline one that has work.

        Raises `ApplyFailed`, with the result so far, if any step fails.
        """
        from ..apply import Apply, apply
        from ..carrying_out import Approval

        with self._session() as session:
            return apply(session, Apply.of(options, supersede=supersede), Approval(review, approve))

    def destroy(
        self,
        *,
        approve: "Callable[[PlanResult], bool] | None" = None,
        review: "Callable[[PlanResult], None] | None" = None,
        **options: Unpack[Planning],
    ) -> "ApplyResult":
        """Deletes every recorded object, dependents first."""
        from ..apply import Apply, apply
        from ..carrying_out import Approval

        with self._session() as session:
            return apply(session, Apply.of(options, destroy=True), Approval(review, approve))

    def drift(self, *, only: Sequence[str] = (), **options: Unpack[RunningWithInputs]) -> "PlanResult":
        """Reads every record through its provider, and appends what differs."""
        from ..drift import Drift, drift

        with self._session() as session:
            return drift(session, Drift.of(options, only=only))

    def import_object(self, address: str, id: str, **options: Unpack[RunningWithInputs]) -> "Receipt":
        """Gives a declared resource an object that exists already."""
        from ..import_object import Import, import_object

        with self._session() as session:
            return import_object(session, Import.of(options, address=address, id=id))
