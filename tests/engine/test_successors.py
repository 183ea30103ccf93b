"""Deleting a replaced object never silently deletes the one that replaced it."""

import pytest
from support.project import file
from support.scripted import thing

FIRST = "$lifecycle: create_before_destroy: true"


@pytest.mark.parametrize(("address", "content"), [("f", "x"), ("f", "y"), ("renamed", "x")])
def test_a_file_at_the_same_path_is_not_deleted(project, address, content):
    project.apply(f"f: {file('f', 'x', FIRST)}")
    settings = FIRST + ', file_permission: "0600"'

    result = project.apply(f"{address}: {file('f', content, settings)}")

    assert project.read("f") == content
    assert (result.added, result.destroyed) == (1, 0)
    assert "nothing was left to destroy" in result.warnings[0]
    assert project.actions() == {}
    assert project.estate.replay().verdict == "same"


def test_an_object_that_its_provider_cannot_tell_from_the_old_one_is_not_deleted(project, cloud):
    cloud.write(f"a: {thing('a', FIRST)}")
    project.apply()
    cloud.on("plan", "a", "lie", id=project.attributes("a")["id"], times=None)

    result = project.apply(replace=["a"])

    assert (len(cloud.objects()), result.destroyed) == (1, 0)


def test_a_successor_that_goes_with_the_old_object_fails_the_apply_and_keeps_its_record(project):
    project.apply(f"f: {file('f', 'x', FIRST)}")

    project.write(f"f: {file('./f', 'x', FIRST)}")

    assert "cannot find the new object" in project.deed("apply", "--auto-approve", code=1).err
    assert project.addresses() == ["f"]
    assert project.estate.replay().verdict == "same"
    project.apply()
    assert project.read("f") == "x"
