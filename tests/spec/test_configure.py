"""Evaluating one node against the results of others."""

import random
from decimal import Decimal

import pytest
from deed.domain.errors import DeedError, InvalidSpec
from deed.domain.values.value import UNKNOWN, Marked, Typed

PET = "$random.#Resource.random_pet"
FILE = "$local.#Resource.local_file"
TWO = f"a: {PET} & {{length: 2}}\nr: {PET}\n"


def pet(name, **rest):
    return Marked({"id": name, "length": 2, "separator": "-", "prefix": None, "keepers": None, **rest})


@pytest.mark.parametrize(
    ("body", "planned", "applied"),
    [
        ('r: prefix: "<\\(a.id)>"', UNKNOWN, "<cat>"),
        ("r: prefix: strings.ToUpper(a.id)", UNKNOWN, "CAT"),
        ('r: prefix: "\\(a.length * 2)"', "4", "4"),
        ('r: prefix: "\\(len(a.id) + 1)"', UNKNOWN, "4"),
        ('r: prefix: *a.id | "x"', UNKNOWN, "cat"),
        ('r: prefix: *"\\(a.id)" | "x"', UNKNOWN, "cat"),
        ('r: prefix: *"x" | a.id', "x", "x"),
        ('r: prefix: a.id | "cat"', UNKNOWN, "cat"),
        (
            '#A: {v: "a"}\n#B: {v: "b", n?: 1}\nr: prefix: ((*#A | #B) & {if a.id == "dog" {n: 1}}).v',
            UNKNOWN,
            "a",
        ),
        ('r: prefix: (*"dog" | "cat") & a.id', UNKNOWN, "cat"),
        ('r: {prefix: *"x" | string, if a.id == "cat" {prefix: "y"}}', UNKNOWN, "y"),
        ('r: {prefix: *"x" | string, if a.id == "dog" {prefix: "y"}}', UNKNOWN, "x"),
        ('r: prefix: [if a.id != _|_ {"set"}, "unset"][0]', UNKNOWN, "set"),
        ('r: prefix: [if a.prefix != _|_ {"set"}, "unset"][0]', UNKNOWN, "unset"),
        ('r: prefix: *a.prefix | "none"', UNKNOWN, "none"),
        ('r: prefix: {cat: "meow", dog: "woof"}[a.id]', UNKNOWN, "meow"),
        ('r: prefix: ((*{k: "dog", v: "1"} | {k: "cat", v: "2"}) & {k: a.id}).v', UNKNOWN, "2"),
        ("r: prefix: json.Marshal({n: a.id})", UNKNOWN, '{"n":"cat"}'),
        ('_c: {n: *"x" | string, if a.id == "cat" {_d}}\n_d: n: "y"\nr: prefix: _c.n', UNKNOWN, "y"),
        (
            '_c: {n: *"x" | string} & json.Unmarshal("{\\"n\\": \\"\\(a.id)\\"}")\nr: prefix: _c.n',
            UNKNOWN,
            "cat",
        ),
        ('_c: {cat: *"x" | string, (a.id): "y"}\nr: prefix: _c.cat', UNKNOWN, "y"),
        ('r: prefix: "\\(len([for c in strings.Split(a.id, "") if c != "a" {c}]))"', UNKNOWN, "2"),
        ('r: prefix: [for k, v in a if k == "id" {v}][0]', UNKNOWN, "cat"),
    ],
)
def test_an_unknown_spreads_and_no_default_stands_in_for_it(nodes, body, planned, applied):
    node = nodes(TWO + body)["r"]

    for _ in range(2):
        assert node.configure({}).value == {"prefix": planned}
        assert node.configure({"a": pet("cat")}).value == {"prefix": applied}
        assert node.configure({"a": pet(UNKNOWN, prefix=UNKNOWN)}).value == {"prefix": planned}


