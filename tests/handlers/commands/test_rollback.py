"""Going back: rollback and revert."""

import pytest
from deed import ApplyFailed, PlanNotKnown, Refused
from support.project import file, pet

pytestmark = pytest.mark.slow_on_postgres

CHANGES = ("create", "update", "delete")


def thing(name, more=""):
    return f'$s.#Resource.scripted_thing & {{name: "{name}", {more}}}'


def effects(plan):
    return {row.address: row.effect for row in plan.rows}


def test_three_versions_then_back_to_the_first_with_no_spec_left(project):
    project.apply(f"a: {file('a.txt', 'one')}\nb: {file('b.txt', 'b of <a.content>')}")
    project.apply(f"a: {file('a.txt', 'two')}\nc: {file('c.txt', 'c')}")
    project.apply(f"a: {file('moved.txt', 'three')}\nc: {file('c.txt', 'c again')}")
    (project.root / "main.cue").unlink()

    shown = project.deed("rollback", "r1", "--auto-approve", code=0).out

    assert {path.name: path.read_text() for path in project.root.glob("*.txt")} == {
        "a.txt": "one",
        "b.txt": "b of one",
    }
    assert "deed checkout r4 . --force" in shown
    assert shown.splitlines()[-1].startswith("Rollback complete! Resources: 2 added, 0 changed, 2 destroyed.")
    project.deed("rollback", "r1", "--plan", code=0)
    project.deed("checkout", "r4", project.root, "--force", code=0)
    project.deed("plan", code=0)


def test_each_row_says_what_will_really_happen(project, cloud):
    cloud.write(f"kept: {thing('kept', 'size: 1')}\nlost: {thing('lost')}")
    project.apply()
    cloud.write(
        f"kept: {thing('kept', 'size: 2')}\nnew: {thing('new')}\nsafe: {thing('safe', '$lifecycle: prevent_destroy: true')}"
    )
    project.apply()

    plan = project.estate.plan_rollback("r1")

    assert effects(plan) == {"kept": "restored", "lost": "made again", "new": "destroyed", "safe": "blocked"}
    cloud.forget_calls()
    with pytest.raises(PlanNotKnown, match="--allow-destroy safe"):
        project.estate.rollback("r1")
    assert cloud.calls(*CHANGES) == []
    project.estate.rollback("r1", allow_destroy=["safe"])
    assert {each["name"]: each["size"] for each in cloud.objects()} == {"kept": 1, "lost": None}


def test_expressions_come_back_and_readers_follow_the_new_values(project):
    project.apply(f"pet: {pet('length: 8')}\ncard: {file('card.txt', '<pet.id>')}")
    first, resource = project.read("card.txt"), project.estate.record("pet").id
    project.apply("nothing: 1")

    project.estate.rollback("r1")

    assert project.read("card.txt") == project.attributes("pet")["id"] != first
    assert project.estate.record("pet").id == resource


def test_a_rollback_can_be_rolled_back_and_tags_come_back_too(project):
    body = f"word: string @tag(word)\na: {file('a.txt', '<word>')}"
    project.apply(body, tags={"word": "one"})
    project.apply(body, tags={"word": "two"})
    project.estate.rollback("r1")
    assert project.read("a.txt") == "one"

    project.estate.rollback("r2")

    assert project.read("a.txt") == "two"


def test_a_move_is_undone_by_moving(project, cloud):
    cloud.write(f"net: {thing('net')}\nweb: {thing('web', 'zone: net.id')}")
    project.apply()
    project.estate.move("net", "core.net")
    cloud.forget_calls()

    assert effects(project.estate.rollback("r1").plan) == {"net": "moved"}
    assert project.estate.edges() == [("web", "net")]
    assert effects(project.estate.rollback("r2").plan) == {"core.net": "moved"}

    assert project.estate.edges() == [("web", "core.net")]
    assert cloud.calls(*CHANGES) == []


