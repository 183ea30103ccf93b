"""What a change does to the resource that it hangs on is that change's doing, and a change by hand is not."""

import pytest
from support.project import Project

pytestmark = pytest.mark.slow_on_postgres

THING = "$s.#Resource.scripted_thing"
GROUP = f'group: {THING} & {{name: "group"}}\n'


def member(name, more=""):
    return f'{name}: {THING} & {{name: "{name}", tags: parent: group.id, {more}}}\n'


def blamed(project, name):
    return next(line for line in project.estate.blame("group") if line.path == name)


@pytest.fixture
def grouped(project, cloud):
    cloud.write(GROUP)
    project.apply(actor="first")
    cloud.write(GROUP + member("a"))
    return project


def test_it_is_recorded_with_its_cause_and_is_never_drift(grouped, cloud):
    grouped.apply(actor="joiner")

    line = blamed(grouped, "note")
    assert (line.actor, line.value, line.caused_by, line.outside) == ("joiner", "joined by a", ("a",), False)
    assert "group (scripted_thing) changed as a side effect of a" in grouped.deed("show", "r2").out
    assert "No drift." in grouped.deed("drift", "--strict", code=0).out
    assert grouped.estate.plan().rows == ()
    assert grouped.estate.replay().verdict == "same"


def test_a_deletion_has_them_too_even_with_only(grouped, cloud):
    grouped.apply()
    cloud.write(GROUP)

    grouped.apply(actor="leaver", only=["a"])

    assert (blamed(grouped, "note").actor, blamed(grouped, "note").value) == ("leaver", "left by a")


def test_a_change_by_hand_since_the_plan_is_still_found(grouped, cloud):
    grouped.estate.plan(out=grouped.root / "p.plan")
    cloud.edit("group", revision=9)

    grouped.deed("apply", grouped.root / "p.plan", code=0)

    assert blamed(grouped, "note").caused_by == ("a",)
    (row,) = grouped.estate.drift(strict=True).rows
    assert [change.path for change in row.drift_changes] == ["revision"]


def test_where_the_same_attribute_was_changed_by_hand_nothing_is_taken_in(grouped, cloud):
    cloud.edit("group", note="by hand")

    grouped.apply(against="state")

    assert grouped.attributes("group")["note"] == "default"
    assert grouped.estate.drift(strict=True).exit_code == 2


def test_it_stales_no_saved_plan_and_is_no_conflict_for_a_revert(grouped, cloud):
    cloud.write(GROUP + member("a") + member("b"))
    grouped.estate.plan(only=["b"], out=grouped.root / "b.plan")
    grouped.apply(only=["a"])

    grouped.deed("apply", grouped.root / "b.plan", code=0)
    grouped.estate.revert("r2")

    assert grouped.addresses() == ["b", "group"]
    assert grouped.estate.replay().verdict == "same"


def test_a_failed_read_only_warns(grouped, cloud):
    cloud.on("read", "group", "fail")

    result = grouped.apply(against="state")

    assert result.outcome == "succeeded"
    assert "group could not be read" in result.warnings[0]


def test_it_is_recorded_though_another_change_fails(grouped, cloud):
    cloud.write(GROUP + member("a") + member("b"))
    cloud.on("create", "b", "fail")

    grouped.deed("apply", "--auto-approve", code=1)

    assert blamed(grouped, "note").value == "joined by a"


def test_a_read_beside_a_running_apply_calls_none_of_its_work_drift(grouped, cloud):
    cloud.on("create", "a", "hang_after")
    running = grouped.start("apply", "--auto-approve", forked=True)
    cloud.wait_for("create", "a")
    while not any(each["note"] == "joined by a" for each in cloud.objects()):
        pass

    seen = Project(grouped.root).estate.drift(strict=True)
    cloud.release()

    assert "group differs, which may be the doing of" in seen.warnings[0]
    assert running.wait() == 0
    assert grouped.estate.log(actions=["drifted"]) == []
