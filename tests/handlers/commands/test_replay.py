"""Making a transaction's decisions again."""

import shutil
from dataclasses import replace

import pytest
from deed import ApplyFailed, NotFound
from support.project import file, pet

SPEC = f"""
pet: {pet()}
card: {file("card.txt", "<pet.id>")}
echo: $local.#Data.local_file & {{filename: card.filename}}
here: $local.#Function.direxists & {{args: ["."]}}
both: pravo.#Output & {{value: [echo.content, here.result]}}
"""


def verdicts(project, moment):
    return {step.address: step.verdict for step in project.estate.replay(moment).transactions[0].steps}


def test_it_needs_no_provider_no_spec_and_no_real_object(project, monkeypatch, tmp_path):
    project.apply(SPEC)
    project.apply(replace=["pet"])
    project.estate.destroy()
    (project.root / "main.cue").unlink()
    monkeypatch.setenv("DEED_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("DEED_PROVIDER_SOURCES", str(tmp_path / "nowhere"))

    shown = project.deed("replay", "--all", code=0).out

    assert "Replayed 3 transactions. Steps: 12 same, 0 different, 0 not replayable." in shown
    assert not (tmp_path / "empty").exists()


def test_a_deed_that_evaluates_differently_is_found_out(project, monkeypatch):
    project.apply(SPEC)
    from deed.engine import configuration

    conform = configuration.conform
    monkeypatch.setattr(
        configuration,
        "conform",
        lambda block, config: conform(
            block, config | {"length": 7} if "length" in block.attributes else config
        ),
    )

    assert "different" in project.deed("replay", "r1", code=1).out


def test_a_deed_that_records_differently_is_found_out(project, monkeypatch):
    project.apply(SPEC)
    from deed.domain.plans.apply_events import ApplyEvents

    created = ApplyEvents.created
    monkeypatch.setattr(
        ApplyEvents,
        "created",
        lambda self, change, held, tainted: created(
            self, replace(change, dependencies=()), held, tainted=tainted
        ),
    )

    assert verdicts(project, "r1") == {"pet": "same", "card": "different", "echo": "same", "both": "same"}


def test_failures_ephemerals_and_write_only_values_replay(project, cloud):
    cloud.write("""
        lease: $s.#Ephemeral.scripted_lease & {name: "lease"}
        web: $s.#Resource.scripted_thing & {name: "web", password: lease.value}
        bad: $s.#Resource.scripted_thing & {name: "bad"}
    """)
    cloud.on("create", "bad", "partial")
    with pytest.raises(ApplyFailed):
        project.apply()
    shutil.rmtree(cloud.home / "cache", ignore_errors=True)
    cloud.forget_calls()

    assert verdicts(project, "r1") == {"web": "same", "bad": "same"}
    assert cloud.calls() == []


def test_an_erased_key_is_not_replayable_and_never_the_same(project):
    project.apply(SPEC)
    project.estate.rotate_key()
    project.estate.erase_keys()

    shown = project.deed("replay", "r1", code=1).out

    assert "0 same, 0 different, 1 not replayable" in shown


def test_a_step_whose_answer_never_came_is_judged_by_its_request(project, cloud):
    cloud.write("""
        first: $s.#Resource.scripted_thing & {name: "first"}
        second: $s.#Resource.scripted_thing & {name: "second", zone: first.id}
    """)
    cloud.on("create", "second", "hang_after")
    with project.start("apply", "--auto-approve") as applying:
        cloud.wait_for("create", "second")
        applying.kill()

    assert verdicts(project, project.estate.log()[0].txn) == {"first": "same", "second": "same"}
    assert project.deed("replay", "--all").code == 0


def test_a_plan_kept_nothing_to_replay(project):
    with pytest.raises(NotFound, match="changed nothing"):
        project.estate.replay(project.write(SPEC).estate.plan().txn)
