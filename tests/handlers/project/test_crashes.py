"""Kills, signals and providers that die: every object is recorded or in doubt."""

import os
import signal
import subprocess
import sys
import time

import pytest
from deed import ApplyFailed, PlanNotKnown
from deed.domain.state.late_results import is_result
from deed.handlers.operations.event_writer import EventWriter
from support.tools import REPOSITORY


def things(size=1):
    return f"""
        net: $s.#Resource.scripted_thing & {{name: "net"}}
        web: $s.#Resource.scripted_thing & {{name: "web", zone: net.id, size: {size}, secret: "hunter2hunter2"}}
        dns: $s.#Resource.scripted_thing & {{name: "dns", zone: web.id}}
    """


def killed_during(project, cloud, call, do, *command):
    cloud.forget_calls()
    cloud.on(call, "web", do)
    with project.start(*command or ["apply"], "--auto-approve") as applying:
        cloud.wait_for(call, "web")
        while do == "hang_after" and not any(each["name"] == "web" for each in cloud.objects()):
            pass
        applying.kill()


def wait_to_hear(process, words):
    assert any(words in line for line in process.stdout)


def test_a_creation_in_doubt_is_never_repeated_blindly_and_can_be_adopted(project, cloud):
    cloud.write(things())
    killed_during(project, cloud, "create", "hang_after")

    (doubt,) = project.deed("recover", "--json", code=0).json
    assert (doubt["address"], doubt["config"]["size"], doubt["config"]["secret"]) == (
        "web",
        1,
        "(sensitive value)",
    )
    assert project.estate.locks() == []
    assert project.actions() == {"web": "unknown", "dns": "unknown"}
    assert [(each.outcome, each.revision) for each in project.estate.log(kinds=["apply"])] == [
        ("interrupted", "r1")
    ]
    with pytest.raises(PlanNotKnown, match="deed recover"):
        project.apply()
    made = next(each["id"] for each in cloud.objects() if each["name"] == "web")
    project.deed("recover", "web", "--adopt", "no-such-id", code=1)
    (project.root / "main.cue").unlink()

    project.deed("recover", "web", "--adopt", made, code=0)

    cloud.write(things())
    project.apply()
    assert (len(cloud.objects()), project.attributes("web")["id"], project.estate.in_doubt()) == (3, made, [])
    assert project.estate.replay("r2").verdict == "same"


@pytest.mark.slow_on_postgres
def test_a_creation_in_doubt_stays_in_the_plan_until_it_is_declared_absent(project, cloud):
    cloud.write(things())
    killed_during(project, cloud, "create", "hang")
    cloud.write('net: $s.#Resource.scripted_thing & {name: "net"}')
    assert project.actions() == {"web": "unknown"}
    assert "is not in doubt" in project.deed("recover", "wbe", "--absent", code=1).err

    project.deed("recover", "--absent", code=0)

    cloud.write(things())
    assert project.apply().added == 2


@pytest.mark.parametrize(("call", "command"), [("update", "apply"), ("delete", "destroy")])
@pytest.mark.slow_on_postgres
def test_an_update_or_delete_in_doubt_is_settled_by_a_read(project, cloud, call, command):
    cloud.write(things())
    project.apply()
    cloud.write(things(size=2))
    killed_during(project, cloud, call, "hang", command)
    assert [(each.operation, each.settled_by_a_read) for each in project.estate.in_doubt()] == [(call, True)]

    result = project.apply(against="state")

    assert (result.plan.stats.refreshed, project.estate.in_doubt(), project.attributes("web")["size"]) == (
        1,
        [],
        2,
    )
    assert project.estate.replay(result.txn).verdict == "same"


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.slow_on_postgres
def test_the_first_signal_starts_nothing_new_and_records_what_is_running(project, cloud, number):
    cloud.write(things())
    cloud.on("create", "web", "hang")
    with project.start("apply", "--auto-approve") as applying:
        cloud.wait_for("create", "web")
        applying.send_signal(number)
        wait_to_hear(applying, "Nothing new will start")
        cloud.release()
        said = applying.stdout.read()

    assert (applying.returncode, project.addresses(), project.estate.in_doubt()) == (1, ["net", "web"], [])
    assert "Apply interrupted. Resources: 2 added" in said
    assert cloud.calls("stop") == []


