"""The habits of the program itself: flags, JSON, exit codes and asking."""

import os
import pty
import re
import subprocess

import deed
import pytest
from deed.cli.main import all_commands, run
from support.project import file, pet
from support.tools import REPOSITORY

COMMANDS = [" ".join(command.words) for command in all_commands().table]


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_help_with_an_example_and_is_in_the_manual(command, capsys):
    assert run([*command.split(), "--help"]) == 0

    said = capsys.readouterr().out
    assert "Example: " in said and not re.search(r"<(bool|str|int|path|list)|\{[A-Z]", said)
    assert f"deed {command}" in (REPOSITORY / "docs/commands.md").read_text()


@pytest.mark.parametrize(
    "arguments", [["plan", "--nope"], ["nope"], ["state", "show"], ["log", "-n", "x"], ["plan", "-t", "=1"]]
)
def test_a_usage_error_is_1_and_in_json_a_document(project, arguments):
    assert project.deed(*arguments, code=1).err.startswith("Error: ")

    assert project.deed("--json", *arguments, code=1).json.items() >= {"code": 1, "kind": "error"}.items()


def test_common_flags_go_before_or_after_the_command_with_one_dash_or_two(project):
    project.write(f"pet: {pet()}")
    project.deed("--actor", "developer", "--reason=why not", "apply", "-auto-approve", code=0)

    (entry,) = project.deed("--json", "log", code=0).json
    shown = project.deed("state", "--json", "show", "pet", code=0).json

    assert (entry["actor"], entry["reason"], entry["revision"]) == ("developer", "why not", "r1")
    assert (shown["address"], shown["type"], shown["revision"], shown["attributes"]["length"]) == (
        "pet",
        "random_pet",
        1,
        2,
    )


def test_a_reason_that_looks_like_a_flag_stays_as_typed(project):
    project.write(f"pet: {pet()}").deed("apply", "--auto-approve", "--reason", "-replace", code=0)

    assert project.estate.log()[0].reason == "-replace"


@pytest.mark.parametrize("flags", [[], ["--json"]])
def test_apply_refuses_when_it_cannot_ask(project, flags):
    ran = project.write(f"note: {file('note.txt', 'x')}").deed("apply", *flags, code=5)

    assert "--auto-approve" in ran.text
    assert not project.has("note.txt")


@pytest.mark.parametrize(("answer", "code"), [("yes", 0), ("y", 1), ("", 1)])
def test_on_a_terminal_apply_shows_the_plan_and_takes_only_yes(project, answer, code):
    project.write(f"note: {file('note.txt', 'x')}")
    keyboard, terminal = pty.openpty()

    with project.start("apply", stdin=terminal) as applying:
        os.write(keyboard, f"{answer}\n".encode())
        said = applying.communicate()[0]

    os.close(keyboard)
    os.close(terminal)
    assert said.index("Plan: 1 to add") < said.index('Only "yes" goes ahead')
    assert (applying.returncode, project.has("note.txt")) == (code, code == 0)


def test_json_is_one_document_on_stdout_and_progress_is_on_stderr(project):
    ran = project.write(f"pet: {pet()}").deed("apply", "--auto-approve", "--json", code=0)

    assert (ran.json["added"], ran.json["plan"]["changes"][0]["addr"]) == (1, "pet")
    assert ran.err.startswith("pet: Creating...\n")


def test_a_failed_apply_says_why_and_what_was_done(project):
    (project.root / "blocker").touch()
    project.write(f"good: {pet()}\nbad: {file('blocker/x', 'x')}")

    ran = project.deed("apply", "--auto-approve", code=1)

    assert "Error: bad: " in ran.err
    assert "Apply failed. Resources: 1 added, 0 changed, 0 destroyed." in ran.out
    assert (
        project.deed("apply", "--auto-approve", "--json", code=1).json["result"]["failures"][0]["address"]
        == "bad"
    )


