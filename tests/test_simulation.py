"""A short run of the simulator, and proof that it can fail. `scripts/simulate.py` makes the long ones."""

import os
import shutil
import subprocess
import sys

import pytest
from simulate import main
from simulation.faults import Fault
from simulation.hints import converge, follow
from simulation.histories import history_of, run_history
from simulation.spec import Resource
from simulation.world import World


@pytest.mark.parametrize("arguments", ["--histories 8", "--histories 3 --steps 30 --focus rollback"])
def test_no_invariant_is_broken(arguments, capsys):
    assert main(arguments.split()) == 0, capsys.readouterr().out


@pytest.mark.parametrize(
    ("target", "fault", "rule", "first_seed"),
    [
        ("engine.restoring.Restoring._set_by_other_specs", lambda self: [], "ends elsewhere", 16),
        (
            "handlers.operations.reverted_changes.RevertedChanges._changed_again",
            lambda self: ["?"],
            "no cause",
            1,
        ),
    ],
)
def test_it_finds_a_planted_fault_in_going_back(monkeypatch, target, fault, rule, first_seed):
    monkeypatch.setattr(f"deed.{target}", fault)
    seeds = range(first_seed, first_seed + 30)
    runs = (run_history(seed, history_of(seed, 30, goes_back=True), goes_back=True) for seed in seeds)

    assert next(each.violation for each in runs if each.violation).rule == rule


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

    assert main(["--seed", "21", "--histories", "60", "--steps", "4"]) == 1

    said = capsys.readouterr().out
    seed = int(said.split()[1])
    assert said.count(": deed ") < sum(
        ": deed " in line for line in run_history(seed, history_of(seed, 4)).transcript
    )
    assert "fallback" in said or "for good" in said


@pytest.fixture
def world():
    with World.made(1) as made:
        yield made


def applied(world, spec, *faults, by=0):
    world.spec = spec
    world.check_out(world.actors[by], spec)
    process = world.run(world.actors[by], "apply", "--auto-approve", faults=faults)
    world.model.check_estate()
    return process


def test_a_doubt_that_the_log_lost_is_handed_in_again(world):
    hurry = Fault("cancel", "change", 1, True, "three times")
    fallback = Fault("fallback", "commit", 3, False, "in place", 4)

    assert "fell back" in applied(world, {"a": Resource("sim_network")}, hurry, fallback).text
    assert world.log.in_doubt("a", "create")
    assert "deed recover a --adopt ID" in world.run(world.actors[0], "recover").text
    converge(world)


def test_a_record_whose_read_finds_its_successor_does_not_delete_that(world):
    bucket = Resource("sim_bucket", "logs")
    applied(world, {"old": bucket})
    applied(world, {"new": bucket}, Fault("error", "change", 1, True))

    assert "new holds the same real object" in applied(world, {"new": bucket}).text
    converge(world)
    assert list(world.cloud.objects) == [2]


def test_only_those_who_remember_a_head_must_notice_a_loss(world):
    ann, fallback = world.actors[0], Fault("fallback", "read", 1, True, "in place", 2)
    spec = {"a": Resource("sim_network"), "b": Resource("sim_network")}
    applied(world, spec)
    applied(world, spec, fallback, by=1)
    follow(world, ann, world.run(ann, "apply", "--auto-approve").text)
    applied(world, spec, Fault("fallback", "read", 1, True, "in place", 10), by=2)

    assert "fails verification" not in applied(world, spec).text
    converge(world)


def test_work_that_follows_a_recovery_is_remembered_too(world):
    spec = {"a": Resource("sim_network")}
    applied(world, spec, Fault("fallback", "change", 1, True, "removed", 1))
    world.put_log_back()
    applied(world, spec | {"b": Resource("sim_network")})
    applied(world, spec, Fault("fallback", "read", 1, True, "in place", 2), by=1)

    assert applied(world, spec).exit_code == 7


