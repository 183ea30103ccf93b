"""Rules that a plan must satisfy."""

import pytest
from support.project import file, pet

pytestmark = pytest.mark.sqlite_only

KEEP_PETS = """keep: pravo.#Policy & {description: "pets stay", rule: changes: [...{
    type: string, action: string
    if type == "random_pet" && action == "delete" {error("a pet may not be deleted")}
}]}
"""


def test_a_violation_names_the_rule_and_the_resource_refuses_and_is_recorded(project, tmp_path):
    project.apply(f"{KEEP_PETS}\na: {pet()}\nb: {pet()}")
    project.write(f"{KEEP_PETS}\na: {pet()}\nnote: {file('note.txt', 'x')}")

    refused = project.deed("apply", "--auto-approve", code=5)

    assert "policy keep (pets stay) refuses b: " in refused.err
    assert "a pet may not be deleted" in refused.err
    assert ("b (random_pet) will be destroyed" in refused.out, project.has("note.txt")) == (True, False)
    (entry,) = project.estate.log(limit=1, changes=True)
    assert (entry.outcome, [(each.address, each.action) for each in entry.changes]) == (
        "refused",
        [("b", "policy keep")],
    )
    project.deed("plan", "--out", tmp_path / "saved", code=1)
    assert not (tmp_path / "saved").exists()


def test_todays_policies_judge_a_rollback_to_before_they_existed(project):
    project.apply(f"a: {pet()}")
    project.apply(f"{KEEP_PETS}\na: {pet()}\nb: {pet()}")
    (project.root / "main.cue").unlink()

    assert "refuses b" in project.deed("rollback", "r1", "--auto-approve", code=5).err


def test_an_apply_that_only_adds_or_drops_a_policy_sets_what_judges_a_rollback(project):
    project.apply(f"a: {pet()}")
    project.apply(f"a: {pet()}\nb: {pet()}")

    for _ in range(2):
        assert project.apply(f"{KEEP_PETS}\na: {pet()}\nb: {pet()}").revision is None
    assert "refuses b" in project.deed("rollback", "r1", "--auto-approve", code=5).err
    assert project.sql("SELECT count(*) FROM EVENTS WHERE topic = 'changes.planned'") == [(3,)]

    project.apply(f"a: {pet()}\nb: {pet()}")
    project.deed("rollback", "r1", "--auto-approve", code=0)
    assert project.estate.replay().verdict == "same"


def test_a_policy_file_judges_alone_and_sees_secrets_without_showing_them(project, tmp_path):
    (tmp_path / "small.cue").write_text("summary: add: <=1\n")
    (tmp_path / "plain.cue").write_text("changes: [...{after: sensitive_content: null}]\n")
    secret = '$local.#Resource.local_file & {filename: "s", sensitive_content: "hunter2hunter2"}'
    project.write(f"a: {secret}\nb: {file('b', 'x')}")
    flags = ["--policy", tmp_path / "small.cue", "--policy", tmp_path / "plain.cue"]

    ran = project.deed("apply", "--auto-approve", *flags, code=5)

    assert "small.cue refuses this plan" in ran.err
    assert "plain.cue refuses a" in ran.err
    assert "hunter2" not in ran.text
    project.deed("apply", "--auto-approve", "--only", "b", *flags, code=0)
    assert "no policy file" in project.deed("plan", "--policy", tmp_path / "none.cue", code=1).err
