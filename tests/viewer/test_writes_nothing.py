"""Browsing leaves every byte as it was, and holds up nobody."""

import shutil

import pytest
from deed.handlers.project.session import Session
from deed.handlers.views.sqlite_read_lock import steadied
from support.project import Project, pet
from support.viewer import Served


def state_of(project):
    return project.bytes_of_every_file(), {
        path: path.stat().st_mtime_ns for path in [project.root, *project.root.rglob("*")]
    }


@pytest.mark.parametrize("condition", ["behind", "missing", "read-only"])
def test_no_file_changes_whatever_the_projections_are(estate, tmp_path, condition):
    project = Project(shutil.copytree(estate.root, tmp_path / "copy"))
    views = project.root / ".deed/views.db"
    older = views.read_bytes()
    project.estate.lock("base", reason="Newer than the projections")
    (project.root / "deed.lock.cue").unlink()
    if condition == "behind":
        views.write_bytes(older)
    elif condition == "missing":
        views.unlink()
    else:
        for path in [project.root, *project.root.rglob("*")]:
            path.chmod(path.stat().st_mode & ~0o222)
    before = state_of(project)

    with Served(project, "--plan", "next.plan") as served:
        assert served.nodes()["base"]["lock"] == "freeze"
        assert served.get("graph")["warnings"] == []
        assert served.get("node", address="motd", at="r1")["source"][0]["old"]

    assert state_of(project) == before


def test_a_project_that_was_never_applied_gains_no_log(project):
    before = state_of(project.write(f"a: {pet()}"))

    with Served(project) as served:
        assert served.nodes()["a"]["presence"] == "spec"
        assert "random_pet" in served.everything()

    assert state_of(project) == before


def test_a_writer_that_closes_while_the_viewer_looks_leaves_a_log_that_it_can_read(project):
    project.apply(f"a: {pet()}")

    with Session(project.root) as session, steadied(session):
        with project.start("lock", "a", "--reason", "Meanwhile", forked=True) as writer:
            assert writer.wait(timeout=30) == 0
        assert project.has(".deed/log.db-wal") and project.has(".deed/log.db-shm")
        assert session.open_existing(untouched=True).state.locks()


def test_on_postgresql_it_follows_the_log_in_read_only_transactions(project, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    project.apply(f"a: {pet()}")

    with Served(project, env={"PGOPTIONS": "-c default_transaction_read_only=on"}) as served:
        assert list(served.nodes()) == ["a"]
        project.apply(f"a: {pet()}\nb: {pet()}")
        name, before = project.attributes("b")["id"], state_of(project)
        assert name in served.everything()

    assert state_of(project) == before
