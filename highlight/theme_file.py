"""Reading a VS Code colour theme."""

import json
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..domain.address import quote
from ..domain.errors import DeedError, SourcePosition
from ..domain.limits import THEME_FILE
from ..domain.text_input import bytes_within, decoded
from ..domain.text_output import printable
from .theme import Style, Theme

_HINT = "Give a VS Code colour theme: a JSON file with a tokenColors list."
_COLOUR = re.compile(r"#(?:[0-9a-fA-F]{3,4}|[0-9a-fA-F]{6}|[0-9a-fA-F]{8})")
_SYNTAX_ERROR = re.compile(r"<string>:(\d+) (.*) at column (\d+)", re.DOTALL)
_LONGEST_CHAIN = 32


class ThemeError(DeedError):
    kind = "theme"


def load_theme(path: str | os.PathLike[str]) -> Theme:
    """The theme in a file and in those that it includes. Comments and trailing commas are allowed."""
    return Theme(tuple(_rules(_ThemeFile.read(Path(path), None), ())))


@dataclass(frozen=True, slots=True)
class _ThemeFile:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path, included_at: SourcePosition | None) -> "_ThemeFile":
        name = printable(str(path))
        try:
            with path.open("rb") as file:
                content = bytes_within(THEME_FILE, file, name, ThemeError)
        except (OSError, ValueError) as error:
            cause = getattr(error, "strerror", None) or error
            what = f"cannot read the theme {quote(str(path))}: {cause}"
            raise ThemeError(what, where=[included_at], hint=_HINT) from None
        # Only ASCII means anything here, so an author's name in an old code page does no harm.
        return cls(path, decoded(content, name, ThemeError))

    def parse(self) -> dict[str, Any]:
        try:
            document = _parse_jsonc(self.text)
        except RecursionError:
            raise self.damaged("it is nested too deeply", self.at(1, 1)) from None
        except ValueError as error:
            if found := _SYNTAX_ERROR.match(str(error)):
                what = found[2][:1].lower() + found[2][1:]
                raise self.damaged(what, self.at(int(found[1]), int(found[3]))) from None
            raise self.damaged("it holds no JSON", self.at(1, 1)) from None
        if not isinstance(document, dict) or not document.keys() & {"tokenColors", "colors", "include"}:
            raise self.damaged("it has no tokenColors, colors or include", self.at(1, 1))
        return document

    def at(self, line: int, column: int) -> SourcePosition:
        try:
            name = Path(os.path.relpath(self.path))
        except ValueError:  # on another drive
            name = self.path
        return SourcePosition(printable(name.as_posix()), line, column)

    def find(self, key: str, value: Any) -> SourcePosition:
        """Where the key is given this value. The parser keeps no positions, so the text is searched."""
        spelling = {dict: "{", list: "["}.get(type(value)) or json.dumps(value, ensure_ascii=False)
        found = re.search(rf'"{key}"\s*:\s*{re.escape(spelling)}', self.text)
        offset = found.start() if found else max(self.text.find(f'"{key}"'), 0)
        return self.at(self.text.count("\n", 0, offset) + 1, offset - self.text.rfind("\n", 0, offset))

    def damaged(self, what: str, where: SourcePosition) -> ThemeError:
        what = f"the theme {quote(str(self.path))} is damaged: {printable(what)}"
        return ThemeError(what, where=[where], hint=_HINT)

    def member(self, holder: dict[str, Any], key: str, kind: type, expected: str) -> Any:
        value = holder.get(key)
        if value is not None and not isinstance(value, kind):
            raise self.damaged(f"{key} must be {expected}", self.find(key, value))
        return value


def _parse_jsonc(text: str) -> Any:
    try:
        return json.loads(text)  # far quicker, and enough for most published themes
    except ValueError:
        import json5

        return json5.loads(text)


def _rules(file: _ThemeFile, includers: tuple[Path, ...]) -> Iterator[tuple[str, Style]]:
    document = file.parse()
    if include := file.member(document, "include", str, "the name of a file"):
        where = file.find("include", include)
        included = _ThemeFile.read(file.path.parent / include, where)
        chain = (*includers, file.path.resolve())
        if included.path.resolve() in chain or len(chain) > _LONGEST_CHAIN:
            raise file.damaged(f"including {quote(include)} goes round in a circle", where)
        yield from _rules(included, chain)
    rules = file.member(document, "tokenColors", list, "a list of rules") or []
    for number, rule in enumerate(rules, start=1):
        if not isinstance(rule, dict):
            raise file.damaged(f"rule {number} of tokenColors is no object", file.find("tokenColors", rules))
        style = _style(file, file.member(rule, "settings", dict, "an object") or {})
        yield from ((scope, style) for scope in _scopes(file, rule.get("scope") or []))


def _scopes(file: _ThemeFile, selectors: Any) -> Iterator[str]:
    for listed in selectors if isinstance(selectors, list) else [selectors]:
        if not isinstance(listed, str):
            raise file.damaged("scope must be a string or a list of strings", file.find("scope", selectors))
        for selector in listed.split(","):
            # Pieces do not nest, so a selector that asks for anything around a scope is for other text.
            match selector.split():
                case [scope] | ["source" | "source.cue" | "source.diff", scope]:
                    yield scope


def _style(file: _ThemeFile, settings: dict[str, Any]) -> Style:
    font = file.member(settings, "fontStyle", str, "a string")
    colour = (file.member(settings, "foreground", str, 'a colour such as "#22863a"') or "").strip()
    # Published themes hold words such as "inherit", which VS Code passes over.
    if colour and not colour.isalpha() and not _COLOUR.fullmatch(colour):
        what = f'{quote(colour)} is not a colour such as "#22863a"'
        raise file.damaged(what, file.find("foreground", settings["foreground"]))
    return Style(
        _red_green_blue(colour[1:]) if colour.startswith("#") else None,
        None if font is None else frozenset(font.lower().split()),
    )


def _red_green_blue(digits: str) -> tuple[int, int, int]:
    """A terminal cannot blend, so opacity is dropped."""
    red, green, blue, *_ = bytes.fromhex(digits if len(digits) > 4 else "".join(2 * each for each in digits))
    return red, green, blue
