import pytest
from deed import ApplyFailed
from support.json_api import thing


def test_an_object_through_its_life_and_back(project, api):
    api.write(thing("a", 'size: 1.5, tags: ["x"]')).apply()
    api.write(thing("a", "size: 2") + thing("b", path="\\(a.id)/parts")).apply()
    assert api.objects == {
        "/things/1": {"id": 1, "revision": 2, "name": "a", "size": 2},
        "/things/1/parts/2": {"id": 2, "revision": 1, "name": "b"},
    }

    project.estate.rollback("r1")
    assert api.objects == {"/things/1": {"id": 1, "revision": 3, "name": "a", "size": 1.5, "tags": ["x"]}}
    project.estate.destroy()
    assert api.objects == {} and project.estate.replay().verdict == "same"


def test_a_patch_names_the_fields_that_are_dropped(project, api):
    api.write(thing("a", "size: 1"), settings='update_method: "PATCH"').apply()
    api.write(thing("a"), settings='update_method: "PATCH"').apply()
    assert api.writes()[-1] == ("PATCH", "/things/1") and api.objects["/things/1"]["size"] is None


def test_retry_after_is_waited_out(project, api):
    api.fail(
        "POST",
        "/things",
        (429, None, {"Retry-After": "0"}),
        (503, None, {"Retry-After": "Mon, 01 Jan 2024 00:00:00 GMT"}),
    )
    api.write(thing("a")).apply()
    assert len(api.writes()) == 3 and len(api.objects) == 1


@pytest.mark.parametrize(
    ("reply", "in_doubt"),
    [
        ((422, {"error": "taken"}, {}), False),
        ("hang", True),
        ((500, None, {}), True),
        ((503, None, {}), False),
        ((504, None, {}), True),
        ((201, {}, {}), True),
        ((303, None, {"Location": "/things/1"}), True),
        ((302, None, {"Location": "/things/1"}), True),
        ((308, None, {"Location": "/v2/things"}), False),
    ],
)
def test_a_creation_with_no_clear_answer_is_in_doubt_and_not_sent_again(project, api, reply, in_doubt):
    api.fail("POST", "/things", reply)
    with pytest.raises(ApplyFailed) as failed:
        api.write(thing("a"), settings="timeout: 0.4" if reply == "hang" else "").apply()
    assert failed.value.result.failures[0].in_doubt == in_doubt and len(api.writes()) == 1
    assert project.actions() == {"a": "unknown" if in_doubt else "create"}


def test_wrapped_replies_and_cursors(project, api, scope):
    api.write("", settings='result_field: "result", next_field: "page.next", cursor_parameter: "after"')
    scope()
    api.fail("GET", "/things", (200, {"result": [{"id": "a b"}], "page": {"next": "c1"}}, {}))
    api.fail("GET", "/things?after=c1", (200, {"result": [{"id": 7}], "page": {"next": None}}, {}))
    api.fail("GET", "/things/a%20b", (200, {"result": {"id": "a b"}}, {}))
    api.fail("GET", "/things/7", (200, {"result": {"id": 7}}, {}))
    rows = project.estate.plan(against="live").rows
    assert [(row.action, row.before["key"]) for row in rows] == [("delete", "7"), ("delete", "a b")]


@pytest.mark.parametrize(
    ("link", "said"), [("/things", "go round in a circle"), ("other", "on another host")]
)
def test_a_listing_does_not_follow_every_link(project, api, scope, link, said):
    api.write("")
    scope()
    link = api.url.replace("127.0.0.1", "localhost") + "/things" if link == "other" else link
    api.fail("GET", "/things", *[(200, [], {"Link": f'<{link}>; rel="next"'})] * 3)
    assert said in project.deed("plan", "--against", "live", code=1).out


def test_a_field_that_is_removed_by_hand_is_drift(project, api):
    api.write(thing("a", "ttl: 5, rules: [{port: 1, open: true}]")).apply()
    del api.objects["/things/1"]["ttl"], api.objects["/things/1"]["rules"][0]["open"]

    assert project.estate.drift().exit_code == 2
    assert project.apply().changed == 1

    assert (api.objects["/things/1"]["ttl"], api.objects["/things/1"]["rules"][0]["open"]) == (5, True)
    assert project.actions() == {}


def test_a_field_that_only_a_write_echoes_is_not_drift(project, api):
    api.plant("/things", name="a")
    api.fail("POST", "/things", (201, {"id": 1, "name": "a", "word": "hush"}, {}))
    api.write(thing("a", 'word: "hush"')).apply()
    assert project.estate.plan().exit_code == 0


@pytest.mark.parametrize("typed", ["/things/by-name", "/things/1?full=1"])
def test_an_import_by_another_name_is_not_then_unmanaged(project, api, scope, typed):
    api.write(thing("a"))
    api.fail("GET", typed, (200, api.plant("/things", name="a"), {}))
    project.estate.import_object("a", typed)
    scope()

    project.deed("apply", "--against", "live", "--delete-unmanaged", "--auto-approve", code=0)

    assert project.attributes("a")["id"] == "/things/1" and list(api.objects) == ["/things/1"]


@pytest.mark.parametrize("depth", [150, 400, 900])
def test_a_reply_that_is_nested_too_deeply_is_refused_by_name(project, api, depth):
    api.write(thing("a")).apply()
    api.fail("GET", "/things/1", (200, b'{"id": 1, "deep": %s%s}' % (b"[" * depth, b"]" * depth), {}))

    assert "is nested deeper than the limit of 100 levels" in project.deed("plan", code=1).text
