"""Given a value's versions, then each leaf has the author who put it there."""

from random import Random

import pytest
from deed.domain.records.leaf_blame import after_change, leaves_of


def authors(*versions):
    known, before = None, None
    for number, value in enumerate(versions):
        known, before = after_change(known, before, value, f"author {number}"), value
    return {leaf: int(author.split()[1]) for _, leaf, author in leaves_of(before, known, ())}, known


def test_an_edited_rule_keeps_the_author_of_what_stayed():
    rule = {"port": 22, "protocol": "tcp", "cidrs": ["a"]}

    assert authors([rule], [rule | {"cidrs": ["b", "a"]}])[0] == {22: 0, "tcp": 0, "a": 0, "b": 1}


def test_another_rule_that_shares_only_its_protocol_is_all_new():
    old, new = ({"port": port, "protocol": "tcp", "cidrs": [cidr]} for port, cidr in ((443, "a"), (22, "b")))

    assert authors([old], [new])[0] == {22: 1, "tcp": 1, "b": 1}


def test_whoever_took_a_key_out_is_remembered():
    _, known = authors({"a": "x", "b": "y"}, {"a": "x"}, {"a": "z"})

    assert known.at(("b",)).author == "author 1"


@pytest.mark.parametrize("seed", range(20))
def test_an_element_keeps_its_author_however_its_neighbours_change(seed):
    random, versions, added_in = Random(seed), [[]], {}
    for number in range(1, 12):
        kept = [each for each in versions[-1] if random.random() < 0.8]
        new = [f"{number}.{index}" for index in range(random.randrange(3))]
        added_in |= dict.fromkeys(new, number)
        elements = [*kept, *({"id": each} if random.random() < 0.5 else each for each in new)]
        versions.append(random.sample(elements, len(elements)))

    found, _ = authors(*versions)

    assert found == {leaf: added_in[leaf] for leaf in found} and len(found) == len(versions[-1])
