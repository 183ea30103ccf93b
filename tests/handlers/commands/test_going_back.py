"""Rollback and revert in the awkward cases: imports, half-done revisions, names, and earlier objects."""

import pytest
from deed import ApplyFailed, DeedError, PlanNotKnown, Refused
from support.project import file

pytestmark = pytest.mark.slow_on_postgres

CHANGES = ("create", "update", "delete")
EARLY = "$lifecycle: create_before_destroy: true"


def thing(name, more=""):
    return f'$s.#Resource.scripted_thing & {{name: "{name}", {more}}}'


def seen(cloud, attribute):
    return {each["name"]: each[attribute] for each in cloud.objects()}


def replays(project):
    return project.estate.replay().verdict == "same"


def test_an_imported_object_that_is_made_again_follows_what_it_depended_on(project, cloud):
    cloud.write(f"net: {thing('net')}\nweb: {thing('web', 'zone: net.id')}")
    project.estate.import_object("net", net := cloud.plant("net"))
    project.estate.import_object("web", cloud.plant("web", zone=net))
    project.estate.destroy()

    project.estate.rollback("r2")

    assert seen(cloud, "zone")["web"] == seen(cloud, "id")["net"] != net
    assert project.estate.plan_rollback("r2").status == "clean" and replays(project)


def test_what_was_changed_by_hand_since_an_import_is_undone(project, cloud):
    cloud.write(f"web: {thing('web')}")
    project.estate.import_object("web", cloud.plant("web", size=1))
    cloud.on("read", "web", "lie", size=7)

    assert project.actions(project.estate.plan_rollback("r1")) == {"web": "update"}


def test_a_reader_that_had_not_followed_yet_goes_back_to_what_it_had(project, cloud):
    for size in (1, 2, 3):
        cloud.write(f"a: {thing('a', f'size: {size}')}\nb: {thing('b', 'size: a.size')}")
        project.apply(only=["a"] if size == 2 else [])

    project.estate.rollback("r2")

    assert seen(cloud, "size") == {"a": 2, "b": 1} and replays(project)


def test_a_computed_attribute_that_a_later_spec_set_goes_back_too(project, cloud):
    for more in ("", 'note: "later"'):
        cloud.write(f"web: {thing('web', more)}")
        project.apply()

    project.estate.rollback("r1")

    assert seen(cloud, "note") == {"web": "default"} and replays(project)
    project.estate.checkout("r3", project.root, force=True)
    assert project.estate.plan().status == "clean"


def test_an_object_that_was_moved_to_another_type_is_kept(project, cloud):
    cloud.write(f"a: {thing('a')}")
    project.apply()
    cloud.write('b: $s.#Resource.scripted_box & {name: "a", $from: "a"}')
    project.apply()
    cloud.forget_calls()

    project.estate.rollback("r1")

    assert (project.estate.record("a").type, cloud.calls(*CHANGES)) == ("scripted_thing", [])
    assert replays(project)


def test_an_object_that_was_tainted_then_and_still_is_stays(project, cloud):
    cloud.write(f"a: {thing('a')}")
    project.apply()
    project.estate.taint("a")

    assert project.estate.plan_rollback("r2").status == "clean"
    assert project.actions() == {"a": "replace"}


def test_a_file_with_the_same_name_goes_before_the_earlier_one_is_made(project):
    project.apply(f"a: {file('f', 'one')}")
    project.apply(f"b: {file('f', 'two', EARLY)}")

    project.estate.rollback("r1")

    assert project.read("f") == "one"


def test_a_new_expression_need_not_suit_the_old_value(project):
    for count in (2, 3):
        shuffle = f'$random.#Resource.random_shuffle & {{input: ["a", "b", "c"], result_count: {count}}}'
        project.apply(f"z: {shuffle}\nf: " + file("f", f"\\(z.result[{count - 1}])"))

    assert project.read("f") == project.attributes("z")["result"][2]


