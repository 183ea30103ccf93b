"""Keys, backups and late results, when something else happens in the middle."""

import shutil
import sqlite3
import threading
from contextlib import closing
from datetime import datetime, timedelta

import psycopg
import pytest
from deed import StoreError
from deed.domain.events import NewerEvent
from deed.handlers.project import settings
from deed.store import archive
from deed.store.errors import LogUnavailable
from deed.store.keyring import KeyFile, Keyring
from deed.store.log import Log
from support.project import file, pet

sqlite_only = pytest.mark.sqlite_only


def spec(content):
    return f"a: {file('a.txt', content)}"


def overlapping(monkeypatch, owner, name, first, second):
    """Runs `second` on a thread from the moment that `first` is about to call `owner.name`."""
    real, other = getattr(owner, name), threading.Thread(target=second)

    def delayed(*arguments, **options):
        monkeypatch.setattr(owner, name, real)
        other.start()
        other.join(0.2)  # it ends in time only if nothing keeps it out
        return real(*arguments, **options)

    monkeypatch.setattr(owner, name, delayed)
    first()
    other.join()


@sqlite_only
def test_two_estates_that_share_a_key_file_keep_both_their_keys(tmp_path, monkeypatch):
    made = []

    def add():
        made.append(Keyring(KeyFile.at(tmp_path / "key"), None).add_new_key().id)

    overlapping(monkeypatch, Keyring, "_save", add, add)

    assert sorted(Keyring(KeyFile.at(tmp_path / "key"), None).ids) == sorted(made)


@sqlite_only
def test_two_environments_that_start_at_once_keep_both_their_ids(tmp_path, monkeypatch):
    (tmp_path / "deed.toml").write_text("[env.a]\n[env.b]\n")

    overlapping(
        monkeypatch,
        settings,
        "write_durably",
        lambda: settings.write_estate_id(tmp_path, "a", "1"),
        lambda: settings.write_estate_id(tmp_path, "b", "2"),
    )

    assert [each.estate for each in settings.read_settings(tmp_path).env.values()] == ["1", "2"]


