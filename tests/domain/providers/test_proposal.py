import pytest
from deed.domain.providers.proposed_state import propose
from deed.domain.values.value import UNKNOWN
from support.schemas import SERVER, part, server


def test_on_creation_what_is_computed_stays_null():
    assert propose(SERVER, None, server(disk=[{"port": 1}]))["disk"] == [part(1)]


def test_only_what_is_computed_and_unset_comes_from_the_prior():
    prior = server(size=1, zone="old") | {"id": "i"}

    assert propose(SERVER, prior, server()) == server(zone="old") | {"id": "i"}
    assert propose(SERVER, prior, server(zone="new"))["zone"] == "new"


def test_an_optional_computed_nested_attribute_goes_only_if_its_author_had_set_it():
    computed = part(None, id="i")

    assert propose(SERVER, server() | {"probe": computed}, server())["probe"] == computed
    assert propose(SERVER, server() | {"probe": part(80, id="i")}, server())["probe"] is None


def test_lists_pair_by_index_and_maps_by_key():
    prior = server() | {"disk": [part(1, id="a")], "mount": {"x": part(1, id="b")}, "boot": part(1, id="c")}
    config = server(disk=[{"port": 2}, {"port": 1}], mount={"x": {"port": 2}, "y": {"port": 1}})

    proposed = propose(SERVER, prior, config)

    assert proposed["disk"] == [part(2, id="a"), part(1)]
    assert (proposed["mount"], proposed["boot"]) == ({"x": part(2, id="b"), "y": part(1)}, None)


@pytest.mark.parametrize("name", ["rule", "probes"])
@pytest.mark.parametrize(
    ("written", "id"),
    [
        ({"port": 2, "peers": ["y", "x"]}, "b"),
        ({"port": 2, "peers": ["x"]}, None),
        ({"port": 1}, "a"),
        ({"port": 1, "mode": "other"}, None),
        ({"port": UNKNOWN}, None),
    ],
)
def test_a_set_pairs_elements_that_differ_only_in_what_is_left_to_the_provider(name, written, id):
    prior = server() | {name: [part(1, id="a", mode="m"), part(2, id="b", peers=["x", "y"])]}

    assert [item["id"] for item in propose(SERVER, prior, server(**{name: [written]}))[name]] == [id]


def test_a_prior_element_is_used_once_and_unknown_blocks_stay():
    prior = server() | {"rule": [part(1, id="a", mode="m")], "disk": [part(1, id="b")]}

    proposed = propose(SERVER, prior, server(rule=[{"port": 1}, {"port": 1, "mode": "m"}], disk=UNKNOWN))

    assert ([item["id"] for item in proposed["rule"]], proposed["disk"]) == (["a", None], UNKNOWN)