@pytest.mark.parametrize(
    ("keepers", "planned"),
    [
        ('{k: a.id, j: "1"}', {"k": UNKNOWN, "j": "1"}),
        ('{j: "1", if a.id == "cat" {k: "cat"}}', UNKNOWN),
        ('{j: "1", for c in [a.id] {k: c}}', {"k": UNKNOWN, "j": "1"}),
        ('{j: "1", (strings.Replace(a.id, "cat", "k", 1)): "cat"}', UNKNOWN),
    ],
)
def test_an_unknown_condition_or_key_makes_its_whole_map_unknown(nodes, keepers, planned):
    node = nodes(f"{TWO}r: {{length: 1, keepers: {keepers}}}")["r"]

    assert node.configure({}).value == {"length": 1, "keepers": planned}
    assert node.configure({"a": pet("cat")}).value == {"length": 1, "keepers": {"k": "cat", "j": "1"}}


def test_only_what_the_author_set_is_given(nodes):
    node = nodes(
        f'r: {PET} & {{length: 4 / 2, prefix: string, _note: 1, $depends_on: [], separator: *"_" | string}}'
    )

    assert node["r"].configure({}) == Marked({"length": 2, "separator": "_"})


def test_readers_see_what_the_author_wrote_and_results_fill_the_rest(nodes):
    found = nodes("""
        cert: $tls.#Resource.tls_cert_request & {private_key_pem: "k", subject: [{common_name: "Mine"}]}
        o: pravo.#Output & {value: [cert.subject[0].common_name, cert.subject[0].country, cert.id]}
    """)
    result = {
        "id": Typed("string", "1"),
        "subject": [{"common_name": "mine", "country": "NO", "locality": None}],
    }

    assert found["o"].configure({}).value == {"value": ["Mine", UNKNOWN, UNKNOWN]}
    assert found["o"].configure({"cert": Marked(result)}).value == {"value": ["Mine", "NO", "1"]}


def test_whole_numbers_come_back_as_ints(nodes):
    found = nodes("""
        n: $random.#Resource.random_integer & {min: 1, max: 9}
        o: pravo.#Output & {value: [int & n.result, n.result / 2]}
    """)

    assert found["o"].configure({"n": Marked({"result": Decimal(3)})}).value == {"value": [3, Decimal("1.5")]}


def test_a_copy_has_results_of_its_own(nodes):
    found = nodes(f"{TWO}copy: a\nr: prefix: copy.id")

    assert found["copy"].configure({"a": pet("cat")}).value == {"length": 2}
    assert found["r"].configure({"a": pet("cat"), "copy": pet("dog")}).value == {"prefix": "dog"}


def test_only_the_results_of_dependencies_are_read(nodes):
    found = nodes(f"{TWO}b: {PET} & {{prefix: a.id}}\nr: prefix: b.prefix")

    class Guarded(dict):
        def __getitem__(self, address):
            assert address in found["r"].dependencies
            return super().__getitem__(address)

    results = Guarded(a=pet("cat"), b=pet("dog", prefix="cat"))
    assert found["b"].configure(dict(results.items())).value == {"prefix": "cat"}
    assert found["r"].configure(results).value == {"prefix": "cat"}


@pytest.mark.parametrize(
    "expression",
    [
        "pw.result",
        '"<\\(pw.result)>"',
        "json.Marshal({x: [pw.result]})",
        '"\\(len(pw.result))"',
        '[if pw.result == "hunter2" {"yes"}, "no"][0]',
        '{hunter2: "yes"}[pw.result]',
        '{v: *"no" | string, if pw.result == "other" {v: "yes"}}.v',
        "[for k, _ in {(pw.result): 1} {k}][0]",
        '[for c in strings.Split(pw.result, "") {c}][0]',
        "({in: _, out: in.x} & {in: x: pw.result}).out",
    ],
)
def test_secret_and_ephemeral_marks_follow_a_value(nodes, expression):
    found = nodes(f"""
        pw: $random.#Ephemeral.random_password & {{length: 7}}
        f: {FILE} & {{filename: "f", content: {expression}}}
    """)

    for results in ({}, {"pw": Marked({"result": "hunter2"}, frozenset({("result",)}))}):
        configured = found["f"].configure(results)
        assert configured.secret == {("content",)}
        assert configured.ephemeral == {("content",): "pw"}


def test_only_the_secret_part_is_marked(nodes):
    node = nodes(f"{TWO}r: keepers: {{open: a.separator, shut: a.id}}")["r"]

    assert node.configure({"a": Marked(pet("cat").value, frozenset({("id",)}))}).secret == {
        ("keepers", "shut")
    }
    assert node.configure({"a": pet("cat")}).secret == frozenset()