@pytest.mark.parametrize(("do", "signals", "in_doubt"), [("hang", 2, ["web"]), ("freeze", 3, ["web"])])
@pytest.mark.slow_on_postgres
def test_the_second_signal_stops_providers_and_the_third_leaves(project, cloud, do, signals, in_doubt):
    cloud.write(things())
    cloud.on("create", "web", do)
    with project.start("apply", "--auto-approve") as applying:
        cloud.wait_for("create", "web")
        for words in ("Nothing new", "Asking providers", "Leaving")[:signals]:
            applying.send_signal(signal.SIGINT)
            wait_to_hear(applying, words)
        said = applying.stdout.read()

    assert "Traceback" not in said and "Skipped: dns\n" in said
    assert ("so it is in doubt" in said) == bool(in_doubt)
    assert (project.addresses(), [each.address for each in project.estate.in_doubt()]) == (["net"], in_doubt)
    assert (project.estate.log()[0].outcome, project.estate.locks()) == ("interrupted", [])


def test_a_result_that_is_being_written_at_the_third_signal_is_recorded_and_counted(
    project, cloud, monkeypatch
):
    append = EventWriter._append

    def interrupted(appender, events):
        if any(map(is_result, events)):
            for count in (1, 2, 3):
                os.kill(os.getpid(), signal.SIGINT)
                while appender._interruption.count < count:
                    time.sleep(0.01)
            time.sleep(0.3)  # for the walk to be cancelled
        append(appender, events)

    monkeypatch.setattr(EventWriter, "_append", interrupted)
    cloud.write(things())
    with pytest.raises(ApplyFailed) as failed:
        project.apply()

    assert (failed.value.result.added, failed.value.result.skipped) == (1, ("web", "dns"))
    assert (project.addresses(), project.estate.in_doubt()) == (["net"], [])


@pytest.mark.slow_on_postgres
def test_the_third_signal_leaves_though_a_lease_cannot_be_closed(project, cloud):
    cloud.write("""
        lease: $s.#Ephemeral.scripted_lease & {name: "short-lived"}
        web: $s.#Resource.scripted_thing & {name: "web", password: lease.value}
    """)
    cloud.on("create", "web", "freeze")
    with project.start("apply", "--auto-approve") as applying:
        try:
            cloud.wait_for("create", "web")
            cloud.on("close", None, "freeze")
            for words in ("Nothing new", "Asking providers", "Leaving"):
                applying.send_signal(signal.SIGINT)
                wait_to_hear(applying, words)
            said = applying.communicate(timeout=30)[0]
        finally:
            applying.kill()

    assert "lease could not be closed" in said
    assert [each.address for each in project.estate.in_doubt()] == ["web"]


@pytest.mark.parametrize(("do", "said"), [("crash_after", "panic"), ("freeze", "")])
@pytest.mark.slow_on_postgres
def test_a_provider_that_crashes_or_hangs_fails_only_its_own_steps(project, cloud, monkeypatch, do, said):
    spec = cloud.spec(things() + "pet: $random.#Resource.random_pet & {}\n$random: random.#Provider")
    (project.root / "main.cue").write_text(
        spec.replace("import ", 'import "pravo.dev/providers/hashicorp/random"\nimport ')
    )
    project.estate.validate()
    cloud.on("create", "web", do)
    monkeypatch.setenv("DEED_PROVIDER_TIMEOUT", "5" if do == "freeze" else "")

    with pytest.raises(ApplyFailed) as failed:
        project.apply()

    (failure,) = failed.value.result.failures
    assert (failure.address, failure.in_doubt, project.addresses()) == ("web", True, ["net", "pet"])
    assert said in (failure.error.excerpt or "")
    assert [each.address for each in project.estate.in_doubt()] == ["web"]


@pytest.mark.skipif(sys.platform != "linux", reason="looks for providers in /proc")
def test_a_short_run_of_the_crash_script(store):
    command = [sys.executable, REPOSITORY / "scripts/crash_applies.py", "--kills", "3", "--store", store]

    done = subprocess.run(command, capture_output=True, text=True)

    assert done.returncode == 0, done.stdout + done.stderr
    assert done.stdout.startswith(f"{store}: 3 kills, ")


@pytest.mark.slow_on_postgres
def test_a_doubt_follows_its_record_to_a_new_address(project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web", size: 1}')
    project.apply()
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web", size: 2}')
    cloud.on("update", "web", "crash_after")
    project.deed("apply", "--auto-approve", code=1)
    cloud.write('site: $s.#Resource.scripted_thing & {name: "web", size: 2, $from: "web"}')

    assert project.actions(project.apply().plan) == {"site": "move"}

    assert (project.estate.in_doubt(), project.estate.plan().status) == ([], "clean")
