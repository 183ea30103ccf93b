"""Backups, and the keys that seal the log."""

import base64
import json
import shutil

import pytest
from deed import KeyUnavailable
from support.project import file


def spec(content):
    return f"a: {file('a.txt', content)}\nsame: {file('same.txt', 'same')}\nout: pravo.#Output & {{value: same.id}}"


def test_a_backup_brings_back_a_lost_log_and_holds_no_bare_key(project, tmp_path):
    project.apply(spec("one"))
    key, before = project.read(".deed/key"), project.deed("log", "-p").out
    assert "It holds no key" in project.deed("backup", tmp_path / "backup", code=0).out
    (material,) = json.loads(key)["keys"]
    assert all(
        form not in (tmp_path / "backup").read_bytes()
        for form in (material.encode(), base64.b64decode(material))
    )
    project.lose_log()
    shutil.rmtree(project.root / ".deed")

    assert "values need key" in project.deed("restore", tmp_path / "backup", code=0).err

    (project.root / ".deed/key").write_text(key)
    assert project.deed("log", "-p").out == before
    project.deed("plan", code=0)


def test_with_a_passphrase_a_backup_is_enough_by_itself(project, tmp_path, monkeypatch):
    project.apply(spec("one"))
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    assert project.estate.backup(tmp_path / "backup").has_keys
    project.lose_log()
    shutil.rmtree(project.root / ".deed")

    project.estate.restore(tmp_path / "backup")

    assert project.attributes("a")["content"] == "one"


def test_restore_never_overwrites_events_that_the_backup_lacks(project, tmp_path):
    project.apply(spec("one"))
    project.estate.backup(tmp_path / "old")
    project.apply(spec("two"))
    project.estate.backup(tmp_path / "new")

    assert "holds events that the backup lacks" in project.deed("restore", tmp_path / "old", code=5).err
    project.lose_log()
    project.deed("restore", tmp_path / "old", code=0)
    assert project.estate.verify().revision == "r1"
    assert project.estate.restore(tmp_path / "new").links_added > 0
    assert project.estate.verify().revision == "r2"


def test_a_damaged_backup_restores_nothing(project, tmp_path):
    project.apply(spec("one"))
    project.estate.backup(tmp_path / "backup")
    project.lose_log()
    shutil.rmtree(project.root / ".deed")
    whole = (tmp_path / "backup").read_bytes()

    for damaged in (whole.replace(b"tester", b"mallet"), whole[: len(whole) // 2], b"", b"hello"):
        (tmp_path / "backup").write_bytes(damaged)
        assert project.deed("restore", tmp_path / "backup").code in (1, 7)
        assert not project.has(".deed/log.db")


def test_a_backup_taken_in_mid_apply_is_consistent(project, cloud, tmp_path):
    cloud.write("""
        first: $s.#Resource.scripted_thing & {name: "first"}
        second: $s.#Resource.scripted_thing & {name: "second", zone: first.id}
    """)
    cloud.on("create", "second", "hang")
    with project.start("apply", "--auto-approve", forked=True) as applying:
        cloud.wait_for("create", "second")
        project.deed("backup", tmp_path / "backup", code=0)
        cloud.release()
        assert applying.wait() == 0
    project.lose_log()

    project.estate.restore(tmp_path / "backup")

    project.deed("verify", code=0)
    assert (project.addresses(), project.actions()) == (["first"], {"second": "unknown"})


def test_without_the_key_values_say_which_is_needed_and_auditing_still_works(project):
    project.apply(spec("one"))
    key = project.estate.keys().current
    (project.root / ".deed/key").unlink()

    for command in (
        ["state", "show", "a"],
        ["plan"],
        ["apply", "--auto-approve"],
        ["rollback", "r1"],
        ["output"],
    ):
        assert f"key {key} is needed" in project.deed(*command, code=1).err
    for command in (
        ["log", "-p"],
        ["log", "--csv"],
        ["show", "r1"],
        ["blame", "a"],
        ["state", "list"],
        ["verify"],
        ["rebuild"],
    ):
        assert project.deed(*command, code=0).out
    assert not project.has(".deed/key")


def test_a_wrapped_key_needs_its_passphrase(project, monkeypatch):
    project.apply(spec("one"))
    project.estate.wrap_keys("correct horse")

    with pytest.raises(KeyUnavailable, match="is wrapped"):
        project.attributes("a")
    monkeypatch.setenv("DEED_PASSPHRASE", "wrong")
    with pytest.raises(KeyUnavailable, match="does not open"):
        project.attributes("a")
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    assert project.estate.rotate_key().wrapped
    assert project.attributes("a")["content"] == "one"


def test_the_key_can_live_elsewhere(project, monkeypatch, tmp_path):
    monkeypatch.setenv("DEED_KEY_FILE", str(tmp_path / "vault/key"))

    project.apply(spec("one"))

    assert (project.has(".deed/key"), project.attributes("a")["content"]) == (False, "one")


def test_rotating_keeps_the_past_and_erasing_destroys_it(project):
    project.apply(spec("one"))
    project.apply(spec("two"))
    old = project.estate.keys().current
    assert project.estate.rotate_key().older == (old,)
    assert project.attributes("a", at="r1")["content"] == "one"
    assert "Revisions that lose rollback: r1\n" in project.deed("key", "erase", code=5).out

    project.deed("key", "erase", "--auto-approve", code=0)

    assert len(json.loads(project.read(".deed/key"))["keys"]) == 1
    for command in (
        ["state", "show", "a", "--at", "r1"],
        ["rollback", "r1", "--auto-approve"],
        ["checkout", "r1", "x"],
    ):
        assert f"key {old} is needed, and it was erased" in project.deed(*command, code=1).err
    project.deed("rebuild", code=0)
    project.deed("verify", code=0)
    project.deed("plan", code=0)
    project.apply(spec("three"))
    project.estate.rollback("r2")
    assert project.read("a.txt") == "two"
    assert [each.verdict for each in project.estate.replay().transactions] == ["not replayable"] * 2 + [
        "same"
    ] * 2


def test_the_current_key_cannot_be_erased(project):
    project.apply(spec("one"))

    assert (
        "deed key rotate"
        in project.deed("key", "erase", project.estate.keys().current, "--auto-approve", code=5).err
    )


def test_restoring_a_newer_backup_brings_its_newer_keys(project, tmp_path, monkeypatch):
    monkeypatch.setenv("DEED_KEY_FILE", str(tmp_path / "key"))
    monkeypatch.setenv("DEED_PASSPHRASE", "correct horse")
    project.apply(spec("one"))
    older = (tmp_path / "key").read_bytes()
    project.estate.rotate_key()
    project.apply(spec("two"))
    project.estate.backup(tmp_path / "backup")
    (tmp_path / "key").write_bytes(older)

    assert project.estate.restore(tmp_path / "backup").key_missing is None

    assert project.attributes("a")["content"] == "two"
