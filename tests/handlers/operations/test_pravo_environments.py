"""pravo's `$environments` is refused in the working tree, and still loads from the log."""

import pytest
from support.project import file

pytestmark = pytest.mark.sqlite_only

FIELD = '$environments: prod: tags: size: "3"'


@pytest.mark.parametrize("command", [["validate"], ["eval"], ["plan"], ["apply", "--auto-approve"]])
def test_it_is_refused_by_name(project, command):
    project.write(f"f: {file('f.txt', 'x')}\n{FIELD}")

    said = project.deed(*command, code=1 if command == ["plan"] else 6).err

    assert "$environments: pravo's environments are not supported" in said
    assert "main.cue:5" in said and "[env.NAME]" in said and not project.has("f.txt")


def test_a_nested_field_or_a_node_of_that_name_is_the_users_own(project):
    project.apply(f"notes: {FIELD}\n$environments: {file('f.txt', 'x')}")

    assert project.read("f.txt") == "x"


def test_a_stored_spec_that_has_it_is_rolled_back_to_and_replayed(project, monkeypatch):
    with monkeypatch.context() as as_release_one:
        as_release_one.setattr("deed.spec.declaration_builder.unsupported_field", lambda *_: None)
        project.apply(f"f: {file('f.txt', 'old')}\n{FIELD}")
    project.apply(f"f: {file('f.txt', 'new')}")

    project.deed("rollback", "r1", "--auto-approve", code=0)

    assert project.read("f.txt") == "old"
    project.deed("replay", "--all", code=0)
