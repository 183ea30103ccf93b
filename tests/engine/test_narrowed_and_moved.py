"""Plans where `--only`, `$from`, `$import`, conditions and failed applies meet."""

import shlex

import pytest
from deed.engine import plan_steps

APPLY = "apply", "--auto-approve"
SECRET = 'e: pravo.#Env & {name: "WORD", sensitive: true}'


def thing(name, more=""):
    return f'$s.#Resource.scripted_thing & {{name: "{name}", {more}}}'


def once(resource, declaration):
    """A struct's body that is decided only when that resource's result is known."""
    return f"if {resource}.revision > 0 {{{declaration}}}"


@pytest.fixture
def write(cloud):
    def write(*lines):
        text = cloud.spec("\n".join(lines))
        if "pravo.#" in text:
            text = text.replace("import ", 'import "pravo.dev/pravo"\nimport ', 1)
        (cloud.root / "main.cue").write_text(text)

    return write


def test_only_leaves_out_what_an_unrelated_condition_reads(project, write):
    write(f"x: {thing('x')}", f"c: {thing('c')}", f"g: {{{once('c', 'y: ' + thing('y'))}}}")
    project.apply()
    write(f"x: {thing('x', 'size: 2')}", f"c: {thing('c2')}", f"g: {{{once('c', 'y: ' + thing('y'))}}}")
    plan = project.estate.plan(only=["x"])
    assert (project.actions(plan), plan.deferred) == ({"x": "update"}, ())
    for pattern in ("g", "g.y", "g.*"):
        plan = project.estate.plan(only=[pattern])
        assert (project.actions(plan), plan.drawn_in, plan.deferred) == ({"c": "replace"}, ("c",), ("g",))
    assert project.deed("why", "g.y").out.startswith("g.y: deferred")
    assert "--only leaves it out" in project.deed("why", "c", "--only", "x").out
    assert "--only leaves it out" in project.deed("plan", "--only", "x", "--replace", "c", code=1).err

    moved = thing("c", '$from: "c"')
    write(f"x: {thing('x', 'size: 2')}", f"k: {moved}", f"g: {{{once('k', 'y: ' + thing('y'))}}}")
    project.apply(only=["x"])
    assert project.addresses() == ["c", "g.y", "x"]
    assert project.deed("why", "c").out.startswith("c: move")


def test_only_says_that_it_drew_in_a_record_that_is_not_read(project, write):
    spec = f"a: {thing('a', 'size: %d, $lifecycle: refresh: %s')}\nb: {thing('b', '$depends_on: [a]')}"
    write(spec % (1, '"never"'))
    project.apply()
    write(spec % (2, '"never"'))
    assert project.estate.plan(only=["b"]).drawn_in == ("a",)


def test_a_module_moves_once_its_members_are_decided(project, cloud, write):
    write(f"g: y: {thing('y')}")
    project.apply()
    before = project.attributes("g.y")["id"]
    write(f"c: {thing('c')}", f'h: {{$from: "g"\n{once("c", "y: " + thing("y"))}}}')
    project.apply()
    assert project.addresses() == ["c", "h.y"]
    assert (project.attributes("h.y")["id"], cloud.calls("delete")) == (before, [])


def test_a_move_to_another_type_survives_a_failed_apply(project, cloud, write):
    write(f"a: {thing('a')}")
    project.apply()
    write(f"n: {thing('n')}", 'b: $s.#Resource.scripted_box & {name: "a", $from: "a", $depends_on: [n]}')
    cloud.on("create", "n", "fail")
    project.deed(*APPLY, code=1)
    project.apply()
    assert (project.estate.record("b").type, cloud.calls("delete")) == ("scripted_box", [])


def test_drift_that_a_failed_apply_took_in_is_still_to_be_undone(project, cloud, write, monkeypatch):
    monkeypatch.setattr(plan_steps, "same_build", lambda *_: True)  # as for a provider with a version
    spec = f"a: {thing('a', 'size: %d')}\nx: {thing('x', 'size: 1, $depends_on: [a]')}"
    write(spec % 1)
    project.apply()
    cloud.edit("x", size=5)
    write(spec % 2)
    cloud.on("update", "a", "fail")
    project.deed(*APPLY, code=1)
    assert project.actions(project.estate.plan(against="state")) == {"a": "update", "x": "update"}


def test_two_declarations_cannot_import_one_object(project, cloud, write):
    adopting = thing("a", f'$import: "{cloud.plant("a")}"')
    write(f"a: {adopting}", f"b: {adopting}")
    assert "a imports the same object" in project.deed(*APPLY, code=5).err


