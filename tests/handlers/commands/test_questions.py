"""What an auditor asks, of one short history."""

import csv
import io
import json
import shutil
import sqlite3
from contextlib import closing

import pytest
from deed import KeyUnavailable, NotFound
from support.project import Project
from support.scripted import Scripted

pytestmark = pytest.mark.slow_on_postgres

THING, CIDR = "$s.#Resource.scripted_thing", "10.1.0.0/16"
BOX = 'box: $s.#Resource.scripted_box & {name: "box"}\n'


def web(more):
    return f'net: web: {THING} & {{name: "web", secret: "hunter2-classified", {more}}}\n'


@pytest.fixture(scope="module")
def history(tmp_path_factory, nursery, store):
    project = Project(tmp_path_factory.mktemp("history"))
    cloud = Scripted(project.root, nursery)

    def write(body):
        (project.root / "main.cue").write_text(cloud.spec(body))

    write(web('tags: team: "a", rule: [{port: 443}]') + BOX)
    project.apply(actor="ann", reason="First")
    project.first_id = project.attributes("net.web")["id"]
    write(web(f'tags: {{team: "a", cidr: "{CIDR}"}}, rule: [{{port: 22}}, {{port: 443}}]') + BOX)
    project.deed(
        "plan",
        "--out",
        project.root / "p.plan",
        "--actor",
        "bob",
        "--reason",
        "=Open",
        "--meta",
        "pr=412",
        code=2,
    )
    project.deed("apply", project.root / "p.plan", "--actor", "ci", code=0)
    cloud.edit("web", note="by hand")
    project.estate.drift()
    write(web(f'tags: {{team: "a", cidr: "{CIDR}"}}, rule: [{{port: 22}}, {{port: 443}}]'))
    project.apply(actor="cai")
    write(web('zone: "b", tags: team: "a", rule: [{port: 22}, {port: 443}]'))
    project.apply(actor="dee")
    project.estate.lock("net", reason="Outage")
    project.estate.unlock("net")
    return project


def found(project, *arguments):
    return [
        each["revision"] or each["kind"] for each in project.deed("log", *arguments, "--json", code=0).json
    ]


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["scripted_box", "--action", "create,delete"], ["r3", "r1"]),
        (["*_box", "--action", "delete"], ["r3"]),
        (["net", "--action", "replace,update"], ["r4", "r2"]),
        (["--action", "delete"], ["r3"]),
        (["--action", "drifted"], ["drift"]),
        (["--meta", "pr=412"], ["r2", "plan"]),
        (["--by", "bob", "--kind", "apply"], ["r2"]),
        (["--value", CIDR], ["r4", "r2"]),
        (["--value", "22", "--attribute", "rule.port"], ["r2"]),
        (["--value", CIDR, "--attribute", "rule"], []),
        (["--attribute", "tags.cidr"], ["r4", "r2"]),
        (["--attribute", "tags.team"], ["r1"]),
        (["--attribute", "rule.port"], ["r2", "r1"]),
        (["--value", "hunter2"], []),
        (["--value", "hunter2", "--reveal-sensitive"], ["r1"]),
    ],
)
def test_filters(history, arguments, expected):
    assert found(history, *arguments) == expected


def test_an_id_finds_its_object_up_to_its_end_and_not_its_successor(history):
    assert found(history, "--id", history.first_id) == ["r4", "r3", "drift", "r2", "r1"]
    assert found(history, "--id", history.attributes("net.web")["id"]) == ["r4"]
    assert history.first_id.encode() not in (history.root / ".deed/views.db").read_bytes()
    assert history.estate.verify().events


def test_a_search_says_when_a_value_came_and_went(history):
    said = history.deed("log", "--value", CIDR).out

    assert said.index("replaced: the text went") < said.index("updated: the text appeared")


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["scripted_bx"], "Did you mean scripted_box?"),
        (["--action", "delet"], "Did you mean delete?"),
        (["--id", "sg-0abc"], "no object in the log has had the id"),
        (["--value", ""], "--value is empty"),
        (["--id", "x", "--action", "create,lock"], "--action lock is not the change of a resource"),
        (["--follow"], "need --jsonl"),
        (["--jsonl", "--after", "7"], "is not a cursor"),
        (["--jsonl", "--after", f"{'0' * 12}-1-{'0' * 16}-1"], "is of another estate"),
    ],
)
def test_a_filter_that_can_match_nothing_says_so(history, arguments, said):
    ran = history.deed("log", *arguments, code=1)

    assert said in ran.err and not ran.out


def test_a_change_keeps_its_author(history):
    (line,) = (each for each in history.estate.blame("net.web", "rule") if each.value == 22)
    rows = list(
        csv.DictReader(io.StringIO(history.deed("log", "--csv", "--by", "bob", "--kind", "apply").out))
    )

    assert (line.value, line.actor, line.planned_by, line.plan_meta) == (22, "ci", "bob", {"pr": "412"})
    assert [rows[0][name] for name in ("actor", "planned_by", "plan_reason", "plan_meta")] == [
        "ci",
        "bob",
        "'=Open",
        "pr=412",
    ]
    assert 'planned by bob "=Open" pr=412' in history.deed("log", "--by", "ci").out
    assert "Planned by:   bob" in history.deed("show", "r2").out


def test_what_an_apply_only_took_in_is_not_its_actors_change(history):
    (view,) = history.estate.log("net.web", by="cai", changes=True)

    assert view.only_observed and [(each.action, each.outside) for each in view.changes] == [
        ("refresh", True)
    ]
    assert "(only found it changed outside deed)" in history.deed("log", "net.web", "--by", "cai").out


