from decimal import Decimal

import pytest
from deed.domain.diff import attribute_changes, attribute_lines, printable, value_pieces
from deed.domain.values.value import UNKNOWN, WHOLE, Typed


def joined(pieces):
    return "".join(piece.text for piece in pieces)


def lines(before, after, **options):
    return joined(attribute_lines(attribute_changes(before, after, **options), indent=0)).splitlines()


def string_lines(before, after):
    return lines({"s": before}, {"s": after})


def test_each_kind_of_change_has_its_marker():
    assert lines({"gone": 1, "id": "a"}, {"id": UNKNOWN, "new": [True]}, forcing=[("new",)]) == [
        "- gone = 1",
        '~ id   = "a" -> (known after apply)',
        "+ new  = [true] # forces replacement",
    ]


def test_wide_characters_count_double_in_lining_up():
    assert lines({"m": {}}, {"m": {"名前": 1, "ABCD": 2}}) == ['+ m["名前"] = 1', '+ m["ABCD"] = 2']


def test_an_inserted_element_is_one_line_with_placeholders():
    after = {"users": [{"name": "a", "id": UNKNOWN, "pw": "hunter2"}]}

    assert lines({"users": []}, after, secret=frozenset({("users", 0, "pw")})) == [
        '+ users[0] = { name = "a", id = (known after apply), pw = (sensitive value) }'
    ]


@pytest.mark.parametrize(
    ("before", "after", "reveal", "line"),
    [
        ("a", "b", False, "~ pw = (sensitive value)"),
        ("a\nb", "a\nc", False, "~ pw = (sensitive value)"),
        ("a", UNKNOWN, False, "~ pw = (sensitive value) -> (known after apply)"),
        (None, UNKNOWN, False, "+ pw = (sensitive value)"),
        ("a", None, False, "- pw = (sensitive value)"),
        ("a", "b", True, '~ pw = "a" -> "b"'),
    ],
)
def test_a_secret_shows_only_when_revealed(before, after, reveal, line):
    assert lines({"pw": before}, {"pw": after}, secret=WHOLE, reveal=reveal) == [line]


def test_json_is_compared_by_structure():
    before = '{"Statement": [{"Effect": "Allow", "Action": ["get"]}], "Version": 1.10}'
    after = '{\n "Version": 1.1,\n "Statement": [{"Action": ["list", "get"], "Effect": "Allow"}], "x": null}'

    assert string_lines(before, after) == [
        "~ s = (JSON)",
        "    ~ Version                = 1.10 -> 1.1",
        '    + Statement[0].Action[0] = "list"',
        "    + x                      = null",
    ]


def test_json_that_is_only_laid_out_anew_says_so():
    assert string_lines('{"a":1,"b":2}', '{"b": 2, "a": 1}') == ["~ s = (JSON, only its layout changes)"]


def test_yaml_is_compared_by_structure_and_a_script_in_it_by_line():
    before = "#cloud-config\nssh: yes\nrun: |\n  make\n  make test\n"
    after = "#cloud-config\nssh: 'yes'\nrun: |\n  make\n  make check\n"

    assert string_lines(before, after) == [
        "~ s = (YAML)",
        '    ~ ssh = yes -> "yes"',
        '    ~ run = """',
        "          make",
        "        - make test",
        "        + make check",
        '      """',
    ]


def test_a_stream_of_yaml_documents_is_a_list():
    assert string_lines("a: 1\n---\nb: 1\n", "a: 1\n---\nb: 2\n") == ["~ s = (YAML)", "    ~ [1].b = 1 -> 2"]


@pytest.mark.parametrize(
    "after",
    [
        "#cloud-config\na: 2\nb: 2\n",
        "a: &x 2\nb: *x\n",
        "a: !Ref 1\nb: 2\n",
        "a: 2\na: 3\nb: 2\n",
        "a: [\nb: 2\n",
        "%YAML 1.9\n---\na: 2\nb: 2\n",
        "a: \x00\nb: 2\n",
        'a: "\\UFFFFFFFF"\nb: 2\n',
        "a: " + "[" * 200 + "]" * 200 + "\nb: 2\n",
    ],
    ids=["comment", "alias", "tag", "repeated key", "broken", "version", "nul", "escape", "deep"],
)
def test_yaml_that_structure_would_misreport_is_compared_by_line(after):
    assert string_lines("a: 1\nb: 2\n", after)[:2] == ['~ s = """', "    - a: 1"]


@pytest.mark.parametrize(
    "after", ['{"a":1,"a":2}', '{"a":' * 5_000 + "1" + "}" * 5_000], ids=["repeat", "deep"]
)
def test_json_that_structure_would_misreport_stays_a_string(after):
    assert string_lines('{"a":1}', after)[0].startswith(r'~ s = "{\"a\":1}" -> "{')


def test_a_sentence_with_a_colon_is_not_yaml():
    assert string_lines("Note: a\n", "Note: b\n") == [r'~ s = "Note: a\n" -> "Note: b\n"']


def test_long_text_shows_its_changed_lines_among_a_few_others():
    before = "".join(f"line {number}\n" for number in range(100))

    assert string_lines(before, before.replace("line 50\n", "other\n")) == [
        '~ s = """',
        "    (48 unchanged lines)",
        "      line 48",
        "      line 49",
        "    - line 50",
        "    + other",
        "      line 51",
        "      line 52",
        "    (47 unchanged lines)",
        '  """',
    ]


def test_a_changed_line_ending_can_be_seen():
    assert string_lines("a\nb\n", "a\r\nb")[1:-1] == [
        "    - a",
        "    - b",
        r"    + a\r",
        "    + b (no newline at end)",
    ]


def test_a_value_is_written_on_one_line():
    value = {"a b": Typed("number", Decimal("1E-7")), "l": [None, {}, [], "x\n"], "pw": {"key": 1}}
    secret = frozenset({("pw",)})

    assert (
        joined(value_pieces(value, secret))
        == r'{ "a b" = 0.0000001, l = [null, {}, [], "x\n"], pw = (sensitive value) }'
    )
    assert joined(value_pieces(value, secret, reveal=True)).endswith("pw = { key = 1 } }")


def test_extreme_numbers_are_written_exactly():
    assert joined(value_pieces(10**5_000)) == "1" + "0" * 5_000
    assert joined(value_pieces(Decimal("1E+999999"))) == "1E+999999"


def test_printable_keeps_newlines_tabs_and_every_script():
    assert printable("a\x1b[2J\r\x9b\u202e\ud800\n\té名") == "a\\u001b[2J\\r\\u009b\\u202e\\ud800\n\té名"
