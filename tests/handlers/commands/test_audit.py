"""Who changed what: log, show, blame, and any past moment."""

import csv
import io
import subprocess

import pytest
from deed import ApplyFailed, NotFound
from support.project import Project, file, pet

pytestmark = pytest.mark.slow_on_postgres


def note(content, mode="0644", name="note"):
    return f"{name}: " + file("note.txt", content, f'file_permission: "{mode}"')


@pytest.fixture(scope="module")
def story(store, tmp_path_factory):
    """Read, and never written, by the tests that share it."""
    project = Project(tmp_path_factory.mktemp("story"))
    out = "\nsaid: pravo.#Output & {value: note.content}"
    project.apply(note("one") + out, actor="developer", reason="first", meta={"pr": "1"})
    project.estate.plan()
    project.apply(note("two") + out + f"\npet: {pet()}", actor="ci", reason='=cmd|"/c calc"!A1;+1\nr9 forged')
    project.estate.move("note", "docs.note")
    project.apply(f"docs: {note('two', '0600')}\npet: {pet()}", actor="on-call")
    return project


def revisions(views):
    return [view.revision for view in views]


def test_log_is_newest_first_with_the_promised_keys(story):
    entries = story.deed("log", "--json").json

    assert [(each["kind"], each["actor"], each["revision"], each["outcome"]) for each in entries] == [
        ("apply", "on-call", "r4", "succeeded"),
        ("move", "tester", "r3", "succeeded"),
        ("apply", "ci", "r2", "succeeded"),
        ("plan", "tester", None, "succeeded"),
        ("apply", "developer", "r1", "succeeded"),
    ]
    assert (entries[-1]["reason"], entries[-1]["meta"]) == ("first", {"pr": "1"})


def test_log_filters(story):
    log, second = story.estate.log, story.estate.show("r2").started_at.isoformat()

    assert revisions(log(by="ci")) == ["r2"]
    assert revisions(log(kinds=["move", "plan"])) == ["r3", None]
    assert revisions(log(limit=2)) == ["r4", "r3"]
    assert revisions(log(since=second)) == ["r4", "r3", "r2"]
    assert revisions(log(until=second)) == ["r2", None, "r1"]
    assert revisions(log(since="1h ago", kinds=["apply"])) == ["r4", "r2", "r1"]
    assert log(until="yesterday") == []


@pytest.mark.parametrize("address", ["note", "docs.note", "docs"])
def test_history_follows_a_resource_across_replacement_and_a_move(story, address):
    views = story.estate.log(address, changes=True)

    assert [[each.action for each in view.changes] for view in views] == [
        ["replace"],
        ["move"],
        ["replace"],
        ["create"],
    ]


def test_blame_names_who_last_changed_each_attribute(story):
    lines = {each["path"]: each for each in story.deed("blame", "docs.note", "--json").json}

    assert {
        path: (lines[path]["actor"], lines[path]["revision"])
        for path in ("filename", "content", "file_permission")
    } == {
        "filename": ("developer", "r1"),
        "content": ("ci", "r2"),
        "file_permission": ("on-call", "r4"),
    }
    assert lines["content"]["txn"] == story.estate.show("r2").txn


def test_show_gives_each_change_with_its_values(story):
    shown = story.deed("show", story.estate.show("r2").txn[:8], code=0).out

    assert '~ content              = "one" -> "two"' in shown
    assert "+ pet (random_pet) created" in shown
    assert "hashicorp/local v" in shown


def test_events_are_readable_and_their_payloads_are_not_shown(story):
    events = story.estate.log(by="developer", events=True)[0].events

    assert [events[0]["topic"], events[-1]["topic"]] == ["transaction.opened", "transaction.closed"]
    assert "note.txt" not in repr(events)


def test_no_cell_becomes_a_formula_and_no_reason_becomes_a_row(story):
    rows = list(csv.DictReader(io.StringIO(story.deed("log", "--csv").out)))

    assert {row["reason"] for row in rows if row["actor"] == "ci"} == {"'=cmd|\"/c calc\"!A1;'+1\\nr9 forged"}
    assert len(story.deed("log").out.splitlines()) == 5


def test_any_past_moment(story):
    first, plan = story.estate.show("r1"), story.estate.log(kinds=["plan"])[0]

    for moment in ("r1", first.txn, plan.txn[:10], first.closed_at.isoformat()):
        assert story.addresses(at=moment) == ["note"]
    assert story.attributes("note", at="r2")["content"] == "two"
    assert story.addresses(at="r3") == ["docs.note", "pet"]
    assert story.estate.outputs(at="r1")["said"].value == "one"
    assert story.estate.outputs() == {}
    assert story.estate.query("resources.note.attributes.content", at="r1").value == "one"
    with pytest.raises(NotFound, match="no record at r3"):
        story.estate.record("note", at="r3")


