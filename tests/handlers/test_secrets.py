"""A secret is in no output and in no file of deed's, whatever route it took."""

import base64
import hashlib

import pytest
from deed import ApplyFailed
from support.project import file

pytestmark = pytest.mark.slow_on_postgres

SPEC = f"""
password: $random.#Resource.random_password & {{length: 24, special: false}}
login: {file("login.env", "PASSWORD=<password.result>")}
echo: $local.#Data.local_file & {{filename: login.filename}}
whole: pravo.#Output & {{value: {{user: "me", key: password.result}}}}
echoed: pravo.#Output & {{value: echo.content}}
"""
LOOKING = [
    ["plan"],
    ["plan", "--replace", "password"],
    ["plan", "--destroy"],
    ["diff", "--replace", "password"],
    ["drift"],
    ["eval"],
    ["eval", "-e", "login.content"],
    ["output"],
    ["output", "whole"],
    ["output", "echoed", "--raw"],
    ["state", "show", "login"],
    ["state", "show", "echo"],
    ["state", "show", "password", "--at", "r1"],
    ["state", "query", "resources"],
    ["state", "query", '"x\\(resources.password.attributes.result)"'],
    ["state", "query", "resources.password.attributes.result & 1"],
    ["log", "-p", "--events"],
    ["log", "--csv"],
    ["show", "r1"],
    ["blame", "login"],
    ["diff", "r0", "r1"],
    ["why", "login", "--replace", "password"],
    ["replay", "--all"],
    ["rollback", "r0", "--plan"],
]


def spellings(*secrets):
    for secret in secrets:
        raw = secret.encode()
        yield from (secret, base64.b64encode(raw).decode(), hashlib.sha1(raw).hexdigest())


def leaks(secrets, text):
    return [secret for secret in spellings(*secrets) if secret in text]


def stored_text(project):
    rows = "".join(bytes(state).decode() for (state,) in project.sql("SELECT state FROM EVENTS"))
    return rows + "".join(
        path.read_bytes().decode("latin-1") for path in (project.root / ".deed").rglob("*") if path.is_file()
    )


def test_a_generated_password_stays_hidden_even_where_a_file_embeds_it(project):
    said = project.write(SPEC).deed("apply", "--auto-approve", code=0).text
    content = project.read("login.env")
    secrets = content, content.removeprefix("PASSWORD=")

    for command in LOOKING:
        for flags in ([], ["--json"]):
            assert leaks(secrets, project.deed(*command, *flags).text) == [], command
    said += project.deed("apply", "--auto-approve", "--replace", "password", "--json", code=0).text
    said += project.deed("destroy", "--auto-approve", code=0).text + project.deed("log", "-p").text

    assert leaks(secrets, said + stored_text(project)) == []
    assert (
        project.deed("output", "whole", "--at", "r1", "--json", "--reveal-sensitive").json["key"]
        == secrets[1]
    )


def test_only_the_secret_part_of_an_output_is_hidden(project):
    assert project.apply(SPEC).outputs["whole"] == {"key": "(sensitive value)", "user": "me"}


def test_ordinary_values_tags_and_the_spec_are_sealed_too(project):
    body = f"word: string @tag(word)\nnote: {file('note.txt', '<word> in-the-spec')}"

    project.apply(body, tags={"word": "in-a-tag"}, reason="in-the-reason")

    stored = stored_text(project)
    assert leaks(["in-a-tag", "in-the-spec", "note.txt", "in-a-tag in-the-spec"], stored) == []
    assert "in-the-reason" in stored


def test_a_providers_error_cannot_repeat_a_secret(project, cloud):
    cloud.write(
        'web: $s.#Resource.scripted_thing & {name: "web", secret: "hunter2hunter2"}', config='token: "t0k"'
    )
    cloud.on("create", "web", "fail", message="rejected hunter2hunter2 for t0k")

    with pytest.raises(ApplyFailed) as failed:
        project.apply()

    assert "rejected (sensitive value) for (sensitive value)" in failed.value.result.failures[0].error.what
    assert "hunter2" not in project.deed("log", "-p", "--reveal-sensitive").text


def test_the_key_and_its_directory_are_private_and_ignored_by_git(project):
    project.apply(SPEC)

    assert (project.root / ".deed").stat().st_mode & 0o777 == 0o700
    assert (project.root / ".deed/key").stat().st_mode & 0o777 == 0o600
    assert project.read(".deed/.gitignore") == "*\n"


def test_a_short_secret_is_hidden_where_it_or_its_digest_is_the_whole_string(project):
    project.apply(SPEC.replace("length: 24", "length: 4").replace("PASSWORD=", ""))

    shown = project.estate.record("echo").attributes

    assert {shown[name] for name in ("content", "content_base64", "id")} == {"(sensitive value)"}
