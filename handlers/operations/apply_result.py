"""What came of an apply, a destroy, a rollback or a revert."""

from dataclasses import dataclass, field, replace

from ...domain.address import Address
from ...domain.errors import DeedError, StalePlan
from ...domain.events import Outcome
from ...domain.secrets.redaction import Redacted
from .plan_result import PlanResult


@dataclass(frozen=True, slots=True)
class Failure:
    address: Address
    error: DeedError
    in_doubt: bool


@dataclass(frozen=True, slots=True)
class ApplyResult:
    txn: str
    outcome: Outcome
    revision: str | None  # None if no record or output changed
    added: int
    changed: int
    destroyed: int
    plan: PlanResult
    outputs: dict[Address, Redacted] = field(default_factory=dict)
    failures: tuple[Failure, ...] = ()
    skipped: tuple[Address, ...] = ()
    warnings: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    deferred: tuple[Address, ...] = ()  # what a saved plan left for the next one

    def followed_by(self, later: "ApplyResult") -> "ApplyResult":
        """Two rounds, as one result."""
        return replace(
            later,
            revision=later.revision or self.revision,
            added=self.added + later.added,
            changed=self.changed + later.changed,
            destroyed=self.destroyed + later.destroyed,
            warnings=self.warnings + later.warnings,
        )


class ApplyFailed(DeedError):
    """Some of a plan was not carried out. `result` says what was, and all of that is recorded."""

    kind = "apply_failed"

    def __init__(self, result: ApplyResult) -> None:
        failed, skipped = len(result.failures), len(result.skipped)
        what = f"{failed} failed, {skipped} skipped"
        super().__init__(
            f"interrupted: {what}" if result.outcome == "interrupted" else f"the apply is incomplete: {what}",
            effect="What succeeded is recorded.",
            hint="See `deed recover` for what is in doubt, then run the command again."
            if any(each.in_doubt for each in result.failures)
            else "Run the command again to carry on.",
        )
        self.applied = result
        if failed and all(isinstance(failure.error, StalePlan) for failure in result.failures):
            self.exit_code = StalePlan.exit_code

    @property
    def result(self) -> ApplyResult:
        assert self.applied is not None
        return self.applied
