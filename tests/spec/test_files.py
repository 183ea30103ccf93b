"""Reading a project, and finding the providers that it needs."""

import codecs

import pytest
from deed.domain.errors import InvalidSpec
from deed.domain.nodes import Snapshot
from deed.spec import load, read_files, requirements

HOST = "registry.opentofu.org"


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())
    return root


def test_only_the_files_that_a_load_needs_are_read(tmp_path):
    needed = {
        "main.cue": 'package a\nimport ("x.test/m/lib", "y.test/far", "pravo.dev/pravo")\n',
        "cue.mod/module.cue": 'module: "x.test/m@v0"',
        "lib/lib.cue": '@extern(embed)\npackage lib\nt: _ @embed(glob="data/*.json")',
        "lib/data/a.json": "{}",
        "cue.mod/pkg/y.test/far/far.cue": "package far",
        "cue.mod/usr/y.test/far/more.cue": "package far",
    }
    others = ["deed.lock.cue", "pravo.lock.cue", "_off.cue", ".swap.cue", "x_tool.cue", "unused/u.cue"]
    others += ["lib/other.cue", "lib/data/b.txt", "cue.mod/gen/pravo.dev/pravo/pravo.cue"]

    assert read_files(write(tmp_path, needed | dict.fromkeys(others, "package pravo"))) == needed


@pytest.mark.parametrize(
    "content",
    [codecs.BOM_UTF8 + 'a: "é"\n'.encode(), 'a: "é"\r\n'.encode(), 'a: "é"\r\n'.encode("utf-16")],
)
def test_what_other_editors_write_is_read(tmp_path, content):
    assert read_files(write(tmp_path, {"main.cue": content})) == {"main.cue": 'a: "é"\n'}


@pytest.mark.parametrize(
    ("files", "what"),
    [
        ({}, "there is no .cue file"),
        ({"main.cue": 'a: 1\nb: "é"'.encode("latin-1")}, "main.cue is not UTF-8 text\n    ./main.cue:2:5"),
        ({"main.cue": b"a: 1\n\0\0"}, "main.cue is not text: it holds a zero byte\n    ./main.cue:2:1"),
        ({"main.cue": '@extern(embed)\na: _ @embed(file="../x")'}, '@embed cannot read "../x"'),
    ],
)
def test_what_cannot_be_read_is_named(tmp_path, files, what):
    with pytest.raises(InvalidSpec) as caught:
        read_files(write(tmp_path, files))

    assert what in str(caught.value)
    assert caught.value.hint


def test_embedded_files_are_part_of_the_snapshot(tmp_path):
    main = """@extern(embed)
        package a
        one: _ @embed(file="d/a.json")
        all: _ @embed(glob="d/*.yaml")
        text: _ @embed(file="d/a.json",type=text)
        raw: _ @embed(file="d/b.bin",type=binary)
    """
    files = {"main.cue": main, "d/a.json": '{"n": 1}', "d/y.yaml": "k: v", "d/b.bin": b"\xff\x00"}

    spec = load(Snapshot(read_files(write(tmp_path, files))), {}.__getitem__)

    assert spec.evaluate(None, {}).value == {
        "one": {"n": 1},
        "all": {"d/y.yaml": {"k": "v"}},
        "text": '{"n": 1}',
        "raw": "/wA=",
    }


def test_requirements_come_from_imports_and_pins(snapshot):
    found = requirements(
        snapshot(
            """
            _v: "~> 3.0"
            $a: rnd.#Provider & {$version: _v}
            $b: rnd.#Provider
            deep: er: p: loc.#Provider & {$path: "bin/local"}
            x: $a.#Resource.random_pet & {length: 1}
            """,
            {
                "more.cue": 'package demo\nimport n "pravo.dev/providers/registry.terraform.io/hashicorp/null:null_"\n'
                'import c "pravo.dev/providers/corp.test/team/own-thing"\n$n: n.#Provider\n$c: c.#Provider',
                "prod.cue": '@if(prod)\npackage demo\nimport "pravo.dev/providers/hashicorp/tls"\n$t: tls.#Provider',
            },
        )
    )

    assert [(each.source, each.constraint, each.path) for each in found] == [
        ("corp.test/team/own-thing", None, None),
        (f"{HOST}/hashicorp/local", None, "bin/local"),
        (f"{HOST}/hashicorp/null", None, None),
        (f"{HOST}/hashicorp/random", "~> 3.0", None),
    ]


@pytest.mark.parametrize(
    ("body", "what"),
    [
        (
            '$a: rnd.#Provider & {$version: ">= 3"}\n$b: rnd.#Provider & {$version: ">= 3.0"}',
            "two values of $version",
        ),
        ("$a: rnd.#Provider & {$version: string}", "$version must be a concrete string"),
    ],
)
def test_a_bad_pin_is_refused(snapshot, body, what):
    with pytest.raises(InvalidSpec) as caught:
        requirements(snapshot(body))

    assert what in caught.value.what