def test_a_literal_in_a_sensitive_attribute_is_secret_to_its_readers(nodes):
    found = nodes(f"""
        s: $local.#Resource.local_sensitive_file & {{filename: "s", content: "hunter2"}}
        f: {FILE} & {{filename: s.filename, content: s.content}}
    """)

    assert found["f"].configure({}) == Marked(
        {"filename": "s", "content": "hunter2"}, frozenset({("content",)})
    )


@pytest.mark.parametrize(
    "expression",
    ['a.id & "other"', 'a.id & =~"^x"', "a.id + 1", "{x: 1}[a.id]", "json.Unmarshal(a.id)", 'error("no \\(a.id)")',
     '("p" | "q") & a.id', "json.Marshal({(a.id): 1 & 2})", '"x" & !~"(\\(a.id)"', "a.id & strings.MinRunes(99)"],
)  # fmt: skip
def test_no_error_shows_a_secret(nodes, expression):
    node = nodes(f"{TWO}r: prefix: {expression}")["r"]

    with pytest.raises(DeedError) as caught:
        node.configure({"a": Marked({"id": "hunter2"}, frozenset({("id",)}))})

    assert caught.value.what.startswith("r.prefix")
    assert "hunter2" not in str(caught.value)


@pytest.mark.parametrize(
    ("body", "what", "hint"),
    [
        (
            f'port: 8080\nsvc: {{port: port, r: {PET} & {{prefix: "x-\\(port)"}}}}',
            "svc.r.prefix: value depends on svc.port, which is not concrete (is a -t tag missing?)",
            "refers to itself",
        ),
        (
            f"env: string @tag(env)\nsvc: {{name: env, r: {PET} & {{prefix: name}}}}",
            "svc.r.prefix: value depends on env, which is not concrete (is a -t tag missing?)",
            "-t env=VALUE",
        ),
        (
            f"svc: r: {PET} & {{prefix: string @tag(p)}}",
            "svc.r.prefix: value is not concrete (is a -t tag missing?)",
            "-t p=VALUE",
        ),
        (
            f"_h: {PET}\nsvc: r: {PET} & {{prefix: _h.id}}",
            "svc.r.prefix: value depends on _h.id, which is not concrete (is a -t tag missing?)",
            "declares nothing",
        ),
    ],
)
def test_a_value_that_is_not_concrete_stops_the_plan_and_not_the_load(nodes, body, what, hint):
    node = nodes(body)["svc.r"]

    with pytest.raises(DeedError) as caught:
        node.configure({})

    assert not isinstance(caught.value, InvalidSpec)
    assert caught.value.what == what
    assert hint in caught.value.hint


def test_a_missing_key_of_a_result_is_unknown_and_then_an_error(nodes):
    node = nodes("""
        net: pravo.#RemoteOutputs & {state: path: "../net"}
        o: pravo.#Output & {value: net.outputs["db.hots"]}
    """)["o"]

    assert node.configure({}).value == {"value": UNKNOWN}
    with pytest.raises(DeedError) as caught:
        node.configure({"net": Marked({"outputs": {"db.host": "h"}})})
    assert caught.value.hint == 'Did you mean "db.host"?'


def test_a_constraint_on_a_computed_attribute_is_checked_against_the_result(nodes):
    found = nodes(f'{TWO}r: id: =~"^c"')

    assert found["a"].check_result is None
    assert found["r"].configure({}).value == {}
    found["r"].check_result({"r": pet("cat")})
    found["r"].check_result({"r": pet(UNKNOWN)})
    with pytest.raises(DeedError, match=r'r.id: invalid value "dog" \(out of bound =~"\^c"\)'):
        found["r"].check_result({"r": pet("dog")})


def test_a_secret_env_is_secret_and_ephemeral_and_a_sensitive_output_is_secret(nodes):
    found = nodes(f"""
        s: pravo.#SecretEnv & {{name: "S"}}
        o: pravo.#Output & {{value: "v", sensitive: true}}
        r: {PET} & {{prefix: s.value, separator: o.value}}
    """)

    assert found["r"].configure({"s": Marked({"value": "x"})}) == Marked(
        {"prefix": "x", "separator": "v"}, frozenset({("prefix",), ("separator",)}), {("prefix",): "s"}
    )


