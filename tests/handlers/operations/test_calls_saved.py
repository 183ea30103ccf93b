"""What is skipped for speed changes no answer, and is never passed off as done."""

import pytest
from bench_estates import SHAPES
from support.project import file

pytestmark = pytest.mark.sqlite_only


def calls(cloud):
    made = [call["call"] for call in cloud.calls("validate", "upgrade", "read", "plan")]
    cloud.forget_calls()
    return sorted(made)


def test_a_plan_against_state_counts_nothing_as_read_and_names_the_drift_last_seen(project):
    project.apply(f"a: {file('a.txt', 'one')}\nb: {file('b.txt', 'two')}")
    (project.root / "a.txt").unlink()
    project.estate.drift()
    project.write(f"a: {file('a.txt', 'one')}\nb: {file('b.txt', 'three')}")

    plan = project.estate.plan(against="state")

    assert (project.actions(plan), plan.stats.refreshed, plan.stats.not_read) == ({"b": "replace"}, 0, 2)
    assert plan.warnings == ("a was last seen gone, and this plan does not read it",)


def test_one_configuration_is_validated_once_and_its_warning_given_for_each(project, cloud):
    cloud.write(
        'for key in ["a", "b"] {(key): $s.#Resource.scripted_thing & {name: "same"}}\nc: $s.#Resource.scripted_thing & {name: "c"}'
    )
    cloud.on("validate", "same", "warn", times=None, message="old-fashioned")

    plan = project.estate.plan(parallelism=1)

    assert calls(cloud) == ["plan"] * 3 + ["validate"] * 2
    assert [warning.split(":")[0] for warning in plan.warnings if "old-fashioned" in warning] == ["a", "b"]


def test_records_take_on_other_provider_settings_only_after_a_read(project, cloud):
    cloud.write('a: $s.#Resource.scripted_thing & {name: "a"}')
    project.apply()
    (project.root / "main.cue").write_text(project.read("main.cue").replace('"cloud"', '"elsewhere"'))

    applied = project.apply(against="state")

    assert "no read has shown that it still finds them" in applied.plan.warnings[0]
    assert "still exists where it was made" in project.deed("plan", code=1).out


def test_what_is_not_found_under_other_settings_is_unknown_if_the_old_ones_cannot_be_tried(
    project, cloud, monkeypatch
):
    monkeypatch.setenv("TOKEN", "a token")
    cloud.write(
        't: pravo.#SecretEnv & {name: "TOKEN"}\na: $s.#Resource.scripted_thing & {name: "a"}',
        config="token: t.value",
    )
    spec = project.read("main.cue").replace("import ", 'import "pravo.dev/pravo"\nimport ')
    (project.root / "main.cue").write_text(spec)
    project.apply()
    (project.root / "main.cue").write_text(spec.replace('"cloud"', '"elsewhere"'))

    assert "`deed state rm a`" in project.deed("plan", code=1).out
    project.estate.forget("a")
    assert project.actions() == {"a": "create"}


def test_a_plan_that_read_nothing_does_not_say_that_the_infrastructure_agrees(project):
    project.apply(f"a: {file('a.txt', 'one')}")

    assert "nothing real was read" in project.deed("plan", "--against", "state", code=0).out
    assert "infrastructure matches" in project.deed("plan", code=0).out


@pytest.mark.parametrize("shape", SHAPES)
def test_an_empty_plan_adds_little_to_the_log_and_a_hand_edit_is_still_found(project, shape):
    def logged():
        return project.sql("SELECT sum(length(state)) FROM EVENTS")[0][0]

    (project.root / "main.cue").write_text(SHAPES[shape](40, False).cue)
    project.apply()
    before = logged()
    assert project.estate.plan().status == "clean"
    assert logged() - before < 1500

    edited = max((project.root / "out").iterdir())
    edited.write_text("by hand")

    (row,) = (row for row in project.estate.plan().rows if row.drift)
    assert project.attributes(row.address)["filename"] == f"out/{edited.name}"
