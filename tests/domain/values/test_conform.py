from decimal import Decimal

import pytest
from deed.domain.values.conform import BadValue, conform, conform_arguments, conform_value
from deed.domain.values.schema import (
    BOOL,
    DYNAMIC,
    NUMBER,
    STRING,
    Block,
    FunctionSchema,
    Nested,
    Parameter,
    Type,
)
from deed.domain.values.value import UNKNOWN, Typed
from support.schemas import PART, SERVER, part, server


def test_what_is_absent_is_null_or_empty_as_its_nesting_says():
    config = server()

    assert config.keys() == SERVER.attributes.keys() | SERVER.blocks.keys()
    assert [config[name] for name in ("probe", "probes", "disk", "rule", "mount", "boot")] == [
        None,
        None,
        [],
        [],
        {},
        None,
    ]
    assert config["limits"] == part(None)


@pytest.mark.parametrize(
    ("type", "written", "conformed"),
    [
        (STRING, 100, "100"),
        (STRING, Decimal("1.50"), "1.5"),
        (STRING, Decimal("1E+3"), "1000"),
        (STRING, True, "true"),
        (STRING, "e\u0301", "\u00e9"),
        (STRING, Typed("string", "a"), "a"),
        (NUMBER, "0.1", Decimal("0.1")),
        (NUMBER, Decimal("2.0"), 2),
        (BOOL, "false", False),
        (Type("map", NUMBER), {"e\u0301": "1"}, {"\u00e9": 1}),
        (Type("set", STRING), ["1", 1, UNKNOWN, UNKNOWN], ["1", UNKNOWN, UNKNOWN]),
        (Type("set", Type("set", NUMBER)), [[1, 2], [2, 1]], [[1, 2]]),
        (Type("list", DYNAMIC), ["a", 1, None], ["a", "1", None]),
        (Type("object", attributes={"a": STRING}), {}, {"a": None}),
        (DYNAMIC, {"a": [Decimal("1.0"), True, "e\u0301"]}, {"a": [1, True, "\u00e9"]}),
    ],
)
def test_values_are_converted(type, written, conformed):
    assert repr(conform_value(type, written)) == repr(conformed)


def test_unknown_is_allowed_anywhere():
    names = ("name", "tags", "probe", "probes", "disk", "rule", "mount", "boot", "limits")
    config = server(**dict.fromkeys(names, UNKNOWN))

    assert all(config[name] is UNKNOWN for name in names)
    assert server(disk=[UNKNOWN])["disk"] == [UNKNOWN]


def test_blocks_of_a_set_merge_unless_they_hold_unknowns_and_then_cannot_be_too_many():
    assert server(rule=[{"port": 1}] * 3)["rule"] == [part(1)]
    assert server(rule=[{"port": UNKNOWN}] * 3)["rule"] == [part(UNKNOWN)] * 3


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ({"name": None}, "name: required, but not set"),
        ({"disk": [{}]}, "disk[0].port: required, but not set"),
        (
            {"mount": {"a b": {"port": 1, "id": "hunter2"}}},
            'mount."a b".id: the provider computes it, so it cannot be set',
        ),
        ({"size": "hunter2"}, "size: must be a number, not a string"),
        ({"size": True}, "size: must be a number, not a bool"),
        ({"public": 1}, "public: must be a bool, not a number"),
        ({"tags": {"a": ["hunter2"]}}, "tags.a: must be a string, not a list"),
        (
            {"tags": {"e\u0301": "a", "\u00e9": "b"}},
            "tags: two keys differ only in how their accents are encoded",
        ),
        ({"name": "\udcff"}, "name: holds bytes that are not UTF-8"),
        ({"owner": {"nmae": "hunter2"}}, "owner.nmae: no such attribute"),
        ({"pair": ["hunter2"]}, "pair: needs exactly 2 elements, not 1"),
        ({"disk": {"port": 1}}, "disk: must be a list of structs, not a struct"),
        ({"disk": [None]}, "disk[0]: must be a struct, not null"),
        ({"disk": [{"port": 1}] * 3}, "disk: takes at most 2 blocks, not 3"),
    ],
)
def test_a_misfit_is_named_by_its_path_and_never_its_value(written, message):
    with pytest.raises(BadValue) as refusal:
        server(**written)

    assert refusal.value.what == message
    assert "hunter2" not in str(refusal.value)


def test_a_misspelt_name_gets_the_near_one():
    with pytest.raises(BadValue) as refusal:
        server(boot={"prot": 1})

    assert (refusal.value.path, refusal.value.hint) == (("boot", "prot"), "Did you mean port?")


@pytest.mark.parametrize(
    ("written", "problem"), [({}, "required"), ({"disk": []}, "needs at least 1 block, not 0")]
)
def test_a_required_block_must_be_there(written, problem):
    with pytest.raises(BadValue, match=problem):
        conform(Block(blocks={"disk": Nested("list", PART, min_items=1)}), written)


def test_arguments_follow_their_parameters():
    join = FunctionSchema((Parameter("glue", STRING),), STRING, Parameter("parts", NUMBER, allow_null=True))

    assert conform_arguments(join, [1, "2", None]) == ["1", 2, None]
    with pytest.raises(BadValue, match="args: takes at least 1 argument, not 0"):
        conform_arguments(join, [])
    with pytest.raises(BadValue, match=r"args\[0\]: the argument glue must not be null"):
        conform_arguments(join, [None])
    with pytest.raises(BadValue, match="takes 0 arguments, not 1"):
        conform_arguments(FunctionSchema((), STRING), [1])
