"""Every wait on the store says whom it waits for, and ends."""

import os
import signal
import sqlite3
import threading
from contextlib import closing

import psycopg
import pytest
from deed import Estate, InvalidCommand
from deed.store.file_locks import locked
from support.project import pet
from support.proxy import StallingProxy

pytestmark = pytest.mark.sqlite_only  # each test here names its store itself

PATIENT = {"DEED_STORE_PATIENCE": "15s"}  # a stalled writer then loses the commit lock after 5 s


def thing(name, more=""):
    return f'{name}: $s.#Resource.scripted_thing & {{name: "{name}", {more}}}\n'


def test_a_writer_that_holds_the_commit_lock_is_named_and_not_waited_for_beyond_the_timeout(project):
    project.apply(f"a: {pet()}")
    with locked(project.root / ".deed/log.db.turn"):
        refused = project.deed("apply", "--auto-approve", "--lock-timeout", "2s", code=4)

    assert f"Waiting up to 2s for deed process {os.getpid()} on " in refused.err
    assert "gave up after 2s" in refused.err and "resume it or end it" in refused.err


def test_another_program_that_has_the_file_locked_is_waited_for_aloud(project, monkeypatch):
    project.apply(f"a: {pet()}")
    monkeypatch.setenv("DEED_STORE_PATIENCE", "2")
    with closing(sqlite3.connect(project.root / ".deed/log.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        refused = project.deed("lock", "a", "--reason", "x", code=4)

    assert "for another program, which has" in refused.err


def test_projections_that_another_has_locked_hold_nobody_up(project):
    project.apply(f"a: {pet()}")
    with closing(sqlite3.connect(project.root / ".deed/views.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert project.apply(f"a: {pet()}\nb: {pet()}").added == 1
        assert project.addresses() == ["a", "b"]


def test_two_interrupts_end_a_wait_to_write_a_result_which_is_then_in_a_spill(project, cloud):
    cloud.write(thing("a"))
    cloud.on("create", "a", "hang")
    with project.start("apply", "--auto-approve") as applying:
        cloud.wait_for("create", "a")
        with locked(project.root / ".deed/log.db.turn"):
            cloud.release()
            for words in ("Waiting up to", "Nothing new"):
                assert any(words in line for line in applying.stdout)
                assert len(list(project.root.glob(".deed/spill/*"))) == 1
                applying.send_signal(signal.SIGINT)
            said = applying.communicate(timeout=30)[0]

    assert "1 added" in said and "are kept in" in said
    assert project.actions() == {}


@pytest.mark.parametrize("command", [["plan"], ["plan", "--no-record"], ["rollback", "r0", "--plan"]])
def test_a_plan_waits_for_a_lock_and_then_plans_again(project, command):
    project.apply(f"a: {pet()}")
    project.estate.lock("a", reason="outage")
    project.write(f"a: {pet('length: 3')}")
    assert "frozen by" in project.deed(*command, "--lock-timeout", "0.3s", code=1).out

    with project.start(*command, "--lock-timeout", "60s", forked=True) as planning:
        assert any("Waiting, and then planning again: a: it is frozen" in line for line in planning.stdout)
        project.estate.unlock("a")
        planning.communicate()

    assert planning.returncode == 2


def test_a_timeout_that_is_no_duration_is_refused(project):
    with pytest.raises(InvalidCommand, match='--lock-timeout: "banana" is not a length of time'):
        project.write(f"a: {pet()}").estate.plan(lock_timeout="banana")


@pytest.mark.parametrize(
    ("requests", "delivered"),
    [
        pytest.param([b"resource.created"], 0, id="before the rows"),
        pytest.param([b"resource.created"], 0.5, id="in the middle of the rows", marks=pytest.mark.slow),
        pytest.param([b"resource.created"], 1, id="once it has committed"),
    ],
)
def test_a_connection_that_goes_quiet_in_mid_commit_loses_nothing_and_blocks_nobody(
    project, cloud, postgres, monkeypatch, requests, delivered
):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    cloud.write("")
    project.apply()
    cloud.write(thing("a") + thing("b"))
    with StallingProxy(postgres.port) as proxy:
        proxy.stall_at(*requests, delivered=delivered)
        through = {"DEED_STORE": postgres.url.replace(str(postgres.port), str(proxy.port)), **PATIENT}
        with project.start("apply", "--auto-approve", "--only", "a", env=through, forked=True) as stalled:
            assert proxy.has_stalled.wait(60)
            # It gives up, with exit 4, if the lock is not free by its deadline.
            with project.start("apply", "--auto-approve", "--only", "b", env=PATIENT, forked=True) as other:
                waited = other.communicate()[0]
            said = stalled.communicate()[0]

    assert other.returncode == 0, waited
    assert "to answer" in said and "Resources: 1 added" in said
    assert (project.actions(), project.addresses(), len(cloud.objects())) == ({}, ["a", "b"], 2)
    project.estate.verify()


def test_a_suspended_writer_loses_the_commit_lock_on_postgres(project, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    project.apply(f"a: {pet()}")
    project.estate.lock("a", reason="outage")
    with psycopg.connect(postgres.url) as blocker:
        blocker.execute(f"LOCK TABLE deed_{project.estate.verify().estate}_events IN EXCLUSIVE MODE")
        with project.start("key", "rotate", env=PATIENT) as suspended:
            assert any("which has locked a table" in line for line in suspended.stdout)
            suspended.send_signal(signal.SIGSTOP)
            blocker.rollback()
            try:
                freed = project.deed("unlock", "a", "--force", code=0)
            finally:
                suspended.kill()

    assert f"for deed process {suspended.pid} on " in freed.err


def test_a_holder_outlives_the_servers_idle_session_timeout(project, cloud, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", f"{postgres.url}?options=-c%20idle_session_timeout%3D200")
    cloud.write(thing("a"))
    cloud.on("create", "a", "hang")
    with project.start("apply", "--auto-approve", forked=True) as applying:
        cloud.wait_for("create", "a")
        threading.Event().wait(0.8)
        assert [lock.address for lock in project.estate.locks()] == ["a"]
        cloud.release()
        said = applying.communicate()[0]

    assert applying.returncode == 0 and "trying again" not in said


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["sqlite", "postgres"])
def test_32_processes_that_apply_at_once_lose_no_update(project, postgres, monkeypatch, kind):
    if kind == "postgres":
        monkeypatch.setenv("DEED_STORE", postgres.url)
    project.apply(f"shared: {pet()}")
    names = [f"p{number}" for number in range(32)]
    project.write(f"shared: {pet()}\n" + "\n".join(f"{name}: {pet('prefix: shared.id')}" for name in names))

    running = [
        project.start("apply", "--auto-approve", "--only", name, "--actor", name, forked=True)
        for name in names
    ]
    said = [each.communicate()[0] for each in running]

    assert [each.returncode for each in running] == [0] * 32, said
    assert project.actions() == {}
    applies = Estate(project.root).log(kinds=["apply"])[:-1]
    assert sorted(each.actor for each in applies) == sorted(names)
    assert {each.revision for each in applies} == {f"r{number}" for number in range(2, 34)}
    assert project.estate.replay().verdict == "same" and project.estate.verify().revision == "r33"
