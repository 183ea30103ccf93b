"""Given records and a spec's `$from`s, then these records move."""

import pytest
from deed.domain.config.nodes import Declaration, Move, NodeKind, Undecided
from deed.domain.errors import InvalidSpec
from deed.domain.plans.moves import resolve_moves
from support.given import a_node, a_record, by_address


def resolved(recorded, declared, moves, kind=NodeKind.RESOURCE, undecided=()):
    nodes = by_address(*(a_node(each, kind=kind) for each in declared.split()))
    declaration = Declaration(nodes, tuple(Move(*each) for each in moves.items()), undecided)
    return resolve_moves(declaration, by_address(*map(a_record, recorded.split())))[:2]


def test_a_module_takes_its_members_and_not_a_longer_name():
    now, _ = resolved("old.a old.b older.c", "new.a new.b older.c", {"old": "new"})

    assert now == {"old.a": "new.a", "old.b": "new.b"}


def test_the_most_exact_move_wins():
    now, _ = resolved("old.a old.b", "new.a new.c", {"old": "new", "old.b": "new.c"})

    assert now == {"old.a": "new.a", "old.b": "new.c"}


def test_a_move_that_has_been_made_does_nothing():
    assert resolved("new", "new", {"old": "new"}) == ({}, {})
    assert resolved("web.main", "web.main", {"web": "web.main"}) == ({}, {})


def test_a_move_into_what_is_undecided_waits():
    assert resolved("old", "", {"old": "mod.new"}, undecided=(Undecided("mod", ()),)) == (
        {},
        {"old": "mod.new"},
    )


@pytest.mark.parametrize(
    ("recorded", "declared", "kind", "problem"),
    [
        ("old.a new.a", "new.a", NodeKind.RESOURCE, "has a record too"),
        ("old.a", "new.b", NodeKind.RESOURCE, "nothing is declared at new.a"),
        ("old.a", "new.a", NodeKind.DATA, "it is recorded as managed"),
    ],
)
def test_a_move_that_would_lose_a_record_is_refused(recorded, declared, kind, problem):
    with pytest.raises(InvalidSpec, match=problem):
        resolved(recorded, declared, {"old": "new"}, kind)