def test_a_move_back_onto_an_address_that_was_taken_since(project):
    project.apply(f"a: {file('first.txt', 'first')}")
    project.estate.move("a", "b")
    project.apply(f"b: {file('first.txt', 'first')}\na: {file('second.txt', 'second')}")

    result = project.estate.rollback("r1")

    assert (result.added, result.destroyed, project.addresses()) == (0, 1, ["a"])
    assert (project.has("first.txt"), project.has("second.txt")) == (True, False)


def test_an_import_is_undone_by_forgetting_and_redone_by_taking_the_record_back(project, cloud):
    cloud.write(f"ours: {thing('ours')}")
    project.apply()
    cloud.write(f"ours: {thing('ours')}\ntheirs: {thing('theirs', 'size: 5')}")
    project.deed("import", "theirs", cloud.plant("theirs", size=1), code=0)
    cloud.forget_calls()

    assert effects(project.estate.rollback("r1").plan) == {"theirs": "forgotten"}
    assert project.addresses() == ["ours"]
    assert effects(project.estate.rollback("r2").plan) == {"theirs": "taken back"}

    assert project.attributes("theirs")["size"] == 1
    assert cloud.calls(*CHANGES) == []
    assert project.estate.replay().verdict == "same"


def test_an_imported_object_goes_back_to_the_values_that_it_came_with(project, cloud):
    cloud.write(f"theirs: {thing('theirs', 'size: 5')}")
    project.estate.import_object("theirs", cloud.plant("theirs", size=1))
    project.apply()

    assert effects(project.estate.rollback("r1").plan) == {"theirs": "restored"}

    assert [each["size"] for each in cloud.objects()] == [1]


def test_state_rm_is_undone_without_making_a_second_object(project, cloud):
    cloud.write(f"web: {thing('web')}")
    project.apply()
    project.estate.forget("web")
    cloud.forget_calls()

    project.estate.rollback("r1")
    assert project.addresses() == ["web"]
    project.estate.rollback("r2")

    assert (project.addresses(), cloud.calls(*CHANGES)) == ([], [])


def test_prevent_destroy_holds_until_a_spec_sets_it_false(project):
    def spec(content, flag=""):
        return "a: " + file("a.txt", content, flag and f"$lifecycle: prevent_destroy: {flag}")

    project.apply(spec("one", "false"))
    project.apply(spec("two"))
    project.apply(spec("two", "true"))

    for attempt in (
        lambda: project.estate.rollback("r1"),
        project.estate.destroy,
        lambda: project.apply(spec("three")),
        lambda: project.apply("nothing: 1"),
    ):
        with pytest.raises(PlanNotKnown, match="prevent_destroy"):
            attempt()
    assert "a (local_file) is blocked" in project.deed("plan", code=1).out
    project.apply(spec("three", "false"))
    assert project.read("a.txt") == "three"


def test_what_todays_provider_cannot_do_is_refused_before_any_change(project, cloud):
    cloud.rebuild(schema_version=0)
    cloud.write(f"web: {thing('web', 'capacity: 1')}")
    project.apply()
    cloud.rebuild()
    cloud.write(f"web: {thing('web', 'size: 2')}")
    project.apply()

    with pytest.raises(Refused, match="today's providers"):
        project.estate.rollback("r1")
    assert project.estate.replay().verdict == "same"


def test_only_goes_back_for_part_of_the_estate(project):
    project.apply(f"a: {file('a.txt', 'one')}\nb: {file('b.txt', 'one')}")
    project.apply(f"a: {file('a.txt', 'two')}\nb: {file('b.txt', 'two')}")

    project.estate.rollback("r1", only=["b"])

    assert (project.read("a.txt"), project.read("b.txt"), project.estate.show("r3").whole) == (
        "two",
        "one",
        False,
    )


def test_records_only_mends_what_a_read_with_the_wrong_credentials_did(project, cloud):
    cloud.write(f"web: {thing('web')}")
    project.apply()
    first = project.attributes("web")["id"]
    (project.root / "cloud").rename(project.root / "right")
    project.apply()
    (project.root / "cloud").rename(project.root / "wrong")
    (project.root / "right").rename(project.root / "cloud")
    cloud.forget_calls()

    project.deed("rollback", "r1", "--records-only", "--auto-approve", code=0)

    assert cloud.calls() == []
    assert project.attributes("web")["id"] == first
    project.deed("plan", code=0)
    assert project.estate.replay().verdict == "same"


