"""Resources behind a condition, a loop or a key that reads another node."""

import pytest
from deed.domain.values.value import UNKNOWN, Marked

PET = "$random.#Resource.random_pet"
ENV = 'e: pravo.#Env & {name: "E"}\n'


def waiting(declaration):
    return {each.address: each.dependencies for each in declaration.undecided}


@pytest.mark.parametrize(
    ("body", "container", "added"),
    [
        (f'if e.value == "a" {{x: {PET}}}', "", ["x"]),
        (f'm: {{for k in strings.Split(e.value, ",") {{(k): {PET}}}}}', "m", ["m.a"]),
        (f"m: (e.value): {PET}", "m", ["m.a"]),
        (f"m: [string]: {PET}\nm: (e.value): {{}}", "m", ["m.a"]),
        (f'm: [if e.value == "a" {{{PET}}}]', "m", ["m[0]"]),
        (f'm: [...{PET}] & [if e.value == "a" {{{{}}}}]', "m", ["m[0]"]),
        (f"_sizes: a: {{x: {PET}}}\nm: _sizes[e.value]", "m", ["m.x"]),
        (f'#Extra: x: {PET}\nm: {{if e.value == "a" {{#Extra}}}}', "m", ["m.x"]),
        (f'_extra: x: {PET}\nif e.value == "a" {{_extra}}', "", ["x"]),
        (f'm: {{if e.value == "a" {{{PET}}}}}', "m", ["m"]),
        (f'm: (*{{k: "b"}} | {{k: "a", x: {PET}}}) & {{k: e.value}}', "m", ["m.x"]),
        (f"m: list.Repeat([{PET}], len(e.value))", "m", ["m[0]"]),
    ],
)
def test_what_hangs_on_an_unknown_waits_and_is_declared_once_that_is_known(declare, body, container, added):
    first = declare(f"{ENV}always: {PET}\n{body}")

    assert set(first.nodes) == {"e", "always", "$random"}
    assert waiting(first) == {container: ("e",)}
    assert waiting(first.decide({"e": Marked({"value": UNKNOWN})})) == {container: ("e",)}

    second = first.decide({"e": Marked({"value": "a"})})

    assert second.undecided == ()
    assert [address for address in second.nodes if address not in first.nodes] == added
    assert "e" in second.nodes[added[0]].dependencies


def test_plain_values_that_hang_on_an_unknown_defer_nothing(declare):
    declaration = declare(f"""{ENV}
        m: {{a: {PET}, b: {PET}}}
        names: [for k in strings.Split(e.value, ",") {{k}}]
        flags: {{if e.value == "a" {{on: true}}}}
        chosen: m[e.value].id
        r: {PET} & {{if e.value == "a" {{length: 1}}}}
    """)

    assert declaration.undecided == ()
    assert declaration.decide is None


def test_a_reader_of_what_is_undecided_waits_too_and_so_do_its_readers(declare):
    first = declare(f"""{ENV}
        m: {{if e.value == "a" {{x: {PET}}}, sibling: {PET}}}
        reader: {PET} & {{prefix: m.x.id}}
        further: {PET} & {{prefix: reader.id}}
        free: {PET} & {{prefix: m.sibling.id}}
    """)

    assert set(first.nodes) == {"e", "m.sibling", "free", "$random"}
    assert set(waiting(first)) == {"m", "reader", "further"}
    assert "e" in waiting(first)["further"]
    assert "m.x" in first.decide({"e": Marked({"value": "a"})}).nodes["reader"].dependencies


def test_a_resource_that_an_outer_condition_adds_to_waits(declare):
    first = declare(f'{ENV}r: {PET}\nif e.value == "a" {{r: length: 5}}')
    results = {"e": Marked({"value": "a"})}

    assert "r" not in first.nodes
    assert first.decide(results).nodes["r"].configure(results).value == {"length": 5}


def test_a_decided_loop_reads_later_results_and_not_those_that_decided_it(declare):
    first = declare(f"""
        s: $random.#Resource.random_shuffle & {{input: ["a", "b"]}}
        m: [for name in s.result {{{PET} & {{prefix: name}}}}]
    """)
    second = first.decide({"s": Marked({"result": [UNKNOWN, UNKNOWN]})})

    assert second.nodes["m[1]"].configure({"s": Marked({"result": [UNKNOWN, UNKNOWN]})}).value == {
        "prefix": UNKNOWN
    }
    assert second.nodes["m[1]"].configure({"s": Marked({"result": ["b", "a"]})}).value == {"prefix": "a"}


def test_a_secret_never_becomes_part_of_an_address(declare):
    first = declare(f"pw: $random.#Resource.random_password & {{length: 7}}\nm: (pw.result): {PET}")

    with pytest.raises(Exception, match="a key in m is made from a sensitive") as caught:
        first.decide({"pw": Marked({"result": "hunter2"})})
    assert "hunter2" not in str(caught.value)
