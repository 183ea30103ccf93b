"""No plan deletes a real object that another record is to keep."""

from dataclasses import replace

import pytest
from deed.domain.plans.shared_objects import spare_what_stays
from support.given import a_change, a_plan, a_record, an_object
from support.project import file


@pytest.fixture
def twins(project):
    project.apply(f"old: {file('f', 'x')}\nnew: {file('f', 'x')}")
    return project.write(f"new: {file('f', 'x')}")


@pytest.mark.parametrize("flags", [(), ("--only", "old")])
def test_the_record_that_goes_is_only_forgotten(twins, flags):
    said = twins.deed("apply", "--auto-approve", *flags, code=0).out

    assert "new holds the same real object, and keeps it" in said and "0 destroyed" in said
    assert (twins.actions(), twins.read("f"), twins.estate.replay().verdict) == ({}, "x", "same")


def test_replacing_one_is_blocked_and_the_hint_works(twins):
    twins.write(f"old: {file('g', 'x')}\nnew: {file('f', 'x')}")

    assert "`deed state rm old`" in twins.deed("apply", "--auto-approve", code=5).err
    twins.estate.forget("old")
    twins.apply()

    assert (twins.read("f"), twins.read("g")) == ("x", "x")


def test_both_may_go(twins):
    assert twins.estate.destroy().destroyed == 2


def test_two_pets_that_drew_one_name_are_not_one_object():
    pet = an_object("random_pet", id="positively-sunny-mongoose")
    instance = replace(pet.binding.instance, source="registry.opentofu.org/hashicorp/random")
    pet = replace(pet, binding=replace(pet.binding, instance=instance))
    going = replace(a_change("delete", "old"), prior=pet)

    spare_what_stays(a_plan(going, records=[replace(a_record(at), current=pet) for at in ("old", "new")]))

    assert (going.obstacle, going.shared_with) == (None, None)
