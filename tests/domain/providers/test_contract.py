from decimal import Decimal

import pytest
from deed.domain.errors import ProviderError
from deed.domain.providers.contract import (
    changed_attributes,
    equal,
    forcing_paths,
    incompatibilities,
    plan_violations,
)
from deed.domain.values.value import UNKNOWN, Typed
from support.schemas import SERVER, part, server


@pytest.mark.parametrize(
    ("name", "left", "right", "same"),
    [
        ("groups", ["a", "b"], ["b", "a"], True),
        ("order", ["a", "b"], ["b", "a"], False),
        ("rule", [part(1, peers=["x", "y"]), part(2)], [part(2), part(1, peers=["y", "x"])], True),
        ("rule", [part(1), part(2)], [part(2), part(3)], False),
        ("extra", Typed(["set", "number"], [1, 2]), Typed(["set", "number"], [2, 1]), True),
        ("extra", Typed("string", "a"), "a", True),
        ("extra", [True], [1], False),
        ("size", Decimal(2) ** -30, Decimal(repr(2**-30)), True),
        ("size", Decimal("0.1"), Decimal("0.10000000000000000001"), False),
        ("tags", None, {}, False),
        ("tags", {"a": UNKNOWN}, {"a": UNKNOWN}, False),
    ],
)
def test_equality_follows_the_schema(name, left, right, same):
    left, right = server() | {name: left}, server() | {name: right}

    assert equal(SERVER, left, right) is equal(SERVER, right, left) is same
    assert changed_attributes(SERVER, left, right) == (() if same else (name,))


def test_a_path_forces_replacement_if_it_differs_is_unknown_or_is_write_only():
    prior = server(groups=["a", "b"], tags={"gone": "1"}, size=1)
    planned = server(groups=["b", "a"], tags={}, size=2, disk=UNKNOWN)
    forcing = (("size",), ("tags", "gone"), ("disk", 0, "port"), ("password",))

    assert forcing_paths(SERVER, prior, planned, [("name",), ("groups",), *forcing, ("size",)]) == forcing
    assert forcing_paths(SERVER, None, planned, forcing) == ()
    with pytest.raises(ProviderError, match=r"tags\.never, which does not exist"):
        forcing_paths(SERVER, prior, planned, [("tags", "never")])


def test_a_plan_may_fill_in_what_is_computed_and_keep_an_equivalent_prior_value():
    config = server(
        name="WEB", password="p", disk=[{"port": 1, "once": "o"}], rule=[{"port": 1}], size=UNKNOWN
    )
    planned = server(size=UNKNOWN) | {
        "id": UNKNOWN,
        "zone": "z",
        "disk": [part(1, id=UNKNOWN)],
        "rule": [part(9)],
    }

    assert plan_violations(SERVER, server(), config, planned) == []


@pytest.mark.parametrize(
    ("written", "planned", "violation"),
    [
        ({"zone": "a"}, {"zone": "b"}, "zone was planned with a value other than the configured one"),
        ({}, {"size": 1}, "size is neither configured nor computed, but was planned with a value"),
        ({"token": "t"}, {"token": None}, "token is configured, but was planned as null"),
        ({"token": "t"}, {"token": UNKNOWN}, "token is configured, but was planned as unknown"),
        (
            {"token": UNKNOWN},
            {"token": "t"},
            "token is not yet known in the configuration, but was planned as known",
        ),
        ({"password": "p"}, {}, "password is write-only, but was planned with a value"),
        ({"disk": [{"port": 1}]}, {"disk": []}, "disk has 1 configured, but 0 planned"),
        (
            {"disk": [{"port": 1}]},
            {"disk": [part(None)]},
            "disk[0].port is configured, but was planned as null",
        ),
        (
            {"mount": {"a": {"port": 1}}},
            {"mount": {}},
            "mount was planned with other keys than are configured",
        ),
        ({"boot": {"port": 1}}, {"boot": None}, "boot is configured, but was planned as null"),
        (
            {"rule": [{"port": 1}]},
            {"rule": [UNKNOWN]},
            "rule was planned with an element that is wholly unknown",
        ),
        ({"probes": [{"port": 1}]}, {"probes": []}, "probes has 1 configured, but 0 planned"),
        ({"probe": {"port": 1}}, {"probe": part(None)}, "probe.port is configured, but was planned as null"),
    ],
)
def test_a_plan_may_not_otherwise_depart_from_its_configuration(written, planned, violation):
    config = server(**written)

    assert plan_violations(SERVER, server(size=1), config, config | planned) == [violation]


@pytest.mark.parametrize(
    ("name", "earlier", "later", "problem"),
    [
        ("id", UNKNOWN, "i", None),
        ("id", UNKNOWN, None, None),
        ("groups", ["a", UNKNOWN], ["a"], None),
        ("rule", [part(1, id=UNKNOWN), part(2, id=UNKNOWN)], [part(2, id="b"), part(1, id="a")], None),
        ("extra", {"a": UNKNOWN}, Typed(["object", {"a": "bool"}], {"a": True}), None),
        ("id", "i", "j", "id now has a value other than the planned one"),
        ("id", "i", UNKNOWN, "id was known, but is now unknown"),
        ("id", "i", None, "id is now null"),
        ("id", None, "i", "id was planned as null, but now has a value"),
        ("tags", {"a": UNKNOWN}, {}, "tags.a was planned, but has vanished"),
        ("tags", {}, {"a": "1"}, "tags.a was not planned, but has appeared"),
        ("order", ["a", UNKNOWN], ["a"], "order was planned with 2 elements, but now has 1"),
        ("groups", [UNKNOWN], ["a", "b"], "groups was planned with 1 elements, but now has 2"),
        ("groups", ["a", UNKNOWN], ["b"], "groups has lost an element that was planned"),
        (
            "rule",
            [part(1, id=UNKNOWN)] * 2,
            [part(1, id="a"), part(2)],
            "rule has an element that was not planned",
        ),
    ],
)
def test_what_was_known_must_stay(name, earlier, later, problem):
    found = incompatibilities(SERVER, server() | {name: earlier}, server() | {name: later})

    assert found == ([problem] if problem else [])


def test_an_object_may_not_vanish():
    assert incompatibilities(SERVER, server(), None) == ["the object is now null"]
