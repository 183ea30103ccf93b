"""A replacement that `replace_triggered_by` calls for is made, however many applies it takes."""

import pytest
from deed.domain.errors import DeedError
from support.scripted import thing


def follower(trigger="a", more=""):
    return thing("b", f"$lifecycle: {{replace_triggered_by: [{trigger}], {more}}}")


def spec(size, trigger="a", more=""):
    return f"a: {thing('a', f'size: {size}')}\nb: {follower(trigger, more)}"


def replays_the_same(project):
    return project.estate.replay().verdict == "same"


@pytest.mark.parametrize(("trigger", "action"), [("a", "replace"), ("a.id", "replace"), ("a.size", None)])
def test_a_trigger_that_is_made_again_fires(project, cloud, trigger, action):
    cloud.write(spec(1, trigger))
    project.apply()

    cloud.remove("a")

    assert project.actions().get("b") == action


def test_a_trigger_that_is_new_does_not(project, cloud):
    cloud.write(f"b: {thing('b')}")
    project.apply()

    cloud.write(spec(1))

    assert project.actions() == {"a": "create", "b": "amend"}


@pytest.mark.parametrize("narrowing", [{"only": ["a"]}, {"exclude": ["b"]}])
def test_it_stays_owed_when_it_is_left_out_and_is_paid_once(project, cloud, narrowing):
    cloud.write(spec(1))
    project.apply()
    cloud.write(spec(2))

    project.apply(**narrowing)

    assert "a changed in an earlier apply" in project.deed("plan", code=2).out
    assert (project.apply().destroyed, project.actions()) == (1, {})
    assert replays_the_same(project)


def test_it_stays_owed_when_part_of_a_saved_plan_is_applied_and_the_rest_pays_it(project, cloud, tmp_path):
    cloud.write(spec(1))
    project.apply()
    cloud.write(spec(2))
    project.estate.plan(out=tmp_path / "plan")

    project.estate.apply_saved(tmp_path / "plan", only=["a"])

    assert project.actions() == {"b": "replace"}
    project.estate.apply_saved(tmp_path / "plan")
    assert project.actions() == {}


def test_it_stays_owed_when_its_own_creation_fails(project, cloud):
    cloud.write(spec(1, more="create_before_destroy: true"))
    project.apply()
    cloud.write(spec(2, more="create_before_destroy: true"))
    cloud.on("create", "b", "fail")

    with pytest.raises(DeedError):
        project.apply()

    assert project.actions() == {"b": "replace"}
    assert replays_the_same(project)


def test_it_is_not_owed_for_a_change_that_failed_and_was_taken_back(project, cloud):
    cloud.write(spec(1, more="create_before_destroy: true"))
    project.apply()
    cloud.write(spec(2, more="create_before_destroy: true"))
    cloud.on("update", "a", "fail")
    with pytest.raises(DeedError):
        project.apply()

    cloud.write(spec(1, more="create_before_destroy: true"))

    assert project.actions() == {}


def test_it_stays_owed_into_the_round_that_declares_it(project, cloud):
    def conditional(size):
        return f"a: {thing('a', f'size: {size}')}\nlater: {{if a.revision > 0 {{b: {follower('a.size')}}}}}"

    cloud.write(conditional(1))
    project.apply()
    cloud.write(conditional(2))

    result = project.apply()

    assert (result.added, result.changed, result.destroyed) == (1, 1, 1)
    assert project.actions() == {}
    assert replays_the_same(project)


@pytest.mark.parametrize("waive", ["untaint", "drop the trigger"])
def test_it_can_be_waived(project, cloud, waive):
    cloud.write(spec(1))
    project.apply()
    cloud.write(spec(2))
    project.apply(only=["a"])

    if waive == "untaint":
        project.estate.untaint("b")
    else:
        cloud.write(f"a: {thing('a', 'size: 2')}\nb: {thing('b', '$depends_on: [a]')}")

    assert project.actions() == {}
