import pytest
from deed.highlight import (
    SCOPE_COMMENT,
    SCOPE_CONSTANT,
    SCOPE_KEYWORD,
    SCOPE_NUMBER,
    SCOPE_OPERATOR,
    SCOPE_PROPERTY,
    SCOPE_STRING,
    SCOPE_TYPE,
    cue_pieces,
)
from hypothesis import given, settings
from hypothesis import strategies as st


@pytest.mark.parametrize(
    ("source", "scope", "texts"),
    [
        ('a: "http://x" // note\r\nb: 1 +// more', SCOPE_COMMENT, ["// note", "// more"]),
        ("package p\nif x {for: 1 @tag(n)}", SCOPE_KEYWORD, ["package", "if", "@tag"]),
        ("a?: 1, $kind!: b, for: c", SCOPE_PROPERTY, ["a", "$kind", "for"]),
        ("#D: {a: int & _#E, b: integer}", SCOPE_TYPE, ["#D", "int", "_#E"]),
        ("[1_000, 0x1F, 1.5e-3, 2Gi, .5, a1]", SCOPE_NUMBER, ["1_000", "0x1F", "1.5e-3", "2Gi", ".5"]),
        ("[true, null, _|_]", SCOPE_CONSTANT, ["true", "null", "_|_"]),
        ("a: >=1 | *2, ...", SCOPE_OPERATOR, [">=", "|", "*", "..."]),
        (r'"a\"b\\" + c', SCOPE_STRING, [r'"a\"b\\"']),
        (r'"a\(f("b") + c)d"', SCOPE_STRING, [r'"a\(', '"b"', ')d"']),
        (r'#"a"\(b)\#(c)"# + d', SCOPE_STRING, [r'#"a"\(b)\#(', ')"#']),
        ('a: """\n  "b"\n  """\nc: d', SCOPE_STRING, ['"""\n  "b"\n  """']),
        ('a: "open\nb: "\\(open\nc: d', SCOPE_STRING, ['"open', '"\\(']),
    ],
)
def test_what_gets_each_scope(source, scope, texts):
    assert [piece.text for piece in cue_pieces(source) if piece.scope == scope] == texts


@settings(derandomize=True, deadline=None, max_examples=300, database=None)
@given(st.text("\"'#\\()\r\n/a1._|:@\x00é "))
def test_the_pieces_of_any_text_add_up_to_it(source):
    assert "".join(piece.text for piece in cue_pieces(source)) == source