@pytest.mark.parametrize(
    ("change", "took_effect", "then"),
    [({}, True, "1 read"), ({"a": Resource("sim_bucket", "a", label="red")}, False, "0 read")],
)
def test_against_changed_reads_what_a_failed_change_touched(world, change, took_effect, then):
    ann, spec = world.actors[0], {"a": Resource("sim_bucket", "a"), "b": Resource("sim_bucket", "b")}
    applied(world, spec)
    applied(world, change | {"b": spec["b"]}, Fault("error", "change", 1, took_effect))
    world.check_out(ann, spec)
    world.run(ann, "state", "mv", "a", "c")
    world.run(ann, "state", "mv", "c", "a")

    first, second = (world.run(ann, "plan", "--against", "changed") for _ in range(2))

    assert ("1 read" in first.text, "1 to add" in first.text) == (True, took_effect)
    assert then in second.text


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_spill_does_not_bring_back_what_another_has_deleted_since(world, is_imported):
    found = is_imported and world.cloud.create("sim_bucket", {"name": "own", "zone": "a"})
    spec = {"a": Resource("sim_bucket", "own", import_id=found.id if found else None)}
    applied(world, spec, Fault("lost connection", "commit", 2 if is_imported else 4, True, "for good"))
    assert world.spills() and "a" in world.log.by_address()
    applied(world, {}, Fault("fallback", "change", 1, True, "in place", 10), by=1)
    ann = world.actors[0]
    shutil.rmtree(ann.config / "heads")

    world.run(ann, "recover")

    assert not any(each.is_relative_to(ann.project) for each in world.spills())
    assert (world.cloud.objects, world.log.by_address(), world.log.intents) == ({}, {}, {})


def test_a_fallback_that_takes_a_blob_away_is_not_taken_for_damage():
    outcome = run_history(301127, history_of(301127, 12), verbose=True, language="hcl")

    assert '"error": "log_fell_back"' in "".join(outcome.transcript)
    assert outcome.violation is None


def test_a_fallback_in_the_middle_of_a_commit_is_not_taken_for_damage(world):
    applied(world, {"a": Resource("sim_network")}, Fault("lost connection", "commit", 4, False, "for good"))
    fallback = Fault("fallback", "commit", 3, False, "in place", 10)

    said = world.run(world.actors[0], "state", "taint", "a", faults=(fallback,)).text

    assert "fell back to an older copy" in said and "restore" not in said
    converge(world)


def test_a_removed_block_forgets_a_record_whose_update_is_in_doubt():
    outcome = run_history(115174, history_of(115174, 12), verbose=True, language="hcl")

    assert '"action": "forget"' in "".join(outcome.transcript)
    assert outcome.violation is None


def test_histories_of_tf_files_keep_every_promise():
    outcomes = [run_history(seed, history_of(seed, 12), language="hcl") for seed in (1, 2, 3)]

    assert [each.violation for each in outcomes] == [None] * 3
    assert any("moved {" in line for each in outcomes for line in each.transcript)


def test_a_spill_that_was_taken_in_is_handed_in_again_if_the_log_loses_that_too(world):
    applied(world, {"a": Resource("sim_network")}, Fault("fallback", "change", 1, True, "removed", 10))
    world.put_log_back()
    spec = {"a": Resource("sim_network"), "b": Resource("sim_network")}

    applied(world, spec, Fault("fallback", "change", 1, True, "replaced", 10))

    assert sorted(world.log.by_address()) == ["a", "b"]


def test_a_deposed_object_that_fails_to_go_beside_the_current_one_replays_the_same():
    outcome = run_history(20003, history_of(20003, 30, goes_back=True), verbose=True, goes_back=True)

    assert "n650 (deposed): Destroying...\nn650: Failed" in "".join(outcome.transcript)
    assert outcome.violation is None


@pytest.mark.parametrize(
    ("seed", "goes_back"),
    [
        pytest.param(100079, False, id="a condition reads what --exclude leaves out of --against changed"),
        pytest.param(108112, False, id="a creation is declared absent, then sent, and never answered"),
        pytest.param(119057, False, id="a late creation takes away a label, and blame sees it come back"),
        pytest.param(116103, False, id="a creation in doubt is adopted after its record has moved"),
        pytest.param(100098, False, id="a late creation has the name of an import whose deletion was lost"),
        pytest.param(
            200129, True, id="a parent is updated between one child's deletion and another's creation"
        ),
    ],
)
def test_a_history_that_once_broke_an_invariant(seed, goes_back):
    history = history_of(seed, 30 if goes_back else 12, goes_back=goes_back)

    assert run_history(seed, history, goes_back=goes_back).violation is None
