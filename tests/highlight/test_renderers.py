import re

from deed import highlight
from deed.domain.diff import Diff, ResourceDiff, attribute_changes
from deed.highlight import ANSI, Markdown, MarkdownRenderer, Piece, Text
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

seeded = settings(derandomize=True, deadline=None, max_examples=100, database=None)

HOSTILE = st.lists(
    st.sampled_from(["\n", "\r\n", "```", "````\n", "~~~", "<b>", "[a](b)", "\x1b[31m", "\u202e", "a: ", "é"])
).map("".join)
ATTRIBUTES = st.dictionaries(
    st.sampled_from("ab") | HOSTILE, HOSTILE | st.lists(st.integers(0, 2)), max_size=3
)


def pieces_of(before, after, address="web"):
    resource = ResourceDiff(address, "box", "update", changes=attribute_changes(before, after))
    return Diff.of([resource], unchanged=0).pieces()


DIFFS = st.builds(pieces_of, ATTRIBUTES, ATTRIBUTES, HOSTILE)


def test_markers_and_paths_get_the_terminals_green_red_and_yellow():
    coloured = ANSI.render(pieces_of({"old": 1, "port": 1}, {"new": 1, "port": 2}))

    for code, marker, path in ((32, "+", "new"), (31, "-", "old"), (33, "~", "port")):
        assert f"\x1b[{code}m{marker}\x1b[0m \x1b[{code}m{path}\x1b[0m" in coloured


def test_the_scopes_that_a_renderer_of_ones_own_sees():
    scopes = {piece.text: piece.scope for piece in pieces_of({}, {"image": "nginx"})}

    assert scopes["# web will be updated"] == highlight.SCOPE_COMMENT
    assert scopes["~"] == highlight.SCOPE_CHANGED
    assert scopes["box"] == highlight.SCOPE_TYPE
    assert scopes["+"] == scopes["image"] == highlight.SCOPE_INSERTED
    assert scopes['"nginx"'] == highlight.SCOPE_STRING
    assert scopes["Diff: 0 to create, 1 to update, 0 to replace, 0 to delete, 0 unchanged.\n"] == ""


@seeded
@given(DIFFS | HOSTILE.map(highlight.cue_pieces))
def test_ansi_without_its_codes_is_the_plain_text(pieces):
    assert re.sub(r"\x1b\[[0-9;]*m", "", ANSI.render(pieces)) == Text.render(pieces)


@seeded
@given(DIFFS)
def test_a_renderer_sees_every_byte(pieces):
    assert "".join(piece.text for piece in pieces) == Text.render(pieces)


def test_a_piece_from_elsewhere_cannot_reach_the_terminal():
    assert Text.render([Piece("a\x1b[2J\rb\r\n")]) == "a\\u001b[2J\\rb\r\n"


def test_markdown_has_a_gutter_that_code_hosts_colour():
    assert Markdown.render(pieces_of({"a": 1}, {"b": 2})).splitlines() == [
        "```diff",
        "   # web will be updated",
        '!  ~ box "web" {',
        "-      - a = 1",
        "+      + b = 2",
        "     }",
        "",
        " Diff: 0 to create, 1 to update, 0 to replace, 0 to delete, 0 unchanged.",
        "```",
    ]


@seeded
@given(DIFFS)
def test_no_value_escapes_the_markdown_fence(pieces):
    (block,) = MarkdownIt().parse(Markdown.render(pieces))

    assert block.type == "fence"
    assert [line[1:] for line in block.content.splitlines()] == Text.render(pieces).splitlines()


def test_markdown_too_long_for_a_comment_is_cut_and_says_so():
    pieces = pieces_of({}, {f"key_{number}": "é" * 50 for number in range(1_000)})

    comment = Markdown.render(pieces)

    assert 60_000 < len(comment.encode()) <= 65_536
    shown = len(comment.splitlines()) - 4
    assert comment.startswith(f"**Too long for a comment: {1005 - shown} of 1005 lines are left out.**")
    assert comment.endswith("0 unchanged.\n```\n")
    assert "key_999" in MarkdownRenderer(limit=None).render(pieces)
