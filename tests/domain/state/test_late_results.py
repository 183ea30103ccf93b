"""Late events, fitted to the records as they are now."""

from deed.domain import events as ev
from deed.domain.events.late import HandIn
from deed.domain.state.late_results import take_in, with_records_before
from deed.domain.state.working_state import WorkingState
from support.given import a_record, by_address


def test_the_successor_of_an_imported_object_is_recorded_though_it_has_the_same_id():
    imported = a_record("web", adopted=True)
    original = WorkingState("late", by_address(imported))
    done = [
        original.drop_object(ev.Deleted, "web", None, replaced=True),
        original.put(ev.Created, imported.with_metadata(adopted=False, origin="late"), replaces=True),
    ]
    now = WorkingState("recovery", by_address(imported))

    take_in(now, HandIn("late", with_records_before(done, [imported]), {"web": 1}, ()))

    assert now.records["web"].metadata.origin == "late"


def test_a_late_update_keeps_what_was_changed_since_in_other_attributes():
    def web(**attributes):
        return a_record("web", attributes={"id": "web", "size": 1, "label": None} | attributes)

    done = [WorkingState("late", by_address(web())).put(ev.Updated, web(size=2), attributes=("size",))]
    now = WorkingState("recovery", by_address(web(label="red")))

    take_in(now, HandIn("late", with_records_before(done, [web()]), {"web": 2}, ()))

    assert now.records["web"].attributes == {"id": "web", "size": 2, "label": "red"}
