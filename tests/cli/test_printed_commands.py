"""A command that deed prints can be pasted into a shell, and whatever is recorded can be named."""

import re
import shlex

import pytest
from support.project import pet

KEYS = ["eu $(touch PASTED)", "it's; touch PASTED", 'a,b\\"', "", "*"]


@pytest.mark.parametrize("key", KEYS)
def test_hints_quote_the_address(project, key):
    address = f'pets."{key}"'
    project.apply(f'pets: "{key}": {pet("$lifecycle: prevent_destroy: true")}')
    twice = project.deed("import", address, "x", code=5).err
    protected = project.deed("destroy", "--auto-approve", "--only", address, code=5).err
    project.estate.lock(address, reason="outage")
    frozen = project.deed("destroy", "--auto-approve", "--allow-destroy", address, code=4).err

    assert shlex.split(re.search(r"`(deed state rm .*)` first", twice)[1]) == ["deed", "state", "rm", address]
    assert shlex.split(re.search(r"Pass (.*), or set", protected)[1]) == ["--allow-destroy", address]
    assert shlex.split(re.search(r"`(deed unlock .*)`;", frozen)[1]) == ["deed", "unlock", address]


def test_a_pasted_hint_runs_nothing_else(project):
    project.apply(f'pets: "{KEYS[0]}": {pet()}')
    project.deed("lock", f'pets."{KEYS[0]}"', "--reason", "outage", code=0)

    hint = re.search(r"`(deed unlock .*)`;", project.deed("destroy", "--auto-approve", code=4).err)[1]
    project.shell(hint, cwd=project.root)

    assert (project.estate.locks(), project.has("PASTED")) == ([], False)


def test_an_address_past_the_limit_is_never_recorded(project):
    long = "x" * 9_999
    assert "longer than the limit" in project.write(f"m: {long}: {pet()}").deed("plan", code=1).err

    project.apply(f"m: abc: {pet()}")
    assert "longer than the limit" in project.deed("state", "mv", "m", long, code=1).err
