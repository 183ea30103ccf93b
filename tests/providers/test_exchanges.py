import base64
import json
from urllib.parse import quote

import pytest
from support.json_api import TOKEN, thing
from support.project import Project, file, pet


@pytest.fixture
def call_log(tmp_path):
    return tmp_path / "exchanges.json"


@pytest.fixture
def serve(call_log, monkeypatch):
    def start(*exchanges):
        if exchanges:
            call_log.write_text(json.dumps({"format": 1, "exchanges": exchanges}))
        monkeypatch.delenv("DEED_RECORD", raising=False)
        monkeypatch.setenv("DEED_FIXTURES", str(call_log))

    return start


def exchange(method, path, body, status=200, retry_after=None, **more):
    request = {"method": method, "path": path, "query": [], "body": None}
    return {
        "request": request,
        "response": {"status": status, "retry_after": retry_after, "body": body},
        **more,
    }


def test_a_recorded_plan_and_apply_run_again_with_the_server_stopped(
    project, api, call_log, serve, tmp_path, monkeypatch
):
    body = thing("a") + thing("b") + thing("c", "after: a.key")
    monkeypatch.setenv("DEED_SCOPE_REST_OBJECT__PATHS", '["/things"]')

    def story(where):
        api.write(body, to=where)
        where.deed("plan", code=2)
        where.deed("apply", "--auto-approve", code=0)
        assert "3 listed" in where.deed("plan", "--against", "live", code=0).out
        return [where.attributes(address) for address in "abc"]

    monkeypatch.setenv("DEED_RECORD", str(call_log))
    recorded = story(project)
    api.stop()
    serve()

    assert story(Project(tmp_path / "again")) == recorded
    written = json.loads(call_log.read_text())
    assert written["format"] == 1 and {each["repeatable"] for each in written["exchanges"]} == {False}
    assert written["exchanges"][0]["response"].keys() == {"status", "retry_after", "body"}


def test_a_plugins_calls_are_served_with_no_provider_running(project, call_log, serve, tmp_path, monkeypatch):
    body = f"a: {pet()}\nb: {pet()}\ncard: {file('card.txt', '<a.id> and <b.id>')}"
    monkeypatch.setenv("DEED_RECORD", str(call_log))
    project.apply(body)
    project.deed("plan", code=0)
    serve()

    again = Project(tmp_path / "again")
    again.apply(body)

    assert again.attributes("card")["content"] == project.read("card.txt") and not again.has("card.txt")
    again.deed("plan", code=0)
    assert again.estate.replay().verdict == "same" and call_log.stat().st_mode & 0o777 == 0o600
    again.write(f"{body}\nc: {pet()}")
    assert "holds no exchange for plan /hashicorp/random?for=c" in again.deed("plan", code=1).err


@pytest.mark.parametrize("repeatable", [False, True])
def test_an_exchange_is_used_up_unless_it_is_repeatable(project, api, serve, repeatable):
    api.write(thing("a") + thing("b"))
    serve(exchange("POST", "/things", {"id": 1}, repeatable=repeatable))
    ran = project.deed("apply", "--auto-approve", code=0 if repeatable else 1)
    assert ("holds no further exchange for POST /things" in ran.err) != repeatable
    assert len(project.addresses()) == 1 + repeatable and api.requests == []


def test_one_path_can_answer_differently_in_turn(project, api, serve):
    api.write(thing("a")).apply()
    serve(
        exchange("GET", "/things/1", None, 429, 30), exchange("GET", "/things/1", {"id": 1, "name": "served"})
    )
    assert project.actions() == {"a": "update"}


def test_a_missing_request_is_a_transport_failure_that_names_it(project, api, serve):
    api.write(thing("a")).apply()
    other_query = exchange("GET", "/things/1", {"id": 1})
    other_query["request"]["query"] = [["full", "1"]]
    serve(other_query, exchange("PUT", "/things/1", {"id": 1}), exchange("GET", "/things/2", {"id": 2}))
    (row,) = project.estate.plan().rows
    assert row.action == "unknown" and "exchanges.json holds no exchange for GET /things/1" in row.why


@pytest.mark.parametrize(
    "echo",
    [
        f"as in {TOKEN}.",
        {TOKEN: 1},
        quote(TOKEN, safe=""),
        TOKEN.encode().hex(),
        *(base64.b64encode(f"{user}:{TOKEN}!".encode()).decode() for user in ("a", "ab", "abc")),
        base64.urlsafe_b64encode(TOKEN.encode()).decode(),
    ],
)
def test_the_recorder_refuses_a_credential_in_any_encoding(project, api, call_log, monkeypatch, echo):
    api.write(thing("a"))
    api.fail("POST", "/things", (201, {"id": 1, "debug": [echo]}, {}))
    monkeypatch.setenv("DEED_RECORD", str(call_log))

    ran = project.deed("apply", "--auto-approve", code=1)

    assert "POST /things carries a credential" in ran.err and TOKEN not in ran.text
    assert not call_log.exists() and project.addresses() == ["a"]


@pytest.mark.parametrize(
    ("user", "header", "is_refused"),
    [
        ("ci:open%2Fsesame@", "", True),
        ("", '"X-Auth": "Token open/sesame"', True),
        ("", f'"X-Auth": "Basic {base64.b64encode(b"ci:open/sesame").decode()}"', True),
        ("", '"X-Api-Version": "1"', False),
    ],
)
def test_a_credential_may_be_part_of_a_setting(project, api, call_log, monkeypatch, user, header, is_refused):
    api.url = api.url.replace("://", f"://{user}")
    api.write(thing("a"), settings=f"headers: {{{header}}}")
    api.fail("POST", "/things", (201, {"id": 1, "debug": "open/sesame"}, {}))
    monkeypatch.setenv("DEED_RECORD", str(call_log))

    ran = project.deed("apply", "--auto-approve")

    assert ("carries a credential" in ran.err, call_log.exists()) == (is_refused, not is_refused)


@pytest.mark.parametrize("declared", [True, False])
def test_an_import_records_no_secret_variable(project, api, call_log, monkeypatch, declared):
    monkeypatch.setenv("TENANT", "open/sesame")
    tenant = 'tenant: pravo.#SecretEnv & {name: "TENANT"}\n'
    api.write(tenant + thing("a") * declared, settings='headers: "X-Tenant-Version": tenant.value')
    api.plant("/things", name="a", debug="open/sesame")
    monkeypatch.setenv("DEED_RECORD", str(call_log))
    generating = [] if declared else ["--type", "rest_object", "--generate", "a.cue"]

    ran = project.deed("import", "a", "/things/1", *generating)

    assert "carries a credential" in ran.err and not call_log.exists()


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{"format": 3, "exchanges": []}', "has format 3"),
        ('{"format": 1, "exchanges": [{"request": {}}]}', "exchanges.0.request.method: Field required"),
        ("{", "is not JSON"),
    ],
)
@pytest.mark.parametrize("variable", ["DEED_FIXTURES", "DEED_RECORD"])
def test_a_bad_file_is_refused_and_kept(project, api, call_log, monkeypatch, variable, text, said):
    api.write(thing("a"))
    call_log.write_text(text)
    monkeypatch.setenv(variable, str(call_log))
    assert said in project.deed("apply", "--auto-approve", code=1).err
    assert call_log.read_text() == text and api.requests == []
