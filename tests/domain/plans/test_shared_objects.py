"""No plan deletes a real object that another record is to keep."""

from dataclasses import replace

import pytest
from deed.domain.plans.shared_objects import block_deleting_what_stays
from support.given import a_change, a_plan, a_record, an_object
from support.project import file


@pytest.fixture
def twins(project):
    project.apply(f"old: {file('f', 'x')}\nnew: {file('f', 'x')}")
    return project.write(f"new: {file('f', 'x')}")


def test_the_deletion_is_blocked_and_its_hint_gives_a_clean_plan(twins):
    said = twins.deed("apply", "--auto-approve", code=5).err

    assert "new holds the same real object" in said and "`deed state rm old`" in said
    twins.estate.forget("old")
    assert (twins.actions(), twins.read("f")) == ({}, "x")


def test_it_is_blocked_though_only_leaves_the_other_record_out(twins):
    assert [row.blocked for row in twins.estate.plan(only=["old"]).rows] == [True]


def test_both_may_go(twins):
    assert twins.estate.destroy().destroyed == 2


def test_two_pets_that_drew_one_name_are_not_one_object():
    pet = an_object("random_pet", id="positively-sunny-mongoose")
    instance = replace(pet.binding.instance, source="registry.opentofu.org/hashicorp/random")
    pet = replace(pet, binding=replace(pet.binding, instance=instance))
    going = replace(a_change("delete", "old"), prior=pet)

    block_deleting_what_stays(
        a_plan(going, records=[replace(a_record(at), current=pet) for at in ("old", "new")])
    )

    assert going.obstacle is None
