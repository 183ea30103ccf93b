"""Given some records, when a transaction changes them, then these events say so."""

from deed.domain import events as ev
from deed.domain.records.record import Identity
from deed.domain.state.working_state import StateEdits, WorkingState
from support.given import a_record, an_object, by_address


def told(events):
    return [(type(each), each.address, each.resource, each.revision) for each in events]


def test_a_new_resource_gets_the_same_id_in_a_replay_and_another_in_another_transaction():
    def id_in(txn):
        return WorkingState(txn, {}).put(ev.Created, a_record("web")).resource

    assert id_in("t2") == id_in("t2") != id_in("t3")


def test_a_resource_that_comes_back_carries_on_its_history():
    state = WorkingState("t2", {}, departed={"web": Identity("first", 4)})

    assert told([state.put(ev.Created, a_record("web"))]) == [(ev.Created, "web", "first", 5)]


def test_a_record_lasts_until_its_last_object_is_deleted():
    state = WorkingState("t2", by_address(a_record("web", deposed={"old": an_object(id="old")})))

    first = state.drop_object(ev.Deleted, "web", None)
    assert (first.metadata.deposed, first.payload.current) == (("old",), None)

    last = state.drop_object(ev.Deleted, "web", "old")
    assert (last.metadata, last.payload, last.revision, state.records) == (None, None, 3, {})


def test_two_records_swap_and_keep_their_resources():
    state = WorkingState("t2", by_address(a_record("a"), a_record("b")))

    events = state.apply_edits(StateEdits(moves={"a": "b", "b": "a"}))

    assert told(events) == [(ev.Moved, "b", "a", 2), (ev.Moved, "a", "b", 2)]
    assert state.records["a"].attributes == {"id": "b"}


def test_what_depends_on_a_moved_record_follows_it_and_remembers_the_name_in_its_spec():
    state = WorkingState("t2", by_address(a_record("net"), a_record("web", dependencies=("net",))))

    state.apply_edits(StateEdits(moves={"net": "vpc"}))
    events = state.apply_edits(StateEdits(moves={"vpc": "core.vpc"}))

    assert told(events)[1:] == [(ev.Amended, "web", "web", 3)]
    assert state.records["web"].metadata.dependencies == ("core.vpc",)
    assert state.records["web"].metadata.renamed == {"net": "core.vpc"}


def test_a_record_is_forgotten_before_another_takes_its_address():
    state = WorkingState("t2", by_address(a_record("a"), a_record("b")))

    events = state.apply_edits(StateEdits(forget=("b",), moves={"a": "b"}))

    assert told(events) == [(ev.Forgotten, "b", "b", 2), (ev.Moved, "b", "a", 2)]


def test_a_reinstated_record_names_what_differs_from_the_one_that_it_replaces():
    state = WorkingState("t2", by_address(a_record("a", attributes={"id": "a", "size": 2})))

    (event,) = state.apply_edits(StateEdits(reinstate=(a_record("a", attributes={"id": "a", "size": 1}),)))

    assert event.attributes == ("size",)


def test_edits_that_are_limited_keep_the_moves_that_make_room():
    edits = StateEdits(forget=("c", "z"), moves={"a": "b", "b": "c", "x": "y"})

    limited = edits.limited_to({"a"})

    assert (limited.forget, limited.moves) == (("c",), {"a": "b", "b": "c"})
