"""The main job, with real providers."""

import asyncio

import pytest
from deed import ApplyFailed, Declined, Estate, PlanNotKnown
from support.project import file, pet

pytestmark = pytest.mark.slow_on_postgres

HELLO = f"""
hello: {file("hello.txt", "Hello, <pet.id>!")}
pet: {pet("length: 2")}
name: pravo.#Output & {{value: pet.id}}
"""


def topics(project):
    return [topic for (topic,) in project.sql("SELECT topic FROM EVENTS ORDER BY ROW")]


def test_an_apply_makes_the_objects_and_then_there_is_nothing_to_do(project):
    plan = project.write(HELLO).estate.plan()
    assert [(row.address, row.action) for row in plan.rows] == [("pet", "create"), ("hello", "create")]
    assert not project.has("hello.txt")

    result = project.apply()

    assert (result.added, result.revision) == (2, "r1")
    assert project.read("hello.txt") == f"Hello, {result.outputs['name']}!"
    project.deed("plan", code=0)
    assert project.apply().revision is None


def test_a_file_deleted_by_hand_is_seen_and_restored(project):
    project.apply(HELLO)
    content = project.read("hello.txt")
    (project.root / "hello.txt").unlink()

    project.deed("plan", code=2)
    assert "hello (local_file) is gone, first seen" in project.deed("drift", code=2).out
    assert [record.drift for record in project.estate.records()] == ["gone", None]
    project.apply()

    assert project.read("hello.txt") == content
    project.deed("drift", code=0)


def test_a_mark_is_written_once_and_cleared_when_the_object_is_back(project):
    project.apply(HELLO)
    (project.root / "hello.txt").rename(project.root / "aside")
    project.estate.drift()
    project.estate.plan()
    assert topics(project).count("drift.seen") == 1

    (project.root / "aside").rename(project.root / "hello.txt")

    assert project.estate.drift().status == "clean"
    assert project.estate.record("hello").drift is None
    assert project.estate.record("hello").revision == 1


def test_a_plan_that_finds_nothing_writes_only_its_own_transaction(project):
    project.apply(HELLO)
    before, read_before = len(topics(project)), project.estate.record("pet").refreshed_at

    project.estate.plan()

    assert topics(project)[before:] == [
        "transaction.opened",
        "reads.made",
        "transaction.closed",
        "chain.linked",
    ]
    assert project.estate.record("pet").refreshed_at > read_before


def test_an_intent_is_committed_before_its_result_and_a_result_before_its_dependent(project):
    project.apply(HELLO)

    story = " ".join(
        topic for topic in topics(project) if topic.startswith(("change.", "resource.", "chain"))
    )

    step = "change.started chain.linked resource.created chain.linked"
    assert f"{step} {step}" in story


def test_a_replacement_deletes_dependents_first_and_creates_them_last(project):
    project.apply(HELLO)
    told = []

    Estate(project.root, progress=told.append).apply(replace=["pet"])

    assert [str(each) for each in told if each.kind == "started"] == [
        "hello: Destroying...",
        "pet: Destroying...",
        "pet: Creating...",
        "hello: Creating...",
    ]


def test_a_renamed_resource_does_not_delete_the_file_that_its_successor_made(project):
    project.apply("\n".join(f"old{n}: {file(f'{n}.txt', 'same')}" for n in range(20)))

    project.apply("\n".join(f"new{n}: {file(f'{n}.txt', 'same')}" for n in range(20)))

    assert len(list(project.root.glob("*.txt"))) == 20


def test_a_failure_keeps_what_succeeded_skips_dependents_and_the_next_apply_carries_on(project):
    (project.root / "blocker").write_text("a file where a directory should be")
    project.write(f"""
        good: {file("good.txt", "fine")}
        bad: {file("blocker/bad.txt", "never")}
        after: {file("after.txt", "<bad.id>")}
    """)

    with pytest.raises(ApplyFailed) as failed:
        project.apply()

    result = failed.value.result
    assert ([each.address for each in result.failures], result.skipped) == (["bad"], ("after",))
    assert result.failures[0].error.where[0].file == "main.cue"
    assert project.addresses() == ["good"]
    (entry,) = project.estate.log()
    assert (entry.outcome, entry.revision, entry.whole) == ("failed", "r1", False)
    (project.root / "blocker").unlink()
    assert project.apply().added == 2


