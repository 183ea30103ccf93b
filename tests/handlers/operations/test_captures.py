import pytest
from support.json_api import TOKEN, thing

pytestmark = pytest.mark.sqlite_only

SECRETS = (
    "password: $random.#Resource.random_password & {length: 24}\n"
    + thing("a", 'login: password: _secret, ratio: 0.1, since: "2024-01-02", flag: "no", none: null, "1": []')
    + "_secret: password.result\n"
)


@pytest.fixture
def capture(tmp_path):
    return tmp_path / "seen.yaml"


@pytest.fixture
def against(project, capture):
    def plan(rows=None, *more, code):
        if rows is not None:
            capture.write_text(f"format: 1\nresources:\n{rows}")
        return project.deed("plan", "--against", "recorded", "--recorded", capture, *more, code=code)

    return plan


def test_a_converged_estate_with_secrets_plans_clean_against_its_own_capture(
    project, api, capture, against, monkeypatch
):
    api.write(SECRETS).apply()
    project.deed("plan", "--capture", capture, "--reveal-sensitive", code=0)
    password = project.attributes("password")
    assert not [
        each for each in (password["result"], password["bcrypt_hash"], TOKEN) if each in capture.read_text()
    ]
    api.requests.clear()
    monkeypatch.delenv("API_CREDENTIAL")

    ran = against(code=0)

    assert "2 read from the capture" in ran.out and "Changed outside" not in ran.out
    assert "was not compared" in ran.err and api.requests == []


def test_a_capture_gives_the_plan_that_made_it(project, api, scope, capture):
    api.write("".join(map(thing, ["edited", "gone", "hidden", "dropped"]))).apply()
    scope()
    api.objects[project.attributes("edited")["id"]]["name"] = "by hand"
    del api.objects[project.attributes("gone")["id"]]
    api.fail("GET", project.attributes("hidden")["id"], (403, None, {}))
    api.plant("/things", name="stray")
    api.write("".join(map(thing, ["edited", "gone", "hidden", "new"])))

    live = project.estate.plan(against="live", capture=capture)
    again = project.estate.plan(against="recorded", recorded=capture)

    def told(plan):
        return [(row.address, row.action, row.changes, row.why, row.import_command) for row in plan.rows]

    assert told(again) == told(live)
    assert [row.action for row in again.rows] == ["update", "create", "unknown", "create", "delete", "delete"]


def test_a_capture_leaves_no_mark_and_is_never_applied(project, api, against, capture, tmp_path):
    api.write(thing("a")).apply()
    against("- {kind: rest_object, id: a, status: absent}", code=2)
    del api.objects["/things/1"]
    assert project.estate.plan().rows[0].drift_since is None

    assert "is not saved" in against(None, "--out", tmp_path / "plan", code=1).err
    applied = project.deed("apply", "--against", "recorded", "--recorded", capture, "--auto-approve", code=1)
    assert "cannot be applied" in applied.err and api.objects == {}


def test_a_written_capture_needs_no_records_and_its_silence_is_unknown(project, api, against):
    api.write(thing("a"))
    row = "- {kind: rest_object, id: a, status: present, declared: {path: /things, body: {name: %s}}}"
    against(row % "a", code=0)
    assert "will be updated in place" in against(row % "other", code=2).out
    assert (
        "does not give its path, body" in against("- {kind: rest_object, id: a, status: present}", code=1).out
    )
    assert "seen.yaml says nothing about it" in against("", code=1).out
    assert (
        "it is away"
        in against("- {kind: rest_object, id: a, status: unknown, reason: it is away}", code=1).out
    )


def test_a_sensitive_attribute_is_dropped_on_the_way_in(project, capture, against):
    project.apply("password: $random.#Resource.random_password & {length: 24}")
    project.estate.plan(capture=capture)
    capture.write_text(capture.read_text().replace("observed:", "observed:\n      result: typed-by-hand"))
    assert "typed-by-hand" not in against(None, "--reveal-sensitive", "--json", code=0).text


def test_a_plugin_with_settings_is_not_configured_and_does_not_guess(project, cloud, capture, against):
    cloud.write('web: $s.#Resource.scripted_thing & {name: "web", size: 1}')
    project.apply()
    project.estate.plan(capture=capture)
    calls = len(cloud.calls("configure", "read", "plan"))
    against(code=0)
    capture.write_text(capture.read_text().replace("size: 1", "size: 2"))
    assert "differ in size" in against(code=1).out
    assert len(cloud.calls("configure", "read", "plan")) == calls


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("format: 2\nresources: []", "has format 2"),
        ("resources: []", "it has no `format`"),
        ("format: 1\nresources: [", "line 2: this is not YAML"),
        (
            "format: 1\nresources: [{kind: rest_object, id: a, status: gone}]",
            'row 1: the status "gone" is not defined',
        ),
        ("format: 1\nresources: [{kind: rest_object, status: absent}]", "row 1: id: Field required"),
        (
            "format: 1\nresources: [{kind: rest_objet, id: a, status: absent}]",
            'nobody declared the kind "rest_objet"',
        ),
        (
            "format: 1\nresources: [&a {kind: rest_object, id: a, status: absent}, *a]",
            'row 2: rest_object "a" has a row already',
        ),
        (
            "format: 1\nresources: [{kind: rest_object, id: a, status: present, declared: {pth: x}}]",
            "pth: no such attribute",
        ),
        (
            "format: 1\nresources: [{kind: rest_object, id: a, status: present, declared: {path: []}}]",
            "path: must be a string",
        ),
    ],
)
def test_a_bad_capture_is_refused(api, capture, against, text, said):
    api.write(thing("a"))
    capture.write_text(text)
    assert said in against(code=1).err
