"""Slips of the hand and of the shell: none is taken for something else, and none ends in a traceback."""

import errno
import io
import os
import resource
import sqlite3
import subprocess
import sys
from pathlib import Path

import pytest
from deed.cli import main
from deed.cli.main import run
from deed.domain.errors import KeyUnavailable, StoreError
from deed.handlers.project.session import Session
from deed.store.archive import write_archive
from deed.store.errors import LogUnavailable
from deed.store.keyring import KeyFile, Keyring
from deed.store.log import Log
from deed.store.sqlite import SQLiteBackend
from support.project import Project, pet


class FullDisk(io.StringIO):
    def write(self, text):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def test_what_was_meant_as_a_target_never_destroys_everything(project):
    project.apply(f"one: {pet()}\ntwo: {pet()}")
    (project.root / "main.cue").unlink()

    for slip in (["-target=one"], ["-target", "one"], ["-t", "one"]):
        assert "--only" in project.deed("destroy", *slip, "-auto-approve", code=1).err
    assert "No such option: --traget" in project.deed("destroy", "-traget=one", "-auto-approve", code=1).err

    assert project.addresses() == ["one", "two"]


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["apply", "-auto-aprove"], "--auto-approve"),
        (["plan", "-var", "a=b"], "Use -t KEY=VALUE"),
        (["--", "destroy", "--auto-approve"], "-- cannot come before"),
        (["--reason", "apply"], "no command follows"),
        (["plan", "-C", ""], "-C is empty"),
        (["checkout", "r1", "", "--force"], "DIR is empty"),
        (["plan", "--policy", "a.cue", "--policy="], "--policy is empty"),
        (["plan", "--out", "-"], "--out cannot be -"),
        (["state", "export-tfstate", "-"], "FILE cannot be -"),
        (["log", "--csv", "--events"], "cannot be used together"),
        (["log", "--since", ""], "is not a time"),
        (["log", "--since", "today", "--until", "2020-01-01"], "is later than"),
        (["log", "-C", "~no-such-user/x"], "is not a directory"),
        (["show", "x" * 300], "too long"),
    ],
)
def test_a_slip_is_named_and_nothing_is_written(project, monkeypatch, arguments, said):
    monkeypatch.chdir(project.root)

    assert said in project.deed(*arguments, code=1).err
    assert list(project.root.iterdir()) == []


def test_no_command_runs_after_version(project):
    assert project.deed("--version", "destroy", "--auto-approve", code=0).out.count("\n") == 1


@pytest.mark.parametrize(
    "command", ["destroy --auto-approve", "plan --destroy", "log", "state list", "output", "locks", "recover"]
)
def test_a_directory_that_is_no_project_is_not_an_empty_estate(project, command):
    (project.root / "deed.toml").touch()
    below = Project(project.root / "out")

    said = below.deed(*command.split(), code=1).err

    assert "is no project" in said
    assert f"There is a project at {project.root}." in said
    assert list(below.root.iterdir()) == []


def test_a_checkout_never_overwrites_another_estates_spec(project, tmp_path):
    project.apply(f"pet: {pet()}")
    other = Project(tmp_path / "other").write("kept: true")
    other.estate.init()

    assert "another estate" in project.deed("checkout", "r1", other.root, "--force", code=5).err
    assert "kept" in other.read("main.cue")
    for _ in range(2):
        project.deed("checkout", "r1", tmp_path / "own", code=0)


def test_an_empty_duration_is_not_for_ever(project):
    project.apply(f"pet: {pet()}")

    assert "not a length of time" in project.deed("lock", "pet", "--reason=x", "--for=", code=1).err
    assert project.estate.locks() == []


def test_a_deleted_working_directory(tmp_path, monkeypatch, capsys):
    (gone := tmp_path / "gone").mkdir()
    monkeypatch.chdir(gone)
    gone.rmdir()

    assert run(["plan"]) == 1
    assert "the working directory has been deleted" in capsys.readouterr().err


@pytest.mark.parametrize("arguments", [["--help"], ["--version"], ["log", "--json"]])
def test_output_that_cannot_be_written_is_said_on_stderr(project, monkeypatch, capsys, arguments):
    monkeypatch.chdir(project.write("").root)
    monkeypatch.setattr(sys, "stdout", FullDisk())

    assert run(arguments) == 1
    assert capsys.readouterr().err.startswith("Error: the output cannot be written: No space left")


@pytest.mark.parametrize(
    ("closing", "code", "said"),
    [
        ("--version >&-", 1, "Error: the output cannot be written"),
        ("--version 2>&-", 0, "deed "),
        ("key wrap <&-", 1, "Error: no passphrase is given"),
    ],
)
def test_a_closed_stream(project, closing, code, said):
    program = Path(sys.executable).with_name("deed")

    ran = subprocess.run(
        ["sh", "-c", f'"$0" {closing}', program], cwd=project.root, capture_output=True, text=True
    )

    assert (ran.returncode, (ran.stdout + ran.stderr)[: len(said)]) == (code, said)


def test_ctrl_c_while_the_flags_are_read_is_as_at_any_other_time(project, monkeypatch):
    def pressed(words) -> None:
        raise KeyboardInterrupt

    monkeypatch.setattr(main, "_parser_for", pressed)

    assert project.deed("plan", "--json", code=1).json["error"] == "interrupted"


def test_help_offers_no_value_for_a_switch_and_heeds_no_color(project, monkeypatch):
    monkeypatch.setattr("typer.rich_utils.FORCE_TERMINAL", True)
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.delenv("NO_COLOR", raising=False)

    plain = project.deed("--no-color", "plan", "--help", code=0).out

    assert "[OPTIONS] [DIR]" in plain
    assert "<bool>" not in plain
    assert "\x1b" not in plain
    assert "\x1b" in project.deed("plan", "--help", code=0).out