@sqlite_only
def test_a_teams_keyring_never_overwrites_another_in_the_project(project, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    project.apply(spec("one"))
    own = Keyring(KeyFile.at(project.root / ".deed/key"), None)
    own.add_new_key()
    before = project.read(".deed/key")

    project.estate.rotate_key()

    assert project.read(".deed/key") == before


@sqlite_only
def test_whoever_cannot_write_the_keyring_erases_nothing(project, postgres, monkeypatch):
    monkeypatch.setenv("DEED_STORE", postgres.url)
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    project.apply(spec("one"))
    project.apply(spec("two"))
    project.estate.rotate_key()
    tables = f"deed_{project.estate.verify().estate}"
    with psycopg.connect(postgres.url, autocommit=True) as database:
        database.execute(
            f"CREATE ROLE appender LOGIN PASSWORD 'everyday'; GRANT SELECT ON {tables}_keyring TO appender;"
            f" GRANT SELECT, INSERT ON {tables}_events TO appender;"
            f" GRANT USAGE ON SEQUENCE {tables}_events_notification_id_seq TO appender"
        )
    monkeypatch.setenv("DEED_STORE", postgres.url_for("appender", "everyday"))

    assert "refuses this user" in project.deed("key", "erase", "--auto-approve", code=1).err

    assert project.attributes("a", at="r1")["content"] == "one"


@sqlite_only
def test_erasing_names_a_rollback_whose_spec_only_the_old_key_sealed(project):
    project.apply(spec("one"))
    project.apply(spec("two"))
    project.estate.rotate_key()
    project.estate.rollback("r1")
    project.apply(spec("four"))
    project.apply(spec("five"))

    lost = project.estate.erase_keys().revisions_lost

    refused = [f"r{n}" for n in range(1, 6) if project.deed("rollback", f"r{n}", "--plan").code == 1]
    assert list(lost) == refused == ["r1", "r2", "r3"]


@sqlite_only
def test_a_rollback_says_so_when_its_policies_are_erased(project):
    project.apply(spec("one"))
    project.apply(spec("two"))
    project.estate.rollback("r1")
    project.estate.rotate_key()
    project.estate.erase_keys()

    assert "no policy is checked" in project.deed("rollback", "r0", "--plan", code=2).err


def test_a_backup_holds_the_key_of_a_rotation_in_its_midst(project, tmp_path, monkeypatch):
    project.apply(spec("one"))
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    wrapped_copy = Keyring.wrapped_copy

    def then_rotate(keyring):
        monkeypatch.setattr(Keyring, "wrapped_copy", wrapped_copy)
        copy = wrapped_copy(keyring)
        project.estate.rotate_key()
        return copy

    monkeypatch.setattr(Keyring, "wrapped_copy", then_rotate)
    project.estate.backup(tmp_path / "backup")
    project.lose_log()
    shutil.rmtree(project.root / ".deed")

    assert project.estate.restore(tmp_path / "backup").key_missing is None


def cut_off(project):
    project.sql(
        "DELETE FROM EVENTS WHERE ROW >= (SELECT max(ROW) FROM EVENTS WHERE topic = 'transaction.opened')"
    )


def forge_a_signature(project):
    project.sql(
        "UPDATE EVENTS SET state = CAST(json_set(CAST(state AS TEXT), '$.signature', 'AAAA') AS BLOB)"
        " WHERE originator_id = 'chain' AND originator_version = 2"
    )


def lose_the_key(project):
    (project.root / ".deed/key").unlink()


def start_another_estate(project):
    project.lose_log()
    project.deed("init", "--new-estate", code=0)


@sqlite_only
@pytest.mark.parametrize("mishap", [cut_off, forge_a_signature, lose_the_key, start_another_estate])
def test_force_never_replaces_a_backup_with_a_worse_one(project, tmp_path, monkeypatch, mishap):
    project.apply(spec("one"))
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    project.estate.backup(tmp_path / "backup")
    project.estate.backup(tmp_path / "backup", force=True)
    good = (tmp_path / "backup").read_bytes()
    mishap(project)

    assert project.deed("backup", tmp_path / "backup", "--force").code in (5, 7)

    assert (tmp_path / "backup").read_bytes() == good


def test_a_restore_that_stops_halfway_does_not_pass_for_the_whole_log(project, tmp_path, monkeypatch):
    project.apply(spec("one"))
    project.estate.backup(tmp_path / "backup")
    project.lose_log()
    monkeypatch.setenv("DEED_CONFIG_DIR", str(tmp_path / "a new machine"))
    insert = Log.insert

    def only_the_first(log, rows):
        if rows[0].topic != "estate.created":
            raise LogUnavailable("database or disk is full")
        insert(log, rows)

    with monkeypatch.context() as full:
        full.setattr(archive, "_BYTES_A_WRITE", 1)
        full.setattr(Log, "insert", only_the_first)
        project.deed("restore", tmp_path / "backup", code=1)

    assert "cut off" in project.deed("apply", "--auto-approve", code=7).err
    project.deed("restore", tmp_path / "backup", code=0)
    project.deed("plan", code=0)


def spill(project, monkeypatch, error, before_intent=lambda: None):
    """Applies one creation, whose result the log refuses."""
    insert = Log.insert

    def failing(log, rows):
        topics = {row.topic for row in rows}
        if "change.started" in topics:
            before_intent()
        if topics & {"resource.created", "transaction.closed"}:
            raise error
        insert(log, rows)

    with monkeypatch.context() as outage, pytest.raises(StoreError, match="next command takes them in"):
        outage.setenv("DEED_STORE_PATIENCE", "0s")
        outage.setattr(Log, "insert", failing)
        project.apply(f"a: {pet()}")
    (path,) = project.root.glob(".deed/spill/*")
    return path


@sqlite_only
def test_a_newer_deeds_event_in_mid_apply_is_a_clear_error(project, monkeypatch):
    spill(project, monkeypatch, NewerEvent("resource.blessed", 1))

    assert (project.actions(), project.addresses()) == ({}, ["a"])


@sqlite_only
def test_a_result_is_taken_into_a_restored_log_that_lacks_its_start(project, monkeypatch, tmp_path):
    def back_up():
        with closing(sqlite3.connect(project.root / ".deed/log.db")) as log:
            log.execute("VACUUM INTO ?", [str(tmp_path / "backup")])

    spill(project, monkeypatch, LogUnavailable("disk I/O error"), back_up)
    project.lose_log()
    project.estate.restore(tmp_path / "backup")

    assert (project.actions(), project.addresses()) == ({}, ["a"])
    project.estate.verify()


@sqlite_only
def test_a_log_restored_from_before_a_transaction_takes_in_its_spill(project, monkeypatch, tmp_path):
    project.write(f"a: {pet()}").estate.plan()
    project.estate.backup(tmp_path / "backup")
    path = spill(project, monkeypatch, LogUnavailable("disk I/O error"))
    project.lose_log()
    project.estate.restore(tmp_path / "backup")

    assert (project.actions(), project.addresses(), path.exists()) == ({}, ["a"], False)


@sqlite_only
def test_a_spill_under_an_erased_key_opens_only_for_its_writer(project, monkeypatch, tmp_path):
    path = spill(project, monkeypatch, LogUnavailable("disk I/O error"))
    path.rename(tmp_path / "on another machine")
    project.deed("recover", "--absent", code=0)
    project.estate.rotate_key()
    project.estate.erase_keys()
    (tmp_path / "on another machine").rename(path)

    with monkeypatch.context() as another:
        another.setenv("DEED_CONFIG_DIR", str(tmp_path / "another"))
        assert str(path) in project.deed("plan", code=1).err
    assert (project.actions(), project.addresses()) == ({}, ["a"])


@sqlite_only
def test_a_time_gives_the_newest_revision_though_a_clock_ran_fast(project, monkeypatch):
    class Slow(datetime):
        @classmethod
        def now(cls, tz=None):
            return datetime.now(tz) - timedelta(minutes=5)

    project.apply(spec("one"))
    monkeypatch.setattr("deed.store.log.datetime", Slow)
    project.apply(spec("two"))

    assert project.attributes("a", at="today")["content"] == "two"


@sqlite_only
@pytest.mark.parametrize("damage", ["DROP TABLE steps", "DELETE FROM keys", "a page"])
def test_damaged_projections_are_a_clear_error_and_rebuild_mends_them(project, damage):
    project.apply(spec("one"))
    views = project.root / ".deed/views.db"
    with closing(sqlite3.connect(views, isolation_level=None)) as database:
        (start,) = database.execute(
            "SELECT (rootpage - 1) * page_size FROM sqlite_master, pragma_page_size WHERE name = 'steps'"
        ).fetchone()
        if damage != "a page":
            database.execute(damage)
    if damage == "a page":
        with views.open("r+b") as pages:
            pages.seek(start)
            pages.write(b"\xff" * 100)

    for command in ("plan", "verify"):
        assert "deed rebuild" in project.deed(command, code=1 if command == "plan" else 7).err
    project.deed("rebuild", code=0)

    project.deed("verify", code=0)
