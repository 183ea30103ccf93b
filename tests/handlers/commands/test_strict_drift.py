"""Drift that an apply would leave still matters, until it is ignored or accepted."""

import pytest

pytestmark = pytest.mark.sqlite_only


@pytest.fixture
def drifted(project, cloud):
    cloud.write("""
web: $s.#Resource.scripted_thing & {name: "web", tags: a: "1", $lifecycle: ignore_changes: ["tags.Owner"]}
db: $s.#Resource.scripted_thing & {name: "db", size: 1}
seen: $s.#Data.scripted_thing & {name: db.name}
""")
    project.apply()
    cloud.edit("web", note="by hand")
    return project


def test_it_is_called_what_it_is_and_strict_fails_for_it(drifted):
    assert "Changed outside deed, and an apply would leave it:" in drifted.deed("drift", code=0).out
    drifted.deed("drift", "--strict", code=2)


def test_what_is_ignored_passes_even_strict(drifted, cloud):
    cloud.edit("web", note="default", tags={"a": "1", "Owner": "x"})

    assert "Ignored, as ignore_changes asks:" in drifted.deed("drift", "--strict", code=0).out


def test_accepting_takes_only_what_is_named_and_keeps_the_reason(drifted, cloud):
    cloud.edit("db", size=2)
    assert "needs a reason" in drifted.deed("drift", "--accept", code=1).err

    said = drifted.deed(
        "drift", "--accept", "--only", "web", "--reason", "Ticket 7", "--actor", "ann", code=0
    ).out

    assert "Accepted into the records, as r2." in said
    assert [row.address for row in drifted.estate.drift(strict=True).rows] == ["db"]
    assert "outside deed (accepted by ann)  Ticket 7" in drifted.deed("blame", "web", "note").out
    assert drifted.estate.replay().verdict == "same"


def test_an_apply_still_undoes_what_was_accepted_against_the_spec(drifted, cloud):
    cloud.edit("db", size=2)
    cloud.remove("web")

    drifted.estate.drift(accept=True, reason="Seen")

    assert drifted.addresses() == ["db", "seen"]
    actions = drifted.actions(drifted.estate.plan(against="state"))
    assert (actions["db"], actions["web"]) == ("update", "create")