def test_a_creation_that_fails_halfway_is_tainted_and_then_replaced(project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web"}')
    cloud.on("create", "web", "partial")
    with pytest.raises(ApplyFailed):
        project.apply()
    (half_made,) = cloud.objects()
    assert project.estate.record("web").tainted

    result = project.apply()

    assert [(row.action, row.reason) for row in result.plan.rows] == [("replace", "failed")]
    assert [each["id"] for each in cloud.objects()] == [project.attributes("web")["id"]] != [half_made["id"]]


def test_a_read_that_fails_is_unknown_with_its_dependents_while_the_rest_is_planned(project, cloud):
    things = """
        net: $s.#Resource.scripted_thing & {name: "net"}
        web: $s.#Resource.scripted_thing & {name: "web", zone: net.id}
    """
    cloud.write(things)
    project.apply()
    cloud.write(things + 'db: $s.#Resource.scripted_thing & {name: "db"}')
    cloud.on("read", "net", "fail", times=None, message="403")

    assert project.actions() == {"net": "unknown", "web": "unknown", "db": "create"}
    assert "403" in project.deed("plan", code=1).out
    with pytest.raises(PlanNotKnown):
        project.apply()
    assert len(cloud.objects()) == 2


def test_a_new_dependency_is_something_to_do_though_no_object_changes(project):
    project.apply(f"a: {pet()}\nb: {pet()}")
    before = project.attributes("b")

    project.write(f"a: {pet()}\nb: {pet('$depends_on: [a]')}")

    assert project.actions() == {"b": "amend"}
    assert project.apply().revision == "r2"
    assert (project.estate.edges(), project.attributes("b")) == ([("b", "a")], before)


def test_an_output_alone_is_something_to_do_and_a_line_says_so(project):
    project.write("answer: pravo.#Output & {value: {b: 0.1, a: [1, true]}}")
    assert "An apply will record 1 changed output." in project.deed("plan", code=2).out

    project.apply()
    assert project.deed("output", "--json").out.split() == [
        "{",
        '"answer":',
        "{",
        '"a":',
        "[",
        "1,",
        "true",
        "],",
        '"b":',
        "0.1",
        "}",
        "}",
    ]
    project.apply("other: 1")

    assert project.estate.outputs() == {}


def test_a_data_source_waits_for_a_pending_dependency_and_is_recorded(project):
    project.write(f"""
        source: {file("source.txt", "read me")}
        later: $local.#Data.local_file & {{filename: source.filename}}
        copy: {file("copy.txt", "<later.content>")}
    """)
    assert project.actions() == {"source": "create", "later": "read", "copy": "create"}

    project.apply()

    assert project.read("copy.txt") == "read me"
    assert project.estate.record("later").mode == "data"
    assert project.apply().revision is None


def test_an_address_can_pass_from_a_resource_to_a_data_source_and_back(project):
    (project.root / "theirs.txt").write_text("theirs")
    managed = f"it: {file('ours.txt', 'ours')}"
    project.apply(managed)

    project.apply('it: $local.#Data.local_file & {filename: "theirs.txt"}')
    assert (project.has("ours.txt"), project.attributes("it")["content"]) == (False, "theirs")
    project.apply(managed)

    assert (project.read("ours.txt"), project.read("theirs.txt")) == ("ours", "theirs")
    assert project.estate.replay().verdict == "same"


def test_destroy_removes_objects_records_and_outputs_even_without_a_spec(project):
    project.apply(HELLO)
    (project.root / "main.cue").unlink()

    result = project.estate.destroy()

    assert (result.destroyed, project.addresses(), project.estate.outputs()) == (2, [], {})
    assert not project.has("hello.txt")


def test_against_state_reads_nothing_and_says_so(project):
    project.apply(HELLO)
    (project.root / "hello.txt").unlink()

    shown = project.deed("plan", "--refresh=false", code=0).out

    assert "0 read, 0 listed, 2 not read (last read up to" in shown


def test_a_declined_plan_changes_nothing_and_is_in_the_log(project):
    project.write(HELLO)

    with pytest.raises(Declined):
        project.apply(approve=lambda plan: False)

    assert [(each.kind, each.outcome, each.revision) for each in project.estate.log()] == [
        ("apply", "declined", None)
    ]
    assert not project.has("hello.txt")


def test_a_forgotten_tag_earns_a_warning(project):
    project.apply(f"size: *1 | int @tag(size,type=int)\npet: {pet('length: size')}", tags={"size": "3"})

    assert project.estate.plan().warnings == ("the tag size is not set, and was at the last apply",)
    assert project.estate.plan(tags={"size": "3"}).warnings == ()


def test_only_says_what_it_drew_in_and_leaves_the_rest(project):
    project.write(f"{HELLO}\nother: {pet()}")

    result = project.apply(only=["hello"])

    assert (result.plan.drawn_in, project.addresses()) == (("pet",), ["hello", "pet"])
    assert project.estate.show("r1").whole is False


def test_the_library_works_inside_a_running_event_loop(project):
    project.write(HELLO)

    async def main():
        return project.estate.apply().added

    assert asyncio.run(main()) == 2


@pytest.mark.parametrize("command", [["diff"], ["plan", "--no-record"], ["why", "pet"]])
@pytest.mark.parametrize("projections", ["there", "missing"])
def test_looking_writes_no_byte(project, command, projections):
    project.apply(HELLO)
    project.write(HELLO.replace("length: 2", "length: 3"))
    if projections == "missing":
        (project.root / ".deed/views.db").unlink()
    before = project.bytes_of_every_file()

    assert "replace" in project.deed(*command).out

    assert project.bytes_of_every_file() == before
