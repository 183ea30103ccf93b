"""Several people at once."""

import contextlib
import itertools
from datetime import UTC, datetime, timedelta

import pytest
from deed import Estate, Locked, StalePlan
from support.project import file, pet


def things(size):
    return f"""
        net: $s.#Resource.scripted_thing & {{name: "net"}}
        web: $s.#Resource.scripted_thing & {{name: "web", zone: net.id, size: {size}}}
        db: $s.#Resource.scripted_thing & {{name: "db", zone: net.id, size: {size}}}
    """


@pytest.fixture
def busy(project, cloud):
    """A developer's apply that is in the middle of updating web."""
    cloud.write(things(1))
    project.apply()
    cloud.write(things(2))
    cloud.on("update", "web", "hang")
    with project.start(
        "apply", "--auto-approve", "--only", "web", "--actor", "developer", "--reason", "resize"
    ) as applying:
        cloud.wait_for("update", "web")
        yield applying
        cloud.release()
        applying.communicate()


def test_a_disjoint_apply_runs_meanwhile_and_an_overlap_is_told_who_holds_what(project, cloud, busy):
    assert {each.address: each.kind == "write" for each in project.estate.locks()} == {
        "net": False,
        "web": True,
    }

    assert project.apply(only=["db"]).revision == "r2"
    overlap = project.deed("apply", "--auto-approve", code=4).err
    assert "net is locked" in project.deed("state", "rm", "net", code=4).err

    assert all(part in overlap for part in ("web is locked by developer", "(resize), for "))
    cloud.release()
    assert busy.wait() == 0
    assert [project.attributes(name, at="r2")["size"] for name in ("web", "db")] == [1, 2]
    assert [project.estate.show(revision).whole for revision in ("r2", "r3")] == [False, False]


@pytest.mark.slow_on_postgres
def test_lock_timeout_waits_and_then_plans_again(project, cloud, busy):
    def release_once_waiting(progress):
        if progress.text.startswith("Waiting"):
            cloud.release()

    with pytest.raises(Locked):
        project.apply(lock_timeout="1")
    result = Estate(project.root, progress=release_once_waiting).apply(lock_timeout="1m")

    assert project.actions(result.plan) == {"db": "update"}


def test_a_broken_holder_starts_nothing_more_and_still_hands_in_its_result(project, cloud, busy):
    project.deed("unlock", "web", code=4)
    project.deed("unlock", "web", "--force", "--reason", "stuck", code=0)
    assert project.estate.locks() == []
    assert project.actions(project.estate.plan(only=["web"])) == {"web": "unknown"}

    cloud.release()

    assert "Every result is recorded" in busy.stdout.read()
    assert (busy.wait(), project.attributes("web")["size"], project.estate.in_doubt()) == (4, 2, [])
    assert [each.action for each in project.estate.log(kinds=["unlock"], changes=True)[0].changes] == [
        "break"
    ]


