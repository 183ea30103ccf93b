"""Each mistake gets one message, with its place and a hint, and nothing is recorded as done."""

import shutil

import pytest
from support.project import Project, file, pet

pytestmark = pytest.mark.slow_on_postgres

MISTAKES = {
    "syntax": ("pet: {length: 2", "main.cue:"),
    "conflict": (f"pet: {pet('length: 2')}\npet: length: 3", "conflicting values"),
    "attribute": (f"pet: {pet('lenght: 2')}", "Did you mean length?"),
    "type": ("pet: $random.#Resource.random_pett & {}", "Did you mean random_pet?"),
    "required": ('note: $local.#Resource.local_file & {content: "x"}', "note.filename"),
    "cycle": (f"a: {pet('prefix: b.id')}\nb: {pet('prefix: a.id')}", "a -> b -> a"),
    "provider's rule": ('note: $local.#Resource.local_file & {filename: "x"}', "note: "),
}


@pytest.mark.parametrize("mistake", MISTAKES)
@pytest.mark.sqlite_only
def test_a_mistake_in_the_spec(project, mistake):
    body, expected = MISTAKES[mistake]
    project.write(body)

    for command, code in (("validate", 6), ("plan", 1), ("apply", 6)):
        ran = project.deed(command, code=code)
        assert ran.err.count("Error: ") == 1
        assert expected in ran.err
        assert "./main.cue:" in ran.err
        assert "Hint: " in ran.err
    assert all(each.outcome == "failed" and each.revision is None for each in project.estate.log())


def test_a_provider_that_cannot_be_found(project, monkeypatch):
    (project.root / "mirror").mkdir()
    monkeypatch.setenv("DEED_PROVIDER_SOURCES", "mirror")
    (project.root / "main.cue").write_text(
        'package p\nimport "pravo.dev/providers/acme/nothing"\n$n: nothing.#Provider\n'
    )

    ran = project.deed("apply", "--auto-approve", code=1)

    assert all(part in ran.err for part in ("acme/nothing", "./main.cue:2:", "Hint: "))


def test_a_provider_that_dies_at_start_shows_what_it_said(project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    cloud.executable.write_text("#!/bin/sh\necho 'libfoo.so is missing' >&2\nexit 3\n")

    ran = project.deed("apply", "--auto-approve", code=1)

    assert "libfoo.so is missing" in ran.err
    assert "Hint: " in ran.err
    assert project.addresses() == []


@pytest.mark.parametrize(
    "command", ["plan", "apply --auto-approve", "state list", "log", "drift", "init", "diff"]
)
def test_a_fresh_clone_never_reads_as_create_everything(project, command):
    project.apply(f"note: {file('note.txt', 'x')}")
    project.lose_log()
    shutil.rmtree(project.root / ".deed")

    ran = project.deed(*command.split(), code=1)

    assert "there is no log at" in ran.err
    assert "deed init --new-estate" in ran.err
    assert not project.has(".deed/log.db")


def test_new_estate_starts_again_but_never_over_a_log(project):
    project.apply(f"pet: {pet()}")
    first = project.read("deed.toml")
    project.deed("init", "--new-estate", code=1)
    project.lose_log()
    shutil.rmtree(project.root / ".deed")

    project.deed("init", "--new-estate", code=0)

    assert project.read("deed.toml") != first
    assert project.actions() == {"pet": "create"}


@pytest.mark.sqlite_only
def test_another_estates_log_is_refused(project, tmp_path, monkeypatch):
    other = Project(tmp_path / "other")
    other.apply(f"pet: {pet()}")
    project.apply(f"pet: {pet()}")
    monkeypatch.setenv("DEED_STORE", str(other.root / ".deed/log.db"))

    assert "is of estate" in project.deed("plan", code=1).err


@pytest.mark.sqlite_only
def test_a_log_that_is_not_a_database(project):
    project.apply(f"pet: {pet()}")
    (project.root / ".deed/log.db").write_text("not a database, though long enough to look like one" * 9)

    assert "log.db cannot be" in project.deed("plan", code=1).err


def test_eventsourcings_own_variables_cannot_move_the_log(project, monkeypatch):
    monkeypatch.setenv("PERSISTENCE_MODULE", "eventsourcing.popo")
    monkeypatch.setenv("DEED_PERSISTENCE_MODULE", "eventsourcing.popo")
    monkeypatch.setenv("SQLITE_DBNAME", ":memory:")

    project.apply(f"pet: {pet()}")

    assert project.addresses() == ["pet"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ("estate = ", "deed.toml is not valid TOML"),
        ("provider_source = []", "Did you mean provider_sources?"),
        ("provider_sources = 3", "provider_sources: Input should be a list"),
    ],
)
def test_a_mistake_in_the_settings(project, settings, expected):
    (project.root / "deed.toml").write_text(settings + "\n")

    assert expected in project.write(f"pet: {pet()}").deed("plan", code=1).err


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_settings_keep_their_comments_however_they_were_saved(project, encoding):
    signers = '# ours\r\nprovider_sources = ["conda-forge"]'
    (project.root / "deed.toml").write_bytes(signers.encode(encoding))

    project.apply(f"pet: {pet()}")

    assert project.read("deed.toml").startswith('# ours\nprovider_sources = ["conda-forge"]\nestate = "')


@pytest.mark.parametrize(
    ("lock", "expected"),
    [
        ("providers: {", "deed.lock.cue, line 1"),
        ("format: 99", "format 99"),
        ("providers: a: version: 1", "version"),
    ],
)
def test_a_damaged_or_newer_lock_file(project, lock, expected):
    (project.root / "deed.lock.cue").write_text(lock)

    assert expected in project.write(f"pet: {pet()}").deed("plan", code=1).err


def test_apply_pins_what_it_used_and_plan_does_not(project):
    project.write(f"pet: {pet()}").estate.plan()
    assert not project.has("deed.lock.cue")

    version = project.apply().plan.providers["registry.opentofu.org/hashicorp/random"]

    assert f'version: "{version}"' in project.read("deed.lock.cue")


def test_pravos_lock_file_is_read_where_ours_is_absent(project):
    pin = 'providers: "registry.opentofu.org/hashicorp/random": {version: "0.0.1", hashes: {}}'
    (project.root / "pravo.lock.cue").write_text(pin)

    assert "0.0.1" in project.write(f"pet: {pet()}").deed("plan", code=1).err


@pytest.mark.parametrize("attribute", ["@if(prod)", "@ignore()"])
def test_a_spec_that_is_all_left_out_is_not_taken_for_a_wish_to_destroy(project, attribute):
    project.apply(f"pet: {pet()}")
    (project.root / "main.cue").write_text(f"{attribute}\n{project.read('main.cue')}")

    assert "left out by its @if or @ignore" in project.deed("apply", "--auto-approve", code=6).err
    assert project.addresses() == ["pet"]


def test_an_emptied_spec_is_not_taken_for_a_wish_to_destroy(project):
    project.apply(f"pet: {pet()}")
    (project.root / "main.cue").write_text("\n")

    assert "files are empty" in project.deed("apply", "--auto-approve", code=6).err
