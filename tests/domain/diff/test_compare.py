from decimal import Decimal

import pytest
from deed.domain.diff import attribute_changes
from deed.domain.values.schema import DYNAMIC, NUMBER, STRING, Attribute, Block, Nested, Type
from deed.domain.values.value import UNKNOWN, WHOLE, Typed

RULE = Block(
    {
        "name": Attribute(STRING),
        "port": Attribute(NUMBER),
        "cidrs": Attribute(Type("set", STRING)),
        "token": Attribute(STRING, sensitive=True),
    }
)
BLOCK = Block(
    {
        "name": Attribute(STRING),
        "args": Attribute(Type("list", STRING)),
        "zones": Attribute(Type("set", STRING)),
        "env": Attribute(Type("map", STRING)),
        "data": Attribute(Type("map", STRING), sensitive=True),
        "input": Attribute(DYNAMIC),
    },
    {"rule": Nested("set", RULE), "step": Nested("list", RULE), "main": Nested("single", RULE)},
)


def raw(before, after, **options):
    return [change.raw for change in attribute_changes(before, after, **{"block": BLOCK, **options})]


def forced(before, after, *forcing):
    changes = attribute_changes(before, after, block=BLOCK, forcing=forcing)
    return {change.path: change.forces_replacement for change in changes}


def test_a_creation_lists_what_is_set():
    after = {"name": "", "args": ["a"], "env": None, "rule": [], "input": UNKNOWN}

    assert raw(None, after) == [
        {"path": "name", "after": ""},
        {"path": "args", "after": ["a"]},
        {"path": "input", "unknown": True},
    ]


def test_a_deletion_lists_what_was_set():
    assert raw({"name": "a", "env": None}, None) == [{"path": "name", "before": "a"}]


def test_a_map_key_is_written_in_brackets_and_an_attribute_after_a_dot():
    before = {"env": {"level": "1"}, "main": {"port": 1}}
    after = {"env": {"level": "2"}, "main": {"port": 2}}

    assert [change["path"] for change in raw(before, after)] == ['env["level"]', "main.port"]


def test_without_a_schema_a_key_is_judged_by_its_spelling():
    changes = raw({"a": {"LOG_LEVEL": 1, "host": 1}}, {"a": {"LOG_LEVEL": 2, "host": 2}}, block=None)

    assert [change["path"] for change in changes] == ['a["LOG_LEVEL"]', "a.host"]


def test_one_changed_field_of_a_set_element_is_one_change():
    before = {"rule": [{"name": "ssh", "port": 22}, {"name": "web", "port": 80, "cidrs": ["a", "b"]}]}
    after = {"rule": [{"name": "web", "port": 8080, "cidrs": ["b", "a"]}, {"name": "ssh", "port": 22}]}

    assert raw(before, after) == [{"path": "rule[1].port", "before": 80, "after": 8080}]


def test_set_elements_are_paired_though_each_single_field_is_common():
    grid = [{"name": str(name), "port": port} for name in range(20) for port in range(20)]
    before = {"rule": [{**rule, "cidrs": ["old"]} for rule in grid]}
    after = {"rule": [{**rule, "cidrs": ["old", "new"]} for rule in reversed(grid)]}

    assert raw(before, after) == [{"path": f"rule[{index}].cidrs[1]", "after": "new"} for index in range(400)]


def test_a_set_numbers_additions_after_its_old_elements():
    assert raw({"zones": ["a", "b"]}, {"zones": ["c", "b"]}) == [
        {"path": "zones[0]", "before": "a"},
        {"path": "zones[2]", "after": "c"},
    ]


def test_a_dynamic_value_is_compared_by_the_type_that_it_carries():
    kind = ["object", {"zones": ["set", "string"], "tags": ["map", "number"]}]
    before = {"input": Typed(kind, {"zones": ["a", "b"], "tags": {"x": 1}})}
    after = {"input": Typed(kind, {"zones": ["b", "a"], "tags": {"x": Decimal("1.5")}})}

    assert raw(before, after) == [{"path": 'input.tags["x"]', "before": 1, "after": Decimal("1.5")}]


def test_an_insertion_in_a_list_is_one_change():
    assert raw({"args": ["a", "b"]}, {"args": ["x", "a", "b"]}) == [{"path": "args[0]", "after": "x"}]


def test_an_insertion_beside_an_edit_leaves_the_edit_one_field():
    before = {"step": [{"name": "build", "port": 1}]}
    after = {"step": [{"name": "lint", "port": 7, "token": None}, {"name": "build", "port": 2}]}

    assert raw(before, after) == [
        {"path": "step[0]", "after": {"name": "lint", "port": 7}},
        {"path": "step[1].port", "before": 1, "after": 2},
    ]


