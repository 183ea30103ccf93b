from pathlib import Path

import pytest
from deed.highlight import SCOPE_INSERTED, AnsiRenderer, Piece, Style, ThemeError, load_theme

THEME = """{
  // Thème
  "tokenColors": [
    {"settings": {"foreground": "#ffffff"}},
    {"scope": "markup.inserted, string", "settings": {"foreground": "#0f08",},},
    /* wider, so its colour loses though it comes later */
    {"scope": ["markup"], "settings": {"foreground": "inherit", "fontStyle": "Bold"}},
    {"scope": "source.python string", "settings": {"foreground": "#123456"}},
  ],
}
"""


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def theme_from(text, encoding="utf-8"):
    Path("theme.json").write_bytes(text.encode(encoding))
    return load_theme("theme.json")


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
def test_a_theme_is_read_however_it_was_saved(encoding, newline):
    renderer = AnsiRenderer(theme_from(THEME.replace("\n", newline), encoding))

    assert (
        renderer.render([Piece("+", SCOPE_INSERTED), Piece(" "), Piece("a", "string.quoted")])
        == "\x1b[1;38;2;0;255;0m+\x1b[0m \x1b[38;2;0;255;0ma\x1b[0m"
    )


def test_a_theme_without_diff_colours_leaves_the_markers_alone():
    theme = theme_from('{"tokenColors": [{"scope": "markup.ins", "settings": {"foreground": "#f00"}}]}')

    assert AnsiRenderer(theme).render([Piece("+", SCOPE_INSERTED)]) == "+"


def test_a_theme_overrides_what_it_includes():
    Path("base").mkdir()
    Path("base/outer.json").write_text('{"include": "./inner.json"}')
    Path("base/inner.json").write_text(THEME, encoding="utf-8")

    theme = theme_from(
        '{"include": "base/outer.json", "tokenColors": [{"scope": "markup", "settings": {"fontStyle": ""}}]}'
    )

    assert theme.style(SCOPE_INSERTED) == Style((0, 255, 0), frozenset())


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("", 1, "no JSON"),
        ("[]", 1, "no tokenColors"),
        ('{"name": "a package"}', 1, "no tokenColors"),
        ('{\n"tokenColors": [\n{} {}]}', 3, "unexpected"),
        ('{\n"tokenColors": [', 2, "end of input"),
        ('{\n"tokenColors": "old.tmTheme"}', 2, "tokenColors must be a list"),
        ('{\n"tokenColors": [1]}', 2, "rule 1"),
        ('{"tokenColors": [{"scope": "a"},\n{"scope": 5}]}', 2, "scope must be"),
        ('{"tokenColors": [\n\n{"settings": {"foreground": "#12"}}]}', 3, '"#12" is not a colour'),
        ('{\n"include": "gone.json"}', 2, 'cannot read the theme "gone.json"'),
        ('{\n"include": "theme.json"}', 2, "circle"),
        pytest.param("[" * 5_000, 1, "nested too deeply", id="deep"),
    ],
)
def test_a_damaged_theme_is_named_with_its_line(text, line, cause):
    with pytest.raises(ThemeError, match=cause) as raised:
        theme_from(text)

    assert [(place.file, place.line) for place in raised.value.where] == [("theme.json", line)]


@pytest.mark.parametrize("path", ["missing.json", "."])
def test_a_theme_that_cannot_be_read_is_an_error(path):
    with pytest.raises(ThemeError, match=f'cannot read the theme "{path}"'):
        load_theme(path)