def test_a_late_object_that_conflicts_is_recorded_as_deposed(project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    cloud.on("create", "web", "hang")
    with project.start("apply", "--auto-approve", forked=True) as slow:
        cloud.wait_for("create", "web")
        project.estate.unlock("web", force=True)
        project.estate.declare_absent()
        project.apply()
        cloud.release()
        slow.communicate()
    kept = project.estate.record("web")
    assert (len(cloud.objects()), len(kept.deposed)) == (2, 1)

    project.apply()

    assert [each["id"] for each in cloud.objects()] == [kept.attributes["id"]]


@pytest.mark.parametrize("meanwhile", ["changes its input", "gives what it deletes a dependent"])
def test_a_plan_goes_stale_while_its_approver_thinks(project, meanwhile):
    project.apply(f"a: {pet()}\nb: {pet('prefix: a.id')}\nold: {pet()}")
    project.write(f"a: {pet()}\nb: {pet('prefix: a.id, length: 3')}")

    def approve(plan):
        project.write(f"a: {pet()}\nb: {pet('prefix: a.id')}\nold: {pet()}\nnew: {pet('prefix: old.id')}")
        project.apply(actor="ci", **({"only": ["a"], "replace": ["a"]} if "input" in meanwhile else {}))
        return True

    with pytest.raises(StalePlan, match="by ci in r2"):
        project.apply(approve=approve)
    assert "old" in project.addresses()


def test_a_freeze_outlives_its_process_and_stops_everyone(project):
    def spec(content):
        return f"data: {{db: {file('db.txt', content)}}}\nweb: {file('web.txt', content)}"

    project.apply(spec("one"))
    project.deed("lock", "data", code=1)
    assert "Did you mean data.db?" in project.deed("lock", "data.dv", "--reason", "x", code=1).err
    project.deed("lock", "data", "--reason", "migration", "--actor", "tester", code=0)
    project.write(spec("two"))

    assert "data.db (local_file) is blocked" in project.deed("plan", code=1).out
    for command in (["apply", "--auto-approve"], ["destroy", "--auto-approve"], ["state", "mv", "data", "x"]):
        assert "data.db is frozen by tester" in project.deed(*command, "--actor", "tester", code=4).err
    project.apply(only=["web"])
    project.deed("unlock", "data", "--actor", "ci", code=4)
    project.deed("unlock", "data", "--actor", "tester", code=0)

    assert project.apply().added == 1


def test_a_freeze_for_a_time_runs_out(project):
    project.apply(f"a: {pet()}")

    (lock,) = project.estate.lock("a", duration="2h", reason="window").locks
    assert abs(lock.until - datetime.now(UTC) - timedelta(hours=2)) < timedelta(minutes=5)
    project.estate.unlock("a")

    assert project.estate.lock("a", duration="0s", reason="over already").txn
    assert project.apply(replace=["a"]).added == 1


def test_a_reservation_holds_what_the_plan_changes_for_its_owner(project):
    project.write(f"a: {pet()}").deed("plan", "--reserve", "20m", "--actor", "developer", code=2)

    assert (
        "a is reserved by developer" in project.deed("apply", "--auto-approve", "--actor", "ci", code=4).err
    )
    project.apply(actor="developer")

    assert project.estate.locks() == []


def test_eight_processes_at_once(project):
    """Each replaces its own resource, and six of them one of two shared ones as well."""
    own = [f"own{number}" for number in range(8)]
    project.apply("\n".join(f"{name}: {pet()}" for name in (*own, "shared0", "shared1")))
    wanted = [[name, *([f"shared{number % 2}"] if number < 6 else [])] for number, name in enumerate(own)]

    with contextlib.ExitStack() as stack:
        flags = [
            ("--only", ",".join(names), "--replace", ",".join(names), "--lock-timeout", "5m")
            for names in wanted
        ]
        running = [
            stack.enter_context(project.start("apply", "--auto-approve", *each, forked=True))
            for each in flags
        ]
        said = [process.communicate()[0] for process in running]

    assert [process.returncode for process in running] == [0] * 8, said
    assert sorted(each.revision for each in project.estate.log() if each.revision) == [
        f"r{n}" for n in range(1, 10)
    ]
    for name in ("shared0", "shared1"):
        ids = [
            next(change for change in view.changes[0].changes if change.path == "id")
            for view in reversed(project.estate.log(name, changes=True))
        ]
        assert len(ids) == 4
        assert all(earlier.after_value == later.before for earlier, later in itertools.pairwise(ids))
        stream = f"resource:{project.estate.record(name).id}"
        topics = [
            topic
            for (topic,) in project.sql(
                f"SELECT topic FROM EVENTS WHERE originator_id = '{stream}' ORDER BY ROW"
            )
        ]
        made = ["change.started", "resource.created"]
        assert topics == made + ["change.started", "resource.deleted", *made] * 3
    project.estate.verify()


def test_first_commands_that_race_make_one_estate(project):
    project.write(f"a: {pet()}")

    with contextlib.ExitStack() as stack:
        running = [stack.enter_context(project.start("plan", forked=True)) for _ in range(3)]
        said = [process.communicate()[0] for process in running]

    assert [process.returncode for process in running] == [2] * 3, said
    assert len(project.estate.log()) == 3
