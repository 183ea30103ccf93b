"""The shared reference page and conformance cases, and the demo."""

import os
import subprocess
import sys

import pytest
from support import forked_deed
from support.tools import REPOSITORY


def run(*command):
    path = forked_deed.search_path()
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_resources_page(shared):
    said = run(sys.executable, shared / "tools/run-page", shared / "reference/resources.md")

    assert said == "14 passed, 0 failed\n"


def test_cue_conformance(shared):
    said = run(sys.executable, shared / "tools/run-cue-cases", "--need", "core=95,cycle=80,stdlib=90")

    assert said.endswith(" 0 crashes\n")


@pytest.mark.slow
def test_the_demo_ends_where_it_began():
    said = run(REPOSITORY / "scripts/demo").splitlines()

    cards = [line for line in said if line.startswith(("Hello, ", "Go away, "))]
    assert [card.partition(",")[0] for card in cards] == ["Hello", "Go away", "Hello"]
    assert cards[0] == cards[2]
