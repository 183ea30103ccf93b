"""A short run of scripts/fuzz.py, and each input that once broke a parser."""

import json
import subprocess
import sys

import msgpack
import pytest
from deed.domain.address import parse_address
from deed.domain.config.nodes import Snapshot
from deed.domain.errors import DeedError, InvalidSpec
from deed.domain.values.packing import unpack
from deed.domain.values.schema import DYNAMIC, NUMBER, STRING, Attribute, Block, Nested
from deed.providers.plugin.wire import Codec, Malformed
from deed.spec import read_files, requirements
from deed.spec.cue import export_json
from fuzz_targets import TARGETS
from fuzz_worker import Budget, fuzz
from support.fuzz_faults import Faulty
from support.tools import REPOSITORY


@pytest.mark.parametrize("parser", TARGETS)
def test_a_short_run_finds_nothing(parser):
    count = 150 if parser in ("cue", "hcl") else 1000

    outcome = fuzz(TARGETS[parser], 0, Budget(count=count, hang_seconds=60))

    assert outcome.finds == []
    assert 0 < outcome.accepted < outcome.tried == count


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux limits memory")
def test_each_kind_of_fault_is_seen_with_its_input():
    finds = fuzz(Faulty, 0, Budget(count=5, hang_seconds=0.2, memory_mib=64)).finds

    assert [(each.kind, each.data) for each in finds] == [
        ("traceback", b"raise"),
        ("hang", b"spin"),
        ("memory", b"grow"),
        ("crash", b"die"),
    ]


def test_a_seed_gives_the_same_run_again():
    command = [sys.executable, REPOSITORY / "scripts/fuzz.py", "addresses", "--count", "500", "--seed", "3"]

    printed = subprocess.check_output(command, text=True)

    again = fuzz(TARGETS["addresses"], 3, Budget(count=500))
    assert printed.startswith(f"addresses: 0 finds in 500 inputs ({again.accepted} accepted)")
    assert f" {again.branches} branches" in printed


@pytest.mark.parametrize("typed", ['"\\ud83d\udc91"', '"caf\udce9"', '"\\ud800"'], ids=ascii)
def test_half_a_character_is_no_address(typed):
    with pytest.raises(DeedError, match="it is not UTF-8 text"):
        parse_address(typed)


def within_dynamics(depth):
    value = None
    for _ in range(depth):
        value = [b'"dynamic"', value]
    return value


OBJECT = Block({"n": Attribute(NUMBER, optional=True), "s": Attribute(STRING, optional=True)})
LOOSE = Block(blocks={"b": Nested("list", Block({"n": Attribute(NUMBER), "any": Attribute(DYNAMIC)}))})


@pytest.mark.parametrize(
    ("shape", "raw", "said"),
    [
        (NUMBER, "1e999999999", "limit of 4,000 digits"),
        (NUMBER, "1e-999999999", "limit of 4,000 digits"),
        (OBJECT, {b"id": 1}, "id is not in the schema"),
        (DYNAMIC, within_dynamics(400), "nested deeper"),
        (DYNAMIC, {"type": {b"k": 1}, "value": 1}, "a type that cannot be read"),
        (DYNAMIC, [b'["object", {"\\ud800": "bool"}]', {}], "a type that cannot be read"),
        (LOOSE, {"b": [b'["tuple", [["object", {"n": "string"}]]]', [{"n": "x"}]]}, "not its schema's"),
        (LOOSE, {"b": [b'"bool"', True]}, "not its schema's"),
    ],
    ids=range(8),
)
def test_a_wire_value_that_is_malformed_says_how(shape, raw, said):
    with pytest.raises(Malformed) as caught:
        Codec(shape).decode(msgpack.packb(raw))

    assert said in str(caught.value)


def test_odd_wire_values_can_be_sent_back():
    assert Codec(STRING).decode(b"", b'"a\\ud800"') == "a\ufffd"
    assert repr(Codec(NUMBER).decode(msgpack.packb("0e999999999"))) == "0"
    assert Codec(OBJECT).salvage(msgpack.packb({b"id": 1, "n": "x", "s": "kept"})) == {"n": None, "s": "kept"}
    with pytest.raises(Malformed, match="is not valid JSON"):
        Codec(NUMBER).decode(b"", b"1e999999999999999999991")


def within_types(depth):
    packed = msgpack.packb(1)
    for _ in range(depth):
        packed = msgpack.packb(msgpack.ExtType(3, b"\x92\xa1t" + packed))
    return packed


@pytest.mark.parametrize(
    "packed",
    [
        *(msgpack.packb(msgpack.ExtType(*each)) for each in [(1, b"x"), (3, b"\x01"), (4, b"")]),
        within_types(900),
    ],
    ids=range(4),
)
def test_bytes_that_were_not_packed_are_refused(packed):
    with pytest.raises(ValueError, match=r"not a number|cannot be read"):
        unpack(packed, lambda reference: reference.digest)


def exported(tmp_path, text):
    (tmp_path / "main.cue").write_text(text)
    files = read_files(tmp_path)
    requirements(Snapshot(files))
    return json.loads(export_json(files))


# A long one would take minutes, if its cost grew by the square of its length.
LONG = 200_000
READ = {
    "nested interpolations": ("a: " + '"\\(' * 450 + "1" + ')"' * 450, {"a": "1"}),
    "nested interpolations before any label": ('"\\(' * 499 + "1" + ')"' * 499, "1"),
    "a long condition": ("@if(" + "!a && " * 3000 + "!a)\npackage p\na: 1", {"a": 1}),
    "empty lines before a comma": ("a: 1" + "\n" * LONG + ", b: 2", {"a": 1, "b": 2}),
    "spaces in an attribute": ("a: 1 @tag(a" + " " * LONG + "b)", {"a": 1}),
}
REFUSED = {
    "a long hexadecimal number": ("a: 0x" + "f" * 3900, "4,000 digits"),
    "clauses": ("a: [" + "if true " * 501 + "{1}]", "500 clauses"),
    "brackets sought at each level": ("{a: [" * 40_000, "500 nested brackets"),
    "hashes": ("a: " + "#" * (LONG // 4), "expected ','"),
    "quotes in an attribute": ('a: 1 @a("' + '\\"' * LONG + "\n", "attribute not terminated"),
    "slashes in an excerpt": ('x "' + "/" * LONG + " secret", "string literal not terminated"),
    "groups in a pattern": ('a: *("x" =~ "' + "(" * 20_000 + ")" * 20_000 + '") | 1', "250 groups"),
    "groups in a pattern to replace": (
        'import "regexp"\na: regexp.ReplaceAllLiteral("x' + "(" * 20_000 + ")" * 20_000 + '*", "x", "")',
        "250 groups",
    ),
    "a zero byte in an import": ('import "a.b/\\u0000"', "cannot find package"),
}


@pytest.mark.parametrize("case", READ)
def test_cue_that_once_broke_the_parser_is_read(tmp_path, case):
    text, value = READ[case]

    assert exported(tmp_path, text) == value


@pytest.mark.parametrize("case", REFUSED)
def test_cue_that_once_broke_the_parser_is_refused(tmp_path, case):
    text, said = REFUSED[case]

    with pytest.raises(InvalidSpec) as caught:
        exported(tmp_path, text)

    assert said in caught.value.what
