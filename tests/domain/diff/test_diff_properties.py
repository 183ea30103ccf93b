import json
import random
import re
from copy import deepcopy
from functools import cache

from deed.domain.diff import Diff, ResourceDiff, attribute_changes, attribute_lines, printable
from deed.domain.diff.align import common_pairs
from deed.domain.values.schema import DYNAMIC, NUMBER, Attribute, Block, Nested
from deed.domain.values.value import UNKNOWN, leaves, replace_at, same
from hypothesis import given, settings
from hypothesis import strategies as st

seeded = settings(derandomize=True, deadline=None, max_examples=60, database=None)

DYNAMIC_BLOCK = Block({"v": Attribute(DYNAMIC)})


def values(scalars):
    return st.recursive(
        scalars,
        lambda inner: st.lists(inner, max_size=5) | st.dictionaries(st.sampled_from("abC"), inner),
        max_leaves=14,
    )


PLAIN = values(st.sampled_from([None, True, 0, 1, "", "a", "b", UNKNOWN]))


def applied(before, changes, *, sets=False):
    """Removals go last in a set, whose indexes are all old. In a list only theirs are old."""
    result = deepcopy(before)

    def order(change):
        removal = change.kind == "remove"
        stage = removal if sets else {"remove": 0, "add": 1, "change": 2}[change.kind]
        index = change.steps[-1] if isinstance(change.steps[-1], int) else 0
        return -len(change.steps) if sets else len(change.steps), stage, -index if removal else index

    for change in sorted(changes, key=order) if before else changes:
        holder = result
        *above, last = change.steps
        for step, below in zip(above, change.steps[1:], strict=True):
            fresh = [] if isinstance(below, int) else {}
            if isinstance(holder, list) and step == len(holder):
                holder.append(fresh)
            elif isinstance(holder, dict) and holder.get(step) is None:
                holder[step] = fresh
            holder = holder[step]
        old, new = change.outline or (change.before, change.after_value)
        if change.kind == "remove":
            assert same(holder.pop(last), old)
        elif change.kind == "add" and isinstance(holder, list):
            holder.insert(last, deepcopy(new))
        else:
            assert change.kind == "add" or same(holder[last], old)
            holder[last] = deepcopy(new)
    return result


@settings(seeded, max_examples=120)
@given(st.lists(values(st.sampled_from([None, True, 0, 1, "", "a"])), max_size=6), st.data())
def test_applying_the_changes_to_the_before_gives_the_after(old, data):
    kept = st.sampled_from(old) if old else st.nothing()
    new = data.draw(st.lists(kept | values(st.sampled_from([None, 0, "", "a"])), max_size=6))

    changes = attribute_changes({"v": old}, {"v": new}, block=DYNAMIC_BLOCK, exact=True)

    assert same(applied({"v": old}, changes), {"v": new})


@seeded
@given(PLAIN)
def test_a_creation_rebuilds_its_value_with_the_unknown_parts(value):
    changes = attribute_changes(None, {"v": value}, block=DYNAMIC_BLOCK, exact=True)

    assert same(applied({}, changes).get("v"), value)


RULES = st.lists(st.fixed_dictionaries(dict.fromkeys("abc", st.integers(0, 2))), max_size=6)


@seeded
@given(RULES, RULES)
def test_applying_the_changes_to_a_set_gives_the_after_in_some_order(old, new):
    block = Block(blocks={"v": Nested("set", Block(dict.fromkeys("abc", Attribute(NUMBER))))})

    result = applied({"v": old}, attribute_changes({"v": old}, {"v": new}, block=block), sets=True)

    assert sorted(sorted(rule.items()) for rule in result["v"]) == sorted(
        sorted(rule.items()) for rule in new
    )


def test_a_list_too_shuffled_to_search_still_gives_the_after():
    chance = random.Random(1)
    old, new = ([chance.randrange(50) for _ in range(2_000)] for _ in range(2))

    assert applied({"v": old}, attribute_changes({"v": old}, {"v": new})) == {"v": new}


@seeded
@given(st.text("abc", max_size=12), st.text("abc", max_size=12))
def test_short_sequences_keep_as_much_as_can_be_kept(old, new):
    @cache
    def longest(left, right):
        if left == len(old) or right == len(new):
            return 0
        if old[left] == new[right]:
            return 1 + longest(left + 1, right + 1)
        return max(longest(left + 1, right), longest(left, right + 1))

    pairs = common_pairs(old, new)

    assert all(old[left] == new[right] for left, right in pairs)
    assert len(pairs) == longest(0, 0)


@st.composite
def with_secrets(draw, secret_value):
    value = {"v": draw(values(st.sampled_from([0, 1, "a"]))), "w": draw(PLAIN)}
    places = [path for path, leaf in leaves(value) if leaf is not None and leaf is not UNKNOWN]
    paths = draw(st.sets(st.sampled_from(places), min_size=1)) if places else set()
    return replace_at(value, paths, draw(secret_value)), frozenset(paths)


SECRETS = st.sampled_from(["hunter2", '{"a": "hunter2"}', "a: 1\nb: hunter2\n", {"hunter2": 1}, ["hunter2"]])


@seeded
@given(with_secrets(SECRETS), with_secrets(SECRETS))
def test_a_secret_is_in_no_result_json_or_text(old, new):
    changes = attribute_changes(old[0], new[0], secret=old[1] | new[1])
    diff = Diff.of([ResourceDiff("x", "t", "update", changes=changes)], unchanged=0)

    assert "hunter2" not in repr(diff) + json.dumps(diff.raw) + repr(diff.pieces())


@seeded
@given(with_secrets(SECRETS))
def test_a_revealed_secret_is_in_the_json_and_the_text(new):
    changes = attribute_changes(None, new[0], secret=new[1], reveal=True)

    assert ("hunter2" in json.dumps([change.raw for change in changes])) == bool(new[1])
    assert ("hunter2" in repr(attribute_lines(changes))) == bool(new[1])


HOSTILE = st.lists(
    st.sampled_from(
        ["\n", "\r", "\x1b[2J", "\x85", "\u2028", "  # x", "Plan: ", "a: ", "- ", '"', "{", "}", "b"]
    )
).map("".join)


@seeded
@given(*[st.dictionaries(HOSTILE, HOSTILE, max_size=2)] * 2, HOSTILE, HOSTILE, st.sampled_from([0, 2, 6]))
def test_no_value_can_pass_for_a_heading_or_reach_the_terminal(old, new, old_text, new_text, indent):
    changes = attribute_changes({**old, "text": old_text}, {**new, "text": new_text})

    text = "".join(piece.text for piece in attribute_lines(changes, indent=indent))

    assert printable(text) == text
    assert not [line for line in text.splitlines() if re.match("  # |Plan: ", line)]
    assert text.endswith("\n") or not changes
