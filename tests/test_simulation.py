"""A short run of the simulator, and proof that it can fail. `scripts/simulate.py` makes the long ones."""

import os
import subprocess
import sys

import pytest
from simulate import main
from simulation.histories import history_of, run_history


@pytest.mark.parametrize("seed", [1, 101])
def test_no_invariant_is_broken(seed, capsys):
    assert main(["--seed", str(seed), "--histories", "12"]) == 0, capsys.readouterr().out


def test_the_same_seed_gives_the_same_run_in_any_process():
    program = (
        "from simulation.histories import *\n"
        "for seed in (3, 5): print(*run_history(seed, history_of(seed, 12), verbose=True).transcript)"
    )
    runs = [
        subprocess.run(
            [sys.executable, "-c", program],
            env=os.environ | {"PYTHONHASHSEED": hashing, "PYTHONPATH": "scripts"},
            capture_output=True,
            check=True,
        ).stdout
        for hashing in "12"
    ]

    assert runs[0] == runs[1] and b"Created after" in runs[0]


def test_it_finds_a_planted_fault_and_shortens_its_history(monkeypatch, capsys):
    monkeypatch.setattr("deed.handlers.project.outbox.Outbox.spill", lambda outbox, store: [])

    assert main(["--seed", "1", "--histories", "30"]) == 1

    said = capsys.readouterr().out
    seed = int(said.split()[1])
    assert (
        said.count(": deed ")
        < sum(": deed " in line for line in run_history(seed, history_of(seed, 12)).transcript) + 1
    )
    assert "fallback" in said or "for good" in said