def test_blame_reaches_leaves(history):
    def blamed(path):
        return {line.path: (line.value, line.revision) for line in history.estate.blame("net.web", path)}

    assert blamed("tags") == {"tags.team": ("a", "r1")}
    assert blamed("tags.cidr") == {"tags.cidr": (None, "r4")}
    assert {each for path, each in blamed("rule").items() if path.endswith(".port")} == {
        (443, "r1"),
        (22, "r2"),
    }
    assert blamed("secret") == {"secret": ("(sensitive value)", "r1")}
    with pytest.raises(NotFound, match=r"has no tags\.taem"):
        blamed("tags.taem")


def test_a_record_says_in_which_revision_it_changed(history):
    assert history.deed("state", "show", "net.web", "--at", "r2").out.splitlines()[1] == "// changed_in: r2"
    assert history.deed("state", "query", 'resources["net.web"].changed_in').out == '"r4"\n'


def test_the_feed_resumes_from_any_line(history):
    lines = history.deed("log", "--jsonl").out.splitlines()
    entries = [json.loads(line) for line in lines]

    for number, entry in enumerate(entries):
        assert (
            history.deed("log", "--jsonl", "--after", entry["cursor"]).out.splitlines() == lines[number + 1 :]
        )
    told = [(each["event"], each["action"]) for each in entries if each.get("action", "amend") != "amend"]
    changes = [("change", action) for action in ("create", "create", "update")]
    later = [("change", action) for action in ("refresh", "delete", "replace")]
    assert told == [*changes, ("drift", "drifted"), *later, ("lock", "lock"), ("lock", "unlock")]
    assert [each["revision"] for each in entries if each.get("revision")] == ["r1", "r2", "r3", "r4"]
    assert "hunter2" not in history.deed("log", "--jsonl", "-p").out
    assert [each.change.address for each in history.estate.feed(actions=["delete"])] == ["box"]


def test_a_cursor_from_a_lost_end_is_refused(history):
    estate, link, _, number = next(history.estate.feed()).cursor.split("-")

    for lost in (f"{estate}-{link}-{'0' * 16}-{number}", f"{estate}-99999-{'0' * 16}-1"):
        assert (
            f"the cursor {lost} is from an end" in history.deed("log", "--jsonl", "--after", lost, code=1).err
        )


def query(path, statement):
    with closing(sqlite3.connect(path)) as database:
        return database.execute(statement).fetchall()


def test_an_export_can_be_joined_and_searched(history, tmp_path):
    path = tmp_path / "audit.db"
    history.deed("export", path, code=0)
    history.deed("export", path, code=0)

    joined = (
        "SELECT t.revision, t.planned_by, a.before, a.after FROM attributes a JOIN changes c ON c.id = a.change"
        """ JOIN transactions t USING (txn) WHERE a.id IN (SELECT rowid FROM attributes_fts('"10.1.0.0"')) ORDER BY seq"""
    )
    assert query(path, joined) == [("r2", "bob", None, CIDR), ("r4", None, CIDR, None)]
    assert query(path, "SELECT status, after FROM drift d JOIN attributes a ON a.drift = d.id") == [
        ("drifted", "by hand")
    ]
    assert query(path, "SELECT action FROM locks") == [("lock",), ("unlock",)]
    assert query(path, "PRAGMA foreign_key_check") == [] != query(path, "PRAGMA foreign_key_list(changes)")
    assert b"hunter2" not in path.read_bytes() and path.stat().st_mode & 0o077 == 0
    assert "is not an export" in history.deed("export", history.root / ".deed/views.db", code=5).err


@pytest.mark.sqlite_only
def test_without_the_key_there_are_names_and_no_values(history, tmp_path):
    keyless = Project(shutil.copytree(history.root, tmp_path / "copy"))
    (keyless.root / ".deed/key").unlink()

    assert keyless.estate.export(tmp_path / "audit.db").without_values
    assert query(
        tmp_path / "audit.db", "SELECT count(*), count(after) FROM attributes WHERE name = 'tags'"
    ) == [(3, 0)]
    assert found(keyless, "--attribute", "tags") == ["r4", "r2", "r1"]
    with pytest.raises(KeyUnavailable):
        keyless.estate.log(value=CIDR)


def test_a_new_rule_is_tried_on_past_applies(history, tmp_path):
    (tmp_path / "keep.cue").write_text('changes: [...{action: !="delete"}]')
    (tmp_path / "fine.cue").write_text('actor: !="mallory"')

    said = history.deed("replay", "--all", "--policy", tmp_path / "keep.cue", code=5).out

    assert "keep.cue refuses box" in said and said.endswith("would have refused r3.\n")
    history.deed("replay", "--all", "--policy", tmp_path / "fine.cue", code=0)


def test_times_are_those_of_the_changes_and_a_follower_sees_each_as_it_is_made(project, cloud):
    cloud.write(f'a: {THING} & {{name: "a"}}\nb: {THING} & {{name: "b", $depends_on: [a]}}')
    project.estate.plan()
    cloud.on("create", "b", "hang")
    follower = project.estate.feed(follow=True, actions=["create"])
    running = project.start("apply", "--auto-approve", forked=True)

    first = next(follower)
    cloud.wait_for("create", "b")
    then = project.estate.log("b", changes=True)[0].changes[0].at.isoformat()
    cloud.release()
    second = next(follower)
    follower.close()

    assert running.wait() == 0 and [first.change.address, second.change.address] == ["a", "b"]
    at = project.deed("state", "list", "--at", then)
    assert at.out == "a\n" and "apply was under way" in at.err and "which became r1" in at.err
    assert found(project, "b", "--since", second.time.isoformat()) == ["r1"]
    assert found(project, "a", "--since", second.time.isoformat()) == []
