"""`deed eval` and `deed state query`."""

import pytest
from deed.domain.errors import DeedError
from deed.domain.values.value import UNKNOWN, Marked
from deed.spec import query

BODY = """
    pet: $random.#Resource.random_pet & {length: 2}
    hello: $local.#Resource.local_file & {filename: "h.txt", content: "Hello, \\(pet.id)!", $depends_on: [pet]}
    key: $local.#Resource.local_sensitive_file & {filename: "k", content: "hunter2"}
    web: {
        pet: {id: "x"}
        r: $random.#Resource.random_pet & {prefix: pet.id}
    }
    leak: "<\\(key.content)>"
"""
PET = Marked({"id": "cat", "length": 2, "separator": "-", "prefix": None, "keepers": None})


@pytest.mark.parametrize(
    ("expression", "results", "text"),
    [
        ("web.r.prefix", {}, '"x"'),
        ("hello.content", {}, '"Hello, \\(pet.id)!"'),
        ("hello.content", {"pet": PET}, '"Hello, cat!"'),
        ("pet.id", {}, "string"),
        ("strings.ToUpper(pet.id)", {"pet": PET}, '"CAT"'),
        ("key.content", {}, "(sensitive value)"),
        ("leak", {}, "(sensitive value)"),
        ('"a\\nb"', {}, '"""\n\ta\n\tb\n\t"""'),
    ],
)
def test_an_expression_is_shown_with_results_filled_in(spec, expression, results, text):
    assert spec(BODY).evaluate(expression, results).text == text


def test_a_resource_is_shown_with_its_result(spec):
    assert spec(BODY).evaluate("pet", {"pet": PET}).text.splitlines() == [
        "{",
        '\t$kind:     "resource"',
        '\t$type:     "random_pet"',
        '\t$source:   "registry.opentofu.org/hashicorp/random"',
        "\tlength:    2",
        '\tid:        "cat"',
        '\tseparator: "-"',
        "}",
    ]


def test_the_whole_spec_hides_secrets_unless_asked(spec):
    hidden, revealed = (spec(BODY).evaluate(None, {}, reveal=reveal) for reveal in (False, True))

    assert "hunter2" not in hidden.text + repr(hidden.value)
    assert hidden.value["hello"]["content"] is UNKNOWN
    assert hidden.value["hello"]["$depends_on"] == ["pet"]
    assert revealed.value["leak"] == "<hunter2>"
    assert revealed.text.startswith("pet: {\n\t$kind:")


def test_optional_fields_are_shown_on_request(spec):
    assert "prefix?:" not in spec(BODY).evaluate("pet", {}).text
    assert "prefix?:" in spec(BODY).evaluate("pet", {}, optional=True).text


@pytest.mark.parametrize(
    ("expression", "what"),
    [("hello.content", "not known yet"), ("pte", 'reference "pte" not found'), ("1 +", "expected a value")],
)
def test_a_bad_or_inconcrete_expression_is_an_error_of_the_command(spec, expression, what):
    with pytest.raises(DeedError, match=what) as caught:
        spec(BODY).evaluate(expression, {}, concrete=True)

    assert caught.value.exit_code == 1


def test_a_query_reads_the_keys_of_its_scope():
    resources = {
        "a": {"key": "local.$primary", "pw": "hunter2"},
        "b.c": {"key": "local.$secondary", "pw": None},
    }
    scope = Marked({"resources": resources}, frozenset({("resources", "a", "pw")}))

    shown = query('{for a, r in resources {"\\(a)": r.key}}', scope)

    assert shown.text == '{\n\ta:     "local.$primary"\n\t"b.c": "local.$secondary"\n}'
    assert query("[for r in resources {r.pw}]", scope).value == ["(sensitive value)", None]
    assert query('"\\(resources.a.pw)!"', scope, reveal=True).value == "hunter2!"


def test_a_sensitive_output_is_hidden_where_it_is_written(spec):
    loaded = spec('o: pravo.#Output & {value: {a: "hunter2"}, sensitive: true}')
    assert not any(
        "hunter2" in loaded.evaluate(part, {}).text for part in (None, "o", "o.value", "o.value.a")
    )
    assert "hunter2" in loaded.evaluate("o", {}, reveal=True).text
