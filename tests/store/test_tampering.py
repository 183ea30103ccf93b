"""Whatever is done to the log with plain SQL, `verify` exits 7 and names the first bad place."""

import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from deed import BrokenLog, Estate, Refused
from deed.domain.events import Sealed
from deed.store.keyring import Key
from support.project import Project, pet

pytestmark = pytest.mark.sqlite_only  # test_postgres.py does the same there

OPENED = "(SELECT max(rowid) FROM stored_events WHERE topic = 'transaction.opened')"
CREATED = "(SELECT min(rowid) FROM stored_events WHERE topic = 'resource.created')"
LINK = "originator_id = 'chain' AND originator_version = 3"
TAMPERING = {
    "edited": f"UPDATE stored_events SET state = CAST(replace(state, 'release-bot', 'intruder') AS BLOB) WHERE rowid = {OPENED}",
    "edited into text": f"UPDATE stored_events SET state = replace(state, 'release-bot', 'intruder') WHERE rowid = {OPENED}",
    "emptied": f"UPDATE stored_events SET state = NULL WHERE rowid = {CREATED}",
    "given another topic": f"UPDATE stored_events SET topic = 'resource.blessed' WHERE rowid = {CREATED}",
    "renumbered": f"UPDATE stored_events SET originator_version = 99 WHERE rowid = {CREATED}",
    "removed": f"DELETE FROM stored_events WHERE rowid = {CREATED}",
    "reordered": f"UPDATE stored_events SET rowid = -1 WHERE rowid = {CREATED}",
    "swapped": "UPDATE stored_events SET rowid = -rowid WHERE rowid IN (3, 4);"
    " UPDATE stored_events SET rowid = 7 + rowid WHERE rowid < 0",
    "inserted at the end": f"INSERT INTO stored_events SELECT 'txn:x', 1, topic, state FROM stored_events WHERE rowid = {OPENED}",
    "inserted within": "UPDATE stored_events SET rowid = rowid * 1000;"
    " INSERT INTO stored_events (rowid, originator_id, originator_version, topic, state)"
    " SELECT 3500, 'txn:x', 1, topic, state FROM stored_events WHERE rowid = 3000",
    "a link edited": f"UPDATE stored_events SET state = CAST(replace(state, 'developer', 'intruder') AS BLOB) WHERE {LINK}",
    "a link removed": f"DELETE FROM stored_events WHERE {LINK}",
    "a signature replaced": "UPDATE stored_events SET state = CAST(json_set(CAST(state AS TEXT), '$.signature',"
    f" '{'A' * 86}==') AS BLOB) WHERE {LINK}",
    "the last link garbled": "UPDATE stored_events SET state = x'00' WHERE rowid = (SELECT max(rowid) FROM stored_events)",
    "the last link given another topic": "UPDATE stored_events SET topic = 'key.erased' WHERE rowid = (SELECT max(rowid) FROM stored_events)",
    "the estate's id edited": "UPDATE stored_events SET state = CAST(json_set(CAST(state AS TEXT), '$.estate', 'x') AS BLOB) WHERE rowid = 1",
    "the first event removed": "DELETE FROM stored_events WHERE rowid = 1",
    "the last transaction cut off": f"DELETE FROM stored_events WHERE rowid >= {OPENED}",
    "everything removed": "DELETE FROM stored_events",
}


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("original"))
    project.apply(f"pet: {pet()}", actor="developer")
    project.apply(f"pet: {pet('length: 3')}", actor="release-bot")
    return project


@pytest.fixture
def project(original, tmp_path):
    project = Project(shutil.copytree(original.root, tmp_path / "copy"))
    project.deed("verify", code=0)
    return project


def sql(project, statements, file="log.db"):
    with closing(sqlite3.connect(project.root / ".deed" / file)) as database:
        database.executescript(statements)
        assert database.total_changes


@pytest.mark.parametrize("projections", ["kept", "deleted"])
@pytest.mark.parametrize("how", TAMPERING)
def test_tampering_is_found_without_any_secret(project, how, projections):
    sql(project, TAMPERING[how])
    (project.root / ".deed/key").unlink()
    if projections == "deleted":
        (project.root / ".deed/views.db").unlink()

    assert "fails verification at link " in project.deed("verify", code=7).err


def test_the_first_bad_place_is_the_one_named(project):
    sql(project, f"{TAMPERING['edited']}; {TAMPERING['a link edited']}")

    assert "at link 3: " in project.deed("verify", code=7).err


def test_a_cut_off_log_takes_no_more_writes(project):
    sql(project, TAMPERING["the last transaction cut off"])

    assert "cut off" in project.deed("apply", "--auto-approve", code=7).err


def test_a_head_noted_earlier_catches_a_cut_for_someone_who_never_saw_the_log(project, monkeypatch, tmp_path):
    head = project.estate.verify().head
    project.estate.plan()
    assert project.estate.verify(head=head[:16]).ancestor_link == project.estate.verify().link - 1
    sql(project, f"{TAMPERING['the last transaction cut off']};" * 2)
    monkeypatch.setenv("DEED_CONFIG_DIR", str(tmp_path / "stranger"))

    project.deed("verify", code=0)
    project.deed("verify", "--head", head, code=7)


def test_edited_projections_are_found_never_acted_on_and_rebuilt(project):
    sql(
        project, """UPDATE steps SET fields = json_set(fields, '$.facts.tainted', json('true'))""", "views.db"
    )

    assert "table steps" in project.deed("verify", code=7).err
    assert "disagree about pet" in project.deed("apply", "--auto-approve", code=7).err
    project.deed("rebuild", code=0)

    project.deed("verify", code=0)
    project.deed("plan", code=0)


def test_a_payload_opens_only_at_its_own_place():
    key = Key.generate()
    token = key.seal({"value": 1}, "estate/resource:a/1/resource.created")

    assert key.open(Sealed(token, "estate/resource:a/1/resource.created")) == {"value": 1}
    with pytest.raises(BrokenLog):
        key.open(Sealed(token, "estate/resource:b/1/resource.created"))


def trust(project, *signers):
    settings = project.read("deed.toml").partition("[[")[0]
    for signer in signers:
        settings += "[[trusted_signers]]\n" + "".join(
            f"{key} = {json.dumps(value)}\n" for key, value in signer.items()
        )
    (project.root / "deed.toml").write_text(settings)


def test_trusted_signers_bind_keys_to_actors(project, monkeypatch):
    key, links = project.estate.keys().signing_key, project.estate.verify().link
    developer, bot = {"actor": "developer", "key": key}, {"actor": "release-bot", "key": key}

    trust(project, developer)
    assert "not for release-bot" in project.deed("verify", code=7).err
    trust(project, developer, bot | {"retired_after": links})
    for actor, why in (("release-bot", "retired"), ("intruder", "not for intruder")):
        with pytest.raises(Refused, match=why):
            Estate(project.root, actor=actor).plan()
    assert project.estate.verify().link == links
    Estate(project.root, actor="developer").plan()
    monkeypatch.setenv("DEED_SIGNING_KEY", "A" * 43 + "=")
    with pytest.raises(Refused, match="not among the trusted"):
        Estate(project.root, actor="developer").plan()

    assert project.estate.verify().link == links + 1
