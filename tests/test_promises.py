"""What each release stored still opens, and programs written against it still work."""

import json
import shutil

import pytest
from deed import Estate
from deed.domain.release import VERSION
from interface import interface
from keep_release import RELEASES, answers, unpack
from kept_estates import ESTATES, acting_as

each_release = pytest.mark.parametrize("kept", sorted(RELEASES.iterdir()), ids=lambda path: path.name)
each_estate = pytest.mark.parametrize(
    ("estate", "kept"),
    [
        pytest.param(estate, kept, id=str(kept.relative_to(RELEASES)))
        for release in sorted(RELEASES.iterdir())
        for estate in ESTATES
        if (kept := release / estate.folder).is_dir()
    ],
)


def as_then(now, then):
    """Today's answer, without the keys that it has gained."""
    if isinstance(now, dict) and isinstance(then, dict):
        return {key: as_then(now[key], then[key]) for key in now if key in then}
    if isinstance(now, list) and isinstance(then, list) and len(now) == len(then):
        return list(map(as_then, now, then))
    return now


def test_this_release_is_kept():
    assert (RELEASES / VERSION).is_dir() or "dev" in VERSION, "Run scripts/keep_release.py."


@each_release
def test_no_name_argument_flag_setting_or_event_is_gone(kept):
    assert set((kept / "interface.txt").read_text().splitlines()) - interface() == set()


@each_estate
def test_its_files_give_the_answers_that_they_gave(estate, kept, tmp_path):
    unpack(kept, tmp_path)

    today = answers(estate, tmp_path)

    for asked, then in json.loads((kept / "answers.json").read_text()).items():
        now = today[asked]
        if "keys" in then:
            now["keys"] = sorted(set(now["keys"]) & set(then["keys"]))
        assert as_then(now, then) == then, asked
    with acting_as(estate.member):
        assert Estate(tmp_path).replay().verdict == "same"


@each_estate
def test_its_backup_restores_into_postgresql(estate, kept, tmp_path, postgres, monkeypatch):
    shutil.copytree(kept / "project", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DEED_STORE", postgres.url)
    monkeypatch.setenv("DEED_KEY_FILE", str(shutil.copy(kept / "key", tmp_path)))
    head = json.loads((kept / "answers.json").read_text())["verify"]["answer"]["head"]

    with acting_as(estate.member):
        restored = Estate(tmp_path)
        restored.restore(tmp_path / "estate.backup")

        assert restored.verify().head == head
        assert restored.replay().verdict == "same"
