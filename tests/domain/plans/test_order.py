"""Given a plan, then its steps wait for one another so."""

from dataclasses import replace

import pytest
from deed.domain.graph import find_cycle, reachable
from deed.domain.plans.order import ApplyStep, order_of
from deed.domain.plans.plan import PlanOptions
from support.given import a_change, a_plan, a_record


def precedes(plan, first, then, *, must_succeed=False):
    order = order_of(plan)
    edges = order.needs if must_succeed else order.waits_for()
    assert not find_cycle(order.waits_for())
    return ApplyStep(*first.split()) in reachable([ApplyStep(*then.split())], lambda at: edges.get(at, ()))


def test_a_dependency_is_made_first_and_the_rest_wait_for_nothing():
    plan = a_plan(a_change("create", "net"), a_change("create", "web", "net"), a_change("create", "dns"))

    assert precedes(plan, "settle net", "settle web", must_succeed=True)
    assert not precedes(plan, "settle net", "settle dns")


def test_a_dependent_is_deleted_first_even_through_one_that_stays():
    records = [
        a_record("net"),
        a_record("sub", dependencies=("net",)),
        a_record("web", dependencies=("sub",)),
    ]
    plan = a_plan(
        a_change("no-op", "sub"), a_change("delete", "web"), a_change("delete", "net"), records=records
    )

    assert precedes(plan, "delete web", "delete net", must_succeed=True)


def test_a_replacement_deletes_first():
    plan = a_plan(a_change("replace", "db"), records=[a_record("db")])

    assert precedes(plan, "delete db", "settle db", must_succeed=True)


def test_with_create_before_destroy_the_old_object_outlasts_the_update_of_its_users():
    plan = a_plan(
        a_change("replace", "db", deletes_late=True),
        a_change("update", "web", "db"),
        records=[a_record("db"), a_record("web", dependencies=("db",))],
    )

    assert precedes(plan, "settle db", "settle web", must_succeed=True)
    assert precedes(plan, "settle web", "delete db", must_succeed=True)


def test_a_creation_waits_for_deletions_of_its_own_type_but_not_for_their_success():
    changes = [a_change("create", "new"), a_change("create", "else", type="other"), a_change("delete", "old")]
    plan = a_plan(*changes, records=[a_record("old")])

    assert precedes(plan, "delete old", "settle new")
    assert not precedes(plan, "delete old", "settle new", must_succeed=True)
    assert not precedes(plan, "delete old", "settle else")


def test_where_a_dependency_has_turned_round_deletions_follow_the_recorded_one():
    plan = a_plan(
        a_change("replace", "b"),
        a_change("replace", "a", "b"),
        records=[a_record("a"), a_record("b", dependencies=("a",))],
    )

    assert precedes(plan, "delete b", "delete a")
    assert precedes(plan, "settle b", "settle a")


def test_a_resource_lets_go_of_others_before_they_are_destroyed():
    records = [a_record("one"), a_record("two"), a_record("user", dependencies=("one", "two"))]
    changes = [a_change("update", "user"), a_change("delete", "one"), a_change("replace", "two")]
    plan = a_plan(*changes, records=records)

    assert precedes(plan, "settle user", "delete one", must_succeed=True)
    assert precedes(plan, "settle user", "delete two", must_succeed=True)
    assert precedes(replace(plan, options=PlanOptions(planner_version=1)), "delete one", "settle user")


@pytest.mark.parametrize(("new_type", "lets_go_first"), [("other", True), ("thing", False)])
def test_deleting_before_creating_within_a_type_comes_before_letting_go(new_type, lets_go_first):
    changes = [
        a_change("create", "new", type=new_type),
        a_change("update", "user", "new"),
        a_change("delete", "old"),
    ]
    plan = a_plan(*changes, records=[a_record("old"), a_record("user", dependencies=("old",))])

    assert precedes(plan, "settle user", "delete old") == lets_go_first
    assert precedes(plan, "delete old", "settle new") != lets_go_first