@pytest.mark.parametrize("taken_in", ["before it was secret", "by $import", "by deed import"])
def test_what_stands_where_the_spec_has_a_secret_is_hidden(project, cloud, write, monkeypatch, taken_in):
    monkeypatch.setenv("WORD", "the-new-word")
    planted, capture = cloud.plant("a", zone="the-old-word"), project.root / "capture.yaml"
    if taken_in == "before it was secret":
        write("a: " + thing("a", f'zone: "the-old-word", $import: "{planted}"'))
        project.apply()
        cloud.edit("a", zone="the-rotated-word")
    write(SECRET, "a: " + thing("a", f'zone: e.value, $import: "{planted}"'))
    shown = ""
    if taken_in == "by deed import":
        shown = project.deed("import", "a", planted, code=0).text + project.deed("state", "show", "a").text
    shown += project.deed("plan", "--capture", capture, code=2).text + capture.read_text()
    shown += project.deed("plan", "--json", code=2).text
    assert "-word" not in shown


def test_the_way_past_prevent_destroy_can_be_pasted_into_a_shell(project, write):
    write(f'"eu-west": {thing("a", "$lifecycle: prevent_destroy: true")}')
    project.apply()
    write("")
    (row,) = project.estate.plan().rows
    project.deed("plan", *shlex.split(row.hint.partition(",")[0])[1:], code=2)


MOVED = thing("old", '$from: "old"')
UNDECIDED = f"g: {{{once('c', 'y: ' + thing('y'))}}}"


@pytest.mark.parametrize(
    ("lines", "place", "deleted_at_once"),
    [
        ([UNDECIDED, "r: " + thing("old", '$from: "old", $depends_on: [g.y]')], "r", ["other"]),
        ([f"g: {{{once('c', 'y: ' + MOVED)}}}"], "g.y", ["other"]),
        ([f"g: {{for key in [c.name + c.id] {{if key != c.id {{m: y: {MOVED}}}}}}}"], "g.m.y", ["other"]),
        ([f"g: [{once('c', MOVED)}]"], "g[0]", ["other"]),
        (["r: " + thing("old", once("c", '$from: "old"'))], "r", ["other"]),
        (
            ["r: " + thing("old", 'if c.revision > 5 {$from: "x"}, ' + once("c", '$from: "old"'))],
            "r",
            ["other"],
        ),
        (["r: " + thing("old", '$from: ["", "old"][c.revision]')], "r", []),
    ],
)
def test_a_record_waits_for_a_from_that_is_not_decided(project, cloud, write, lines, place, deleted_at_once):
    write(f"old: {thing('old')}", f"other: {thing('other')}")
    project.apply()
    before = project.attributes("old")["id"]
    write(f"c: {thing('c')}", *lines)

    assert [at for at, action in project.actions().items() if action == "delete"] == deleted_at_once
    project.apply()

    assert project.attributes(place)["id"] == before
    assert [call["name"] for call in cloud.calls("delete")] == ["other"]


def test_a_record_goes_once_the_from_that_it_waited_for_is_not_there(project, write):
    write(f"old: {thing('old')}")
    project.apply()
    write(f"c: {thing('c')}", f"g: {{if c.revision > 5 {{y: {MOVED}}}}}")
    project.apply()
    assert project.addresses() == ["c"]


def test_a_record_that_waits_to_move_is_not_given_to_its_successor(project, write):
    write(f"old: {thing('old')}")
    project.apply()
    waiting = thing("old", '$from: "old", $depends_on: [g.y]')
    write(f"c: {thing('c')}", UNDECIDED, f"r: {waiting}", f"old: {thing('new')}")
    assert "something else is declared at old" in project.deed("plan", code=1).err


def test_a_policy_that_hangs_on_a_result_is_refused_before_any_change(project, cloud, write):
    write(f"c: {thing('c')}", f"g: {{{once('c', 'p: pravo.#Policy & {rule: summary: add: 0}')}}}")
    assert "has this policy hangs on" in project.deed(*APPLY, code=6).err
    assert cloud.objects() == []


def test_a_diff_exits_as_the_plan_does_when_only_the_records_would_change(project, write):
    write(f"old: {thing('old')}")
    project.apply()
    project.deed("diff", code=0)
    write(f"new: {MOVED}")
    assert "something to record" in project.deed("diff", code=2).err
