"""A policy that is added, changed or removed shows wherever changes do."""

import pytest
from support.project import pet

pytestmark = pytest.mark.sqlite_only


def spec(limit=3, other=1, rule="summary: add: <=limits.add", length=2):
    policy = f"cap: pravo.#Policy & {{rule: {{\n{rule}\n}}}}" if rule else ""
    return f"p: {pet(f'length: {length}')}\nlimits: {{add: {limit}, other: {other}}}\n{policy}"


@pytest.mark.parametrize(
    ("edit", "change"),
    [
        ({"limit": 4}, "changed"),
        ({"rule": "summary: add: <limits.add"}, "changed"),
        ({"rule": ""}, "removed"),
        ({"other": 2}, None),
        ({"rule": "// why\nsummary:   add: <=limits.add"}, None),
    ],
)
def test_a_plan_tells_what_a_rule_means_from_how_it_is_written(project, edit, change):
    project.apply(spec())

    changes = project.write(spec(**edit)).estate.plan().policy_changes

    assert [(each.policy, each.change) for each in changes] == ([("cap", change)] if change else [])


def test_it_shows_in_plan_diff_show_and_the_feed(project):
    project.apply(spec())
    project.write(spec(rule="", length=3))

    for arguments in (
        ["plan", "--out", project.root / "p.plan"],
        ["diff"],
        ["show", project.root / "p.plan"],
    ):
        assert "# policy cap will be removed" in project.deed(*arguments).out
    project.deed("apply", project.root / "p.plan", code=0)

    assert "cap (policy) added" in project.deed("show", "r1").out
    assert "cap (policy) removed" in project.deed("show", "r2").out
    assert "cap (policy) removed" in project.deed("diff", "r1", "r2").out
    assert [each.change.outcome for each in project.estate.feed(actions=["policy"])] == ["added", "removed"]


def test_an_apply_that_changes_only_a_policy_is_in_the_log(project):
    project.apply(spec())
    project.apply(spec(rule=""), actor="mallory")

    assert [each.actor for each in project.estate.log(actions=["policy"])] == ["mallory", "tester"]
    assert project.estate.diff_revisions("r1").policy_changes[0].change == "removed"
