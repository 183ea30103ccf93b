"""`--exclude` leaves something out, with what depends on it, wherever `--only` goes."""

import pytest
from deed.domain.errors import DeedError
from support.project import file


def estate_of(edition):
    return f"""
        base: {file("base", edition)}
        user: {file("user", "<base.id>")}
        other: {file("other", edition)}
        shown: pravo.#Output & {{value: user.id}}
    """


@pytest.fixture
def changed(project):
    project.apply(estate_of("1"))
    return project.write(estate_of("2"))


def test_it_says_what_it_left_out_and_the_revision_is_mixed(changed):
    ran = changed.deed("apply", "--auto-approve", "--exclude", "base", code=0)

    assert "--exclude left out: base, shown, user" in ran.out
    assert (changed.read("base"), changed.read("other")) == ("1", "2")
    assert changed.actions() == {"base": "replace", "user": "replace"}
    assert "matches the configuration" not in changed.deed("plan", "--exclude", "base", code=0).out
    assert changed.estate.replay().verdict == "same"


def test_it_goes_round_a_frozen_resource(changed):
    changed.deed("lock", "base", "--reason", "outage", code=0)

    assert "--exclude base" in changed.deed("plan", code=1).out
    changed.apply(exclude=["base"])
    assert changed.read("other") == "2"


def test_part_of_a_saved_plan_is_left_for_later(changed, tmp_path):
    changed.estate.plan(out=tmp_path / "plan")

    result = changed.estate.apply_saved(tmp_path / "plan", exclude=["base"])

    assert (result.plan.excluded, changed.read("base")) == (("base", "shown", "user"), "1")
    changed.estate.apply_saved(tmp_path / "plan")
    assert (changed.actions(), changed.estate.replay().verdict) == ({}, "same")


def test_a_destroy_keeps_what_the_excluded_resource_stands_on(changed):
    changed.estate.destroy(exclude=["user"])

    assert (changed.addresses(), list(changed.estate.outputs())) == (["base", "user"], ["shown"])


def test_what_an_excluded_resource_still_uses_is_not_deleted(changed):
    changed.write(f"user: {file('user', 'alone')}")

    assert changed.actions(changed.estate.plan(exclude=["user"])) == {"other": "delete"}


@pytest.mark.parametrize(
    "undo",
    [
        lambda estate: estate.rollback("r1", exclude=["base"]),
        lambda estate: estate.revert("r2", exclude=["base"]),
    ],
)
def test_going_back_leaves_it_out(changed, undo):
    changed.apply()

    undo(changed.estate)

    assert (changed.read("base"), changed.read("other")) == ("2", "1")


def test_a_drift_read_a_diff_and_only_heed_it(changed):
    (changed.root / "base").unlink()

    assert changed.estate.drift(exclude=["base"]).stats.refreshed == 1
    assert "user" not in changed.deed("diff", "--exclude", "base", code=2).out
    assert changed.actions(changed.estate.plan(only=["local_file"], exclude=["user", "other"])) == {
        "base": "create"
    }


def test_a_condition_on_an_excluded_resource_deletes_nothing(project):
    def conditional(settings):
        member = f'if base.file_permission == "0777" {{f: {file("f", "x")}}}'
        return f'mode: pravo.#Env & {{name: "UNSET", default: "{settings}"}}\nm: {{{member}}}\nbase: ' + file(
            "base", "1", "file_permission: mode.value"
        )

    project.apply(conditional("0777"))

    result = project.apply(conditional("0600"), exclude=["base"])

    assert (result.destroyed, result.deferred, project.has("f")) == (0, (), True)


def test_what_is_declared_only_in_a_later_round_can_be_named(project):
    later = f'base: {file("base", "1")}\nm: {{if base.id != "" {{f: {file("f", "x")}, g: {file("g", "y")}}}}}'

    project.apply(later, exclude=["m.f"])

    assert project.addresses() == ["base", "m.g"]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"exclude": ["bsae"]}, '--exclude "bsae" matches nothing'),
        ({"exclude": [""]}, "matches nothing"),
        ({"exclude": ["base"], "replace": ["user"]}, "--exclude leaves it out"),
    ],
)
def test_a_slip_is_an_error(changed, options, said):
    with pytest.raises(DeedError, match=said):
        changed.estate.plan(**options)
