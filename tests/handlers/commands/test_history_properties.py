"""Random lives of an estate, with real providers. Set TEST_LIVES for more of them."""

import contextlib
import os
import random
import sqlite3

import pytest
from deed import ApplyFailed, NotFound, Refused
from support.project import Project

NAMES = "abcde"
STEPS = 14


def declaration(name, draw, earlier):
    """Pets and files are replaced when they change, and offsets are updated in place."""
    reads = draw.choice([None, *earlier])
    text = f"{draw.randrange(3)}" + (f"-\\({reads}.id)" if reads else "")
    late = f"$lifecycle: create_before_destroy: {str(draw.random() < 0.2).lower()}"
    match draw.choice(["pet", "file", "offset", "failing"]):
        case "pet":
            return f'$random.#Resource.random_pet & {{keepers: on: "{text}", {late}}}'
        case "offset":
            after = f"$depends_on: [{reads}]" if reads else ""
            return f'$time.#Resource.time_offset & {{base_rfc3339: "2020-01-01T00:00:00Z", offset_days: {draw.randrange(1, 4)}, {after}}}'
        case kind:
            # Each version has a file of its own, as a replacement that is made first needs.
            path = f"{'flaky' if kind == 'failing' else 'out'}/{name}-{draw.randrange(10**6)}"
            return f'$local.#Resource.local_file & {{filename: "{path}", content: "{text}", {late}}}'


@contextlib.contextmanager
def failing_creations(project):
    """While it lasts, no file can be made under flaky/, unless one is there already."""
    flaky = project.root / "flaky"
    with contextlib.suppress(OSError):
        flaky.rmdir()
    if blocks := not flaky.exists():
        flaky.touch()
    with contextlib.suppress(ApplyFailed):
        yield
    if blocks:
        flaky.unlink()


def projections(project):
    with contextlib.closing(sqlite3.connect(project.root / ".deed/views.db")) as views:
        return sorted(views.iterdump())


def newest_revision(project):
    return max((int(each.revision[1:]) for each in project.estate.log() if each.revision), default=0)


def apply(project):
    return project.estate.apply(approve=lambda plan: True)


def edit(project, declared, draw):
    for name in draw.sample(NAMES, draw.randrange(1, 4)):
        readers = [other for other, text in declared.items() if f"({name}.id)" in text or f"[{name}]" in text]
        if name in declared and not readers and draw.random() < 0.3:
            del declared[name]
        else:
            declared[name] = declaration(name, draw, [other for other in sorted(declared) if other < name])
    lines = [f"{name}: {text}" for name, text in declared.items()]
    outputs = [
        f"out_{name}: pravo.#Output & {{value: {name}.id}}" for name in declared if draw.random() < 0.3
    ]
    project.write("\n".join([*lines, *outputs]))


def roll_back(project, revision, elsewhere):
    project.estate.rollback(revision)
    assert project.actions(again := project.estate.plan_rollback(revision)) == {}
    assert again.status == "clean"
    if project.estate.show(revision).whole:
        project.estate.checkout(revision, elsewhere, force=True)
        working = project.read("main.cue")
        (project.root / "main.cue").write_text((elsewhere / "main.cue").read_text())
        assert project.actions(plan := project.estate.plan()) == {}
        assert plan.status == "clean"
        (project.root / "main.cue").write_text(working)
    assert project.addresses() == project.addresses(at=revision) or not project.estate.show(revision).whole


@pytest.mark.parametrize("seed", range(int(os.environ.get("TEST_LIVES", 2))))
def test_any_life_can_be_rebuilt_replayed_verified_and_rolled_back(tmp_path, store, seed):
    draw, project, declared = (
        random.Random(2 * seed + (store == "postgres")),
        Project(tmp_path / "project"),
        {},
    )
    edit(project, declared, draw)
    apply(project)

    for step in draw.choices(
        ["apply", "fail", "rollback", "revert", "move", "tamper"], [3, 2, 3, 2, 1, 1], k=STEPS
    ):
        revision = f"r{draw.randint(1, newest_revision(project))}"
        if step == "apply":
            edit(project, declared, draw)
            apply(project)
        elif step == "fail":
            edit(project, declared, draw)
            with failing_creations(project):
                apply(project)
        elif step == "rollback":
            roll_back(project, revision, tmp_path / "checkout")
        elif step == "revert":
            with contextlib.suppress(Refused):
                project.estate.revert(draw.choice([revision, f"r{newest_revision(project)}"]))
        elif step == "move":
            with contextlib.suppress(NotFound, Refused):
                project.estate.move(draw.choice(NAMES), draw.choice(["moved", *NAMES]))
        elif files := sorted(project.root.glob("out/*")):
            draw.choice(files).unlink()
            project.estate.drift()

    replayed = project.estate.replay()
    assert [
        (each.revision, step)
        for each in replayed.transactions
        for step in each.steps
        if step.verdict != "same"
    ] == []
    assert len(replayed.transactions) == newest_revision(project)
    project.estate.verify()
    folded_along_the_way = projections(project)
    project.estate.rebuild()
    assert projections(project) == folded_along_the_way
    project.estate.destroy()
    assert {*project.root.glob("out/*"), *project.root.glob("flaky/*")} == set()
