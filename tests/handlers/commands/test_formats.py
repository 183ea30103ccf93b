"""What deed stores carries a format number, and a later release's is refused by name."""

import json
import re

import pytest
from deed.domain.events import LOG_FORMAT
from support.project import pet

OUTPUT = "o: pravo.#Output & {value: 1}"


def test_a_newer_log_is_refused_and_left_as_it_is(project, monkeypatch):
    with monkeypatch.context() as later_release:
        later_release.setattr("deed.store.store.LOG_FORMAT", LOG_FORMAT + 1)
        later_release.setattr("deed.store.log.LOG_FORMAT", LOG_FORMAT + 1)
        project.apply(OUTPUT)
    before = project.sql("SELECT count(*) FROM EVENTS")

    for command in ("plan", "apply --auto-approve", "log", "state list", "verify", "rebuild", "init"):
        said = project.deed(*command.split(), code=1).err
        assert re.search(f"the log at .* has format {LOG_FORMAT + 1}, from a newer deed", said), command
    assert project.sql("SELECT count(*) FROM EVENTS") == before


@pytest.mark.sqlite_only
@pytest.mark.parametrize(
    ("name", "command", "form"),
    [
        ("saved.plan", "apply FILE", '{"format": %s, "all": "new"}'),
        ("seen.yaml", "plan --against recorded --recorded FILE", "format: %s\nall: new"),
        ("deed.lock.cue", "init --upgrade", 'format: %s\nproviders: ["new"]'),
    ],
)
def test_a_file_carries_its_format_and_a_newer_one_is_refused(project, name, command, form):
    project.write(f"pet: {pet()}").deed("init", code=0)
    project.deed(
        "plan", "--out", project.root / "saved.plan", "--capture", project.root / "seen.yaml", code=2
    )
    path = project.root / name
    words = [path if word == "FILE" else word for word in command.split()]
    assert re.search(r'^(  "format": 1,|format: 1)$', path.read_text(), re.MULTILINE)

    for newer in (2, "2"):
        path.write_text(text := form % json.dumps(newer))
        assert f"{name} has format 2, from a newer deed" in project.deed(*words, code=1).err
        assert path.read_text() == text
    for damaged in (0, 1.5, True, "\x1b[2J", None):
        path.write_text(form % json.dumps(damaged))
        assert f"{name}: its `format` must be a whole number" in project.deed(*words, code=1).err
