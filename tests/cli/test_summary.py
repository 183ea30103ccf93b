"""A plan that a tired person can read."""

import pytest


def thing(name, more=""):
    return f'{name}: $s.#Resource.scripted_thing & {{name: "{name}", {more}}}\n'


@pytest.fixture
def changed(project, cloud):
    cloud.write("".join(thing(name, 'tags: Env: "x"') for name in ("a", "b", "c", "db", "table")))
    project.apply()
    tagged = 'tags: {Env: "x", Team: "core"}'
    cloud.write(
        thing("a", f"{tagged}, size: 1")
        + thing("b", f'{tagged}, size: 2, secret: "hunter2-hunter2"')
        + thing("c", tagged)
        + thing("db", 'zone: "b"')
        + thing("new")
    )
    return project


LOSSES = [
    "2 objects will be destroyed or replaced, and lose all data:",
    "  - table (scripted_thing)",
    "-/+ db (scripted_thing): because of zone",
]


def test_a_plan_ends_with_what_is_lost(changed):
    said = changed.deed("plan", code=2).out

    assert said.splitlines()[-3:] == LOSSES
    assert "# table (scripted_thing) will be destroyed\n    its data is lost\n" in said


def test_a_summary_has_counts_by_type_and_groups_what_is_alike(changed):
    lines = changed.deed("plan", "--summary", code=2).out.splitlines()

    assert lines[1:8] == [
        "By type:",
        "  scripted_thing  1 to create, 3 to update, 1 to replace, 1 to destroy",
        "",
        "Updated in place:",
        '  tags.Team added to 3 resources: "core"',
        "  size added to 2 resources, with differing values",
        "  secret added to b",
    ]
    assert lines[-3:] == LOSSES and not any("#" in line or "hunter2" in line for line in lines)


def test_going_back_takes_it_too_and_still_says_what_blocks(changed):
    changed.deed("apply", "--summary", "--auto-approve", code=0)
    changed.estate.lock("new", reason="in use")

    for command in (("rollback", "r1"), ("revert", "r2")):
        said = changed.deed(*command, "--plan", "--summary", code=1).out
        assert "tags.Team removed from 3 resources" in said and "# new (scripted_thing) is blocked" in said


def test_it_does_not_go_with_json(changed):
    assert "cannot be used together" in changed.deed("plan", "--summary", "--json", code=1).json["message"]
