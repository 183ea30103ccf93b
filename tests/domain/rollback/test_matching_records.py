"""Given the records then and now, when going back, then these are moved, forgotten or taken back."""

from dataclasses import replace

import pytest
from deed.domain.errors import Refused
from deed.domain.records.record import Identity
from deed.domain.rollback.record_matching import EarlierRecords, RecordMatching, edits_to_restore_records
from deed.domain.state.working_state import StateEdits
from support.given import a_record, an_object, by_address


def edits_to_return(then, today):
    return RecordMatching(then, today).edits()


def earlier(*records, released=()):
    return EarlierRecords(
        by_address(*records),
        released=lambda record: record if record.address in released else None,
        was_released=lambda record: False,
        identity_now=lambda record: Identity(record.identity.id, 7),
    )


def test_a_record_is_found_by_its_resource_wherever_it_has_moved():
    today = by_address(a_record("b", id="a"), a_record("a", id="b"))

    assert edits_to_return(earlier(a_record("a"), a_record("b")), today) == StateEdits(
        moves={"a": "b", "b": "a"}
    )


def test_what_was_imported_since_is_forgotten_and_what_deed_made_is_left_to_the_plan():
    today = by_address(a_record("theirs", adopted=True), a_record("ours"))

    assert edits_to_return(earlier(), today) == StateEdits(forget=("theirs",))


def test_what_was_deleted_since_is_made_again_as_the_same_resource():
    assert edits_to_return(earlier(a_record("db")), {}) == StateEdits(identities={"db": Identity("db", 7)})


def test_what_was_only_forgotten_is_taken_back():
    assert edits_to_return(earlier(a_record("db"), released=["db"]), {}).reinstate == (a_record("db"),)


def test_one_object_never_gets_two_records():
    twin = a_record("again", attributes={"id": "db"}, adopted=True, origin="t2")

    with pytest.raises(Refused, match="imported as again"):
        edits_to_return(earlier(a_record("db"), twin, released=["db"]), by_address(twin))


def test_an_object_that_was_replaced_but_never_deleted_changes_places_with_its_successor():
    old = replace(an_object(id="old"), origin="t1")
    today = a_record("db", attributes={"id": "new"}, origin="t2", deposed={"k": old})

    (record,) = edits_to_return(
        earlier(a_record("db", attributes={"id": "old"})), by_address(today)
    ).reinstate

    assert [each.object.attributes["id"] for each in record.objects] == ["old", "new"]


def test_restoring_records_keeps_todays_protection():
    today = by_address(
        a_record("db", attributes={"id": "db", "size": 2}, prevent_destroy=True), a_record("new")
    )

    edits = edits_to_restore_records(earlier(a_record("db")), today)

    assert edits.forget == ("new",)
    assert edits.reinstate == (a_record("db", prevent_destroy=True),)