class TestRevert:
    def test_a_change_that_has_been_reverted_is_no_conflict(self, project):
        for content in "1234":
            project.apply(f"a: {file('a', content)}")
        with pytest.raises(Refused, match="a was changed again by tester in r4"):
            project.estate.revert("r2")

        for revision in ("r4", "r3", "r2"):
            project.estate.revert(revision)

        assert project.read("a") == "1" and replays(project)

    def test_its_own_interrupted_work_is_none(self, project, cloud):
        for zone in "ab":
            cloud.write("web: " + thing("web", f'zone: "{zone}"'))
            project.apply()
        cloud.on("create", "web", "fail")
        with pytest.raises(ApplyFailed):
            project.estate.revert("r2")

        project.estate.revert("r2")

        assert seen(cloud, "zone") == {"web": "a"}

    @pytest.mark.parametrize("narrowing", [{"only": ["a"]}, {"exclude": ["b"]}])
    def test_nor_is_anything_that_is_left_out(self, project, narrowing):
        for a, b in ("11", "22", "23"):
            project.apply(f"a: {file('a', a)}\nb: {file('b', b)}")

        project.estate.revert("r2", **narrowing)

        assert (project.read("a"), project.read("b")) == ("1", "3") and replays(project)

    def test_a_later_rename_is_kept(self, project):
        for content in "12":
            project.apply(f"a: {file('a', content)}")
        project.estate.move("a", "b")

        project.estate.revert("r2")

        assert (project.addresses(), project.read("a")) == (["b"], "1")

    def test_nothing_comes_back_onto_what_is_gone_or_taken(self, project):
        project.apply(f"net: {file('net', 'n')}\nweb: {file('web', '<net.id>')}")
        project.apply(f"net: {file('net', 'n')}")
        project.apply(f"other: {file('web', 'other')}")

        said = project.deed("revert", "r2", "--auto-approve", code=5).err

        assert "web would depend on net, which is gone now" in said
        assert "web cannot come back: its object has the name of other" in said


class TestReuse:
    @staticmethod
    def password(generation, more=""):
        declared = (
            f'pw: $random.#Resource.random_password & {{length: 20, keepers: on: "{generation}", {more}}}'
        )
        return f"{declared}\nconf: {file('conf', '<pw.result>')}"

    def test_a_password_comes_back_only_when_asked(self, project):
        project.apply(self.password(1))
        first = project.read("conf")
        project.apply(self.password(2))

        offer = project.deed("rollback", "r1", "--plan", code=2)
        assert "--reuse pw takes it back" in offer.out and first not in offer.text
        project.estate.rollback("r1")
        assert project.read("conf") != first

        said = project.deed("rollback", "r1", "--reuse", "random_password", "--auto-approve", code=0).text
        assert project.read("conf") == project.attributes("pw")["result"] == first and first not in said
        assert project.estate.plan_rollback("r1", reuse=["pw"]).status == "clean" and replays(project)

    def test_it_is_offered_where_only_replace_rotated_it(self, project):
        project.apply(self.password(1))
        first = project.read("conf")
        project.apply(replace=["pw"])

        assert project.estate.plan_revert("r2").reusable == ("pw",)
        project.estate.revert("r2", reuse=["pw"])

        assert project.read("conf") == first

    def test_the_successor_is_still_protected(self, project):
        project.apply(self.password(1))
        project.apply(self.password(2))
        project.apply(self.password(2, "$lifecycle: prevent_destroy: true"))

        with pytest.raises(PlanNotKnown, match="prevent_destroy"):
            project.estate.rollback("r1", reuse=["pw"])

    def test_an_object_that_was_only_forgotten_takes_its_successors_place(self, project, cloud):
        cloud.write(f"web: {thing('web')}")
        project.apply()
        original = cloud.objects()
        project.estate.forget("web")
        project.apply()

        project.estate.rollback("r1", reuse=["web"])

        assert cloud.objects() == original and replays(project)

    def test_a_read_that_finds_the_successor_refuses(self, project):
        project.apply(f"a: {file('a', 'same')}")
        project.apply(replace=["a"])

        assert project.estate.plan_rollback("r1").reusable == ()
        with pytest.raises(PlanNotKnown, match="finds the object that a holds"):
            project.estate.rollback("r1", reuse=["a"])

    def test_one_that_is_gone_is_made_again_with_a_warning(self, project, cloud):
        cloud.write(f"web: {thing('web')}")
        project.apply()
        project.estate.destroy()

        result = project.estate.rollback("r1", reuse=["web"])

        assert result.added == 1 and "no longer exists" in result.plan.warnings[0]

    @pytest.mark.parametrize(
        ("options", "message"),
        [
            ({"reuse": ["pv"]}, "--reuse .pv. matches nothing that was recorded then"),
            ({"reuse": ["pw"], "only": ["other"]}, "--reuse pw: this plan leaves it out"),
            ({"reuse": ["pw"], "records_only": True}, "cannot be used together"),
        ],
    )
    def test_a_request_that_cannot_be_met_is_an_error(self, project, options, message):
        for generation in (1, 2):
            project.apply(f"{self.password(generation)}\nother: {file('other', 'x')}")

        with pytest.raises(DeedError, match=message):
            project.estate.rollback("r1", **options)
