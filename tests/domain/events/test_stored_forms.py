"""Events of every version are read, and none is passed over."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest
from deed.domain import events as ev
from deed.domain.events.base import NewerEvent, event_from_data, event_to_data
from deed.store import tables
from deed.store.projections import Projections
from deed.store.projector import Projector

SETTLED = {"txn": "t", "resource": "r", "address": "a", "by": "read"}


@pytest.fixture
def renamed():
    """An event whose field has had two other names."""

    class Renamed(ev.Event):
        TOPIC, VERSION = "test.renamed", 3
        third: str

        @classmethod
        def upcast(cls, fields, version):
            return {"second": fields["first"]} if version == 1 else {"third": fields["second"]}

    yield Renamed
    del ev.EVENT_TYPES[Renamed.TOPIC]


@pytest.mark.parametrize(("version", "name"), [(1, "first"), (2, "second"), (3, "third")])
def test_an_older_event_is_upcast_through_every_later_version(renamed, version, name):
    assert event_from_data("test.renamed", version, {name: "kept"}, None) == renamed(third="kept")


def test_an_event_is_stored_at_the_oldest_version_that_can_say_it():
    old, new = ev.DoubtSettled(**SETTLED), ev.DoubtSettled(**SETTLED | {"by": "result"})

    assert [event_to_data(each)[1] for each in (old, new)] == [1, 2]
    assert [event_from_data(*event_to_data(each)) for each in (old, new)] == [old, new]


@pytest.mark.parametrize(("topic", "version"), [("doubt.settled", 99), ("no.such", 1)])
def test_a_newer_event_asks_for_an_upgrade(topic, version):
    with pytest.raises(NewerEvent, match=f"{topic}, version {version}"):
        event_from_data(topic, version, SETTLED, None)


def test_the_projector_fails_on_an_event_that_it_does_not_know(renamed):
    database = Projections.in_memory().database
    tables.make_empty(database)
    link = SimpleNamespace(number=1, hash="00", at=datetime.now(UTC))

    with pytest.raises(NotImplementedError, match=r"does not know test\.renamed"):
        Projector(database).fold(
            SimpleNamespace(link=link, entries=[SimpleNamespace(event=renamed(third=""))])
        )


def test_the_projector_knows_every_event():
    dispatch = vars(Projector)["_fold_event"].dispatcher.dispatch
    unknown = [kind for kind in ev.EVENT_TYPES.values() if dispatch(kind) is dispatch(ev.Event)]

    assert unknown == [ev.CommitSigned]  # it ends a commit, and is none of its entries
