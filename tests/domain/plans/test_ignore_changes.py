import pytest
from deed.domain.plans.ignore_changes import ignore_changes, restore_ignored, without_ignored
from deed.domain.values.conform import BadValue
from deed.domain.values.value import UNKNOWN
from support.schemas import SERVER, part, server

EVERYTHING = [()]


def test_ignored_values_come_from_the_prior_but_never_on_creation():
    prior = server(size=1, tags={"a": "1"}) | {"id": "i", "disk": [part(1, id="d", mode="m")]}
    config = server(size=2, tags={"a": "2", "b": "2"})

    assert ignore_changes(SERVER, prior, config, [("tags",), ("id",)]) == server(size=2, tags={"a": "1"})
    assert ignore_changes(SERVER, prior, config, EVERYTHING) == prior | {
        "id": None,
        "disk": [part(1, mode="m")],
    }
    assert ignore_changes(SERVER, None, config, EVERYTHING) == config
    assert restore_ignored(SERVER, prior, config, [("disk",)]) == config | {"disk": prior["disk"]}
    assert restore_ignored(SERVER, prior, config, EVERYTHING) == prior


@pytest.mark.parametrize(
    ("prior", "configured", "sent"),
    [
        ({"k": "old", "o": "1"}, {"k": "new", "o": "2"}, {"k": "old", "o": "2"}),
        ({"k": "old"}, {"o": "2"}, {"k": "old", "o": "2"}),
        ({"k": "old"}, None, {"k": "old"}),
        ({"o": "1"}, {"k": "new", "o": "1"}, {"o": "1"}),
        (None, {"k": "new"}, {}),
        ({"o": "1"}, None, None),
        ({"k": "old"}, {"k": UNKNOWN}, {"k": "old"}),
        ({"k": "old"}, UNKNOWN, UNKNOWN),
    ],
)
def test_a_key_of_a_map_is_kept_added_or_dropped_to_match_the_prior(prior, configured, sent):
    config = server(tags=configured)

    assert ignore_changes(SERVER, server(tags=prior), config, [("tags", "k")]) == server(tags=sent)


def test_a_path_into_a_list_makes_no_element():
    prior, config = server(disk=[{"port": 1}]), server(disk=[{"port": 2}, {"port": 3}])
    paths = [("disk", 0, "port"), ("disk", 1, "port")]

    assert ignore_changes(SERVER, prior, config, paths) == server(disk=[{"port": 1}, {"port": 3}])
    assert ignore_changes(SERVER, config, prior, paths) == server(disk=[{"port": 2}])


def test_only_the_ignored_parts_stop_counting():
    config = {"tags": {"k": "1", "o": "2"}, "disk": [{"port": 1, "mode": "m"}], "size": 1}

    counted = without_ignored(config, [("tags", "k"), ("disk", 0, "port")])

    assert counted == {"tags": {"o": "2"}, "disk": [{"mode": "m"}], "size": 1}


@pytest.mark.parametrize(
    ("path", "said"),
    [
        (("tag",), r"Did you mean tags\?"),
        (("size", "x"), "size is a number"),
        (("tags", "k", "x"), "tags.k is a string"),
        (("tags", 0), "tags is a map"),
        (("disk", "port"), r"disk\[0\].port"),
        (("disk", 0, "prot"), r"Did you mean port\?"),
        (("rule", 0, "port"), "rule is a set"),
    ],
)
def test_a_path_that_cannot_exist_is_an_error_from_the_first_plan(path, said):
    with pytest.raises(BadValue, match=said):
        ignore_changes(SERVER, None, server(), [path])
