"""Judging a plan's document."""

import pytest
from deed.domain.errors import InvalidSpec
from deed.domain.values.value import Marked
from deed.spec import policy_from_file

UNKNOWN = {"$unknown": True}


def document(*afters, secret=()):
    changes = [
        {"addr": f"r{index}", "type": "thing", "action": "create", "after": after}
        for index, after in enumerate(afters)
    ]
    return Marked({"format": 1, "summary": {"add": len(changes)}, "changes": changes}, frozenset(secret))


def violations(policy, judged):
    return policy.judge(judged).violations


def test_every_failing_place_is_a_violation():
    policy = policy_from_file("rules/small.cue", "summary: add: <=2\nchanges: [...{after: size: <10}]")

    found = violations(policy, document({"size": 1}, {"size": 11}, {"size": 12}))

    assert [(each.path, each.message, str(each.position)) for each in found] == [
        (("summary", "add"), "invalid value 3 (out of bound <=2)", "./rules/small.cue:1:15"),
        (("changes", 1, "after", "size"), "invalid value 11 (out of bound <10)", "./rules/small.cue:2:28"),
        (("changes", 2, "after", "size"), "invalid value 12 (out of bound <10)", "./rules/small.cue:2:28"),
    ]
    assert violations(policy, document({"size": 1})) == ()


@pytest.mark.parametrize("after", [{}, {"size": None}, {"size": UNKNOWN}])
def test_absent_null_and_unknown_all_fail_a_constraint(after):
    policy = policy_from_file("p.cue", "changes: [...{after: size: <10}]")

    assert [each.path for each in violations(policy, document(after))] == [("changes", 0, "after", "size")]


def test_a_declared_policy_loads_incomplete_and_gives_its_own_words(declare):
    (policy,) = declare("""
        most: 1
        guard: keys: pravo.#Policy & {description: "Keys stay", rule: {
            summary: add: <=most
            changes: [...{addr: string, action: string
                if action == "create" && addr == "r1" {error("no \\(addr)")}}]
        }}
    """).policies

    assert (policy.name, policy.description) == ("guard.keys", "Keys stay")
    assert violations(policy, document({})) == ()
    assert [(each.path, each.message) for each in violations(policy, document({}, {}))] == [
        (("summary", "add"), "invalid value 2 (out of bound <=1)"),
        (("changes", 1), "no r1"),
    ]


@pytest.mark.parametrize(
    "rule", ['after: pw: =~"^x"', 'after: pw: string, if after.pw != "" {error("saw \\(after.pw)")}']
)
def test_a_violation_shows_no_secret(rule):
    policy = policy_from_file("p.cue", f"changes: [...{{{rule}}}]")

    (found,) = violations(policy, document({"pw": "hunter2"}, secret=[("changes", 0, "after", "pw")]))

    assert "hunter2" not in found.message


def test_a_hidden_field_may_assert_something_of_the_whole_plan():
    policy = policy_from_file("p.cue", "changes: [...]\n_count: len(changes) & <2")

    assert [len(violations(policy, document(*[{}] * count))) for count in (1, 2)] == [0, 1]


@pytest.mark.parametrize("text", ["summary: {", 'import "pravo.dev/pravo"\nx: pravo.#Plan', "a: 1 & 2"])
def test_a_bad_rule_file_is_refused(text):
    with pytest.raises(InvalidSpec) as caught:
        policy_from_file("p.cue", text)

    assert caught.value.where[0].file == "p.cue"


def test_a_rule_cannot_read_a_result(refusal):
    error = refusal('e: pravo.#Env & {name: "E"}\np: pravo.#Policy & {rule: actor: e.value}')

    assert error.what == "p.rule: a policy cannot read the result of e"
