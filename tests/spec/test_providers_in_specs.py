"""Provider structs, and what their schemas become, through real plans and applies."""

import json

import pytest
from deed.domain.errors import DeedError, InvalidSpec
from support.project import file, pet

THING = "$s.#Resource.scripted_thing"
LOCAL = 'package t\nimport "pravo.dev/providers/hashicorp/local"\n'


def write(project, text):
    (project.root / "main.cue").write_text(text)


def provider_keys(project):
    return project.deed(
        "state", "query", "{for a, r in resources {(a): r.provider_key}}", "--json", code=0
    ).json


def test_a_package_whose_name_differs_from_its_type_is_imported_by_name(project):
    project.apply('n: $null.#Resource.null_resource & {triggers: a: "1"}')

    assert project.attributes("n")["triggers"] == {"a": "1"}


def test_a_version_constraint_picks_the_build(project):
    write(project, LOCAL + '$l: local.#Provider & {$version: "> 999"}\nf: $l.#Resource.local_file')

    with pytest.raises(DeedError, match="> 999"):
        project.estate.plan()


def test_a_provider_at_a_path_gets_no_lock_entry(project, cloud):
    cloud.write(f'web: {THING} & {{name: "web"}}')
    project.apply()

    assert list(project.estate.plan().providers.values()) == ["dev"]
    assert not project.has("deed.lock.cue") or "scripted" not in project.read("deed.lock.cue")


def test_a_new_instance_key_rewrites_the_record_and_not_the_object(project):
    one = LOCAL + '$a: local.#Provider\nf: $a.#Resource.local_file & {filename: "f", content: "x"}\n'
    write(project, one)
    project.apply()
    before = provider_keys(project)

    write(project, one + "$b: local.#Provider\n$alias: $a")
    result = project.apply()

    assert (result.added, result.changed, result.destroyed) == (0, 0, 0)
    assert (before, provider_keys(project)) == ({"f": "local"}, {"f": "local.$a"})


def test_a_provider_is_configured_from_another_nodes_result(project, cloud):
    text = cloud.spec(
        f'$r: random.#Provider\np: $r.#Resource.random_pet\nweb: {THING} & {{name: "web"}}',
        config="token: p.id",
    )
    write(project, text.replace("import ", 'import "pravo.dev/providers/hashicorp/random"\nimport '))

    project.apply()

    assert cloud.calls("configure")[-1]["config"]["token"] == project.attributes("p")["id"]
    assert project.estate.dependents("p") == ["web"]


def test_records_whose_provider_is_gone_are_still_destroyed(project):
    project.apply(f"f: {file('f.txt', 'x')}")

    assert project.apply(f"p: {pet()}").destroyed == 1
    assert not project.has("f.txt")


def test_a_function_runs_unconfigured(project, cloud):
    cloud.write(f'j: $s.#Function.join & {{args: ["-", 1, 2]}}\nweb: {THING} & {{name: j.result}}')

    project.apply()

    assert [each["name"] for each in cloud.objects()] == ["1-2"]


def test_each_shape_of_the_schema_reaches_the_provider(project, cloud):
    cloud.write(f"""
        full: {THING} & {{
            name: "full", size: 4 / 2, tags: a: "b", ports: [2, 1, 2], extra: {{list: [1, "x"]}}, _note: "unsent"
            endpoint: host: "h", rule: [{{port: 1}}], disk: [{{gb: 5}}], mount: m: path: "/m", options: mode: "x"
        }}
        bare: {THING} & {{name: "bare", zone: string}}
    """)

    project.apply()

    sent = {call["name"]: call["config"] for call in cloud.calls("create")}
    assert {key: sent["full"][key] for key in ("size", "tags", "mount", "options")} == {
        "size": 2,
        "tags": {"a": "b"},
        "mount": {"m": {"path": "/m"}},
        "options": {"mode": "x"},
    }
    assert sorted(sent["full"]["ports"]) == [1, 2]
    assert "unsent" not in json.dumps(sent)
    assert project.attributes("full")["extra"] == {"list": [1, "x"]}
    assert {key: sent["bare"][key] for key in ("zone", "options", "rule", "disk", "mount", "limits")} == {
        "zone": None,
        "options": None,
        "rule": [],
        "disk": [],
        "mount": {},
        "limits": {"most": None},
    }


def test_computed_parts_of_blocks_come_back(project, cloud):
    cloud.write(f"""
        a: {THING} & {{name: "a", disk: [{{gb: 5}}], endpoint: host: "h"}}
        b: {THING} & {{name: "b", tags: {{disk: a.disk[0].id, note: a.note, host: a.endpoint.host}}}}
    """)

    project.apply()

    disk = project.attributes("a")["disk"][0]["id"]
    assert project.attributes("b")["tags"] == {"disk": disk, "note": "default", "host": "h"}


def test_a_missing_required_attribute_fails_the_plan_and_a_null_optional_the_load(project, cloud):
    cloud.write(f"web: {THING}")
    assert "name" in project.deed("plan", code=1).text

    cloud.write(f'web: {THING} & {{name: "web", zone: null}}')
    with pytest.raises(InvalidSpec, match=r"web\.zone: conflicting values null and string"):
        project.estate.plan()


def test_a_constraint_on_a_computed_attribute_is_checked_when_it_is_known(project, cloud):
    cloud.write(f'web: {THING} & {{name: "web", id: =~"^db-"}}')

    ran = project.deed("apply", "--auto-approve", code=1)

    assert "web.id: invalid value" in ran.text
    assert project.addresses() == ["web"]