def test_two_revisions_are_compared_by_permanent_id(story):
    diff = story.deed("diff", "r1", "r4", "--json", code=2).json

    assert [(each["address"], each["action"], each.get("moved_from")) for each in diff["resources"]] == [
        ("docs.note", "replace", "note"),
        ("pet", "create", None),
    ]
    assert story.deed("diff", "r4", "r4", code=0).out == "Diff r4 to r4: no changes, 2 unchanged.\n"


@pytest.mark.parametrize("moment", ["r9", "ffffffff", "last tuesday", "2001-01-01", "3"])
def test_an_unknown_moment_lists_the_nearest(story, moment):
    ran = story.deed("state", "list", "--at", moment, code=1)

    assert "The nearest are above" in ran.err
    assert any(each.txn in ran.err for each in story.estate.log())


def test_an_ambiguous_id_lists_those_that_it_starts(project, monkeypatch):
    project.apply(f"pet: {pet()}")
    ids = iter(["abcd000000000001", "abcd000000000002"])
    monkeypatch.setattr("deed.handlers.project.caller.new_transaction_id", lambda: next(ids))
    project.estate.plan()
    project.estate.plan()

    ran = project.deed("show", "abcd", code=1)

    assert all(part in ran.err for part in ("several", "abcd000000000001", "abcd000000000002"))


def test_history_outlives_a_deletion_and_goes_on_where_the_address_is_declared_again(project):
    project.apply(note("one"), actor="developer")
    resource = project.estate.record("note").id
    project.apply("nothing: 1")
    assert {line.path: (line.actor, line.value) for line in project.estate.blame("note")}["content"] == (
        "developer",
        "one",
    )

    project.apply(note("again"), actor="ci")

    assert (project.estate.record("note").id, project.estate.record("note").revision) == (resource, 3)
    assert revisions(project.estate.log("note")) == ["r3", "r2", "r1"]


def test_blame_says_when_a_read_found_a_change_outside_deed(project, cloud):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web", size: 1}')
    project.apply(actor="developer")
    cloud.edit("web", size=9, note="by hand")

    def outside():
        return {line.path: line.value for line in project.estate.blame("web") if line.outside}

    project.estate.drift()
    assert outside() == {"size": 9, "note": "by hand"}
    project.apply(actor="ci")

    assert outside() == {"note": "by hand"}
    assert {line.path: line.actor for line in project.estate.blame("web")}["size"] == "ci"


def test_show_tells_what_failed_and_what_was_skipped(project):
    (project.root / "blocker").touch()
    with pytest.raises(ApplyFailed) as failed:
        project.apply(f"bad: {file('blocker/x', 'x')}\nafter: {pet('prefix: bad.id')}")

    changes = project.estate.show(failed.value.result.txn).changes

    assert [(each.address, each.outcome) for each in changes] == [("bad", "failed"), ("after", "skipped")]
    assert "not a directory" in changes[0].error


def test_the_commit_and_its_dirtiness_are_recorded(project):
    def git(*arguments):
        identity = ["-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "commit.gpgsign=false"]
        return subprocess.check_output(["git", *identity, *arguments], cwd=project.root, text=True).strip()

    git("init", "-q")
    project.apply(f"pet: {pet()}")
    git("add", ".")
    git("commit", "-qm", "spec")
    project.estate.plan()
    project.apply(f"pet: {pet('length: 1')}")

    assert [(each.git_commit, each.git_dirty) for each in project.estate.log()] == [
        (git("rev-parse", "HEAD"), True),
        (git("rev-parse", "HEAD"), False),
        (None, True),
    ]


def test_checkout_writes_the_spec_with_its_tags_and_overwrites_nothing(project, tmp_path):
    project.apply(f"word: string @tag(word)\n{note('<word>')}", tags={"word": "then"})
    then = project.read("main.cue")
    project.apply(note("now"))

    shown = project.deed("checkout", "r1", tmp_path / "old", code=0).out

    assert (tmp_path / "old/main.cue").read_text() == then
    assert '"word": "then"' in (tmp_path / "old/.deed/inputs.json").read_text()
    assert "-t word=(sensitive value)" in shown
    assert project.estate.verify().estate in (tmp_path / "old/deed.toml").read_text()
    project.deed("checkout", "r1", project.root, code=5)
    assert project.read("main.cue") != then


def test_checkout_of_a_mixed_revision_lists_what_the_spec_does_not_explain(project, tmp_path):
    project.apply(f"a: {pet()}\nb: {pet()}\nsame: {pet()}")
    project.estate.move("b", "c")

    result = project.estate.checkout("r2", tmp_path / "old")

    assert (result.whole, result.unexplained) == (False, ("c",))