def test_a_shell_completes_after_a_common_flag(project, monkeypatch, capsys):
    project.apply(f"pet: {pet()}")
    monkeypatch.setenv("_DEED_COMPLETE", "complete_bash")

    for typed, offered in (("state show p", "pet"), ("rol", "rollback")):
        monkeypatch.setenv("COMP_WORDS", f"deed -C '{project.root}' {typed}")
        monkeypatch.setenv("COMP_CWORD", str(3 + typed.count(" ")))
        with pytest.raises(SystemExit):
            run([])
        assert capsys.readouterr().out.split() == [offered]


def test_patience_is_in_seconds_and_a_bad_one_is_named(project, monkeypatch):
    project.write(f"pet: {pet()}")
    monkeypatch.setenv("DEED_STORE_PATIENCE", "long")
    assert "DEED_STORE_PATIENCE" in project.deed("apply", "--auto-approve", code=1).err

    monkeypatch.setenv("DEED_STORE_PATIENCE", "120")
    assert project.apply().added == 1


def test_nothing_vouches_for_a_key_that_is_lost(project):
    project.estate.init()
    assert "Warning" not in project.deed("key", "show", code=0).err
    (project.root / ".deed/key").unlink()

    for command in (["key", "show"], ["backup", project.root / "copy"]):
        assert "Put the estate's key file back" in project.deed(*command, code=0).err


def test_a_key_or_a_log_that_is_only_out_of_reach_is_not_called_damaged(tmp_path):
    class ReadOnly(SQLiteBackend):
        def recorder(self, *, create):
            sqlite3.connect(f"{(tmp_path / 'log').as_uri()}?mode=ro", uri=True).execute("CREATE TABLE t (c)")

    (tmp_path / "log").touch()
    with pytest.raises(LogUnavailable, match="Make it and its directory writable"):
        Log(ReadOnly(tmp_path / "log"))
    with pytest.raises(KeyUnavailable, match="Check the path and its permissions"):
        Keyring(KeyFile.at(tmp_path), None).key("any")


def test_a_backup_with_no_room_does_not_blame_the_log(project):
    project.estate.init()
    backup = project.root / "copy"
    soft, hard = resource.getrlimit(resource.RLIMIT_FSIZE)
    with Session(project.root) as session:
        log = session.open_existing().log
        resource.setrlimit(resource.RLIMIT_FSIZE, (1024, hard))
        try:
            with pytest.raises(StoreError, match=f"the backup {backup} cannot be written"):
                write_archive(log, backup, None, up_to=log.head().link)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, (soft, hard))

    assert not backup.exists()


@pytest.mark.parametrize(("path", "said"), [("a\\u0000b", "holds a NUL"), ("loop", "loop")])
@pytest.mark.parametrize("place", ["store", "outputs"])
def test_a_path_that_leads_nowhere_is_named(project, place, path, said):
    (project.root / "loop").symlink_to("loop")
    project.write(f'r: pravo.#RemoteOutputs & {{state: path: "{path}"}}' if place == "outputs" else "")
    if place == "store":
        (project.root / "deed.toml").write_text(f'store = "{path}"')

    assert said in project.deed("plan", code=1).err


def test_a_source_under_the_home_of_nobody_is_no_directory(project, monkeypatch):
    monkeypatch.setenv("DEED_PROVIDER_SOURCES", "~nobody-at-all/x")

    assert "is not a directory" in project.write(f"one: {pet()}").deed("plan", code=1).err


def test_a_state_file_is_found_as_any_other_is_from_the_working_directory(project, tmp_path, monkeypatch):
    project.apply(f"one: {pet()}")
    monkeypatch.chdir(tmp_path)

    project.deed("state", "export-tfstate", "out.tfstate", code=0)
    project.deed("state", "import-tfstate", "out.tfstate", "--dry-run", "--force", code=0)

    assert ((tmp_path / "out.tfstate").exists(), project.has("out.tfstate")) == (True, False)


def test_a_type_without_its_family_and_an_empty_selection_get_a_hint(project):
    assert "write #Resource.random_pet" in project.write("one: $random.random_pet").deed("plan", code=1).err
    project.write(f"one: {pet()}")
    assert "Hint: Name an address" in project.deed("plan", "--only", "", code=1).err


def test_no_record_can_be_moved_to_where_unmanaged_objects_are_listed(project):
    project.apply(f"a: {pet()}")

    assert "cannot hold a record" in project.deed("state", "mv", "a", "$unmanaged.random_pet.a", code=5).err
    assert project.addresses() == ["a"]


def test_a_misspelt_allow_destroy_is_pointed_out(project):
    project.apply(f"database: {pet('$lifecycle: prevent_destroy: true')}")
    project.write("")

    said = project.deed("plan", "--allow-destroy", "databse", code=1).text

    assert (
        "--allow-destroy databse allows nothing: no record has that address. Did you mean database?" in said
    )
    assert (
        "allows nothing"
        not in project.deed("apply", "--auto-approve", "--allow-destroy", "database", code=0).text
    )


@pytest.mark.parametrize(
    "landing", ["interrupt()", "class Made: field = type('Field', (), {'__set_name__': interrupt})()"]
)
def test_ctrl_c_while_deed_is_loaded_gives_no_traceback(project, tmp_path, landing):
    (tmp_path / "early").mkdir()
    (tmp_path / "early/typer.py").write_text(
        f"import signal\ndef interrupt(*_): signal.raise_signal(signal.SIGINT)\n{landing}"
    )

    started = project.start("plan", env={"PYTHONPATH": str(tmp_path / "early")})

    assert (started.communicate()[0], started.returncode) == ("Error: interrupted\n", 1)
