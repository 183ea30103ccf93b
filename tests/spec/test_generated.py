"""The packages written for editors and for `cue`, with `cue` as their judge."""

import json
import re
import subprocess

import pytest
from deed.domain.values.schema import Family
from deed.spec import builtin_package, describe_type, generated_package, package_directory

HASHICORP = "registry.opentofu.org/hashicorp/"


@pytest.fixture(scope="module")
def run_cue(cue, pool, installed, tmp_path_factory):
    root = tmp_path_factory.mktemp("generated")
    packages = {package_directory(source): generated_package(pool.schema(source)) for source in installed}
    packages["cue.mod/gen/pravo.dev/pravo"] = builtin_package()
    packages["cue.mod"] = {"module.cue": 'module: "x.test/m"\nlanguage: version: "v0.16.0"\n'}
    for directory, files in packages.items():
        (root / directory).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (root / directory / name).write_text(text)

    def run(main, *arguments):
        (root / "main.cue").write_text(main)
        return subprocess.run([cue, *arguments], cwd=root, capture_output=True, text=True)

    return run


def test_cue_gives_a_resource_the_same_attributes(run_cue, snapshot, nodes):
    body = """
        r: $tls.#Resource.tls_cert_request & {
            private_key_pem: "k", subject: [{common_name: "c"}], $lifecycle: refresh: "1h"
        }
        o: pravo.#Output & {value: r.id}
        k: $kubernetes.#Function.manifest_decode & {args: ["a: 1"]}
    """
    ran = run_cue(
        snapshot(body).files["main.cue"],
        "export",
        "-e",
        "{private_key_pem: r.private_key_pem, subject: r.subject}",
    )

    assert json.loads(ran.stdout) == nodes(body)["r"].configure({}).value


@pytest.mark.parametrize(
    "body",
    [
        "{lenght: 1}",
        '{length: "1"}',
        "{prefix: null}",
        "{keepers: a: 1}",
        "{$lifecycle: refresh: 1}",
        "{$x: 1}",
    ],
)
def test_cue_refuses_what_deed_refuses(run_cue, snapshot, refusal, body):
    body = f"r: $random.#Resource.random_pet & {body}"
    ran = run_cue(snapshot(body).files["main.cue"], "vet", "-c=false")

    assert ran.stderr.startswith("r.")
    assert refusal(body).what.startswith("evaluating .:\nr.")


def test_cue_loads_every_package(run_cue, installed):
    names = [source.rpartition("/")[2] for source in installed]
    imports = [
        f'import p{i} "pravo.dev/providers/hashicorp/{n}{":null_" * (n == "null")}"'
        for i, n in enumerate(names)
    ]
    main = "\n".join(["package a", *imports, *(f"a{i}: p{i}.#Provider" for i in range(len(names)))])

    assert run_cue(main, "vet", "-c=false").stderr == ""


def test_cue_loads_the_examples_of_the_reference(run_cue, shared):
    examples = re.findall(
        r"```cue file=main.cue\n(.*?)```", (shared / "reference/resources.md").read_text(), re.S
    )

    errors = [run_cue(example, "vet", "-c=false").stderr.partition("\n")[0] for example in examples]

    assert len(examples) > 10
    assert [error for error in errors if error] == ["a.b: field not allowed:"]


def test_a_type_is_described_with_its_documentation(pool):
    schema = pool.schema(HASHICORP + "random")

    whole = describe_type(schema, Family.RESOURCE, "random_password")
    required = describe_type(schema, Family.RESOURCE, "random_password", required_only=True)

    assert "\t// The generated random string.\n\tresult: string | null @pravo(sensitive)\n" in whole
    assert re.findall(r"^\t([\w$]+)\??:", required, re.M) == ["$kind", "$type", "$source", "length"]
