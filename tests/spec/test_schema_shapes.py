"""What each shape of a schema admits, in deed and in the package that it writes for `cue`.

No small provider has every shape, so the schema is written out here.
"""

import subprocess

import pytest
from deed.domain.config.nodes import Snapshot
from deed.domain.errors import InvalidSpec
from deed.domain.values.schema import (
    DYNAMIC,
    NUMBER,
    STRING,
    Attribute,
    Block,
    Family,
    Nested,
    Type,
    TypeSchema,
)
from deed.spec import builtin_package, describe_type, generated_package, load, package_directory
from support.schemas import nested_attribute

PART = Block({"n": Attribute(NUMBER, optional=True)})
SHAPES = Block(
    {
        "names": Attribute(Type("list", STRING), required=True),
        "labels": Attribute(Type("map", STRING), required=True),
        "note": Attribute(STRING, optional=True),
        "zone": Attribute(STRING, optional=True, computed=True),
        "ports": Attribute(Type("set", NUMBER), optional=True),
        "object": Attribute(Type("object", attributes={"a": STRING, "b": NUMBER}), optional=True),
        "pair": Attribute(Type("tuple", elements=(STRING, NUMBER)), optional=True),
        "anything": Attribute(DYNAMIC, optional=True),
        "number": Attribute(NUMBER, optional=True),
        "for": Attribute(STRING, optional=True),
        "nested": nested_attribute("list", PART, optional=True),
        "old": Attribute(STRING, optional=True, sensitive=True, deprecated=True, write_only=True),
    },
    {
        "single": Nested("single", PART),
        "group": Nested("group", PART),
        "one": Nested("list", PART, min_items=1, max_items=1),
        "several": Nested("set", PART),
        "keyed": Nested("map", PART),
    },
)


class Schema:
    source, version = "registry.opentofu.org/acme/shapes", "1.0.0"

    def configuration(self):
        return Block()

    def names(self, family):
        return ["shapes_all"] if family is Family.RESOURCE else []

    def of_type(self, family, name):
        return TypeSchema(block=SHAPES)


@pytest.fixture(scope="module")
def module(tmp_path_factory):
    root = tmp_path_factory.mktemp("shapes")
    for directory, files in {
        package_directory(Schema.source): generated_package(Schema()),
        "cue.mod/gen/pravo.dev/pravo": builtin_package(),
        "cue.mod": {"module.cue": 'module: "x.test/m"\nlanguage: version: "v0.16.0"\n'},
    }.items():
        (root / directory).mkdir(parents=True, exist_ok=True)
        for name, text in files.items():
            (root / directory / name).write_text(text)
    return root


def spec_with(fields):
    return (
        'package demo\nimport "pravo.dev/providers/acme/shapes"\n'
        f"$s: shapes.#Provider\nr: $s.#Resource.shapes_all & {{{fields}}}\n"
    )


def declared(fields):
    return load(Snapshot({"main.cue": spec_with(fields)}), lambda source: Schema()).declaration.nodes["r"]


@pytest.mark.parametrize(
    ("label", "admitted", "value", "refused"),
    [
        ("names", '["a"]', ["a"], "[1]"),
        ("labels", '{k: "v"}', {"k": "v"}, "{k: 1}"),
        ("note", '"a"', "a", "null"),
        ("zone", "null", None, "1"),
        ("ports", "[2, 1]", [2, 1], '["1"]'),
        ("object", '{a: "x"}', {"a": "x"}, "{c: 1}"),
        ("pair", '["x", 1]', ["x", 1], '["x"]'),
        ("anything", '{k: [1, "x"]}', {"k": [1, "x"]}, "1 & 2"),
        ("number", "1", 1, '"1"'),
        ('"for"', '"x"', "x", "1"),
        ("nested", "[{n: 1}]", [{"n": 1}], "{n: 1}"),
        ("single", "{n: 1}", {"n": 1}, "[{n: 1}]"),
        ("group", "{n: 1}", {"n": 1}, "{m: 1}"),
        ("one", "[{n: 1}, {n: 2}]", [{"n": 1}, {"n": 2}], "{n: 1}"),  # a list, with no bounds
        ("several", "[{n: 1}]", [{"n": 1}], "[{m: 1}]"),
        ("keyed", "{k: n: 1}", {"k": {"n": 1}}, "{n: 1}"),
    ],
)
def test_deed_and_cue_admit_and_refuse_the_same(cue, module, label, admitted, value, refused):
    def vet(written):
        (module / "main.cue").write_text(spec_with(f"{label}: {written}"))
        return subprocess.run([cue, "vet", "-c=false"], cwd=module, capture_output=True, text=True).stderr

    name = label.strip('"')

    assert declared(f"{label}: {admitted}").configure({}).value[name] == value
    with pytest.raises(InvalidSpec, match=rf'r\."?{name}'):
        declared(f"{label}: {refused}")
    assert vet(admitted) == ""
    assert name in vet(refused).partition(":")[0]


def test_a_required_list_or_map_that_is_not_set_is_empty():
    assert declared("").configure({}).value == {"names": [], "labels": {}}


def test_flags_are_written_as_an_attribute():
    assert "old?: string @pravo(sensitive,deprecated,write_only)" in " ".join(
        describe_type(Schema(), Family.RESOURCE, "shapes_all").split()
    )
