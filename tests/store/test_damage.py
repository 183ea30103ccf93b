"""Damage to the database itself or to the projections, a full disk, a killed rotation and a wrong clock."""

import json
import random
import shlex
import sqlite3
import subprocess
import sys
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import time_machine
from support.project import file, pet

pytestmark = pytest.mark.sqlite_only

READERS = (
    ["log", "-p"],
    ["blame", "a"],
    ["state", "show", "a"],
    ["show", "r2"],
    ["locks"],
    ["replay", "--all"],
    ["diff", "r1"],
)


def test_an_index_that_hides_an_event_fails_verification_and_a_backup_mends_it(project, tmp_path):
    project.apply(f"a: {file('a', '1')}")
    path = project.root / ".deed/log.db"
    ((size,),), ((page,),) = (
        project.sql("PRAGMA page_size"),
        project.sql("SELECT rootpage FROM sqlite_master WHERE type = 'index'"),
    )
    data = bytearray(path.read_bytes())
    data[data.index(b"blob:", (page - 1) * size, page * size) + 10] ^= 1
    path.write_bytes(data)

    assert "the database at" in project.deed("verify", code=7).err

    project.estate.backup(tmp_path / "copy")
    path.unlink()
    project.estate.restore(tmp_path / "copy")
    assert project.estate.verify().revision == "r1"


def test_an_index_that_hides_an_event_on_postgres_fails_verification(project, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    project.apply(f"a: {file('a', '1')}")
    ready = "UPDATE pg_index SET indisready = {} WHERE indrelid = 'EVENTS'::regclass AND indisprimary"
    project.sql(ready.format("false"))
    project.sql(
        "WITH gone AS (DELETE FROM EVENTS WHERE topic = 'blob.stored' RETURNING *) INSERT INTO EVENTS"
        " SELECT originator_id, originator_version, topic, state, -notification_id FROM gone"
    )
    project.sql("UPDATE EVENTS SET notification_id = -notification_id WHERE notification_id < 0")
    project.sql(ready.format("true"))

    assert "its index hides the event at blob:" in project.deed("verify", code=7).err


def test_no_damage_to_the_projections_gives_a_traceback(project):
    for content in "12":
        project.apply(f"a: {file('a', content)}\no: pravo.#Output & {{value: a.id}}")
    project.estate.lock("a", reason="x")
    project.estate.locks()
    path, chance = project.root / ".deed/views.db", random.Random(1)
    sound = path.read_bytes()
    with closing(sqlite3.connect(path)) as views:
        tables = [name for (name,) in views.execute("SELECT name FROM sqlite_master WHERE type = 'table'")]
        columns = [
            (table, row[1]) for table in tables for row in views.execute(f"PRAGMA table_info({table})")
        ]
    damages = [f"{how} {table}" for table in tables for how in ("DELETE FROM", "DROP TABLE")]
    damages += [
        f"UPDATE OR IGNORE {t} SET {c} = {v}" for t, c in columns for v in ("'junk'", "NULL", "x'ff00'")
    ]

    for damage in chance.sample(damages, 60):
        for each in path.parent.glob("views.db*"):  # a failed command's traceback can keep the old one open
            each.unlink()
        path.write_bytes(sound)
        with closing(sqlite3.connect(path, isolation_level=None)) as views:
            try:
                views.execute(damage)
            except sqlite3.IntegrityError:
                continue
        for command in chance.sample(READERS, 3):
            assert project.deed(*command).code in (0, 1, 2, 7), (damage, command)
    project.deed("rebuild", code=0)
    project.deed("verify", code=0)


def test_an_error_of_a_callers_own_callback_is_not_blamed_on_the_projections(project):
    def review(plan):
        raise sqlite3.OperationalError("the caller's own database")

    with pytest.raises(sqlite3.OperationalError):
        project.apply(f"a: {pet()}", review=review)


def test_on_a_full_disk_the_log_can_be_read_verified_and_backed_up(project, tmp_path):
    if subprocess.run(["sh", "-c", "unshare -rm true"], capture_output=True).returncode:
        pytest.skip("needs a mount namespace, for a small disk of its own")
    project.apply(f"a: {pet()}")
    deed, small = shlex.quote(str(Path(sys.executable).with_name("deed"))), tmp_path / "small"
    small.mkdir()
    script = f"""mount -t tmpfs -o size=2m none small && cp -a project/. small && cd small && export DEED_CONFIG_DIR=$PWD/config
        cat /dev/zero > filling 2> /dev/null
        {deed} log && {deed} verify && {deed} backup ../copy && ! {deed} key rotate"""

    ran = subprocess.run(["unshare", "-rm", "sh", "-c", script], cwd=tmp_path, capture_output=True, text=True)

    assert ran.returncode == 0 and "Traceback" not in ran.stderr, ran.stderr
    assert project.estate.restore(tmp_path / "copy").head == project.estate.verify().head


def test_a_key_that_a_killed_rotation_left_in_a_temporary_file_does_not_survive_its_erasure(project):
    project.apply(f"a: {pet()}")
    old = (project.root / ".deed/key").read_text()
    project.estate.rotate_key()
    (project.root / ".deed/.key.x7_k2m9q").write_text(old)

    project.estate.erase_keys()

    (material,) = json.loads(old)["keys"]
    assert not any(material.encode() in content for content in project.bytes_of_every_file().values())


def test_an_apply_with_its_clock_a_year_ahead_stops_no_read_and_lifts_no_freeze(project):
    spec = f"a: {pet()}\nslow: " + file("slow", "x", '$lifecycle: refresh: "1h"')
    project.apply(f"a: {pet()}")
    project.estate.lock("a", reason="outage", duration="2h")
    with time_machine.travel(datetime.now(UTC) + timedelta(days=365)):
        project.apply(spec)

    assert [lock.address for lock in project.estate.locks()] == ["a"]
    assert [project.estate.plan().stats.not_read for _ in range(2)] == [0, 1]