def test_a_long_repetitive_list_still_gives_just_its_insertions():
    old = ["a", "b"] * 5_000
    new = [*old[:11], "a", *old[11:9_000], "b", *old[9_000:]]

    assert [change["after"] for change in raw({"args": old}, {"args": new})] == ["a", "b"]


def test_true_is_not_one():
    assert raw({"input": [1]}, {"input": [True]}) == [{"path": "input[0]", "before": 1, "after": True}]


def test_an_inserted_null_is_not_an_absent_value():
    assert raw({"args": ["a"]}, {"args": ["a", None]}) == [{"path": "args[1]", "after": None}]


@pytest.mark.parametrize("block", [BLOCK, None])
def test_null_against_empty_is_no_change(block):
    unset = {"name": None, "args": None, "env": None, "rule": [{"port": 1, "cidrs": None}]}
    empty = {"name": "", "args": [], "env": {}, "rule": [{"port": 1, "cidrs": []}]}

    assert raw(unset, empty, block=block) == raw(empty, unset, block=block) == []
    assert len(raw(unset, empty, block=block, exact=True)) == 4


def test_a_new_key_with_an_empty_value_is_a_change():
    assert raw({"env": {}}, {"env": {"A": ""}}) == [{"path": 'env["A"]', "after": ""}]


def test_only_the_forcing_attribute_is_marked():
    before, after = {"name": "a", "env": {"A": "1", "B": "1"}}, {"name": "b", "env": {"A": "2", "B": "2"}}

    assert forced(before, after, ("env", "A")) == {"name": False, 'env["A"]': True, 'env["B"]': False}
    assert forced(before, after, ("env",)) == {"name": False, 'env["A"]': True, 'env["B"]': True}


def test_null_against_empty_shows_when_it_forces_replacement():
    before, after = {"main": {"name": None, "port": 1}}, {"main": {"name": "", "port": 2}}

    assert forced(before, after, ("main", "name")) == {"main.port": False, "main.name": True}


def test_an_insertion_is_marked_for_the_element_that_it_shifted():
    assert forced({"args": ["a", "b"]}, {"args": ["x", "a", "b"]}, ("args", 1)) == {"args[0]": True}


def test_a_forcing_path_that_did_not_change_marks_nothing():
    before, after = {"main": {"name": "a", "port": 1}}, {"main": {"name": "a", "port": 2}}

    assert forced(before, after, ("main", "name")) == {"main.port": False}


def test_an_unknown_value_has_a_before_and_no_after():
    assert raw({"name": "a"}, {"name": UNKNOWN}) == [{"path": "name", "before": "a", "unknown": True}]


def test_a_new_value_gives_the_parts_that_are_neither_secret_nor_unknown():
    after = {"env": {"A": "1", "ID": UNKNOWN, "PW": "hunter2"}}

    assert raw(None, after, secret=frozenset({("env", "PW")})) == [
        {"path": 'env["A"]', "after": "1"},
        {"path": 'env["ID"]', "unknown": True},
        {"path": 'env["PW"]', "sensitive": True},
    ]


def test_a_secret_map_keeps_its_keys_to_itself():
    before, after = {"data": {"old-key": "1"}}, {"data": {"new-key": "1"}}

    assert raw(before, after) == [{"path": "data", "sensitive": True}]
    assert raw(before, after, reveal=True) == [
        {"path": "data", "before": {"old-key": "1"}, "after": {"new-key": "1"}, "sensitive": True}
    ]


@pytest.mark.parametrize(
    ("before", "after", "secret"),
    [
        ({"rule": [{"name": "a", "token": "hunter2"}]}, {"rule": []}, set()),
        ({"rule": [{"name": "a", "token": "hunter2"}]}, {"rule": UNKNOWN}, set()),
        ({"zones": ["a"]}, {"zones": ["hunter2", "a"]}, {("zones", 1)}),  # the provider reordered the set
        ({"input": "hunter2"}, {"input": {"pw": "hunter2"}}, {("input", "pw")}),
        ({"args": ["a", "hunter2"]}, {"args": ["x", "y", "a", "hunter2!"]}, {("args", 3)}),
        ({"name": "hunter2"}, {"name": "b"}, WHOLE),
    ],
)
def test_a_secret_stays_hidden_when_what_holds_it_changes(before, after, secret):
    changes = attribute_changes(before, after, block=BLOCK, secret=frozenset(secret))

    assert any(change.sensitive for change in changes)
    assert "hunter2" not in repr(changes)
