"""What each node waits for."""

import pytest
from deed.domain.values.value import UNKNOWN, Marked

PET = "$random.#Resource.random_pet"
THREE = f"a: {PET} & {{length: 2}}\nb: {PET}\nc: {PET}\nm: {{x: {PET}, y: {PET}}}\n"


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ('r: prefix: "\\(a.id)-\\(b.id)"', "a b"),
        ("r: length: a.length + 1", "a"),
        ("r: prefix: strings.Join([a.id, b.id], c.id)", "a b c"),
        ("let n = a.id\nr: prefix: n", "a"),
        ("plain: name: a.id\nr: prefix: plain.name", "a"),
        ("_a: a\nr: prefix: _a.id", "a"),
        ("_m: m\nr: prefix: _m.y.id", "m.y"),
        ('k: "x"\nr: prefix: m[k].id', "m.x"),
        ("r: prefix: m[a.id].id", "a m.x m.y"),
        ('r: prefix: {"p": b.id, "q": c.id}[a.id]', "a b c"),
        ("r: keepers: {for k, p in m {(k): p.id}}", "m.x m.y"),
        ('r: {if a.id == "x" {prefix: b.id}, if a.id != "x" {prefix: c.id}}', "a b c"),
        ('r: prefix: [if a.id == "x" {b.id}, c.id][0]', "a b c"),
        ('r: keepers: {for k in strings.Split(a.id, "-") {(k): b.id}}', "a b"),
        ('r: prefix: list.Concat([strings.Split(a.id, "-"), [b.id]])[0]', "a b"),
        ('cfg: {n: *"x" | string, if a.id == "y" {n: b.id}}\nr: prefix: cfg.n', "a b"),
        ('cfg: {n: "x", other: b.id, if c.id == "y" {z: 1}}\nr: prefix: cfg.n', ""),
        ("if a.length > 1 {r: length: 1}", "a"),
        ("r: {length: *1 | int, if a.length > 5 {length: 2}}", "a"),
        ("#F: {in: string, out: in + b.id}\nr: prefix: (#F & {in: a.id}).out", "a b"),
        ("b: prefix: a.id\nr: prefix: b.prefix", "b"),
        ("b: _note: a.id\nr: prefix: b._note", "a b"),
        ("r: b", "b"),
        ("r: $depends_on: [a, m]", "a m.x m.y"),
        ('r: {length: 3, prefix: "\\(length)\\(r.separator)", separator: a.id}', "a"),
    ],
)
def test_every_way_of_reading_counts(nodes, body, expected):
    found = nodes(f"{THREE}r: {PET}\n{body}")

    assert sorted(found["r"].dependencies) == ["$random", *expected.split()]


def test_each_element_of_a_loop_depends_on_its_own_source_alone(nodes):
    found = nodes(f"{THREE}copies: {{for k, p in m {{(k): {PET} & {{prefix: p.id}}}}}}")

    assert found["copies.y"].dependencies == ("$random", "m.y")


def test_a_module_input_passes_a_dependency_on(nodes):
    found = nodes(f"""
        #Named: {{name: string, first: {PET} & {{prefix: name}}, second: {PET} & {{prefix: first.id}}}}
        one: #Named & {{name: "x"}}
        two: #Named & {{name: one.second.id}}
    """)

    assert found["two.first"].dependencies == ("$random", "one.second")
    assert found["two.second"].dependencies == ("$random", "two.first")


@pytest.mark.parametrize(
    ("body", "loop"),
    [
        ("a: prefix: b.id\nb: prefix: c.id\nc: prefix: a.id", "a -> b -> c -> a"),
        ("a: prefix: b.prefix\nb: prefix: a.prefix", "a -> b -> a"),
        ("a: $depends_on: [b]\nb: $depends_on: [a]", "a -> b -> a"),
        ("a: prefix: a.id", "a -> a"),
        ('if a.id == "x" {a: prefix: "p"}', "a -> a"),
        ('if b.id == "x" {a: prefix: "p"}\nb: prefix: a.id', "a -> b -> a"),
    ],
)
def test_a_cycle_is_printed(refusal, body, loop):
    error = refusal(THREE + body)

    assert error.what == f"dependency cycle: {loop}"
    assert error.where


def test_a_long_chain_loads_in_either_order(nodes):
    links = [f"n{i}: {PET} & {{prefix: n{i - 1}.prefix + n{i - 1}.id}}" for i in range(1, 1200)]

    found = nodes("\n".join([*reversed(links), f'n0: {PET} & {{prefix: "p"}}']))

    assert found["n1199"].dependencies == ("$random", "n1198")


@pytest.mark.parametrize(
    ("value", "known", "refused"),
    [
        ('matchIf({k!: "x"}, {n!: 1}, {n!: 2}) & {k: a.id, n: 1}', "x", "y"),
        ('matchN(1, [{n!: _}, {z!: _}]) & {n: 1, if a.id == "y" {z: 1}}', "x", "y"),
    ],
)
def test_a_match_waits_for_the_results_that_it_hangs_on(nodes, value, known, refused):
    node = nodes(f"{THREE}o: pravo.#Output & {{value: *({value}) | null}}")["o"]

    assert node.dependencies == ("a",)
    assert node.configure({}).value == {"value": UNKNOWN}
    assert node.configure({"a": Marked({"id": known})}).value["value"]["n"] == 1
    assert node.configure({"a": Marked({"id": refused})}).value == {"value": None}
