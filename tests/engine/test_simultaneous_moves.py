"""`$from` swaps records and shifts list elements, once."""

import pytest
from deed.domain.errors import InvalidSpec
from support.project import pet


def named(prefix, *old):
    return pet(f'prefix: "{prefix}"' + "".join(f", $from: {each}" for each in old))


def ids(project):
    return {address: project.attributes(address)["id"] for address in project.addresses()}


UNSWAPPED = f"a: {named('x')}\nb: {named('y')}"
SWAPPED = "a: {}\nb: {}".format(named("y", '"b"'), named("x", '"a"'))


def test_a_swap_runs_once_and_again_after_a_rollback(project):
    project.apply(UNSWAPPED)
    before = ids(project)

    project.apply(SWAPPED)

    assert ids(project) == {"a": before["b"], "b": before["a"]}
    assert project.actions() == {}
    project.estate.rollback("r1")
    assert (ids(project), project.actions()) == (before, {"a": "move", "b": "move"})
    project.estate.rollback("r2")
    assert project.actions() == {}
    assert project.estate.replay().verdict == "same"


def test_a_new_estate_has_nothing_to_swap(project):
    project.apply(SWAPPED)

    assert project.actions() == {}


def test_a_swap_is_not_run_again_for_a_record_that_is_gone(project):
    project.apply(UNSWAPPED)
    project.apply(SWAPPED)

    project.estate.forget("b")

    assert project.actions() == {"b": "create"}


def test_the_same_from_counts_again_once_an_apply_has_gone_without_it(project):
    project.apply(UNSWAPPED)
    project.apply(SWAPPED)
    back = "a: {}\nb: {}".format(named("x", '"b"'), named("y", '"a"'))

    assert "does not run twice" in project.write(back).estate.plan().warnings[0]
    project.apply(f"a: {named('y')}\nb: {named('x')}")
    assert project.write(back).actions() == {"a": "move", "b": "move"}


def test_an_address_that_was_left_can_be_used_again(project):
    project.apply(f"a: {named('x')}")
    renamed = "b: " + named("x", '"a"')
    project.apply(renamed)

    project.apply(f"{renamed}\na: {named('new')}")

    assert project.actions() == {}


def test_elements_shift_up_for_a_new_first_one(project):
    project.apply(f"s: [{named('x')}, {named('y')}]")
    before = ids(project)

    result = project.apply("s: [{}, {}, {}]".format(named("w"), named("x", '"s[0]"'), named("y", '"s[1]"')))

    assert (result.added, result.destroyed) == (1, 0)
    assert [ids(project)[at] for at in ("s[1]", "s[2]")] == list(before.values())
    assert project.actions() == {}


def test_elements_shift_down_over_one_that_is_destroyed(project):
    project.apply(f"s: [{named('x')}, {named('y')}, {named('z')}]")
    before = ids(project)

    result = project.apply("s: [{}, {}]".format(named("y", '"s[1]"'), named("z", '"s[2]"')))

    assert (result.added, result.destroyed) == (0, 1)
    assert ids(project) == {"s[0]": before["s[1]"], "s[1]": before["s[2]"]}
    assert project.actions() == {}
    project.estate.rollback("r1")
    assert [ids(project)[at] for at in ("s[1]", "s[2]")] == [before["s[1]"], before["s[2]"]]


def test_half_a_swap_is_never_applied(project, tmp_path):
    project.apply(UNSWAPPED)
    project.write(SWAPPED).estate.plan(out=tmp_path / "plan")

    assert project.actions(project.estate.plan(only=["a"])) == {"a": "move", "b": "move"}
    assert project.estate.plan(exclude=["a"]).excluded == ("a", "b")
    assert "--only a --only b" in project.deed("apply", tmp_path / "plan", "--only", "a", code=5).err


@pytest.mark.parametrize("start", ["oldest", "older"])
def test_a_chain_takes_the_record_from_wherever_it_is(project, start):
    project.apply(f"{start}: {named('x')}")

    (row,) = project.write("new: " + named("x", '["oldest", "older"]')).estate.plan().rows

    assert (row.address, row.action, row.moved_from) == ("new", "move", start)


def test_a_chain_passes_over_an_address_that_was_used_again(project):
    project.apply(f"oldest: {named('x')}")
    project.apply("older: " + named("x", '"oldest"') + f"\noldest: {named('other')}")

    project.apply("new: " + named("x", '["oldest", "older"]') + f"\noldest: {named('other')}")

    assert (project.addresses(), project.actions()) == (["new", "oldest"], {})


def test_a_chain_with_two_records_is_refused(project):
    project.apply(UNSWAPPED)

    with pytest.raises(InvalidSpec, match="c has a record too, from a"):
        project.write("c: " + named("x", '["a", "b"]')).estate.plan()


def test_the_plan_prints_the_from_that_would_make_a_move(project):
    project.apply(f"old: {{a: {pet()}, b: {pet()}}}\nlone: {named('x')}\ngone: {named('y')}")
    project.write(f"new: {{a: {pet()}, b: {pet()}}}\nsingle: {named('x')}\nother: {named('z')}")

    hints = {row.address: row.could_move_from for row in project.estate.plan().rows if row.could_move_from}

    assert hints == {"new.a": "old.a", "new.b": "old.b", "single": "lone"}
    assert '$from: "lone"' in project.deed("plan", code=2).out
