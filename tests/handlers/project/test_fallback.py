"""A log that an older copy replaces in mid-apply. All that the apply did is handed in again."""

import shutil
import sqlite3
from contextlib import closing, contextmanager

import pytest
from deed import BrokenLog, Estate
from postgres_server import Postgres
from support.project import Project

pytestmark = pytest.mark.sqlite_only  # each test here names its store itself


def thing(name, more=""):
    return f'{name}: $s.#Resource.scripted_thing & {{name: "{name}", {more}}}\n'


FIRST = thing("base")
CHAIN = FIRST + thing("a") + thing("b", "zone: a.id") + thing("c", "zone: b.id") + thing("d", "zone: c.id")


@contextmanager
def applying_until(project, cloud, name, **env):
    """Gives the process while it is making the thing of that name, and lets it end afterwards."""
    cloud.forget_calls()
    cloud.on("create", name, "hang")
    with project.start("apply", "--auto-approve", "--actor", "ann", "--reason", "Grow", env=env) as process:
        try:
            cloud.wait_for("create", name)
            yield process
            cloud.release()
            process.said = process.communicate(timeout=100)[0]
        finally:
            process.kill()


def made(cloud):
    return sorted(each["name"] for each in cloud.objects())


def assert_sound_and_converges(project, cloud):
    project.estate.verify()
    project.apply()
    assert made(cloud) == project.addresses() == ["a", "b", "base", "c", "d"]
    assert project.estate.replay().verdict == "same"
    assert list(project.root.glob(".deed/spill/*")) == []


def copy_of_log(project, path):
    with (
        closing(sqlite3.connect(project.root / ".deed/log.db")) as log,
        closing(sqlite3.connect(path)) as copy,
    ):
        log.backup(copy)
    return path


@pytest.fixture(scope="module")
def server():
    with Postgres() as own:
        yield own


@pytest.fixture
def replicated(server, monkeypatch):
    monkeypatch.setenv("DEED_STORE", server.url)
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    return server


def test_postgres_fails_over_to_a_copy_taken_in_mid_apply(project, cloud, replicated):
    cloud.write(CHAIN)
    cloud.on("create", "c", "hang")
    with applying_until(project, cloud, "a") as process:
        replicated.take_copy()
        cloud.release()
        cloud.wait_for("create", "c")
        replicated.fail_over()

    assert process.returncode == 1 and "fell back to an older copy" in process.said
    assert "Apply failed. Resources: 4 added" in process.said and "Every result is recorded" in process.said
    assert made(cloud) == project.addresses() == ["a", "b", "base", "c"]
    assert "lost link" in project.estate.show(project.estate.log(kinds=["recover"])[0].txn).error
    assert_sound_and_converges(project, cloud)


def test_postgres_fails_over_to_before_the_transaction_and_its_key_while_out_of_reach(
    project, cloud, replicated
):
    cloud.write(FIRST)
    project.apply()
    replicated.take_copy()
    project.estate.rotate_key()
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c", DEED_STORE_PATIENCE="1") as process:
        replicated.stop()
    assert "The results in hand are kept in" in process.said
    replicated.start()
    replicated.fail_over()

    assert project.actions() == {"d": "create"}

    (again,) = project.estate.log(kinds=["apply"], limit=1)
    assert (again.reason, again.outcome, again.meta) == ("Grow", "failed", {"run_by": "ann"})
    assert_sound_and_converges(project, cloud)


@pytest.mark.parametrize("how", ["renamed over it", "restored into it"])
def test_an_older_file_takes_the_logs_place(project, cloud, tmp_path, how):
    cloud.write(FIRST)
    project.apply()
    older = copy_of_log(project, tmp_path / "older.db")
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c") as process:
        if how == "renamed over it":
            older.rename(project.root / ".deed/log.db")
        else:
            with (
                closing(sqlite3.connect(older)) as copy,
                closing(sqlite3.connect(project.root / ".deed/log.db")) as log,
            ):
                copy.backup(log)

    assert process.returncode == 1 and "3 added" in process.said, process.said
    assert made(cloud) == project.addresses() == ["a", "b", "base", "c"]
    assert [(each.actor, each.reason) for each in project.estate.log(kinds=["apply"], limit=1)] == [
        ("ann", "Grow")
    ]
    assert_sound_and_converges(project, cloud)


def test_a_file_that_is_copied_over_the_log_loses_no_result(project, cloud, tmp_path):
    cloud.write(FIRST)
    project.apply()
    older = copy_of_log(project, tmp_path / "older.db")
    for _ in range(20):
        project.estate.lock("base", reason="long " * 2000)
        project.estate.unlock("base")
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c") as process:
        (project.root / ".deed/log.db").write_bytes(older.read_bytes())

    assert process.returncode == 1 and "Traceback" not in process.said
    for each in project.root.glob(".deed/log.db-*"):
        each.unlink()
    shutil.copy(older, project.root / ".deed/log.db")
    assert_sound_and_converges(project, cloud)


def test_a_log_that_is_taken_away_is_not_made_again_and_gets_everything_once_it_is_back(
    project, cloud, tmp_path
):
    cloud.write(FIRST)
    project.apply()
    shutil.copytree(project.root / ".deed", tmp_path / "stash")
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c") as process:
        shutil.rmtree(project.root / ".deed")

    assert process.returncode == 1 and "was removed" in process.said
    assert not project.has(".deed") and "d" not in made(cloud)
    shutil.copytree(tmp_path / "stash", project.root / ".deed")
    assert_sound_and_converges(project, cloud)


def test_what_a_rival_made_on_the_older_log_stays_and_the_late_twin_is_deposed(
    project, cloud, tmp_path, monkeypatch
):
    cloud.write(FIRST)
    project.apply()
    older = copy_of_log(project, tmp_path / "older.db")
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c"), monkeypatch.context() as rival:
        for each in project.root.glob(".deed/log.db*"):
            shutil.rmtree(each) if each.is_dir() else each.unlink()
        older.rename(project.root / ".deed/log.db")
        rival.setenv("DEED_CONFIG_DIR", str(tmp_path / "rival"))
        Estate(project.root, actor="bob").apply(only=["a"])
        theirs = project.attributes("a")["id"]

    assert made(cloud) == ["a", "a", "b", "base", "c"]
    assert project.attributes("a")["id"] == theirs
    assert_sound_and_converges(project, cloud)
    assert project.attributes("a")["id"] == theirs


def test_finished_work_that_is_lost_too_stops_the_next_command_until_it_is_accepted(project, cloud, tmp_path):
    cloud.write("")
    project.apply()
    older = copy_of_log(project, tmp_path / "older.db")
    cloud.write(FIRST)
    project.apply()
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c"):
        older.rename(project.root / ".deed/log.db")

    assert project.addresses() == ["a", "b", "c"]
    with pytest.raises(BrokenLog, match="which you saw, is gone") as refused:
        project.estate.plan()
    Project.shell(refused.value.hint.split("`")[3])
    assert project.actions() == {"base": "create", "d": "create"}


def test_what_a_killed_apply_wrote_is_missed_by_the_remembered_head(project, cloud, tmp_path):
    cloud.write(FIRST)
    project.apply()
    older = copy_of_log(project, tmp_path / "older.db")
    cloud.write(CHAIN)
    with applying_until(project, cloud, "c") as process:
        process.kill()
    for each in project.root.glob(".deed/log.db-*"):
        each.unlink()
    older.rename(project.root / ".deed/log.db")

    assert "is gone" in project.deed("apply", "--auto-approve", code=7).err