@pytest.mark.parametrize(
    "bad",
    [
        f"a: {file('a.txt', 'bad')}",
        f"a: {file('a.txt', 'good')}\nb: {file('b.txt', 'bad')}",
        "nothing: 1",
    ],
    ids=["an edit", "an addition", "a removal"],
)
def test_the_next_merge_does_not_bring_the_bad_deploy_back(project, bad):
    project.apply(f"a: {file('a.txt', 'good')}")
    project.apply(bad)
    project.estate.rollback("r1", reason="it broke")
    project.write(f"{bad}\nunrelated: {pet()}")

    assert "would redo what tester undid with the rollback r3 (it broke)" in project.deed("plan", code=2).out
    assert "--supersede r3" in project.deed("apply", "--auto-approve", code=5).err
    assert project.read("a.txt") == "good"
    project.deed("apply", "--auto-approve", "--supersede", "r3", code=0)


def test_a_destroy_after_a_rollback_needs_no_flag(project):
    project.apply(f"a: {file('a.txt', 'good')}")
    project.apply("")
    project.estate.rollback("r1")

    assert "1 destroyed" in project.deed("destroy", "--auto-approve", code=0).out


def test_a_real_fix_after_a_rollback_needs_no_flag(project):
    project.apply(f"a: {file('a.txt', 'good')}")
    project.apply(f"a: {file('a.txt', 'bad')}")
    project.estate.rollback("r1")

    assert project.apply(f"a: {file('a.txt', 'better')}").plan.redoes == ()


def test_revert_undoes_one_transaction_and_keeps_later_work(project):
    project.apply(f"a: {file('a.txt', 'one')}\nb: {file('b.txt', 'one')}")
    project.apply(f"a: {file('a.txt', 'two')}\nb: {file('b.txt', 'one')}\nc: {file('c.txt', 'two')}")
    project.apply(f"a: {file('a.txt', 'two')}\nb: {file('b.txt', 'three')}\nc: {file('c.txt', 'two')}")

    project.deed("revert", "r2", "--auto-approve", code=0)

    assert {path.name: path.read_text() for path in project.root.glob("*.txt")} == {
        "a.txt": "one",
        "b.txt": "three",
    }


def test_revert_undoes_a_partly_failed_transaction(project):
    project.apply(f"a: {file('a.txt', 'one')}\nb: {file('b.txt', 'one')}")
    (project.root / "blocker").touch()
    with pytest.raises(ApplyFailed) as failed:
        project.apply(f"a: {file('a.txt', 'two')}\nb: {file('blocker/b.txt', 'two')}")
    assert not project.has("b.txt")

    project.estate.revert(failed.value.result.txn)

    assert (project.read("a.txt"), project.read("b.txt")) == ("one", "one")


def test_revert_names_what_conflicts(project):
    project.apply(f"a: {pet()}\nb: {pet()}")
    project.apply(f"a: {pet('length: 1')}\nb: {pet()}\nc: {pet('prefix: b.id')}", actor="ci")

    ran = project.deed("revert", "r1", "--auto-approve", code=5)

    assert "a was changed again by ci in r2" in ran.err
    assert "c depends on b, which would go" in ran.err


def test_only_moves_and_forgets_nothing_outside_it(project, cloud):
    cloud.write(f"a: {thing('a', 'size: 1')}\nm: {thing('m')}")
    project.apply()
    renamed = thing("m", '$from: "m"')
    adopted = thing("i", f'$import: "{cloud.plant("i")}"')
    cloud.write(f"a: {thing('a', 'size: 2')}\nm2: {renamed}\ni: {adopted}")
    assert project.actions(project.estate.plan(only=["a"])) == {"a": "update"}
    project.apply()

    project.estate.rollback("r1", only=["a"])
    assert project.addresses() == ["a", "i", "m2"]
    project.estate.rollback("r1", only=["m2", "i"])

    assert (project.addresses(), project.estate.replay().verdict) == (["a", "m"], "same")