def test_a_large_value_handed_to_a_module_keeps_its_marks_and_its_results(nodes):
    found = nodes(f"""
        pets: {{for i in list.Range(0, 20, 1) {{"k\\(i)": {PET}}}}}
        ids: {{for k, p in pets {{(k): p.id}}}}
        #Module: {{_pets: _, names: _, r: {PET} & {{prefix: _pets.k3.id, separator: names.k4}}}}
        m: #Module & {{_pets: pets, names: ids}}
        copies: pets
    """)
    results = {"pets.k3": pet("cat"), "pets.k4": Marked({"id": "dog"}, frozenset({("id",)}))}

    assert found["m.r"].dependencies == ("$random", "pets.k3", "pets.k4")
    assert found["m.r"].configure(results) == Marked({"prefix": "cat", "separator": "dog"}, {("separator",)})
    assert found["copies.k7"].dependencies == ("$random", "pets.k7")


def test_a_reused_evaluation_equals_a_fresh_one(nodes):
    body = f"""{TWO}
        b: {PET} & {{prefix: *a.prefix | "none"}}
        _shared: {{n: *"x" | string, if a.id == "cat" {{n: b.id}}, all: [for c in strings.Split(a.id, "") {{c}}]}}
        c: {PET} & {{prefix: _shared.n, keepers: {{for i, v in _shared.all {{"k\\(i)": v}}}}}}
        r: {{prefix: _shared.n + r.separator, separator: b.id, if c.id == "dog" {{length: 1}}}}
        o: pravo.#Output & {{value: [r.separator, c.prefix, _shared.n]}}
    """
    reused, choices = nodes(body), random.Random(7)
    options = [
        pet("cat", prefix="p", separator="s"),
        pet("dog", prefix="q"),
        pet(UNKNOWN, prefix=UNKNOWN),
        None,
    ]

    for _ in range(80):
        results = {address: result for address in "abcr" if (result := choices.choice(options))}
        address = choices.choice("bcro")
        assert reused[address].configure(results) == nodes(body)[address].configure(results)


@pytest.mark.parametrize("written", [f"{PET} & {{(a.id): 1}}", f"{{{PET}, (a.id): 1}}"])
def test_a_label_from_a_result_must_be_an_attribute(nodes, written):
    node = nodes(f"a: {PET}\nr: {written}")["r"]

    assert node.configure({"a": pet("length")}).value == {"length": 1}
    with pytest.raises(DeedError, match=r"r\.lenght: field not allowed") as refused:
        node.configure({"a": pet("lenght")})
    assert refused.value.hint == "Did you mean length?"

    with pytest.raises(DeedError, match=r"r\.\(sensitive value\): field not allowed") as refused:
        node.configure({"a": Marked(pet("lenght").value, frozenset({("id",)}))})
    assert "leng" not in f"{refused.value.what} {refused.value.hint} {refused.value.excerpt}"


@pytest.mark.parametrize("kind", ["thing", "resource", "output", "env", "policy"])
def test_a_key_named_kind_in_an_attribute_or_a_result_declares_nothing(nodes, kind):
    keepers = {"$kind": kind, "value": "v"}
    found = nodes(f"""
        a: {PET} & {{keepers: {{"$kind": "{kind}", value: "v"}}}}
        plain: a.keepers
        r: {PET} & {{keepers: plain}}
        o: pravo.#Output & {{value: inner: a.keepers}}
    """)
    results = {"a": pet("cat", keepers=keepers)}

    assert set(found) == {"$random", "a", "r", "o"}
    assert found["a"].configure({}).value == {"keepers": keepers}
    assert found["r"].configure(results).value == {"keepers": keepers}
    assert found["o"].configure(results).value == {"value": {"inner": keepers}}


def test_a_builtin_node_cannot_be_part_of_an_attribute(refusal):
    assert (
        "o.value.x is a whole node" in refusal('o: pravo.#Output & {value: x: pravo.#Env & {name: "A"}}').what
    )
