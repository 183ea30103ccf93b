"""A large value is in the log once, and is read back whole by everything."""

import base64
import json
import random

import pytest
from deed.domain.values.value import Typed
from deed.store import log as log_module
from deed.store.large_values import LARGE_BYTES
from support.scripted import thing


def text(seed, size=LARGE_BYTES + 1000):
    return "é" + base64.b64encode(random.Random(seed).randbytes(size))[:size].decode()


def logged_bytes(project, tmp_path):
    project.estate.backup(copy := tmp_path / f"{random.getrandbits(64)}.db")
    return copy.stat().st_size


LARGE = {
    "text": lambda seed: text(seed),
    "map": lambda seed: {f"k{number:04}": text(seed * 9999 + number, 200) for number in range(1400)},
}


@pytest.mark.parametrize("kind", LARGE)
def test_a_change_stores_the_value_once_and_history_gives_each_version(project, cloud, tmp_path, kind):
    name = {"text": "note", "map": "tags"}[kind]

    def change(seed, size=0):
        cloud.write(f"a: {thing('a', f'size: {size}, {name}: {json.dumps(LARGE[kind](seed))}')}")
        project.apply()
        return logged_bytes(project, tmp_path)

    first, second = change(1), change(2)

    assert second - first < 3 * LARGE_BYTES  # the spec's text, and the value
    assert [project.attributes("a", at=at)[name] for at in ("r1", "r2")] == [LARGE[kind](1), LARGE[kind](2)]
    project.estate.rollback("r1")
    assert logged_bytes(project, tmp_path) - second < LARGE_BYTES / 4
    assert cloud.objects()[0][name] == LARGE[kind](1)
    for command in (["rebuild"], ["verify"], ["replay", "--all"]):
        project.deed(*command, code=0)


def test_a_large_value_inside_a_dynamic_one_keeps_its_type(project, cloud):
    cloud.write(f"a: {thing('a', f'extra: {{big: {json.dumps(text(1))}, small: 1}}')}")
    project.apply()
    extra = project.attributes("a")["extra"]
    assert (extra.value if isinstance(extra, Typed) else extra) == {"big": text(1), "small": 1}
    assert project.actions() == {}


def test_erasing_the_key_that_first_sealed_it_leaves_todays_record_whole(project, cloud):
    cloud.write(f"a: {thing('a', f'note: {json.dumps(text(1))}')}")
    project.apply()
    project.deed("key", "rotate", code=0)
    project.deed("key", "erase", "--auto-approve", code=0)

    assert project.attributes("a")["note"] == text(1)
    assert project.actions() == {}


@pytest.mark.parametrize("page_bytes", [1, 3000])
def test_pages_of_any_size_give_the_same_log(project, cloud, monkeypatch, page_bytes):
    cloud.write(f"a: {thing('a')}\nb: {thing('b')}")
    project.apply()
    whole = project.estate.verify()
    monkeypatch.setattr(log_module, "_PAGE_BYTES", page_bytes)
    assert project.estate.verify() == whole