def test_revert_leaves_a_hotfix_to_something_else_alone(project):
    def spec(word):
        return f"z: {file('z.txt', 'z')}\ninput: {file('in.txt', 'in')}\na: {file('a.txt', word + ' <input.content>')}"

    project.apply(spec("one"))
    project.apply(spec("two"))
    for name in ("z.txt", "in.txt"):
        (project.root / name).write_text("hotfix")

    assert effects(project.estate.revert("r2").plan) == {"a": "made again"}

    assert [project.read(name) for name in ("a.txt", "z.txt", "in.txt")] == ["one in", "hotfix", "hotfix"]


def test_an_object_is_never_taken_back_beside_another_record_of_it(project, cloud):
    cloud.write(f"a: {thing('a')}")
    project.apply()
    project.estate.forget("a")
    cloud.write(f"b: {thing('a')}")
    project.estate.import_object("b", cloud.objects()[0]["id"])

    with pytest.raises(Refused, match="has been imported as b"):
        project.estate.revert("r2")


def half_replaced(project, cloud):
    cloud.on("delete", "a", "fail")
    with pytest.raises(ApplyFailed):
        project.apply(replace=["a"])


def test_an_original_that_outlived_its_replacement_is_what_comes_back(project, cloud):
    cloud.write(f"a: {thing('a', '$lifecycle: create_before_destroy: true')}")
    project.apply()
    (original,) = cloud.objects()
    half_replaced(project, cloud)

    result = project.estate.rollback("r1")

    assert (result.added, cloud.objects(), project.attributes("a")["id"]) == (0, [original], original["id"])
    assert project.estate.replay().verdict == "same"


def test_an_imported_object_is_protected_even_once_it_is_deposed(project, cloud):
    cloud.write(f"a: {thing('a', '$lifecycle: create_before_destroy: true')}")
    project.estate.import_object("a", cloud.plant("a"))
    half_replaced(project, cloud)

    with pytest.raises(PlanNotKnown, match="deed did not make it"):
        project.estate.rollback("r0")


def test_other_provider_settings_never_make_an_object_pass_for_gone(project, cloud):
    def point_at(directory):
        spec = cloud.spec(f"a: {thing('a')}").replace('directory: "cloud"', f'directory: "{directory}"')
        (project.root / "main.cue").write_text(spec)

    def counts():
        return len(cloud.objects()), len(cloud.objects("elsewhere"))

    point_at("cloud")
    project.apply()
    point_at("elsewhere")
    assert "still exists where it was made" in project.deed("plan", code=1).out

    project.apply(replace=["a"])
    assert counts() == (0, 1)
    project.estate.rollback("r1")

    assert (counts(), project.estate.replay().verdict) == ((1, 0), "same")


def test_a_rename_after_a_rollback_does_not_let_the_bad_deploy_back(project):
    project.apply(f"a: {file('a.txt', 'good')}")
    project.apply(f"a: {file('a.txt', 'bad')}")
    project.estate.rollback("r1")
    project.estate.move("a", "b")

    with pytest.raises(Refused, match="would redo"):
        project.apply(f"b: {file('a.txt', 'bad')}")


def test_going_back_stops_when_a_further_round_gets_no_further(project, cloud):
    cloud.write(f"web: {thing('web', 'size: 1')}\nif web.revision > 0 {{db: {thing('db')}}}")
    revision = project.apply().revision
    cloud.on("read", "web", "lie", times=None, size=2)  # so each plan updates it, and cannot know `revision`
    rounds = []

    def approve(plan):
        rounds.append(plan.deferred)
        return len(rounds) < 5

    result = project.estate.rollback(revision, approve=approve)

    assert rounds == [("the root",)] * 2 == [result.deferred] * 2
    assert "could not be planned yet" in result.notes[0]
