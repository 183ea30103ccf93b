import pytest
from support.json_api import thing
from support.project import Project, pet

pytestmark = pytest.mark.sqlite_only


def test_a_plan_changes_nothing_and_has_three_exit_codes(project, api):
    api.write(thing("b", "after: a.key") + thing("a"))
    assert [row["addr"] for row in project.deed("--json", "plan", code=2).json["changes"]] == ["a", "b"]
    assert (api.writes(), project.addresses()) == ([], [])

    project.apply()
    assert (
        "Compared: 2 declared, 2 recorded, 2 read, 0 listed, 0 not read." in project.deed("plan", code=0).out
    )

    api.write("a: $api.#Resource.rest_object & {path: 3}")
    project.deed("plan", code=1)


def test_a_plan_takes_its_directory_as_an_argument(project, api, tmp_path):
    api.write(thing("a"))
    elsewhere = Project(tmp_path / "elsewhere")
    assert "a (rest_object) will be created" in elsewhere.deed("plan", "../project", code=2).out
    assert "is not a directory" in elsewhere.deed("plan", "nowhere", code=1).err


def test_the_six_actions(project, api):
    api.write("".join(map(thing, ["edited", "moved", "dropped", "same", "hidden"]))).apply()
    api.fail("GET", project.attributes("hidden")["id"], (403, None, {}))
    api.write(
        thing("new")
        + thing("edited", "n: 1")
        + thing("moved", path="/others")
        + thing("same")
        + thing("hidden")
    )

    plan = project.estate.plan()

    assert project.actions(plan) == {
        "new": "create",
        "edited": "update",
        "moved": "replace",
        "dropped": "delete",
        "hidden": "unknown",
    }
    assert (plan.stats.unchanged, plan.exit_code) == (1, 1)


def test_against_state_reads_nothing_and_says_how_old_it_is(project, api):
    api.write(thing("a")).apply()
    api.objects.clear(), api.requests.clear()
    assert (
        "0 read, 0 listed, 1 not read (last read up to"
        in project.deed("plan", "--against", "state", code=0).out
    )
    assert api.requests == []


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        ((403, None, {}), "the API answered 403"),
        ((429, None, {}), "the API answered 429"),
        ((429, None, {"Retry-After": "3600"}), "the API answered 429"),
        ((500, None, {}), "the API answered 500"),
        ((302, None, {"Location": "/login"}), "the API answered 302"),
        ("hang", "no answer came in time"),
        ((200, b"<html>", {}), "the reply is not JSON"),
        ((200, b"null", {}), "the reply is empty"),
        ((200, {"error": "busy"}, {}), "not an object with a field id"),
        ((200, {"id": "request-9", "error": "busy"}, {}), "the reply is not that object"),
    ],
)
def test_a_failed_read_is_unknown_and_never_absent(project, api, reply, reason):
    body = thing("a") + thing("b", "after: a.key")
    api.write(body).apply()
    api.write(body + thing("c"), settings="timeout: 0.4" if reply == "hang" else "")
    api.fail("GET", "/things/1", reply, reply)

    plan = project.estate.plan()

    assert project.actions(plan) == {"a": "unknown", "b": "unknown", "c": "create"}
    assert reason in plan.rows[0].why and plan.exit_code == 1
    project.deed("apply", "--auto-approve", code=5)
    assert len(api.objects) == 2


def test_without_its_credential_a_provider_is_unknown_and_the_rest_is_planned(project, api, monkeypatch):
    api.write(thing("a") + f"name: {pet()}")
    monkeypatch.delenv("API_CREDENTIAL")

    ran = project.deed("plan", "--against", "live", code=1)

    assert (
        "a (rest_object) is unknown\n    credential: the environment variable API_CREDENTIAL is not set"
        in ran.out
    )
    assert "name (random_pet) will be created" in ran.out and api.requests == []


def test_only_takes_types_and_globs_and_says_what_it_drew_in(project, api):
    api.write(f"rex: {pet()}\nother: {pet()}\n" + thing("a", "pet: rex.id"))
    for pattern in ("rest_object", "rest_*"):
        plan = project.estate.plan(only=[pattern])
        assert (project.actions(plan), plan.drawn_in) == ({"rex": "create", "a": "create"}, ("rex",))
    assert 'rest_?bject" matches nothing' in project.deed("plan", "--only", "rest_?bject", code=1).err
    assert '"" matches nothing' in project.deed("plan", "--only", "", code=1).err
