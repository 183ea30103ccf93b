"""What an apply writes for a row that needs nothing real done."""

from dataclasses import replace

import pytest
from deed.domain.events import Amended
from deed.domain.plans.apply_events import ApplyEvents, Provenance
from deed.domain.plans.plan import Action
from deed.domain.state.prior_state import PriorState
from support.given import a_change, a_plan, a_record, an_object, by_address

RECORD = a_record("a", snapshot="s1")


def applying(change):
    prior_state = PriorState(None, by_address(RECORD))
    return ApplyEvents("t2", a_plan(change, records=[RECORD]), prior_state, {}, lambda at: Provenance("s2"))


@pytest.mark.parametrize("has_claimed", [False, True])
@pytest.mark.parametrize(
    ("record", "found", "written"),
    [
        (RECORD, RECORD.current, []),
        (RECORD, an_object(id="other"), [Amended]),
        (RECORD.with_metadata(dependencies=("b",)), RECORD.current, [Amended]),
    ],
)
def test_a_row_that_the_claim_found_up_to_date_is_judged_as_a_fresh_one(has_claimed, record, found, written):
    change = replace(a_change(Action.NOOP, "a"), planned=RECORD.current)
    events = applying(change)
    assert not has_claimed or events.claim() is None
    events.working_state.records["a"] = record

    assert [type(each) for each in events.unchanged(change, found)] == written
