"""Given what others hold or have done, when a transaction makes its claim, then it may go on or not."""

from datetime import UTC, datetime

import pytest
from deed.domain import events as ev
from deed.domain.state.locks import Claim, Lock, Staleness, conflicts, first_staleness
from deed.domain.state.working_state import StateEdits, WorkingState
from support.given import a_record, by_address

DB = frozenset({"mod.db"})
CLAIMS = {"write": Claim(DB), "note": Claim(DB, notes=DB), "read": Claim(frozenset(), DB)}


def stopped(kind, address="mod.db", actor="bob"):
    lock = Lock(address, kind, "t1", "ann", "host", None, datetime(2026, 1, 1, tzinfo=UTC))
    return {name for name, claim in CLAIMS.items() if any(conflicts(claim, [lock], actor))}


@pytest.mark.parametrize(
    ("held", "stops"),
    [
        ("write", {"write", "note", "read"}),
        ("note", {"write", "note"}),
        ("read", {"write"}),
        ("freeze", {"write"}),
        ("reservation", {"write"}),
    ],
)
def test_what_each_kind_of_lock_stops(held, stops):
    assert stopped(held) == stops
    assert stopped(held, address="mod.db2") == set()


def test_a_reservation_lets_its_owner_by_and_a_freeze_does_not():
    assert stopped("reservation", actor="ann") == set()
    assert stopped("freeze", actor="ann") == {"write"}


def test_a_freeze_covers_a_module_but_not_a_longer_name():
    assert stopped("freeze", address="mod") == {"write"}
    assert stopped("freeze", address="mo") == set()


def since(kind, record, **fields):
    return [WorkingState("t2", {}).put(kind, record, **fields)]


@pytest.mark.parametrize("claim", ["write", "read"])
def test_a_change_to_what_a_plan_relies_on_makes_it_stale(claim):
    changed = since(ev.Updated, a_record("mod.db"))

    assert first_staleness(CLAIMS[claim], changed) == Staleness("mod.db", "t2", "was changed")
    assert first_staleness(CLAIMS[claim], changed, excused=["t2"]) is None
    assert first_staleness(CLAIMS[claim], since(ev.Updated, a_record("other"))) is None


def test_a_note_matters_only_to_a_writer_and_a_new_key_to_nobody():
    noted = since(ev.Amended, a_record("mod.db"))

    assert first_staleness(CLAIMS["read"], noted) is None
    assert first_staleness(CLAIMS["write"], noted) is not None
    assert first_staleness(CLAIMS["write"], since(ev.Resealed, a_record("mod.db"))) is None


def test_a_move_away_makes_a_plan_stale():
    moved = WorkingState("t2", by_address(a_record("mod.db"))).apply_edits(StateEdits(moves={"mod.db": "db"}))

    assert first_staleness(CLAIMS["read"], moved).cause == "was moved to db"


def test_a_new_dependent_matters_only_to_a_plan_that_removes_its_dependency():
    made = since(ev.Created, a_record("web", dependencies=("mod.db",)))

    assert first_staleness(Claim(DB), made) is None
    assert first_staleness(Claim(DB, removes=DB), made).cause == "gained the dependent web"
