import pytest
from deed import Refused
from support.json_api import TOKEN, thing

pytestmark = pytest.mark.sqlite_only

AGED = '$lifecycle: refresh: "1h"'


def reads(api):
    found = [path for method, path in api.requests if method == "GET"]
    api.requests.clear()
    return found


def test_drift_tells_what_an_apply_would_undo_from_noise(project, api):
    api.write(thing("a") + thing("b") + thing("c") + 'c: $lifecycle: ignore_changes: ["body"]').apply(
        parallelism=1
    )
    api.objects["/things/2"]["revision"] = 9
    api.objects["/things/3"]["name"] = "ignored"
    assert "No drift that an apply would undo." in project.deed("drift", code=0).out

    api.objects["/things/1"]["name"] = "by hand"
    drift = project.estate.drift()

    assert {row.address: (row.would_undo, row.noise) for row in drift.rows} == {
        "a": (True, ("response",)),
        "b": (False, ("response",)),
        "c": (False, ("body", "response")),
    }
    assert drift.exit_code == 2 and len(api.writes()) == 3
    assert [row.address for row in project.estate.plan().rows if row.action != "no-op"] == ["a"]


def test_drift_says_when_it_was_first_seen_and_clears_what_healed(project, api):
    api.write(thing("a")).apply()
    api.objects["/things/1"]["name"] = "by hand"
    first = project.estate.drift().rows[0].drift_since
    assert "first seen" in project.deed("drift", code=2).out
    assert project.estate.drift().rows[0].drift_since == first
    api.objects["/things/1"]["name"] = "a"
    assert "No drift." in project.deed("drift", code=0).out
    api.objects["/things/1"]["name"] = "again"
    assert project.estate.drift().rows[0].drift_since > first


def test_due_and_limit_read_the_longest_unread_first(project, api):
    api.write(thing("a") + thing("b") + thing("c") + f"c: {AGED}").apply(parallelism=1)
    project.estate.drift(only=["a"])
    reads(api)
    assert "3 recorded, 1 read, 2 not read" in project.deed("drift", "--due", "--limit", 1, code=0).out
    assert reads(api) == ["/things/2"]
    project.estate.drift(due=True, limit=1)
    assert reads(api) == ["/things/1"]
    project.estate.drift(due=True)
    assert sorted(reads(api)) == ["/things/1", "/things/2"]


def test_markdown_keeps_what_the_api_said_as_text(project, api):
    api.write(thing("a")).apply()
    api.objects["/things/1"]["name"] = "``` @all"
    shown = project.deed("drift", "--markdown", code=2).out
    assert shown.startswith("````diff\n") and shown.endswith("\n````\n") and "``` @all" in shown


def test_a_webhook_hears_of_drift_and_a_failed_delivery_is_not_silent(project, api):
    api.write(thing("a")).apply()
    hook = ("drift", "--webhook", f"{api.url}/hook?key=hush")
    project.deed(*hook, code=0)
    assert api.hooks == []

    api.objects.clear()
    project.deed(*hook, code=2)
    assert [(each["text"], each["changes"][0]["drift"]) for each in api.hooks] == [
        ("deed drift: 1 drifted, 0 unknown.", "gone")
    ]

    api.fail("POST", "/hook?key=hush", (500, None, {}))
    ran = project.deed(*hook, code=1)
    assert "answered 500" in ran.err and "is gone" in ran.out and "hush" not in ran.text
    assert "is not a URL" in project.deed("drift", "--webhook", "hooks", code=1).err


@pytest.mark.parametrize("way", [{"accept_vanished": True}, {"approve": lambda plan: True}])
def test_no_unattended_apply_makes_again_what_vanished_at_once(project, api, tmp_path, way):
    api.write("".join(map(thing, "abcd"))).apply()
    api.objects = {"/things/1": api.objects["/things/1"]}

    assert "Suspect the credentials: 3 of the 4" in project.deed("drift", code=2).out
    project.estate.plan(out=tmp_path / "plan")
    for unattended in (
        project.apply,
        project.estate.destroy,
        lambda: project.estate.apply_saved(tmp_path / "plan"),
    ):
        with pytest.raises(Refused, match="credentials"):
            unattended()
    assert len(api.objects) == 1

    assert project.apply(**way).added == 3
    assert project.estate.replay().verdict == "same"


def test_half_of_them_vanishing_is_only_drift(project, api):
    api.write("".join(map(thing, "abcdef"))).apply()
    api.objects = dict(list(api.objects.items())[:3])
    assert project.apply().added == 3


def test_drift_needs_no_spec_and_a_failed_read_is_not_agreement(project, api):
    api.write(thing("a"))
    spec = project.root / "main.cue"
    spec.write_text(spec.read_text().replace("credential.value", f'"{TOKEN}"'))
    project.apply()
    spec.unlink()

    assert "1 recorded, 1 read" in project.deed("drift", code=0).out
    api.fail("GET", "/things/1", (500, None, {}))
    assert "No drift." not in project.deed("drift", code=1).out
    api.objects.clear()
    assert "is gone" in project.deed("drift", code=2).out
    assert len(api.writes()) == 1 and project.addresses() == ["a"]
