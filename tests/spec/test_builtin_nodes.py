"""The package `pravo.dev/pravo`, tags, and where secret and ephemeral values may go."""

import hashlib

import pytest
from deed.domain.errors import DeedError
from deed.domain.values.value import UNKNOWN
from support.project import Project, file, pet

THING = "$s.#Resource.scripted_thing"


def write(project, text, *imports):
    lines = "".join(f'import "{path}"\n' for path in imports)
    (project.root / "main.cue").write_text(text.replace("import ", lines + "import ", 1))


def test_an_output_is_named_by_its_path(project):
    result = project.apply(f"p: {pet()}\ndb: host: pravo.#Output & {{value: {{name: p.id, port: 5432}}}}")

    assert result.outputs == {"db.host": {"name": project.attributes("p")["id"], "port": 5432}}


def test_env_is_read_on_each_plan(project, monkeypatch):
    project.write(f'e: pravo.#Env & {{name: "GREETING", default: "hi"}}\nf: {file("f", "<e.value>")}')
    project.apply()
    assert project.read("f") == "hi"

    monkeypatch.setenv("GREETING", "hello")
    project.apply()

    assert project.read("f") == "hello"


@pytest.mark.parametrize("kind", ["#Env", "#SecretEnv"])
def test_an_unset_variable_is_an_error_even_if_unused(project, kind):
    project.write(f'e: pravo.{kind} & {{name: "NOT_SET_ANYWHERE"}}')

    assert "NOT_SET_ANYWHERE" in project.deed("plan", code=1).text


def test_a_secret_env_reaches_a_write_only_attribute_and_is_kept_nowhere(project, cloud, monkeypatch):
    body = f's: pravo.#SecretEnv & {{name: "PW"}}\nweb: {THING} & {{name: "web", password: s.value}}'
    write(project, cloud.spec(body), "pravo.dev/pravo")
    monkeypatch.setenv("PW", "hunter2")

    project.apply()
    monkeypatch.setenv("PW", "hunter3")

    assert cloud.calls("create")[0]["config"]["password"] == "hunter2"
    assert project.attributes("web")["password"] is None
    assert project.actions() == {}


@pytest.mark.parametrize(
    "use",
    [
        f'x: {THING} & {{name: "x", note: _derived}}',
        "x: $s.#Data.scripted_thing & {name: _derived}",
        "x: $s.#Function.join & {args: [_derived]}",
        "x: pravo.#Output & {value: _derived}",
    ],
)
def test_an_ephemeral_value_is_refused_at_plan_and_not_by_validate(project, cloud, use):
    body = f'lease: $s.#Ephemeral.scripted_lease & {{name: "l"}}\n_derived: "<\\(lease.value)>"\n_p: pravo.#Movable\n{use}'
    write(project, cloud.spec(body), "pravo.dev/pravo")

    project.deed("validate", code=0)

    assert "references lease, but ephemeral values" in project.deed("plan", code=1).text


def test_remote_outputs_come_from_another_log_without_its_sensitive_ones(project, tmp_path_factory):
    other = Project(tmp_path_factory.mktemp("other"))
    remote = f'net: pravo.#RemoteOutputs & {{state: path: "{other.root}"}}\n'
    project.write(remote + "o: pravo.#Output & {value: net.outputs}")
    with pytest.raises(DeedError, match="never been applied"):
        project.estate.plan()

    other.apply('db: host: pravo.#Output & {value: "h"}\npw: pravo.#Output & {value: "p", sensitive: true}')

    assert project.apply().outputs == {"o": {"db.host": "h"}}


def test_tags_are_typed_and_must_be_declared(project):
    project.write(
        'n: *4 | int @tag(n,type=int)\nos: string @tag(os,var=os)\no: pravo.#Output & {value: [n + 1, os != ""]}'
    )

    project.deed("apply", "--auto-approve", "-t", "n=6", "-T", code=0)

    assert project.estate.outputs()["o"].value == [7, True]
    assert "colour" in project.deed("validate", "-t", "colour=red", code=6).text


def test_secrecy_follows_a_value_through_encoding_hashing_and_module_inputs(project):
    project.write(f"""
        pw: $random.#Resource.random_password & {{length: 20, special: false}}
        #Module: {{input: string, f: {file("f", "<input>")}}}
        m: #Module & {{input: hex.Encode(sha256.Sum256(pw.result))}}
        again: {file("g", "<m.f.content>")}
        o: pravo.#Output & {{value: json.Marshal({{x: again.content}})}}
    """)
    write(project, project.read("main.cue"), "encoding/hex", "encoding/json", "crypto/sha256")

    printed = project.deed("apply", "--auto-approve", code=0).text
    digest = hashlib.sha256(project.attributes("pw")["result"].encode()).hexdigest()
    for command in (["output"], ["eval"], ["state", "show", "again"], ["state", "query", "resources"]):
        printed += project.deed(*command, code=0).text + project.deed(*command, "--json", code=0).text

    assert project.read("g") == digest
    assert digest not in printed
    assert not any(
        digest.encode() in data for p, data in project.bytes_of_every_file().items() if ".deed" in p.parts
    )


def test_an_error_at_apply_shows_no_secret(project):
    project.write(f"""
        pw: $random.#Resource.random_password & {{length: 20, special: false}}
        p: {pet('prefix: pw.result & =~"^-"')}
    """)

    ran = project.deed("apply", "--auto-approve", code=1)

    assert "p.prefix: invalid value (sensitive value)" in ran.text
    assert project.attributes("pw")["result"] not in ran.text


def test_a_declared_policy_refuses_an_apply(project):
    project.write(f"small: pravo.#Policy & {{rule: summary: add: <=1}}\na: {pet()}\nb: {pet()}")

    assert "small" in project.deed("apply", "--auto-approve", code=5).text
    assert not project.has("deed.toml") or project.addresses() == []


def test_an_output_keeps_its_description_and_is_unknown_while_any_part_is(project):
    project.write(f'p: {pet()}\no: pravo.#Output & {{value: [1, p.id], description: "Both"}}')

    (planned,) = project.estate.plan().outputs
    project.apply()

    assert planned.value is UNKNOWN
    assert project.estate.outputs()["o"].description == "Both"


def test_eval_does_not_read_the_environment(project, monkeypatch):
    monkeypatch.setenv("GREETING", "hello")
    project.write('e: pravo.#Env & {name: "GREETING"}')

    assert project.deed("eval", "-e", "e.value", code=0).text.strip() == "string"
