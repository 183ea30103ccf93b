"""Given a record and two reads, then only the difference between the reads is taken in."""

from dataclasses import replace

import pytest
from deed.domain.records.side_effects import ObservedEffect
from support.given import an_object


@pytest.mark.parametrize(
    ("recorded", "before", "after", "merged"),
    [
        (None, [], [22], [22]),
        ([80], [80, "by hand"], [22, 80, "by hand"], [80, 22]),
        ([80, 22], [80, 22, "by hand"], [80, "by hand"], [80]),
        ([80, 22], [80], [80, 22], [80, 22]),  # another apply has recorded it already
        ([80], ["edited by hand"], ["edited again"], [80]),
        ({"a": 1}, {"a": 2}, {"a": 2, "b": 3}, {"a": 1, "b": 3}),
        ({"a": 1, "b": 3}, {"a": 2, "b": 3}, {"a": 2}, {"a": 1}),
        ("ours", "by hand", "effect", "ours"),
    ],
)
def test_merging(recorded, before, after, merged):
    effect = ObservedEffect("r", "t1", {"x": before}, an_object(x=after), ("x",), ("child",))

    assert effect.applied_to(an_object(x=recorded)).object.attributes == {"x": merged}


def test_a_secret_element_that_has_moved_hides_its_whole_attribute():
    after = replace(an_object(x=["by hand", "hunter2"]), secret=frozenset({("x", 1)}))
    effect = ObservedEffect("r", "t1", {"x": ["by hand"]}, after, ("x",), ("child",))

    merged = effect.applied_to(an_object(x=[]))

    assert merged.object.attributes == {"x": ["hunter2"]} and ("x",) in merged.secret
