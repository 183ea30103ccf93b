"""Given a saved plan and what has been done of it, when it is narrowed, then this is left."""

import pytest
from deed.domain.errors import NotFound, Refused
from deed.domain.events import Position
from deed.domain.plans.remaining_plan import narrowed
from deed.domain.state.prior_state import PriorState
from support.given import a_change, a_plan, a_record, by_address

CREATIONS = a_plan(a_change("create", "net"), a_change("create", "web", "net"), a_change("create", "dns"))


def state(*records):
    return PriorState(Position(estate="e", link=1, hash="h"), by_address(*records))


def addresses(plan):
    return [each.address for each in plan.changes]


def test_only_what_is_named_is_left():
    assert addresses(narrowed(CREATIONS, state(), state(), (), ("dns",))) == ["dns"]


def test_nothing_is_drawn_in_and_the_refusal_names_the_smallest_set():
    with pytest.raises(Refused, match="leaves out net") as refusal:
        narrowed(CREATIONS, state(), state(), (), ("web",))

    assert refusal.value.hint.endswith("--only net --only web")


def test_what_an_earlier_apply_made_is_not_made_again_and_gives_its_real_values():
    rest = narrowed(CREATIONS, state(), state(a_record("net", attributes={"id": "n-1"})), {"net"}, ())

    assert addresses(rest) == ["web", "dns"]
    assert rest.results["net"].value == {"id": "n-1"}


def test_what_is_done_cannot_be_named():
    with pytest.raises(NotFound, match="left to do"):
        narrowed(CREATIONS, state(), state(a_record("net")), {"net"}, ("net",))


def test_a_deletion_needs_those_of_its_dependents():
    records = [a_record("net"), a_record("web", dependencies=("net",))]
    plan = a_plan(a_change("delete", "web"), a_change("delete", "net"), records=records)

    assert addresses(narrowed(plan, state(*records), state(*records), (), ("web",))) == ["web"]
    with pytest.raises(Refused, match="leaves out web"):
        narrowed(plan, state(*records), state(*records), (), ("net",))


def test_a_move_goes_with_its_resource():
    before = state(a_record("old"))
    plan = a_plan(a_change("no-op", "new"), a_change("create", "dns"), moves={"old": "new"})

    assert narrowed(plan, before, before, (), ("new",)).edits.moves == {"old": "new"}
    assert narrowed(plan, before, before, (), ("dns",)).edits.moves == {}
