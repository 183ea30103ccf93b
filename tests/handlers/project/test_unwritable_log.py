"""A log that fails in mid-apply: nothing new starts, and no result in hand is lost."""

import json
import os

import pytest
from deed import StoreError
from deed.domain.events import Created, event_to_data
from deed.store.errors import LogUnavailable
from deed.store.log import Log
from deed.store.spill import Spills
from support.project import pet

CHAIN = f"a: {pet()}\nb: {pet('prefix: a.id')}"


@pytest.fixture
def outage(monkeypatch):
    """`outage(n)` fails n writes, from the first that holds a result. With `landing`, the first lands anyway."""
    insert = Log.insert

    def begin(writes, *, landing=False):
        left = [writes]

        def failing(log, rows):
            has_begun = left[0] < writes or any(row.topic == "resource.created" for row in rows)
            if not has_begun or not left[0]:
                return insert(log, rows)
            if landing and left[0] == writes:
                insert(log, rows)
            left[0] -= 1
            raise LogUnavailable("database or disk is full")

        monkeypatch.setattr(Log, "insert", failing)

    begin.end = lambda: monkeypatch.setattr(Log, "insert", insert)
    return begin


def spills(project):
    return list(project.root.glob(".deed/spill/*"))


def created(project):
    return project.sql("SELECT count(*) FROM EVENTS WHERE topic = 'resource.created'")[0][0]


@pytest.mark.parametrize("landing", [False, True])
def test_a_short_outage_only_delays_the_apply(project, outage, landing):
    outage(1 if landing else 3, landing=landing)

    result = project.apply(CHAIN)

    assert (result.added, created(project), spills(project)) == (2, 2, [])
    assert project.estate.replay().verdict == "same"


@pytest.mark.parametrize("landing", [False, True])
def test_after_a_long_one_the_next_command_takes_the_results_in_once(project, outage, monkeypatch, landing):
    monkeypatch.setenv("DEED_STORE_PATIENCE", "0s")
    outage(99, landing=landing)
    with pytest.raises(StoreError, match="the next command takes them in"):
        project.apply(CHAIN)
    outage.end()
    (spill,) = spills(project)
    kept = spill.read_text()

    assert project.actions() == {"b": "create"}

    assert (created(project), spills(project), project.estate.in_doubt()) == (1, [], [])
    assert project.attributes("a")["id"] not in kept
    project.estate.verify()


def test_a_spill_is_taken_in_though_it_was_unpacked_by_another_user(project, outage, monkeypatch):
    monkeypatch.setenv("DEED_STORE_PATIENCE", "0s")
    outage(99)
    project.write(CHAIN).deed("apply", "--auto-approve", code=1)
    outage.end()
    monkeypatch.setattr(os, "getuid", lambda: (project.root / ".deed/spill").stat().st_uid + 1)

    assert project.actions() == {"b": "create"}


def test_a_damaged_spill_file_is_refused_and_not_dropped(project, outage, monkeypatch):
    monkeypatch.setenv("DEED_STORE_PATIENCE", "0s")
    outage(99)
    project.write(CHAIN).deed("apply", "--auto-approve", code=1)
    outage.end()
    (spill,) = spills(project)
    spill.write_text(spill.read_text()[:-30])

    assert "is damaged" in project.deed("plan", code=1).err
    spill.unlink()
    assert [each.address for each in project.estate.in_doubt()] == ["a"]


def test_results_that_a_newer_deed_spilt_are_refused_and_not_dropped(project, outage, monkeypatch):
    monkeypatch.setenv("DEED_STORE_PATIENCE", "0s")
    outage(99)
    with monkeypatch.context() as newer:
        newer.setattr(Created, "stored_version", Created.VERSION + 1)
        project.write(CHAIN).deed("apply", "--auto-approve", code=1)
    outage.end()

    assert "holds results from a newer deed" in project.deed("plan", code=1).err
    assert len(spills(project)) == 1


def test_a_spill_in_release_ones_format_is_taken_in(project, outage, monkeypatch):
    project.apply(f"a: {pet()}")
    monkeypatch.setenv("DEED_STORE_PATIENCE", "0")

    def keep_as_release_one(spills, spill, key, spare):
        results = [event_to_data(each.event) for each in spill.events if isinstance(each.event, Created)]
        path = project.root / f".deed/spill/{spills._estate}-{spill.txn}.spill"
        path.parent.mkdir(exist_ok=True)
        path.write_text(json.dumps({"format": 1, "sealed": key.seal(results, spills._place(spill.txn))}))
        return path

    monkeypatch.setattr(Spills, "keep", keep_as_release_one)
    outage(1000)
    with pytest.raises(StoreError):
        project.apply(f"a: {pet('length: 3, $lifecycle: create_before_destroy: true')}")
    outage.end()

    assert [row.action for row in project.estate.plan().rows] == ["delete"]
    assert (project.attributes("a")["length"], spills(project)) == (3, [])
