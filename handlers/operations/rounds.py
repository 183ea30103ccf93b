"""The one loop over rounds. It adds up their results, and only it says what was applied."""

from collections.abc import Callable
from dataclasses import replace

from ...domain.errors import DeedError, Interrupted
from ...domain.events import Outcome
from .apply_result import ApplyResult
from .approve import Declined


def run_rounds(
    first: Callable[[], ApplyResult], after: Callable[[ApplyResult], ApplyResult | None]
) -> ApplyResult:
    """`after` gets the rounds so far, and runs the next one if there is to be one."""
    so_far: ApplyResult | None = None
    try:
        so_far = first()
        while further := after(so_far):
            so_far = so_far.followed_by(further)
    except KeyboardInterrupt:
        raise _with_earlier_rounds(Interrupted("interrupted"), so_far) from None
    except DeedError as error:
        _with_earlier_rounds(error, so_far)
        raise
    return so_far


def _with_earlier_rounds(error: DeedError, earlier: ApplyResult | None) -> DeedError:
    if earlier and error.applied:
        error.applied = earlier.followed_by(error.applied)
    elif earlier:
        error.applied = replace(earlier, outcome=_outcome_of(error), outputs={})
        counts = f"{earlier.added} added, {earlier.changed} changed, {earlier.destroyed} destroyed"
        error.effect = f"Earlier rounds are applied ({counts}), up to {earlier.revision or earlier.txn}."
    return error


def _outcome_of(error: DeedError) -> Outcome:
    if isinstance(error, Declined):
        return "declined"
    if isinstance(error, Interrupted):
        return "interrupted"
    return "refused" if error.exit_code in (3, 4, 5) else "failed"
