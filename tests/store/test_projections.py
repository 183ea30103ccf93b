"""The projections hold nothing that the log does not."""

import shutil

import pytest
from support.project import Project, file, pet

LOOKS = (
    ["state", "list"],
    ["log"],
    ["log", "-p", "--json"],
    ["state", "show", "pet", "--json"],
    ["blame", "card"],
    ["output"],
)


def looks(project):
    return [project.deed(*command, code=0).out for command in LOOKS]


@pytest.fixture
def lived_in(project):
    project.apply(
        f"pet: {pet()}\ncard: {file('card.txt', '<pet.id>')}\nname: pravo.#Output & {{value: pet.id}}"
    )
    project.apply(replace=["pet"])
    (project.root / "card.txt").unlink()
    project.estate.drift()
    return project


@pytest.mark.parametrize("harm", ["deleted", "garbled", "cut short", "another estate's"])
def test_losing_them_loses_nothing(lived_in, harm, tmp_path):
    before, views = looks(lived_in), lived_in.root / ".deed/views.db"

    if harm == "deleted":
        views.unlink()
    elif harm == "garbled":
        views.write_bytes(b"x" * 9000)
    elif harm == "cut short":
        views.write_bytes(views.read_bytes()[:5000])
    else:
        other = Project(tmp_path / "other")
        other.apply(f"stranger: {pet()}")
        shutil.copy(other.root / ".deed/views.db", views)

    assert looks(lived_in) == before


def test_a_project_with_no_log_reads_as_empty_and_gets_none(project):
    project.write("")
    assert [project.deed(*command, code=0).out for command in (["state", "list"], ["log"], ["output"])] == [
        ""
    ] * 3
    assert "has no log yet" in project.deed("drift", code=1).err
    assert [path.name for path in project.root.iterdir()] == ["main.cue"]


@pytest.mark.sqlite_only
def test_an_empty_write_ahead_log_with_no_index_stops_no_reader(lived_in):
    (lived_in.root / ".deed/log.db-wal").touch()
    before = lived_in.bytes_of_every_file()

    lived_in.deed("diff", code=2)

    assert lived_in.bytes_of_every_file() == before
