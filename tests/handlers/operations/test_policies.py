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


@pytest.mark.parametrize(
    ("rule", "named", "advice"),
    [
        ("summary: destory: 0", "summary.destory", "Did you mean destroy?"),
        ("summary: destory?: <=0", "summary.destory", "Did you mean destroy?"),
        ("Summary: destroy: 0", "Summary", "Did you mean summary?"),
        ('changes: [...{acton: "create"}]', "changes[…].acton", "Did you mean action?"),
        ('changes: [...{type: string, if type != "" {aftr: length: 1}}]', "changes[…].aftr", "after?"),
        ("approvals: {min: 2, self: true}", "approvals.self", "does not enforce"),
        ('promote: from: "staging"', "promote", "does not enforce"),
    ],
)
def test_a_rule_that_can_never_fail_is_an_error(project, tmp_path, rule, named, advice):
    (tmp_path / "rule.cue").write_text(rule)
    in_a_file = project.write(f"a: {pet()}").deed(
        "apply", "--auto-approve", "--policy", tmp_path / "rule.cue", code=6
    )
    project.write(f"a: {pet()}\np: pravo.#Policy & {{rule: {{{rule}}}}}")

    for refused in (in_a_file, project.deed("apply", "--auto-approve", code=6)):
        assert f"no plan has the field {named}," in refused.err and advice in refused.err
        assert ".cue:" in refused.err
    assert project.addresses() == []


def test_a_helper_field_only_warns_and_keys_within_values_are_free(project):
    free = (
        'outputs: any?: 1, providers: aws?: "6.0.0", changes: [...{after: {colour?: "red"}, before?: x?: 1}]'
    )
    project.write(
        f"a: {pet()}\np: pravo.#Policy & {{rule: {{maxDestroy: 3, _hidden: 1, summary: destroy: <=maxDestroy, {free}}}}}"
    )

    (warning,) = project.apply().plan.warnings

    assert "no plan has the field maxDestroy" in warning
    assert project.estate.validate().warnings == (warning,)


def test_every_field_of_a_real_document_is_known(project, monkeypatch):
    project.apply(f"a: {pet()}\nb: {pet('prefix: a.id')}")
    project.write(f"a: {pet('length: 3')}\nb: {pet('prefix: a.id')}\np: pravo.#Policy & {{rule: {{}}}}")

    assert project.estate.plan(reason="why").warnings == project.estate.plan(destroy=True).warnings == ()


def test_a_mistake_in_a_stored_spec_blocks_no_rollback(project, monkeypatch):
    project.apply(f"a: {pet()}")
    with monkeypatch.context() as release_one:
        release_one.setattr("deed.spec.policies.stray_fields", lambda ev, unified: ())
        project.apply(f"a: {pet('length: 3')}\np: pravo.#Policy & {{rule: summary: destory: 0}}")

    assert "summary.destory" in project.deed("rollback", "r1", "--auto-approve", code=0).err
