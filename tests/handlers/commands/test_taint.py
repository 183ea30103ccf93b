"""`state taint` and `state untaint`."""

import pytest
from support.project import file, pet


@pytest.fixture
def applied(project):
    project.apply(f"m: {{a: {pet()}, b: {pet()}}}")
    return project


def test_a_tainted_resource_is_replaced_once(applied):
    assert "Tainted 1 record as r2" in applied.deed("state", "taint", "m.a", code=0).out

    assert "tainted" in applied.deed("plan", code=2).out
    assert (applied.apply().destroyed, applied.actions()) == (1, {})
    assert applied.estate.replay().verdict == "same"


@pytest.mark.parametrize(
    "undo",
    [("state", "untaint", "m"), ("revert", "r2", "--auto-approve"), ("rollback", "r1", "--auto-approve")],
)
def test_the_mark_comes_off_and_the_object_stays(applied, undo):
    before = applied.attributes("m.a")
    applied.estate.taint("m")

    applied.deed(*undo, code=0)

    assert (applied.attributes("m.a"), applied.actions()) == (before, {})
    assert applied.estate.replay().verdict == "same"


def test_tainting_twice_makes_no_second_revision(applied):
    applied.estate.taint("m.a")

    assert applied.estate.taint("m.a").revision is None


def test_what_cannot_be_marked_is_refused(project):
    project.apply(f"f: {file('f', 'x')}\nd: $local.#Data.local_file & {{filename: f.filename}}")

    assert "data source" in project.deed("state", "taint", "d", code=5).err
    assert "nothing there is tainted" in project.deed("state", "untaint", "f", code=5).err
    assert "no record" in project.deed("state", "taint", "g", code=1).err