def test_escape_sequences_in_names_values_and_reasons_stay_text(project):
    note = file("note.txt", r"\u001b]0;owned\u0007")
    project.write(f'"a\\u001b[2J": {note}\nout: pravo.#Output & {{value: "\\u009b31m"}}')

    said = project.deed("apply", "--auto-approve", "--reason", "\x1b[31m", "--actor", "\x1b[1m", code=0).text
    (address,) = project.addresses()
    for command in (
        ["log", "-p"],
        ["log", "--csv"],
        ["show", "r1"],
        ["blame", address],
        ["state", "show", address],
        ["eval"],
        ["output"],
        ["verify"],
    ):
        said += project.deed(*command, code=0).text

    assert not set(said) & {"\x1b", "\x07", "\x9b"}


def test_a_closed_pipe_is_silent_and_stops_no_apply(project):
    project.write(f"note: {file('note.txt', 'x')}")

    with project.start("apply", "--auto-approve", stderr=subprocess.PIPE) as applying:
        applying.stdout.close()
        said = applying.stderr.read()

    assert (applying.returncode, project.has("note.txt")) == (0, True)
    assert "Error" not in said


def test_schema_prints_a_type_and_suggests_a_near_name(project):
    assert "length" in project.deed("schema", "hashicorp/random/random_pet", code=0).out
    assert (
        "Did you mean random_pet?" in project.write(f"pet: {pet()}").deed("schema", "random_pat", code=1).err
    )


def test_eval_fills_in_what_the_records_know(project):
    project.write(f'pet: {pet()}\nline: "I am \\(pet.id)"')
    project.deed("eval", "-c", "-e", "line", code=1)

    project.apply()

    assert (
        project.deed("eval", "-e", "line", "--json", code=0).json == f"I am {project.attributes('pet')['id']}"
    )


@pytest.mark.parametrize("flag", ["--reason", "--actor", "--meta", "--only", "--out"])
def test_bytes_that_are_not_utf8_are_refused_and_never_reach_the_log(project, flag):
    project.apply(f"pet: {pet()}", reason="déjà vu \N{ROCKET}")

    assert "is not UTF-8 text" in project.deed("plan", flag, "a=\udcff", code=1).err

    assert [each.reason for each in project.estate.log()] == ["déjà vu \N{ROCKET}"]


def test_comparing_revisions_refuses_flags_that_it_would_ignore(project):
    project.apply(f"pet: {pet()}")

    project.deed("diff", "r0", "r1", code=2)
    assert "compared whole" in project.deed("diff", "r0", "r1", "--only", "pet", code=1).err


def test_the_version_is_printed(capsys):
    assert (run(["--version"]), capsys.readouterr().out) == (0, f"deed {deed.__version__}\n")


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("deed rol", ["rollback"]),
        ("deed plan --repl", ["--replace"]),
        ("deed blame p", ["pet", "port"]),
        ("deed state show po", ["port"]),
        ("deed plan --replace pe", ["pet"]),
    ],
)
def test_a_shell_completes_commands_flags_and_addresses(project, typed, offered):
    project.apply(f"pet: {pet()}\nport: {pet()}\nother: {pet()}")
    asking = {"_DEED_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}

    with project.start(env=asking) as completing:
        assert completing.communicate()[0].split() == offered


@pytest.mark.parametrize(("variables", "coloured"), [({}, True), ({"NO_COLOR": "1"}, False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(project, monkeypatch, variables, coloured):
    monkeypatch.delenv("NO_COLOR", raising=False)
    screen, terminal = pty.openpty()

    with project.write(f"pet: {pet()}").start(
        "diff", stdout=terminal, stderr=subprocess.DEVNULL, env={"TERM": "xterm"} | variables
    ) as diffing:
        assert diffing.wait() == 2

    assert (b"\x1b[" in os.read(screen, 65536)) == coloured
    os.close(screen)
    os.close(terminal)
