"""Reading a project, and finding the providers that it needs."""

import codecs
import json
import os
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from deed.domain.config.nodes import Snapshot
from deed.domain.errors import InvalidSpec
from deed.spec import load, read_files, requirements
from deed.spec.cue import export_json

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


MODULE = {"cue.mod/module.cue": 'module: "x.test/m"\nlanguage: version: "v0.16.0"'}
LONG = "n" * 300


def embedding(arguments):
    return f"@extern(embed)\npackage a\nx: _ @embed({arguments})\n"


def importing(path):
    return f'package a\n\nimport p "{path}:p"\nx: p.x\n'


def refusal_in(root):
    with pytest.raises(InvalidSpec) as caught:
        export_json(read_files(root))
    assert caught.value.hint
    return caught.value


@pytest.mark.parametrize(
    ("main", "what"),
    [
        (embedding(f'file="{LONG}"'), "File name too long"),
        (embedding(f'glob="{LONG}"'), "File name too long"),
        (embedding(f'glob="{LONG}/*"'), "File name too long"),
        (embedding(f'glob="*/{LONG}"'), "File name too long"),
        (embedding(f'glob="{LONG}*"'), "found no file"),
        (embedding(f'glob="{"*/" * 1500}a"'), "d/back: it links to a directory that holds it"),
        (embedding(f'glob="{"*/" * 5000}a"'), "limit of 4,096 characters"),
        (embedding('file="d"'), "cannot read d: it is a directory"),
        (embedding('file="d/a.json/b"'), "found no file"),
        (embedding('file="odd/loop"'), "cannot read odd/loop: Too many levels of symbolic links"),
        (embedding('glob="odd/l*"'), "cannot read odd/loop: Too many levels of symbolic links"),
        (embedding('glob="odd/loop/*",allowEmptyGlob'), "cannot read odd/loop: Too many levels"),
        (embedding('glob="odd/b*",allowEmptyGlob'), "cannot read odd/broken: No such file"),
        (embedding('glob="odd/p*"'), "cannot read odd/pipe: it is a pipe"),
        (embedding('file="odd/device"'), "cannot read odd/device: it is a device"),
        (embedding('glob="d/[.json"'), "is not well formed"),
        (embedding('glob="d/[]a]"'), "is not well formed"),
        (embedding('glob="d/**"'), "cannot read"),
        (embedding('glob="/*"'), "cannot read"),
        (embedding('glob=""'), "cannot read"),
        (embedding('file="gone.json",allowEmptyGlob'), "only for glob="),
        (importing(f"x.test/m/{LONG}"), "File name too long"),
        (importing(f"y.test/{LONG}"), "File name too long"),
        (importing("x.test/m" + "/a" * 100_000), "cannot find package"),
        (importing("x.test/m/a\\u0000"), "cannot find package"),
        (importing("x.test/m/d/a.json"), "cannot find package"),
        (importing("x.test/m/../m"), "cannot find package"),
        (importing("x.test/m/odd/loop"), "cannot read odd/loop: Too many levels of symbolic links"),
        (importing("\\ud800"), "unknown escape"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_path_that_cannot_be_followed_is_refused_where_it_is_written(tmp_path, main, what):
    write(tmp_path, {"main.cue": main, "d/a.json": "1", "cue.mod/gen/y.test/a": "", **MODULE})
    (tmp_path / "d/back").symlink_to("..")
    if "odd/" in main:
        (tmp_path / "odd").mkdir()
        for name, target in {"loop": "loop", "broken": "gone", "device": os.devnull}.items():
            (tmp_path / "odd" / name).symlink_to(target)
        os.mkfifo(tmp_path / "odd/pipe")

    error = refusal_in(tmp_path)

    assert what in error.what
    assert [(place.file, place.line) for place in error.where] == [("main.cue", 3)]


@pytest.mark.parametrize("name", ["a\0", "a\ud800*"], ids=ascii)
@pytest.mark.parametrize("key", ["file", "glob"])
def test_a_pattern_that_no_file_could_hold_is_refused(key, name):
    with pytest.raises(InvalidSpec, match="@embed cannot read"):
        export_json({"main.cue": embedding(f'{key}="{name}"')})


def test_a_glob_that_meets_a_name_that_is_not_utf8_refuses_it(tmp_path):
    try:
        write(tmp_path, {"main.cue": embedding('glob="*.json"'), os.fsdecode(b"caf\xe9.json"): "1"})
    except OSError:
        pytest.skip("this file system allows only UTF-8 names")

    assert "is not UTF-8" in refusal_in(tmp_path).what


@pytest.mark.parametrize("path", ["cue.mod/module.cue", "other.cue"])
@pytest.mark.parametrize(("target", "what"), [("gone", "No such file"), (None, "Too many levels")])
def test_a_bad_link_in_place_of_a_cue_file_is_refused(tmp_path, path, target, what):
    write(tmp_path, {"main.cue": "a: 1", "cue.mod/a": ""})
    (tmp_path / path).symlink_to(target or Path(path).name)

    assert f"cannot read {path}: {what}" in refusal_in(tmp_path).what


@pytest.mark.parametrize("module", [LONG, "a\\u0000", "../..", "/"], ids=lambda value: value[:8])
def test_the_module_path_is_never_opened(tmp_path, module):
    write(tmp_path, {"main.cue": importing(f"{module}/gone"), "cue.mod/module.cue": f'module: "{module}"'})

    assert refusal_in(tmp_path).what.startswith(("cannot find package", "the standard package"))


@contextmanager
def bound_by_permissions():
    user = os.geteuid()
    os.seteuid(user or 65534)
    try:
        yield
    finally:
        os.seteuid(user)


@pytest.mark.parametrize(
    ("main", "closed"),
    [
        (embedding('glob="d/*.json",allowEmptyGlob'), "d"),
        (embedding('glob="*/a.json",allowEmptyGlob'), "d"),
        (embedding('file="d/a.json"'), "d/a.json"),
        (importing("x.test/m/d"), "d"),
        ("a: 1", "cue.mod"),
    ],
    ids=range(5),
)
def test_what_may_not_be_read_is_never_taken_for_absent(tmp_path, monkeypatch, main, closed):
    monkeypatch.chdir(write(tmp_path, {"main.cue": main, "d/a.json": "1", **MODULE}))
    for path in [tmp_path, *tmp_path.rglob("*")]:
        path.chmod(0o755)
    assert read_files(Path())
    Path(closed).chmod(0)

    with bound_by_permissions():
        error = refusal_in(Path())

    assert error.what.startswith(f"cannot read {closed}") and error.what.endswith("Permission denied")


@pytest.mark.parametrize(
    "pattern",
    ["d/[^a].json", "d/[!a].json", "d/*", "d/.*", "d/[b-a].json", "*/?.json", "d/[[].json", "d/*/*"],
)
def test_a_glob_finds_what_cue_finds(tmp_path, cue, pattern):
    files = {f"d/{name}.json": "1" for name in ("a", "b", "!", "[", "é", ".h", "sub.json/c")}
    write(tmp_path, {"main.cue": embedding(f'glob="{pattern}",type=json,allowEmptyGlob'), **files, **MODULE})

    theirs = subprocess.run([cue, "export"], cwd=tmp_path, capture_output=True, check=True).stdout

    assert json.loads(export_json(read_files(tmp_path))) == json.loads(theirs)


def test_a_cue_file_that_is_embedded_still_brings_its_imports(tmp_path):
    files = {
        "a.cue": embedding('file="b.cue",type=text'),
        "b.cue": 'package a\nimport "x.test/m/lib"\ny: lib.y\n',
        "lib/lib.cue": "package lib\ny: 1",
    }

    exported = export_json(read_files(write(tmp_path, files | MODULE)))

    assert json.loads(exported) == {"x": files["b.cue"], "y": 1}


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
