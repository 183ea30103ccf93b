"""What each release stored still opens, and programs written against it still work."""

import json
import shutil

import pytest
from deed import Estate
from deed.domain.release import VERSION
from interface import interface
from keep_release import RELEASES, answers, unpack

each_release = pytest.mark.parametrize("kept", sorted(RELEASES.iterdir()), ids=lambda path: path.name)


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


@each_release
def test_its_log_plan_capture_and_lock_file_give_the_answers_that_they_gave(kept, tmp_path):
    unpack(kept, tmp_path)

    today = answers(tmp_path)

    for asked, then in json.loads((kept / "answers.json").read_text()).items():
        now = today[asked]
        if "keys" in then:
            now["keys"] = sorted(set(now["keys"]) & set(then["keys"]))
        assert as_then(now, then) == then, asked
    assert Estate(tmp_path).replay().verdict == "same"


@each_release
def test_its_backup_restores_into_postgresql(kept, tmp_path, postgres, monkeypatch):
    shutil.copytree(kept / "project", tmp_path, dirs_exist_ok=True)
    monkeypatch.setenv("DEED_STORE", postgres.url)
    monkeypatch.setenv("DEED_KEY_FILE", str(shutil.copy(kept / "key", tmp_path)))
    estate = Estate(tmp_path)

    estate.restore(tmp_path / "estate.backup")

    assert estate.verify().head == json.loads((kept / "answers.json").read_text())["verify"]["answer"]["head"]
    assert estate.replay().verdict == "same"
